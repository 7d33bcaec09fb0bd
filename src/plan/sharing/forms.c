#include "plan/sharing/forms.h"

#include <assert.h>

#include "plan/rewrite/rewrite.h"
#include "plan/sharing/bounds.h"

enum {
    SAFE_DIGITS = 28, /* ten fewer than a sum has */
};

enum {
    MOST_NODES = 512,
};

/* The making of one node's form, which starts as that of its first input. */
typedef struct Former {
    const Planner *planner;
    Arena *arena;
    const Node *node;
    const Plan *plan;
    const Plan *ports[2];
    Form inputs[2];
    Form *form;
} Former;

Digest form_of_rows(const Form *form)
{
    Digest conditions = 0;
    for (size_t i = 0; i < form->condition_count; i++) {
        conditions += form->conditions[i].digest;
    }
    return digest_add(digest_add(form->rows, conditions),
                      2 * (uint64_t)form->period + form->is_early);
}

/* For a node that its input's period does not commute with. */
static void settle_period(Form *form)
{
    if (form->period > 0) {
        form->rows = digest_add(form->rows, 2 * (uint64_t)form->period + form->is_early);
    }
    form->period = 0;
    form->is_early = false;
}

/* For one that nothing commutes with. */
static void settle(Form *form)
{
    form->rows = form_of_rows(form);
    form->period = 0;
    form->is_early = false;
    form->conditions = NULL;
    form->condition_count = 0;
}

static void make_new_rows(Former *former, Digest traits)
{
    Form *form = former->form;
    form->rows = digest_add(digest_add(form->rows, former->plan->kind), traits);
    form->family = digest_add(form->family, former->plan->kind);
    form->height++;
}

static Meanings meanings_of(const Form *form)
{
    return (Meanings){form->seed, form->columns, .time = form->rows};
}

static bool allocate_columns(Former *former)
{
    former->form->columns =
        arena_allocate(former->arena, former->node->output.count * sizeof(Digest));
    return former->form->columns != NULL;
}

static Digest digest_with_risk(Form *form, const Meanings *meanings, const Expr *expr)
{
    Digest digest = digest_expr(meanings, expr);
    form->risks += expr->can_fail ? digest : 0;
    return digest;
}

/* The list is made anew for each node, since the form below may have the same. */
static bool add_condition(Former *former, Condition condition)
{
    Form *form = former->form;
    Meanings meanings = {form->seed, condition.columns, .time = form->rows};
    condition.digest = digest_expr(&meanings, condition.expr);
    for (size_t i = 0; i < form->condition_count; i++) {
        if (form->conditions[i].digest == condition.digest) {
            return true;
        }
    }
    return arena_append(former->arena, &form->conditions, &form->condition_count, &condition,
                        sizeof condition);
}

static void forget_conditions(Form *form)
{
    form->conditions = NULL;
    form->condition_count = 0;
}

/* The number of its columns tells `_seq` from a column that was added in its place. */
/* `_seq` follows the declared columns, and stays the same when one is added. */
static bool form_scan(Former *former)
{
    Form *form = former->form;
    const InputSchema *input = former->planner->inputs[former->node->input];
    form->family = digest_add(form->seed, (uintptr_t)input);
    form->rows = form->family;
    bool is_done = allocate_columns(former);
    for (size_t i = 0; is_done && i < former->node->output.count; i++) {
        size_t field = former->plan->fields.items[i];
        form->columns[i] = digest_add(
            form->rows, field < input->column_count ? field : ~(field - input->column_count));
    }
    return is_done;
}

static bool form_filter(Former *former)
{
    Form *form = former->form;
    const FilterSpec *spec = former->node->spec;
    Exprs conjuncts = conjuncts_of(&spec->condition);
    bool is_timeless = plan_is_timeless(former->plan);
    if (!is_timeless) {
        settle_period(form);
    }
    Meanings meanings = meanings_of(form);
    const Form *input = &former->inputs[0];
    forget_conditions(form);
    bool is_done = true;
    for (size_t i = 0; is_done && i < input->condition_count; i++) {
        is_done = add_condition(former, input->conditions[i]);
    }
    for (size_t i = 0; is_done && i < conjuncts.count; i++) {
        digest_with_risk(form, &meanings, conjuncts.items[i]);
        is_done = add_condition(
            former,
            (Condition){.expr = conjuncts.items[i], form->columns, former->node->output.count});
    }
    if (!is_timeless) {
        settle(form);
    }
    return is_done;
}

