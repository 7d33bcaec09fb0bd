/*
 * Pipes, DEMUX and TABLESAMPLE.
 *
 * DEMUX needs no operator. Each step inside it has the keys as its leading outputs, and adds them
 * to whatever it groups or partitions by. From one step to the next they travel in the scope.
 */
#ifndef WEIR_PLAN_BIND_STEPS_H
#define WEIR_PLAN_BIND_STEPS_H

#include "plan/bind/binder.h"

/* bind_steps.c. For AST_FROM_STEPS, but not its sample or its window. */

bool bind_steps(Binder *binder, const AstFrom *from, const WithScope *with, BoundFrom *bound);

/* scope.c */

bool scope_column_is_shown(const ScopeColumn *column); /* by an unqualified star */
bool scope_has_time_column(const Scope *scope);        /* the hidden one */

/* demux.c */

/* Makes the first `count` visible columns the keys, in the place of any others. */
bool scope_mark_keys(Binder *binder, Scope *scope, size_t count);

/* Whether the entry only notes a key. No reference finds such an entry. */
bool scope_column_is_key(const ScopeColumn *column);

/* Puts the scope's keys, if it has any, before the expressions. */
bool prepend_keys(Binder *binder, const Scope *scope, Exprs *exprs);

/* Gives the right side of a set operation the keys that lead the left. */
bool align_keys(Binder *binder, const AstQuery *query, BoundQuery sides[2]);

/* bind_sample.c. `sample` may be NULL. */

bool apply_sample(Binder *binder, const AstSample *sample, const WithScope *with, BoundFrom *bound);

#endif
