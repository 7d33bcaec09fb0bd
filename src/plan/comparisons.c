#include "plan/comparisons.h"

#include <string.h>
#include <strings.h>

bool types_are_alike(Type left, Type right)
{
    return (left.kind == right.kind && left.element == right.element &&
            left.scale == right.scale) ||
           (type_is_integer(left) && type_is_integer(right));
}

bool expr_as_inequality(const Expr *expr, Inequality *inequality)
{
    for (int form = 0; form < 4; form++) {
        *inequality = (Inequality){form / 2 != 0, form % 2 != 0};
        if (expr_is_call(expr, inequality_symbol(*inequality))) {
            return true;
        }
    }
    return false;
}

const char *inequality_symbol(Inequality inequality)
{
    if (inequality.is_less) {
        return inequality.allows_equal ? "<=" : "<";
    }
    return inequality.allows_equal ? ">=" : ">";
}

static bool cast_both(ExprBuilder builder, const Expr *const operands[2], Type type,
                      const Expr *cast[2])
{
    for (size_t side = 0; side < 2; side++) {
        cast[side] = expr_cast(builder, operands[side], type, CAST_EXPLICIT);
    }
    return cast[0] != NULL && cast[1] != NULL;
}

bool align_operands(Planner *planner, const Expr *const operands[2], const Expr *aligned[2],
                    bool *is_exact)
{
    ExprBuilder builder = planner_builder(planner);
    Type type = operands[0]->type;
    bool are_alike = types_are_alike(type, operands[1]->type);
    aligned[0] = operands[0];
    aligned[1] = operands[1];
    if (!are_alike && (!expr_common_type(builder, operands, 2, "JOIN", &type) ||
                       !cast_both(builder, operands, type, aligned))) {
        return false;
    }
    *is_exact = true;
    for (size_t side = 0; side < 2 && type.kind == TYPE_DECIMAL; side++) {
        *is_exact &= aligned[side] == operands[side] || !aligned[side]->function.can_fail;
    }
    if (!*is_exact && !cast_both(builder, operands, type_of(TYPE_DOUBLE), aligned)) {
        return false;
    }
    aligned[0] = expr_as_key(builder, aligned[0]);
    aligned[1] = expr_as_key(builder, aligned[1]);
    return aligned[0] != NULL && aligned[1] != NULL;
}

bool is_fixed_length(const Expr *expr, Type moved, int64_t *length)
{
    if (expr->kind != EXPR_CONSTANT || expr->constant.is_null) {
        return false;
    }
    Int128 span = expr->constant.as.integer;
    bool is_fixed = type_is_integer(expr->type) && type_is_integer(moved);
    if (expr->type.kind == TYPE_INTERVAL && type_is_datetime(moved)) {
        span = interval_span(expr->constant.as.interval);
        is_fixed = expr->constant.as.interval.months == 0;
    }
    *length = (int64_t)span;
    return is_fixed && span >= -TIME_LIMIT / 2 && span <= TIME_LIMIT / 2;
}

static bool keeps_value(const Expr *cast)
{
    Type from = cast->operands[0]->type;
    if (type_is_integer(from) && type_is_integer(cast->type)) {
        return from.kind <= cast->type.kind;
    }
    return type_is_datetime(from) && type_is_datetime(cast->type) && cast->type.kind != TYPE_DATE &&
           cast->type.length <= from.length;
}

const Expr *expr_without_offset(const Expr *expr, int64_t *offset)
{
    *offset = 0;
    for (;;) {
        bool adds = expr_is_call(expr, "+") && expr->operand_count == 2;
        bool subtracts = expr_is_call(expr, "-") && expr->operand_count == 2;
        int64_t length = 0;
        const Expr *inner = NULL;
        if ((expr_is_call(expr, "cast") && keeps_value(expr)) ||
            ((adds || subtracts) && is_fixed_length(expr->operands[1], expr->type, &length)) ||
            (expr_is_call(expr, "shift") &&
             is_fixed_length(expr->operands[1], expr->operands[1]->type, &length))) {
            inner = expr->operands[0];
        } else if (adds && is_fixed_length(expr->operands[0], expr->type, &length)) {
            inner = expr->operands[1];
        }
        int64_t sum = *offset + (subtracts ? -length : length);
        if (inner == NULL || sum > TIME_LIMIT / 2 || sum < -TIME_LIMIT / 2) {
            return expr;
        }
        *offset = sum;
        expr = inner;
    }
}

