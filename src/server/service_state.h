/* What the files behind connection.h and service.h share. */
#ifndef WEIR_SERVER_SERVICE_STATE_H
#define WEIR_SERVER_SERVICE_STATE_H

#include "server/list.h"
#include "server/service.h"

#define NEVER INT64_MAX

enum {
    /* With this much output on its way, a connection is not advanced. */
    OUTPUT_HIGH_BYTES = 256 * 1024,
    OUTPUT_LOW_BYTES = 64 * 1024,

    /* With this much input that it has no use for yet, it is not read from. */
    INPUT_HIGH_BYTES = 256 * 1024,

    /* How long it may go on with further statements while others wait. */
    SHARE_NS = 4 * 1000 * 1000,
};

/* Why its protocol last returned from `advance`. */
typedef enum Awaited {
    AWAITS_INPUT,
    AWAITS_TURN,   /* it had its share, or too much output */
    AWAITS_ROWS,   /* of a continuous query */
    AWAITS_WRITER, /* the end of another's transaction */
    AWAITS_WORK,
} Awaited;

struct Connection {
    Service *service;
    const Protocol *protocol;
    void *state;
    void *link;
    uint32_t id;
    weir_session *session;

    Link in_all;
    Link in_ready;
    Link in_touched;
    Link in_blocked;
    Link in_subscribers;

    Buffer input;
    size_t consumed_bytes;
    Buffer output;       /* not durable yet */
    size_t unsent_bytes; /* with the transport */
    uint64_t release_count;
    uint64_t group; /* the latest whose sync it has waited for */

    Awaited awaited;
    bool is_working; /* at `chore`, on another thread */
    Chore chore;
    const char *cancel_message;
    weir_error error;      /* the server's own; without a SQLSTATE, the engine's counts */
    size_t snapshot_bytes; /* the part of its backlog that a subscription began with */

    int64_t share_end_ns;
    int64_t active_ms; /* when it last got anywhere; before logging in, when it could begin to */
    int64_t alarm_ms;

    bool is_local;
    bool is_encrypted;
    bool is_starting_tls;
    bool is_reading;
    bool has_input_ended;
    bool has_had_share;
    bool is_finished;
};

typedef struct SharedBlock {
    struct SharedBlock *next;
    const Protocol *protocol;
    max_align_t contents[];
} SharedBlock;

struct Service {
    weir *engine;
    const Policy *policy;
    const Transport *transport;
    Memory *memory;
    weir_listener log;
    Counters counters;
    SharedBlock *shared_blocks;

    Link all;
    Link ready;       /* to advance */
    Link touched;     /* to release */
    Link blocked;     /* by the writer, in the order in which they came */
    Link subscribers; /* that have a continuous query */

    Connection *current; /* whose protocol is calling the engine */
    Connection *writer;
    uint32_t last_id;

    int64_t now_ms; /* at the start of this turn */
    uint64_t turn_start_ns;
    int64_t unanswered_ms; /* of the first turn since the last release, which may cover several */
    int64_t next_deadline_ms; /* no later than any connection's */
    int64_t next_poll_ms;
    uint64_t group_count;  /* of commits that have shared a sync */
    size_t group_size;     /* of the latest */
    int64_t next_retry_ms; /* of those who are blocked by no client */
    bool has_news;         /* for subscribers, maybe */
    bool is_draining;
};

/* In connection.c. */
void connection_advance(Connection *connection);
void connection_release(Connection *connection);

/* Says why, and finishes. It does nothing to one that is finished. */
void connection_dismiss(Connection *connection, const weir_error *reason);

/* In stepping.c. Notes what the protocol has made of its session. */
void stepping_settle(Connection *connection);

/* Advances the blocked connections, first come first, until one of them is the writer. */
void stepping_unblock(Service *service);

/* In supervision.c. */
void supervision_schedule(Connection *connection);
void supervision_enforce_deadlines(Service *service);
void supervision_check_backlog(Connection *connection);
void supervision_drain(Service *service);

#endif
