/*
 * TUMBLE, HOP and SESSION.
 *
 * A row that is a gap or more after the one before it starts a session, and an over carries its
 * time on to the rows after it. The end is found in the same way, backward. Where rows come in the
 * order of their times, one call does both steps for the start.
 */
#include "plan/bind/binder.h"

#include "expr/time_window.h"
#include "expr/unix_time.h"
#include "plan/bind/models.h"
#include "plan/horizons.h"
#include "plan/rewrite/rewrite.h"

enum {
    MAX_WINDOWS_OF_A_ROW = 1000000,
};

typedef struct TimeWindow {
    Binder *binder;
    const AstFrom *from;
    BoundFrom *bound;
    const Expr *time; /* a column, once it is computed */
    const Expr *zone; /* or NULL */
    int64_t size;
    int64_t slide;
    bool is_on_time_column;
    bool is_padded;
    bool follows_clock; /* the rows are a stream, and each comes just at that time */
} TimeWindow;

/* A length with a unit shows that such numbers are meant as times. */
static const Expr *read_as_epoch(const TimeWindow *window, const Expr *time)
{
    Planner *planner = window->binder->planner;
    int64_t unit_ns = window->from->size.kind == AST_DURATION_NANOSECONDS
                          ? find_epoch_unit_ns(planner, window->bound->plan, time)
                          : 0;
    return unit_ns == 0 ? time
                        : expr_unix_time(binder_builder(window->binder), time, unit_ns,
                                         type_of(TYPE_TIMESTAMPTZ));
}

static bool bind_time(TimeWindow *window)
{
    Binder *binder = window->binder;
    Planner *planner = binder->planner;
    BoundFrom *bound = window->bound;
    const AstExpr *ast = window->from->time;
    const Expr *time =
        bind_expr(binder, &(ExprContext){&bound->scope, .clause = "the time of a window"}, ast);
    if (time == NULL) {
        return false;
    }
    Horizon horizon;
    bool keeps_up = find_horizon(bound->plan, time, &horizon) && horizon.lag <= 0;
    window->is_on_time_column =
        keeps_up || is_time_column(planner, bound->plan, time, &window->is_padded);

    /* The column may count other units, or be behind the time that a late row was taken at. */
    bool has_unit = type_is_numeric(time->type) && planner->clock != TIME_INTEGER;
    if (window->is_on_time_column && !keeps_up && bound->is_stream &&
        (has_unit || binder->closes_windows)) {
        time = bound->origin.time;
    }
    time = read_as_epoch(window, time);
    if (time == NULL) {
        return false;
    }
    if (time->reads_clock || !(type_is_integer(time->type) || type_is_datetime(time->type))) {
        error_at(planner->error, ast->place, SQLSTATE_TYPE_MISMATCH,
                 "the time of a window cannot be %s",
                 time->reads_clock ? "now()" : type_name(time->type).text);
        error_hint(planner->error,
                   "use a timestamp, a date or an integer; to_timestamp() converts seconds");
        return false;
    }
    TypeKind kind = type_is_integer(time->type) ? TYPE_BIGINT : time->type.kind;
    window->time = expr_cast(binder_builder(binder), time,
                             type_of(kind == TYPE_DATE ? TYPE_TIMESTAMP : kind), CAST_IMPLICIT);
    window->follows_clock = window->time != NULL && bound->is_stream &&
                            find_horizon(bound->plan, window->time, &horizon) && horizon.is_exact &&
                            horizon.lag == 0;
    return window->time != NULL;
}

