/*
 * Subscribes in a session that the broker keeps. It reads what has come, waits until that is
 * durable, and only then lets the library send the acknowledgements.
 */
#include "connect/mqtt/mqtt.h"

#include <stdio.h>
#include <stdlib.h>

#include "connect/messages/subscription.h"
#include "connect/mqtt/client.h"

enum {
    TURN_MS = 1000,
    SILENCE_MS = 250,
    LONGEST_BACKLOG_MS = 3000, /* for a topic that is never silent */
    DURABLE_EXPIRY_MS = 7 * 24 * 3600 * 1000,
    PASSING_EXPIRY_MS = 10 * 60 * 1000,
};

typedef struct MqttSource {
    Subscription subscription;
    MqttClient client;
    const char *given_id;
    int64_t expiry_ms;

    char own_id[24];
    int granted;         /* by the broker, for the subscription; negative until it answers */
    bool must_subscribe; /* since the broker has lost the session */
    bool owes_acknowledgements;
    bool has_failed;
} MqttSource;

/* A + is a whole level, and a # is the whole last one. */
static bool is_valid_filter(const char *filter)
{
    bool is_valid = true;
    for (const char *next = filter; *next != '\0'; next++) {
        bool is_level = (next == filter || next[-1] == '/') && (next[1] == '\0' || next[1] == '/');
        is_valid &= *next == '#' ? is_level && next[1] == '\0' : *next != '+' || is_level;
    }
    return is_valid;
}

static bool configure(Subscription *subscription, Error *error)
{
    MqttSource *self = (MqttSource *)subscription;
    Endpoint *endpoint = &subscription->link.endpoint;
    self->expiry_ms = subscription->is_durable ? DURABLE_EXPIRY_MS : PASSING_EXPIRY_MS;
    endpoint_take_text(endpoint, "client_id", &self->given_id);
    return mqtt_client_configure(&self->client, &subscription->link, self, error) &&
           endpoint_take_duration(endpoint, "session_expiry", &self->expiry_ms, error) &&
           (is_valid_filter(endpoint->path) ||
            endpoint_refuse(
                endpoint, "has a + that is not a whole level, or a # that is not the last", error));
}

static MqttSource *source_of(void *client)
{
    return ((MqttClient *)client)->owner;
}

/* The caller frees it. */
static char *find_key(const mosquitto_property *property)
{
    char *key = NULL;
    for (bool skips = false; property != NULL && key == NULL; skips = true) {
        char *name = NULL;
        char *value = NULL;
        property = libmosquitto.property_read_string_pair(property, MQTT_PROP_USER_PROPERTY, &name,
                                                          &value, skips);
        if (name != NULL && strcmp(name, KEY_HEADER) == 0) {
            key = value != NULL ? value : strdup("");
        } else {
            free(value);
        }
        free(name);
    }
    return key;
}

/* A session under the user's own name may still have subscriptions of an earlier run. */
static bool is_wanted(const MqttSource *self, const char *topic)
{
    const char *filter = self->subscription.link.endpoint.path;
    bool matches = true;
    if (self->given_id != NULL && filter[0] != '$') {
        libmosquitto.topic_matches(filter, topic, &matches);
    }
    return matches;
}

/* An empty message with a key is a tombstone. */
static void take_message(struct mosquitto *handle, void *client,
                         const struct mosquitto_message *received,
                         const mosquitto_property *properties)
{
    MqttSource *self = source_of(client);
    Subscription *subscription = &self->subscription;
    char *key = find_key(properties);
    Message message = {
        .payload = {received->payloadlen > 0 ? received->payload
                    : key != NULL            ? NULL
                                             : "",
                    (size_t)received->payloadlen},
        .key = text_of(key),
        .topic = text_of(received->topic),
        .offset = bookmark_offset(&subscription->received, 0),
        .timestamp_us = NO_TIMESTAMP,
    };
    (void)handle;
    self->owes_acknowledgements |= received->qos > 0;
    self->has_failed |=
        is_wanted(self, received->topic) && !subscription_put(subscription, &message);
    free(key);
}

static void note_granted(struct mosquitto *handle, void *client, int id, int count,
                         const int *granted)
{
    (void)handle;
    (void)id;
    source_of(client)->granted = count == 1 ? granted[0] : MQTT_RC_UNSPECIFIED;
}

static const char *id_of(MqttSource *self)
{
    snprintf(self->own_id, sizeof self->own_id, "weir%016llx",
             (unsigned long long)self->subscription.received.identity);
    return self->given_id != NULL ? self->given_id : self->own_id;
}

