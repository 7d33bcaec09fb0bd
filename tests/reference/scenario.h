/*
 * A scenario: inputs, the history of what arrives on them, and a query.
 *
 * The query is a graph of nodes, each a stream or a relation. Inputs, windows and to-stream
 * operators are evaluated from their definitions. Any other node is one SQL statement, which SQLite
 * runs on tables that hold what its operands hold at that instant.
 *
 * On event time the history is a list of events. On system time it is a list of transactions.
 */
#ifndef REFERENCE_SCENARIO_H
#define REFERENCE_SCENARIO_H

#include "bag.h"

enum {
    MAX_INPUTS = 4,
    MAX_EVENTS = 128,
    MAX_TRANSACTIONS = 24,
    MAX_NODES = 128,
    MAX_PARTS = 2048,
    MAX_LOOPED = 2,
    NEVER_CUT = 0,
    PLACES_PER_TICK = 1000, /* a live table has versions in these units, to place them among rows */
    MICROSECONDS_PER_SECOND = 1000000
};

typedef enum Family {
    FAMILY_CQL,
    FAMILY_VIEWS,
    FAMILY_MODELS,
    FAMILY_SHARING,
} Family;

/* Something in a scenario that the shrinker may cut: see draft.h. */
typedef size_t Part;

typedef enum Type {
    TYPE_INTEGER,
    TYPE_DOUBLE, /* a multiple of a small power of two, so that sums are exact in any order */
    TYPE_TEXT,
    TYPE_BOOLEAN,
    TYPE_TIMESTAMP,
    TYPE_MEAN, /* an average: rounded, so it is never computed with or joined on */
} Type;

/* Within a scenario, columns of one name have one type. */
typedef struct Column {
    const char *name;
    Type type;
} Column;

typedef struct Columns {
    Column items[MAX_COLUMNS];
    Part parts[MAX_COLUMNS];
    size_t count;
} Columns;

typedef enum Feed {
    FEED_CSV,
    FEED_JSON_LINES,
    FEED_STATEMENTS,
} Feed;

typedef enum Timing {
    TIMED_BY_LAST_COLUMN,
    TIMED_BY_HIDDEN_COLUMN,
    TIMED_BY_SEQUENCE,
    TIMED_BY_SYSTEM,    /* its last column is like a time, and never NULL */
    TIMED_BY_LOADING,   /* a table on system time that is whole before the query starts */
    TIMED_BY_STATEMENT, /* one that statements change amid the rows of the only stream */
} Timing;

typedef enum Disorder {
    DISORDER_NONE,
    DISORDER_LATENESS,
    DISORDER_UNBOUNDED,
    DISORDER_SLACK,
} Disorder;

typedef enum Changelog {
    CHANGELOG_NONE,
    CHANGELOG_OP,
    CHANGELOG_DIFF,
} Changelog;

typedef struct Input {
    const char *name;
    bool is_table;
    bool is_view; /* to its readers in the family `sharing` */
    Columns columns;
    Feed feed;
    Timing timing;
    Disorder disorder;
    int64_t lateness;
    size_t slack;
    bool is_ordered_per_group; /* PER the first column */
    size_t key_width;          /* the primary key is this many leading columns */
    Changelog changelog;
    bool has_intervals;
    size_t interval_key_width; /* INTERVAL EVENTS PER this many leading columns */
    size_t stop_column;        /* UNTIL this one; 0 for none */
} Input;

typedef struct Event {
    const Input *input;
    int64_t time;
    const Row *row; /* NULL in a heartbeat */
    int diff;
    const char *op;
    bool shares_statement; /* with the event before it, where one INSERT can hold both */
} Event;

/* Statements, each with its line ending, and the reads that follow them. */
typedef struct Transaction {
    const char *draft;
    const char *weir;
    const char *sqlite;
    Part view_read; /* of the query as a materialized view */
    Part query_run; /* as a one-time query */
} Transaction;

/* A range of 0 is [NOW]. A window with neither rows nor range is unbounded. */
typedef struct Window {
    bool has_range;
    int64_t range;
    bool is_inclusive;
    int64_t period; /* 0 without SLIDE */
    size_t rows;    /* 0 without ROWS */
    size_t row_slide;
    bool partitions_by[MAX_COLUMNS];
} Window;

/* One end of a loop's window: factor * t + offset. */
typedef struct End {
    int factor;
    int64_t offset;
} End;