static bool form_project(Former *former)
{
    Form *form = former->form;
    const Expr *const *exprs = former->node->spec;
    if (!plan_is_timeless(former->plan)) {
        settle_period(form);
    }
    Meanings meanings = meanings_of(form);
    bool is_done = allocate_columns(former);
    for (size_t i = 0; is_done && i < former->node->output.count; i++) {
        form->columns[i] = digest_with_risk(form, &meanings, exprs[i]);
    }
    return is_done;
}

static bool form_rank(Former *former)
{
    Form *form = former->form;
    const RankSpec *spec = former->node->spec;
    Digest traits = digest_add(digest_add(spec->rows, spec->slide), spec->lifetime_ticks);
    Digest keys = 0;
    for (size_t i = 0; i < spec->key_count; i++) {
        keys += form->columns[i];
    }
    settle(form);
    make_new_rows(former, digest_add(traits, keys));
    form->columns += spec->key_count;
    form->is_shareable = !retention_is_limited(former->plan->retention);
    return true;
}

static void coarsen(Former *former)
{
    Form *form = former->form;
    if (form->period > 0 && former->plan->period % form->period != 0) {
        settle_period(form);
    }
    form->period = former->plan->period;
    form->is_early = false;
}

typedef struct KeyList {
    const Condition *condition;
    const Digest *keys;
    size_t count;
} KeyList;

static bool is_key(void *context, size_t column)
{
    const KeyList *list = context;
    size_t i = 0;
    while (i < list->count && list->keys[i] != list->condition->columns[column]) {
        i++;
    }
    return i < list->count;
}

/* A condition on the keys commutes with grouping, unless it could keep a window from closing. */
static bool lift_past_keys(Former *former, size_t key_count, Digest *others)
{
    const Form *input = &former->inputs[0];
    bool is_done = true;
    forget_conditions(former->form);
    for (size_t i = 0; is_done && i < input->condition_count; i++) {
        const Condition *condition = &input->conditions[i];
        KeyList list = {condition, former->form->columns, key_count};
        if (key_count > 0 && former->plan->closing.grain == 0 &&
            expr_all_columns(condition->expr, is_key, &list)) {
            is_done = add_condition(former, *condition);
        } else {
            *others += condition->digest;
        }
    }
    return is_done;
}

static Digest digest_lifespan(const Former *former)
{
    const Plan *plan = former->plan;
    const Digest *columns = former->form->columns;
    size_t retained = ids_find(plan->columns, plan->retention.column);
    Digest digest = plan->keeps_empty_group;
    if (retention_is_limited(plan->retention)) {
        digest = digest_add(digest_add(digest, retained == NO_COLUMN ? 0 : columns[retained]),
                            plan->retention.lag);
    }
    if (plan->closing.grain > 0) {
        digest = digest_add(digest_add(digest, columns[plan->closing.key]), plan->closing.offset);
    }
    return digest;
}

/* A slice's cuts are left out: above the merge of its results, only window and period matter. */
bool aggregate_can_overflow(const Aggregate *aggregate)
{
    if (aggregate->kind != AGGREGATE_SUM || aggregate->merges_parts) {
        return false;
    }
    Type type = aggregate->argument->type;
    return type.kind == TYPE_INTERVAL ||
           (type.kind == TYPE_DECIMAL && (type.precision == 0 || type.precision > SAFE_DIGITS));
}

static bool form_grouping(Former *former, const GroupingSpec *spec)
{
    Form *form = former->form;
    if (!plan_is_timeless(former->plan) || (form->is_early && former->plan->keeps_empty_group)) {
        settle_period(form);
    }
    form->is_early |= form->period > 0 && former->plan->keeps_empty_group;
    Meanings meanings = meanings_of(form);
    Digest traits = 0;
    if (!allocate_columns(former)) {
        return false;
    }
    for (size_t i = 0; i < spec->key_count; i++) {
        form->columns[i] = digest_with_risk(form, &meanings, spec->keys[i]);
        traits += digest_add(form->columns[i], 0);
    }
    for (size_t i = 0; i < spec->aggregate_count; i++) {
        const Aggregate *aggregate = &spec->aggregates[i];
        form->columns[spec->key_count + i] =
            digest_add(digest_aggregate(&meanings, aggregate), form->family);
        if (aggregate->argument != NULL) {
            digest_with_risk(form, &meanings, aggregate->argument);
        }
        form->risks += aggregate_can_overflow(aggregate) ? form->columns[spec->key_count + i] : 0;
    }
    form->is_sliced = former->plan->kind == PLAN_SLICE;
    bool is_done = lift_past_keys(former, spec->key_count, &traits);
    make_new_rows(former, digest_add(traits, digest_lifespan(former)));
    return is_done;
}

