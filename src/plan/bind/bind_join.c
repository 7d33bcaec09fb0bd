/* Joins in FROM. */
#include "plan/bind/models.h"

#include <string.h>

static bool check_names_differ(Binder *binder, const Scope *left, const Scope *right, Place place)
{
    const char *checked = NULL;
    for (size_t i = 0; i < right->count; i++) {
        const char *table = right->columns[i].table;
        for (size_t j = 0; table != NULL && table != checked && j < left->count; j++) {
            if (left->columns[j].table != NULL && strcmp(left->columns[j].table, table) == 0) {
                error_at(binder->planner->error, place, SQLSTATE_DUPLICATE_ALIAS,
                         "\"%s\" stands twice in FROM", table);
                return error_hint(binder->planner->error, "give one of them another name with AS");
            }
        }
        checked = table;
    }
    return true;
}

static bool find_shared_names(Binder *binder, const AstFrom *from, const Scope *left,
                              const Scope *right, AstNames *names)
{
    *names = from->using_columns;
    for (size_t i = 0; from->is_natural && i < left->count; i++) {
        const ScopeColumn *column = &left->columns[i];
        const char *shared = NULL;
        for (size_t j = 0; j < right->count; j++) {
            const ScopeColumn *other = &right->columns[j];
            if (other->is_hidden || other->needs_qualifier) {
                continue;
            }
            shared = scope_column_has_name(column, other->name) ? other->name : shared;
            shared = scope_column_has_name(other, column->name) ? column->name : shared;
        }
        AstName name = {shared, from->place};
        if (shared != NULL && !column->is_hidden && !column->needs_qualifier &&
            !arena_append(binder->planner->arena, &names->items, &names->count, &name,
                          sizeof name)) {
            return false;
        }
    }
    return true;
}

static ScopeColumn *find_join_column(Binder *binder, Scope *scope, AstName name, const char *side)
{
    const ScopeColumn *found;
    if (!scope_find(binder, scope, NULL, name, &found)) {
        return NULL;
    }
    if (found == NULL) {
        error_at(binder->planner->error, name.place, SQLSTATE_UNDEFINED_COLUMN,
                 "column \"%s\" of USING does not exist on the %s side", name.text, side);
        error_hint(binder->planner->error, "join columns of different names with ON");
        return NULL;
    }
    return &scope->columns[found - scope->columns];
}

/* The two columns become one, which leads the join's columns. */
static bool merge_column(Binder *binder, AstJoinKind kind, AstName name, Scope *left, Scope *right,
                         Scope *merged, Exprs *conjuncts)
{
    ExprBuilder builder = planner_builder(binder->planner);
    ScopeColumn *first = find_join_column(binder, left, name, "left");
    ScopeColumn *second = first == NULL ? NULL : find_join_column(binder, right, name, "right");
    if (second == NULL) {
        return false;
    }
    const Expr *both[] = {first->expr, second->expr};
    Type type;
    if (!expr_common_type(builder, both, 2, "JOIN", &type)) {
        return error_locate(builder.error, name.place);
    }
    ScopeColumn column = *first;
    column.table = NULL;
    column.table_key = (Ids){0};
    column.expr = kind == AST_FULL
                      ? expr_coalesce(builder, both, 2)
                      : expr_cast(builder, both[kind == AST_RIGHT], type, CAST_EXPLICIT);
    first->needs_qualifier = true;
    second->needs_qualifier = true;
    return scope_add(binder, merged, column) &&
           exprs_append(binder->planner, conjuncts, expr_binary(builder, "=", both[0], both[1]));
}