static bool bind_zone(TimeWindow *window)
{
    Binder *binder = window->binder;
    const AstExpr *ast = window->from->zone;
    Value name;
    if (!bind_constant(binder, &(ExprContext){&(Scope){0}, .clause = "a time zone"}, ast,
                       "a time zone", type_of(TYPE_TEXT), &name)) {
        return false;
    }
    if (name.is_null || type_is_integer(window->time->type) ||
        window->size % MICROSECONDS_PER_DAY != 0 || window->slide % MICROSECONDS_PER_DAY != 0) {
        error_at(binder->planner->error, ast->place, SQLSTATE_INVALID_PARAMETER,
                 "a time zone is for windows of whole days, on timestamps");
        return error_hint(binder->planner->error,
                          "leave it out: shorter windows count from the Unix epoch");
    }
    window->zone = expr_constant(binder_builder(binder), type_of(TYPE_TEXT), name);
    return window->zone != NULL;
}

static bool bind_lengths(TimeWindow *window)
{
    Error *error = window->binder->planner->error;
    const AstFrom *from = window->from;
    TimeKind kind = type_is_integer(window->time->type) ? TIME_INTEGER : TIME_TIMESTAMP;
    if (!duration_in_ticks(from->size, kind, &window->size, error) ||
        !duration_in_ticks(from->kind == AST_FROM_HOP ? from->slide : from->size, kind,
                           &window->slide, error)) {
        return false;
    }
    if (window->size / window->slide > MAX_WINDOWS_OF_A_ROW) {
        error_at(error, from->slide.place, SQLSTATE_LIMIT_EXCEEDED,
                 "each row would be in more than %d windows", MAX_WINDOWS_OF_A_ROW);
        return error_hint(
            error,
            "HOP takes the slide first and then the size; [RANGE d SLIDE p] has no such limit");
    }
    return from->zone == NULL || bind_zone(window);
}

/* Rows without a time are in no window. */
static bool compute_time(TimeWindow *window, Extension *extension)
{
    Planner *planner = window->binder->planner;
    ExprBuilder builder = planner_builder(planner);
    size_t id;
    Exprs has_time = {0};
    if (!extension_add(planner, extension, window->time, "time", &id)) {
        return false;
    }
    window->time = planner_column(planner, id);
    bool may_be_null =
        !window->is_on_time_column ||
        (window->is_padded && !rule_set_has(planner->disabled_rules, RULE_PADDED_TIMES));
    if (may_be_null &&
        !exprs_append(planner, &has_time, expr_not(builder, expr_is_null(builder, window->time)))) {
        return false;
    }
    window->bound->plan = plan_filter(planner, extension_finish(planner, extension), has_time);
    return window->time != NULL && window->bound->plan != NULL;
}

/* A TIMESTAMP counts as being in UTC. */
static const Expr *to_local(const TimeWindow *window, const Expr *time)
{
    ExprBuilder builder = binder_builder(window->binder);
    return window->zone == NULL
               ? time
               : expr_binary(builder, "timezone", window->zone,
                             expr_cast(builder, time, type_of(TYPE_TIMESTAMPTZ), CAST_IMPLICIT));
}

/* Where midnight comes twice, timezone() gives the second, and the moment before it the first. */
static const Expr *from_local(const TimeWindow *window, const Expr *midnight)
{
    ExprBuilder builder = binder_builder(window->binder);
    if (window->zone == NULL) {
        return midnight;
    }
    const Expr *eve =
        expr_binary(builder, "timezone", window->zone, expr_time_plus(builder, midnight, -1));
    const Expr *first =
        expr_binary(builder, "least", expr_binary(builder, "timezone", window->zone, midnight),
                    expr_time_plus(builder, eve, 1));
    return expr_cast(builder, first, window->time->type, CAST_EXPLICIT);
}

static const Expr *plan_local_starts(TimeWindow *window)
{
    Planner *planner = window->binder->planner;
    ExprBuilder builder = planner_builder(planner);
    const Expr *local = to_local(window, window->time);
    if (local == NULL || window->slide == window->size) {
        return expr_window_floor(builder, local, window->size);
    }
    Exprs arguments = {0};
    Expansions hops = {.count = 1};
    if (!exprs_append(planner, &arguments, local) ||
        !exprs_append(planner, &arguments, expr_integer(builder, window->slide)) ||
        !exprs_append(planner, &arguments, expr_integer(builder, window->size)) ||
        !planner_add_column(planner, "window_start", local->type, &hops.columns)) {
        return NULL;
    }
    hops.items = arena_copy(
        planner->arena, &(ExpandCall){hop_function(local->type), arguments.items, arguments.count},
        sizeof(ExpandCall));
    window->bound->plan =
        hops.items == NULL ? NULL : plan_expand(planner, window->bound->plan, hops);
    window->bound->origin.arrival = NULL;
    window->bound->counts_in_arrival_order = false;
    return planner_column(planner, hops.columns.items[0]);
}