static const Digest *mark_columns(Former *former, const Digest *columns, size_t count, Digest mark)
{
    Digest *marked = arena_allocate(former->arena, count * sizeof *marked);
    for (size_t i = 0; marked != NULL && i < count; i++) {
        marked[i] = digest_add(columns[i], mark);
    }
    return marked;
}

/* What tells the columns of the two sides apart. Only a tie goes by their order. */
static void mark_sides(const Former *former, Digest marks[2])
{
    const JoinSpec *spec = former->node->spec;
    for (size_t side = 0; side < 2; side++) {
        const Form *input = &former->inputs[side];
        Digest keys = 0;
        assert(input->columns != NULL);
        for (size_t i = 0; i < spec->key_count + spec->inequality_count; i++) {
            keys += input->columns[i];
        }
        marks[side] = digest_add(input->rows, keys);
    }
    marks[1] = digest_add(marks[1], marks[0] == marks[1]);
    marks[0] = digest_add(marks[0], 0);
}

static Digest digest_links(const JoinSpec *spec, const Digest *const ports[2])
{
    Digest links = 0;
    for (size_t i = 0; i < spec->key_count; i++) {
        links += digest_add(ports[0][i] + ports[1][i], i < spec->strict_key_count);
    }
    for (size_t i = 0; i < spec->inequality_count; i++) {
        Inequality inequality = spec->inequalities[i];
        size_t column = spec->key_count + i;
        links += digest_add(
            digest_add(ports[!inequality.is_less][column], ports[inequality.is_less][column]),
            2U + inequality.allows_equal);
    }
    return links;
}

static bool lift_side(Former *former, size_t side, Digest mark)
{
    const Form *input = &former->inputs[side];
    for (size_t i = 0; i < input->condition_count; i++) {
        Condition condition = input->conditions[i];
        condition.columns = mark_columns(former, condition.columns, condition.column_count, mark);
        if (condition.columns == NULL || !add_condition(former, condition)) {
            return false;
        }
    }
    return true;
}

static bool form_inner_join(Former *former)
{
    Form *form = former->form;
    Form *inputs = former->inputs;
    const JoinSpec *spec = former->node->spec;
    if (inputs[0].period != inputs[1].period || inputs[0].is_early || inputs[1].is_early) {
        settle_period(&inputs[0]);
        settle_period(&inputs[1]);
    }
    Digest marks[2];
    const Digest *ports[2];
    mark_sides(former, marks);
    forget_conditions(form);
    if (!allocate_columns(former)) {
        return false;
    }
    for (size_t side = 0, next = 0; side < 2; side++) {
        ports[side] = mark_columns(former, inputs[side].columns, former->node->ports[side].count,
                                   marks[side]);
        if (ports[side] == NULL || !lift_side(former, side, marks[side])) {
            return false;
        }
        for (size_t i = 0; i < spec->sides[side].output_count; i++) {
            form->columns[next++] = ports[side][spec->key_count + spec->inequality_count + i];
        }
    }
    form->period = inputs[0].period;
    form->is_early = false;
    form->rows = marks[0] + marks[1];
    make_new_rows(former, digest_links(spec, ports));
    return true;
}

/* Nothing commutes with it, and its rows may depend on all its inputs' columns, in their order. */
static bool form_any(Former *former)
{
    Form *form = former->form;
    Planner lists = {.arena = former->arena};
    Ids ids = {0};
    Digest *columns = NULL;
    size_t count = 0;
    form->rows = form->seed;
    for (size_t side = 0; side < 2 && former->ports[side] != NULL; side++) {
        const Form *input = &former->inputs[side];
        form->rows = digest_add(form->rows, form_of_rows(input));
        for (size_t i = 0; i < former->node->ports[side].count; i++) {
            Digest column = digest_add(input->columns[i], side);
            form->rows = digest_add(form->rows, column);
            if (!ids_append(&lists, &ids, former->ports[side]->columns.items[i]) ||
                !arena_append(former->arena, &columns, &count, &column, sizeof column)) {
                return false;
            }
        }
    }
    Meanings meanings = {form->seed, columns, &ids, form->rows};
    form->period = 0;
    form->is_early = false;
    forget_conditions(form);
    make_new_rows(former, digest_plan(&meanings, former->planner, former->plan));
    form->family = form->rows;
    form->risks += plan_can_fail(former->plan, 0) ? form->rows : 0;
    bool is_done = allocate_columns(former);
    for (size_t i = 0; is_done && i < former->node->output.count; i++) {
        size_t source = former->plan->kind == PLAN_UNION
                            ? NO_COLUMN
                            : ids_find(ids, former->plan->columns.items[i]);
        form->columns[i] = digest_add(form->rows, source != NO_COLUMN ? source : ~i);
    }
    return is_done;
}

