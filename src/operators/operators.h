/* The operators, each with the spec that its Node points to. Columns are positions in a port. */
#ifndef WEIR_OPERATORS_OPERATORS_H
#define WEIR_OPERATORS_OPERATORS_H

#include "data/sort.h"
#include "dataflow/operator.h"
#include "expr/aggregate.h"
#include "expr/table_function.h"
#include "operators/loop.h"
#include "operators/retention.h"

/* The spec is an array with, for each output column, its position in the input's batches. */
extern const OperatorClass SCAN_OPERATOR;

typedef struct ValuesSpec {
    const Expr *const *cells; /* row after row; they read no column */
    size_t row_count;
} ValuesSpec;

extern const OperatorClass VALUES_OPERATOR;

enum {
    MAX_FILTER_TERMS = 16,
};

/* One conjunct, or a run of them that is evaluated as one. */
typedef struct FilterTerm {
    const Expr *condition;
    ColumnList columns; /* that it reads */
    size_t number;      /* of its first conjunct, from 1 */
} FilterTerm;

typedef struct FilterSpec {
    const Expr *condition;
    const FilterTerm *terms; /* the same in parts, as they were written; none if it has just one */
    size_t term_count;
} FilterSpec;

extern const OperatorClass FILTER_OPERATOR;

/* The spec is an array with an expression for each output column. */
extern const OperatorClass PROJECT_OPERATOR;

/* No spec: the last column is the count. */
extern const OperatorClass REPEAT_OPERATOR;

typedef struct UnionSpec {
    bool is_ordered;      /* within an instant, the first port's rows come first */
    bool waits_for_close; /* to be sure of that, even when what is known is published */
} UnionSpec;

extern const OperatorClass UNION_OPERATOR;

typedef struct LifetimeSpec {
    int64_t ticks;        /* at least 1 */
    bool is_fed_removals; /* they come with its input, from a buffer that windows share */
} LifetimeSpec;

extern const OperatorClass LIFETIME_OPERATOR;

typedef struct RankSpec {
    size_t key_count; /* the leading columns; they are not in the output */
    int64_t rows;
    int64_t slide;
    int64_t lifetime_ticks; /* 0 for no limit */
    Retention retention;    /* of whole partitions, by an output column of their newest rows */
    bool is_fed_removals;   /* as a lifetime can be; it then holds nothing */
} RankSpec;

extern const OperatorClass RANK_OPERATOR;

typedef enum JoinKind {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_FULL,
    JOIN_SEMI, /* these three give only left rows */
    JOIN_ANTI,
    JOIN_MARK, /* all of them, and last whether each has a match */
} JoinKind;

/* How an operand on the left side must compare with one on the right. */
typedef struct Inequality {
    bool is_less;
    bool allows_equal;
} Inequality;

/* One side's rows, which several joins read. The changes that it has yet to take in are theirs. */
typedef struct SharedIndex {
    Index index;
    uint64_t version; /* it moves on when the index has taken in all that they have had */
} SharedIndex;

typedef struct JoinSide {
    Expiry expiry;
    size_t output_count;   /* the values after these are only for the condition */
    SortOrder order;       /* with inequalities: by one operand, then by all other columns */
    const bool *ends_walk; /* for each inequality: once it fails in that order, it always will */
    Retention retention;

    /* With a shared index the port has that one's columns, and each value is at its position. */
    const SharedIndex *shared;
    const size_t *value_positions;
} JoinSide;

/* Each port has the keys, then an operand for each inequality, then the values. */
typedef struct JoinSpec {
    JoinKind kind;
    size_t key_count;
    size_t strict_key_count; /* in the keys after these, NULL matches NULL */
    const Inequality *inequalities;
    size_t inequality_count;
    const Expr *condition; /* over the left values and then the right; never in an inner join */
    JoinSide sides[2];
} JoinSpec;

enum {
    JOIN_PART_ROW_COUNT = 2, /* in saved state. The parts before it have the rows of each port */
};

extern const OperatorClass JOIN_OPERATOR;

/*
 * The spec is that of a semi, anti or mark join with one inequality and no condition. The right
 * side never has two rows for a key.
 */
