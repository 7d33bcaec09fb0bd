#include "plan/history.h"

static const Past ALL = {.ticks = TIME_NEVER};

/* What its input must give, if `wanted` is what it must give itself. */
static Past past_of_input(const Plan *plan, Past wanted)
{
    Past earlier = wanted.rows > 0 ? ALL : (Past){time_add(wanted.ticks, plan->period), 0};
    Bound state = plan->properties.state;
    switch (plan->kind) {
    case PLAN_PROJECT:
        return wanted;
    case PLAN_LIFETIME:
        return (Past){time_add(earlier.ticks, plan->ticks), 0};
    case PLAN_RANK:
        if (plan->slide == 1 && plan->ticks > 0) {
            return (Past){time_add(earlier.ticks, plan->ticks), 0};
        }
        return plan->slide == 1 && plan->keys[0].count == 0 && earlier.ticks == 0
                   ? (Past){.rows = plan->rows}
                   : ALL;
    case PLAN_FILTER:
    case PLAN_EXPAND:
    case PLAN_UNION:
    case PLAN_NET:
    case PLAN_SLICE:
    case PLAN_ASOF:
    case PLAN_ISTREAM:
    case PLAN_DSTREAM:
    case PLAN_RSTREAM:
        return earlier;
    default:
        return state.growth == GROWTH_FIXED && state.rows == 0 ? earlier : ALL;
    }
}

/* All that a stream holds is all its past, so only a window ends that need. */
Need plan_need_of_input(const Plan *plan, size_t side, Need need)
{
    bool is_window = plan->kind == PLAN_LIFETIME || plan->kind == PLAN_RANK;
    bool holds_input = !is_window && past_of_input(plan, (Past){0}).ticks == TIME_NEVER;
    bool makes_stream = plan->kind >= PLAN_ISTREAM && plan->kind <= PLAN_RSTREAM;
    bool is_versioned = plan->kind == PLAN_ASOF && side == 1;
    Past wanted = need.is_whole && makes_stream ? ALL : need.past;
    return (Need){holds_input && wanted.rows == 0 ? wanted : past_of_input(plan, wanted),
                  holds_input || is_versioned || (plan->kind == PLAN_RSTREAM && side == 0) ||
                      (need.is_whole && !is_window)};
}

static Past find_past(const Plan *plan, size_t input, Need need)
{
    Past needed = {0};
    if (plan->kind == PLAN_SCAN && plan->input == input) {
        return need_of_stream(need);
    }
    for (size_t side = 0; side < plan_input_count(plan->kind); side++) {
        needed = past_of_both(
            needed, find_past(plan->inputs[side], input, plan_need_of_input(plan, side, need)));
    }
    return needed;
}

static bool reads_first_instant(const Plan *plan)
{
    bool reads = plan->kind == PLAN_INITIAL;
    for (size_t side = 0; !reads && side < plan_input_count(plan->kind); side++) {
        reads = reads_first_instant(plan->inputs[side]);
    }
    return reads;
}

Past plan_history_needed(const Plan *root, bool is_stream, size_t input)
{
    return reads_first_instant(root) ? ALL : find_past(root, input, (Need){.is_whole = !is_stream});
}

static bool reads_past_of(const Plan *plan, size_t input, bool is_past)
{
    bool reads = plan->kind == PLAN_SCAN && plan->input == input && is_past;
    for (size_t side = 0; !reads && side < plan_input_count(plan->kind); side++) {
        bool looks_back = (plan->kind == PLAN_ASOF && side == 1) || plan->kind == PLAN_INITIAL ||
                          plan->kind == PLAN_RECALL;
        reads = reads_past_of(plan->inputs[side], input, is_past || looks_back);
    }
    return reads;
}

bool plan_reads_old_versions(const Plan *root, size_t table)
{
    return reads_past_of(root, table, false);
}
