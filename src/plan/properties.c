/* What is known of each node's output, derived from what is known of its inputs. */
#include "plan/plan.h"

#include "plan/comparisons.h"
#include "plan/horizons.h"
#include "plan/model_properties.h"
#include <math.h>

static const Bound NOTHING = {GROWTH_FIXED, 0, 0};
static const Bound ONE_ROW = {GROWTH_FIXED, 1, 0};
static const Bound UNBOUNDED = {GROWTH_UNBOUNDED, 0, 0};

Bound bound_of_both(Bound left, Bound right, bool multiplies)
{
    Bound both = {left.growth > right.growth ? left.growth : right.growth, 0,
                  time_max(left.ticks, right.ticks)};
    bool overflows = multiplies ? __builtin_mul_overflow(left.rows, right.rows, &both.rows)
                                : __builtin_add_overflow(left.rows, right.rows, &both.rows);
    both.rows = overflows ? INT64_MAX : both.rows;
    return both;
}

/* Those of `ids` that an expression merely copies, as the columns that it is copied to. */
static bool follow_copies(Planner *planner, Ids ids, Exprs exprs, Ids columns, Ids *copies)
{
    *copies = (Ids){0};
    for (size_t i = 0; i < ids.count; i++) {
        size_t found = 0;
        while (found < exprs.count && (exprs.items[found]->kind != EXPR_COLUMN ||
                                       exprs.items[found]->column != ids.items[i])) {
            found++;
        }
        if (found < exprs.count && !ids_append(planner, copies, columns.items[found])) {
            return false;
        }
    }
    return true;
}

/* The rows that wait for their input's watermark. */
static Bound bound_of_disorder(const WatermarkRules *order)
{
    if (order->lateness == LATENESS_UNBOUNDED) {
        return UNBOUNDED;
    }
    return (Bound){order->lateness > 0 ? GROWTH_WINDOWED : GROWTH_FIXED, order->slack,
                   order->lateness};
}

static bool derive_scan(Planner *planner, const Plan *plan, Properties *own)
{
    const InputSchema *input = planner->inputs[plan->input];
    own->expiry = input->is_table ? EXPIRY_ANY : EXPIRY_NEVER;
    own->has_transient_rows = input->is_table;
    own->state = input->time_kind == TIME_SYSTEM ? NOTHING : bound_of_disorder(input->order);
    own->keeps_input_order = !input->is_derived || input->counts_in_arrival_order;
    own->estimated_rows =
        input->is_table ? (double)input->estimated_rows : GUESSED_ROWS * GUESSED_ROWS;
    own->estimated_rows = own->estimated_rows > 0 ? own->estimated_rows : GUESSED_ROWS;
    own->size = input->is_table ? (Bound){.growth = GROWTH_TABLE} : UNBOUNDED;

    size_t sequence = input->column_count;
    Ids key = input->is_table ? (Ids){input->key, input->key_count} : (Ids){&sequence, 1};
    own->has_unique_key = key.count > 0 && ids_include(plan->fields, key);
    for (size_t i = 0; own->has_unique_key && i < key.count; i++) {
        size_t position = ids_find(plan->fields, key.items[i]);
        if (!ids_append(planner, &own->unique_key, plan->columns.items[position])) {
            return false;
        }
    }
    size_t time = ids_find(plan->fields, input->time_column);
    return input->is_table || input->has_loose_time || time == NO_COLUMN ||
           ids_append(planner, &own->forward, plan->columns.items[time]);
}

static bool derive_project(Planner *planner, const Plan *plan, Properties *own)
{
    const Properties *input = &plan->inputs[0]->properties;
    if (!follow_copies(planner, input->unique_key, plan->exprs, plan->columns, &own->unique_key) ||
        !follow_copies(planner, input->forward, plan->exprs, plan->columns, &own->forward)) {
        return false;
    }
    own->has_unique_key &= own->unique_key.count == input->unique_key.count;
    Ids copied = {0};
    if (own->has_net_batches && !ids_of_plain_columns(planner, plan->exprs, &copied)) {
        return false;
    }
    own->has_net_batches &= ids_include(copied, plan->inputs[0]->columns);
    for (size_t i = 0; i < plan->exprs.count; i++) {
        if (plan->exprs.items[i]->kind == EXPR_TIME &&
            !ids_append(planner, &own->forward, plan->columns.items[i])) {
            return false;
        }
    }
    return true;
}

