/* Calls with OVER. Each becomes an expression over the few results that the operator computes. */
#include "plan/bind/selection.h"

#include <string.h>

#include "plan/bind/routines.h"

typedef struct WindowCall {
    Binder *binder;
    ExprContext context; /* of the arguments */
    const AstExpr *ast;
    Window *window;
    Frame frame;
} WindowCall;

static const FrameEdge UNBOUNDED = {.is_unbounded = true};
static const FrameEdge OWN_ROW = {.unit = FRAME_ROWS};

static bool edges_are_equal(FrameEdge left, FrameEdge right)
{
    return left.is_unbounded == right.is_unbounded && left.unit == right.unit &&
           left.offset == right.offset && left.column == right.column;
}

static bool calls_are_equal(const OverCall *left, const OverCall *right)
{
    return left->kind == right->kind && left->nth == right->nth &&
           edges_are_equal(left->frame.start, right->frame.start) &&
           edges_are_equal(left->frame.end, right->frame.end) &&
           aggregate_equals(&left->aggregate, &right->aggregate);
}

/* `column` is the one that its result should have, or NO_COLUMN for a new one. */
static const Expr *add_call(WindowCall *call, OverCall added, size_t column)
{
    Planner *planner = call->binder->planner;
    Window *window = call->window;
    size_t count = window->columns.count;
    for (size_t i = 0; i < count; i++) {
        if (calls_are_equal(&window->calls[i], &added)) {
            return planner_column(planner, window->columns.items[i]);
        }
    }
    bool is_added =
        arena_append(planner->arena, &window->calls, &count, &added, sizeof added) &&
        (column == NO_COLUMN ? planner_add_column(planner, call->ast->text, added.aggregate.result,
                                                  &window->columns)
                             : ids_append(planner, &window->columns, column));
    return is_added ? planner_column(planner, window->columns.items[count - 1]) : NULL;
}

static const Expr *add_counting(WindowCall *call, OverKind kind, FrameEdge end)
{
    return add_call(call,
                    (OverCall){kind, {UNBOUNDED, end}, .aggregate.result = type_of(TYPE_BIGINT)},
                    NO_COLUMN);
}

static const Expr *add_picking(WindowCall *call, OverCall picking, const Expr *value)
{
    if (value != NULL && value->type.kind == TYPE_UNKNOWN) {
        value = expr_cast(binder_builder(call->binder), value, type_of(TYPE_TEXT), CAST_IMPLICIT);
    }
    if (value == NULL) {
        return NULL;
    }
    picking.aggregate = (Aggregate){.argument = value, .result = value->type};
    return add_call(call, picking, NO_COLUMN);
}

static const Expr *argument(WindowCall *call, size_t index)
{
    return bind_expr(call->binder, &call->context, call->ast->operands.items[index]);
}

/* An operation on counts of rows, which cannot fail. */
static const Expr *on_counts(WindowCall *call, const char *symbol, const Expr *left,
                             const Expr *right)
{
    ExprBuilder builder = binder_builder(call->binder);
    return expr_trusted(builder, expr_binary(builder, symbol, left, right));
}

static const Expr *row_number(WindowCall *call)
{
    return add_counting(call, OVER_COUNT, OWN_ROW);
}

static const Expr *rank(WindowCall *call)
{
    return add_counting(call, OVER_RANK, (FrameEdge){.unit = FRAME_GROUPS, .offset = -1});
}

static const Expr *dense_rank(WindowCall *call)
{
    return add_counting(call, OVER_DENSE_RANK, OWN_ROW);
}

static const Expr *ratio(WindowCall *call, const Expr *part, const Expr *whole)
{
    return on_counts(
        call, "/",
        expr_cast(binder_builder(call->binder), part, type_of(TYPE_DOUBLE), CAST_IMPLICIT), whole);
}

static const Expr *percent_rank(WindowCall *call)
{
    const Expr *one = expr_integer(binder_builder(call->binder), 1);
    const Expr *others = on_counts(call, "-", add_counting(call, OVER_COUNT, UNBOUNDED), one);
    return ratio(call, on_counts(call, "-", rank(call), one),
                 on_counts(call, "greatest", others, one));
}

static const Expr *cume_dist(WindowCall *call)
{
    const Expr *through_peers = add_counting(call, OVER_COUNT, (FrameEdge){.unit = FRAME_GROUPS});
    return ratio(call, through_peers, add_counting(call, OVER_COUNT, UNBOUNDED));
}

