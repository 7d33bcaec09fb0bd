/*
 * Decorrelation, after Neumann and Kemper's "Unnesting Arbitrary Queries".
 *
 * A subquery that reads outer columns is computed for all their distinct values at once: its
 * domain. The join with the domain is pushed down through the subquery, adding those columns to the
 * keys of each operator on the way, until what is below no longer reads them. Where equalities tie
 * each of them to an inner expression, that stands in for the domain, and no join is left.
 */
#include "plan/bind/binder.h"

#include "plan/comparisons.h"
#include "plan/rewrite/rewrite.h"

enum {
    LARGEST_REPEATED_PLAN = 200, /* operators */
};

typedef struct Unnesting {
    Planner *planner;
    const Plan *source; /* has the outer columns */
    Ids outer;
} Unnesting;

/* `own` gets a column of the result for each outer column. */
static const Plan *unnest(const Unnesting *unnesting, const Plan *plan, bool may_overreach,
                          Ids *own);

bool find_outer_columns(Planner *planner, const Plan *plan, Ids candidates, Ids *outer)
{
    Ids free = {0};
    *outer = (Ids){0};
    bool is_done = plan_add_free_columns(planner, plan, &free);
    for (size_t i = 0; is_done && i < free.count; i++) {
        is_done = ids_find(candidates, free.items[i]) == NO_COLUMN ||
                  ids_append(planner, outer, free.items[i]);
    }
    return is_done;
}

static bool is_correlated(const Unnesting *unnesting, const Plan *plan, bool *answer)
{
    Ids read;
    bool is_done = find_outer_columns(unnesting->planner, plan, unnesting->outer, &read);
    *answer = read.count > 0;
    return is_done;
}

/* Values are told apart by identity here, since a subquery can tell '1 day' from '24 hours'. */
static const Plan *plan_domain(const Unnesting *unnesting, Ids *own)
{
    Plan node = {.kind = PLAN_AGGREGATE, .inputs = {unnesting->source}};
    bool is_done = plan_group_by_columns(unnesting->planner, &node, unnesting->outer);
    *own = node.columns;
    return is_done ? plan_make(unnesting->planner, node) : NULL;
}

static bool match_columns(Planner *planner, Ids left, Ids right, Exprs *conjuncts)
{
    for (size_t i = 0; i < left.count; i++) {
        const Expr *test =
            expr_is_identical(planner_builder(planner), planner_column(planner, left.items[i]),
                              planner_column(planner, right.items[i]));
        if (!exprs_append(planner, conjuncts, test)) {
            return false;
        }
    }
    return true;
}

static bool read_own_columns(const Unnesting *unnesting, Plan *node, Ids own)
{
    Exprs values;
    return planner_columns(unnesting->planner, own, &values) &&
           plan_replace_columns(unnesting->planner, node, unnesting->outer, values);
}

/* An inner expression that equals the outer column only where it is identical to it. */
static const Expr *find_stand_in(const Plan *filter, size_t outer)
{
    for (size_t i = 0; i < filter->exprs.count; i++) {
        const Expr *conjunct = filter->exprs.items[i];
        for (size_t side = 0; expr_is_call(conjunct, "=") && side < 2; side++) {
            const Expr *column = conjunct->operands[side];
            const Expr *inner = conjunct->operands[1 - side];
            if (column->kind == EXPR_COLUMN && column->column == outer &&
                types_are_alike(column->type, inner->type) && inner->type.kind != TYPE_INTERVAL &&
                !inner->can_fail && !inner->reads_clock &&
                expr_reads_only(inner, filter->columns)) {
                return inner;
            }
        }
    }
    return NULL;
}

static bool has_stand_ins(const Unnesting *unnesting, const Plan *plan)
{
    for (size_t i = 0; i < unnesting->outer.count; i++) {
        if (plan->kind != PLAN_FILTER || find_stand_in(plan, unnesting->outer.items[i]) == NULL) {
            return false;
        }
    }
    return rule_applies(unnesting->planner, RULE_CORRELATION_KEYS);
}

/* Each equality comes to compare a column with itself, which still drops the NULLs. */
static const Plan *use_stand_ins(const Unnesting *unnesting, const Plan *filter, Ids *own)
{
    Planner *planner = unnesting->planner;
    Extension extension = {.input = filter->inputs[0]};
    *own = (Ids){0};
    for (size_t i = 0; i < unnesting->outer.count; i++) {
        size_t id;
        if (!extension_add(planner, &extension, find_stand_in(filter, unnesting->outer.items[i]),
                           "key", &id) ||
            !ids_append(planner, own, id)) {
            return NULL;
        }
    }
    Plan node = *filter;
    node.inputs[0] = extension_finish(planner, &extension);
    return read_own_columns(unnesting, &node, *own) ? plan_make(planner, node) : NULL;
}

