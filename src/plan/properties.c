/* What is known of each node's output, derived from what is known of its inputs. */
#include "plan/plan.h"

static const Bound NOTHING = {GROWTH_FIXED, 0, 0};
static const Bound ONE_ROW = {GROWTH_FIXED, 1, 0};
static const Bound UNBOUNDED = {GROWTH_UNBOUNDED, 0, 0};

static Bound bound_of_both(Bound left, Bound right, bool multiplies)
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
    own->keeps_input_order = true;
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
    return input->is_table || input->accepts_late || time == NO_COLUMN ||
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

static bool derive_join(Planner *planner, const Plan *plan, Properties *own)
{
    const Properties *left = &plan->inputs[0]->properties;
    const Properties *right = &plan->inputs[1]->properties;
    bool only_grows = left->expiry == EXPIRY_NEVER && right->expiry == EXPIRY_NEVER;
    *own = (Properties){
        .expiry = only_grows ? EXPIRY_NEVER : EXPIRY_ANY,
        .has_transient_rows = !only_grows,
        .size = bound_of_both(left->size, right->size, true),
        .state = bound_of_both(left->size, right->size, false),
    };
    if (!ids_of_plain_columns(planner, plan->keys[0], &own->partition) ||
        !ids_append_all(planner, &own->unique_key, left->unique_key) ||
        !ids_append_all(planner, &own->unique_key, right->unique_key)) {
        return false;
    }
    own->has_unique_key = left->has_unique_key && right->has_unique_key &&
                          ids_include(plan->columns, own->unique_key);
    return true;
}

bool plan_keeps_values(const Plan *plan)
{
    bool rows_leave = plan->inputs[0]->properties.expiry != EXPIRY_NEVER;
    for (size_t i = 0; i < plan->aggregate_count; i++) {
        AggregateKind kind = plan->aggregates[i].kind;
        bool is_extreme = kind == AGGREGATE_MIN || kind == AGGREGATE_MAX;
        if (plan->aggregates[i].is_distinct || (is_extreme && rows_leave)) {
            return true;
        }
    }
    return false;
}

static void derive_aggregate(const Plan *plan, Properties *own)
{
    const Properties *input = &plan->inputs[0]->properties;
    Ids keys = {plan->columns.items, plan->keys[0].count};
    bool only_grows = input->expiry == EXPIRY_NEVER;
    for (size_t i = 0; i < plan->aggregate_count; i++) {
        only_grows &= plan->aggregates[i].keeps_first;
    }
    Bound groups = keys.count == 0 ? ONE_ROW : input->size;
    *own = (Properties){
        .expiry = only_grows ? EXPIRY_NEVER : EXPIRY_ANY,
        .has_transient_rows = !only_grows,
        .has_net_batches = true,
        .has_unique_key = true,
        .unique_key = keys,
        .partition = keys,
        .size = groups,
        .state = plan_keeps_values(plan) ? input->size : groups,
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
        .size = rows,
        .state = rows,
    };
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
    own->expiry = own->expiry == EXPIRY_NEVER ? EXPIRY_NEVER : EXPIRY_ANY;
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
        .size = bound_of_both(left->size, right->size, false),
    };
}

bool plan_derive_properties(Planner *planner, Plan *plan)
{
    Properties *own = &plan->properties;
    *own = plan_input_count(plan->kind) == 0 ? (Properties){0} : plan->inputs[0]->properties;
    own->partition = (Ids){0};
    own->state = NOTHING;

    switch (plan->kind) {
    case PLAN_SCAN:
        return derive_scan(planner, plan, own);
    case PLAN_VALUES:
        own->keeps_input_order = true;
        own->has_unique_key = plan->row_count <= 1;
        own->size = (Bound){GROWTH_FIXED, (int64_t)plan->row_count, 0};
        break;
    case PLAN_FILTER:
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
        derive_aggregate(plan, own);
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
        *own = (Properties){.size = UNBOUNDED,
                            .state = plan->kind == PLAN_RSTREAM ? own->size : NOTHING};
        break;
    }
    return true;
}
