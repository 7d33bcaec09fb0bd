/* Functions, aggregates and actions in C, and how vectors pass to them and back. */
#ifndef WEIR_EXPR_ROUTINE_H
#define WEIR_EXPR_ROUTINE_H

#include <weir.h>

#include "expr/function.h"

#define SQLSTATE_ROUTINE_FAILED "38000"

/* A descriptor that has been checked, with what its CREATE adds. The engine owns it. */
typedef struct Routine {
    weir_routine code;
    Type parameters[WEIR_MAX_ARGUMENTS];
    size_t parameter_count;
    Type result; /* of an action: a BOOLEAN that nobody reads */
    bool is_strict;
    bool is_volatile;

    void *library; /* NULL if the application registered it */
    bool is_defined;
    struct Routine *next;
    char name[];
} Routine;

/* The type in which values of this one go to a routine, or come from it. */
Type routine_passed_type(Type type);

/* A function or an action, on passed types. With a site, the call is volatile. */
Function routine_function(const Routine *routine, const Place *volatile_site);

typedef struct RowFailure {
    const char *code; /* NULL if the row has not failed */
    const char *message;
} RowFailure;

/* The engine's side of a call. It must not move, and can be used for one call after another. */
typedef struct RoutineCall {
    weir_call base;
    const Routine *routine;
    Arena *arena;
    weir_argument arguments[WEIR_MAX_ARGUMENTS];
    RowFailure *failures; /* one for each row; NULL while none has failed */
    bool is_out_of_memory;
} RoutineCall;

void routine_call_init(RoutineCall *call, const Routine *routine, Arena *arena);

/* Shows a vector for each parameter in the form that the routine reads. No bytes are copied. */
bool routine_call_expose(const RoutineCall *call, const Vector *vectors, size_t count,
                         weir_argument *exposed);

/* Readies a call on some of the exposed rows. */
void routine_call_choose(RoutineCall *call, const weir_argument *exposed, size_t start,
                         size_t count);

/*
 * These two stand around a callback that gives results. The second checks them, and makes them
 * values of the vector, in the arena. A row that has failed is NULL.
 */
bool routine_call_open_results(RoutineCall *call, Vector *results);
bool routine_call_close_results(RoutineCall *call, Vector *results);

/* NULL if the row has not failed. */
static inline const RowFailure *routine_call_failure(const RoutineCall *call, size_t row)
{
    return call->failures != NULL && call->failures[row].code != NULL ? &call->failures[row] : NULL;
}

#endif
