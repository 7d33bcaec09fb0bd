/*
 * ASOF JOIN: each left row with the nearest right row that matches it.
 *
 * By the times of two streams, that is an as-of join with the latest right row of each key. By any
 * other values it is a relation: the two sides are sorted together, and the right side's values are
 * carried on to the left rows.
 */
#include "plan/bind/models.h"

#include "expr/time_window.h"
#include "plan/comparisons.h"

/* The condition, taken apart. */
typedef struct Nearest {
    Planner *planner;
    JoinKind kind;
    const BoundFrom *sides[2];
    Exprs conjuncts;
    Exprs keys[2];
    const Expr *operands[2]; /* of the inequality that says what is nearest */
    Inequality inequality;
    Exprs on_right;
    Exprs others;
    bool needs_search; /* a nearer row may fail one of the others where a farther one passes */
} Nearest;

static bool reads_just(const Expr *expr, const BoundFrom *side)
{
    return expr_reads_any(expr, side->plan->columns) && expr_reads_only(expr, side->plan->columns);
}

/* Whether a comparison has one operand on each side. The left one is put first. */
static bool sort_operands(const Nearest *nearest, const Expr *comparison, const Expr *operands[2])
{
    for (size_t first = 0; first < 2; first++) {
        operands[0] = comparison->operands[first];
        operands[1] = comparison->operands[1 - first];
        if (reads_just(operands[0], nearest->sides[0]) &&
            reads_just(operands[1], nearest->sides[1])) {
            return true;
        }
    }
    return false;
}

/* Of several inequalities, one that looks back counts before one that looks ahead. */
static size_t choose_inequality(Nearest *nearest)
{
    size_t chosen = NO_COLUMN;
    int best = -1;
    for (size_t i = 0; i < nearest->conjuncts.count; i++) {
        const Expr *conjunct = nearest->conjuncts.items[i];
        const Expr *operands[2];
        Inequality inequality;
        if (!expr_as_inequality(conjunct, &inequality) ||
            !sort_operands(nearest, conjunct, operands)) {
            continue;
        }
        inequality.is_less ^= operands[0] != conjunct->operands[0];
        bool is_by_time =
            find_row_time(nearest->planner, nearest->sides[1]->plan, operands[1]).column !=
            NO_COLUMN;
        int merit = 2 * is_by_time + !inequality.is_less;
        if (merit > best) {
            best = merit;
            chosen = i;
            nearest->inequality = inequality;
            memcpy(nearest->operands, operands, sizeof operands);
        }
    }
    return chosen;
}

/* A limit on the distance holds for the nearest row if it holds for any. */
static bool note_other(Nearest *nearest, const Expr *conjunct)
{
    Planner *planner = nearest->planner;
    int64_t offset;
    const Expr *base = expr_without_offset(nearest->operands[1], &offset);
    const Expr *moving = conjunct;
    if (base->kind == EXPR_COLUMN) {
        const Expr *now = expr_now(planner_builder(planner), base->type, 1, 0);
        moving =
            replace_columns(planner, conjunct, (Ids){(size_t *)&base->column, 1}, (Exprs){&now, 1});
    }
    if (moving == NULL) {
        return false;
    }
    Trend trend = expr_trend(moving);
    nearest->needs_search |=
        expr_reads_any(moving, nearest->sides[1]->plan->columns) ||
        (trend != TREND_STEADY &&
         trend != (nearest->inequality.is_less ? TREND_FALLING : TREND_RISING));
    return exprs_append(planner, &nearest->others, conjunct);
}

static bool sort_conjunct(Nearest *nearest, const Expr *conjunct)
{
    Planner *planner = nearest->planner;
    const Expr *operands[2];
    const Expr *keys[2];
    bool is_key = expr_is_call(conjunct, "=") && sort_operands(nearest, conjunct, operands);
    if (is_key && !align_operands(planner, operands, keys, &is_key)) {
        return false;
    }
    if (is_key) {
        return exprs_append(planner, &nearest->keys[0], keys[0]) &&
               exprs_append(planner, &nearest->keys[1], keys[1]);
    }
    return reads_just(conjunct, nearest->sides[1])
               ? exprs_append(planner, &nearest->on_right, conjunct)
               : note_other(nearest, conjunct);
}

