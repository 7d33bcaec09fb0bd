/* A connection to a server, and the JetStream stream that holds a subject. */
#ifndef WEIR_CONNECT_NATS_CLIENT_H
#define WEIR_CONNECT_NATS_CLIENT_H

#include "connect/nats/libnats.h"
#include "connect/remote/link.h"

typedef struct NatsClient {
    Link *link;
    const char **servers;
    size_t server_count;
    const char *token;
    const char *credentials_file;
    bool uses_tls;
    TlsFiles tls;

    bool has_library;
    natsConnection *connection;
    jsCtx *context;
    char stream[256];
} NatsClient;

bool nats_subject_is_valid(const char *subject);
bool nats_client_configure(NatsClient *client, Link *link, Error *error);

/* `subject` may have wildcards. `options` may be NULL. */
bool nats_client_open(NatsClient *client, const char *subject, jsOptions *options, Error *error);
void nats_client_close(NatsClient *client);

/* The library's words for this thread's latest failure. */
const char *nats_complaint(natsStatus status);
bool nats_client_check(NatsClient *client, natsStatus status, Error *error);

/* Whether the server says that no stream holds the subject. */
bool nats_client_lacks_stream(const NatsClient *client, const char *subject);

#endif
