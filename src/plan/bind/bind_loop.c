/*
 * TelegraphCQ's loop windows.
 *
 * Each pass is a row that is present only at its stamp, and the query is joined to it as a lateral
 * subquery is. Where each stamp has one pass, the windows do not read that row: they move by
 * themselves, and the query is kept current between passes instead of being run for each.
 */
#include "plan/bind/models.h"

typedef struct BoundLoop {
    const AstLoop *ast;
    const Loop *loop;
    const Plan *pass;
    const Expr *variable;
    const Expr *stamp;
    bool *is_used; /* for each window */
    struct BoundLoop *outer;
} BoundLoop;

/* A view's text is not inside the loop, although its streams are. */
const Expr *find_loop_variable(const Binder *binder, const AstExpr *reference)
{
    for (const BoundLoop *loop = binder->loop; loop != NULL; loop = loop->outer) {
        AstName variable = loop->ast->variable;
        if (reference->qualifier == NULL && reference->place.script == variable.place.script &&
            strcmp(reference->text, variable.text) == 0) {
            return loop->variable;
        }
    }
    return NULL;
}

bool is_loop_variable(const Binder *binder, const Expr *expr)
{
    return binder->loop != NULL && expr == binder->loop->variable;
}

const Expr *loop_stamp(const Binder *binder)
{
    return binder->loop->stamp;
}

static const Plan *plan_passes(Planner *planner, const Loop *loop, const char *variable)
{
    Plan passes = {.kind = PLAN_PASSES, .loop = loop};
    bool is_done = planner_add_column(planner, "pass", type_of(TYPE_BIGINT), &passes.columns) &&
                   planner_add_column(planner, variable, loop->type, &passes.columns) &&
                   planner_add_column(planner, "is_last", type_of(TYPE_BOOLEAN), &passes.columns);
    for (size_t i = 0; is_done && i < 2 * loop->window_count; i++) {
        is_done = planner_add_column(planner, i % 2 == 0 ? "left_end" : "right_end",
                                     loop->ends[i]->type, &passes.columns);
    }
    return is_done ? plan_make(planner, passes) : NULL;
}

static bool plan_present_pass(Planner *planner, BoundLoop *loop)
{
    Extension stamped = {.input = plan_passes(planner, loop->loop, loop->ast->variable.text)};
    const Expr *time = expr_time(planner_builder(planner), time_kind_type(planner->clock),
                                 time_kind_ticks_per_unit(planner->clock));
    size_t stamp;
    if (!extension_add(planner, &stamped, time, "now", &stamp)) {
        return false;
    }
    loop->pass = plan_make(
        planner,
        (Plan){.kind = PLAN_LIFETIME, .inputs = {extension_finish(planner, &stamped)}, .ticks = 1});
    loop->variable = planner_column(planner, stamped.input->columns.items[PASS_VARIABLE]);
    loop->stamp = planner_column(planner, stamp);
    return loop->pass != NULL && loop->variable != NULL && loop->stamp != NULL;
}

/* An alias counts before a name. */
static size_t find_window(const AstLoop *ast, const AstFrom *from)
{
    bool is_in_text = from->place.script == ast->variable.place.script;
    bool has_name = from->kind == AST_FROM_NAME || from->kind == AST_FROM_FILE;
    const char *names[] = {is_in_text ? from->alias.text : NULL, has_name ? from->name.text : NULL};
    for (size_t kind = 0; kind < 2; kind++) {
        for (size_t i = 0; names[kind] != NULL && i < ast->window_count; i++) {
            if (strcmp(ast->windows[i].stream.text, names[kind]) == 0) {
                return i;
            }
        }
    }
    return NO_COLUMN;
}

static bool check_takes_window(Error *error, AstName name, const AstFrom *from, bool is_stream)
{
    if (is_stream && from->window == NULL) {
        return true;
    }
    error_at(error, name.place, SQLSTATE_WINDOWING_ERROR,
             is_stream ? "\"%s\" has a window in FROM, and cannot have one in the loop too"
                       : "WindowIs needs a stream, but \"%s\" is a relation",
             name.text);
    return error_hint(error, is_stream ? "keep one of them"
                                       : "leave it out: each pass reads a table as of its stamp");
}

/* Passes that share a stamp share a window too, and each picks its own rows from it. */
static const Plan *pick_own_rows(Planner *planner, const BoundLoop *loop, size_t window,
                                 const Plan *rows, const Expr *time)
{
    const size_t *ends = loop->pass->columns.items + PASS_FIRST_END + 2 * window;
    Exprs limits = {0};
    for (size_t i = 0; loop->loop->shares_stamps && i < 2; i++) {
        if (!exprs_append(planner, &limits,
                          expr_binary(planner_builder(planner), i == 0 ? ">=" : "<=", time,
                                      planner_column(planner, ends[i])))) {
            return NULL;
        }
    }
    return plan_filter(planner, rows, limits);
}