static bool constant_argument(WindowCall *call, size_t index, bool must_be_positive, Value *value)
{
    const AstExpr *ast = call->ast->operands.items[index];
    if (!bind_constant(call->binder, &call->context, ast, "this argument of a window function",
                       type_of(TYPE_INTEGER), value)) {
        return false;
    }
    return value->is_null || value->as.integer > 0 || !must_be_positive ||
           error_at(call->binder->planner->error, ast->place, SQLSTATE_INVALID_PARAMETER,
                    "argument of %s must be greater than zero", call->ast->text);
}

/* The first buckets each have one of the rows that are left over. */
static const Expr *ntile(WindowCall *call)
{
    ExprBuilder builder = binder_builder(call->binder);
    Value count;
    if (!constant_argument(call, 0, true, &count)) {
        return NULL;
    }
    const Expr *buckets = expr_constant(builder, type_of(TYPE_BIGINT), count);
    const Expr *one = expr_integer(builder, 1);
    const Expr *before = on_counts(call, "-", row_number(call), one);
    const Expr *rows = add_counting(call, OVER_COUNT, UNBOUNDED);
    const Expr *size = on_counts(call, "/", rows, buckets);
    const Expr *left_over = on_counts(call, "%", rows, buckets);
    const Expr *larger = on_counts(call, "+", size, one);
    const Expr *arms[] = {on_counts(call, "<", before, on_counts(call, "*", left_over, larger)),
                          on_counts(call, "/", before, larger),
                          on_counts(call, "/", on_counts(call, "-", before, left_over), size)};
    return expr_trusted(builder,
                        expr_cast(builder, on_counts(call, "+", expr_case(builder, arms, 3), one),
                                  type_of(TYPE_INTEGER), CAST_EXPLICIT));
}

static const Expr *shift(WindowCall *call, int64_t direction)
{
    ExprBuilder builder = binder_builder(call->binder);
    size_t argument_count = call->ast->operands.count;
    Value distance = value_of_integer(1);
    if (argument_count > 1 && !constant_argument(call, 1, false, &distance)) {
        return NULL;
    }
    FrameEdge edge = {.unit = FRAME_ROWS, .offset = direction * distance.as.integer};
    OverCall other_row = {OVER_NTH, {edge, edge}, .nth = 1};
    const Expr *value = add_picking(call, other_row, argument(call, 0));
    if (argument_count == 3) {
        const Expr *arms[] = {add_picking(call, other_row, expr_boolean(builder, true)), value,
                              argument(call, 2)};
        value = expr_case(builder, arms, 3);
    }
    return distance.is_null ? expr_when(builder, expr_boolean(builder, false), value) : value;
}

static const Expr *lag(WindowCall *call)
{
    return shift(call, -1);
}

static const Expr *lead(WindowCall *call)
{
    return shift(call, 1);
}

static const Expr *first_value(WindowCall *call)
{
    Frame frame = call->frame;
    bool is_of_partition =
        frame.start.is_unbounded && (frame.end.is_unbounded || frame.end.offset >= 0);
    bool looks_ahead = frame.end.is_unbounded || frame.end.offset > 0;
    OverCall first = is_of_partition && !looks_ahead
                         ? (OverCall){OVER_FIRST, .frame = {UNBOUNDED, OWN_ROW}}
                         : (OverCall){OVER_NTH, frame, .nth = 1};
    return add_picking(call, first, argument(call, 0));
}

static const Expr *last_value(WindowCall *call)
{
    return add_picking(call, (OverCall){OVER_LAST, .frame = call->frame}, argument(call, 0));
}

static const Expr *nth_value(WindowCall *call)
{
    Value nth;
    if (!constant_argument(call, 1, true, &nth)) {
        return NULL;
    }
    return add_picking(
        call, (OverCall){OVER_NTH, call->frame, .nth = nth.is_null ? INT64_MAX : nth.as.integer},
        argument(call, 0));
}

typedef struct WindowFunction {
    const char *name;
    size_t least_arguments;
    size_t most_arguments;
    const Expr *(*lower)(WindowCall *call);
} WindowFunction;

static const WindowFunction *find_window_function(const char *name)
{
    static const WindowFunction functions[] = {
        {"row_number", 0, 0, row_number},
        {"rank", 0, 0, rank},
        {"dense_rank", 0, 0, dense_rank},
        {"percent_rank", 0, 0, percent_rank},
        {"cume_dist", 0, 0, cume_dist},
        {"ntile", 1, 1, ntile},
        {"lag", 1, 3, lag},
        {"lead", 1, 3, lead},
        {"first_value", 1, 1, first_value},
        {"last_value", 1, 1, last_value},
        {"nth_value", 2, 2, nth_value},
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        if (strcmp(name, functions[i].name) == 0) {
            return &functions[i];
        }
    }
    return NULL;
}