static bool take_apart(Nearest *nearest, Place place)
{
    Error *error = nearest->planner->error;
    for (size_t i = 0; i < nearest->conjuncts.count; i++) {
        const Expr *conjunct = nearest->conjuncts.items[i];
        if (conjunct->reads_clock || conjunct->is_volatile || expr_has_subquery(conjunct)) {
            error_at(
                error, place, SQLSTATE_NOT_SUPPORTED,
                "the condition of an ASOF JOIN cannot have now(), a subquery or a volatile call");
            return error_hint(error, "test that in WHERE, or in a subquery on one side");
        }
    }
    size_t chosen = choose_inequality(nearest);
    if (chosen == NO_COLUMN) {
        error_at(
            error, place, SQLSTATE_INVALID_COLUMN_REFERENCE,
            "an ASOF JOIN needs an inequality between its sides, to say which row is the latest");
        return error_hint(error, "the form is: a ASOF JOIN b ON a.k = b.k AND a.ts >= b.ts");
    }
    for (size_t i = 0; i < nearest->conjuncts.count; i++) {
        if (i != chosen && !sort_conjunct(nearest, nearest->conjuncts.items[i])) {
            return false;
        }
    }
    return true;
}

/* Whether a left row looks at right rows no later than itself; and so many ticks before it. */
static bool looks_back_in_time(const Nearest *nearest, RowTime *left, int64_t *ticks)
{
    RowTime right = find_row_time(nearest->planner, nearest->sides[1]->plan, nearest->operands[1]);
    *left = find_row_time(nearest->planner, nearest->sides[0]->plan, nearest->operands[0]);
    left->is_finer |= right.is_finer;
    *ticks = right.offset - left->offset;
    return nearest->sides[1]->is_stream && !nearest->inequality.is_less &&
           left->column != NO_COLUMN && right.column != NO_COLUMN &&
           left->unit_ns == right.unit_ns && *ticks >= 0 && *ticks <= TIME_LIMIT / 2 &&
           (!left->is_finer || (left->offset == 0 && right.offset == 0));
}

/* Rows that are equally near stand as they arrived, or else by their values; the last one wins. */
static bool order_by_nearness(const Nearest *nearest, size_t operand, bool puts_nearest_first,
                              SortOrder *order)
{
    Planner *planner = nearest->planner;
    const BoundFrom *right = nearest->sides[1];
    const Expr *arrival = right->origin.arrival;
    Ids ties = {0};
    bool is_done = ids_append(planner, &ties, operand) &&
                   (arrival == NULL || ids_append(planner, &ties, arrival->column));
    for (size_t i = 0; is_done && arrival == NULL && i < right->scope.count; i++) {
        const ScopeColumn *column = &right->scope.columns[i];
        is_done = column->is_hidden || ids_add_read(planner, &ties, column->expr);
    }
    if (!is_done || !sort_order_by_values(planner, (SortOrder){0}, ties, order)) {
        return false;
    }
    for (size_t i = 0; puts_nearest_first && i < order->count; i++) {
        SortKey *key = (SortKey *)&order->keys[i];
        key->is_descending = i > 0 || !nearest->inequality.is_less;
        key->nulls_first = key->is_descending;
    }
    return true;
}

/* The instant's rows are put in the order of a time that is finer than ticks. */
static const Plan *plan_by_operand(const Nearest *nearest, Plan *asof)
{
    Planner *planner = nearest->planner;
    const Expr *operands[2];
    bool is_exact;
    Extension extension = {.input = nearest->sides[1]->plan};
    Plan sort = {.kind = PLAN_NET, .waits_for_close = true};
    size_t operand;
    asof->inequalities = arena_copy(planner->arena, &nearest->inequality, sizeof(Inequality));
    if (asof->inequalities == NULL ||
        !align_operands(planner, nearest->operands, operands, &is_exact) ||
        !extension_add(planner, &extension, operands[1], "time", &operand) ||
        !exprs_append(planner, &asof->operands[0], operands[0]) ||
        !exprs_append(planner, &asof->operands[1], planner_column(planner, operand)) ||
        !order_by_nearness(nearest, operand, false, &sort.order)) {
        return NULL;
    }
    sort.inputs[0] = extension_finish(planner, &extension);
    return plan_make(planner, sort);
}