/* `end` is the window's end as an expression over that column, or NULL if it cannot tell. */
static bool expose(TimeWindow *window, const char *name, size_t column, const Expr *end)
{
    Binder *binder = window->binder;
    WindowColumns *known = &binder->window_columns;
    bool is_regular = window->from->kind == AST_FROM_HOP && window->zone == NULL;
    int64_t grain = time_common_divisor(window->size, window->slide) *
                    time_kind_ticks_per_unit(binder->planner->clock);
    WindowColumn origin = {column, end, is_regular ? grain : 0};
    return scope_add(
               binder, &window->bound->scope,
               (ScopeColumn){.name = name, .expr = planner_column(binder->planner, column)}) &&
           (!window->is_on_time_column || end == NULL ||
            arena_append(binder->planner->arena, &known->items, &known->count, &origin,
                         sizeof origin));
}

static bool apply_hop(TimeWindow *window)
{
    Planner *planner = window->binder->planner;
    ExprBuilder builder = planner_builder(planner);
    Extension timed = {.input = window->bound->plan};
    const Expr *local_start = compute_time(window, &timed) ? plan_local_starts(window) : NULL;
    Extension started = {.input = window->bound->plan};
    size_t start;
    size_t end;
    if (local_start == NULL || !extension_add(planner, &started, from_local(window, local_start),
                                              "window_start", &start)) {
        return false;
    }
    Extension ended = {.input = extension_finish(planner, &started)};
    const Expr *end_of_start =
        from_local(window, expr_time_plus(builder, to_local(window, planner_column(planner, start)),
                                          window->size));
    if (window->zone != NULL) {
        /* Where midnight is skipped, a day starts later but must not end so. */
        const Expr *local_day = expr_window_floor(
            builder, to_local(window, planner_column(planner, start)), MICROSECONDS_PER_DAY);
        end_of_start = from_local(window, expr_time_plus(builder, local_day, window->size));
    }
    if (!extension_add(planner, &ended, end_of_start, "window_end", &end)) {
        return false;
    }
    window->bound->plan = extension_finish(planner, &ended);
    return window->bound->plan != NULL && expose(window, "window_start", start, end_of_start) &&
           expose(window, "window_end", end, planner_column(planner, end));
}

static const Plan *plan_session_step(TimeWindow *window, Plan over, const Plan *input,
                                     OverCall call, const char *name)
{
    Planner *planner = window->binder->planner;
    over.inputs[0] = input;
    over.calls = arena_copy(planner->arena, &call, sizeof call);
    return over.calls != NULL &&
                   planner_add_column(planner, name, call.aggregate.result, &over.added)
               ? plan_make(planner, over)
               : NULL;
}

