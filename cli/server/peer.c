#include "server.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <unistd.h>

bool profdb_server_is_stranger(const struct sockaddr_in *peer, uint16_t port)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {.header = {.nlmsg_len = sizeof request,
                            .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                            .nlmsg_flags = NLM_F_REQUEST},
                 .body = {.sdiag_family = AF_INET,
                          .sdiag_protocol = IPPROTO_TCP,
                          .id = {.idiag_sport = peer->sin_port,
                                 .idiag_src = {peer->sin_addr.s_addr},
                                 .idiag_dport = htons(port),
                                 .idiag_dst = {htonl(INADDR_LOOPBACK)},
                                 .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } reply;
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return false;
    bool is_known = send(kernel, &request, sizeof request, 0) > 0 &&
                    recv(kernel, &reply, sizeof reply, 0) == (ssize_t)sizeof reply &&
                    reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    close(kernel);
    return is_known && reply.body.idiag_uid && reply.body.idiag_uid != geteuid();
}
