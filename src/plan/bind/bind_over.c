/* OVER clauses: their windows and frames, and the over that each window becomes. */
#include "plan/bind/selection.h"

#include "expr/time_window.h"
#include "plan/horizons.h"

#define SQLSTATE_INVALID_FRAME_OFFSET "22013"

static bool windows_are_equal(const Window *left, const Window *right)
{
    bool are_equal = exprs_are_equal(left->partition, right->partition) &&
                     exprs_are_equal(left->order_values, right->order_values);
    for (size_t i = 0; are_equal && i < left->order.count; i++) {
        are_equal = left->order.keys[i].is_descending == right->order.keys[i].is_descending &&
                    left->order.keys[i].nulls_first == right->order.keys[i].nulls_first;
    }
    return are_equal;
}

Window *bind_over(Binder *binder, const ExprContext *context, Windows *windows, const AstOver *over)
{
    Window window = {0};
    if (!bind_exprs(binder, context, over->partition, &window.partition) ||
        !bind_sort_items(binder, context, over->order, over->order_count, &window.order_values,
                         &window.order)) {
        return NULL;
    }
    for (size_t i = 0; i < windows->count; i++) {
        if (windows_are_equal(&windows->items[i], &window)) {
            return &windows->items[i];
        }
    }
    return arena_append(binder->planner->arena, &windows->items, &windows->count, &window,
                        sizeof window)
               ? &windows->items[windows->count - 1]
               : NULL;
}

/* Refuses an offset that is NULL or negative. */
static bool find_sign(Binder *binder, const AstExpr *ast, Type type, Value offset, int *sign)
{
    Int128 span = type.kind == TYPE_INTERVAL ? interval_span(offset.as.interval) : 0;
    *sign = type.kind == TYPE_INTERVAL ? (span > 0) - (span < 0)
                                       : datum_compare(type_storage(type), &offset.as, &(Datum){0});
    return (!offset.is_null && *sign >= 0) ||
           error_at(binder->planner->error, ast->place, SQLSTATE_INVALID_FRAME_OFFSET,
                    "the offset of a frame must not be NULL or negative");
}

static bool find_offset_type(Binder *binder, const ExprContext *context, const AstExpr *ast,
                             const Window *window, Type *type)
{
    Error *error = binder->planner->error;
    Type key = window->order_values.count == 1 ? window->order_values.items[0]->type
                                               : type_of(TYPE_UNKNOWN);
    const Expr *offset = bind_expr(binder, context, ast);
    if (offset == NULL) {
        return false;
    }
    if (type_is_datetime(key) || key.kind == TYPE_INTERVAL) {
        *type = type_of(TYPE_INTERVAL);
        return true;
    }
    *type = type_is_numeric(offset->type) && !type_is_integer(offset->type)
                ? offset->type
                : type_of(type_is_integer(key) ? TYPE_BIGINT : key.kind);
    if (type_is_numeric(key)) {
        return true;
    }
    error_at(error, ast->place, SQLSTATE_WINDOWING_ERROR,
             "RANGE with an offset needs one ORDER BY column, of a number or a time");
    return error_hint(error, "use ROWS or GROUPS to count rows");
}

static bool bind_range_edge(Binder *binder, const ExprContext *context, AstFrameEdge ast,
                            Window *window, FrameEdge *edge)
{
    Planner *planner = binder->planner;
    ExprBuilder builder = binder_builder(binder);
    Type type;
    Value offset;
    int sign;
    if (!find_offset_type(binder, context, ast.offset, window, &type) ||
        !bind_constant(binder, context, ast.offset, "the offset of a frame", type, &offset) ||
        !find_sign(binder, ast.offset, type, offset, &sign)) {
        return false;
    }
    *edge = (FrameEdge){.unit = FRAME_GROUPS};
    if (sign == 0) {
        return true;
    }
    const Expr *key = window->order_values.items[0];
    bool subtracts = (ast.kind == AST_PRECEDING) != window->order.keys[0].is_descending;
    const Expr *value =
        type_is_integer(type)
            ? expr_shift(builder, key, subtracts ? -offset.as.integer : offset.as.integer, false)
            : expr_binary(builder, subtracts ? "-" : "+", key,
                          expr_constant(builder, type, offset));
    window->is_irregular |=
        type.kind == TYPE_INTERVAL && offset.as.interval.months != 0 && key->type.kind != TYPE_DATE;
    *edge = (FrameEdge){.unit = FRAME_RANGE, .offset = ast.kind == AST_PRECEDING ? -1 : 1};
    edge->column = value == NULL ? NO_COLUMN : exprs_find(window->edges, value);
    if (edge->column != NO_COLUMN) {
        return true;
    }
    edge->column = window->edges.count;
    return exprs_append(planner, &window->edges, value);
}

