/* FROM: inputs, views, subqueries and joins. */
#include "plan/bind/binder.h"

static bool add_scanned_column(Binder *binder, Plan *scan, const InputSchema *input, size_t field,
                               Column column, Scope *scope)
{
    Planner *planner = binder->planner;
    return ids_append(planner, &scan->fields, field) &&
           planner_add_column(planner, column.name, column.type, &scan->columns) &&
           scope_add(binder, scope,
                     (ScopeColumn){.name = column.name,
                                   .expr = planner_column(planner, planner->column_count - 1),
                                   .is_hidden = column.is_hidden,
                                   .matches_any_case = input->is_inferred});
}

bool bind_input(Binder *binder, const InputSchema *input, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    Plan scan = {.kind = PLAN_SCAN};
    while (planner->inputs[scan.input] != input) {
        scan.input++;
    }
    /* A declared `_time` only sets the row's time: a query reads that, not the column. */
    for (size_t i = 0; i < input->column_count; i++) {
        if (!input->columns[i].is_hidden &&
            !add_scanned_column(binder, &scan, input, i, input->columns[i], &bound->scope)) {
            return false;
        }
    }
    Column sequence = {.name = "_seq", .type = type_of(TYPE_BIGINT), .is_hidden = true};
    bool has_sequence = !input->is_table && input->feeder == NULL;
    if (has_sequence &&
        !add_scanned_column(binder, &scan, input, input->column_count, sequence, &bound->scope)) {
        return false;
    }
    bound->plan = plan_make(planner, scan);
    bound->is_stream = !input->is_table;
    bound->counts_in_arrival_order = !input->is_table;
    return bound->plan != NULL && ids_append(planner, &bound->lineage.inputs, scan.input);
}

static bool rename_columns(Binder *binder, Scope *scope, AstNames aliases)
{
    size_t renamed = 0;
    for (size_t i = 0; i < scope->count && renamed < aliases.count; i++) {
        if (!scope->columns[i].is_hidden) {
            scope->columns[i].name = aliases.items[renamed++].text;
            scope->columns[i].matches_any_case = false;
        }
    }
    if (renamed == aliases.count) {
        return true;
    }
    Error *error = binder->planner->error;
    error_at(error, aliases.items[renamed].place, SQLSTATE_INVALID_COLUMN_REFERENCE,
             "%zu column names are given for %zu columns", aliases.count, renamed);
    return error_hint(error, "leave out the names that are left over");
}

static bool bind_named_query(Binder *binder, const Named *named, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    BoundQuery query;
    if (!bind_subquery(binder, named->query, &named->scope, &query)) {
        return false;
    }
    bound->plan = bound_query_project(binder, &query, query.visible_count);
    bound->is_stream = query.is_stream;
    bound->counts_in_arrival_order = query.counts_in_arrival_order;
    bound->lineage = query.lineage;
    for (size_t i = 0; bound->plan != NULL && i < query.visible_count; i++) {
        ScopeColumn column = {.name = query.names[i],
                              .expr = planner_column(planner, bound->plan->columns.items[i]),
                              .matches_any_case = query.matches_any_case[i]};
        if (!scope_add(binder, &bound->scope, column)) {
            return false;
        }
    }
    return bound->plan != NULL && rename_columns(binder, &bound->scope, named->column_aliases);
}

/* A row's time is copied into a column before any window, which would change it. */
static bool add_time_column(Binder *binder, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    Type type = time_kind_type(planner->clock);
    const Expr *time =
        expr_time(planner_builder(planner), type, time_kind_ticks_per_unit(planner->clock));
    Plan node = {.kind = PLAN_PROJECT, .inputs = {bound->plan}};
    if (!ids_append_all(planner, &node.columns, bound->plan->columns) ||
        !planner_columns(planner, node.columns, &node.exprs) ||
        !exprs_append(planner, &node.exprs, time) ||
        !planner_add_column(planner, "_time", type, &node.columns)) {
        return false;
    }
    bound->plan = plan_make(planner, node);
    ScopeColumn column = {.name = "_time",
                          .expr = planner_column(planner, planner->column_count - 1),
                          .is_hidden = true};
    return bound->plan != NULL && scope_add(binder, &bound->scope, column);
}

static bool apply_alias(Binder *binder, const AstFrom *from, const char *name, Scope *scope)
{
    name = from->alias.text != NULL ? from->alias.text : name;
    for (size_t i = 0; i < scope->count; i++) {
        scope->columns[i].table = name;
        binder->planner->column_tables[scope->columns[i].expr->column] = name;
    }
    return rename_columns(binder, scope, from->column_aliases);
}

static bool bind_item(Binder *binder, const AstFrom *from, const WithScope *with, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    Named named = {.query = from->query, .scope.outer = with};
    if (from->kind != AST_FROM_QUERY &&
        !resolve_name(binder->catalog, with, from, planner->arena, &named, planner->error)) {
        return false;
    }
    bool is_bound = named.input != NULL ? bind_input(binder, named.input, bound)
                                        : bind_named_query(binder, &named, bound);
    const char *name = from->kind == AST_FROM_NAME ? from->name.text : NULL;
    return is_bound && (from->window == NULL || prepare_for_window(binder, from, bound)) &&
           (!bound->is_stream || add_time_column(binder, bound)) &&
           apply_alias(binder, from, name, &bound->scope) &&
           (from->window == NULL || apply_window(binder, from->window, bound));
}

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
static bool merge_column(Binder *binder, AstName name, Scope *left, Scope *right, Scope *merged,
                         Exprs *conjuncts)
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
    column.expr = expr_cast(builder, first->expr, type, CAST_EXPLICIT);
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
        if (!merge_column(binder, shared.items[i], &sides[0], &sides[1], scope, conjuncts)) {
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

/* A join is a filter over a product. Finding its keys is left to a rule. */
static bool bind_join(Binder *binder, const AstFrom *from, const WithScope *with, BoundFrom *bound)
{
    Planner *planner = binder->planner;
    BoundFrom left;
    BoundFrom right;
    if (!bind_from(binder, from->left, with, &left) ||
        !bind_from(binder, from->right, with, &right)) {
        return false;
    }
    Scope sides[] = {left.scope, right.scope};
    Exprs conjuncts = {0};
    ExprContext context = {.scope = &bound->scope, .clause = "the condition of a join"};
    Plan product = {.kind = PLAN_JOIN, .inputs = {left.plan, right.plan}};
    if (!join_scopes(binder, from, sides, &bound->scope, &conjuncts) ||
        !bind_conjuncts(binder, &context, from->on, &conjuncts) ||
        !ids_append_all(planner, &product.columns, left.plan->columns) ||
        !ids_append_all(planner, &product.columns, right.plan->columns)) {
        return false;
    }
    bound->plan = plan_filter(planner, plan_make(planner, product), conjuncts);
    bound->is_stream = left.is_stream && right.is_stream;
    bound->lineage = left.lineage;
    return bound->plan != NULL && lineage_add(binder, &bound->lineage, &right.lineage);
}

bool bind_from(Binder *binder, const AstFrom *from, const WithScope *with, BoundFrom *bound)
{
    *bound = (BoundFrom){0};
    return from->kind == AST_FROM_JOIN ? bind_join(binder, from, with, bound)
                                       : bind_item(binder, from, with, bound);
}
