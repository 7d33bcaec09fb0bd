#include "connect/kafka/kafka.h"

#include "connect/kafka/client.h"

enum {
    MOST_LETTERS = 16384,
    TURN_MS = 250,
};

typedef struct KafkaTarget {
    Courier courier;
    KafkaClient client;
    size_t unanswered_count;
    rd_kafka_resp_err_t outcomes[MOST_LETTERS];
} KafkaTarget;

static bool configure(Courier *courier, Error *error)
{
    KafkaTarget *self = (KafkaTarget *)courier;
    return kafka_client_configure(&self->client, &courier->link, self, error);
}

static void note_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *client)
{
    KafkaTarget *self = ((KafkaClient *)client)->owner;
    (void)handle;
    *(rd_kafka_resp_err_t *)message->_private = message->err;
    self->unanswered_count--;
}

static bool wants_fewer_acknowledgements(const KafkaClient *client)
{
    bool does = false;
    for (size_t i = 0; i < client->setting_count; i++) {
        KafkaSetting setting = client->settings[i];
        does |= strstr(setting.name, "acks") != NULL && strcmp(setting.value, "all") != 0 &&
                strcmp(setting.value, "-1") != 0;
    }
    return does;
}

/* Its partitioner is that of the Java client, so a key goes where other producers put it. */
static bool connect_target(void *owner, Error *error)
{
    KafkaTarget *self = owner;
    bool is_idempotent = !wants_fewer_acknowledgements(&self->client);
    const KafkaSetting defaults[] = {{"enable.idempotence", is_idempotent ? "true" : NULL},
                                     {"max.in.flight", is_idempotent ? NULL : "1"},
                                     {"partitioner", "murmur2_random"},
                                     {"linger.ms", "1"},
                                     {"message.timeout.ms", "30000"},
                                     {0}};
    static const KafkaSetting FIXED[] = {{"delivery.report.only.error", "false"}, {0}};
    size_t count;
    return kafka_client_open(&self->client,
                             &(KafkaRole){RD_KAFKA_PRODUCER, defaults, FIXED, note_delivery},
                             error) &&
           kafka_client_count_partitions(&self->client, &count, error);
}

static void disconnect(void *owner)
{
    KafkaTarget *self = owner;
    if (self->client.handle != NULL) {
        librdkafka.purge(self->client.handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        librdkafka.poll(self->client.handle, 0);
    }
    kafka_client_close(&self->client);
}

static void produce(KafkaTarget *self, const Letter *letter, rd_kafka_resp_err_t *outcome)
{
    LetterId id = courier_name_letter(&self->courier, letter);
    LetterId number = courier_number_letter(letter);
    const rd_kafka_vu_t parts[] = {
        {RD_KAFKA_VTYPE_RKT, .u.rkt = self->client.topic},
        {RD_KAFKA_VTYPE_VALUE, .u.mem = {(void *)letter->value.bytes, letter->value.length}},
        {RD_KAFKA_VTYPE_KEY, .u.mem = {(void *)letter->key.bytes, letter->key.length}},
        {RD_KAFKA_VTYPE_HEADER, .u.header = {ID_HEADER, id.text, -1}},
        {RD_KAFKA_VTYPE_HEADER, .u.header = {SEQUENCE_HEADER, number.text, -1}},
        {RD_KAFKA_VTYPE_OPAQUE, .u.ptr = outcome},
    };
    *outcome = RD_KAFKA_RESP_ERR__IN_PROGRESS;
    rd_kafka_error_t *failure =
        librdkafka.produceva(self->client.handle, parts, sizeof parts / sizeof *parts);
    if (failure == NULL) {
        self->unanswered_count++;
    } else {
        *outcome = librdkafka.error_code(failure);
        librdkafka.error_destroy(failure);
    }
}

static bool is_about_the_letter(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || code == RD_KAFKA_RESP_ERR_INVALID_RECORD;
}

/* Those after a failure are sent again, so the last message of each key stays the last. */
static bool settle(KafkaTarget *self, const Letter *letters, size_t count, Error *error)
{
    size_t done = 0;
    for (; done < count; done++) {
        rd_kafka_resp_err_t outcome = self->outcomes[done];
        if (is_about_the_letter(outcome)) {
            courier_refuse(&self->courier, &letters[done], librdkafka.err2str(outcome));
        } else if (outcome != RD_KAFKA_RESP_ERR_NO_ERROR) {
            break;
        }
    }
    if (done > 0) {
        courier_confirm(&self->courier, letters[done - 1].sequence);
    }
    return done == count || (done > 0 && self->outcomes[done] == RD_KAFKA_RESP_ERR__QUEUE_FULL) ||
           kafka_client_fail(&self->client, self->outcomes[done], error);
}

static bool send_letters(Courier *courier, const Letter *letters, size_t count, Error *error)
{
    KafkaTarget *self = (KafkaTarget *)courier;
    size_t produced = 0;
    self->unanswered_count = 0;
    for (bool goes_on = true; goes_on && produced < count; produced++) {
        rd_kafka_resp_err_t *outcome = &self->outcomes[produced];
        produce(self, &letters[produced], outcome);
        goes_on = *outcome == RD_KAFKA_RESP_ERR__IN_PROGRESS || is_about_the_letter(*outcome);
    }
    bool is_well = true;
    while (is_well && self->unanswered_count > 0 && !link_is_stopping(&courier->link)) {
        link_wait(&courier->link, -1, 0, TURN_MS);
        is_well = kafka_client_poll(&self->client, error);
    }
    return is_well && self->unanswered_count == 0 && settle(self, letters, produced, error);
}

static bool idle(Courier *courier, Error *error)
{
    return kafka_client_poll(&((KafkaTarget *)courier)->client, error);
}

const Carrier KAFKA_CARRIER = {
    .size = sizeof(KafkaTarget),
    .traits.has_keys = true,
    .most_letters = MOST_LETTERS,
    .configure = configure,
    .connect = connect_target,
    .disconnect = disconnect,
    .send = send_letters,
    .idle = idle,
};