static bool join_scopes(Binder *binder, const AstFrom *from, Scope sides[2], Scope *scope,
                        Exprs *conjuncts)
{
    AstNames shared;
    if (!check_names_differ(binder, &sides[0], &sides[1], from->right->place) ||
        !find_shared_names(binder, from, &sides[0], &sides[1], &shared)) {
        return false;
    }
    for (size_t i = 0; i < shared.count; i++) {
        if (!merge_column(binder, from->join_kind, shared.items[i], &sides[0], &sides[1], scope,
                          conjuncts)) {
            return false;
        }
    }
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < sides[side].count; i++) {
            if (!scope_add(binder, scope, sides[side].columns[i])) {
                return false;
            }
        }
    }
    return true;
}

static bool any_has_subquery(Exprs conjuncts)
{
    for (size_t i = 0; i < conjuncts.count; i++) {
        if (expr_has_subquery(conjuncts.items[i])) {
            return true;
        }
    }
    return false;
}

/* A condition with subqueries filters the right side, as if that were LATERAL. */
static const Plan *plan_one_sided(Binder *binder, JoinKind kind, const Plan *left,
                                  const Plan *right, Exprs conjuncts, Place place)
{
    Stage filtered = {.plan = right};
    if (any_has_subquery(conjuncts)) {
        Exprs plain = {0};
        Exprs nested = {0};
        for (size_t i = 0; i < conjuncts.count; i++) {
            if (!exprs_append(binder->planner,
                              expr_has_subquery(conjuncts.items[i]) ? &nested : &plain,
                              conjuncts.items[i])) {
                return NULL;
            }
        }
        if (!stage_filter(binder, &filtered, nested, place)) {
            return NULL;
        }
        conjuncts = plain;
    }
    return plan_dependent_join(binder->planner, kind, &(Stage){.plan = left}, filtered.plan,
                               conjuncts);
}

/* Where the operator cannot test the condition: a left join, and the right rows without a match. */
static const Plan *plan_full_in_halves(Binder *binder, const Plan *left, const Plan *right,
                                       Exprs conjuncts, Place place)
{
    Planner *planner = binder->planner;
    Ids columns = {0};
    Extension padded = {.input = plan_one_sided(binder, JOIN_ANTI, right, left, conjuncts, place)};
    bool is_done = padded.input != NULL && ids_append_all(planner, &columns, left->columns) &&
                   ids_append_all(planner, &columns, right->columns);
    for (size_t i = 0; is_done && i < left->columns.count; i++) {
        size_t id = left->columns.items[i];
        is_done = extension_define(
            planner, &padded, id,
            expr_constant(binder_builder(binder), planner->column_types[id], value_null()));
    }
    if (!is_done) {
        return NULL;
    }
    const Plan *halves[] = {plan_one_sided(binder, JOIN_LEFT, left, right, conjuncts, place),
                            extension_finish(planner, &padded)};
    return plan_union_all(planner, halves, 2, columns);
}

static bool is_lone_call(const Plan *plan)
{
    return plan->kind == PLAN_EXPAND && plan_is_unit(plan->inputs[0]) &&
           !plan->keeps_rows_without_any;
}

static bool are_all_true(Exprs conjuncts)
{
    for (size_t i = 0; i < conjuncts.count; i++) {
        if (conjuncts.items[i]->kind != EXPR_CONSTANT ||
            conjuncts.items[i]->constant.as.integer == 0) {
            return false;
        }
    }
    return true;
}

static const Plan *plan_outer_join(Binder *binder, const AstFrom *from, const Plan *left,
                                   const Plan *right, Exprs conjuncts)
{
    for (size_t i = 0; i < conjuncts.count; i++) {
        conjuncts.items[i] = settle_clock(binder, conjuncts.items[i], false);
        if (conjuncts.items[i] == NULL) {
            return NULL;
        }
    }
    if (from->join_kind == AST_LEFT && is_lone_call(right) && are_all_true(conjuncts)) {
        Plan padded = *right;
        padded.inputs[0] = left;
        padded.keeps_rows_without_any = true;
        return plan_make(binder->planner, padded);
    }
    if (from->join_kind != AST_FULL) {
        bool is_left = from->join_kind == AST_LEFT;
        return plan_one_sided(binder, JOIN_LEFT, is_left ? left : right, is_left ? right : left,
                              conjuncts, from->place);
    }
    if (any_has_subquery(conjuncts) || has_clock_on_both_sides(conjuncts, left, right)) {
        return plan_full_in_halves(binder, left, right, conjuncts, from->place);
    }
    return plan_join(binder->planner, JOIN_FULL, left, right, conjuncts);
}