bool prepend_columns(Planner *planner, Ids own, Ids *columns, Exprs *exprs)
{
    Ids missing = {0};
    Exprs all_exprs;
    for (size_t i = 0; i < own.count; i++) {
        if ((columns == NULL || ids_find(*columns, own.items[i]) == NO_COLUMN) &&
            !ids_add(planner, &missing, own.items[i])) {
            return false;
        }
    }
    if (!planner_columns(planner, missing, &all_exprs) ||
        (exprs != NULL && !exprs_append_all(planner, &all_exprs, *exprs)) ||
        (columns != NULL && !ids_append_all(planner, &missing, *columns))) {
        return false;
    }
    *(exprs != NULL ? exprs : &all_exprs) = all_exprs;
    *(columns != NULL ? columns : &missing) = missing;
    return true;
}

/* The node may give one of its input's ids another value, so the domain's columns get new ones. */
static bool copy_own_columns(Planner *planner, Plan *node, Exprs *exprs, Ids *own)
{
    Plan copies = {0};
    if (!plan_group_by_columns(planner, &copies, *own)) {
        return false;
    }
    *own = (Ids){copies.columns.items, own->count};
    bool is_done = exprs_append_all(planner, &copies.keys[0], *exprs) &&
                   ids_append_all(planner, &copies.columns, node->columns);
    *exprs = copies.keys[0];
    node->columns = copies.columns;
    return is_done;
}

const Expr *fill_empty_results(Planner *planner, const Plan *aggregate, const Expr *expr)
{
    ExprBuilder builder = planner_builder(planner);
    Ids results = {aggregate->columns.items + aggregate->keys[0].count, aggregate->aggregate_count};
    Exprs filled = {0};
    for (size_t i = 0; i < results.count; i++) {
        Value empty = aggregate_empty_result(&aggregate->aggregates[i]);
        const Expr *choices[] = {
            planner_column(planner, results.items[i]),
            expr_constant(builder, planner->column_types[results.items[i]], empty)};
        if (!exprs_append(planner, &filled,
                          empty.is_null ? choices[0] : expr_coalesce(builder, choices, 2))) {
            return NULL;
        }
    }
    return replace_columns(planner, expr, results, filled);
}

/* Without GROUP BY, each value of the domain has a row even if it has no group. */
static const Plan *restore_empty_groups(const Unnesting *unnesting, const Plan *original,
                                        const Plan *grouped, Ids *own)
{
    Planner *planner = unnesting->planner;
    Ids keys = *own;
    Exprs conjuncts = {0};
    const Plan *domain = plan_domain(unnesting, own);
    Plan node = {.kind = PLAN_PROJECT};
    bool is_done = domain != NULL && match_columns(planner, *own, keys, &conjuncts) &&
                   ids_append_all(planner, &node.columns, *own) &&
                   planner_columns(planner, *own, &node.exprs);
    for (size_t i = 0; is_done && i < original->columns.count; i++) {
        size_t id = original->columns.items[i];
        is_done = ids_append(planner, &node.columns, id) &&
                  exprs_append(planner, &node.exprs,
                               fill_empty_results(planner, original, planner_column(planner, id)));
    }
    node.inputs[0] = is_done ? plan_join(planner, JOIN_LEFT, domain, grouped, conjuncts) : NULL;
    return plan_make(planner, node);
}

static const Plan *unnest_step(const Unnesting *unnesting, const Plan *plan, bool may_overreach,
                               Ids *own)
{
    Planner *planner = unnesting->planner;
    Plan node = *plan;
    node.inputs[0] = unnest(unnesting, plan->inputs[0], may_overreach, own);
    node.keeps_empty_group = false;
    node.is_forward = false;
    node.waits_for_close = false;
    node.retention = (Retention){0};
    bool is_done = node.inputs[0] != NULL && read_own_columns(unnesting, &node, *own);
    if (is_done && (plan->kind == PLAN_PROJECT || plan->kind == PLAN_AGGREGATE)) {
        is_done = copy_own_columns(planner, &node,
                                   plan->kind == PLAN_PROJECT ? &node.exprs : &node.keys[0], own);
    } else if (is_done && (plan->kind == PLAN_TOP || plan->kind == PLAN_OVER)) {
        is_done = prepend_columns(planner, *own, NULL, &node.keys[0]);
    } else if (is_done && plan->kind == PLAN_REPEAT) {
        is_done = prepend_columns(planner, *own, &node.columns, NULL);
    }
    const Plan *made = is_done ? plan_make(planner, node) : NULL;
    return made != NULL && plan->keeps_empty_group
               ? restore_empty_groups(unnesting, plan, made, own)
               : made;
}

