#include "connect/mqtt/client.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>

#include "connect/remote/socket.h"

enum {
    KEEP_ALIVE_SECONDS = 30,
    MOST_IN_FLIGHT = 65535,
    OLD_BAD_LOGIN = 4, /* and the next, in version 3.1.1 */
};

bool mqtt_client_configure(MqttClient *client, Link *link, void *owner, Error *error)
{
    static const char *const VERSIONS[] = {"5", "3.1.1", NULL};
    static const char *const QUALITIES[] = {"0", "1", NULL};
    Endpoint *endpoint = &link->endpoint;
    int version = 0;
    *client = (MqttClient){link, owner, .quality = 1};
    if (endpoint->path[0] == '\0') {
        return endpoint_refuse(endpoint, "names no topic", error);
    }
    if (!endpoint_take_choice(endpoint, "version", VERSIONS, &version, error) ||
        !endpoint_take_choice(endpoint, "qos", QUALITIES, &client->quality, error) ||
        !endpoint_take_tls_files(endpoint, &client->tls, error)) {
        return false;
    }
    client->is_old = version == 1;
    client->uses_tls = client->tls.authority != NULL || client->tls.certificate != NULL;
    return endpoint_take_flag(endpoint, "tls", &client->uses_tls, error);
}

static const char *cause_of(const MqttClient *client, int code)
{
    if (client->complaint[0] != '\0') {
        return client->complaint;
    }
    return code == MOSQ_ERR_ERRNO ? strerror(errno) : libmosquitto.strerror(code);
}

bool mqtt_client_check(MqttClient *client, int code, Error *error)
{
    return code == MOSQ_ERR_SUCCESS || link_has_failed(client->link, cause_of(client, code), error);
}

bool mqtt_client_wait(MqttClient *client, bool writes, int64_t timeout_ms, bool *is_readable,
                      Error *error)
{
    struct mosquitto *handle = client->handle;
    if (writes && !(mqtt_client_check(client, libmosquitto.loop_misc(handle), error) &&
                    mqtt_client_check(client, libmosquitto.loop_write(handle, 1), error))) {
        return false;
    }
    int events = POLLIN | (writes && libmosquitto.want_write(handle) ? POLLOUT : 0);
    *is_readable =
        (link_wait(client->link, libmosquitto.socket(handle), events, timeout_ms) & ~POLLOUT) != 0;
    return true;
}

bool mqtt_client_read(MqttClient *client, Error *error)
{
    return mqtt_client_check(client, libmosquitto.loop_read(client->handle, 1), error);
}

/* ---- Opening -------------------------------------------------------------------------------- */

static void note_answer(struct mosquitto *handle, void *context, int answer, int flags,
                        const mosquitto_property *properties)
{
    MqttClient *client = context;
    (void)handle;
    (void)properties;
    client->answer = answer;
    client->has_session = (flags & 1) != 0;
}

static void note_complaint(struct mosquitto *handle, void *context, int level, const char *text)
{
    MqttClient *client = context;
    (void)handle;
    if (level == MOSQ_LOG_ERR && client->complaint[0] == '\0') {
        snprintf(client->complaint, sizeof client->complaint, "%s", text);
    }
}

static void create(void *context)
{
    MqttClient *client = context;
    client->handle = libmosquitto.create(client->id, client->is_clean, client);
}

static int set_up(const MqttClient *client)
{
    struct mosquitto *handle = client->handle;
    const Endpoint *endpoint = &client->link->endpoint;
    const TlsFiles *tls = &client->tls;
    libmosquitto.threaded_set(handle, true);
    libmosquitto.connect_v5_callback_set(handle, note_answer);
    libmosquitto.log_callback_set(handle, client->uses_tls ? note_complaint : NULL);
    libmosquitto.int_option(handle, MOSQ_OPT_PROTOCOL_VERSION,
                            client->is_old ? MQTT_PROTOCOL_V311 : MQTT_PROTOCOL_V5);
    libmosquitto.int_option(handle, MOSQ_OPT_RECEIVE_MAXIMUM, MOST_IN_FLIGHT);
    libmosquitto.int_option(handle, MOSQ_OPT_SEND_MAXIMUM, MOST_IN_FLIGHT);
    libmosquitto.int_option(handle, MOSQ_OPT_TCP_NODELAY, 1);
    int code = libmosquitto.username_pw_set(handle, endpoint->user, endpoint->password);
    if (code != MOSQ_ERR_SUCCESS || !client->uses_tls) {
        return code;
    }
    return libmosquitto.tls_set(handle, tls->authority,
                                tls->authority == NULL ? "/etc/ssl/certs" : NULL, tls->certificate,
                                tls->key, NULL);
}