/* The lesser of a bound and what the node's retention leaves. */
static Bound retained(const Planner *planner, const Plan *plan, size_t side, Bound bound)
{
    Retention retention = plan_retention(planner, plan, side);
    if (!retention_is_limited(retention) || bound.growth <= GROWTH_WINDOWED) {
        return bound;
    }
    int64_t ahead = 0;
    if (plan->kind == PLAN_JOIN) {
        expr_without_offset(join_port_column(plan, side, retention.column), &ahead);
    }
    int64_t lag = time_min(time_max(time_add(retention.lag, ahead), 0),
                           TIME_LIMIT / retention.ticks_per_unit);
    return (Bound){GROWTH_WINDOWED, 0, (lag + 1) * retention.ticks_per_unit};
}

bool plan_is_unique_on(const Plan *plan, Exprs keys)
{
    const Properties *properties = &plan->properties;
    for (size_t i = 0; i < properties->unique_key.count; i++) {
        bool is_key = false;
        for (size_t j = 0; j < keys.count; j++) {
            is_key |= keys.items[j]->kind == EXPR_COLUMN &&
                      keys.items[j]->column == properties->unique_key.items[i];
        }
        if (!is_key) {
            return false;
        }
    }
    return properties->has_unique_key;
}

/* A side whose rows each meet at most one of the other's keeps its own key. */
static bool derive_join_key(Planner *planner, const Plan *plan, Properties *own)
{
    JoinKind kind = plan->join_kind;
    bool needs[] = {true, kind < JOIN_SEMI && !plan_is_unique_on(plan->inputs[1], plan->keys[1])};
    needs[0] =
        !needs[1] || kind != JOIN_INNER || !plan_is_unique_on(plan->inputs[0], plan->keys[0]);
    own->has_unique_key = kind != JOIN_FULL;
    for (size_t side = 0; side < 2; side++) {
        const Properties *input = &plan->inputs[side]->properties;
        own->has_unique_key &= !needs[side] || input->has_unique_key;
        if (needs[side] && !ids_append_all(planner, &own->unique_key, input->unique_key)) {
            return false;
        }
    }
    own->has_unique_key &= ids_include(plan->columns, own->unique_key);
    return true;
}

static bool derive_join(Planner *planner, const Plan *plan, Properties *own)
{
    const Properties *left = &plan->inputs[0]->properties;
    const Properties *right = &plan->inputs[1]->properties;
    bool only_grows = plan->join_kind == JOIN_INNER && left->expiry == EXPIRY_NEVER &&
                      right->expiry == EXPIRY_NEVER;
    *own = (Properties){
        .expiry = only_grows ? EXPIRY_NEVER : EXPIRY_ANY,
        .has_transient_rows = !only_grows,
        .estimated_rows = left->estimated_rows,
        .size = left->size,
        .state = bound_of_both(retained(planner, plan, 0, left->size),
                               retained(planner, plan, 1, right->size), false),
    };
    if (plan->join_kind < JOIN_SEMI) {
        own->estimated_rows = fmax(left->estimated_rows, right->estimated_rows);
        own->size = bound_of_both(left->size, right->size, true);
    }
    if (plan->join_kind == JOIN_LEFT || plan->join_kind == JOIN_FULL) {
        own->size = bound_of_both(own->size, bound_of_both(left->size, right->size, false), false);
    }
    return ids_of_plain_columns(planner, plan->keys[0], &own->partition) &&
           derive_join_key(planner, plan, own);
}