static bool is_null_without(const Expr *expr, Ids columns);

/* Whether each result of a CASE is NULL, or is never chosen. */
static bool case_is_null_without(const Expr *expr, Ids columns)
{
    for (size_t i = 0; i + 1 < expr->operand_count; i += 2) {
        if (!expr_rejects_nulls(expr->operands[i], columns) &&
            !is_null_without(expr->operands[i + 1], columns)) {
            return false;
        }
    }
    return is_null_without(expr->operands[expr->operand_count - 1], columns);
}

static size_t count_operands(const Expr *expr, Ids columns, bool (*test)(const Expr *, Ids))
{
    size_t count = 0;
    for (size_t i = 0; i < expr->operand_count; i++) {
        count += test(expr->operands[i], columns);
    }
    return count;
}

static bool is_null_without(const Expr *expr, Ids columns)
{
    switch (expr->kind) {
    case EXPR_COLUMN:
        return ids_find(columns, expr->column) != NO_COLUMN;
    case EXPR_CONSTANT:
        return expr->constant.is_null;
    case EXPR_CALL:
        return expr->function.is_strict && count_operands(expr, columns, is_null_without) > 0;
    case EXPR_IN:
        return is_null_without(expr->operands[0], columns);
    case EXPR_CASE:
        return case_is_null_without(expr, columns);
    default:
        return expr->operand_count > 0 &&
               count_operands(expr, columns, is_null_without) == expr->operand_count;
    }
}

bool expr_rejects_nulls(const Expr *expr, Ids columns)
{
    if (expr->kind == EXPR_AND || expr->kind == EXPR_OR) {
        size_t count = count_operands(expr, columns, expr_rejects_nulls);
        return expr->kind == EXPR_AND ? count > 0 : count == expr->operand_count;
    }
    if (expr_is_call(expr, "not") && expr_is_call(expr->operands[0], "is_null")) {
        return is_null_without(expr->operands[0]->operands[0], columns);
    }
    return is_null_without(expr, columns);
}

static Trend reversed(Trend trend)
{
    if (trend == TREND_RISING || trend == TREND_FALLING) {
        return trend == TREND_RISING ? TREND_FALLING : TREND_RISING;
    }
    return trend;
}

static Trend trend_of_sum(Trend left, Trend right)
{
    if (left == TREND_STEADY || right == TREND_STEADY) {
        return left == TREND_STEADY ? right : left;
    }
    return left == right ? left : TREND_UNKNOWN;
}

static bool may_have_months(const Expr *interval)
{
    if (interval->kind == EXPR_CONSTANT) {
        return interval->constant.as.interval.months != 0;
    }
    bool is_arithmetic = expr_is_call(interval, "+") || expr_is_call(interval, "-") ||
                         expr_is_call(interval, "*") || expr_is_call(interval, "/");
    bool may = !is_arithmetic;
    for (size_t i = 0; !may && i < interval->operand_count; i++) {
        may = interval->operands[i]->type.kind == TYPE_INTERVAL &&
              may_have_months(interval->operands[i]);
    }
    return may;
}

/* A month later than 31 January comes before a month later than the evening of the 30th. */
static bool may_add_months(const Expr *operand, const Expr *sum)
{
    return operand->type.kind == TYPE_INTERVAL && type_is_datetime(sum->type) &&
           may_have_months(operand);
}

static Trend trend_of_addition(const Expr *expr)
{
    bool subtracts = expr_is_call(expr, "-");
    const Expr *left = expr->operands[0];
    if (expr->operand_count == 1) {
        return subtracts ? reversed(expr_trend(left)) : expr_trend(left);
    }
    const Expr *right = expr->operands[1];
    if (type_storage(expr->type) == STORAGE_STRING || may_add_months(left, expr) ||
        may_add_months(right, expr)) {
        return TREND_UNKNOWN;
    }
    return trend_of_sum(expr_trend(left),
                        subtracts ? reversed(expr_trend(right)) : expr_trend(right));
}