static int dial(const MqttClient *client, MqttSession session)
{
    const Endpoint *endpoint = &client->link->endpoint;
    mosquitto_property *properties = NULL;
    int code = set_up(client);
    if (code == MOSQ_ERR_SUCCESS && !client->is_old) {
        code = libmosquitto.property_add_int32(
            &properties, MQTT_PROP_SESSION_EXPIRY_INTERVAL,
            (uint32_t)time_min(session.expiry_ms / 1000, UINT32_MAX));
    }
    if (code == MOSQ_ERR_SUCCESS) {
        code = libmosquitto.connect_bind_v5(client->handle, endpoint->host, endpoint->port,
                                            KEEP_ALIVE_SECONDS, NULL, properties);
    }
    libmosquitto.property_free_all(&properties);
    return code;
}

static bool refuse_answer(const MqttClient *client, Error *error)
{
    int answer = client->answer;
    const char *cause = answer < MQTT_RC_UNSPECIFIED ? libmosquitto.connack_string(answer)
                                                     : libmosquitto.reason_string(answer);
    if (answer == MQTT_RC_BAD_USERNAME_OR_PASSWORD || answer == MQTT_RC_NOT_AUTHORIZED ||
        answer == OLD_BAD_LOGIN || answer == OLD_BAD_LOGIN + 1) {
        return link_refused_login(client->link, cause, error);
    }
    error_set(error, SQLSTATE_CANNOT_CONNECT, "%.200s refuses the connection: %s",
              client->link->endpoint.shown, cause);
    return error_hint(error, "for a broker that lacks MQTT 5, say WITH (version = '3.1.1')");
}

static bool await_answer(MqttClient *client, Error *error)
{
    Error failure;
    error_clear(&failure);
    int64_t end_ms = steady_clock_ms() + CONNECT_TIMEOUT_MS;
    bool is_well = true;
    while (is_well && client->answer < 0 && steady_clock_ms() < end_ms &&
           !link_is_stopping(client->link)) {
        bool is_readable;
        is_well =
            mqtt_client_wait(client, true, end_ms - steady_clock_ms(), &is_readable, &failure) &&
            (!is_readable || mqtt_client_read(client, &failure));
    }
    if (client->answer >= 0) {
        return client->answer == 0 || refuse_answer(client, error);
    }
    return link_cannot_connect(
        client->link,
        client->complaint[0] != '\0' ? client->complaint : "it does not answer as an MQTT broker",
        error);
}

/* The library would wait for minutes on a host that is silent, so that is tried first. */
bool mqtt_client_open(MqttClient *client, MqttSession session, Error *error)
{
    int trial = libmosquitto_load(error) ? socket_connect(client->link, error) : -1;
    if (trial < 0) {
        return false;
    }
    socket_close(&trial);
    client->id = session.id;
    client->is_clean = session.id == NULL || session.expiry_ms == 0;
    client->answer = -1;
    client->complaint[0] = '\0';
    keep_signal_handling(create, client);
    if (client->handle == NULL) {
        return link_cannot_connect(client->link, strerror(errno), error);
    }
    int code = dial(client, session);
    if (code == MOSQ_ERR_INVAL) {
        return endpoint_refuse(&client->link->endpoint,
                               "has a file for TLS that cannot be read, or lacks one", error);
    }
    return code == MOSQ_ERR_SUCCESS
               ? await_answer(client, error)
               : link_cannot_connect(client->link, cause_of(client, code), error);
}

void mqtt_client_close(MqttClient *client, bool says_goodbye)
{
    if (client->handle == NULL) {
        return;
    }
    if (says_goodbye && libmosquitto.disconnect(client->handle) == MOSQ_ERR_SUCCESS) {
        libmosquitto.loop_write(client->handle, 1);
    }
    libmosquitto.destroy(client->handle);
    client->handle = NULL;
}