static bool derive_top(Planner *planner, const Plan *plan, Properties *own)
{
    const Properties *input = &plan->inputs[0]->properties;
    bool is_single = plan->keys[0].count == 0 && !plan->has_ties && plan->end < INT64_MAX;
    Bound kept = is_single && input->expiry == EXPIRY_NEVER ? (Bound){GROWTH_FIXED, plan->end, 0}
                                                            : input->size;
    *own = (Properties){
        .expiry = EXPIRY_ANY,
        .has_transient_rows = true,
        .has_unique_key = input->has_unique_key,
        .unique_key = input->unique_key,
        .estimated_rows =
            is_single ? fmin((double)plan->end, input->estimated_rows) : input->estimated_rows,
        .size = is_single ? (Bound){GROWTH_FIXED, plan->end - plan->start, 0} : input->size,
        .state = retained(planner, plan, 0, kept),
    };
    if (!ids_of_plain_columns(planner, plan->keys[0], &own->partition)) {
        return false;
    }
    if (plan->end - plan->start <= 1 && !plan->has_ties) {
        own->has_unique_key = true;
        own->unique_key = own->partition;
    }
    return true;
}

static bool forgets_rows(const Plan *over)
{
    for (size_t i = 0; i < over->added.count; i++) {
        const OverCall *call = &over->calls[i];
        bool keeps_values =
            call->kind == OVER_AGGREGATE && aggregate_keeps_values(&call->aggregate, EXPIRY_NEVER);
        if (call->frame.start.is_unbounded && (call->kind == OVER_NTH || keeps_values)) {
            return false;
        }
    }
    return over->is_forward && !over->is_irregular;
}

static bool derive_over(Planner *planner, const Plan *plan, Properties *own)
{
    own->expiry = plan->is_forward ? EXPIRY_NEVER : EXPIRY_ANY;
    own->has_transient_rows = !plan->is_forward;
    own->keeps_input_order = false;
    own->has_net_batches = false;
    own->forward = (Ids){0};
    own->state = retained(planner, plan, 0, own->size);
    if (forgets_rows(plan) && plan->keys[0].count == 0) {
        own->state = ONE_ROW;
    }
    return ids_of_plain_columns(planner, plan->keys[0], &own->partition);
}

/* For a timer, and for a node that reads the clock and will come to have one. */
static void derive_timed(Properties *own)
{
    own->expiry = EXPIRY_ANY;
    own->has_transient_rows = true;
    own->keeps_input_order = false;
    own->has_net_batches = false;
    own->forward = (Ids){0};
}

static void derive_timer(const Plan *plan, Properties *own)
{
    own->state = own->size.growth > GROWTH_TIMED ? (Bound){.growth = GROWTH_TIMED} : own->size;
    own->size = plan->timer_mode == TIMER_BEFORE ? own->state : own->size;
}

static void derive_expand(const Plan *plan, Properties *own)
{
    bool has_input = plan->inputs[0]->kind != PLAN_VALUES;
    own->has_unique_key = false;
    own->has_net_batches = false;
    own->estimated_rows *= has_input ? 10 : GUESSED_ROWS;
    own->size.growth = own->size.growth == GROWTH_FIXED ? GROWTH_TABLE : own->size.growth;
}

/* The classic guesses: an equality keeps a tenth, and anything else a third. */
static void derive_filter(const Plan *plan, Properties *own)
{
    for (size_t i = 0; i < plan->exprs.count; i++) {
        const Expr *conjunct = plan->exprs.items[i];
        bool is_equality = expr_is_call(conjunct, "=");
        own->estimated_rows /= is_equality ? 10 : 3;
        for (size_t side = 0; is_equality && side < 2; side++) {
            const Expr *operand = conjunct->operands[side];
            if (conjunct->operands[1 - side]->kind == EXPR_CONSTANT &&
                plan_is_unique_on(plan->inputs[0], (Exprs){&operand, 1})) {
                own->estimated_rows = 1;
            }
        }
    }
    own->estimated_rows = fmax(own->estimated_rows, 1);
}

bool plan_keeps_values(const Plan *plan)
{
    for (size_t i = 0; i < plan->aggregate_count; i++) {
        if (aggregate_keeps_values(&plan->aggregates[i], plan->inputs[0]->properties.expiry)) {
            return true;
        }
    }
    return false;
}

