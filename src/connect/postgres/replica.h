/*
 * One slot and one stream of changes, for all the inputs that read one database as one user.
 *
 * A table joins by a snapshot that is taken at some place L of the log. Its changes before L are
 * passed over, and it counts as loaded just when the stream has come to L. So at each instant all
 * the tables are as they were at one moment of the database.
 */
#ifndef WEIR_CONNECT_POSTGRES_REPLICA_H
#define WEIR_CONNECT_POSTGRES_REPLICA_H

#include "connect/postgres/table.h"
#include "connect/transactions/reader.h"
#include "data/transfer.h"

enum {
    SLOT_NAME_BYTES = 64,
    NO_TABLES_SIGNATURE = 1,
};

/* A place in the write-ahead log. */
typedef uint64_t Lsn;

typedef struct PgPosition {
    char slot[SLOT_NAME_BYTES];
    bool has_begun; /* so the slot has been made */
    bool is_loaded;
    Lsn lsn;            /* it has had the commits before this */
    uint64_t signature; /* of the table's definition, as far as it matters */
} PgPosition;

void transfer_pg_position(Transfer *transfer, PgPosition *position);

typedef enum FollowerStage {
    STAGE_JOINING, /* the catalog has yet to be asked about it */
    STAGE_SUSPENDED,
    STAGE_NEEDS_SNAPSHOT,
    STAGE_HAS_SNAPSHOT, /* and waits for the stream to come to it */
    STAGE_FOLLOWING,
} FollowerStage;

typedef struct FollowedColumn {
    const char *name;
    bool is_key;
    int place;        /* in the table's tuples; negative if they lack it */
    bool is_padded;   /* a CHAR(n) */
    bool is_expected; /* in the tuples, by what the catalog has said */
} FollowedColumn;

/* One input's table. It is the thread's, but for the two fields that say otherwise. */
typedef struct Follower {
    struct Follower *next;
    Arena arena;
    int64_t id;
    const char *table_name;
    const char *time_column; /* or NULL */
    bool is_stream;
    bool skips_snapshot;
    bool has_key;
    FollowedColumn *columns;
    size_t column_count;

    PgPosition position;
    FollowerStage stage;
    bool is_current; /* it gets the changes, though it may be waiting to be loaded again */
    uint32_t oid;
    uint64_t signature; /* as it is now */

    bool is_dropped; /* these two are under the link's mutex */
    Error problem;   /* why it is suspended */
} Follower;

/* The columns of a table's tuples. */
typedef struct Relation {
    struct Relation *next;
    uint32_t oid;
    PgTable table;
    Arena arena;
} Relation;

typedef struct Replica {
    struct Replica *next;
    struct Replica **list;
    size_t holder_count;
    Link link;
    Intake intake;
    TransactionReader reader;
    PgLogin login;
    bool is_durable;
    const char *given_slot;  /* these two may be NULL */
    const char *publication; /* that the user has made */
    int64_t last_id;
    bool has_newcomers;
    bool has_begun; /* its slot's name is that of a position which has */

    /* Under the link's mutex. */
    Follower *joining;
    Lsn durable;
    bool is_loading;
    atomic_bool has_requests;

    /* The thread's. */
    char slot[SLOT_NAME_BYTES]; /* its own publications are named after it */
    PgConnection control;
    PgConnection stream;
    bool is_streaming;
    Follower *followers;
    Relation *relations;
    Lsn lsn;             /* the commits before this are staged */
    Lsn told_lsn;        /* and those before this have their positions staged too */
    Lsn end_lsn;         /* of the log, when that was last asked */
    Lsn commit_lsn;      /* of the transaction that is coming; 0 between two */
    Lsn reported;        /* as durable */
    size_t whole_length; /* of the staged transactions that have been committed */
    Buffer snapshot;     /* the items that wait for the stream to come to `snapshot_lsn` */
    Lsn snapshot_lsn;    /* 0 if none waits */
    Buffer cells;
    SentValue *values; /* room for two tuples */
    bool needs_review;
    bool owes_reply;
    bool is_reading; /* the stream, so that an answer would be taken */
    bool has_heard;  /* in this turn */
    int64_t review_ms;
    int64_t told_ms;
    int64_t reported_ms;
    int64_t heard_ms;
} Replica;

/* replica.c: the thread's session. */

extern const LinkClass REPLICA_LINK;

void follower_free(Follower *follower);

/* Stages the positions after the whole transactions, and hands all to the engine. */
bool replica_flush(Replica *replica);

/* Tells the server that it is alive and how far it has come, if that is due. */
bool replica_tend(void *replica, Error *error);

/* An incident. It comes between two transactions. */
bool replica_report(Replica *replica, const Follower *follower, const char *kind, Error *gap);

/* slot.c */

/* Makes the publications and the slot unless they are there, and settles `lsn`. */
bool slot_prepare(Replica *replica, Error *error);
bool slot_start_streaming(Replica *replica, Error *error);
bool slot_remove(Replica *replica, Error *error);

/* Sets `*was_missing` if the table has had to be added. */
bool publication_add(Replica *replica, const Follower *follower, const PgTable *table,
                     bool *was_missing, Error *error);

/* Takes out the tables that no follower has. */
bool publication_prune(Replica *replica, Error *error);

/* Fails unless a publication of the user's has all the changes of the table. */
bool publication_check(PgConnection *connection, const char *publication, const PgTable *table,
                       Error *error);
bool ask_for_end_of_log(PgConnection *connection, Lsn *end, Error *error);
Lsn lsn_of_text(const char *text);

/* review.c */

/* Fails if the table's changes cannot be followed by such an input. */
bool table_check(const PgTable *table, bool is_stream, bool has_publication, Error *error);
uint64_t table_signature(const PgTable *table, const Follower *follower);

/* Holds each follower against the catalog, and moves it to the stage that it calls for. */
bool replica_review(Replica *replica, Error *error);

/* Its history is gone, so a table is loaded again, and a stream goes on from here. */
bool follower_lose_history(Replica *replica, Follower *follower, const char *cause);

/* snapshot.c */

/* For those that need one. */
bool replica_take_snapshots(Replica *replica, Error *error);

/* Stages the one that waits, if the stream has come to `lsn` and that is far enough. */
bool replica_reach_snapshot(Replica *replica, Lsn lsn);
void replica_drop_snapshot(Replica *replica);

/* pgoutput.c */

/* Takes one message of the stream. */
bool pgoutput_take(Replica *replica, const char *bytes, size_t length, Error *error);
void relations_free(Replica *replica);

/* Finds the follower's columns in its table's tuples, if those have been described. */
void relations_place_columns(const Replica *replica, Follower *follower);

#endif
