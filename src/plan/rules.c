#include "plan/rules.h"

#include <string.h>

static const char *const RULE_NAMES[RULE_COUNT] = {
    [RULE_WINDOW_REDUCTION] = "window_reduction",
    [RULE_FILTER_PUSH_DOWN] = "filter_push_down",
    [RULE_FILTER_WINDOW_COMMUTATION] = "filter_window_commutation",
    [RULE_SIMPLIFY_CONDITIONS] = "simplify_conditions",
    [RULE_CORRELATION_KEYS] = "correlation_keys",
    [RULE_OUTER_TO_INNER] = "outer_to_inner",
    [RULE_MARK_TO_SEMI] = "mark_to_semi",
    [RULE_JOIN_KEYS] = "join_keys",
    [RULE_JOIN_INEQUALITIES] = "join_inequalities",
    [RULE_JOIN_ORDER] = "join_order",
    [RULE_SEMI_JOIN_REDUCTION] = "semi_join_reduction",
    [RULE_TOP_N] = "top_n",
    [RULE_SESSION_GROUPS] = "session_groups",
    [RULE_TIMER_TO_WINDOW] = "timer_to_window",
    [RULE_COARSEN_PUSH_DOWN] = "coarsen_push_down",
    [RULE_REDUNDANT_DISTINCT] = "redundant_distinct",
    [RULE_AGGREGATE_PUSH_DOWN] = "aggregate_push_down",
    [RULE_SLICING] = "slicing",
    [RULE_COLUMN_PUSH_DOWN] = "column_push_down",
    [RULE_MERGE_PROJECTIONS] = "merge_projections",
    [RULE_APPEND_ONLY] = "append_only",
    [RULE_FIFO_EXPIRY] = "fifo_expiry",
    [RULE_NET_BATCHES] = "net_batches",
    [RULE_DEAD_STATE] = "dead_state",
    [RULE_INDEX_LOOKUP] = "index_lookup",
    [RULE_FIFO_SLICES] = "fifo_slices",
    [RULE_NUMBERED_TOP] = "numbered_top",
    [RULE_FORWARD_SESSIONS] = "forward_sessions",
    [RULE_CLOSING_GROUPS] = "closing_groups",
    [RULE_KEPT_STATE] = "kept_state",
    [RULE_PLACEMENT] = "placement",
    [RULE_PADDED_TIMES] = "padded_times",
};

const char *rule_name(Rule rule)
{
    return RULE_NAMES[rule];
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && memcmp(text, word, length) == 0;
}

static bool add_rule(const char *name, size_t length, RuleSet *rules, Error *error)
{
    RuleSet named = 0;
    NameList known = {0};
    for (unsigned rule = 0; rule < FIRST_CORRECTION; rule++) {
        if (is_word(name, length, "all") || is_word(name, length, RULE_NAMES[rule])) {
            named |= 1U << rule;
        }
        name_list_add(&known, RULE_NAMES[rule]);
    }
    if (named == 0) {
        error_set(error, SQLSTATE_INVALID_PARAMETER, "there is no rule named \"%s\"",
                  excerpt_of(name, length).text);
        return error_hint(error, "the rules are: %s", known.text);
    }
    *rules |= named;
    return true;
}

bool rule_set_parse(const char *text, RuleSet *rules, Error *error)
{
    RuleSet parsed = 0;
    for (text += strspn(text, ", "); *text != '\0'; text += strspn(text, ", ")) {
        size_t length = strcspn(text, ", ");
        if (!add_rule(text, length, &parsed, error)) {
            return false;
        }
        text += length;
    }
    *rules = parsed;
    return true;
}
