/*
 * The state of one connection, and how it reports failure.
 *
 * A function here that returns false has already told the client why. Its caller passes that on,
 * up to protocol.c, which brings the connection back to a state that the client knows.
 */
#ifndef WEIR_SERVER_PG_CLIENT_H
#define WEIR_SERVER_PG_CLIENT_H

#include <string.h>

#include "base/error.h"
#include "server/connection.h"
#include "server/pg/directory.h"
#include "server/pg/message.h"
#include "server/pg/scram.h"
#include "server/pg/sqlstates.h"

#define NO_SQL ((weir_string){"", 0})

enum {
    REPORTED_VARIABLE_COUNT = 13,
};

typedef enum Phase {
    PHASE_STARTING,   /* before the start-up packet */
    PHASE_CHOOSING,   /* before the client's first SCRAM message */
    PHASE_PROVING,    /* before its second */
    PHASE_READY,      /* between two messages */
    PHASE_SKIPPING,   /* from an error in the extended protocol to the next Sync */
    PHASE_RUNNING,    /* a statement is under way, and no message is read */
    PHASE_COPYING_IN, /* it waits for CopyData */
    PHASE_FINISHED,
} Phase;

/* What a Parse message makes. It lasts while it has its name, or a portal. */
typedef struct Prepared {
    const char *name;
    weir_string sql;
    size_t holders;
    bool is_empty;
    bool is_described;     /* which fixes the types of its parameters */
    weir_statement *spare; /* NULL while a portal has it: another portal prepares its own */

    size_t parameter_count;
    size_t declared_count;
    const char *declared; /* the types in the message, in its form */
    uint32_t *types;      /* of all parameters; NULL until somebody needs them */
    uint64_t shape;       /* of the columns that the client was last told; 0 if it never was */
} Prepared;

typedef enum PortalState {
    PORTAL_NEW,
    PORTAL_STARTED,
    PORTAL_DONE,
} PortalState;

/* A statement with its parameters, and how far its rows have been sent. */
typedef struct Portal {
    const char *name;
    Prepared *source;          /* NULL in a simple query */
    weir_statement *statement; /* NULL if the source is empty */
    PortalState state;
    bool owes_description; /* it is sent once the first step has found the columns */
    weir_string formats;   /* of the columns, as Bind gave them */
    weir_rows *rows;       /* of the latest step, while some are yet to be sent */
    size_t next_row;
} Portal;

/* One Execute message, or one statement of a simple query. */
typedef struct Run {
    Portal *portal; /* NULL if there is no run */
    weir_string sql;
    uint64_t row_limit; /* 0 for none */
    uint64_t sent_count;
    bool is_last; /* of its batch */
    bool is_canceled;
    bool has_alarm;
    weir_copy copy;
} Run;

/* What the protocol keeps of the session's variables. */
typedef struct Variables {
    uint64_t version;                           /* at which they were read */
    uint64_t reported[REPORTED_VARIABLE_COUNT]; /* a hash of each value that the client has */
    int64_t timeout_ms;
    bool hides_notices;
    bool hides_warnings;
} Variables;

typedef struct Client {
    Connection *connection;
    Memory *memory;
    Buffer *output;
    weir_session *session; /* NULL until it has logged in */
    Phase phase;
    size_t discard_bytes; /* what is yet to come of a message that was too long */

    bool has_asked_for_tls;
    bool has_asked_for_gss;
    Buffer startup; /* the packet's parameters, until it has logged in */
    Scram scram;
    uint32_t cancel_key;
    Variables variables;

    bool is_in_batch;
    Run run;

    bool is_simple; /* the request is a simple query, so no Sync will follow it */
    Buffer query;
    size_t query_offset; /* of its next statement */
    Portal query_portal;

    Directory statements;   /* of Prepared */
    size_t statement_bytes; /* of the SQL of those that have a name */
    Directory portals;
} Client;

/* An ErrorResponse or a NoticeResponse. `sql` is what the error's position refers to. */
void client_send_report(Client *client, char type, const char *severity, const weir_error *error,
                        weir_string sql);

/* Each sends an error, which is fatal before the client has logged in, and returns false. */
bool client_report(Client *client, const weir_error *error, weir_string sql);
bool client_report_engine(Client *client, weir_string sql);
bool client_report_memory(Client *client);
bool client_report_malformed(Client *client, const char *message_name);
bool client_refuse(Client *client, const char *sqlstate, const char *hint, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Whether the next message has arrived whole, and is of this type. `fields` may be NULL. */
bool client_peek(const Client *client, char type, Fields *fields);

void client_begin_batch(Client *client);
bool client_end_batch(Client *client);

/* Hangs up once the output has left. */
void client_finish(Client *client);

static inline Excerpt excerpt_of_name(const char *name)
{
    return excerpt_of(name, strlen(name));
}

#endif