/* A function that stands beside a stream runs on each of its rows, and leaves it a stream. */
static const Plan *plan_inner_join(Binder *binder, const AstFrom *from, const BoundFrom *left,
                                   const Plan *right, bool is_lateral, Exprs conjuncts)
{
    Planner *planner = binder->planner;
    Stage stage = {.plan = left->plan};
    if (is_lateral) {
        stage.plan = plan_dependent_join(planner, JOIN_INNER, &stage, right, (Exprs){0});
    } else if (left->is_stream && is_lone_call(right)) {
        stage.plan = plan_over(planner, right, left->plan, NULL);
    } else {
        stage.plan = plan_join(planner, JOIN_INNER, left->plan, right, (Exprs){0});
    }
    return stage.plan != NULL && stage_filter(binder, &stage, conjuncts, from->place) ? stage.plan
                                                                                      : NULL;
}

static const Expr *later_time(ExprBuilder builder, const Expr *left, const Expr *right)
{
    if (left == NULL || right == NULL) {
        return left == NULL ? right : left;
    }
    return expr_binary(builder, "greatest", left, right);
}

/* The two sides of a join, while it is bound. */
typedef struct Sides {
    BoundFrom left;
    BoundFrom right;
    bool is_lateral;
} Sides;

static bool close_side(Binder *binder, const WithScope *with, BoundFrom *side, Place place)
{
    Exprs rest = {0};
    Stage stage = {0};
    if (side->actuals.count == 0 || !join_all_actuals(binder, with, &rest, side)) {
        return side->actuals.count == 0;
    }
    stage.plan = side->plan;
    side->plan = stage_filter(binder, &stage, rest, place) ? stage.plan : NULL;
    return side->plan != NULL;
}

static bool bind_sides(Binder *binder, const AstFrom *from, const WithScope *with,
                       const ExprContext *lateral, Sides *sides)
{
    Planner *planner = binder->planner;
    BoundFrom *left = &sides->left;
    WithScope beside = {.outer = with, .enclosing = lateral != NULL ? lateral : with->enclosing};
    ExprContext left_context = {&left->scope, &beside, .clause = "FROM"};
    bool was_padded = binder->may_be_padded;
    binder->may_be_padded |= from->join_kind != AST_INNER;
    bool is_bound = bind_open_from(binder, from->left, with, lateral, left) &&
                    bind_open_from(binder, from->right, with, &left_context, &sides->right);
    binder->may_be_padded = was_padded;
    Ids free = {0};
    if (!is_bound || !plan_add_free_columns(planner, sides->right.plan, &free) ||
        (reads_actuals(free, &left->actuals) && !close_side(binder, with, left, from->place))) {
        return false;
    }
    sides->is_lateral = ids_overlap(left->plan->columns, free);
    if (!sides->is_lateral || (from->join_kind <= AST_LEFT && !from->is_asof)) {
        return true;
    }
    error_at(planner->error, from->right->place, SQLSTATE_INVALID_COLUMN_REFERENCE,
             "the right side of a RIGHT, FULL or ASOF join cannot read the left side");
    return error_hint(planner->error, "use an inner or a LEFT join with LATERAL");
}

static bool gather_actuals(Planner *planner, const Actuals *side, Actuals *all)
{
    for (size_t i = 0; i < side->count; i++) {
        if (!arena_append(planner->arena, &all->items, &all->count, &side->items[i],
                          sizeof *side->items)) {
            return false;
        }
    }
    return exprs_append_all(planner, &all->conjuncts, side->conjuncts);
}

