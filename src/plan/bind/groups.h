/* A GROUP BY on its way from the syntax to a plan. */
#ifndef WEIR_PLAN_BIND_GROUPS_H
#define WEIR_PLAN_BIND_GROUPS_H

#include "plan/bind/selection.h"

typedef struct Groups {
    Selection *selection;
    Planner *planner;
    Exprs keys;
    Ids key_columns;
    Ids *sets; /* each has positions in `keys` */
    size_t set_count;
    size_t set_column;    /* with several sets */
    Ids constant_outputs; /* that are keys, at these positions */
    Ids constant_keys;
} Groups;

/* bind_grouping.c */

bool groups_add_key_to_every_set(Groups *groups, size_t column);

/* plan_groups.c */

bool groups_key_is_in_every_set(const Groups *groups, size_t position);

/* Whether the row's set is one of those that have the key, or with `has` false, that lack it. */
const Expr *groups_test_set(const Groups *groups, size_t key, bool has);

const Plan *plan_groups(Groups *groups);

#endif