static const Plan *plan_by_time(const Nearest *nearest, RowTime time, int64_t ticks)
{
    Planner *planner = nearest->planner;
    Plan asof = {.exprs = nearest->others,
                 .keys = {nearest->keys[0], nearest->keys[1]},
                 .join_kind = nearest->kind,
                 .strict_key_count = nearest->keys[0].count,
                 .ticks = ticks + (!nearest->inequality.allows_equal && !time.is_finer)};
    Exprs moments;
    if (!ids_append(planner, &asof.settled_by, time.column)) {
        return NULL;
    }
    asof.inputs[0] = carry_moments(planner, nearest->sides[0]->plan, asof.settled_by,
                                   (MomentSearch){0}, &moments);
    if (asof.inputs[0] == NULL ||
        !exprs_append(planner, &asof.operands[0],
                      expr_shift(planner_builder(planner), latest_moment(planner, moments),
                                 -asof.ticks, true))) {
        return NULL;
    }
    const Plan *rows =
        time.is_finer ? plan_by_operand(nearest, &asof)
                      : plan_with_final_order(planner, plan_in_order(planner, nearest->sides[1]));
    Plan latest = {.kind = PLAN_RANK,
                   .inputs = {plan_filter(planner, rows, nearest->on_right)},
                   .keys = {nearest->keys[1]},
                   .rows = 1,
                   .slide = 1};
    latest.columns = rows == NULL ? (Ids){0} : rows->columns;
    asof.inputs[1] = plan_make(planner, latest);
    return plan_whole_asof(planner, asof);
}

/* The nearest of `rows` for each value of the keys. */
static const Plan *plan_top(const Nearest *nearest, const Plan *rows, Exprs keys,
                            const Expr *operand)
{
    Planner *planner = nearest->planner;
    Extension extension = {.input = rows};
    Plan top = {.kind = PLAN_TOP, .end = 1, .peer_count = 1};
    size_t id;
    for (size_t i = 0; i < keys.count; i++) {
        if (!extension_add(planner, &extension, keys.items[i], "key", &id) ||
            !exprs_append(planner, &top.keys[0], planner_column(planner, id))) {
            return NULL;
        }
    }
    if (!extension_add(planner, &extension, operand, "nearness", &id) ||
        !order_by_nearness(nearest, id, true, &top.order)) {
        return NULL;
    }
    top.inputs[0] = extension_finish(planner, &extension);
    return plan_make(planner, top);
}

/* Each left row looks through all the right ones. */
static const Plan *plan_by_search(const Nearest *nearest)
{
    Planner *planner = nearest->planner;
    const Plan *matches = plan_filter(planner, nearest->sides[1]->plan, nearest->conjuncts);
    const Plan *top = plan_top(nearest, matches, (Exprs){0},
                               expr_as_key(planner_builder(planner), nearest->operands[1]));
    return plan_dependent_join(planner, nearest->kind, &(Stage){.plan = nearest->sides[0]->plan},
                               top, (Exprs){0});
}

typedef enum MergedColumn {
    MERGED_OPERAND,
    MERGED_TURN,  /* which side goes first among equal operands */
    MERGED_FOUND, /* the operand again, in a right row */
    MERGED_FIRST_KEY,
} MergedColumn;

static bool ranks_as_first(const Nearest *nearest, size_t side)
{
    return (side == 1) == nearest->inequality.allows_equal;
}

/* One side with the merged columns, and then the left side's own, which are NULL on the right. */
static const Plan *plan_arm(const Nearest *nearest, size_t side, const Expr *operand)
{
    Planner *planner = nearest->planner;
    ExprBuilder builder = planner_builder(planner);
    const Plan *left = nearest->sides[0]->plan;
    Exprs values = {0};
    bool is_done =
        exprs_append(planner, &values, operand) &&
        exprs_append(planner, &values, expr_boolean(builder, !ranks_as_first(nearest, side))) &&
        exprs_append(planner, &values,
                     side == 1 ? operand : expr_constant(builder, operand->type, value_null())) &&
        exprs_append_all(planner, &values, nearest->keys[side]);
    for (size_t i = 0; is_done && i < left->columns.count; i++) {
        size_t id = left->columns.items[i];
        is_done = exprs_append(
            planner, &values,
            side == 0 ? planner_column(planner, id)
                      : expr_constant(builder, planner->column_types[id], value_null()));
    }
    const Plan *rows =
        side == 0 ? left : plan_filter(planner, nearest->sides[1]->plan, nearest->on_right);
    return is_done ? plan_project(planner, rows, values, NULL) : NULL;
}

