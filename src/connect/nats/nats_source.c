/*
 * Reads a subject of a stream through an ordered consumer, from a sequence that Weir keeps itself.
 * So it acknowledges nothing, and leaves nothing with the server.
 */
#include "connect/nats/nats.h"

#include "connect/messages/subscription.h"
#include "connect/nats/client.h"

enum {
    TURN_MS = 100,
    CHECK_INTERVAL_MS = 2000,
    FIRST_NEW = 1, /* the bookmark's place for the first sequence after the input was created */
};

typedef struct NatsSource {
    Subscription subscription;
    NatsClient client;
    Start start;

    natsSubscription *consumer;
    bool is_whole_stream;    /* its subject leaves none of the stream's messages out */
    uint64_t consumer_count; /* of the messages that have come */
    uint64_t known_count;    /* and of all that the consumer had, when it was last asked */
    bool has_checked_leap;   /* in this batch */
    int64_t check_ms;
} NatsSource;

typedef struct StreamState {
    int64_t first;
    int64_t last;
} StreamState;

static bool configure(Subscription *subscription, Error *error)
{
    NatsSource *self = (NatsSource *)subscription;
    return nats_client_configure(&self->client, &subscription->link, error) &&
           endpoint_take_start(&subscription->link.endpoint, &self->start, error);
}

static int64_t next_sequence(const NatsSource *self)
{
    return bookmark_offset(&self->subscription.received, 0);
}

/* A stream's time of creation tells it from an earlier one of that name. */
static bool ask_for_state(NatsSource *self, StreamState *state, int64_t *epoch, Error *error)
{
    NatsClient *client = &self->client;
    jsStreamInfo *info = NULL;
    if (!nats_client_check(client,
                           libnats.stream_info(&info, client->context, client->stream, NULL, NULL),
                           error)) {
        return false;
    }
    const jsStreamConfig *config = info->Config;
    *state =
        (StreamState){time_max((int64_t)info->State.FirstSeq, 1), (int64_t)info->State.LastSeq};
    *epoch = info->Created / 1000000 | 1;
    self->is_whole_stream =
        config->SubjectsLen == 1 && strcmp(config->Subjects[0], client->link->endpoint.path) == 0;
    self->check_ms = steady_clock_ms();
    libnats.stream_info_destroy(info);
    return true;
}

/* Of those before `end`, which the consumer has passed over. */
static void report_missing(NatsSource *self, int64_t end)
{
    subscription_report_gap(&self->subscription, "have the stream keep its messages for longer",
                            "the stream no longer has the messages %lld to %lld%s",
                            (long long)next_sequence(self), (long long)end - 1,
                            self->is_whole_stream ? ""
                                                  : ", of which some may have had this subject");
}

static int64_t choose_start(const NatsSource *self, StreamState state)
{
    switch (self->start.kind) {
    case START_LATEST:
        return state.last + 1;
    case START_AT_OFFSET:
        return time_min(time_max(self->start.at, 1), state.last + 1);
    default:
        return self->start.kind == START_AT_TIME ? 0 : state.first;
    }
}

/* A sequence of 0 stands for the starting time. */
static bool settle_position(NatsSource *self, Error *error)
{
    Subscription *subscription = &self->subscription;
    Bookmark *received = &subscription->received;
    StreamState state;
    int64_t epoch;
    if (!ask_for_state(self, &state, &epoch, error)) {
        return false;
    }
    int64_t next = received->epoch == 0 ? choose_start(self, state) : next_sequence(self);
    Memory *memory = &subscription->link.memory;
    if (!bookmark_set(received, 0, next, memory) ||
        (received->epoch == 0 && !bookmark_set(received, FIRST_NEW, state.last + 1, memory))) {
        return false;
    }
    if (received->epoch != 0 && (epoch != received->epoch || next > state.last + 1)) {
        subscription_report_gap(
            subscription, "rows may be missing, or may come again",
            "the stream has been cut back or made anew, and is read from its start");
        next = state.first;
    } else if (next != 0 && next < state.first) {
        report_missing(self, state.first);
        next = state.first;
    }
    received->epoch = epoch;
    return subscription_move(subscription, 0, next);
}

/* The server's flow control keeps the library's queue short. */
static bool subscribe(NatsSource *self, Error *error)
{
    NatsClient *client = &self->client;
    int64_t next = next_sequence(self);
    jsSubOptions options = {
        .Stream = client->stream,
        .Ordered = true,
        .Config = {.DeliverPolicy = next > 0 ? js_DeliverByStartSequence : js_DeliverByStartTime,
                   .OptStartSeq = (uint64_t)next,
                   .OptStartTime = next > 0 ? 0 : self->start.at * 1000,
                   .AckPolicy = -1,
                   .ReplayPolicy = -1},
    };
    self->consumer_count = 0;
    self->known_count = 0;
    natsStatus status = libnats.subscribe(&self->consumer, client->context,
                                          client->link->endpoint.path, NULL, &options, NULL);
    return nats_client_check(
        client, status == NATS_OK ? libnats.set_pending_limits(self->consumer, -1, -1) : status,
        error);
}

static bool connect_source(void *owner, Error *error)
{
    NatsSource *self = owner;
    return nats_client_open(&self->client, self->client.link->endpoint.path, NULL, error) &&
           settle_position(self, error) && subscribe(self, error);
}

static void disconnect(void *owner)
{
    NatsSource *self = owner;
    subscription_commit(&self->subscription);
    intake_note_caught_up(&self->subscription.intake, false);
    if (self->consumer != NULL) {
        libnats.unsubscribe(self->consumer);
    }
    self->consumer = NULL;
    nats_client_close(&self->client);
}

/* ---- Messages ------------------------------------------------------------------------------- */