static Trend trend_of_scaling(const Expr *scaled, const Expr *factor)
{
    if (factor->kind != EXPR_CONSTANT || !type_is_numeric(factor->type)) {
        return TREND_UNKNOWN;
    }
    bool is_negative =
        datum_compare(type_storage(factor->type), &factor->constant.as, &(Datum){0}) < 0;
    return is_negative ? reversed(expr_trend(scaled)) : expr_trend(scaled);
}

static bool is_text(const Expr *expr, const char *text)
{
    const String *string = &expr->constant.as.string;
    return expr->kind == EXPR_CONSTANT && string->length == strlen(text) &&
           strncasecmp(string_bytes(string), text, string->length) == 0;
}

/* The operand in which the function never falls, if it has one. */
static const Expr *rising_operand(const Expr *expr)
{
    static const char *const in_first[] = {"floor", "ceil",         "ceiling",     "round",
                                           "trunc", "window_floor", "interval_key"};
    const Expr *first = expr->operands[0];
    for (size_t i = 0; i < sizeof in_first / sizeof *in_first; i++) {
        if (expr_is_call(expr, in_first[i])) {
            return first;
        }
    }
    if (expr_is_call(expr, "cast") || expr_is_call(expr, "to_timestamp")) {
        bool keeps_order = type_is_numeric(expr->type) || type_is_datetime(expr->type);
        return keeps_order && (type_is_numeric(first->type) || type_is_datetime(first->type))
                   ? first
                   : NULL;
    }
    bool extracts = expr_is_call(expr, "extract") || expr_is_call(expr, "date_part");
    bool truncates = expr_is_call(expr, "date_trunc") || expr_is_call(expr, "date_bin");
    if ((truncates && type_is_datetime(expr->type)) || (extracts && is_text(first, "epoch")) ||
        (expr_is_call(expr, "timezone") && is_text(first, "UTC"))) {
        return expr->operands[1];
    }
    return NULL;
}

static Trend trend_of_call(const Expr *expr)
{
    const Expr *const *operands = expr->operands;
    Inequality inequality;
    if (expr_as_inequality(expr, &inequality)) {
        Trend gap = trend_of_sum(expr_trend(operands[0]), reversed(expr_trend(operands[1])));
        return inequality.is_less ? reversed(gap) : gap;
    }
    if (expr_is_call(expr, "+") || expr_is_call(expr, "-")) {
        return trend_of_addition(expr);
    }
    if (expr_is_call(expr, "*") && operands[1]->reads_clock) {
        return trend_of_scaling(operands[1], operands[0]);
    }
    if (expr_is_call(expr, "*") || expr_is_call(expr, "/")) {
        return trend_of_scaling(operands[0], operands[1]);
    }
    const Expr *rising = rising_operand(expr);
    for (size_t i = 0; i < expr->operand_count; i++) {
        if (operands[i] != rising && operands[i]->reads_clock) {
            return TREND_UNKNOWN;
        }
    }
    return rising == NULL ? TREND_UNKNOWN : expr_trend(rising);
}

Trend expr_trend(const Expr *expr)
{
    if (!expr->reads_clock || expr->kind == EXPR_NOW) {
        return expr->reads_clock ? TREND_RISING : TREND_STEADY;
    }
    return expr->kind == EXPR_CALL ? trend_of_call(expr) : TREND_UNKNOWN;
}

bool expr_is_timed_comparison(const Expr *expr)
{
    Inequality inequality;
    return expr->reads_clock && expr_as_inequality(expr, &inequality) &&
           expr_trend(expr) != TREND_UNKNOWN;
}

void report_restless_clock(Error *error)
{
    error_set(error, SQLSTATE_NOT_SUPPORTED,
              "this use of now() could change the answer at every tick");
    error_hint(error, "compare a value with now() plus or minus a fixed length, and add any months "
                      "to the value instead; or end the query with REFRESH EVERY and a period");
}
