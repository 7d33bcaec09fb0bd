/*
 * A connection to a broker.
 *
 * The library is told that threads share it, though none does. Then it only queues its packets, and
 * sends none until it is asked to. That is how an acknowledgement waits until its row is durable.
 */
#ifndef WEIR_CONNECT_MQTT_CLIENT_H
#define WEIR_CONNECT_MQTT_CLIENT_H

#include "connect/mqtt/libmosquitto.h"
#include "connect/remote/link.h"

typedef struct MqttClient {
    Link *link;
    void *owner;
    bool is_old; /* of version 3.1.1, which has no properties */
    int quality;
    bool uses_tls;
    TlsFiles tls;

    struct mosquitto *handle;
    const char *id;
    bool is_clean;
    int answer; /* to the login; negative until it has come */
    bool has_session;
    char complaint[200];
} MqttClient;

/* A session without an id, or with an expiry of 0, starts afresh and ends with its connection. */
typedef struct MqttSession {
    const char *id;
    int64_t expiry_ms;
} MqttSession;

bool mqtt_client_configure(MqttClient *client, Link *link, void *owner, Error *error);

/* Returns once the broker has let it in. It has read nothing else by then. */
bool mqtt_client_open(MqttClient *client, MqttSession session, Error *error);

/* With `says_goodbye` it first sends all that is queued. */
void mqtt_client_close(MqttClient *client, bool says_goodbye);

/* Waits for something to read, or with `writes` also sends meanwhile. */
bool mqtt_client_wait(MqttClient *client, bool writes, int64_t timeout_ms, bool *is_readable,
                      Error *error);

/* Reads a packet, if one has come. */
bool mqtt_client_read(MqttClient *client, Error *error);

/* For what a function of the library has returned. */
bool mqtt_client_check(MqttClient *client, int code, Error *error);

#endif
