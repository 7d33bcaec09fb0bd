/*
 * The syntax tree: what was written, with no name resolved and no type derived.
 *
 * All of it lives in the parser's arena. Names are folded to lower case unless they were quoted.
 * Syntax that is only another spelling of a function (operators, LIKE, EXTRACT, SUBSTRING ... FROM)
 * is an AST_CALL.
 */
#ifndef WEIR_SQL_AST_H
#define WEIR_SQL_AST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "data/type.h"

typedef struct AstExpr AstExpr;
typedef struct AstQuery AstQuery;

/* `text` is NULL where an optional name is absent. */
typedef struct AstName {
    const char *text;
    Place place;
} AstName;

typedef struct AstNames {
    AstName *items;
    size_t count;
} AstNames;

typedef struct AstExprs {
    AstExpr **items;
    size_t count;
} AstExprs;

typedef struct AstOrder {
    AstExpr *expr;
    bool is_descending;
    bool nulls_first; /* PostgreSQL's default has been applied */
} AstOrder;

typedef enum AstFrameUnit {
    AST_FRAME_RANGE,
    AST_FRAME_ROWS,
    AST_FRAME_GROUPS,
} AstFrameUnit;

typedef enum AstFrameEdgeKind {
    AST_UNBOUNDED, /* PRECEDING at the start, FOLLOWING at the end */
    AST_PRECEDING,
    AST_CURRENT_ROW,
    AST_FOLLOWING,
} AstFrameEdgeKind;

typedef struct AstFrameEdge {
    AstFrameEdgeKind kind;
    AstExpr *offset; /* of PRECEDING and FOLLOWING; `5 SECONDS` is a cast to INTERVAL */
} AstFrameEdge;

/* OVER (...), with any name from a WINDOW clause resolved and the default frame filled in. */
typedef struct AstOver {
    Place place;
    AstExprs partition;
    AstOrder *order;
    size_t order_count;
    AstFrameUnit unit;
    AstFrameEdge start;
    AstFrameEdge end;
} AstOver;

typedef enum AstExprKind {
    AST_NULL,
    AST_BOOLEAN,   /* `text` is "true" or "false" */
    AST_NUMBER,    /* `text`, with its sign if a minus stood right before it */
    AST_STRING,    /* `text`, with its escapes resolved */
    AST_PARAMETER, /* $n: `parameter`, from 1 */
    AST_COLUMN,    /* [qualifier.]text */
    AST_STAR,      /* [qualifier.]*, only as a whole select item */
    AST_CALL,      /* text(operands); count(*) has `has_star` and no operand */
    AST_CAST,      /* operands[0] to `type`; also a typed literal such as DATE '...' */
    AST_AND,       /* two or more operands */
    AST_OR,
    AST_NOT,      /* also the negated forms: NOT IN, IS NOT NULL and the rest */
    AST_IS_NULL,  /* operands[0] */
    AST_DISTINCT, /* operands[0] IS DISTINCT FROM operands[1]; IS TRUE and its kin come to this */
    AST_BETWEEN,  /* the value, the low end, the high end */
    AST_IN,       /* the value, then the list */
    AST_CASE,     /* `subject` or NULL; operands are WHEN and THEN in turn, and last the ELSE */
    AST_SUBQUERY, /* (query), as a value */
    AST_EXISTS,   /* `query` */
    /*
     * operands[0] `text` ANY (`query`), or ANY (operands[1]) of an array. IN (query) is = ANY, and
     * x op ALL (...) has `is_all`.
     */
    AST_QUANTIFIED,
    AST_ARRAY,   /* ARRAY[operands], or ARRAY(`query`) */
    AST_ROW,     /* (a, b) or ROW(a, b) */
    AST_DEFAULT, /* only as a whole cell of an INSERT's VALUES, or a whole value of SET */
} AstExprKind;

struct AstExpr {
    AstExprKind kind;
    Place place;
    const char *text;
    const char *qualifier;
    AstExprs operands;
    AstExpr *subject;
    Type type;
    size_t parameter;
    bool has_star;
    bool is_distinct;  /* f(DISTINCT x) */
    const char *label; /* the column name that PostgreSQL gives this syntax, if it is not `text` */
    AstQuery *query;
    const char *query_text; /* as written, with no NUL; without a query, a whole expression's */
    size_t query_length;
    bool is_all;
    /* What may follow the arguments of a call. */
    AstOrder *order;
    size_t order_count;
    bool is_within_group; /* the order is that of WITHIN GROUP */
    AstExpr *filter;
    AstOver *over;
};