static bool form_by_kind(Former *former)
{
    const Plan *plan = former->plan;
    switch (plan->kind) {
    case PLAN_SCAN:
        return form_scan(former);
    case PLAN_FILTER:
        return form_filter(former);
    case PLAN_PROJECT:
        return form_project(former);
    case PLAN_LIFETIME:
        settle_period(former->form);
        make_new_rows(former, plan->ticks);
        return true;
    case PLAN_RANK:
        return form_rank(former);
    case PLAN_AGGREGATE:
        return form_grouping(former, &((const AggregateSpec *)former->node->spec)->grouping);
    case PLAN_SLICE:
        return form_grouping(former, &((const SliceSpec *)former->node->spec)->grouping);
    case PLAN_JOIN:
        return plan->join_kind == JOIN_INNER ? form_inner_join(former) : form_any(former);
    case PLAN_NET:
        if (plan->period == 0 || plan->order.count > 0 || plan->own_inputs.count > 0) {
            return form_any(former);
        }
        coarsen(former);
        return true;
    default:
        return form_any(former);
    }
}

/* These depend on more of their query than their inputs, or make rows faster than a log should. */
static bool is_tied_to_its_query(const Plan *plan)
{
    return plan->kind == PLAN_PASSES || plan->kind == PLAN_TICK || plan->kind == PLAN_RECALL ||
           plan->kind >= PLAN_RSTREAM || plan_find_volatile(plan) != NULL;
}

static bool make_form(const QueryPlan *plan, Form *forms, size_t index, Digest seed)
{
    const Node *node = &plan->blueprint.nodes[index];
    Form *form = &forms[index];
    Former former = {&plan->planner, plan->planner.arena, node, node->origin, .form = form};
    *form = (Form){.is_shareable = true, .first_node = index, .seed = seed};
    for (size_t side = 0; side < 2 && node->producers[side] != NO_NODE; side++) {
        const Form *input = &forms[node->producers[side]];
        former.inputs[side] = *input;
        former.ports[side] = plan->blueprint.nodes[node->producers[side]].origin;
        if (side == 0) {
            *form = *input;
            continue;
        }
        form->is_shareable &= input->is_shareable;
        form->is_sliced |= input->is_sliced;
        form->height = input->height > form->height ? input->height : form->height;
        form->family += input->family;
        form->risks += input->risks;
    }
    form->is_shareable &= !is_tied_to_its_query(former.plan);
    return !form->is_shareable || form_by_kind(&former);
}

/* Epochs, loops and ORIGINAL all make the steps of a query its own. */
static bool can_share_steps(const QueryPlan *plan)
{
    const Planner *planner = &plan->planner;
    bool can = plan->blueprint.count <= MOST_NODES && planner->watch_count == 0 &&
               planner->first_stamp == TIME_NEVER;
    for (size_t i = 0; can && i < planner->input_count; i++) {
        can = planner->inputs[i]->feeder == NULL;
    }
    for (size_t i = 0; can && i < plan->blueprint.count; i++) {
        can = !((const Plan *)plan->blueprint.nodes[i].origin)->counts_epochs;
    }
    return can;
}

bool plan_make_forms(QueryPlan *plan, Digest seed)
{
    if (plan->forms != NULL || !can_share_steps(plan)) {
        return true;
    }
    Form *forms = arena_allocate(plan->planner.arena, plan->blueprint.count * sizeof *forms);
    bool is_done = forms != NULL;
    for (size_t i = 0; is_done && i < plan->blueprint.count; i++) {
        is_done = make_form(plan, forms, i, seed);
    }
    plan->forms = is_done ? forms : NULL;
    return is_done;
}

bool node_is_row_step(const Node *node)
{
    const Plan *plan = node->origin;
    return (plan->kind == PLAN_FILTER || plan->kind == PLAN_PROJECT) && plan_is_timeless(plan);
}

int64_t subplan_period_above(Subplan subplan)
{
    do {
        subplan.node = subplan_node(subplan)->consumer;
    } while (subplan.node != NO_NODE && node_is_row_step(subplan_node(subplan)));
    bool coarsens = subplan.node != NO_NODE && subplan_node(subplan)->class == &NET_OPERATOR;
    return coarsens ? subplan_origin(subplan)->period : 0;
}
