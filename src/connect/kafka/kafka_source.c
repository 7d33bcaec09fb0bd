/*
 * Reads all the partitions of a topic, from offsets that Weir keeps itself. It joins no group: one
 * that is named only gets the durable offsets, and gives those to start from.
 */
#include "connect/kafka/kafka.h"

#include "connect/kafka/client.h"
#include "connect/messages/subscription.h"

enum {
    SURVEY_INTERVAL_MS = 10000,
    COMMIT_INTERVAL_MS = 1000,
    EMPTY_PARTITION_WAIT_MS = 5000,
    TURN_MS = 250,
};

typedef struct Partition {
    int64_t low;
    int64_t high;
    int64_t committed;
    bool has_backlog; /* of which nothing has come */
    bool is_unheard;  /* it has had no message for this input */
} Partition;

typedef struct KafkaSource {
    Subscription subscription;
    KafkaClient client;
    Start start;
    const char *group;

    rd_kafka_queue_t *messages;
    rd_kafka_queue_t *commits;
    Partition *partitions;
    size_t partition_count;
    size_t partition_capacity;
    bool needs_survey;
    int64_t survey_ms;
    int64_t commit_ms;
    int64_t first_message_ms; /* 0 before it */
    bool awaits;
} KafkaSource;

typedef rd_kafka_topic_partition_list_t OffsetList;

static bool configure(Subscription *subscription, Error *error)
{
    KafkaSource *self = (KafkaSource *)subscription;
    Endpoint *endpoint = &subscription->link.endpoint;
    endpoint_take_text(endpoint, "group.id", &self->group);
    const EndpointOption *reset = endpoint_take(endpoint, "auto.offset.reset");
    if (reset != NULL) {
        return option_refuse(reset, "write start = 'earliest' or start = 'latest' instead", error);
    }
    return endpoint_take_start(endpoint, &self->start, error) &&
           kafka_client_configure(&self->client, &subscription->link, self, error);
}

static void release(Subscription *subscription)
{
    memory_free(((KafkaSource *)subscription)->partitions);
}

/* ---- Offsets -------------------------------------------------------------------------------- */

static OffsetList *list_partitions(const KafkaSource *self, int64_t offset)
{
    OffsetList *list = librdkafka.topic_partition_list_new((int)self->partition_count);
    for (size_t i = 0; i < self->partition_count; i++) {
        librdkafka
            .topic_partition_list_add(list, self->subscription.link.endpoint.path, (int32_t)i)
            ->offset = offset;
    }
    return list;
}

/* The library may sort the list. One that has no such offset gets a negative one. */
static bool look_up(KafkaSource *self, int64_t question, int64_t *offsets, Error *error)
{
    OffsetList *list = list_partitions(self, question);
    rd_kafka_t *handle = self->client.handle;
    rd_kafka_resp_err_t code = question == RD_KAFKA_OFFSET_STORED
                                   ? librdkafka.committed(handle, list, CONNECT_TIMEOUT_MS)
                                   : librdkafka.offsets_for_times(handle, list, CONNECT_TIMEOUT_MS);
    for (int i = 0; i < list->cnt; i++) {
        code = code != RD_KAFKA_RESP_ERR_NO_ERROR ? code : list->elems[i].err;
        offsets[list->elems[i].partition] = list->elems[i].offset;
    }
    librdkafka.topic_partition_list_destroy(list);
    return code == RD_KAFKA_RESP_ERR_NO_ERROR || kafka_client_fail(&self->client, code, error);
}

static bool find_ends(KafkaSource *self, int64_t *offsets, Error *error)
{
    bool is_done = look_up(self, RD_KAFKA_OFFSET_BEGINNING, offsets, error);
    for (size_t i = 0; is_done && i < self->partition_count; i++) {
        self->partitions[i].low = offsets[i];
    }
    is_done = is_done && look_up(self, RD_KAFKA_OFFSET_END, offsets, error);
    for (size_t i = 0; is_done && i < self->partition_count; i++) {
        self->partitions[i].high = offsets[i];
    }
    return is_done;
}

