/*
 * The head of a loop, and the course that its windows take.
 *
 * A loop with a right end that advances may go on for ever, so its course is read off the form of
 * its ends. Any other must end, and its passes are simply run.
 */
#include "plan/bind/models.h"

#include "plan/comparisons.h"

enum {
    TRIAL_PASSES = 1024,
};

typedef struct Heading {
    Binder *binder;
    const AstLoop *ast;
    Loop *loop;
    Scope scope; /* has the variable */
} Heading;

static bool refuse_loop(const Heading *heading, Place place, const char *cause, const char *cure)
{
    Error *error = heading->binder->planner->error;
    error_at(error, place, SQLSTATE_INVALID_PARAMETER, "%s", cause);
    return error_hint(error, "%s", cure);
}

/* On the system clock, now() is when the query is made. */
static const Expr *bind_in_head(const Heading *heading, const Scope *scope, const AstExpr *ast)
{
    Binder head = *heading->binder;
    Value created = value_of_integer(head.wall_clock_ns / 1000);
    head.loop = NULL;
    head.now = head.now == NULL && head.planner->clock == TIME_SYSTEM ? &created : head.now;
    const Expr *expr = bind_expr(&head, &(ExprContext){scope, .clause = "the head of a loop"}, ast);
    heading->binder->functions = head.functions;
    if (expr != NULL && (expr->reads_clock || expr->is_volatile)) {
        refuse_loop(heading, ast->place,
                    "the passes of a loop must be known beforehand, so on event time they cannot "
                    "depend on now(), and never on a volatile call",
                    "write the time out; or use [RANGE d SLIDE p], which follows the clock");
        return NULL;
    }
    return expr;
}

static bool bind_fixed_value(const Heading *heading, const AstExpr *ast, Type unknown, Type *type,
                             Value *value)
{
    Planner *planner = heading->binder->planner;
    const Expr *expr = bind_in_head(heading, &(Scope){0}, ast);
    if (expr == NULL) {
        return false;
    }
    *type = expr->type.kind == TYPE_UNKNOWN ? unknown : expr->type;
    *type = type_is_integer(*type) ? type_of(TYPE_BIGINT) : type_without_rounding(*type);
    expr = expr_cast(planner_builder(planner), expr, *type, CAST_IMPLICIT);
    return (expr != NULL && expr_evaluate_constant(expr, planner->arena, value, planner->error)) ||
           error_locate(planner->error, ast->place);
}

static bool bind_start(Heading *heading)
{
    Binder *binder = heading->binder;
    Loop *loop = heading->loop;
    const AstExpr *ast = heading->ast->start;
    Value start = value_null();
    if (!bind_fixed_value(heading, ast, time_kind_type(binder->planner->clock), &loop->type,
                          &start)) {
        return false;
    }
    if (start.is_null || !(type_is_integer(loop->type) || type_is_datetime(loop->type))) {
        return refuse_loop(heading, ast->place,
                           "a loop starts at an integer, a date or a timestamp",
                           "write FOR (t = 100; ...) or FOR (t = TIMESTAMP '2024-03-01'; ...)");
    }
    loop->start = start.as.integer;
    return true;
}

/* A date that takes steps of an interval is a timestamp. */
static bool bind_step(Heading *heading)
{
    Loop *loop = heading->loop;
    const AstLoop *ast = heading->ast;
    Type type = type_of(TYPE_BIGINT);
    Value step = value_of_integer(1);
    Type usual = type_of(type_is_integer(loop->type) ? TYPE_BIGINT : TYPE_INTERVAL);
    if (ast->step != NULL && !bind_fixed_value(heading, ast->step, usual, &type, &step)) {
        return false;
    }
    if (loop->type.kind == TYPE_DATE && type.kind == TYPE_INTERVAL) {
        loop->type = type_of(TYPE_TIMESTAMP);
        loop->start *= MICROSECONDS_PER_DAY;
    }
    Expr length = {.kind = EXPR_CONSTANT, .type = type, .constant = step};
    if (!is_fixed_length(&length, loop->type.kind == TYPE_DATE ? type_of(TYPE_BIGINT) : loop->type,
                         &loop->step) ||
        loop->step == 0) {
        return refuse_loop(
            heading, ast->step_place, "the step of a loop is a fixed length that is not zero",
            type_is_integer(loop->type) ? "write t++, t += 5 or t -= 5"
                                        : "write a length without months, such as t += 5 MINUTES");
    }
    loop->step = ast->counts_down ? -loop->step : loop->step;
    const Expr *variable = expr_column(binder_builder(heading->binder), 0, loop->type);
    return variable != NULL &&
           scope_add(heading->binder, &heading->scope,
                     (ScopeColumn){.name = ast->variable.text, .expr = variable});
}

