/* Scalar functions, operators and casts: how they are chosen, and how their kernels are called. */
#ifndef WEIR_EXPR_FUNCTION_H
#define WEIR_EXPR_FUNCTION_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "base/error.h"
#include "data/vector.h"

typedef struct Evaluation Evaluation;

/*
 * One call of a kernel, over `count` rows (at least one).
 *
 * `result` has its type and room for its values. For a strict function its `nulls` already mark
 * the rows with a NULL argument; the kernel may skip those rows or compute anything for them.
 */
typedef struct Call {
    size_t count;
    const Vector *arguments;
    size_t argument_count;
    Vector *result;
    Arena *arena; /* for the bytes of long strings, which may also borrow from the arguments */

    Evaluation *evaluation; /* private to `call_fail` */
    const bool *wanted;     /* the rows whose results will be used; NULL if all will */

    const void *prepared; /* the function's */
} Call;

/* Returns false only when memory has run out, or when one of the two functions below did. */
typedef bool Kernel(Call *call);

/* The row's result is NULL. */
bool call_set_null(Call *call, size_t row);

/*
 * The row has a bad value: its result is NULL, and the failure is reported, unless the result
 * was NULL already. Returns whether the kernel should go on.
 */
bool call_fail(Call *call, size_t row, const char *code, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

typedef struct Argument {
    Type type;
    const Value *constant; /* NULL if it varies */
} Argument;

typedef struct Function Function;

/* A call whose arguments have been cast. */
typedef struct Preparation {
    const Argument *arguments;
    size_t count;
    Function *function;
    Arena *arena; /* the expression's */
    Error *error;
} Preparation;

/* Sets `prepared`, if the arguments that it depends on are constant. May refuse a bad constant. */
typedef bool Preparer(const Preparation *preparation);

/* A function as chosen for particular arguments. */
struct Function {
    const char *name; /* static: "lower", "+", "cast" */
    Kernel *kernel;
    Type result;
    bool is_strict; /* a NULL argument gives NULL */
    bool can_fail;  /* false if no value of the arguments that are not constant can be bad */

    /*
     * What the kernel would otherwise work out from its constant arguments in each batch, such as
     * a compiled pattern. It never changes, so copies of the call and threads share it. A kernel
     * gives the same results without it.
     */
    const void *prepared;
    Preparer *prepare; /* may be NULL */

    /*
     * NULL unless the result can differ for the same arguments. It is where the call is written,
     * and its address tells two such calls apart. The copies of one share their results within an
     * evaluation.
     */
    const Place *volatile_site;
};

/*
 * Chooses a function or operator by PostgreSQL's rules, and changes each argument's `type` to
 * the one that it must be cast to first. An error has a hint, but no place.
 */
bool function_resolve(const char *name, Argument *arguments, size_t count, Function *function,
                      Error *error);

/* As in PostgreSQL, each context allows the casts of the ones before it. */
typedef enum CastContext {
    CAST_IMPLICIT,
    CAST_ASSIGNMENT,
    CAST_EXPLICIT,
} CastContext;

/* False if there is no such cast. `from` is not TYPE_UNKNOWN. */
bool cast_resolve(Type from, Type to, CastContext context, Function *function);

/*
 * The type that both are cast to in a CASE, a UNION or a comparison. TYPE_UNKNOWN yields to any
 * other. False if there is none.
 */
bool type_unify(Type left, Type right, Type *common);

#endif