extern const OperatorClass THRESHOLD_OPERATOR;

/*
 * The left port has the keys, the row's moment, and the values; the right one the keys and the
 * values. With `has_operands`, each has one more column before its values.
 */
typedef struct AsofSpec {
    bool pads; /* as a left join does */
    size_t key_count;
    size_t strict_key_count;
    const Expr *condition; /* over the left values and then the right */
    size_t output_counts[2];
    bool counts_epochs;
    bool left_rows_leave;
    int64_t lag; /* the most ticks by which a new left row is later than its moment */

    /* For times that are finer than ticks. The right operands of a key never decrease. */
    bool has_operands;
    bool allows_equal;
} AsofSpec;

extern const OperatorClass ASOF_OPERATOR;

/* The port has a table's primary key, and then the output's columns. */
typedef struct RecallSpec {
    size_t key_count;
    bool recalls_first;
    bool counts_epochs;
} RecallSpec;

extern const OperatorClass RECALL_OPERATOR;

/* How an operator divides and orders the rows that it keeps. */
typedef struct SortedSpec {
    ColumnList keys;
    SortOrder order;     /* tells all the rows of a key apart */
    size_t peer_count;   /* rows are peers if they agree in this many of its keys */
    Retention retention; /* of whole partitions, by their last rows */
} SortedSpec;

typedef struct TopSpec {
    SortedSpec sorted;
    int64_t start; /* the offsets of the rows that are shown */
    int64_t end;
    bool has_ties; /* the peers of the last one are shown too */
    bool only_grows;
    bool numbers_rows; /* from 1, in a last column. Then `start` is 0, and there are no ties */
} TopSpec;

extern const OperatorClass TOP_OPERATOR;

typedef enum FrameUnit {
    FRAME_ROWS,
    FRAME_GROUPS, /* of peers */
    FRAME_RANGE,
} FrameUnit;

typedef struct FrameEdge {
    bool is_unbounded;
    FrameUnit unit;
    int64_t offset; /* negative to look back; of a RANGE, only its sign */
    size_t column;  /* of a RANGE: has the value of the first sort key at the edge */
} FrameEdge;

typedef struct Frame {
    FrameEdge start;
    FrameEdge end;
} Frame;

typedef enum OverKind {
    OVER_AGGREGATE,
    OVER_COUNT, /* of the frame's rows */
    OVER_RANK,  /* one more than that */
    OVER_NTH,   /* the argument in the frame's `nth` row */
    OVER_LAST,
    /* These follow from the result of the row before. Their frame is all rows up to this one. */
    OVER_DENSE_RANK,
    OVER_FIRST,
    OVER_CARRY, /* the latest argument that is not NULL */

    /* The latest argument that was a gap or more above the one before. It stands alone. */
    OVER_SESSION_START,
} OverKind;

typedef struct OverCall {
    OverKind kind;
    Frame frame;
    Aggregate
        aggregate; /* of the other kinds, only `argument` and `result`; the first is a column */
    int64_t nth;   /* or a session's gap */
} OverCall;

/* The output is the input, then a column for each call. */
typedef struct OverSpec {
    SortedSpec sorted;
    const OverCall *calls;
    size_t call_count;
    bool is_forward;   /* rows only come at the end of their partition, and no frame looks ahead */
    bool is_irregular; /* a later row's frame may start or end earlier, as it can with months */
    int64_t ticks_per_unit; /* of the clock */
} OverSpec;

extern const OperatorClass OVER_OPERATOR;

/* The spec is an OverSpec whose call is OVER_SESSION_START. */
extern const OperatorClass SESSION_OPERATOR;

typedef enum TimerMode {
    TIMER_BEFORE, /* a row is present until it is due */
    TIMER_AFTER,  /* from then on */
    TIMER_MARK,   /* always, and last comes whether it is due */
    TIMER_CLOSE,  /* from then on, as it stood then */
} TimerMode;

typedef struct TimerSpec {
    TimerMode mode;
    const Expr *is_due; /* once true for a row, it stays so as the clock goes on */
    const Expr *guess;  /* a column that the due time is likely to follow; may be NULL */
    int64_t grain;      /* every due time is a multiple of this, if it is not 0 */
    int64_t ticks_per_unit;
} TimerSpec;