static const Expr *bind_as(const Heading *heading, const AstExpr *ast, Type type, const char *cure)
{
    Planner *planner = heading->binder->planner;
    const Expr *expr = bind_in_head(heading, &heading->scope, ast);
    bool fits = expr == NULL || expr->type.kind == TYPE_UNKNOWN || expr->type.kind == type.kind ||
                (type_is_integer(expr->type) && type_is_integer(type)) ||
                (type_is_datetime(expr->type) && type_is_datetime(type));
    if (!fits) {
        error_at(planner->error, ast->place, SQLSTATE_TYPE_MISMATCH,
                 "this is of type %s, where the loop needs %s", type_name(expr->type).text,
                 type_name(type).text);
        error_hint(planner->error, "%s", cure);
        return NULL;
    }
    expr = expr_cast(planner_builder(planner), expr, type, CAST_ASSIGNMENT);
    if (expr == NULL) {
        error_locate(planner->error, ast->place);
    }
    return expr;
}

static bool bind_ends(const Heading *heading)
{
    Planner *planner = heading->binder->planner;
    const AstLoop *ast = heading->ast;
    Exprs ends = {0};
    for (size_t i = 0; i < 2 * ast->window_count; i++) {
        const AstLoopWindow *window = &ast->windows[i / 2];
        if (!exprs_append(planner, &ends,
                          bind_as(heading, i % 2 == 0 ? window->left : window->right,
                                  time_kind_type(planner->clock),
                                  "the ends of a window are times on the stream's clock, which "
                                  "TIME BY sets"))) {
            return false;
        }
    }
    heading->loop->ends = ends.items;
    heading->loop->condition = ast->condition == NULL
                                   ? NULL
                                   : bind_as(heading, ast->condition, type_of(TYPE_BOOLEAN),
                                             "write a test such as t <= 200");
    return ast->condition == NULL || heading->loop->condition != NULL;
}

/* Whether it is a multiple of the variable, plus a constant. */
static bool is_linear(const Expr *expr)
{
    int64_t offset;
    expr = expr_without_offset(expr, &offset);
    if (expr->operand_count == 0) {
        return expr->type.kind != TYPE_INTERVAL || expr->constant.as.interval.months == 0;
    }
    bool scales = expr_is_call(expr, "*") && (expr->operands[0]->kind == EXPR_CONSTANT ||
                                              expr->operands[1]->kind == EXPR_CONSTANT);
    bool widens = expr_is_call(expr, "cast") && expr->type.kind == TYPE_DOUBLE;
    bool is = scales || widens || expr_is_call(expr, "+") || expr_is_call(expr, "-");
    for (size_t i = 0; is && i < expr->operand_count; i++) {
        is = is_linear(expr->operands[i]);
    }
    return is;
}

/* How one end moves from pass to pass. */
typedef struct Motion {
    Trend trend;
    int64_t stride; /* in ticks; TIME_NEVER if it varies */
} Motion;

static Time end_at(const Loop *loop, const Batch *passes, size_t row, size_t end)
{
    return end % 2 == 0 ? loop_left_end(loop, passes, row, end / 2)
                        : loop_right_end(loop, passes, row, end / 2);
}

static bool find_motion(const Heading *heading, const Batch *first_two, size_t end, Motion *motion)
{
    Planner *planner = heading->binder->planner;
    const Loop *loop = heading->loop;
    if (is_linear(loop->ends[end]) && first_two->count == 2) {
        int64_t stride =
            time_add(end_at(loop, first_two, 1, end), -end_at(loop, first_two, 0, end));
        *motion = (Motion){stride > 0 ? TREND_RISING : TREND_FALLING, stride};
        motion->trend = stride == 0 ? TREND_STEADY : motion->trend;
        return true;
    }
    size_t variable = 0;
    const Expr *clock = expr_now(planner_builder(planner), loop->type, 1, 0);
    const Expr *moving = clock == NULL ? NULL
                                       : replace_columns(planner, loop->ends[end],
                                                         (Ids){&variable, 1}, (Exprs){&clock, 1});
    *motion = (Motion){moving == NULL ? TREND_UNKNOWN : expr_trend(moving), TIME_NEVER};
    if (loop->step < 0 && (motion->trend == TREND_RISING || motion->trend == TREND_FALLING)) {
        motion->trend = motion->trend == TREND_RISING ? TREND_FALLING : TREND_RISING;
    }
    return moving != NULL;
}

static WindowCourse endless_course(const Loop *loop, const Batch *first, size_t window,
                                   const Motion ends[2])
{
    Time left = loop_left_end(loop, first, 0, window);
    Time right = loop_right_end(loop, first, 0, window);
    bool is_forward = ends[0].trend <= TREND_RISING && ends[1].trend <= TREND_RISING;
    WindowCourse course = {
        .earliest = ends[0].trend <= TREND_RISING ? left : TIME_BEFORE_ALL,
        .latest =
            ends[1].trend == TREND_STEADY || ends[1].trend == TREND_FALLING ? right : TIME_NEVER,
        .moves_forward = is_forward,
        .only_grows = is_forward && ends[0].trend == TREND_STEADY,
        .width = TIME_NEVER,
        .delay = TIME_NEVER,
    };
    if (is_forward && ends[1].stride != TIME_NEVER) {
        bool keeps_width = ends[0].stride != TIME_NEVER && ends[0].stride >= ends[1].stride;
        course.width = keeps_width ? time_max(time_add(right, 1 - left), 1) : TIME_NEVER;
    }
    if (is_forward && ends[1].stride == loop->stride && !loop->shares_stamps) {
        course.delay = time_add(time_add(loop->first_stamp, -time_min(left, right)), loop->stride);
    }
    return course;
}