static const Plan *unnest_union(const Unnesting *unnesting, const Plan *plan, bool may_overreach,
                                Ids *own)
{
    Planner *planner = unnesting->planner;
    Plan node = {.kind = PLAN_UNION};
    for (size_t side = 0; side < 2; side++) {
        Ids arm_own;
        node.inputs[side] = unnest(unnesting, plan->inputs[side], may_overreach, &arm_own);
        if (node.inputs[side] == NULL || !ids_append_all(planner, &node.arms[side], arm_own) ||
            !ids_append_all(planner, &node.arms[side], plan->arms[side])) {
            return NULL;
        }
    }
    for (size_t i = 0; i < unnesting->outer.count; i++) {
        size_t id = unnesting->outer.items[i];
        if (!planner_add_column(planner, planner->column_names[id], planner->column_types[id],
                                &node.columns)) {
            return NULL;
        }
    }
    *own = node.columns;
    return ids_append_all(planner, &node.columns, plan->columns) ? plan_make(planner, node) : NULL;
}

static const Plan *unnest_values(const Unnesting *unnesting, const Plan *plan, Ids *own)
{
    Planner *planner = unnesting->planner;
    size_t width = plan->columns.count;
    const Plan **rows = arena_allocate(planner->arena, plan->row_count * sizeof(Plan *));
    for (size_t i = 0; rows != NULL && i < plan->row_count; i++) {
        rows[i] = plan_make(planner, (Plan){.kind = PLAN_PROJECT,
                                            .inputs = {plan_unit(planner)},
                                            .columns = plan->columns,
                                            .exprs = {plan->exprs.items + i * width, width}});
    }
    const Plan *all =
        rows == NULL ? NULL : plan_union_all(planner, rows, plan->row_count, plan->columns);
    return all == NULL ? NULL : unnest(unnesting, all, false, own);
}

/* A row of a full join has the domain's values on whichever side it has. */
static const Plan *merge_own_columns(Planner *planner, const Plan *join, const Ids sides[2],
                                     Ids *own)
{
    Extension extension = {.input = join};
    *own = (Ids){0};
    for (size_t i = 0; i < sides[0].count; i++) {
        const Expr *both[] = {planner_column(planner, sides[0].items[i]),
                              planner_column(planner, sides[1].items[i])};
        size_t id;
        if (!extension_add(planner, &extension, expr_coalesce(planner_builder(planner), both, 2),
                           "key", &id) ||
            !ids_append(planner, own, id)) {
            return NULL;
        }
    }
    return extension_finish(planner, &extension);
}

static const Plan *unnest_join(const Unnesting *unnesting, const Plan *plan, bool may_overreach,
                               Ids *own)
{
    Planner *planner = unnesting->planner;
    JoinKind kind = plan->join_kind;
    bool takes_domain[2];
    if (!is_correlated(unnesting, plan->inputs[0], &takes_domain[0]) ||
        !is_correlated(unnesting, plan->inputs[1], &takes_domain[1])) {
        return NULL;
    }
    takes_domain[0] |= kind != JOIN_INNER;
    takes_domain[1] |= kind == JOIN_FULL;
    Plan node = *plan;
    Ids sides[2] = {{0}, {0}};
    for (size_t side = 0; side < 2; side++) {
        node.inputs[side] = takes_domain[side]
                                ? unnest(unnesting, plan->inputs[side], may_overreach, &sides[side])
                                : plan->inputs[side];
        if (node.inputs[side] == NULL) {
            return NULL;
        }
    }
    *own = sides[!takes_domain[0]];
    if (!read_own_columns(unnesting, &node, *own) ||
        (takes_domain[0] && takes_domain[1] &&
         !match_columns(planner, sides[0], sides[1], &node.exprs))) {
        return NULL;
    }
    const Plan *join = kind == JOIN_INNER
                           ? plan_join(planner, kind, node.inputs[0], node.inputs[1], node.exprs)
                           : plan_whole_join(planner, node);
    return kind == JOIN_FULL ? merge_own_columns(planner, join, sides, own) : join;
}

/* The domain joins the left side, where the moment is. */
static const Plan *unnest_asof(const Unnesting *unnesting, const Plan *plan, bool may_overreach,
                               Ids *own)
{
    Plan node = *plan;
    node.inputs[0] = unnest(unnesting, plan->inputs[0], may_overreach, own);
    return node.inputs[0] != NULL && read_own_columns(unnesting, &node, *own)
               ? plan_whole_asof(unnesting->planner, node)
               : NULL;
}