bool is_window_function_name(const char *name)
{
    return find_window_function(name) != NULL;
}

/* An aggregate that has an order takes the window's. */
static bool order_by_window(WindowCall *call, AggregateCall *aggregate)
{
    Planner *planner = call->binder->planner;
    const Window *window = call->window;
    const Expr *arrival = call->context.origin.arrival;
    size_t position = window->order_values.count;
    aggregate->time =
        position > 0 ? expr_integer(planner_builder(planner), 0) : call->context.origin.time;
    return exprs_append_all(planner, &aggregate->ties, window->order_values) &&
           (arrival == NULL || exprs_append(planner, &aggregate->ties, arrival)) &&
           sort_order_by_values(planner, window->order, (Ids){&position, arrival != NULL},
                                &aggregate->tie_order);
}

static const Expr *lower_aggregate(WindowCall *call)
{
    Planner *planner = call->binder->planner;
    AggregateCall aggregate;
    AggregateCalls parts = {0};
    const Expr *result = bind_aggregate_call(call->binder, &call->context, call->ast, &aggregate) &&
                                 order_by_window(call, &aggregate)
                             ? lower_call_on_fields(call->binder, aggregate, &parts)
                             : NULL;
    Exprs columns = {0};
    for (size_t i = 0; result != NULL && i < parts.count; i++) {
        OverKind kind = parts.items[i].argument == NULL ? OVER_COUNT : OVER_AGGREGATE;
        if (!exprs_append(planner, &columns,
                          add_call(call, (OverCall){kind, call->frame, parts.items[i], 0},
                                   parts.columns.items[i]))) {
            return NULL;
        }
    }
    return replace_columns(planner, result, parts.columns, columns);
}

static bool check_call(const Binder *binder, const ExprContext *context, const AstExpr *ast,
                       const WindowFunction *function)
{
    Error *error = binder->planner->error;
    if (ast->is_within_group && function != NULL) {
        error_set(error, SQLSTATE_NOT_SUPPORTED,
                  "%s as a hypothetical-set aggregate is not supported", ast->text);
        return error_hint(error,
                          "count the rows before the value, with count(*) FILTER (WHERE ...)");
    }
    if (ast->over == NULL) {
        error_set(error, SQLSTATE_WRONG_OBJECT_TYPE, "window function %s needs an OVER clause",
                  ast->text);
        return error_hint(error, "write %s(...) OVER (ORDER BY ...)", ast->text);
    }
    if (function == NULL && !names_aggregate(binder, ast->text)) {
        error_set(error, SQLSTATE_WRONG_OBJECT_TYPE,
                  "%s is neither a window function nor an aggregate, so it takes no OVER",
                  ast->text);
        return error_hint(error, "put the OVER right after the call that it belongs to");
    }
    if (context->windows == NULL) {
        error_set(error, SQLSTATE_WINDOWING_ERROR, "a window function is not allowed in %s",
                  context->clause);
        return error_hint(error, "compute it in a subquery in FROM");
    }
    if (ast->is_distinct || ast->order_count > 0 || (function != NULL && ast->filter != NULL)) {
        error_set(error, SQLSTATE_NOT_SUPPORTED,
                  "with OVER, a call takes no DISTINCT or ORDER BY of its own, and only an "
                  "aggregate takes FILTER");
        return error_hint(error, "put the order in the OVER clause");
    }
    size_t count = ast->operands.count;
    if (function != NULL &&
        (count < function->least_arguments || count > function->most_arguments)) {
        return error_set(error, SQLSTATE_UNDEFINED_FUNCTION,
                         "window function %s does not take %zu argument%s", ast->text, count,
                         count == 1 ? "" : "s");
    }
    return true;
}

const Expr *bind_window_call(Binder *binder, const ExprContext *context, const AstExpr *ast)
{
    const WindowFunction *function = find_window_function(ast->text);
    if (!check_call(binder, context, ast, function)) {
        return NULL;
    }
    WindowCall call = {binder, *context, .ast = ast};
    call.context.clause = "another window function";
    call.context.windows = NULL;
    call.context.expansions = NULL;
    call.window = bind_over(binder, &call.context, context->windows, ast->over);
    if (call.window == NULL ||
        !bind_frame(binder, &call.context, ast->over, call.window, &call.frame)) {
        return NULL;
    }
    return function != NULL ? function->lower(&call) : lower_aggregate(&call);
}