/* Adds the start of each row's session, or with a `direction` of -1 its end, as the last column. */
static const Plan *plan_session_edge(TimeWindow *window, const Plan *input, Exprs keys,
                                     int64_t direction)
{
    Planner *planner = window->binder->planner;
    ExprBuilder builder = planner_builder(planner);
    SortKey by_time = {window->time->column, .is_descending = direction < 0};
    Plan over = {.kind = PLAN_OVER,
                 .keys = {keys},
                 .order = {arena_copy(planner->arena, &by_time, sizeof by_time), 1},
                 .peer_count = 1,
                 .is_forward = window->follows_clock && direction > 0};
    if (over.is_forward) {
        over.retention =
            (Retention){by_time.column, window->size, time_kind_ticks_per_unit(planner->clock)};
    }
    FrameEdge previous = {.unit = FRAME_ROWS, .offset = -1};
    Frame so_far = {{.is_unbounded = true}, {.unit = FRAME_ROWS}};
    Aggregate time = {.argument = window->time, .result = window->time->type};
    if (over.order.keys == NULL) {
        return NULL;
    }
    if (over.is_forward && rule_applies(planner, RULE_FORWARD_SESSIONS)) {
        OverCall start = {OVER_SESSION_START, so_far, time, window->size};
        return plan_session_step(window, over, input, start, "window_start");
    }
    const Plan *neighboured = plan_session_step(
        window, over, input, (OverCall){OVER_NTH, {previous, previous}, time, 1}, "neighbour");
    if (neighboured == NULL) {
        return NULL;
    }
    const Expr *neighbour = planner_column(planner, neighboured->added.items[0]);
    const Expr *is_near = direction > 0
                              ? expr_binary(builder, "<", window->time,
                                            expr_time_plus(builder, neighbour, window->size))
                              : expr_binary(builder, "<", neighbour,
                                            expr_time_plus(builder, window->time, window->size));
    const Expr *arms[] = {is_near, expr_constant(builder, time.result, value_null()),
                          direction > 0 ? window->time
                                        : expr_time_plus(builder, window->time, window->size)};
    Extension marked = {.input = neighboured};
    size_t edge;
    if (!extension_add(planner, &marked, expr_case(builder, arms, 3), "edge", &edge)) {
        return NULL;
    }
    /* Of rows with one time, the one that has the edge must come first. */
    SortKey edge_first[] = {by_time, {.column = edge}};
    over.order = (SortOrder){arena_copy(planner->arena, edge_first, sizeof edge_first), 2};
    time.argument = planner_column(planner, edge);
    OverCall carry = {OVER_CARRY, so_far, time, 0};
    return over.order.keys == NULL || time.argument == NULL
               ? NULL
               : plan_session_step(window, over, extension_finish(planner, &marked), carry,
                                   direction > 0 ? "window_start" : "window_end");
}

static bool apply_session(TimeWindow *window)
{
    Binder *binder = window->binder;
    Planner *planner = binder->planner;
    BoundFrom *bound = window->bound;
    Session *session = &bound->session;
    Extension keyed = {.input = bound->plan};
    Exprs keys = {0};
    bool is_done = bind_exprs(binder, &(ExprContext){&bound->scope, .clause = "PARTITION BY"},
                              window->from->partition, &session->partition);
    for (size_t i = 0; is_done && i < session->partition.count; i++) {
        size_t id;
        is_done = extension_add(
                      planner, &keyed,
                      settle_clock(binder,
                                   expr_as_key(binder_builder(binder), session->partition.items[i]),
                                   false),
                      "key", &id) &&
                  exprs_append(planner, &keys, planner_column(planner, id));
    }
    const Plan *started = is_done && compute_time(window, &keyed)
                              ? plan_session_edge(window, bound->plan, keys, 1)
                              : NULL;
    bound->plan = started == NULL ? NULL : plan_session_edge(window, started, keys, -1);
    if (bound->plan == NULL) {
        return false;
    }
    *session = (Session){
        session->partition,          window->time,         window->size, started->added.items[0],
        bound->plan->added.items[0], window->follows_clock};
    bound->is_stream = false;
    bound->counts_in_arrival_order = false;
    return expose(window, "window_start", session->start, NULL) &&
           expose(window, "window_end", session->end, planner_column(planner, session->end));
}

bool apply_time_window(Binder *binder, const AstFrom *from, BoundFrom *bound)
{
    TimeWindow window = {binder, from, .bound = bound};
    bound->session = (Session){0};
    return (bind_time(&window) && bind_lengths(&window) &&
            (from->kind == AST_FROM_HOP ? apply_hop(&window) : apply_session(&window))) ||
           error_locate(binder->planner->error, from->place);
}