static bool bind_edge(Binder *binder, const ExprContext *context, AstFrameUnit unit,
                      AstFrameEdge ast, Window *window, FrameEdge *edge)
{
    *edge = (FrameEdge){.is_unbounded = ast.kind == AST_UNBOUNDED};
    if (edge->is_unbounded) {
        return true;
    }
    edge->unit = unit == AST_FRAME_ROWS ? FRAME_ROWS : FRAME_GROUPS;
    if (ast.kind == AST_CURRENT_ROW) {
        return true;
    }
    if (unit == AST_FRAME_RANGE) {
        return bind_range_edge(binder, context, ast, window, edge);
    }
    Type type = type_of(TYPE_BIGINT);
    Value count;
    int sign;
    if (!bind_constant(binder, context, ast.offset, "the offset of a frame", type, &count) ||
        !find_sign(binder, ast.offset, type, count, &sign)) {
        return false;
    }
    edge->offset = ast.kind == AST_PRECEDING ? -count.as.integer : count.as.integer;
    return true;
}

bool bind_frame(Binder *binder, const ExprContext *context, const AstOver *over, Window *window,
                Frame *frame)
{
    if (!bind_edge(binder, context, over->unit, over->start, window, &frame->start) ||
        !bind_edge(binder, context, over->unit, over->end, window, &frame->end)) {
        return false;
    }
    /* Without an order, all rows are peers. */
    FrameEdge *edges[] = {&frame->start, &frame->end};
    for (size_t i = 0; i < 2 && over->order_count == 0; i++) {
        *edges[i] = edges[i]->unit == FRAME_GROUPS && edges[i]->offset == 0
                        ? (FrameEdge){.is_unbounded = true}
                        : *edges[i];
    }
    return true;
}

/* The first sort key is searched for the values of the edges, so they must all be of one type. */
static bool unify_edges(Planner *planner, Window *window)
{
    ExprBuilder builder = planner_builder(planner);
    Type type;
    if (window->edges.count == 0) {
        return true;
    }
    if (!exprs_append(planner, &window->edges, window->order_values.items[0]) ||
        !expr_common_type(builder, window->edges.items, window->edges.count, "RANGE", &type)) {
        return false;
    }
    for (size_t i = 0; i < window->edges.count; i++) {
        window->edges.items[i] = expr_cast(builder, window->edges.items[i], type, CAST_EXPLICIT);
    }
    window->order_values.items[0] = window->edges.items[--window->edges.count];
    return true;
}

static bool add_key_column(Planner *planner, Extension *extension, const Expr *value, size_t *id)
{
    return extension_add(planner, extension, expr_as_key(planner_builder(planner), value), "key",
                         id);
}

static bool compute_call_inputs(Planner *planner, Extension *extension, const Window *window,
                                OverCall *call)
{
    FrameEdge *edges[] = {&call->frame.start, &call->frame.end};
    for (size_t i = 0; i < 2; i++) {
        if (edges[i]->unit == FRAME_RANGE &&
            !add_key_column(planner, extension, window->edges.items[edges[i]->column],
                            &edges[i]->column)) {
            return false;
        }
    }
    size_t id;
    if (call->aggregate.argument == NULL) {
        return true;
    }
    call->aggregate.argument =
        extension_add(planner, extension, call->aggregate.argument, "argument", &id)
            ? planner_column(planner, id)
            : NULL;
    return call->aggregate.argument != NULL;
}

/* Makes columns of all that the over reads. */
static bool compute_inputs(Planner *planner, const Plan *input, Window *window, Plan *node)
{
    Extension extension = {.input = input};
    SortKey *keys =
        arena_copy(planner->arena, window->order.keys, window->order.count * sizeof *keys);
    bool is_done = keys != NULL && unify_edges(planner, window);
    for (size_t i = 0; is_done && i < window->partition.count; i++) {
        size_t id;
        is_done = add_key_column(planner, &extension, window->partition.items[i], &id) &&
                  exprs_append(planner, &node->keys[0], planner_column(planner, id));
    }
    for (size_t i = 0; is_done && i < window->order.count; i++) {
        is_done =
            add_key_column(planner, &extension, window->order_values.items[i], &keys[i].column);
    }
    for (size_t i = 0; is_done && i < window->columns.count; i++) {
        is_done = compute_call_inputs(planner, &extension, window, &window->calls[i]);
    }
    node->order = (SortOrder){keys, window->order.count};
    node->inputs[0] = is_done ? extension_finish(planner, &extension) : NULL;
    return node->inputs[0] != NULL;
}