/* FOR (t = first; t comparison bound; t += step) */
typedef struct Loop {
    int64_t first;
    const char *comparison; /* NULL if the condition is empty */
    int64_t bound;
    int64_t step;
    size_t window_count;
    const Input *streams[MAX_LOOPED];
    End lefts[MAX_LOOPED];
    End rights[MAX_LOOPED];
} Loop;

typedef enum NodeKind {
    NODE_INPUT,
    NODE_WINDOW,
    NODE_SQL,
    NODE_ISTREAM,
    NODE_DSTREAM,
    NODE_RSTREAM,
    NODE_REFRESH, /* its window has just the period */
    NODE_TICK,
    NODE_CLOSING, /* EMIT ON WINDOW CLOSE; its window's range is the longest wait for that */
    NODE_EVER,
    NODE_SNAPSHOT, /* STREAM(q) */
    NODE_CONTINUE,
    NODE_LOOP,       /* SQLite's text is one pass, with pass() for the variable */
    NODE_ALERT,      /* what a rule inserts, after a column that says `fired` or `cleared` */
    NODE_VALID,      /* the interval events that are valid */
    NODE_VERSIONS,   /* each row that a relation has held, from its `_time` to its `_until` */
    NODE_FIRST_SEEN, /* for each key that a table has had, its first row */
    NODE_LAST_SEEN,
    NODE_ORIGINAL, /* SQLite's text selects what must not change */
} NodeKind;

/* A SELECT in three pieces, between which a to-stream operator can be written. */
typedef struct SelectText {
    const char *head;
    const char *list;
    const char *tail;
} SelectText;

typedef struct Node {
    NodeKind kind;
    size_t id;
    const char *name; /* of its table in SQLite, and of its input, view or WITH query in Weir */
    Columns columns;
    bool is_stream;
    bool is_in_arrival_order;
    bool has_settled_order; /* within an instant, whatever is cut from its draft */
    bool reads[MAX_NODES];  /* itself and all that is under it, by id */
    bool names[MAX_NODES];  /* what it reads with no view between */

    const Input *input;
    const struct Node *operand; /* of a window, a to-stream operator or REFRESH EVERY */
    const struct Node *sequel;  /* what CONTINUE goes on with */
    Window window;
    int64_t tick_interval;
    const Loop *loop;
    int64_t alert_delay;
    bool restarts;      /* ORIGINAL RESTART */
    size_t demux_width; /* it runs apart for each value of this many leading columns */
    const char *sqlite;

    const char *weir;     /* NULL for an input and a window, which are not queries */
    const char *preamble; /* the statements that it needs first, or NULL */
    SelectText select;
    bool is_view;
    bool is_materialized;
    Part materialization;
    size_t made_after; /* this transaction */
} Node;

typedef struct Scenario {
    Family family;
    bool has_timestamps;
    int64_t step; /* the ticks of which all arrival times and durations are multiples */
    Input *inputs[MAX_INPUTS];
    size_t input_count;
    Event events[MAX_EVENTS];
    size_t event_count;
    Transaction transactions[MAX_TRANSACTIONS];
    size_t transaction_count;
    Node *nodes[MAX_NODES]; /* the inputs in their order; then each node after its operands */
    size_t node_count;
    const Node *query;
    bool subscribes; /* even if a source would make the bare query continuous */
    bool has_until;
    int64_t until;

    const Node *drafts[MAX_NODES];
    bool is_cut[MAX_PARTS];
    bool is_shrunk; /* so SQLite may refuse it */
} Scenario;

Node *add_node(Scenario *scenario, NodeKind kind);
void add_operand(Node *node, const Node *operand);

/* Names the column after its type and the number of others of that type. */
const char *add_column(Columns *columns, Type type);

bool is_input_used(const Scenario *scenario, const Input *input);
size_t count_used_inputs(const Scenario *scenario, Feed feed);
bool is_on_system_time(const Scenario *scenario);
bool has_event_time(const Input *input);

/* Then the first input is a stream, and all others are tables that are TIMED_BY_STATEMENT. */
bool has_live_tables(const Scenario *scenario);

/* Whether the transaction is followed by that read: its `view_read` or its `query_run`. */
bool is_read_after(const Scenario *scenario, size_t transaction, Part read);

/* 0 unless that node is a window with a period, somewhere under `node`. */
int64_t period_under(const Scenario *scenario, const Node *node, size_t id);

/* Whether the query's answer can change while its inputs do not. */
bool follows_clock(const Scenario *scenario, const Node *query);

/* Whether the language leaves open how far an inner query's clock runs at the end of input. */
bool needs_until(const Scenario *scenario);

/* The greatest multiple of `period` that is not after `time`. */
int64_t last_multiple(int64_t time, int64_t period);

#endif
