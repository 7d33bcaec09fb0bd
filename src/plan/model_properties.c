#include "plan/model_properties.h"

#include "plan/lag.h"

static Bound bound_of_ticks(int64_t ticks)
{
    if (ticks > TIME_LIMIT / 2) {
        return (Bound){.growth = GROWTH_UNBOUNDED};
    }
    return (Bound){ticks > 0 ? GROWTH_WINDOWED : GROWTH_FIXED, 0, ticks};
}

/* A version that has ended is held by a left row, or by the lag. */
static bool derive_asof(Planner *planner, const Plan *plan, Properties *own)
{
    const Properties *right = &plan->inputs[1]->properties;
    bool has_one_match = plan_is_unique_on(plan->inputs[1], plan->keys[1]);
    int64_t lag;
    if (!find_moment_lag(planner, plan, &lag)) {
        return false;
    }
    own->state = bound_of_both(right->size, bound_of_ticks(lag), false);
    own->keeps_input_order = false;
    own->has_net_batches = false;
    own->has_unique_key &= has_one_match && ids_include(plan->columns, own->unique_key);
    own->forward = ids_include(plan->columns, own->forward) ? own->forward : (Ids){0};
    if (!has_one_match) {
        own->expiry = own->expiry == EXPIRY_NEVER ? EXPIRY_NEVER : EXPIRY_ANY;
        own->size = bound_of_both(own->size, right->size, true);
    }
    return ids_of_plain_columns(planner, plan->keys[0], &own->partition);
}

static bool derive_recall(Planner *planner, const Plan *plan, Properties *own)
{
    own->state = own->size;
    own->keeps_input_order = false;
    own->has_unique_key &= ids_include(plan->columns, own->unique_key);
    return ids_of_plain_columns(planner, plan->keys[0], &own->partition);
}

static void derive_loop_window(const Plan *plan, Properties *own)
{
    const WindowCourse *course = &plan->loop->courses[plan->window];
    own->expiry = course->moves_forward ? EXPIRY_OLDEST_FIRST : EXPIRY_ANY;
    own->expiry = course->only_grows ? EXPIRY_NEVER : own->expiry;
    own->keeps_input_order = false;
    own->has_net_batches = false;
    own->estimated_rows = GUESSED_ROWS;
    own->size = bound_of_ticks(course->width);
    own->state =
        bound_of_ticks(course->only_grows ? course->delay : time_add(course->width, course->delay));
}

bool derive_model_properties(Planner *planner, const Plan *plan, Properties *own)
{
    switch (plan->kind) {
    case PLAN_ASOF:
        return derive_asof(planner, plan, own);
    case PLAN_RECALL:
        return derive_recall(planner, plan, own);
    case PLAN_LOOP_WINDOW:
        derive_loop_window(plan, own);
        return true;
    case PLAN_PASSES:
        *own = (Properties){
            .keeps_input_order = true, .estimated_rows = 1, .size.growth = GROWTH_UNBOUNDED};
        return true;
    case PLAN_INITIAL:
        *own = (Properties){
            .keeps_input_order = true, .estimated_rows = own->estimated_rows, .size = own->size};
        return true;
    case PLAN_RESTART:
        *own = (Properties){.expiry = EXPIRY_ANY,
                            .has_transient_rows = true,
                            .estimated_rows = own->estimated_rows,
                            .size = own->size,
                            .state = own->size};
        return true;
    default:
        *own = (Properties){.estimated_rows = own->estimated_rows,
                            .size.growth = GROWTH_UNBOUNDED,
                            .state = own->size};
        return ids_of_plain_columns(planner, plan->keys[0], &own->partition);
    }
}

bool plan_has_tentative_order(const Plan *plan)
{
    bool has = plan->kind == PLAN_UNION && plan->is_ordered && !plan->waits_for_close;
    for (size_t i = 0; !has && i < plan_input_count(plan->kind); i++) {
        has = plan->inputs[i]->properties.keeps_input_order &&
              plan_has_tentative_order(plan->inputs[i]);
    }
    return has;
}