static int64_t choose_start(const KafkaSource *self, const Partition *partition, int64_t found)
{
    switch (self->start.kind) {
    case START_EARLIEST:
        return partition->low;
    case START_AT_OFFSET:
        return time_min(self->start.at, partition->high);
    default:
        return self->start.kind == START_AT_TIME && found >= 0 ? found : partition->high;
    }
}

static bool settle_start(KafkaSource *self, int64_t *offsets, Error *error)
{
    Subscription *subscription = &self->subscription;
    bool is_done =
        self->start.kind != START_AT_TIME || look_up(self, self->start.at / 1000, offsets, error);
    for (size_t i = 0; is_done && i < self->partition_count; i++) {
        self->partitions[i].is_unheard = true;
        is_done = bookmark_set(&subscription->received, i,
                               choose_start(self, &self->partitions[i], offsets[i]),
                               &subscription->link.memory);
    }
    is_done =
        is_done && (self->group == NULL || look_up(self, RD_KAFKA_OFFSET_STORED, offsets, error));
    for (size_t i = 0; is_done && self->group != NULL && i < self->partition_count; i++) {
        subscription->received.offsets[i] =
            offsets[i] >= 0 ? offsets[i] : subscription->received.offsets[i];
    }
    subscription->received.epoch = is_done;
    return is_done;
}

static bool check_offset(KafkaSource *self, size_t index)
{
    Subscription *subscription = &self->subscription;
    Partition *partition = &self->partitions[index];
    long long offset = bookmark_offset(&subscription->received, index);
    partition->is_unheard |= offset == 0;
    if (offset < partition->low) {
        subscription_report_gap(subscription, "have the topic keep its messages for longer",
                                "partition %zu no longer has the offsets %lld to %lld", index,
                                offset, (long long)partition->low - 1);
    } else if (offset > partition->high) {
        subscription_report_gap(
            subscription, "rows may be missing, or may come again",
            "partition %zu ends before offset %lld, so the topic has been cut back or "
            "made anew; it is read from its start",
            index, offset);
    }
    offset = offset < partition->low || offset > partition->high ? partition->low : offset;
    partition->has_backlog = offset < partition->high;
    return subscription_move(subscription, index, offset);
}

static bool assign(KafkaSource *self, Error *error)
{
    OffsetList *list = list_partitions(self, 0);
    for (size_t i = 0; i < self->partition_count; i++) {
        list->elems[i].offset = self->subscription.received.offsets[i];
    }
    rd_kafka_resp_err_t code = librdkafka.assign(self->client.handle, list);
    librdkafka.topic_partition_list_destroy(list);
    return code == RD_KAFKA_RESP_ERR_NO_ERROR || kafka_client_fail(&self->client, code, error);
}

/* Finds the partitions and their ends, and where each is to be read from. */
static bool survey(KafkaSource *self, size_t count, Error *error)
{
    Subscription *subscription = &self->subscription;
    Memory *memory = &subscription->link.memory;
    if (count > MOST_PARTITIONS ||
        !memory_reserve(memory, &self->partitions, &self->partition_capacity, count,
                        sizeof(Partition))) {
        return false;
    }
    for (size_t i = self->partition_count; i < count; i++) {
        self->partitions[i] = (Partition){0};
    }
    self->partition_count = count;
    int64_t *offsets = memory_allocate_zeroed(memory, count, sizeof *offsets);
    bool is_done = offsets != NULL && find_ends(self, offsets, error) &&
                   (subscription->received.epoch != 0 || settle_start(self, offsets, error));
    for (size_t i = 0; is_done && i < count; i++) {
        is_done = check_offset(self, i);
    }
    memory_free(offsets);
    self->needs_survey = false;
    return is_done;
}

static void ignore_commit(rd_kafka_t *handle, rd_kafka_resp_err_t code, OffsetList *offsets,
                          void *context)
{
    (void)handle;
    (void)code;
    (void)offsets;
    (void)context;
}

