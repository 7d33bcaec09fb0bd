/* The operators, each with the spec that its Node points to. Columns are positions in a port. */
#ifndef WEIR_OPERATORS_OPERATORS_H
#define WEIR_OPERATORS_OPERATORS_H

#include "data/sort.h"
#include "dataflow/operator.h"
#include "expr/aggregate.h"

/* The spec is an array with, for each output column, its position in the input's batches. */
extern const OperatorClass SCAN_OPERATOR;

typedef struct ValuesSpec {
    const Expr *const *cells; /* row after row; they read no column */
    size_t row_count;
} ValuesSpec;

extern const OperatorClass VALUES_OPERATOR;

/* The spec is the condition. */
extern const OperatorClass FILTER_OPERATOR;

/* The spec is an array with an expression for each output column. */
extern const OperatorClass PROJECT_OPERATOR;

/* No spec: the last column is the count. */
extern const OperatorClass REPEAT_OPERATOR;

/* No spec. */
extern const OperatorClass UNION_OPERATOR;

typedef struct LifetimeSpec {
    int64_t ticks; /* at least 1 */
} LifetimeSpec;

extern const OperatorClass LIFETIME_OPERATOR;

typedef struct RankSpec {
    size_t key_count; /* the leading columns; they are not in the output */
    int64_t rows;
    int64_t slide;
    int64_t lifetime_ticks; /* 0 for no limit */
} RankSpec;

extern const OperatorClass RANK_OPERATOR;

typedef struct JoinSpec {
    size_t key_count; /* the leading columns of both ports; they are not in the output */
    Expiry expiry[2];
} JoinSpec;

extern const OperatorClass JOIN_OPERATOR;

/* The output is the keys, then the aggregates. */
typedef struct GroupingSpec {
    const Expr *const *keys;
    size_t key_count;
    const Aggregate *aggregates;
    size_t aggregate_count;
    Expiry expiry;
} GroupingSpec;

typedef struct AggregateSpec {
    GroupingSpec grouping;
    bool keeps_empty_group; /* SQL's one row where there is no GROUP BY */
} AggregateSpec;

extern const OperatorClass AGGREGATE_OPERATOR;

typedef struct SliceSpec {
    GroupingSpec grouping;
    int64_t period;
    int64_t lifetime_ticks; /* 0 for no limit */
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

/* No spec: these two read net changes. */
extern const OperatorClass ISTREAM_OPERATOR;
extern const OperatorClass DSTREAM_OPERATOR;

typedef struct RstreamSpec {
    const int64_t *periods; /* with none, it emits whenever either port has a row */
    size_t period_count;
} RstreamSpec;

extern const OperatorClass RSTREAM_OPERATOR;

#endif
