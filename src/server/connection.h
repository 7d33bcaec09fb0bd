/*
 * One client, as a protocol sees it: bytes in, bytes out, and a session of the engine.
 *
 * A protocol is a state machine that never blocks and knows no socket. See service.h for what
 * drives it. All of this runs on the thread that owns the engine.
 */
#ifndef WEIR_SERVER_CONNECTION_H
#define WEIR_SERVER_CONNECTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "server/policy.h"
#include "weir.h"

typedef struct Connection Connection;

/* `state` is what `open` returned. Each function leaves only whole messages in the output. */
typedef struct Protocol {
    const char *name;

    /* NULL if memory ran out. */
    void *(*open)(Connection *connection);

    /*
     * Goes on until it needs more input, `connection_step` gives WEIR_WAIT, or
     * `connection_should_yield`. It is called again when that has changed, and maybe before; but
     * never during a statement's long work, nor after `connection_finish`.
     */
    void (*advance)(void *state);

    /* Whether it is between requests, with no statement under way. A shutdown waits for that. */
    bool (*is_idle)(const void *state);

    /* The sum of `weir_statement_backlog` over its continuous statements. Not asked during work. */
    size_t (*backlog)(const void *state);

    /* A notice, or with `is_incident` an incident, from within one of its calls on the engine. */
    void (*notice)(void *state, bool is_incident, const char *message, const char *hint);

    /* See `connection_set_alarm`. It may come during long work. May be NULL. */
    void (*alarm)(void *state);

    /*
     * The server is about to hang up: writes the reason, and calls nothing of the engine. Output
     * that was not yet durable may have been taken back.
     */
    void (*farewell)(void *state, const weir_error *reason);

    /* Finalizes its statements and frees the state. The session is closed after it. */
    void (*close)(void *state);
} Protocol;

/* Since the server started, but for the first three. */
typedef struct Counters {
    uint64_t open_connections;
    uint64_t open_sessions;
    uint64_t running_work;
    uint64_t connections;
    uint64_t statements;
    uint64_t failed_statements;
    uint64_t received_bytes;
    uint64_t sent_bytes;
    uint64_t cut_subscribers;
    uint64_t recoveries;
} Counters;

/* An error of the server's own. The texts are not copied. */
weir_error reason_of(const char *sqlstate, const char *message, const char *hint);

/* ---- Surroundings -------------------------------------------------------------------------- */

Memory *connection_memory(const Connection *connection);
weir *connection_engine(const Connection *connection);
const Policy *connection_policy(const Connection *connection);
const Counters *connection_counters(const Connection *connection);

/* Positive, below 2^31, and unlike that of any other open connection. */
uint32_t connection_id(const Connection *connection);

/* The state of the open connection that has this id and speaks the same protocol, or NULL. */
void *connection_find_state(const Connection *connection, uint32_t id);

/* A block that all connections of its protocol share, zeroed at first. NULL if memory ran out. */
void *connection_shared(Connection *connection, size_t size);

/* Bytes from the system that nobody can guess. */
bool connection_random(void *bytes, size_t length);

/* ---- Bytes --------------------------------------------------------------------------------- */

/*
 * What has arrived and is not yet consumed. It stays in place until `advance` returns. It grows
 * for as long as the protocol waits for more, so that must refuse a message that is too long.
 */
weir_string connection_input(const Connection *connection);
void connection_consume(Connection *connection, size_t length);

/*
 * To append to. It leaves once all that the engine has done is durable. Offsets into it hold until
 * `advance` returns. If it fails to grow, the connection is closed.
 */
Buffer *connection_output(Connection *connection);

/*
 * Whether `advance` should return now, as the client is slow to read or has had its share of this
 * turn. Ask between messages, and between rows: those of a step stay valid until the next step.
 */
bool connection_should_yield(Connection *connection);

/* The same, for a protocol that has been busy without a step, which would have looked at the time.
 */
bool connection_should_pause(Connection *connection);

/* Gives up the rest of this turn. `advance` must then return. */
void connection_yield(Connection *connection);

/* Has `advance` called in the next turn, as after an alarm. Does nothing during long work. */
void connection_wake(Connection *connection);

/* A number that changes when the output so far is handed on, and so cannot be taken back. */
uint64_t connection_release_count(const Connection *connection);

/* Closes the connection once its output has left. */
void connection_finish(Connection *connection);

/*
 * Encrypts all that follows the output so far; `advance` must then return. False if the policy has
 * no TLS, if it has begun already, or if input is left, which nobody could vouch for.
 */
bool connection_start_tls(Connection *connection);

/* Whether it must be refused, since it is in the clear, beyond loopback, and TLS is on offer. */
bool connection_lacks_tls(const Connection *connection);

/* Under TLS, the certificate's hash for `tls-server-end-point` (RFC 5929), if it has one. */
weir_string connection_tls_binding(const Connection *connection);

/* Has `alarm` called once, after this time. It replaces an earlier one; 0 only does that. */
void connection_set_alarm(Connection *connection, int64_t delay_ms);

/* ---- Statements ---------------------------------------------------------------------------- */

/*
 * For a client that has proved its role: opens its session, and ends the time limit on logging
 * in. NULL, with `connection_error`, if there are too many. `user` and `database` may be NULL.
 */
weir_session *connection_log_in(Connection *connection, Role role, const char *user,
                                const char *database);

/* Closes the session, whose statements must be finalized, and starts that time limit again. */
void connection_log_out(Connection *connection);

/*
 * As `weir_step`, but WEIR_BUSY and WEIR_WORK come as WEIR_WAIT too. After that, return from
 * `advance` without touching the statement, and step it again in the next one.
 */
weir_status connection_step(Connection *connection, weir_statement *statement, weir_rows **rows);

/* Long work that touches neither the engine nor the connection. `cancel` may come during `run`. */
typedef struct Chore {
    void (*run)(void *context);
    void (*cancel)(void *context);
    void *context;
} Chore;

/*
 * Has it done away from the loop. If so, return from `advance`, which is next called when it is
 * over. False means that it has been done on the spot.
 */
bool connection_start_chore(Connection *connection, Chore chore);

/* Whether that WEIR_WAIT stood for WEIR_BUSY or WEIR_WORK. If not, the protocol may go on. */
bool connection_is_held(const Connection *connection);

/* Why `connection_step` or `connection_log_in` has just failed. */
const weir_error *connection_error(const Connection *connection);

/*
 * Makes the next `connection_step` reset its statement, doom the transaction and fail with
 * SQLSTATE 57014 and this message, which must be a constant. Does nothing to an idle connection.
 */
void connection_cancel(Connection *connection, const char *message);

#define CANCELED_BY_TIMEOUT "canceling statement due to statement timeout"

/* As its session has set it; 0 for none. The protocol enforces it. */
int64_t connection_statement_timeout_ms(const Connection *connection);

#endif