bool apply_loop_window(Binder *binder, const AstFrom *from, BoundFrom *bound, bool *is_applied)
{
    Planner *planner = binder->planner;
    BoundLoop *loop = binder->loop;
    size_t window = loop == NULL ? NO_COLUMN : find_window(loop->ast, from);
    *is_applied = false;
    if (window == NO_COLUMN) {
        return true;
    }
    if (!check_takes_window(planner->error, loop->ast->windows[window].stream, from,
                            bound->is_stream)) {
        return false;
    }
    Plan node = {.kind = PLAN_LOOP_WINDOW,
                 .inputs = {bound->plan, plan_passes(planner, loop->loop, "t")},
                 .loop = loop->loop,
                 .window = window};
    bound->plan =
        pick_own_rows(planner, loop, window, plan_make(planner, node), bound->origin.time);
    bound->is_stream = false;
    bound->counts_in_arrival_order = false;
    loop->is_used[window] = true;
    *is_applied = true;
    return bound->plan != NULL;
}

static bool check_windows_are_used(const BoundLoop *loop, Error *error)
{
    for (size_t i = 0; i < loop->ast->window_count; i++) {
        AstName name = loop->ast->windows[i].stream;
        if (!loop->is_used[i]) {
            error_at(error, name.place, SQLSTATE_UNDEFINED_TABLE,
                     "WindowIs names \"%s\", but nothing in the query's FROM takes this window",
                     name.text);
            return error_hint(error, "give each stream one WindowIs, by its name or its alias");
        }
    }
    return true;
}

/* The outputs are computed on the pass, so that what holds between two passes cannot fail. */
static const Plan *plan_results(Binder *binder, const BoundLoop *loop, BoundQuery *bound)
{
    Planner *planner = binder->planner;
    bound->plan = plan_dependent_join(planner, JOIN_INNER, &(Stage){.plan = loop->pass},
                                      bound->plan, (Exprs){0});
    const Plan *outputs =
        bound->plan == NULL ? NULL : bound_query_project(binder, bound, bound->outputs.count);
    if (outputs == NULL) {
        return NULL;
    }
    Plan numbered = *outputs;
    size_t number = loop->pass->columns.items[PASS_NUMBER];
    SortKey *keys = arena_allocate(planner->arena, (bound->order.count + 1) * sizeof *keys);
    for (size_t i = 0; keys != NULL && i < bound->order.count; i++) {
        keys[i + 1] = bound->order.keys[i];
        keys[i + 1].column = outputs->columns.items[keys[i + 1].column];
    }
    SortOrder order;
    if (keys == NULL || !exprs_append(planner, &numbered.exprs, planner_column(planner, number)) ||
        !ids_append(planner, &numbered.columns, number)) {
        return NULL;
    }
    keys[0] = (SortKey){.column = number};
    if (!sort_order_by_values(planner, (SortOrder){keys, bound->order.count + 1}, outputs->columns,
                              &order)) {
        return NULL;
    }
    return plan_pick(planner, plan_insertions(planner, plan_make(planner, numbered), order),
                     (Ids){outputs->columns.items, bound->visible_count});
}

bool bind_loop(Binder *binder, const AstQuery *query, const WithScope *with, BoundQuery *bound)
{
    Planner *planner = binder->planner;
    const AstLoop *ast = query->loop;
    BoundLoop loop = {ast, plan_loop(binder, ast), .outer = binder->loop,
                      .is_used = arena_allocate_zeroed(planner->arena, ast->window_count, 1)};
    if (loop.loop == NULL || loop.is_used == NULL || !plan_present_pass(planner, &loop)) {
        return false;
    }
    planner->first_stamp = time_min(planner->first_stamp, loop.loop->first_stamp);
    binder->loop = &loop;
    bool is_bound = bind_query(binder, query->left, with, bound);
    binder->loop = loop.outer;
    if (!is_bound || !check_windows_are_used(&loop, planner->error)) {
        return false;
    }
    const Plan *results = plan_results(binder, &loop, bound);
    bound->order = (SortOrder){0};
    bound->is_limited = false;
    bound->is_stream = true;
    bound->counts_in_arrival_order = false;
    bound->lineage.period_count = 0;
    bound->lineage.periods = NULL;
    return bound_query_take_plan(binder, bound, results) ||
           error_locate(planner->error, query->place);
}
