/* Each letter has its id as Nats-Msg-Id, so a stream drops a repeat within its duplicate window. */
#include "connect/nats/nats.h"

#include "connect/nats/client.h"

enum {
    MOST_LETTERS = 4096,
    TURN_MS = 200,
};

typedef struct NatsTarget {
    Courier courier;
    NatsClient client;
    const char *pattern;     /* its subject, with * for each level that depends on the row */
    atomic_bool has_refusal; /* set on a thread of the library */
} NatsTarget;

static const char *pattern_of(const char *subject, Arena *arena)
{
    char *pattern = arena_allocate(arena, strlen(subject) + 1);
    char *next = pattern;
    while (pattern != NULL && *subject != '\0') {
        size_t length = strcspn(subject, ".");
        bool varies = memmem(subject, length, "{{", 2) != NULL;
        next = mempcpy(next, varies ? "*" : subject, varies ? 1 : length);
        subject += length;
        if (*subject == '.') {
            *next++ = *subject++;
        }
    }
    if (pattern != NULL) {
        *next = '\0';
    }
    return pattern;
}

static bool configure(Courier *courier, Error *error)
{
    NatsTarget *self = (NatsTarget *)courier;
    Endpoint *endpoint = &courier->link.endpoint;
    self->pattern = pattern_of(endpoint->path, &endpoint->arena);
    return self->pattern != NULL && nats_client_configure(&self->client, &courier->link, error) &&
           (strpbrk(endpoint->path, "*>") == NULL ||
            endpoint_refuse(endpoint, "has a wildcard, which only a source can have", error));
}

static void note_refusal(jsCtx *context, jsPubAckErr *refusal, void *owner)
{
    (void)context;
    (void)refusal;
    atomic_store(&((NatsTarget *)owner)->has_refusal, true);
}

static bool connect_target(void *owner, Error *error)
{
    NatsTarget *self = owner;
    jsOptions options = {.PublishAsync = {.ErrHandler = note_refusal, .ErrHandlerClosure = self}};
    return nats_client_open(&self->client, self->pattern, &options, error);
}

static void disconnect(void *owner)
{
    nats_client_close(&((NatsTarget *)owner)->client);
}

/* A header is one line, and a level of a subject is never empty. */
static natsStatus make_message(NatsTarget *self, const Letter *letter, natsMsg **message)
{
    const char *subject =
        letter->topic.bytes != NULL ? letter->topic.bytes : self->courier.link.endpoint.path;
    *message = NULL;
    if (!nats_subject_is_valid(subject) ||
        (letter->key.bytes != NULL && strpbrk(letter->key.bytes, "\r\n") != NULL)) {
        return NATS_INVALID_ARG;
    }
    natsStatus status = letter->value.length > INT32_MAX
                            ? NATS_MAX_PAYLOAD
                            : libnats.message_create(message, subject, NULL, letter->value.bytes,
                                                     (int)letter->value.length);
    if (status == NATS_OK) {
        status = libnats.set_header(*message, "Nats-Msg-Id",
                                    courier_name_letter(&self->courier, letter).text);
    }
    if (status == NATS_OK) {
        status = libnats.set_header(*message, SEQUENCE_HEADER, courier_number_letter(letter).text);
    }
    return status == NATS_OK && letter->key.bytes != NULL
               ? libnats.set_header(*message, KEY_HEADER, letter->key.bytes)
               : status;
}

static bool idle(Courier *courier, Error *error)
{
    NatsClient *client = &((NatsTarget *)courier)->client;
    return !libnats.is_closed(client->connection) ||
           nats_client_check(client, NATS_CONNECTION_CLOSED, error);
}

static bool await_answers(NatsTarget *self, Error *error)
{
    Link *link = &self->courier.link;
    int64_t end_ms = steady_clock_ms() + ANSWER_TIMEOUT_MS;
    natsStatus status = NATS_TIMEOUT;
    while (status == NATS_TIMEOUT && steady_clock_ms() < end_ms && !link_is_stopping(link)) {
        status = libnats.await_published(self->client.context, &(jsPubOptions){.MaxWait = TURN_MS});
        if (status != NATS_OK && !idle(&self->courier, error)) {
            return false;
        }
    }
    return nats_client_check(&self->client, status, error);
}

/* Sets `*sent_count` to 0 unless the stream has taken all that were sent. */
static bool send_at_once(NatsTarget *self, const Letter *letters, size_t count, size_t *sent_count,
                         Error *error)
{
    natsStatus status = NATS_OK;
    atomic_store(&self->has_refusal, false);
    for (*sent_count = 0; status == NATS_OK && *sent_count < count;
         *sent_count += status == NATS_OK) {
        natsMsg *message;
        status = make_message(self, &letters[*sent_count], &message);
        status = status == NATS_OK ? libnats.publish_later(self->client.context, &message, NULL)
                                   : status;
        libnats.message_destroy(message);
    }
    bool is_well = await_answers(self, error);
    *sent_count = atomic_load(&self->has_refusal) ? 0 : *sent_count;
    return is_well;
}

static bool send_alone(NatsTarget *self, const Letter *letter, Error *error)
{
    natsMsg *message;
    jsErrCode code = 0;
    natsStatus status = make_message(self, letter, &message);
    bool is_unfit = status == NATS_INVALID_ARG;
    status = status == NATS_OK ? libnats.publish(NULL, self->client.context, message, NULL, &code)
                               : status;
    libnats.message_destroy(message);
    if (status == NATS_NO_RESPONDERS && letter->topic.bytes != NULL &&
        nats_client_lacks_stream(&self->client, letter->topic.bytes) &&
        !nats_client_lacks_stream(&self->client, self->pattern)) {
        courier_refuse(&self->courier, letter, "no stream holds its subject");
    } else if (is_unfit || status == NATS_MAX_PAYLOAD || code == JSStreamMessageExceedsMaximumErr) {
        courier_refuse(&self->courier, letter,
                       is_unfit ? "its subject has an empty level, or its key a line break"
                                : "it is too large");
    } else if (!nats_client_check(&self->client, status, error)) {
        return false;
    }
    courier_confirm(&self->courier, letter->sequence);
    return true;
}

/* After a refusal they go one by one, which shows whose it was. */
static bool send_letters(Courier *courier, const Letter *letters, size_t count, Error *error)
{
    NatsTarget *self = (NatsTarget *)courier;
    size_t sent_count;
    if (!send_at_once(self, letters, count, &sent_count, error)) {
        return false;
    }
    if (sent_count > 0) {
        courier_confirm(courier, letters[sent_count - 1].sequence);
        return true;
    }
    count = atomic_load(&self->has_refusal) ? count : 1;
    bool is_well = true;
    for (size_t i = 0; is_well && i < count && !link_is_stopping(&courier->link); i++) {
        is_well = send_alone(self, &letters[i], error);
    }
    return is_well;
}

const Carrier NATS_CARRIER = {
    .size = sizeof(NatsTarget),
    .traits = {.has_keys = true, .has_topics = true},
    .most_letters = MOST_LETTERS,
    .configure = configure,
    .connect = connect_target,
    .disconnect = disconnect,
    .send = send_letters,
    .idle = idle,
};
