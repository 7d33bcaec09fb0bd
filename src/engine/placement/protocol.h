/*
 * What a provider sends for COPY (SUBSCRIBE AFTER 'position' query) TO STDOUT.
 *
 *   | _at  | _step            | _note | the query's columns |
 *   | time | ordinal, or diff | NULL  | a row               |
 *   | time | NULL             | bytes | NULL                |
 *
 * Times are in the provider's ticks.
 */
#ifndef WEIR_ENGINE_PLACEMENT_PROTOCOL_H
#define WEIR_ENGINE_PLACEMENT_PROTOCOL_H

#include "data/transfer.h"
#include "plan/catalog.h"

enum {
    FEED_VERSION = 1,
};

enum {
    FEED_AT,
    FEED_STEP,
    FEED_NOTE,
    FEED_PREFIX_COUNT,
};

/* Of a position that has not begun, and wants none of the rows that are retained. */
#define ORDINAL_OF_LATEST INT64_C(-1)

/* The consumer has all that came before `time`, and of that instant the rows through `ordinal`. */
typedef struct FeedPosition {
    Time time;
    int64_t ordinal;
    int64_t table_version; /* of the tables that the query reads */
    int64_t incarnation;   /* of all its inputs; 0 if it has not begun */
    uint64_t *origins;     /* where it began in each of them */
    size_t origin_count;
} FeedPosition;

typedef struct FeedHeader {
    bool is_relation;
    bool is_timed;        /* else it reads only tables on system time, whose instants say nothing */
    bool is_resumable;    /* its state has a bound, and no RETAIN is plainly too short for that */
    bool may_lose_window; /* since some input is not sure to retain it */
    TimeKind clock;
    bool has_history; /* they retain all that it would have seen, had it always run */
    size_t period_count;
    int64_t period;     /* the first */
    size_t time_column; /* that has each row's time, or NO_COLUMN */
    int64_t time_unit_ns;
    Column *columns; /* just their names and types */
    size_t column_count;
    FeedPosition start;
    const char *gap; /* NULL, or why it cannot go on just where it was asked to */
} FeedHeader;

/* The numbers are part of the protocol. */
typedef enum FeedNoteKind {
    FEED_BEGIN,
    FEED_RESET,    /* the relation's whole contents follow, in place of what the consumer has */
    FEED_PROGRESS, /* its time is closed, and the changes so far are whole */
    FEED_END,
    FEED_INCIDENT, /* an expression of the query has failed. It comes just after a progress */
} FeedNoteKind;

typedef struct FeedNote {
    FeedNoteKind kind;
    FeedHeader header; /* of FEED_BEGIN */
    bool is_open;      /* of FEED_PROGRESS: the next instant has begun */
    int64_t ordinal;
    int64_t table_version;
    const char *message; /* of FEED_INCIDENT */
} FeedNote;

void transfer_feed_position(Transfer *transfer, FeedPosition *position);
void transfer_feed_note(Transfer *transfer, FeedNote *note);

#endif