extern const OperatorClass TIMER_OPERATOR;

/* The spec is the period, an int64_t. */
extern const OperatorClass TICK_OPERATOR;

typedef struct ExpandCall {
    TableFunction function;
    const Expr *const *arguments;
    size_t argument_count;
} ExpandCall;

/* The output is the input, the columns of each call, and the row's number from 1. */
typedef struct ExpandSpec {
    const ExpandCall *calls;
    size_t call_count;
    bool keeps_rows_without_any; /* once, with NULLs, as a left join does */
} ExpandSpec;

extern const OperatorClass EXPAND_OPERATOR;

/* The output is the keys, then the aggregates. */
typedef struct GroupingSpec {
    const Expr *const *keys;
    size_t key_count;
    const Aggregate *aggregates;
    size_t aggregate_count;
    Expiry expiry;
} GroupingSpec;

/* A group's window ends at one of its keys plus an offset. All zeros if groups are in no window. */
typedef struct Closing {
    size_t key;
    int64_t offset; /* in the key's units */
    int64_t ticks_per_unit;
    int64_t grain; /* in ticks: every window ends at a multiple of it */
} Closing;

typedef struct AggregateSpec {
    GroupingSpec grouping;
    bool keeps_empty_group; /* SQL's one row where there is no GROUP BY */
    Retention retention;    /* by a column of the output */
    Closing closing;
} AggregateSpec;

extern const OperatorClass AGGREGATE_OPERATOR;

/* The spec is an AggregateSpec with a closing. No row leaves its input, and nothing is DISTINCT. */
extern const OperatorClass CLOSING_AGGREGATE_OPERATOR;

/* Where a window cuts time: at each multiple of its period, and that less its lifetime. */
typedef struct Cuts {
    int64_t period;
    int64_t lifetime_ticks; /* 0 for no limit */
} Cuts;

typedef struct CutsList {
    Cuts *items;
    size_t count;
} CutsList;

typedef struct SliceSpec {
    GroupingSpec grouping;
    Cuts cuts;
    const CutsList *shared_cuts; /* NULL, or those of all the windows that it serves */
} SliceSpec;

extern const OperatorClass SLICE_OPERATOR;

/*
 * The inputs whose earliest time is an operator's own first instant. With none, it is the query's.
 */
typedef struct OwnInputs {
    const size_t *inputs;
    size_t count;
} OwnInputs;

typedef struct NetSpec {
    int64_t period; /* 0 to leave times as they are */
    bool waits_for_close;
    bool trusts_batches; /* each is net in itself, and there is no period and no order to apply */
    OwnInputs folds_into;
    SortOrder order;
} NetSpec;

extern const OperatorClass NET_OPERATOR;

/* The spec is a NetSpec, of which only the period counts. */
extern const OperatorClass DELAY_OPERATOR;

/* No spec: these two read net changes. */
extern const OperatorClass ISTREAM_OPERATOR;
extern const OperatorClass DSTREAM_OPERATOR;

typedef struct RstreamSpec {
    const int64_t *periods; /* with none, it emits whenever either port has a row */
    size_t period_count;
} RstreamSpec;

extern const OperatorClass RSTREAM_OPERATOR;

typedef struct InitialSpec {
    SortOrder order;
    bool counts_epochs;
    size_t input_count; /* of the query */
} InitialSpec;

extern const OperatorClass INITIAL_OPERATOR;

/* The spec is a Loop, and the output its passes. */
extern const OperatorClass PASSES_OPERATOR;

/* The first port has a stream, and the second the passes of the loop. */
typedef struct LoopWindowSpec {
    const Loop *loop;
    size_t window;
} LoopWindowSpec;

extern const OperatorClass LOOP_WINDOW_OPERATOR;

/* No spec. */
extern const OperatorClass RESTART_OPERATOR;

/*
 * The port has the keys and then the values, as net changes at the close with at most one row for
 * a key. The output is the values, and whether the alert clears.
 */
typedef struct AlertSpec {
    size_t key_count;
    int64_t delay_ticks;
} AlertSpec;

extern const OperatorClass ALERT_OPERATOR;

#endif