/* One that fails costs nothing but a stale figure for whoever watches the group. */
static void commit(KafkaSource *self, int wait_ms)
{
    OffsetList *list = librdkafka.topic_partition_list_new(1);
    for (size_t i = 0; i < self->partition_count; i++) {
        int64_t offset = subscription_durable_offset(&self->subscription, i);
        if (offset != self->partitions[i].committed) {
            librdkafka
                .topic_partition_list_add(list, self->subscription.link.endpoint.path, (int32_t)i)
                ->offset = offset;
        }
        self->partitions[i].committed = offset;
    }
    librdkafka.queue_poll_callback(self->commits, 0);
    if (list->cnt > 0) {
        librdkafka.commit_queue(self->client.handle, list, self->commits, ignore_commit, NULL);
        librdkafka.queue_poll_callback(self->commits, wait_ms);
    }
    librdkafka.topic_partition_list_destroy(list);
    self->commit_ms = steady_clock_ms();
}

/* ---- The connection ------------------------------------------------------------------------- */

static bool connect_source(void *owner, Error *error)
{
    static const KafkaSetting DEFAULTS[] = {
        {"fetch.wait.max.ms", "100"}, {"queued.min.messages", "1000000"}, {0}};
    KafkaSource *self = owner;
    const KafkaSetting fixed[] = {
        {"group.id", self->group != NULL ? self->group : "weir"},
        {"enable.auto.commit", "false"},
        {"enable.auto.offset.store", "false"},
        {"enable.partition.eof", "true"},
        {"auto.offset.reset", "error"},
        {0},
    };
    size_t count = 0;
    if (!kafka_client_open(&self->client, &(KafkaRole){RD_KAFKA_CONSUMER, DEFAULTS, .fixed = fixed},
                           error)) {
        return false;
    }
    self->messages = librdkafka.queue_get_consumer(self->client.handle);
    self->commits = librdkafka.queue_new(self->client.handle);
    kafka_client_watch(&self->client, self->messages);
    return kafka_client_count_partitions(&self->client, &count, error) &&
           survey(self, count, error);
}

static void disconnect(void *owner)
{
    KafkaSource *self = owner;
    subscription_commit(&self->subscription);
    intake_note_caught_up(&self->subscription.intake, false);
    if (self->messages != NULL) {
        if (self->group != NULL && self->client.trouble == RD_KAFKA_RESP_ERR_NO_ERROR) {
            commit(self, COMMIT_INTERVAL_MS);
        }
        librdkafka.queue_destroy(self->messages);
        librdkafka.queue_destroy(self->commits);
    }
    self->messages = NULL;
    kafka_client_close(&self->client);
}

/* ---- Messages ------------------------------------------------------------------------------- */

/* The end of a partition may lie past its last message, as after a transaction's marker. */
static bool take_event(KafkaSource *self, const rd_kafka_message_t *event, Error *error)
{
    Subscription *subscription = &self->subscription;
    size_t index = (size_t)event->partition;
    if (event->err == RD_KAFKA_RESP_ERR__PARTITION_EOF && index < self->partition_count) {
        self->partitions[index].has_backlog = false;
        self->partitions[index].high = event->offset;
        return event->offset <= subscription->received.offsets[index] ||
               subscription_move(subscription, index, event->offset);
    }
    self->needs_survey |= event->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET;
    return self->needs_survey || kafka_client_fail(&self->client, event->err, error);
}

static bool take_message(KafkaSource *self, const rd_kafka_message_t *received)
{
    Subscription *subscription = &self->subscription;
    Partition *partition = &self->partitions[received->partition];
    int64_t timestamp_ms = librdkafka.message_timestamp(received, NULL);
    Message message = {
        .payload = {received->payload, received->len},
        .key = {received->key, received->key_len},
        .topic = text_of(subscription->link.endpoint.path),
        .partition = received->partition,
        .offset = received->offset,
        .timestamp_us = timestamp_ms >= 0 && timestamp_ms < TIME_LIMIT / 1000 ? timestamp_ms * 1000
                                                                              : NO_TIMESTAMP,
    };
    partition->has_backlog = false;
    partition->is_unheard = false;
    self->first_message_ms =
        self->first_message_ms != 0 ? self->first_message_ms : steady_clock_ms();
    return subscription_put(subscription, &message);
}