static bool bind_inner_join(Binder *binder, const AstFrom *from, const WithScope *with,
                            const Sides *sides, Exprs on, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    const BoundFrom *left = &sides->left;
    const BoundFrom *right = &sides->right;
    Exprs conjuncts = on;
    if (!gather_actuals(planner, &left->actuals, &bound->actuals) ||
        !gather_actuals(planner, &right->actuals, &bound->actuals) ||
        !defer_conjuncts(planner, bound, &conjuncts)) {
        return false;
    }
    if (has_only_actuals(left) || has_only_actuals(right)) {
        const BoundFrom *other = has_only_actuals(left) ? right : left;
        Stage stage = {.plan = other->plan};
        bound->plan = stage_filter(binder, &stage, conjuncts, from->place) ? stage.plan : NULL;
        bound->is_stream = other->is_stream;
    } else {
        bound->plan =
            plan_inner_join(binder, from, left, right->plan, sides->is_lateral, conjuncts);
    }
    return bound->plan != NULL && join_ready_actuals(binder, with, on, bound);
}

/* Only a side that is padded can be settled by the other. */
static bool bind_outer_join(Binder *binder, const AstFrom *from, const WithScope *with,
                            Sides *sides, Exprs on, BoundFrom *bound)
{
    BoundFrom *kept = from->join_kind == AST_RIGHT ? &sides->right : &sides->left;
    BoundFrom *padded = from->join_kind == AST_RIGHT ? &sides->left : &sides->right;
    bool may_be_settled = from->join_kind != AST_FULL && !from->is_asof &&
                          has_only_actuals(padded) && padded->actuals.count == 1;
    if (!close_side(binder, with, kept, from->place)) {
        return false;
    }
    bound->plan = kept->plan;
    if (may_be_settled &&
        !left_join_actual(binder, with, padded->actuals.items, on, &bound->plan)) {
        return false;
    }
    if (bound->plan != kept->plan) {
        bound->is_stream = kept->is_stream && !padded->actuals.items->restarts;
        return true;
    }
    if (!close_side(binder, with, padded, from->place)) {
        return false;
    }
    bound->plan = from->is_asof
                      ? plan_asof_join(binder, from, kept, padded, on)
                      : plan_outer_join(binder, from, sides->left.plan, sides->right.plan, on);
    return bound->plan != NULL;
}

bool bind_join(Binder *binder, const AstFrom *from, const WithScope *with,
               const ExprContext *lateral, BoundFrom *bound)
{
    Sides sides;
    const BoundFrom *left = &sides.left;
    const BoundFrom *right = &sides.right;
    if (!bind_sides(binder, from, with, lateral, &sides)) {
        return false;
    }
    Scope scopes[] = {left->scope, right->scope};
    Exprs on = {0};
    ExprContext context = {&bound->scope, with, .clause = "the condition of a join"};
    if (!join_scopes(binder, from, scopes, &bound->scope, &on) ||
        !bind_conjuncts(binder, &context, from->on, &on)) {
        return false;
    }
    bool is_call = from->right->kind == AST_FROM_FUNCTION;
    bound->is_stream = left->is_stream && (right->is_stream || sides.is_lateral || is_call);
    if (!(from->join_kind == AST_INNER && !from->is_asof
              ? bind_inner_join(binder, from, with, &sides, on, bound)
              : bind_outer_join(binder, from, with, &sides, on, bound))) {
        return error_locate(binder->planner->error, from->place);
    }
    bound->is_stream &= bound->plan->properties.expiry == EXPIRY_NEVER;
    bound->origin.time =
        from->is_asof ? left->origin.time
                      : later_time(binder_builder(binder), left->origin.time, right->origin.time);
    bound->origin.position = is_call && sides.is_lateral ? right->origin.arrival : NULL;
    bound->lineage = left->lineage;
    return (bound->origin.time != NULL || left->origin.time == NULL) &&
           lineage_add(binder, &bound->lineage, &right->lineage);
}