static void derive_aggregate(const Planner *planner, const Plan *plan, Properties *own)
{
    const Properties *input = &plan->inputs[0]->properties;
    Ids keys = {plan->columns.items, plan->keys[0].count};
    bool only_grows = input->expiry == EXPIRY_NEVER;
    for (size_t i = 0; i < plan->aggregate_count; i++) {
        only_grows &= plan->aggregates[i].keeps_first;
    }
    only_grows |= plan->closing.grain > 0;
    Bound groups = keys.count == 0 ? ONE_ROW : input->size;
    *own = (Properties){
        .expiry = only_grows ? EXPIRY_NEVER : EXPIRY_ANY,
        .has_transient_rows = !only_grows,
        .has_net_batches = true,
        .has_unique_key = true,
        .unique_key = keys,
        .partition = keys,
        .estimated_rows = keys.count == 0 ? 1 : ceil(input->estimated_rows / 10),
        .size = groups,
        .state = retained(planner, plan, 0, plan_keeps_values(plan) ? input->size : groups),
    };
}

static void derive_slice(const Plan *plan, Properties *own)
{
    Ids keys = {plan->columns.items, plan->keys[0].count};
    *own = (Properties){
        .partition = keys,
        .size = UNBOUNDED,
        .state = keys.count == 0 ? ONE_ROW : (Bound){GROWTH_WINDOWED, 0, plan->period},
    };
}

/* A period has at most two slices, and the range can reach into one period more. */
static void derive_lifetime(const Plan *plan, Properties *own)
{
    const Plan *input = plan->inputs[0];
    own->expiry = EXPIRY_OLDEST_FIRST;
    own->estimated_rows = GUESSED_ROWS;
    own->keeps_input_order = false;
    own->has_net_batches = false;
    own->size = (Bound){GROWTH_WINDOWED, 0, plan->ticks};
    if (input->kind == PLAN_SLICE && input->keys[0].count == 0) {
        int64_t cuts = plan->ticks % input->period == 0 ? 1 : 2;
        own->size = (Bound){GROWTH_FIXED, (plan->ticks / input->period + 1) * cuts, 0};
    }
    own->state = own->size;
}

static bool derive_rank(Planner *planner, const Plan *plan, Properties *own)
{
    bool has_keys = plan->keys[0].count > 0;
    Bound rows = {GROWTH_FIXED, plan->rows, 0};
    if (has_keys) {
        rows = plan->ticks > 0 ? (Bound){GROWTH_WINDOWED, 0, plan->ticks} : UNBOUNDED;
    }
    *own = (Properties){
        .expiry = has_keys ? EXPIRY_ANY : EXPIRY_OLDEST_FIRST,
        .has_transient_rows = true,
        .estimated_rows = has_keys ? GUESSED_ROWS : (double)plan->rows,
        .size = rows,
        .state = rows,
    };
    if (has_keys && retention_is_limited(plan->retention)) {
        own->size = (Bound){.growth = GROWTH_TIMED};
        own->state = own->size;
    }
    if (plan->slide > 1) {
        own->state = has_keys ? UNBOUNDED : bound_of_both(rows, rows, false);
    }
    if (!ids_of_plain_columns(planner, plan->keys[0], &own->partition)) {
        return false;
    }
    own->unique_key = own->partition;
    own->has_unique_key = plan->rows == 1 && own->partition.count == plan->keys[0].count &&
                          ids_include(plan->columns, own->partition);
    return true;
}

static void derive_net(const Plan *plan, Properties *own)
{
    if (!plan->only_delays) {
        own->expiry = own->expiry == EXPIRY_NEVER || plan->only_grows ? EXPIRY_NEVER : EXPIRY_ANY;
    }
    own->has_transient_rows = false;
    own->keeps_input_order &= !plan->waits_for_close && plan->order.count == 0;
    own->forward = (Ids){0};
    if (plan->period > 0) {
        own->state = own->size.growth == GROWTH_FIXED ? bound_of_both(own->size, own->size, false)
                                                      : (Bound){GROWTH_WINDOWED, 0, plan->period};
    }
}