static bool receive(KafkaSource *self, bool *is_dry, Error *error)
{
    bool is_done = true;
    while (is_done && !*is_dry && !self->needs_survey &&
           !intake_has_batch(&self->subscription.intake)) {
        rd_kafka_message_t *received = librdkafka.consumer_poll(self->client.handle, 0);
        *is_dry = received == NULL;
        if (received != NULL) {
            is_done = received->err != RD_KAFKA_RESP_ERR_NO_ERROR
                          ? take_event(self, received, error)
                          : take_message(self, received);
            librdkafka.message_destroy(received);
        }
    }
    return is_done;
}

/* A partition that has never had a message is waited for too, but only for a while. */
static void note_awaited(KafkaSource *self)
{
    Subscription *subscription = &self->subscription;
    int64_t patience_ms =
        subscription->idle_timeout_ms > 0 ? subscription->idle_timeout_ms : EMPTY_PARTITION_WAIT_MS;
    bool is_patient =
        self->first_message_ms == 0 || steady_clock_ms() - self->first_message_ms < patience_ms;
    bool awaits = false;
    for (size_t i = 0; i < self->partition_count; i++) {
        awaits |= self->partitions[i].has_backlog || (self->partitions[i].is_unheard && is_patient);
    }
    if (awaits != self->awaits) {
        subscription_await_partitions(subscription, awaits);
    }
    self->awaits = awaits;
}

static void note_lag(KafkaSource *self, bool is_dry)
{
    Subscription *subscription = &self->subscription;
    int64_t lag = 0;
    for (size_t i = 0; i < self->partition_count; i++) {
        Partition *partition = &self->partitions[i];
        int64_t low = 0;
        int64_t high = 0;
        if (subscription->received.offsets[i] != partition->high) {
            librdkafka.get_watermark_offsets(self->client.handle, subscription->link.endpoint.path,
                                             (int32_t)i, &low, &high);
        }
        lag += time_max(time_max(high, partition->high) - subscription->received.offsets[i], 0);
    }
    atomic_store(&subscription->link.lag, lag);
    intake_note_caught_up(&subscription->intake, is_dry && lag == 0);
}

static bool look_after(KafkaSource *self, Error *error)
{
    int64_t now_ms = steady_clock_ms();
    size_t count = self->partition_count;
    if (self->group != NULL && now_ms - self->commit_ms >= COMMIT_INTERVAL_MS) {
        commit(self, 0);
    }
    if (now_ms - self->survey_ms >= SURVEY_INTERVAL_MS) {
        self->survey_ms = now_ms;
        if (!kafka_client_count_partitions(&self->client, &count, error)) {
            return false;
        }
    }
    bool has_changed = self->needs_survey || count != self->partition_count;
    return kafka_client_poll(&self->client, error) &&
           (!has_changed || (survey(self, count, error) && assign(self, error)));
}

static bool serve(void *owner, Error *error)
{
    KafkaSource *self = owner;
    Subscription *subscription = &self->subscription;
    Link *link = &subscription->link;
    self->survey_ms = steady_clock_ms();
    bool is_well = assign(self, error);
    if (is_well) {
        link_note_up(link);
    }
    while (is_well && !link_is_stopping(link)) {
        bool has_room = intake_has_room(&subscription->intake);
        bool is_dry = false;
        note_awaited(self);
        is_well = !has_room || receive(self, &is_dry, error);
        note_awaited(self);
        is_well = is_well && subscription_commit(subscription) && look_after(self, error);
        note_lag(self, is_dry);
        link_wait(link, -1, 0, is_well && (is_dry || !has_room) ? TURN_MS : 0);
    }
    return is_well;
}

static const Driver DRIVER = {
    .size = sizeof(KafkaSource),
    .configure = configure,
    .release = release,
    .link = {connect_source, serve, .disconnect = disconnect},
    .has_partitions = true,
    .has_offsets = true,
    .acknowledges = true,
};

Source *kafka_open_source(const SourceConfig *config, const EndpointRequest *request, Error *error)
{
    return subscription_open(&DRIVER, config, request, error);
}
