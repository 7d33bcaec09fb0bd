#include "connect/nats/client.h"

#include <stdio.h>

enum {
    PING_INTERVAL_MS = 10000,
};

bool nats_subject_is_valid(const char *subject)
{
    size_t length = strlen(subject);
    bool is_valid = length > 0 && subject[0] != '.' && subject[length - 1] != '.' &&
                    strstr(subject, "..") == NULL;
    for (size_t i = 0; i < length; i++) {
        is_valid &= (unsigned char)subject[i] > ' ' && subject[i] != '"' && subject[i] != '\\';
    }
    return is_valid;
}

bool nats_client_configure(NatsClient *client, Link *link, Error *error)
{
    Endpoint *endpoint = &link->endpoint;
    client->link = link;
    if (!nats_subject_is_valid(endpoint->path)) {
        return endpoint_refuse(endpoint, "names no valid subject", error);
    }
    for (const char *host = endpoint->hosts; host != NULL;) {
        size_t length = strcspn(host, ",");
        const char *server = arena_format(&endpoint->arena, "nats://%.*s", (int)length, host);
        if (server == NULL || !arena_append(&endpoint->arena, &client->servers,
                                            &client->server_count, &server, sizeof server)) {
            return false;
        }
        host = host[length] == ',' ? host + length + 1 : NULL;
    }
    endpoint_take_text(endpoint, "token", &client->token);
    if (!endpoint_take_file(endpoint, "credentials_file", &client->credentials_file, error) ||
        !endpoint_take_tls_files(endpoint, &client->tls, error)) {
        return false;
    }
    client->uses_tls = client->tls.authority != NULL || client->tls.certificate != NULL;
    return endpoint_take_flag(endpoint, "tls", &client->uses_tls, error);
}

/* They start with a place in the library's source. */
const char *nats_complaint(natsStatus status)
{
    natsStatus latest = NATS_OK;
    const char *text = libnats.last_error(&latest);
    const char *words = text != NULL && latest == status ? strstr(text, "): ") : NULL;
    return words != NULL && words[3] != '\0' ? words + strlen("): ") : libnats.status_text(status);
}

bool nats_client_check(NatsClient *client, natsStatus status, Error *error)
{
    return status == NATS_OK || link_has_failed(client->link, nats_complaint(status), error);
}

/* Without a handler the library would print. */
static void ignore_error(natsConnection *connection, natsSubscription *subscription,
                         natsStatus status, void *context)
{
    (void)connection;
    (void)subscription;
    (void)status;
    (void)context;
}

static natsStatus set_security(const NatsClient *client, natsOptions *options)
{
    const Endpoint *endpoint = &client->link->endpoint;
    const TlsFiles *tls = &client->tls;
    natsStatus status = client->uses_tls ? libnats.set_secure(options, true) : NATS_OK;
    if (status == NATS_OK && client->uses_tls) {
        status = libnats.load_authority(options, tls->authority != NULL
                                                     ? tls->authority
                                                     : "/etc/ssl/certs/ca-certificates.crt");
    }
    if (status == NATS_OK && tls->certificate != NULL) {
        status = libnats.load_certificate(options, tls->certificate, tls->key);
    }
    if (status == NATS_OK && client->credentials_file != NULL) {
        status = libnats.set_credentials(options, client->credentials_file, NULL);
    }
    if (status == NATS_OK && endpoint->user != NULL) {
        status = libnats.set_user(options, endpoint->user, endpoint->password);
    }
    return status == NATS_OK && client->token != NULL ? libnats.set_token(options, client->token)
                                                      : status;
}

/* It does not reconnect by itself, since only Weir knows where to go on. */
static bool dial(NatsClient *client, Error *error)
{
    natsOptions *options = NULL;
    natsStatus status = libnats.options_create(&options);
    if (status == NATS_OK) {
        libnats.set_name(options, "weir");
        libnats.set_timeout(options, CONNECT_TIMEOUT_MS);
        libnats.set_reconnects(options, false);
        libnats.set_ping_interval(options, PING_INTERVAL_MS);
        libnats.set_error_handler(options, ignore_error, NULL);
        status = libnats.set_servers(options, client->servers, (int)client->server_count);
    }
    status = status == NATS_OK ? set_security(client, options) : status;
    status = status == NATS_OK ? libnats.connect(&client->connection, options) : status;
    const char *cause = status == NATS_OK ? NULL : nats_complaint(status);
    if (cause != NULL &&
        (status == NATS_CONNECTION_AUTH_FAILED || strcasestr(cause, "authorization") != NULL)) {
        link_refused_login(client->link, cause, error);
    } else if (cause != NULL) {
        link_cannot_connect(client->link, status == NATS_NO_SERVER ? "no server answers" : cause,
                            error);
    }
    libnats.options_destroy(options);
    return status == NATS_OK;
}

/* The answer is {..., "streams":["NAME", ...]}, and a stream's name needs no escapes. */
static bool read_stream_name(NatsClient *client, natsMsg *answer)
{
    static const char LEAD[] = "\"streams\":[\"";
    const char *name = strstr(libnats.data(answer), LEAD);
    if (name == NULL) {
        return false;
    }
    name += strlen(LEAD);
    size_t length = strcspn(name, "\"");
    snprintf(client->stream, sizeof client->stream, "%.*s", (int)length, name);
    return strncmp(name + length, "\"]", 2) == 0;
}

static bool find_stream(NatsClient *client, const char *subject, Error *error)
{
    Buffer question;
    buffer_init(&question, &client->link->memory);
    buffer_format(&question, "{\"subject\":\"%s\"}", subject);
    natsMsg *answer = NULL;
    natsStatus status =
        question.failed ? NATS_NO_MEMORY
                        : libnats.request(&answer, client->connection, "$JS.API.STREAM.NAMES",
                                          question.bytes, (int)question.length, CONNECT_TIMEOUT_MS);
    buffer_release(&question);
    bool is_found =
        status == NATS_OK && libnats.data(answer) != NULL && read_stream_name(client, answer);
    libnats.message_destroy(answer);
    const char *shown = client->link->endpoint.shown;
    if (status == NATS_NO_RESPONDERS) {
        error_set(error, SQLSTATE_NOT_SUPPORTED, "the server of %.200s does not run JetStream",
                  shown);
        return error_hint(error, "start it with nats-server -js");
    }
    if (status == NATS_OK && !is_found) {
        error_set(error, SQLSTATE_UNDEFINED_OBJECT,
                  "no single JetStream stream holds the subject of %.200s", shown);
        return error_hint(error, "create one, as in: nats stream add NAME --subjects '%.100s'",
                          subject);
    }
    return nats_client_check(client, status, error);
}

bool nats_client_lacks_stream(const NatsClient *client, const char *subject)
{
    NatsClient trial = *client;
    Error failure;
    error_clear(&failure);
    return !find_stream(&trial, subject, &failure) &&
           strcmp(failure.code, SQLSTATE_UNDEFINED_OBJECT) == 0;
}

bool nats_client_open(NatsClient *client, const char *subject, jsOptions *options, Error *error)
{
    client->has_library = libnats_load(error);
    return client->has_library && dial(client, error) && find_stream(client, subject, error) &&
           nats_client_check(
               client, libnats.open_context(&client->context, client->connection, options), error);
}

void nats_client_close(NatsClient *client)
{
    if (!client->has_library) {
        return;
    }
    libnats.close_context(client->context);
    libnats.disconnect(client->connection);
    libnats.release_thread_memory();
    client->context = NULL;
    client->connection = NULL;
}