/*
 * With other subjects in the stream any message may come after a leap. Then the stream is asked
 * only once in a batch, which is often enough to see that it is dropping what has not been read.
 */
static bool check_leap(NatsSource *self, int64_t sequence, Error *error)
{
    StreamState state;
    int64_t epoch;
    int64_t next = next_sequence(self);
    bool is_due = self->is_whole_stream || !self->has_checked_leap;
    if (sequence <= next || next == 0 || !is_due) {
        return true;
    }
    self->has_checked_leap = true;
    if (self->is_whole_stream &&
        sequence > bookmark_offset(&self->subscription.received, FIRST_NEW)) {
        report_missing(self, sequence);
        return true;
    }
    if (!ask_for_state(self, &state, &epoch, error)) {
        return false;
    }
    if (state.first > next) {
        report_missing(self, time_min(state.first, sequence));
    }
    return true;
}

/* An empty message with a key is a tombstone. */
static bool take_message(NatsSource *self, natsMsg *received, Error *error)
{
    Subscription *subscription = &self->subscription;
    jsMsgMetaData *metadata = NULL;
    if (!nats_client_check(&self->client, libnats.metadata(&metadata, received), error)) {
        return false;
    }
    const char *key = NULL;
    libnats.header(received, KEY_HEADER, &key);
    size_t length = (size_t)libnats.data_length(received);
    Message message = {
        .payload = {length > 0    ? libnats.data(received)
                    : key != NULL ? NULL
                                  : "",
                    length},
        .key = text_of(key),
        .topic = text_of(libnats.subject(received)),
        .offset = (int64_t)metadata->Sequence.Stream,
        .timestamp_us = metadata->Timestamp / 1000,
    };
    self->consumer_count = metadata->Sequence.Consumer;
    atomic_store(&subscription->link.lag,
                 time_max((int64_t)metadata->NumPending,
                          (int64_t)(self->known_count - self->consumer_count)));
    libnats.metadata_destroy(metadata);
    return check_leap(self, message.offset, error) && subscription_put(subscription, &message);
}

static bool receive(NatsSource *self, bool *is_silent, Error *error)
{
    Subscription *subscription = &self->subscription;
    *is_silent = false;
    self->has_checked_leap = false;
    do {
        natsMsg *received = NULL;
        natsStatus status = libnats.next_message(&received, self->consumer, TURN_MS);
        if (status == NATS_TIMEOUT) {
            *is_silent = true;
            return true;
        }
        bool is_taken =
            nats_client_check(&self->client, status, error) && take_message(self, received, error);
        libnats.message_destroy(received);
        if (!is_taken) {
            return false;
        }
    } while (atomic_load(&subscription->link.lag) > 0 && !intake_has_batch(&subscription->intake));
    return true;
}

static bool ask_for_lag(NatsSource *self, Error *error)
{
    jsConsumerInfo *info = NULL;
    if (!nats_client_check(&self->client, libnats.consumer_info(&info, self->consumer, NULL, NULL),
                           error)) {
        return false;
    }
    self->known_count = info->Delivered.Consumer + info->NumPending;
    bool has_all = info->NumPending == 0 && info->Delivered.Consumer == self->consumer_count;
    atomic_store(&self->subscription.link.lag,
                 has_all ? 0 : time_max((int64_t)(self->known_count - self->consumer_count), 1));
    libnats.consumer_info_destroy(info);
    self->check_ms = steady_clock_ms();
    return true;
}

/*
 * Moves past the messages of other subjects, lest their expiry look like a gap later. The end is
 * asked for first, so a consumer with nothing left has had all that came before it.
 */
static bool check_silence(NatsSource *self, Error *error)
{
    Subscription *subscription = &self->subscription;
    StreamState state;
    int64_t epoch;
    if (!ask_for_state(self, &state, &epoch, error) || !ask_for_lag(self, error)) {
        return false;
    }
    bool has_all = atomic_load(&subscription->link.lag) == 0;
    if (epoch != subscription->received.epoch) {
        return link_has_failed(&subscription->link, "its stream has been made anew", error);
    }
    if (!has_all || next_sequence(self) > state.last) {
        return true;
    }
    if (self->is_whole_stream && next_sequence(self) != 0) {
        report_missing(self, state.last + 1);
    }
    return subscription_move(subscription, 0, state.last + 1);
}

static bool serve(void *owner, Error *error)
{
    NatsSource *self = owner;
    Subscription *subscription = &self->subscription;
    Link *link = &subscription->link;
    bool is_well = true;
    link_note_up(link);
    while (is_well && !link_is_stopping(link)) {
        bool is_silent;
        if (!intake_has_room(&subscription->intake)) {
            link_wait(link, -1, 0, CHECK_INTERVAL_MS);
            is_well =
                steady_clock_ms() - self->check_ms < CHECK_INTERVAL_MS || ask_for_lag(self, error);
            continue;
        }
        is_well = receive(self, &is_silent, error);
        bool is_due =
            atomic_load(&link->lag) != 0 || steady_clock_ms() - self->check_ms >= CHECK_INTERVAL_MS;
        is_well = is_well && (!is_silent || !is_due || check_silence(self, error)) &&
                  subscription_commit(subscription);
        intake_note_caught_up(&subscription->intake, is_well && atomic_load(&link->lag) == 0);
    }
    return is_well;
}

static const Driver DRIVER = {
    .size = sizeof(NatsSource),
    .configure = configure,
    .link = {connect_source, serve, .disconnect = disconnect},
    .has_offsets = true,
};

Source *nats_open_source(const SourceConfig *config, const EndpointRequest *request, Error *error)
{
    return subscription_open(&DRIVER, config, request, error);
}
