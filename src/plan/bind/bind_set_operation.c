/*
 * UNION, EXCEPT and INTERSECT.
 *
 * All start from the union of both sides. EXCEPT and INTERSECT mark each row with its side, count
 * the marks of each distinct row, and repeat the row as often as the two counts say.
 */
#include "plan/bind/steps.h"

static const char *operation_name(AstQueryKind kind)
{
    if (kind == AST_UNION) {
        return "UNION";
    }
    return kind == AST_EXCEPT ? "EXCEPT" : "INTERSECT";
}

static bool match_columns(Binder *binder, const AstQuery *query, BoundQuery sides[2])
{
    ExprBuilder builder = planner_builder(binder->planner);
    if (sides[0].visible_count != sides[1].visible_count) {
        error_at(builder.error, query->right->place, SQLSTATE_SYNTAX_ERROR,
                 "the sides of %s have %zu and %zu columns", operation_name(query->kind),
                 sides[0].visible_count, sides[1].visible_count);
        return error_hint(builder.error, "select the same number of columns on both");
    }
    for (size_t i = 0; i < sides[0].visible_count; i++) {
        const Expr *both[] = {sides[0].outputs.items[i], sides[1].outputs.items[i]};
        Type type;
        bool is_matched = expr_common_type(builder, both, 2, operation_name(query->kind), &type);
        for (size_t side = 0; is_matched && side < 2; side++) {
            sides[side].outputs.items[i] = expr_cast(builder, both[side], type, CAST_EXPLICIT);
            is_matched = sides[side].outputs.items[i] != NULL;
        }
        if (!is_matched) {
            return error_locate(builder.error, query->right->place);
        }
    }
    return true;
}

static bool is_whole_union(const BoundQuery *bound)
{
    Ids columns = bound->plan->columns;
    bool is_whole = bound->plan->kind == PLAN_UNION && columns.count == bound->visible_count;
    for (size_t i = 0; is_whole && i < columns.count; i++) {
        const Expr *output = bound->outputs.items[i];
        is_whole = output->kind == EXPR_COLUMN && output->column == columns.items[i];
    }
    return is_whole;
}

/* With `has_marks`, two more columns follow, of which each side fills its own. */
static const Plan *plan_arm(Planner *planner, const BoundQuery *bound, size_t side, bool has_marks)
{
    /* A projection between the links of a chain would double the depth of its plan. */
    if (!has_marks && is_whole_union(bound)) {
        return bound->plan;
    }
    Exprs exprs = {0};
    const char **names = arena_allocate(planner->arena, (bound->visible_count + 2) * sizeof *names);
    for (size_t i = 0; names != NULL && i < bound->visible_count; i++) {
        names[i] = bound->names[i];
        if (!exprs_append(planner, &exprs, bound->outputs.items[i])) {
            return NULL;
        }
    }
    for (size_t mark = 0; names != NULL && has_marks && mark < 2; mark++) {
        names[exprs.count] = mark == 0 ? "in_left" : "in_right";
        Value value = mark == side ? value_of_integer(1) : value_null();
        if (!exprs_append(planner, &exprs,
                          expr_constant(planner_builder(planner), type_of(TYPE_BOOLEAN), value))) {
            return NULL;
        }
    }
    return names == NULL ? NULL : plan_project(planner, bound->plan, exprs, names);
}

static const Plan *plan_union(Planner *planner, const BoundQuery sides[2], bool has_marks)
{
    Plan node = {.kind = PLAN_UNION};
    for (size_t side = 0; side < 2; side++) {
        node.inputs[side] = plan_arm(planner, &sides[side], side, has_marks);
        if (node.inputs[side] == NULL) {
            return NULL;
        }
        node.arms[side] = node.inputs[side]->columns;
    }
    for (size_t i = 0; i < node.arms[0].count; i++) {
        size_t id = node.arms[0].items[i];
        if (!planner_add_column(planner, planner->column_names[id], planner->column_types[id],
                                &node.columns)) {
            return NULL;
        }
    }
    return plan_make(planner, node);
}

static const Plan *plan_mark_counts(Planner *planner, const Plan *marked)
{
    if (marked == NULL) {
        return NULL;
    }
    Plan node = {.inputs = {marked}};
    Ids rows = {marked->columns.items, marked->columns.count - 2};
    if (!plan_group_by_columns(planner, &node, rows)) {
        return NULL;
    }
    for (size_t i = rows.count; i < marked->columns.count; i++) {
        size_t mark = marked->columns.items[i];
        Aggregate count = {.kind = AGGREGATE_COUNT,
                           .argument = planner_column(planner, mark),
                           .result = type_of(TYPE_BIGINT)};
        if (count.argument == NULL ||
            !arena_append(planner->arena, &node.aggregates, &node.aggregate_count, &count,
                          sizeof count) ||
            !planner_add_column(planner, planner->column_names[mark], count.result,
                                &node.columns)) {
            return NULL;
        }
    }
    return plan_aggregate(planner, node);
}

static const Expr *count_copies(ExprBuilder builder, const AstQuery *query, const Expr *left,
                                const Expr *right)
{
    const Expr *one = expr_constant(builder, type_of(TYPE_BIGINT), value_of_integer(1));
    if (!query->is_all) {
        left = expr_binary(builder, "least", left, one);
    }
    return query->kind == AST_INTERSECT
               ? expr_binary(builder, "least", left, right)
               : expr_trusted(builder, expr_binary(builder, "-", left, right));
}

static const Plan *plan_comparison(Planner *planner, const AstQuery *query,
                                   const BoundQuery sides[2])
{
    const Plan *counts = plan_mark_counts(planner, plan_union(planner, sides, true));
    if (counts == NULL) {
        return NULL;
    }
    Ids rows = {counts->columns.items, counts->columns.count - 2};
    const Expr *copies = count_copies(
        planner_builder(planner), query, planner_column(planner, counts->columns.items[rows.count]),
        planner_column(planner, counts->columns.items[rows.count + 1]));
    Plan project = {.kind = PLAN_PROJECT, .inputs = {counts}};
    if (!planner_columns(planner, rows, &project.exprs) ||
        !exprs_append(planner, &project.exprs, copies) ||
        !ids_append_all(planner, &project.columns, rows) ||
        !planner_add_column(planner, "copies", copies->type, &project.columns)) {
        return NULL;
    }
    return plan_make(
        planner,
        (Plan){.kind = PLAN_REPEAT, .inputs = {plan_make(planner, project)}, .columns = rows});
}

bool bind_set_operation(Binder *binder, const AstQuery *query, const WithScope *with,
                        BoundQuery *bound)
{
    Planner *planner = binder->planner;
    BoundQuery sides[2];
    if (!bind_part(binder, query->left, with, &sides[0]) ||
        !bind_part(binder, query->right, with, &sides[1]) ||
        (query->step.key_count > 0 && !align_keys(binder, query, sides)) ||
        !match_columns(binder, query, sides)) {
        return false;
    }
    const Plan *plan = query->kind == AST_UNION ? plan_union(planner, sides, false)
                                                : plan_comparison(planner, query, sides);
    if (query->kind == AST_UNION && !query->is_all) {
        plan = plan_distinct(planner, plan);
    }
    *bound = sides[0];
    bound->order = (SortOrder){0};
    bound->origin = (Origin){0};
    bound->is_stream = query->kind == AST_UNION && sides[0].is_stream && sides[1].is_stream;
    bound->counts_in_arrival_order = false;
    return lineage_add(binder, &bound->lineage, &sides[1].lineage) &&
           bound_query_take_plan(binder, bound, plan);
}