typedef enum AstDurationKind {
    AST_DURATION_ABSENT,
    AST_DURATION_UNBOUNDED,
    AST_DURATION_TICKS,       /* a bare number */
    AST_DURATION_NANOSECONDS, /* 30 SECONDS, INTERVAL '1 hour'; never negative, never months */
} AstDurationKind;

typedef struct AstDuration {
    AstDurationKind kind;
    int64_t amount;
    Place place;
} AstDuration;

/* [NOW] is a range of 0 ticks. [ROWS UNBOUNDED] has no `has_rows`. */
typedef struct AstWindow {
    Place place;
    AstExprs partition;
    bool has_rows;
    int64_t rows;
    int64_t row_slide; /* positive: 1 if not given */
    AstDuration range;
    bool is_inclusive;
    AstDuration slide; /* never together with `has_rows` */
} AstWindow;

typedef enum AstFromKind {
    AST_FROM_NAME,
    AST_FROM_FILE, /* FROM 'bids.csv': the path is in `name` */
    AST_FROM_QUERY,
    AST_FROM_JOIN,     /* a comma and CROSS JOIN are inner, with no condition of any kind */
    AST_FROM_FUNCTION, /* `call`, such as unnest(a) */
    AST_FROM_TICK,     /* TICK(size) */
    AST_FROM_HOP,      /* HOP(left, time, slide, size [, zone]); TUMBLE's slide is its size */
    AST_FROM_SESSION,  /* SESSION(left [PARTITION BY partition], time, size) */
    AST_FROM_STREAM,   /* STREAM(query); STREAM(t) has the query SELECT * FROM t, and t in `name` */
    AST_FROM_CONTINUE, /* left CONTINUE right */
    AST_FROM_STEPS,    /* the steps of a pipe before this one: `query` */
} AstFromKind;

typedef enum AstJoinKind {
    AST_INNER,
    AST_LEFT,
    AST_RIGHT,
    AST_FULL,
} AstJoinKind;

typedef enum AstMode {
    AST_NO_MODE,
    AST_RETROACTIVE,
    AST_ACTUAL,
    AST_ORIGINAL,
    AST_ORIGINAL_RESTART,
} AstMode;

typedef struct AstColumnMode {
    AstName column;
    AstMode mode;
} AstColumnMode;

/* What a change to a table does: one mode for all of it, or else modes by column. */
typedef struct AstModes {
    Place place;
    AstMode mode;
    AstColumnMode *columns;
    size_t column_count;
    AstExpr *as_of; /* of FOR SYSTEM_TIME AS OF, whose mode is ACTUAL */
} AstModes;

/* TABLESAMPLE BERNOULLI (percent) [REPEATABLE (seed)] */
typedef struct AstSample {
    Place place;
    AstExpr *percent;
    AstExpr *seed;
} AstSample;

typedef struct AstFrom {
    AstFromKind kind;
    Place place;
    AstName name;
    AstName stands_for; /* of a query that another node runs: the declared input that it reads */
    bool has_schema;    /* so the name is not that of a WITH query */
    AstQuery *query;
    AstWindow *window;
    AstName alias;
    AstNames column_aliases;
    AstModes *modes; /* of a name or a subquery */
    AstSample *sample;
    size_t key_count; /* of AST_FROM_STEPS: so many leading columns are those of DEMUX */

    struct AstFrom *left;
    struct AstFrom *right;
    AstExpr *on;
    AstNames using_columns;
    bool is_natural;
    AstJoinKind join_kind;
    bool is_asof; /* then it is inner or LEFT, and has ON or USING */
    bool is_lateral;
    AstExpr *call;
    bool has_ordinality;
    AstExpr *time;
    AstDuration size; /* these two are positive */
    AstDuration slide;
    AstExpr *zone;
    AstExprs partition;
} AstFrom;

typedef struct AstSelectItem {
    AstExpr *expr;
    AstName alias;
} AstSelectItem;

/* Positions in a SELECT's `group_by`. */
typedef struct AstGroupingSet {
    size_t *items;
    size_t count;
} AstGroupingSet;

typedef struct AstSelect {
    bool is_distinct; /* without ON */
    AstExprs distinct_on;
    AstSelectItem *items;
    size_t item_count;
    AstFrom *from; /* NULL without FROM */
    AstExpr *where;
    AstExprs group_by;
    AstGroupingSet *sets; /* ROLLUP, CUBE, GROUPING SETS and (), multiplied out; else none */
    size_t set_count;
    AstExpr *having;
} AstSelect;