/* The left rows, each with the operand of its nearest right row as the last column. */
static const Plan *plan_carried(const Nearest *nearest, const Expr *const operands[2])
{
    Planner *planner = nearest->planner;
    Plan merged = {
        .kind = PLAN_UNION,
        .inputs = {plan_arm(nearest, 0, operands[0]), plan_arm(nearest, 1, operands[1])}};
    size_t key_count = nearest->keys[0].count;
    if (merged.inputs[0] == NULL || merged.inputs[1] == NULL) {
        return NULL;
    }
    merged.arms[0] = merged.inputs[0]->columns;
    merged.arms[1] = merged.inputs[1]->columns;
    Plan over = {.kind = PLAN_OVER, .peer_count = 2};
    const size_t *ids = merged.arms[0].items;
    SortKey keys[] = {{ids[MERGED_OPERAND], .is_descending = nearest->inequality.is_less},
                      {.column = ids[MERGED_TURN]}};
    OverCall carry = {OVER_CARRY,
                      {{.is_unbounded = true}, {.unit = FRAME_ROWS}},
                      .aggregate = {.argument = planner_column(planner, ids[MERGED_FOUND]),
                                    .result = operands[1]->type}};
    over.order = (SortOrder){arena_copy(planner->arena, keys, sizeof keys), 2};
    over.calls = arena_copy(planner->arena, &carry, sizeof carry);
    const Expr *turn = planner_column(planner, ids[MERGED_TURN]);
    Exprs is_left = {0};
    if (over.order.keys == NULL || over.calls == NULL || carry.aggregate.argument == NULL ||
        !ids_append_all(planner, &merged.columns,
                        (Ids){merged.arms[0].items, MERGED_FIRST_KEY + key_count}) ||
        !ids_append_all(planner, &merged.columns, nearest->sides[0]->plan->columns) ||
        !planner_columns(planner, (Ids){merged.arms[0].items + MERGED_FIRST_KEY, key_count},
                         &over.keys[0]) ||
        !planner_add_column(planner, "nearest", operands[1]->type, &over.added) ||
        !exprs_append(planner, &is_left,
                      ranks_as_first(nearest, 0) ? expr_not(planner_builder(planner), turn)
                                                 : turn)) {
        return NULL;
    }
    over.inputs[0] = plan_make(planner, merged);
    return plan_filter(planner, plan_make(planner, over), is_left);
}

static const Plan *plan_by_values(const Nearest *nearest)
{
    Planner *planner = nearest->planner;
    ExprBuilder builder = planner_builder(planner);
    const Expr *operands[2];
    bool is_exact;
    Exprs keys = {0};
    Exprs conjuncts = {0};
    if (!align_operands(planner, nearest->operands, operands, &is_exact) ||
        !exprs_append_all(planner, &keys, nearest->keys[1]) ||
        !exprs_append(planner, &keys, operands[1])) {
        return NULL;
    }
    const Plan *left = plan_carried(nearest, operands);
    const Plan *right =
        plan_top(nearest, plan_filter(planner, nearest->sides[1]->plan, nearest->on_right), keys,
                 operands[1]);
    if (left == NULL || right == NULL) {
        return NULL;
    }
    const Expr *found = planner_column(planner, left->columns.items[left->columns.count - 1]);
    return exprs_append(planner, &conjuncts, expr_binary(builder, "=", found, operands[1])) &&
                   exprs_append_all(planner, &conjuncts, nearest->conjuncts)
               ? plan_join(planner, nearest->kind, left, right, conjuncts)
               : NULL;
}

const Plan *plan_asof_join(Binder *binder, const AstFrom *from, const BoundFrom *left,
                           const BoundFrom *right, Exprs conjuncts)
{
    Planner *planner = binder->planner;
    Nearest nearest = {planner,
                       from->join_kind == AST_LEFT ? JOIN_LEFT : JOIN_INNER,
                       {left, right},
                       .conjuncts = conjuncts};
    if (!take_apart(&nearest, from->place)) {
        return NULL;
    }
    RowTime time;
    int64_t ticks;
    bool is_final = looks_back_in_time(&nearest, &time, &ticks);
    if (!nearest.needs_search) {
        return is_final ? plan_by_time(&nearest, time, ticks) : plan_by_values(&nearest);
    }
    const Plan *found = plan_by_search(&nearest);
    Plan closed = {
        .kind = PLAN_NET, .inputs = {found}, .waits_for_close = true, .only_grows = true};
    return is_final && left->is_stream ? plan_make(planner, closed) : found;
}
