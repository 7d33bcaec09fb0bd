#include "connect/mqtt/mqtt.h"

#include "connect/mqtt/client.h"

enum {
    MOST_LETTERS = 64, /* the library walks all that it has queued for each one */
    TURN_MS = 1000,
    UNANSWERED = -1,
    MOST_TRIES = 3, /* of a letter at which the broker hangs up */
};

typedef struct MqttTarget {
    Courier courier;
    MqttClient client;
    bool retains;
    int ids[MOST_LETTERS];
    int answers[MOST_LETTERS];
    size_t count;
    size_t unanswered_count;

    size_t largest_taken;     /* payload */
    uint64_t doubted_through; /* the connection broke at one of these, so they go one by one */
    int try_count;            /* of the first, alone */
} MqttTarget;

static bool configure(Courier *courier, Error *error)
{
    MqttTarget *self = (MqttTarget *)courier;
    Endpoint *endpoint = &courier->link.endpoint;
    if (!mqtt_client_configure(&self->client, &courier->link, self, error)) {
        return false;
    }
    if (self->client.is_old && courier->packer.pairs_changes && courier->packer.topic.count == 0 &&
        courier->packer.packing != PACK_DEBEZIUM) {
        error_set(error, SQLSTATE_NOT_SUPPORTED,
                  "a deletion in MQTT 3.1.1 could not say which key it is for");
        return error_hint(error, "put the key into the topic, as in totals/{{name}}");
    }
    return (strpbrk(endpoint->path, "+#") == NULL ||
            endpoint_refuse(endpoint, "has a wildcard, which only a source can have", error)) &&
           endpoint_take_flag(endpoint, "retain", &self->retains, error);
}

static void note_answer(struct mosquitto *handle, void *client, int id, int answer,
                        const mosquitto_property *properties)
{
    MqttTarget *self = ((MqttClient *)client)->owner;
    (void)handle;
    (void)properties;
    for (size_t i = 0; i < self->count; i++) {
        if (self->ids[i] == id && self->answers[i] == UNANSWERED) {
            self->answers[i] = answer;
            self->unanswered_count--;
        }
    }
}

static bool connect_target(void *owner, Error *error)
{
    MqttTarget *self = owner;
    if (!mqtt_client_open(&self->client, (MqttSession){0}, error)) {
        return false;
    }
    libmosquitto.publish_v5_callback_set(self->client.handle, note_answer);
    return true;
}

static void disconnect(void *owner)
{
    mqtt_client_close(&((MqttTarget *)owner)->client, true);
}

static int add_property(mosquitto_property **properties, const char *name, const char *value,
                        int code)
{
    return code != MOSQ_ERR_SUCCESS || value == NULL
               ? code
               : libmosquitto.property_add_string_pair(properties, MQTT_PROP_USER_PROPERTY, name,
                                                       value);
}

static int publish(MqttTarget *self, const Letter *letter, int *id)
{
    const MqttClient *client = &self->client;
    mosquitto_property *properties = NULL;
    int code = letter->value.length > INT32_MAX ? MOSQ_ERR_PAYLOAD_SIZE : MOSQ_ERR_SUCCESS;
    if (!client->is_old) {
        code = add_property(&properties, ID_HEADER,
                            courier_name_letter(&self->courier, letter).text, code);
        code = add_property(&properties, SEQUENCE_HEADER, courier_number_letter(letter).text, code);
        code = add_property(&properties, KEY_HEADER, letter->key.bytes, code);
    }
    const char *topic =
        letter->topic.bytes != NULL ? letter->topic.bytes : client->link->endpoint.path;
    if (code == MOSQ_ERR_SUCCESS) {
        code = libmosquitto.publish_v5(client->handle, id, topic, (int)letter->value.length,
                                       letter->value.bytes, client->quality, self->retains,
                                       properties);
    }
    libmosquitto.property_free_all(&properties);
    return code;
}

static bool is_about_the_letter(int code)
{
    return code == MOSQ_ERR_PAYLOAD_SIZE || code == MOSQ_ERR_OVERSIZE_PACKET ||
           code == MOSQ_ERR_MALFORMED_UTF8 || code == MOSQ_ERR_INVAL;
}

static bool take_turn(MqttTarget *self, int64_t timeout_ms, bool *has_heard, Error *error)
{
    return mqtt_client_wait(&self->client, true, timeout_ms, has_heard, error) &&
           (!*has_heard || mqtt_client_read(&self->client, error));
}