/* Stamps all differ if a right end that leads at first moves on in every pass. */
static void chart_endless(Loop *loop, const Batch *first, const Motion *motions)
{
    loop->shares_stamps = true;
    for (size_t i = 0; i < loop->window_count; i++) {
        Motion right = motions[2 * i + 1];
        if (right.trend == TREND_RISING && right.stride != TIME_NEVER) {
            loop->stride = time_max(loop->stride, right.stride);
            loop->shares_stamps &= loop_right_end(loop, first, 0, i) != loop->first_stamp;
        }
    }
    for (size_t i = 0; i < loop->window_count; i++) {
        loop->courses[i] = endless_course(loop, first, i, motions + 2 * i);
    }
}

static void chart_passes(Loop *loop, const Batch *passes, LoopPosition *position)
{
    for (size_t row = 0; row < passes->count; row++) {
        loop->shares_stamps |= batch_time(passes, row) == position->stamp;
        *position = (LoopPosition){position->number + 1, batch_time(passes, row)};
        for (size_t i = 0; i < loop->window_count; i++) {
            WindowCourse *course = &loop->courses[i];
            course->earliest = time_min(course->earliest, loop_left_end(loop, passes, row, i));
            course->latest = time_max(course->latest, loop_right_end(loop, passes, row, i));
            course->width = time_max(time_add(course->latest, 1 - course->earliest), 1);
            course->delay = time_max(time_add(position->stamp, -course->earliest), 0);
        }
    }
}

static bool chart_finite(const Heading *heading)
{
    Planner *planner = heading->binder->planner;
    Loop *loop = heading->loop;
    for (size_t i = 0; i < loop->window_count; i++) {
        loop->courses[i] = (WindowCourse){.earliest = TIME_NEVER, .latest = TIME_BEFORE_ALL};
    }
    LoopPosition position = LOOP_BEGINNING;
    ArenaMark mark = arena_mark(planner->arena);
    for (Batch passes = {.count = 1}; passes.count > 0; arena_rewind(planner->arena, mark)) {
        if (loop->condition == NULL || position.number > MAX_PASSES_AT_ONCE) {
            return refuse_loop(heading, heading->ast->variable.place,
                               "no right end of this loop is known to advance, so it must end "
                               "within a million passes",
                               "give it a condition that comes to fail, or a right end such as t");
        }
        if (!loop_evaluate(loop, position, TRIAL_PASSES, &passes, planner->arena, planner->error)) {
            return error_locate(planner->error, heading->ast->variable.place);
        }
        chart_passes(loop, &passes, &position);
    }
    return true;
}

static bool chart(const Heading *heading)
{
    Planner *planner = heading->binder->planner;
    Loop *loop = heading->loop;
    Motion *motions = arena_allocate(planner->arena, 2 * loop->window_count * sizeof *motions);
    Batch first_two;
    loop->courses = arena_allocate(planner->arena, loop->window_count * sizeof *loop->courses);
    if (motions == NULL || loop->courses == NULL ||
        !loop_evaluate(loop, LOOP_BEGINNING, 2, &first_two, planner->arena, planner->error)) {
        return error_locate(planner->error, heading->ast->variable.place);
    }
    loop->first_stamp = first_two.count > 0 ? batch_time(&first_two, 0) : TIME_NEVER;
    bool advances = false;
    for (size_t end = 0; end < 2 * loop->window_count; end++) {
        if (!find_motion(heading, &first_two, end, &motions[end])) {
            return false;
        }
        advances |= end % 2 == 1 && motions[end].trend == TREND_RISING && first_two.count == 2;
    }
    if (advances) {
        chart_endless(loop, &first_two, motions);
    }
    return advances || chart_finite(heading);
}

const Loop *plan_loop(Binder *binder, const AstLoop *ast)
{
    Planner *planner = binder->planner;
    Loop blank = {.window_count = ast->window_count,
                  .ticks_per_unit = time_kind_ticks_per_unit(planner->clock),
                  .stride = 1};
    Heading heading = {binder, ast, .loop = arena_copy(planner->arena, &blank, sizeof blank)};
    return heading.loop != NULL && bind_start(&heading) && bind_step(&heading) &&
                   bind_ends(&heading) && chart(&heading)
               ? heading.loop
               : NULL;
}
