/*
 * Typed expressions.
 *
 * A constructor returns NULL if it fails or if an operand is NULL, so calls can be nested and
 * checked once. It adds the casts that its operands need, and folds constants.
 */
#ifndef WEIR_EXPR_EXPR_H
#define WEIR_EXPR_EXPR_H

#include "base/buffer.h"
#include "expr/function.h"

enum {
    EXPR_MAX_SIZE = 1000000,
};

typedef enum ExprKind {
    EXPR_COLUMN,
    EXPR_CONSTANT,
    EXPR_TIME, /* the row's time */
    EXPR_NOW,  /* the query's clock; only a timer evaluates it, as the row's time */
    EXPR_CALL,
    EXPR_AND,
    EXPR_OR,
    EXPR_CASE,     /* conditions and results in turn, then the ELSE */
    EXPR_COALESCE, /* the first operand that is not NULL */
    EXPR_IN,       /* whether the first operand is one of the rest: constants in ascending order */
} ExprKind;

typedef struct Expr {
    ExprKind kind;
    Type type;
    const struct Expr *const *operands;
    size_t operand_count;

    size_t column; /* in a plan, a column's id; in an operator, its position */
    Value constant;
    Type *context_type;     /* of a constant that is a parameter, or NULL */
    int64_t ticks_per_unit; /* of EXPR_TIME: 1000 turns nanoseconds into a timestamp */
    int64_t sample_period;  /* of EXPR_NOW: it is only looked at this often, or 0 */
    Function function;
    size_t size; /* the nodes of the tree, a shared one as often as it occurs */
    bool can_fail;
    bool reads_time;
    bool reads_clock;
    bool is_volatile; /* it has a volatile call, and so counts as able to fail too */
} Expr;

typedef struct ExprBuilder {
    Arena *arena;
    Error *error;
} ExprBuilder;

const Expr *expr_column(ExprBuilder builder, size_t column, Type type);
const Expr *expr_constant(ExprBuilder builder, Type type, Value value);

/*
 * A constant. If its type is unknown, `context_type` (which may be NULL) gets the first that it is
 * cast to. Any other wins over TEXT, which is also the type of what has no context.
 */
const Expr *expr_parameter(ExprBuilder builder, Type type, Value value, Type *context_type);
const Expr *expr_time(ExprBuilder builder, Type type, int64_t ticks_per_unit);
/* The sample period of a now() that is looked at only at the first instant. */
#define SAMPLED_ONCE INT64_MAX

const Expr *expr_now(ExprBuilder builder, Type type, int64_t ticks_per_unit, int64_t sample_period);
const Expr *expr_integer(ExprBuilder builder, int64_t integer);
const Expr *expr_boolean(ExprBuilder builder, bool truth);
const Expr *expr_cast(ExprBuilder builder, const Expr *operand, Type type, CastContext context);
const Expr *expr_call(ExprBuilder builder, const char *name, const Expr *const *operands,
                      size_t count);

/* Calls a function that SQL has no name for. The operands have the types that its kernel reads. */
const Expr *expr_apply(ExprBuilder builder, Function function, const Expr *const *operands,
                       size_t count);
const Expr *expr_binary(ExprBuilder builder, const char *name, const Expr *left, const Expr *right);
const Expr *expr_not(ExprBuilder builder, const Expr *operand);
const Expr *expr_is_null(ExprBuilder builder, const Expr *operand);

/* For operands of one representation. It is never NULL, and two NULLs are identical. */
const Expr *expr_is_identical(ExprBuilder builder, const Expr *left, const Expr *right);

/* NULL unless the condition is true. */
const Expr *expr_when(ExprBuilder builder, const Expr *condition, const Expr *value);

/* `kind` is EXPR_AND or EXPR_OR. There is at least one operand, and all are boolean. */
const Expr *expr_connect(ExprBuilder builder, ExprKind kind, const Expr *const *operands,
                         size_t count);
const Expr *expr_case(ExprBuilder builder, const Expr *const *operands, size_t count);
const Expr *expr_coalesce(ExprBuilder builder, const Expr *const *operands, size_t count);

/* The value, then the list. */
const Expr *expr_in(ExprBuilder builder, const Expr *const *operands, size_t count);

/* The same value, in a form that is identical wherever SQL finds two values equal. */
const Expr *expr_as_key(ExprBuilder builder, const Expr *operand);

/* The same node on other operands, of the same types. */
const Expr *expr_with_operands(ExprBuilder builder, const Expr *expr, const Expr *const *operands);

/* A copy that the caller knows cannot fail, whatever its function says. */
const Expr *expr_trusted(ExprBuilder builder, const Expr *expr);

/* The type that all of them can be cast to; TEXT if none has one. `construct` is for the error. */
bool expr_common_type(ExprBuilder builder, const Expr *const *operands, size_t count,
                      const char *construct, Type *type);

/*
 * Is shown each node from the top down. Gives another for it, the same to go on, or NULL to fail.
 */
typedef struct Substitution {
    const Expr *(*replace)(void *context, const Expr *expr);
    void *context;
} Substitution;

const Expr *expr_substitute(ExprBuilder builder, const Expr *expr, Substitution substitution);

/* Whether `test` holds for every column that is read. It stops at the first that fails. */
bool expr_all_columns(const Expr *expr, bool (*test)(void *context, size_t column), void *context);

bool expr_is_call(const Expr *expr, const char *name);
bool expr_equals(const Expr *left, const Expr *right);

/*
 * For GROUP BY and ORDER BY, which take a volatile call that is written twice for one. The position
 * of an equal expression, or else of one that is written alike, or else SIZE_MAX.
 */
size_t expr_find_as_written(const Expr *const *list, size_t count, const Expr *expr);

/* As SQL. `names` is indexed by column. */
void expr_format(Buffer *buffer, const Expr *expr, const char *const *names);

#endif