static const Plan *unnest(const Unnesting *unnesting, const Plan *plan, bool may_overreach,
                          Ids *own)
{
    Planner *planner = unnesting->planner;
    bool reads_outer;
    bool input_reads_outer = true;
    if (!is_correlated(unnesting, plan, &reads_outer) ||
        (plan->kind == PLAN_FILTER &&
         !is_correlated(unnesting, plan->inputs[0], &input_reads_outer))) {
        return NULL;
    }
    if (!reads_outer) {
        const Plan *domain = plan_domain(unnesting, own);
        return plan_is_unit(plan) ? domain
                                  : plan_join(planner, JOIN_INNER, plan, domain, (Exprs){0});
    }
    /* A condition may meet any row of its tables. No other expression may fail on one in vain. */
    may_overreach &= plan->kind == PLAN_FILTER || !plan_can_fail(plan, 0);
    if (may_overreach && !input_reads_outer && has_stand_ins(unnesting, plan)) {
        return use_stand_ins(unnesting, plan, own);
    }
    bool is_in_versions = false;
    if (plan->kind == PLAN_ASOF && !is_correlated(unnesting, plan->inputs[1], &is_in_versions)) {
        return NULL;
    }
    if (plan->kind == PLAN_RANK || plan->kind >= PLAN_TIMER || is_in_versions) {
        error_set(planner->error, SQLSTATE_NOT_SUPPORTED,
                  "a subquery that reads outer columns cannot have them under a window, a period, "
                  "a mode, or ISTREAM and its kin");
        error_hint(planner->error, "test the outer columns in a WHERE around that part");
        return NULL;
    }
    switch (plan->kind) {
    case PLAN_VALUES:
        return unnest_values(unnesting, plan, own);
    case PLAN_UNION:
        return unnest_union(unnesting, plan, may_overreach, own);
    case PLAN_JOIN:
        return unnest_join(unnesting, plan, may_overreach, own);
    case PLAN_ASOF:
        return unnest_asof(unnesting, plan, may_overreach, own);
    default:
        return unnest_step(unnesting, plan, may_overreach, own);
    }
}

static bool passes_on(const Plan *plan, Ids columns)
{
    for (size_t i = 0; plan->kind == PLAN_PROJECT && i < columns.count; i++) {
        const Expr *value = plan->exprs.items[ids_find(plan->columns, columns.items[i])];
        if (value->kind != EXPR_COLUMN || value->column != columns.items[i]) {
            return false;
        }
    }
    return ids_include(plan->inputs[0]->columns, columns);
}

/*
 * The lowest part of the plan that has the same values in those columns, so that a domain does not
 * repeat the subqueries before it. In a large plan, a part that has more values will do.
 */
static const Plan *narrow_source(const Plan *plan, Ids columns, bool may_overreach)
{
    for (;; plan = plan->inputs[0]) {
        bool is_join = plan->kind == PLAN_JOIN;
        bool keeps_all =
            plan->kind == PLAN_PROJECT ||
            (is_join && (plan->join_kind == JOIN_LEFT || plan->join_kind == JOIN_MARK));
        bool keeps_some = plan->kind == PLAN_FILTER || (is_join && plan->join_kind != JOIN_FULL);
        if (!(keeps_all || (keeps_some && may_overreach && plan->size > LARGEST_REPEATED_PLAN)) ||
            !passes_on(plan, columns)) {
            return plan;
        }
    }
}

bool decorrelate(Planner *planner, const Stage *stage, const Plan *plan, bool may_overreach,
                 Decorrelated *result)
{
    Unnesting unnesting = {.planner = planner};
    *result = (Decorrelated){.plan = plan};
    if (plan == NULL ||
        !find_outer_columns(planner, plan, stage->plan->columns, &unnesting.outer)) {
        return false;
    }
    if (unnesting.outer.count == 0) {
        return true;
    }
    bool has_cheaper =
        stage->domain != NULL && ids_include(stage->domain->columns, unnesting.outer);
    unnesting.source = narrow_source(has_cheaper ? stage->domain : stage->plan, unnesting.outer,
                                     may_overreach && !plan_can_fail_on(plan, unnesting.outer));
    Ids own;
    result->plan = unnest(&unnesting, plan, may_overreach, &own);
    return result->plan != NULL && planner_columns(planner, own, &result->own) &&
           match_columns(planner, unnesting.outer, own, &result->conditions);
}
