/*
 * The planner's rules by name. Each can be turned off, so that tests can hold it to the plain
 * plan.
 */
#ifndef WEIR_PLAN_RULES_H
#define WEIR_PLAN_RULES_H

#include "base/error.h"

typedef enum Rule {
    RULE_WINDOW_REDUCTION,
    RULE_FILTER_PUSH_DOWN,
    RULE_FILTER_WINDOW_COMMUTATION,
    RULE_SIMPLIFY_CONDITIONS,
    RULE_CORRELATION_KEYS,
    RULE_OUTER_TO_INNER,
    RULE_MARK_TO_SEMI,
    RULE_JOIN_KEYS,
    RULE_JOIN_INEQUALITIES,
    RULE_JOIN_ORDER,
    RULE_SEMI_JOIN_REDUCTION,
    RULE_TOP_N,
    RULE_SESSION_GROUPS,
    RULE_TIMER_TO_WINDOW,
    RULE_COARSEN_PUSH_DOWN,
    RULE_REDUNDANT_DISTINCT,
    RULE_AGGREGATE_PUSH_DOWN,
    RULE_SLICING,
    RULE_COLUMN_PUSH_DOWN,
    RULE_MERGE_PROJECTIONS,
    RULE_APPEND_ONLY,
    RULE_FIFO_EXPIRY,
    RULE_NET_BATCHES,
    RULE_DEAD_STATE,
    RULE_INDEX_LOOKUP,
    RULE_FIFO_SLICES,
    RULE_NUMBERED_TOP,
    RULE_FORWARD_SESSIONS,
    RULE_CLOSING_GROUPS,
    RULE_KEPT_STATE,
    RULE_PLACEMENT,

    /*
     * Corrections of a wrong answer that change a plan's shape. No setting turns them off, but a
     * query that was stored without one keeps the plan that its state fits.
     */
    RULE_PADDED_TIMES,
    RULE_COUNT,
    FIRST_CORRECTION = RULE_PADDED_TIMES,
} Rule;

typedef unsigned RuleSet;

_Static_assert(RULE_COUNT <= 8 * sizeof(RuleSet), "each rule needs a bit");

static inline bool rule_set_has(RuleSet rules, Rule rule)
{
    return (rules >> rule & 1U) != 0;
}

const char *rule_name(Rule rule);

/* Names separated by commas, or "all". */
bool rule_set_parse(const char *text, RuleSet *rules, Error *error);

#endif