typedef struct AstWith {
    AstName name;
    AstNames column_aliases;
    AstQuery *query;
    size_t recursive_count; /* the length of its list, if that says RECURSIVE; else 0 */
} AstWith;

typedef enum AstQueryKind {
    AST_SELECT,
    AST_VALUES,
    AST_UNION,
    AST_EXCEPT,
    AST_INTERSECT,
    AST_ISTREAM, /* of `left`, in either spelling */
    AST_DSTREAM,
    AST_RSTREAM,
    AST_EVER,
    AST_NESTED,  /* `left`, where it and the parentheses around it have clauses that cannot merge */
    AST_REFRESH, /* `left` REFRESH EVERY `period` */
    AST_EMIT_ON_CLOSE, /* `left` EMIT ON WINDOW CLOSE */
    AST_LOOP,          /* `left` FOR `loop` */
} AstQueryKind;

/* WindowIs(stream, left, right). The stream is a name, an alias or a 'file' in the query's FROM. */
typedef struct AstLoopWindow {
    AstName stream;
    AstExpr *left;
    AstExpr *right;
} AstLoopWindow;

/* FOR (variable = start; condition; step) { windows } */
typedef struct AstLoop {
    AstName variable;
    AstExpr *start;
    AstExpr *condition; /* NULL if it is empty */
    AstExpr *step;      /* what += or -= has; NULL for ++ and -- */
    bool counts_down;
    Place step_place;
    AstLoopWindow *windows; /* at least one */
    size_t window_count;
} AstLoop;

typedef enum AstStepKind {
    AST_NO_STEP,
    AST_STEP_SELECT,
    AST_STEP_AGGREGATE, /* the items are the keys of GROUP BY, and then the aggregates */

    /* These keep their input's columns, with no * among their items. */
    AST_STEP_ROWS, /* no items: FROM, JOIN, WHERE, DISTINCT, ORDER BY, LIMIT, MUX and the like */
    AST_STEP_EXTEND,
    AST_STEP_SET,    /* each item's alias names a column */
    AST_STEP_DROP,   /* each item is a column */
    AST_STEP_RENAME, /* each item is a column, with its new name as the alias */
    AST_STEP_AS,
    AST_STEP_DEMUX, /* the items are the new keys */
} AstStepKind;

/* How a SELECT that is a step of a pipe differs from a plain one. */
typedef struct AstStep {
    AstStepKind kind;
    bool keeps_order; /* of an ORDER BY before it */
    size_t key_count; /* of each DEMUX around it, which a set operation has too */
    AstName alias;    /* of AS */
} AstStep;

static inline bool ast_is_set_operation(AstQueryKind kind)
{
    return kind == AST_UNION || kind == AST_EXCEPT || kind == AST_INTERSECT;
}

struct AstQuery {
    AstQueryKind kind;
    Place place;
    AstWith *with;
    size_t with_count;
    AstSelect select;
    AstExprs *rows; /* of VALUES, all of one length */
    size_t row_count;
    AstQuery *left;
    AstQuery *right;
    bool is_all;
    AstOrder *order; /* in SELECT ISTREAM(...) ... ORDER BY, it belongs to the inner SELECT */
    size_t order_count;
    AstExpr *limit; /* these too; NULL for none, and for LIMIT ALL */
    AstExpr *offset;
    bool has_ties; /* FETCH ... WITH TIES */
    AstDuration period;
    AstLoop *loop;
    AstStep step;
    size_t start; /* the offsets of its text, if that is a whole query by itself; else both 0 */
    size_t end;
};

typedef struct AstColumn {
    AstName name;
    Type type;
    bool is_not_null;
    AstExpr *default_value;
    AstExpr *computed; /* AS e, or GENERATED ALWAYS AS (e); with no type, that is TYPE_UNKNOWN */
} AstColumn;

/* TIME BY, or WATERMARK FOR. `column.text` is NULL without either. */
typedef struct AstTime {
    AstName column;
    int64_t unit_ns; /* of IN SECONDS and its kin; 0 without */
    AstDuration lateness;
    bool has_slack;
    int64_t slack;
    AstNames per;
    AstDuration idle_timeout;
} AstTime;

/* name = value, in WITH (...). The value is a string, a number or a word, as text. */
typedef struct AstOption {
    AstName name;
    AstName value;
} AstOption;

