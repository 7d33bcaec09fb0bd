/* Each line is a message. It reads one server, or listens for any number of senders. */
#include "connect/tcp/tcp.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "connect/messages/subscription.h"
#include "connect/remote/socket.h"

enum {
    MOST_SENDERS = 256,
    READ_BYTES = 64 << 10,
    LONGEST_LINE_BYTES = 16 << 20,
    TORN_EXCERPT_BYTES = 1024,
};

typedef struct Sender {
    int descriptor;
    Buffer line;      /* what has come since the last line feed */
    bool is_skipping; /* the rest of a line that is too long */
} Sender;

typedef struct TcpSource {
    Subscription subscription;
    bool listens;
    bool reconnects;
    int listener;
    Sender senders[MOST_SENDERS];
    size_t sender_count;
} TcpSource;

static bool configure(Subscription *subscription, Error *error)
{
    TcpSource *self = (TcpSource *)subscription;
    Endpoint *endpoint = &subscription->link.endpoint;
    self->reconnects = true;
    self->listener = -1;
    return (endpoint->path[0] == '\0' || endpoint_refuse(endpoint, "has a path", error)) &&
           endpoint_take_flag(endpoint, "listen", &self->listens, error) &&
           endpoint_take_flag(endpoint, "reconnect", &self->reconnects, error);
}

static void add_sender(TcpSource *self, int descriptor)
{
    Sender *sender = &self->senders[self->sender_count++];
    *sender = (Sender){.descriptor = descriptor};
    buffer_init(&sender->line, &self->subscription.link.memory);
}

static Message message_of(const TcpSource *self, const char *bytes, size_t length)
{
    return (Message){{bytes, length},
                     .topic = text_of(""),
                     .timestamp_us = NO_TIMESTAMP,
                     .offset = bookmark_offset(&self->subscription.received, 0)};
}

static bool report_torn_line(TcpSource *self, Sender *sender)
{
    Buffer *line = &sender->line;
    Message message = message_of(
        self, line->bytes, line->length < TORN_EXCERPT_BYTES ? line->length : TORN_EXCERPT_BYTES);
    bool is_done = line->length == 0 || sender->is_skipping ||
                   subscription_put_torn(&self->subscription, &message);
    line->length = 0;
    return is_done;
}

/* Without its line feed, only a JSON object shows whether it is whole. */
static void remove_sender(TcpSource *self, size_t index)
{
    Sender *sender = &self->senders[index];
    Message last = message_of(self, sender->line.bytes, sender->line.length);
    if (!sender->is_skipping && last.payload.length > 0 && last.payload.bytes[0] == '{' &&
        last.payload.bytes[last.payload.length - 1] == '}') {
        subscription_put(&self->subscription, &last);
    } else {
        report_torn_line(self, sender);
    }
    socket_close(&sender->descriptor);
    buffer_release(&sender->line);
    *sender = self->senders[--self->sender_count];
}

static bool connect_source(void *owner, Error *error)
{
    TcpSource *self = owner;
    Subscription *subscription = &self->subscription;
    int descriptor = self->listens ? socket_listen(&subscription->link, error)
                                   : socket_connect(&subscription->link, error);
    if (descriptor < 0) {
        return false;
    }
    if (self->listens) {
        self->listener = descriptor;
    } else {
        add_sender(self, descriptor);
    }
    if (subscription->received.epoch != 0) {
        subscription_report_gap(
            subscription, "only a broker keeps lines for a reader that is away",
            "the connection was broken, and any lines that were sent in between "
            "are lost");
    }
    subscription->received.epoch = 1;
    return true;
}

static void disconnect(void *owner)
{
    TcpSource *self = owner;
    while (self->sender_count > 0) {
        remove_sender(self, 0);
    }
    socket_close(&self->listener);
    subscription_commit(&self->subscription);
}

