/* The socket over which `profdb record` hands out descriptors of its trace. */
#include "handover.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    /* These bound the time for which connections that send nothing can hold up the command. */
    MOST_AT_ONCE = 8,
    MOST_MS_FOR_A_SECRET = 250,
};

void profdb_cli_handover_open(struct profdb_cli_handover *handover)
{
    uint64_t bits[2];
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    handover->listener = -1;
    /* Given only the family, bind chooses a free name in the abstract namespace. */
    if (getrandom(bits, sizeof bits, 0) != sizeof bits ||
        bind(listener, (struct sockaddr *)&address, sizeof address.sun_family) ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) ||
        listen(listener, SOMAXCONN)) {
        close(listener);
        return;
    }
    handover->listener = listener;
    snprintf(handover->secret, sizeof handover->secret, "%016" PRIx64 "%016" PRIx64, bits[0],
             bits[1]);
    char setting[sizeof address + sizeof handover->secret + 16];
    snprintf(setting, sizeof setting, "%u:%s:%s", geteuid(), address.sun_path + 1,
             handover->secret);
    setenv("PROFDB_TRACE_SOCKET", setting, true);
}

/* The comparison takes the same time wherever the texts differ. */
static bool knows_secret(const struct profdb_cli_handover *handover, int connection)
{
    char sent[sizeof handover->secret] = "";
    if (poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, MOST_MS_FOR_A_SECRET) <= 0 ||
        recv(connection, sent, sizeof sent, MSG_DONTWAIT) <= 0)
        return false;
    int difference = 0;
    for (size_t i = 0; i < sizeof sent; i++)
        difference |= sent[i] ^ handover->secret[i];
    return !difference;
}

/* The file is opened anew for each process, whose lock on it then ends with that process. */
static void send_trace(int connection, const char *path)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (descriptor < 0)
        return;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_len = CMSG_LEN(sizeof descriptor);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    sendmsg(connection, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
    close(descriptor);
}

void profdb_cli_handover_serve(const struct profdb_cli_handover *handover, const char *path)
{
    for (int i = 0; i < MOST_AT_ONCE; i++) {
        int connection = accept4(handover->listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection < 0)
            return;
        if (knows_secret(handover, connection))
            send_trace(connection, path);
        close(connection);
    }
}
