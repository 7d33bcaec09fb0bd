/* Who may connect, and how much a client may ask for. All text outlives the server. */
#ifndef WEIR_SERVER_POLICY_H
#define WEIR_SERVER_POLICY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "weir.h"

typedef enum Role {
    ROLE_WRITER,
    ROLE_READER,
    ROLE_COUNT,
} Role;

/*
 * The secret that a client knows gives it its role, whatever its user name. A secret that is not
 * set is NULL; none is empty.
 */
typedef struct Credentials {
    const char *passwords[ROLE_COUNT];
    const char *tokens[ROLE_COUNT]; /* for HTTP only */
} Credentials;

typedef struct Limits {
    int64_t connections;          /* that have logged in */
    int64_t message_bytes;        /* of one message or request body; the protocol checks it */
    int64_t backlog_bytes;        /* of the rows that wait for one subscriber */
    int64_t subscription_step_ms; /* for a subscription to compute at one go */
    int64_t login_ms;             /* from connecting to `connection_log_in` */
    int64_t idle_writer_ms;       /* for a transaction that makes others wait */
    int64_t idle_transaction_ms;  /* for any other */
    int64_t drain_ms;             /* for statements and output to end at a shutdown */
    int64_t keep_alive_ms;        /* between two signs of life in a quiet HTTP subscription */
} Limits;

typedef struct NameSet {
    const char **names;
    size_t count;
} NameSet;

typedef struct Policy {
    Credentials credentials;
    Limits limits;
    NameSet hosts;   /* that an HTTP request may name, beside addresses and localhost */
    NameSet origins; /* of the web pages that may send one, beside the server's own */
    bool has_tls;    /* then a client beyond loopback must use it */
    weir_string certificate_hash;
} Policy;

/* No secrets, and the default limits. */
Policy policy_default(void);

/* If not, a client of the PostgreSQL protocol is a writer without being asked for one. */
bool policy_has_password(const Policy *policy);

/* A password or a token. If not, the same goes for HTTP. */
bool policy_has_secret(const Policy *policy);

/* Takes a time that depends only on the length of `given`. `secret` may be NULL. */
bool secret_matches(const char *secret, const char *given, size_t length);

#endif