/* INTERVAL EVENTS [PER (per)] [UNTIL until] */
typedef struct AstEvents {
    Place place;
    AstNames per;
    AstName until;
} AstEvents;

/* RETAIN range, or RETAIN rows ROWS. */
typedef struct AstRetain {
    Place place;
    AstDuration range; /* absent if it counts rows */
    int64_t rows;
} AstRetain;

typedef struct AstCreateInput {
    bool is_table;
    AstColumn *columns; /* none if they are to be inferred */
    size_t column_count;
    AstNames primary_key; /* from either spelling */
    AstTime time;
    AstEvents *events; /* these two only of a stream */
    AstRetain *retain;
    AstName source; /* a path, or "stdin" with or without quotes */
    AstOption *options;
    size_t option_count;
} AstCreateInput;

/* 'name' [WITH (options)] */
typedef struct AstTarget {
    AstName name; /* a path, or "stdout" with or without quotes */
    AstOption *options;
    size_t option_count;
} AstTarget;

typedef enum AstActionKind {
    AST_NO_ACTION,
    AST_ACTION_CALL,   /* CALL `call` */
    AST_ACTION_INSERT, /* INSERT INTO `stream` [(`columns`)] */
    AST_ACTION_SEND,   /* SEND TO `target` */
} AstActionKind;

typedef struct AstAction {
    AstActionKind kind;
    Place place;
    AstExpr *call;
    AstName stream;
    AstNames columns;
    AstTarget target;
} AstAction;

/* The statement's query is what follows IF. A sink has only `then`, which sends to its target. */
typedef struct AstRule {
    AstNames inputs; /* of ON */
    bool is_alert;   /* it has PER, whose list may be empty */
    AstNames per;
    AstDuration after;
    AstAction then;
    AstAction on_clear;
} AstRule;

typedef struct AstAssignment {
    AstName column;
    AstExpr *value;
} AstAssignment;

typedef enum AstConflictAction {
    AST_CONFLICT_FAILS, /* there is no ON CONFLICT */
    AST_CONFLICT_SKIPS,
    AST_CONFLICT_UPDATES,
} AstConflictAction;

/*
 * INSERT, UPDATE and DELETE. For the last two the statement's query is
 *
 *   SELECT target.*, the value of each assignment FROM target [, FROM or USING items] WHERE ...
 */
typedef struct AstWrite {
    AstName alias;
    AstAssignment *assignments; /* of UPDATE, or of ON CONFLICT DO UPDATE */
    size_t assignment_count;
    AstConflictAction on_conflict;
    Place conflict_place;
    AstNames conflict_columns;
    AstExpr *conflict_condition; /* the WHERE of DO UPDATE */
    AstSelectItem *returning;
    size_t returning_count;
} AstWrite;

/*
 * CREATE FUNCTION and CREATE AGGREGATE. In SQL, the statement's query is the body, and RETURN e is
 * SELECT e. In C it has no query.
 */
typedef struct AstFunction {
    AstColumn *parameters; /* a name may be absent */
    size_t parameter_count;
    Type result;
    bool is_strict;
    bool is_aggregate;
    bool is_action; /* RETURNS VOID */
    bool says_volatile;
    bool says_stable; /* or IMMUTABLE */
    AstName library;  /* of LANGUAGE C */
    AstName symbol;   /* absent if it is the function's name */
} AstFunction;

typedef enum AstObjectKind {
    AST_OBJECT_STREAM,
    AST_OBJECT_TABLE,
    AST_OBJECT_VIEW,
    AST_OBJECT_MATERIALIZED_VIEW,
    AST_OBJECT_INDEX,
    AST_OBJECT_FUNCTION,
    AST_OBJECT_AGGREGATE,
    AST_OBJECT_SINK,
    AST_OBJECT_RULE,
} AstObjectKind;