/* With a quality of 0, sending is itself the answer. */
static bool await_answers(MqttTarget *self, Error *error)
{
    Link *link = &self->courier.link;
    int64_t heard_ms = steady_clock_ms();
    while (self->unanswered_count > 0 && !link_is_stopping(link)) {
        bool has_heard;
        if (!take_turn(self, self->client.quality == 0 ? 1 : TURN_MS, &has_heard, error)) {
            return false;
        }
        heard_ms = has_heard ? steady_clock_ms() : heard_ms;
        if (steady_clock_ms() - heard_ms > ANSWER_TIMEOUT_MS) {
            return link_has_failed(link, "it does not answer", error);
        }
    }
    return self->unanswered_count == 0;
}

/* A denial is about the letter only where that chooses the topic. */
static bool is_refused_for_good(const Letter *letter, int answer)
{
    return answer == MQTT_RC_PACKET_TOO_LARGE || answer == MQTT_RC_PAYLOAD_FORMAT_INVALID ||
           (letter->topic.bytes != NULL &&
            (answer == MQTT_RC_NOT_AUTHORIZED || answer == MQTT_RC_TOPIC_NAME_INVALID));
}

/* Confirms those at the front that have been answered, and gives their number. */
static size_t settle(MqttTarget *self, const Letter *letters)
{
    size_t done = 0;
    for (; done < self->count && self->answers[done] != UNANSWERED; done++) {
        const Letter *letter = &letters[done];
        if (is_refused_for_good(letter, self->answers[done])) {
            courier_refuse(&self->courier, letter, libmosquitto.reason_string(self->answers[done]));
        } else if (self->answers[done] >= MQTT_RC_UNSPECIFIED) {
            break;
        } else if (letter->value.length > self->largest_taken) {
            self->largest_taken = letter->value.length;
        }
    }
    if (done > 0) {
        self->try_count = 0;
        courier_confirm(&self->courier, letters[done - 1].sequence);
    }
    return done;
}

/* A broker may answer a message that is too large by hanging up. */
static void note_break(MqttTarget *self, const Letter *letters, size_t count, uint64_t last)
{
    bool was_alone = count == 1 && last <= self->doubted_through;
    self->doubted_through = last > self->doubted_through ? last : self->doubted_through;
    if (was_alone && letters->value.length > self->largest_taken &&
        ++self->try_count == MOST_TRIES) {
        self->try_count = 0;
        courier_refuse(&self->courier, letters,
                       "the broker hangs up at it, so it may be too large");
        courier_confirm(&self->courier, last);
    }
}

/* One that the library refuses is dealt with alone, so that it is reported once. */
static bool send_letters(Courier *courier, const Letter *letters, size_t count, Error *error)
{
    MqttTarget *self = (MqttTarget *)courier;
    int code = MOSQ_ERR_SUCCESS;
    count = letters->sequence <= self->doubted_through ? 1 : count;
    uint64_t last = letters[count - 1].sequence;
    for (self->count = 0; code == MOSQ_ERR_SUCCESS && self->count < count;
         self->count += code == MOSQ_ERR_SUCCESS) {
        self->answers[self->count] = UNANSWERED;
        code = publish(self, &letters[self->count], &self->ids[self->count]);
    }
    if (self->count == 0 && is_about_the_letter(code)) {
        courier_refuse(courier, letters, libmosquitto.strerror(code));
        courier_confirm(courier, letters->sequence);
        return true;
    }
    self->unanswered_count = self->count;
    if (self->count == 0) {
        return mqtt_client_check(&self->client, code, error);
    }
    bool is_answered = await_answers(self, error);
    size_t done = settle(self, letters);
    if (done == self->count) {
        return is_answered;
    }
    if (!is_answered && !link_is_stopping(&courier->link)) {
        note_break(self, letters + done, count - done, last);
    }
    return is_answered &&
           link_has_failed(&courier->link, libmosquitto.reason_string(self->answers[done]), error);
}

static bool idle(Courier *courier, Error *error)
{
    bool has_heard;
    return take_turn((MqttTarget *)courier, 0, &has_heard, error);
}

const Carrier MQTT_CARRIER = {
    .size = sizeof(MqttTarget),
    .traits = {.has_keys = true, .has_topics = true},
    .most_letters = MOST_LETTERS,
    .configure = configure,
    .connect = connect_target,
    .disconnect = disconnect,
    .send = send_letters,
    .idle = idle,
};
