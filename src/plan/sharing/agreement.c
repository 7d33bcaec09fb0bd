#include "plan/sharing/agreement.h"

#include "plan/rewrite/rewrite.h"

/* The ticks after which the changes are the same, and those after which their sum is too. */
typedef struct Agreement {
    int64_t changes;
    int64_t contents;
} Agreement;

static const Agreement ALWAYS = {AGREES_ALWAYS, AGREES_ALWAYS};
static const Agreement NEVER = {TIME_NEVER, TIME_NEVER};

static int64_t later_by(int64_t agreement, int64_t ticks)
{
    return agreement == AGREES_ALWAYS ? AGREES_ALWAYS : time_add(agreement, ticks);
}

static Agreement both_after(int64_t ticks)
{
    return (Agreement){ticks, ticks};
}

/* A table's rows are all there from the first instant on. */
static Agreement agreement_of_scan(Subplan scan, Beginnings beginnings)
{
    size_t input = subplan_node(scan)->input;
    bool is_alike = beginnings.are_alike != NULL && beginnings.are_alike[input];
    if (scan.plan->planner.inputs[input]->is_table) {
        return is_alike && beginnings.have_one_first_instant ? ALWAYS : both_after(0);
    }
    return is_alike ? ALWAYS : (Agreement){0, TIME_NEVER};
}

static Agreement agreement_of_node(const Plan *plan, Agreement input)
{
    switch (plan->kind) {
    case PLAN_FILTER:
    case PLAN_PROJECT:
        return plan_is_timeless(plan) ? input : (Agreement){input.changes, TIME_NEVER};
    case PLAN_EXPAND:
    case PLAN_REPEAT:
    case PLAN_VALUES:
        return input;
    case PLAN_UNION:
        return plan->is_ordered ? NEVER : input;
    case PLAN_LIFETIME:
        return both_after(later_by(input.changes, plan->ticks));
    case PLAN_RANK:
        return plan->slide == 1 && plan->ticks > 0
                   ? both_after(later_by(input.changes, plan->ticks))
                   : NEVER;
    case PLAN_SLICE:
        return (Agreement){later_by(input.changes, plan->period), TIME_NEVER};
    case PLAN_NET: {
        int64_t held = time_max(plan->period, 1);
        return (Agreement){later_by(input.changes, held), later_by(input.contents, held)};
    }
    case PLAN_ISTREAM:
    case PLAN_DSTREAM:
        return (Agreement){input.changes, TIME_NEVER};
    default:
        return plan_is_timeless(plan) ? both_after(input.contents) : NEVER;
    }
}

static Agreement agreement_of(Subplan subplan, Beginnings beginnings)
{
    const Plan *plan = subplan_origin(subplan);
    if (plan->kind == PLAN_SCAN) {
        return agreement_of_scan(subplan, beginnings);
    }
    bool has_first_rows = plan->kind == PLAN_VALUES || plan->keeps_empty_group;
    Agreement input = has_first_rows && !beginnings.have_one_first_instant ? both_after(0) : ALWAYS;
    for (size_t side = 0; side < plan_input_count(plan->kind); side++) {
        Agreement own = agreement_of(subplan_input(subplan, side), beginnings);
        input = (Agreement){time_max(input.changes, own.changes),
                            time_max(input.contents, own.contents)};
    }
    return input.contents == AGREES_ALWAYS ? ALWAYS : agreement_of_node(plan, input);
}

int64_t ticks_to_agree(Subplan subplan, Beginnings beginnings, bool as_a_whole)
{
    bool is_slice = subplan_origin(subplan)->kind == PLAN_SLICE;
    Agreement agreement = agreement_of(is_slice ? subplan_input(subplan, 0) : subplan, beginnings);
    return as_a_whole ? agreement.contents : agreement.changes;
}

bool subplan_can_be_caught_up(Subplan subplan)
{
    return ticks_to_agree(subplan, (Beginnings){0}, false) != TIME_NEVER;
}