/* The first `known` bytes have no line feed. */
static bool take_lines(TcpSource *self, Sender *sender, size_t known)
{
    Buffer *line = &sender->line;
    size_t start = 0;
    for (const char *end;
         (end = memchr(line->bytes + known, '\n', line->length - known)) != NULL;) {
        known = (size_t)(end - line->bytes) + 1;
        Message message = message_of(self, line->bytes + start, known - 1 - start);
        if (!sender->is_skipping && !subscription_put(&self->subscription, &message)) {
            return false;
        }
        sender->is_skipping = false;
        start = known;
    }
    line->length -= start;
    memmove(line->bytes, line->bytes + start, start > 0 ? line->length : 0);
    if (line->length <= LONGEST_LINE_BYTES) {
        return true;
    }
    bool is_done = report_torn_line(self, sender);
    sender->is_skipping = true;
    return is_done;
}

/* Sets `*end` to the reason if the sender has gone. */
static bool receive(TcpSource *self, Sender *sender, const char **end)
{
    char *room = buffer_reserve(&sender->line, READ_BYTES);
    if (room == NULL) {
        return false;
    }
    ssize_t count = read(sender->descriptor, room, READ_BYTES);
    if (count <= 0) {
        *end = count == 0        ? "the other side has closed the connection"
               : errno == EAGAIN ? NULL
                                 : strerror(errno);
        return true;
    }
    sender->line.length += (size_t)count;
    return take_lines(self, sender, sender->line.length - (size_t)count);
}

static void accept_sender(TcpSource *self)
{
    int descriptor = accept4(self->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (descriptor >= 0) {
        socket_keep_alive(descriptor);
        add_sender(self, descriptor);
    } else {
        link_wait(&self->subscription.link, -1, 0, errno == EMFILE ? 100 : 0);
    }
}

static bool take_turn(TcpSource *self, const char **end)
{
    Link *link = &self->subscription.link;
    struct pollfd waits[MOST_SENDERS + 2];
    size_t count = self->sender_count;
    for (size_t i = 0; i < count; i++) {
        waits[i] = (struct pollfd){self->senders[i].descriptor, .events = POLLIN};
    }
    waits[count] = (struct pollfd){count < MOST_SENDERS ? self->listener : -1, .events = POLLIN};
    waits[count + 1] = (struct pollfd){link->wake_descriptor, .events = POLLIN};
    bool is_dry = poll(waits, count + 2, 0) == 0;
    intake_note_caught_up(&self->subscription.intake, is_dry);
    if (is_dry && poll(waits, count + 2, -1) <= 0) {
        return true;
    }
    if (waits[count + 1].revents != 0) {
        link_wait(link, -1, 0, 0);
    }
    bool is_done = true;
    for (size_t i = count; is_done && i-- > 0;) {
        *end = NULL;
        is_done = waits[i].revents == 0 || receive(self, &self->senders[i], end);
        if (*end != NULL) {
            remove_sender(self, i);
        }
    }
    if (waits[count].revents != 0) {
        accept_sender(self);
    }
    return subscription_commit(&self->subscription) && is_done;
}

static bool serve(void *owner, Error *error)
{
    TcpSource *self = owner;
    Subscription *subscription = &self->subscription;
    Link *link = &subscription->link;
    const char *end = NULL;
    link_note_up(link);
    while (!link_is_stopping(link) && (self->listens || end == NULL)) {
        if (!intake_has_room(&subscription->intake)) {
            link_wait(link, -1, 0, INT32_MAX);
        } else if (!take_turn(self, &end)) {
            return false;
        }
    }
    if (link_is_stopping(link) || self->reconnects) {
        return link_is_stopping(link) || link_has_failed(link, end, error);
    }
    subscription_end(subscription);
    bool is_done = subscription_commit(subscription);
    while (is_done && !link_is_stopping(link)) {
        link_wait(link, -1, 0, INT32_MAX);
    }
    return is_done;
}

static const Driver DRIVER = {
    .size = sizeof(TcpSource),
    .configure = configure,
    .link = {connect_source, serve, .disconnect = disconnect},
    .is_byte_stream = true,
};

Source *tcp_open_source(const SourceConfig *config, const EndpointRequest *request, Error *error)
{
    return subscription_open(&DRIVER, config, request, error);
}
