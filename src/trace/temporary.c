/* Getting a descriptor of the trace from `profdb record`. */
#include "trace/temporary.h"

#include "trace/critical.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

/* "DESCRIPTOR:INODE:PATH" of the trace. */
#define FILE_VARIABLE "PROFDB_TRACE_TEMPORARY"
/* "UID:NAME:SECRET": the command's user, and its socket in the abstract namespace. */
#define SOCKET_VARIABLE "PROFDB_TRACE_SOCKET"

enum {
    MOST_SECONDS_TO_WAIT = 5 /* the command may have been stopped */
};

/* Reads a number and the colon after it. `*rest` becomes NULL if there is no such thing. */
static unsigned long long take_number(char **rest)
{
    unsigned long long number = *rest ? strtoull(*rest, rest, 10) : 0;
    *rest = *rest && **rest == ':' ? *rest + 1 : NULL;
    return number;
}

bool profdb_trace_is_temporary(const char *name)
{
    char *rest = secure_getenv(FILE_VARIABLE);
    take_number(&rest);
    take_number(&rest);
    return rest && strcmp(rest, name) == 0;
}

/* The program may have closed the descriptor, and reused its number. */
static int copy_passed_down(void)
{
    char *rest = secure_getenv(FILE_VARIABLE);
    int descriptor = (int)take_number(&rest);
    ino_t inode = take_number(&rest);
    struct stat status;
    bool is_trace = fstat(descriptor, &status) == 0 && status.st_ino == inode && status.st_nlink;
    return is_trace ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0) : -1;
}

static int receive_descriptor(int connection)
{
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    if (recvmsg(connection, &message, MSG_CMSG_CLOEXEC) <= 0)
        return -1;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    int descriptor = -1;
    if (rights && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len >= CMSG_LEN(sizeof(int)))
        memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
    return descriptor;
}

static int ask_over_socket(void)
{
    char *name = secure_getenv(SOCKET_VARIABLE);
    uid_t owner = (uid_t)take_number(&name);
    const char *colon = name ? strchr(name, ':') : NULL;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!colon || (size_t)(colon - name) >= sizeof address.sun_path)
        return -1;
    char *end = mempcpy(address.sun_path + 1, name, (size_t)(colon - name));

    PROFDB_TRACE_DESCRIPTOR connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    const struct timeval patience = {.tv_sec = MOST_SECONDS_TO_WAIT};
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    /* Once the command has ended, any user could take the socket's name. */
    struct ucred peer;
    if (connect(connection, (struct sockaddr *)&address, (socklen_t)(end - (char *)&address)) ||
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) ||
        peer.uid != owner || send(connection, colon + 1, strlen(colon + 1), MSG_NOSIGNAL) < 0)
        return -1;
    return receive_descriptor(connection);
}

int profdb_trace_obtain_temporary(void)
{
    int saved = errno, descriptor = copy_passed_down();
    if (descriptor < 0)
        descriptor = ask_over_socket();
    errno = saved;
    return descriptor;
}