typedef struct FrameNeeds {
    bool tells_peers_apart;
    bool looks_ahead;
    bool sees_later_peers;
} FrameNeeds;

static FrameNeeds needs_of(const Window *window)
{
    FrameNeeds needs = {0};
    for (size_t i = 0; i < window->columns.count; i++) {
        const OverCall *call = &window->calls[i];
        FrameEdge start = call->frame.start;
        FrameEdge end = call->frame.end;
        bool counts_rows = (!start.is_unbounded && start.unit == FRAME_ROWS) ||
                           (!end.is_unbounded && end.unit == FRAME_ROWS);
        needs.tells_peers_apart |=
            call->kind != OVER_DENSE_RANK && (counts_rows || call->kind > OVER_RANK);
        needs.looks_ahead |=
            end.is_unbounded || end.offset > 0 || (!start.is_unbounded && start.offset > 0);
        needs.sees_later_peers |= end.unit == FRAME_GROUPS && end.offset == 0;
    }
    return needs;
}

static bool is_released_as_it_arrives(const Planner *planner, const Lineage *lineage)
{
    const InputSchema *input = planner->inputs[lineage->inputs.items[0]];
    return input->time_kind == TIME_SYSTEM ||
           (input->order->lateness == 0 && input->order->slack == 0 &&
            input->order->group_type.count == 0);
}

/* On a stream in time order, frames that only look back never change a result. */
static void choose_direction(Selection *selection, FrameNeeds needs, Plan *node)
{
    Planner *planner = selection->binder->planner;
    const BoundQuery *bound = selection->bound;
    const Plan *input = node->inputs[0];
    if (!bound->is_stream || input->properties.expiry != EXPIRY_NEVER || needs.looks_ahead ||
        node->order.count == 0 || node->order.keys[0].is_descending) {
        return;
    }
    Expr leading = {.kind = EXPR_COLUMN, .column = node->order.keys[0].column};
    Horizon horizon;
    bool is_by_time = find_horizon(input, &leading, &horizon) && horizon.is_exact;
    bool is_by_arrival = bound->origin.arrival != NULL &&
                         bound->origin.arrival->column == leading.column &&
                         is_released_as_it_arrives(planner, &bound->lineage);
    bool comes_in_order = bound->counts_in_arrival_order &&
                          (is_by_arrival || (node->peer_count == 1 && !needs.sees_later_peers &&
                                             bound->origin.arrival != NULL));
    node->is_forward = is_by_time || is_by_arrival;
    node->waits_for_close = node->is_forward && !comes_in_order;
}

/* With RANGE frames alone, a partition that has been silent for the longest of them is forgotten.
 */
static void choose_retention(const Planner *planner, Plan *node)
{
    int64_t longest = 0;
    for (size_t i = 0; i < node->added.count; i++) {
        FrameEdge start = node->calls[i].frame.start;
        Expr edge = {.kind = EXPR_COLUMN, .column = start.column};
        Horizon horizon;
        if (!node->is_forward || start.unit != FRAME_RANGE ||
            !find_horizon(node->inputs[0], &edge, &horizon)) {
            return;
        }
        longest = time_max(longest, horizon.lag);
    }
    node->retention =
        (Retention){node->order.keys[0].column, longest, time_kind_ticks_per_unit(planner->clock)};
}

bool apply_windows(Selection *selection, Ids ties)
{
    Planner *planner = selection->binder->planner;
    BoundQuery *bound = selection->bound;
    for (size_t i = 0; i < selection->windows.count; i++) {
        Window *window = &selection->windows.items[i];
        FrameNeeds needs = needs_of(window);
        Plan node = {.kind = PLAN_OVER,
                     .added = window->columns,
                     .calls = window->calls,
                     .peer_count = window->order.count,
                     .is_irregular = window->is_irregular};
        if (!compute_inputs(planner, selection->stage.plan, window, &node) ||
            (needs.tells_peers_apart &&
             !break_ties(planner, node.inputs[0], bound->origin.arrival, ties, &node.order))) {
            return false;
        }
        choose_direction(selection, needs, &node);
        choose_retention(planner, &node);
        selection->stage.plan = plan_make(planner, node);
        bound->counts_in_arrival_order = false;
        if (selection->stage.plan == NULL) {
            return false;
        }
    }
    return true;
}
