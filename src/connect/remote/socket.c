#include "connect/remote/socket.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    SILENT_SECONDS = 20,
    PROBE_SECONDS = 10,
    PROBE_COUNT = 3,
    WAITING_CONNECTIONS = 128,
};

static void set_option(int descriptor, int level, int name, int value)
{
    setsockopt(descriptor, level, name, &value, sizeof value);
}

void socket_keep_alive(int descriptor)
{
    set_option(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, SILENT_SECONDS);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_SECONDS);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPCNT, PROBE_COUNT);
}

void socket_close(int *descriptor)
{
    if (*descriptor >= 0) {
        close(*descriptor);
    }
    *descriptor = -1;
}

/* These two give 0, or an error's number. */
static int try_to_connect(Link *link, int descriptor, const struct addrinfo *address)
{
    if (connect(descriptor, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS) {
        return errno;
    }
    int64_t end_ms = steady_clock_ms() + CONNECT_TIMEOUT_MS;
    while (link_wait(link, descriptor, POLLOUT, end_ms - steady_clock_ms()) == 0) {
        if (link_is_stopping(link) || steady_clock_ms() >= end_ms) {
            return ETIMEDOUT;
        }
    }
    int failure = 0;
    getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
    socket_keep_alive(descriptor);
    set_option(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
    return failure;
}

static int try_to_listen(Link *link, int descriptor, const struct addrinfo *address)
{
    (void)link;
    set_option(descriptor, SOL_SOCKET, SO_REUSEADDR, 1);
    bool is_listening = bind(descriptor, address->ai_addr, address->ai_addrlen) == 0 &&
                        listen(descriptor, WAITING_CONNECTIONS) == 0;
    return is_listening ? 0 : errno;
}

static int open_socket(Link *link, int (*use)(Link *, int, const struct addrinfo *),
                       const char **cause)
{
    char port[8];
    struct addrinfo *addresses;
    snprintf(port, sizeof port, "%d", link->endpoint.port);
    int failure = getaddrinfo(link->endpoint.host, port,
                              &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (failure != 0) {
        *cause = gai_strerror(failure);
        return -1;
    }
    int descriptor = -1;
    for (const struct addrinfo *address = addresses; descriptor < 0 && address != NULL;
         address = address->ai_next) {
        descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        failure = descriptor < 0 ? errno : use(link, descriptor, address);
        if (failure != 0) {
            socket_close(&descriptor);
        }
    }
    freeaddrinfo(addresses);
    *cause = strerror(failure);
    return descriptor;
}

int socket_connect(Link *link, Error *error)
{
    const char *cause;
    int descriptor = open_socket(link, try_to_connect, &cause);
    if (descriptor < 0) {
        link_cannot_connect(link, cause, error);
    }
    return descriptor;
}

int socket_listen(Link *link, Error *error)
{
    const char *cause;
    int descriptor = open_socket(link, try_to_listen, &cause);
    if (descriptor < 0) {
        error_set(error, SQLSTATE_CANNOT_CONNECT, "cannot listen at %.200s: %s",
                  link->endpoint.shown, cause);
        error_hint(error, "name a free port, at an address of this machine");
    }
    return descriptor;
}