/* Once a message has come it sends no more, since that would take the acknowledgement along. */
static bool subscribe(MqttSource *self, Error *error)
{
    MqttClient *client = &self->client;
    Link *link = client->link;
    int64_t end_ms = steady_clock_ms() + CONNECT_TIMEOUT_MS;
    self->granted = -1;
    bool is_well = mqtt_client_check(
        client, libmosquitto.subscribe(client->handle, NULL, link->endpoint.path, client->quality),
        error);
    while (is_well && self->granted < 0 && steady_clock_ms() < end_ms && !link_is_stopping(link)) {
        bool is_readable;
        is_well =
            mqtt_client_wait(client, !self->owes_acknowledgements, TURN_MS, &is_readable, error) &&
            (!is_readable || mqtt_client_read(client, error));
    }
    if (is_well && (self->granted < 0 || self->granted >= MQTT_RC_UNSPECIFIED)) {
        error_set(error, SQLSTATE_LOGIN_REFUSED, "%.200s refuses the subscription",
                  link->endpoint.shown);
        return error_hint(error, "let this user read the topic");
    }
    return is_well;
}

/* A session that it has subscribed in is left so, or the retained messages would come again. */
static bool connect_source(void *owner, Error *error)
{
    MqttSource *self = owner;
    Subscription *subscription = &self->subscription;
    MqttClient *client = &self->client;
    bool is_first = subscription->received.epoch == 0;
    self->owes_acknowledgements = false;
    self->has_failed = false;
    if (!mqtt_client_open(client, (MqttSession){id_of(self), self->expiry_ms}, error)) {
        return false;
    }
    libmosquitto.message_v5_callback_set(client->handle, take_message);
    libmosquitto.subscribe_callback_set(client->handle, note_granted);
    if (!is_first && (!client->has_session || client->quality == 0)) {
        subscription_report_gap(
            subscription,
            client->quality == 0
                ? "with qos = 1 the broker keeps them"
                : "have the broker keep its sessions; in Mosquitto: persistence true",
            "the broker has not kept what was published while the connection was down");
    }
    self->must_subscribe |= is_first || !client->has_session;
    subscription->received.epoch = 1;
    bool is_well =
        subscription_move(subscription, 0, bookmark_offset(&subscription->received, 0)) &&
        (!self->must_subscribe || subscribe(self, error));
    self->must_subscribe &= !is_well;
    return is_well;
}

static bool is_all_durable(MqttSource *self)
{
    Subscription *subscription = &self->subscription;
    return subscription_durable_offset(subscription, 0) >=
           bookmark_offset(&subscription->received, 0);
}

static void disconnect(void *owner)
{
    MqttSource *self = owner;
    subscription_commit(&self->subscription);
    intake_note_caught_up(&self->subscription.intake, false);
    mqtt_client_close(&self->client, !self->owes_acknowledgements || is_all_durable(self));
}

static bool receive(MqttSource *self, Error *error)
{
    Subscription *subscription = &self->subscription;
    int64_t before;
    do {
        before = bookmark_offset(&subscription->received, 0);
        if (!mqtt_client_read(&self->client, error) || self->has_failed) {
            return false;
        }
    } while (bookmark_offset(&subscription->received, 0) > before &&
             !intake_has_batch(&subscription->intake));
    return true;
}

/* A broker does not say how much it has left, so a moment's silence stands for that. */
static bool serve(void *owner, Error *error)
{
    MqttSource *self = owner;
    Subscription *subscription = &self->subscription;
    Link *link = &subscription->link;
    int64_t start_ms = steady_clock_ms();
    int64_t heard_ms = start_ms;
    bool is_well = true;
    link_note_up(link);
    while (is_well && subscription_commit(subscription) && !link_is_stopping(link)) {
        self->owes_acknowledgements = self->owes_acknowledgements && !is_all_durable(self);
        if (self->owes_acknowledgements || !intake_has_room(&subscription->intake)) {
            link_wait(link, -1, 0, INT32_MAX);
            continue;
        }
        bool is_readable;
        is_well = mqtt_client_wait(&self->client, true, SILENCE_MS, &is_readable, error) &&
                  (!is_readable || receive(self, error));
        heard_ms = is_well && is_readable ? steady_clock_ms() : heard_ms;
        if (steady_clock_ms() - heard_ms >= SILENCE_MS ||
            heard_ms - start_ms > LONGEST_BACKLOG_MS) {
            intake_note_caught_up(&subscription->intake, true);
        }
    }
    return is_well && link_is_stopping(link);
}

/* A session under a name of the user's own is theirs to end, unless a folder had it. */
static bool leave(void *owner, Error *error)
{
    MqttSource *self = owner;
    if (self->subscription.received.epoch == 0 ||
        (self->given_id != NULL && !self->subscription.is_durable)) {
        return true;
    }
    bool has_left = mqtt_client_open(&self->client, (MqttSession){id_of(self), 0}, error);
    mqtt_client_close(&self->client, has_left);
    self->subscription.received.epoch = 0;
    return has_left;
}

static const Driver DRIVER = {
    .size = sizeof(MqttSource),
    .configure = configure,
    .link = {connect_source, serve, disconnect, leave},
    .acknowledges = true,
};

Source *mqtt_open_source(const SourceConfig *config, const EndpointRequest *request, Error *error)
{
    return subscription_open(&DRIVER, config, request, error);
}