static void derive_union(const Plan *plan, Properties *own)
{
    const Properties *left = &plan->inputs[0]->properties;
    const Properties *right = &plan->inputs[1]->properties;
    bool only_grows = left->expiry == EXPIRY_NEVER && right->expiry == EXPIRY_NEVER;
    *own = (Properties){
        .expiry = only_grows ? EXPIRY_NEVER : EXPIRY_ANY,
        .has_transient_rows = left->has_transient_rows || right->has_transient_rows,
        .keeps_input_order = plan->is_ordered,
        .estimated_rows = left->estimated_rows + right->estimated_rows,
        .size = bound_of_both(left->size, right->size, false),
    };
}

/* The rows of an instant come sender by sender, in batches that are cut anew. */
static void derive_exchange(Properties *own)
{
    own->expiry = own->expiry == EXPIRY_NEVER ? EXPIRY_NEVER : EXPIRY_ANY;
    own->has_net_batches = false;
}

static bool derive_by_kind(Planner *planner, const Plan *plan, Properties *own)
{
    *own = plan_input_count(plan->kind) == 0 ? (Properties){0} : plan->inputs[0]->properties;
    own->partition = (Ids){0};
    own->state = NOTHING;

    switch (plan->kind) {
    case PLAN_SCAN:
        return derive_scan(planner, plan, own);
    case PLAN_VALUES:
        own->keeps_input_order = true;
        own->has_unique_key = plan->row_count <= 1;
        own->estimated_rows = (double)plan->row_count;
        own->size = (Bound){GROWTH_FIXED, (int64_t)plan->row_count, 0};
        break;
    case PLAN_TICK:
        *own = (Properties){
            .keeps_input_order = true, .estimated_rows = GUESSED_ROWS, .size = UNBOUNDED};
        break;
    case PLAN_FILTER:
        derive_filter(plan, own);
        break;
    case PLAN_EXPAND:
        derive_expand(plan, own);
        break;
    case PLAN_TOP:
        return derive_top(planner, plan, own);
    case PLAN_OVER:
        return derive_over(planner, plan, own);
    case PLAN_TIMER:
        derive_timer(plan, own);
        break;
    case PLAN_PROJECT:
        return derive_project(planner, plan, own);
    case PLAN_REPEAT:
        own->has_unique_key = false;
        own->has_net_batches = false;
        break;
    case PLAN_UNION:
        derive_union(plan, own);
        break;
    case PLAN_JOIN:
        return derive_join(planner, plan, own);
    case PLAN_AGGREGATE:
        derive_aggregate(planner, plan, own);
        break;
    case PLAN_SLICE:
        derive_slice(plan, own);
        break;
    case PLAN_LIFETIME:
        derive_lifetime(plan, own);
        break;
    case PLAN_RANK:
        return derive_rank(planner, plan, own);
    case PLAN_NET:
        derive_net(plan, own);
        break;
    case PLAN_ISTREAM:
    case PLAN_DSTREAM:
    case PLAN_RSTREAM:
        *own = (Properties){.estimated_rows = own->estimated_rows,
                            .keeps_input_order =
                                plan->kind == PLAN_ISTREAM && plan->inputs[0]->order.count > 0,
                            .size = UNBOUNDED,
                            .state = plan->kind == PLAN_RSTREAM ? own->size : NOTHING};
        break;
    case PLAN_EXCHANGE:
        derive_exchange(own);
        break;
    default:
        return derive_model_properties(planner, plan, own);
    }
    return true;
}

bool plan_derive_properties(Planner *planner, Plan *plan)
{
    Properties *own = &plan->properties;
    if (!derive_by_kind(planner, plan, own)) {
        return false;
    }
    if (plan_reads_clock(plan)) {
        derive_timed(own);
    }
    return derive_horizons(planner, plan, &own->horizons);
}