typedef enum AstStatementKind {
    AST_QUERY,
    AST_SUBSCRIBE, /* SUBSCRIBE name has the query SELECT * FROM name */
    AST_EXPLAIN,
    AST_CREATE_INPUT,
    AST_CREATE_VIEW,
    AST_CREATE_MATERIALIZED_VIEW,
    AST_CREATE_INDEX, /* `name`, which may be absent, ON `objects` (`columns`) */
    AST_CREATE_FUNCTION,
    AST_CREATE_SINK,
    AST_CREATE_RULE,
    AST_RESTART, /* ALTER MATERIALIZED VIEW `name` RESTART; or RULE or SINK: `object_kind` */
    AST_DROP,    /* `objects` */
    AST_INSERT,  /* DEFAULT VALUES is a VALUES of one row with no cells */
    AST_UPDATE,
    AST_DELETE,
    AST_TRUNCATE, /* `objects` */
    AST_BEGIN,
    AST_COMMIT,
    AST_ROLLBACK,
    AST_HEARTBEAT,
    AST_ADD_COLUMNS, /* ALTER `object_kind` `name` ADD ...: `additions`, and `input.columns` */
    AST_COPY,
    AST_CHECKPOINT,
    AST_BACKUP,   /* TO `name`, a path */
    AST_DESCRIBE, /* `name`, with the query SELECT * FROM it, as in EXPLAIN name */
    AST_DECLARE,  /* `name` CURSOR FOR `inner` */
    AST_FETCH,    /* `cursor.count` FROM `name` */
    AST_MOVE,
    AST_CLOSE,   /* `name`, which is absent for ALL, as in DEALLOCATE, SHOW and RESET */
    AST_PREPARE, /* `name` (`parameter_types`) AS `inner` */
    AST_EXECUTE, /* `name`; if it has arguments, its query is a SELECT of them */
    AST_DEALLOCATE,
    AST_SET, /* `variables` */
    AST_SHOW,
    AST_RESET,
    AST_DISCARD, /* `name` is "all", "plans", "sequences" or "temp" */
} AstStatementKind;

/* What goes with one column of ALTER ... ADD. */
typedef struct AstAddition {
    bool if_not_exists;
    size_t start; /* the offsets of its definition, from its name to just past its last token */
    size_t end;
} AstAddition;

/*
 * COPY `name` [(`columns`)] FROM ..., or COPY ... TO, whose rows are those of `inner`. In
 * COPY name TO, that is a SELECT of the columns, and `name` is there too.
 *
 * The old spelling of the options is turned into the new: CSV is format = csv, and FORCE QUOTE is
 * force_quote. An option alone has the value "true". One with a list of columns comes once for each
 * of them, and with `*` it has the value "*".
 */
typedef struct AstCopy {
    bool is_from;
    AstName path; /* absent for STDIN and STDOUT, but with a place */
    AstOption *options;
    size_t option_count;
} AstCopy;

typedef struct AstCursor {
    bool is_held;   /* WITH HOLD */
    uint64_t count; /* UINT64_MAX for ALL */
} AstCursor;

/*
 * The session's variables that SET or BEGIN gives values to. Every spelling comes to this: READ
 * ONLY is transaction_read_only = on. A value is absent for DEFAULT, and a list is joined with
 * commas.
 */
typedef struct AstVariables {
    AstOption *items;
    size_t count;
    bool is_local; /* they last until the transaction ends */
} AstVariables;

typedef struct AstStatement {
    AstStatementKind kind;
    Place place; /* of its first token */
    size_t end;  /* the offset just past its last token, before any semicolon */
    AstName name;
    AstNames columns; /* of INSERT INTO name (...) and CREATE VIEW name (...) */
    AstQuery *query;
    size_t query_start; /* of a view, a sink or a rule: the offsets of that query's text */
    size_t query_end;
    AstCreateInput input;
    AstExpr *time; /* of HEARTBEAT */
    AstWrite write;
    AstFunction function;
    AstRule rule;
    AstObjectKind object_kind; /* of DROP */
    AstNames objects;
    bool if_exists;
    bool cascades;
    bool resets; /* WITH RESET */
    bool if_not_exists;
    bool or_replace;
    bool analyzes;              /* EXPLAIN ANALYZE */
    bool shows_stages;          /* EXPLAIN (STAGES) */
    bool subscribes;            /* EXPLAIN SUBSCRIBE */
    AstName after;              /* of COPY (SUBSCRIBE AFTER 'position' ...), for another node */
    struct AstStatement *inner; /* of COPY and DECLARE, an AST_QUERY or an AST_SUBSCRIBE */
    AstAddition *additions;     /* one for each of `input.columns` */
    AstCopy copy;
    AstCursor cursor;
    AstVariables variables;
    Type *parameter_types;
    size_t parameter_type_count;

    /* Every name that stands as a column anywhere in it (USING too), possibly repeated. */
    AstNames mentioned_columns;
    bool mentions_all_columns; /* it has a `*` (not count's), NATURAL, OVER or column aliases */
    size_t parameter_count;    /* the highest $n; those inside a PREPARE do not count */
} AstStatement;

#endif
