/*
 * Moving a node's rows to where they are wanted.
 *
 * A plan is valid at every step, so a window has an exchange below it already, by whatever key
 * would do. When an operator above wants a certain key, that exchange is replaced.
 */
#include "plan/stages/stager.h"

bool is_light_step(const Plan *plan)
{
    return plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT;
}

bool takes_any_key(const Plan *plan)
{
    switch (plan->kind) {
    case PLAN_REPEAT:
    case PLAN_UNION:
    case PLAN_EXPAND:
    case PLAN_TIMER:
    case PLAN_LIFETIME:
    case PLAN_NET:
    case PLAN_ISTREAM:
    case PLAN_DSTREAM:
    case PLAN_RESTART:
        return true;
    default:
        return is_light_step(plan);
    }
}

static bool sorts(const Plan *plan)
{
    return plan->kind == PLAN_NET && plan->order.count > 0;
}

/* Whether its instants have an order that an exchange from many tasks would lose. */
static bool gives_order(const Plan *plan)
{
    if (plan->kind == PLAN_EXCHANGE || (takes_any_key(plan) && plan->kind != PLAN_UNION)) {
        return sorts(plan) || gives_order(plan->inputs[0]);
    }
    return plan->properties.keeps_input_order;
}

static bool is_passed_side(const Plan *plan, size_t side)
{
    return side < plan_input_count(plan->kind) &&
           (!plan->has_broadcast_side || side == divided_side(plan));
}

/* NO_COLUMN if that input has no column with its value. */
static size_t column_below(const Plan *plan, size_t side, size_t column)
{
    size_t position = ids_find(plan->columns, column);
    if (plan->kind == PLAN_PROJECT) {
        const Expr *value = plan->exprs.items[position];
        return value->kind == EXPR_COLUMN ? value->column : NO_COLUMN;
    }
    if (plan->kind == PLAN_UNION) {
        return plan->arms[side].items[position];
    }
    return ids_find(plan->inputs[side]->columns, column) != NO_COLUMN ? column : NO_COLUMN;
}

/* Whether the node could run under that key. A join is better left to many tasks than gathered. */
static bool can_pass(const Plan *plan, Ids key)
{
    bool can = plan->has_broadcast_side ? key.count > 0 : takes_any_key(plan);
    size_t side = can && plan->has_broadcast_side ? divided_side(plan) : 0;
    for (size_t i = 0; can && i < key.count; i++) {
        can = column_below(plan, side, key.items[i]) != NO_COLUMN;
    }
    return can;
}

static bool find_key_below(Planner *planner, const Plan *plan, size_t side, Ids key, Ids *below)
{
    *below = (Ids){0};
    for (size_t i = 0; i < key.count; i++) {
        if (!ids_append(planner, below, column_below(plan, side, key.items[i]))) {
            return false;
        }
    }
    return true;
}

/* Whether sinking through it would come to an exchange, and so spare the rows a second one. */
static bool leads_to_exchange(Planner *planner, const Plan *plan, Ids key, bool *leads)
{
    *leads = plan->kind == PLAN_EXCHANGE;
    for (size_t side = 0; !*leads && can_pass(plan, key) && side < 2; side++) {
        Ids below;
        if (is_passed_side(plan, side) &&
            (!find_key_below(planner, plan, side, key, &below) ||
             !leads_to_exchange(planner, plan->inputs[side], below, leads))) {
            return false;
        }
    }
    return true;
}

static const Plan *sink_through(const Stager *stager, const Plan *plan, Destination destination)
{
    const Plan *inputs[] = {plan->inputs[0], plan->inputs[1]};
    for (size_t side = 0; side < 2; side++) {
        Destination below = destination;
        below.needs_order &= !sorts(plan);
        if (!is_passed_side(plan, side)) {
            continue;
        }
        if (!find_key_below(stager->planner, plan, side, destination.key, &below.key)) {
            return NULL;
        }
        inputs[side] = send_rows(stager, inputs[side], below);
    }
    return plan_over(stager->planner, plan, inputs[0], inputs[1]);
}

static const Plan *add_exchange(const Stager *stager, const Plan *plan, SpreadKind spread,
                                Destination destination)
{
    if (destination.needs_order && spread == SPREAD_AS_READ &&
        stager->request->supplies[scan_under(plan)->input].is_partitioned) {
        return refuse_order_of_partitions(stager, plan);
    }
    if (destination.needs_order && spread == SPREAD_BY_KEY && destination.key.count > 0) {
        plan =
            send_rows(stager, plan,
                      (Destination){.reason = "its rows must keep their order for the next stage",
                                    .needs_order = true});
    }
    Plan exchange = {.kind = PLAN_EXCHANGE,
                     .inputs = {plan},
                     .addressing = destination.key.count > 0 ? ADDRESS_BY_KEY : ADDRESS_THE_ONE,
                     .reason = destination.reason};
    return planner_columns(stager->planner, destination.key, &exchange.keys[0])
               ? plan_make(stager->planner, exchange)
               : NULL;
}

const Plan *send_rows(const Stager *stager, const Plan *plan, Destination destination)
{
    Spread spread;
    bool leads;
    if (plan == NULL || !find_spread(stager->planner, plan, &spread) ||
        !leads_to_exchange(stager->planner, plan, destination.key, &leads)) {
        return NULL;
    }
    destination.needs_order &= gives_order(plan);
    if (plan->kind == PLAN_EXCHANGE) {
        return send_rows(stager, plan->inputs[0], destination);
    }
    bool is_there = spread_has_key(spread, destination.key);
    bool sinks = destination.needs_order
                     ? spread.kind != SPREAD_AS_READ && can_pass(plan, destination.key)
                     : leads && !is_there;
    if (sinks) {
        return sink_through(stager, plan, destination);
    }
    return is_there ? plan : add_exchange(stager, plan, spread.kind, destination);
}

const Plan *gather_rows(const Stager *stager, const Plan *plan, const char *reason)
{
    return send_rows(stager, plan, (Destination){.reason = reason});
}

const Plan *broadcast_rows(const Stager *stager, const Plan *plan, const char *reason)
{
    return plan_make(stager->planner, (Plan){.kind = PLAN_EXCHANGE,
                                             .inputs = {plan},
                                             .addressing = ADDRESS_ALL,
                                             .reason = reason});
}

/* By a unique key, a row and the one that replaces it stay in one task, and so in order. */
const Plan *settle_rows(const Stager *stager, const Plan *plan, Ids allowed)
{
    Spread spread;
    if (plan == NULL || !find_spread(stager->planner, plan, &spread)) {
        return NULL;
    }
    bool may_stay = spread.kind == SPREAD_IN_ONE || spread.width > 0;
    for (size_t i = 0; i < spread.width; i++) {
        may_stay &= ids_overlap(spread.holders[i], allowed);
    }
    if (may_stay) {
        return plan;
    }
    const Properties *properties = &plan->properties;
    bool has_key = properties->has_unique_key && properties->unique_key.count > 0 &&
                   ids_include(allowed, properties->unique_key);
    return send_rows(stager, plan,
                     (Destination){has_key ? properties->unique_key : allowed,
                                   .reason = "its rows have no column to divide them by"});
}
