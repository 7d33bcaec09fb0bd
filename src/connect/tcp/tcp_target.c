/* A line for each letter. TCP confirms nothing, so a letter counts as sent once the system has it.
 */
#include "connect/tcp/tcp.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "connect/remote/socket.h"

enum {
    MOST_LETTERS = 1024,
};

typedef struct TcpTarget {
    Courier courier;
    int descriptor;
    bool has_sent; /* on this connection */
} TcpTarget;

static bool configure(Courier *courier, Error *error)
{
    const Endpoint *endpoint = &courier->link.endpoint;
    return endpoint->path[0] == '\0' || endpoint_refuse(endpoint, "has a path", error);
}

static bool connect_target(void *owner, Error *error)
{
    TcpTarget *self = owner;
    self->has_sent = false;
    self->descriptor = socket_connect(&self->courier.link, error);
    return self->descriptor >= 0;
}

static void disconnect(void *owner)
{
    socket_close(&((TcpTarget *)owner)->descriptor);
}

/* A reset means that the other side has left some of what it had unread. */
static bool fail(TcpTarget *self, int error_number, Error *error)
{
    Courier *courier = &self->courier;
    if (error_number != 0 && self->has_sent) {
        Error loss;
        error_clear(&loss);
        error_set(&loss, SQLSTATE_CONNECTION_LOST,
                  "the connection to %.200s was broken, and the last lines may not have arrived",
                  courier->link.endpoint.shown);
        error_hint(&loss, "only a broker or a webhook confirms what it has taken");
        mailbag_refuse(&courier->mailbag, NULL, &loss);
    }
    return link_has_failed(&courier->link,
                           error_number != 0 ? strerror(error_number)
                                             : "the other side has closed the connection",
                           error);
}

/* What the other side says is dropped. */
static bool check_connection(Courier *courier, Error *error)
{
    TcpTarget *self = (TcpTarget *)courier;
    char ignored[4096];
    ssize_t count = recv(self->descriptor, ignored, sizeof ignored, 0);
    return count > 0 || (count < 0 && errno == EAGAIN) || fail(self, count < 0 ? errno : 0, error);
}

static bool send_all(TcpTarget *self, const Buffer *lines, Error *error)
{
    Link *link = &self->courier.link;
    for (size_t sent = 0; sent < lines->length;) {
        ssize_t count =
            send(self->descriptor, lines->bytes + sent, lines->length - sent, MSG_NOSIGNAL);
        if ((count < 0 && errno != EAGAIN) || link_is_stopping(link)) {
            return fail(self, errno, error);
        }
        if (count < 0) {
            link_wait(link, self->descriptor, POLLOUT, INT32_MAX);
        }
        sent += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static bool send_letters(Courier *courier, const Letter *letters, size_t count, Error *error)
{
    TcpTarget *self = (TcpTarget *)courier;
    Buffer lines;
    buffer_init(&lines, &courier->link.memory);
    for (size_t i = 0; i < count; i++) {
        buffer_append(&lines, letters[i].value.bytes, letters[i].value.length);
        buffer_append_byte(&lines, '\n');
    }
    bool is_sent =
        !lines.failed && check_connection(courier, error) && send_all(self, &lines, error);
    buffer_release(&lines);
    if (is_sent) {
        self->has_sent = true;
        courier_confirm(courier, letters[count - 1].sequence);
    }
    return is_sent;
}

const Carrier TCP_CARRIER = {
    .size = sizeof(TcpTarget),
    .traits.has_lines = true,
    .most_letters = MOST_LETTERS,
    .configure = configure,
    .connect = connect_target,
    .disconnect = disconnect,
    .send = send_letters,
    .idle = check_connection,
};
