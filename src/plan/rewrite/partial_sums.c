/*
 * For x of the rows below and r of the rows that they meet,
 *
 *   sum(x * r)  =  sum(sum(x) * r)        count(x * r)  =  sum(count(x)), where r is not NULL
 *
 * That holds only where no product is rounded: for integers and decimals, and not for floats.
 */
#include "plan/rewrite/partial_sums.h"

#include "data/decimal.h"

static bool reads_just_rows(const Partial *partial, const Expr *expr)
{
    return expr_reads_any(expr, partial->rows->columns) &&
           expr_reads_only(expr, partial->rows->columns);
}

/* What can fail stays above the conditions that may guard it. */
static const Expr *read_as_key(void *context, const Expr *expr)
{
    Partial *partial = context;
    Planner *planner = partial->planner;
    if (!reads_just_rows(partial, expr) || expr->can_fail) {
        return expr;
    }
    size_t position = exprs_find(partial->keys, expr);
    if (position == NO_COLUMN) {
        position = partial->keys.count;
        const char *name = expr->kind == EXPR_COLUMN ? planner->column_names[expr->column] : "key";
        if (!exprs_append(planner, &partial->keys, expr) ||
            !planner_add_column(planner, name, expr->type, &partial->key_columns)) {
            return NULL;
        }
    }
    return planner_column(planner, partial->key_columns.items[position]);
}

const Expr *partial_read_keys(Partial *partial, const Expr *expr)
{
    return expr_substitute(planner_builder(partial->planner), expr,
                           (Substitution){read_as_key, partial});
}

static const Expr *add_result(Partial *partial, Aggregate aggregate)
{
    Planner *planner = partial->planner;
    size_t count = partial->result_columns.count;
    for (size_t i = 0; i < count; i++) {
        if (aggregate_equals(&partial->aggregates[i], &aggregate)) {
            return planner_column(planner, partial->result_columns.items[i]);
        }
    }
    return arena_append(planner->arena, &partial->aggregates, &count, &aggregate,
                        sizeof aggregate) &&
                   planner_add_column(planner, aggregate_label(&aggregate), aggregate.result,
                                      &partial->result_columns)
               ? planner_column(planner, planner->column_count - 1)
               : NULL;
}

static const Expr *add_count(Partial *partial, const Expr *argument)
{
    return add_result(partial,
                      (Aggregate){AGGREGATE_COUNT, argument, .result = type_of(TYPE_BIGINT)});
}

static bool is_exact(Type type)
{
    return type_is_integer(type) || type.kind == TYPE_DECIMAL;
}

/* Below the join it meets rows that have no match, so it must not fail but by overflow. */
static bool can_go_below(const Expr *expr)
{
    bool can = expr->kind != EXPR_CALL || !expr->function.can_fail || expr_is_call(expr, "*") ||
               expr_is_call(expr, "+") || expr_is_call(expr, "-");
    for (size_t i = 0; can && i < expr->operand_count; i++) {
        can = can_go_below(expr->operands[i]);
    }
    return can;
}

static bool is_filtered(const Expr *expr)
{
    return expr->kind == EXPR_CASE && expr->operand_count == 3 &&
           expr->operands[2]->kind == EXPR_CONSTANT && expr->operands[2]->constant.is_null;
}

/* The position of the operand that the value is a multiple of, or NO_COLUMN. */
static size_t scaled_operand(const Partial *partial, const Expr *expr)
{
    if (is_filtered(expr)) {
        return 1;
    }
    bool keeps_value = expr_is_call(expr, "cast") && !expr->function.can_fail &&
                       expr->type.scale >= expr->operands[0]->type.scale;
    if (keeps_value || (expr_is_call(expr, "-") && expr->operand_count == 1)) {
        return 0;
    }
    if (!expr_is_call(expr, "*") ||
        expr->type.scale != expr->operands[0]->type.scale + expr->operands[1]->type.scale) {
        return NO_COLUMN;
    }
    return expr_reads_any(expr->operands[0], partial->rows->columns) ? 0 : 1;
}

/* The x that the value is a multiple of; or NULL. It reads only the rows, or else none of them. */
static const Expr *find_factor(const Partial *partial, const Expr *expr)
{
    if (!is_exact(expr->type)) {
        return NULL;
    }
    bool is_widened = expr_is_call(expr, "cast") && scaled_operand(partial, expr) == 0;
    if (!expr_reads_any(expr, partial->rows->columns) ||
        (reads_just_rows(partial, expr) && !is_widened)) {
        return expr;
    }
    size_t position = scaled_operand(partial, expr);
    return position == NO_COLUMN ? NULL : find_factor(partial, expr->operands[position]);
}

/* The expression with `value` for its factor. Where that is wider, so is all that it goes into. */
static const Expr *with_factor(Partial *partial, const Expr *expr, const Expr *factor,
                               const Expr *value)
{
    ExprBuilder builder = planner_builder(partial->planner);
    if (expr == factor || value == NULL) {
        return value;
    }
    size_t position = scaled_operand(partial, expr);
    const Expr *scaled = with_factor(partial, expr->operands[position], factor, value);
    if (is_filtered(expr)) {
        return expr_when(builder, partial_read_keys(partial, expr->operands[0]), scaled);
    }
    if (expr_is_call(expr, "*")) {
        return expr_binary(builder, "*", scaled,
                           partial_read_keys(partial, expr->operands[1 - position]));
    }
    if (expr_is_call(expr, "-")) {
        return expr_call(builder, "-", &scaled, 1);
    }
    bool is_as_before = type_equals(value->type, factor->type);
    Type wide = type_decimal(DECIMAL_MAX_DIGITS, expr->type.scale);
    return expr_cast(builder, scaled, is_as_before ? expr->type : wide, CAST_EXPLICIT);
}

static bool can_overflow(const Partial *partial, const Expr *expr, const Expr *factor)
{
    return expr != factor &&
           ((expr->kind == EXPR_CALL && expr->function.can_fail) ||
            can_overflow(partial, expr->operands[scaled_operand(partial, expr)], factor));
}

/*
 * Without the rows, one whose own product is out of range cannot be left out. The least and the
 * greatest factor tell whether there is one, and raise its incident. Only state that would
 * otherwise grow for ever is worth that.
 */
static const Expr *watch_for_overflow(Partial *partial, const Expr *argument, const Expr *factor,
                                      const Expr *total)
{
    ExprBuilder builder = planner_builder(partial->planner);
    const Properties *rows = &partial->rows->properties;
    partial->is_refused |= rows->expiry != EXPIRY_NEVER;
    const Expr *misses[2];
    for (size_t i = 0; i < 2; i++) {
        Aggregate extreme = {i == 0 ? AGGREGATE_MIN : AGGREGATE_MAX, factor,
                             .result = factor->type};
        misses[i] = expr_is_null(
            builder, with_factor(partial, argument, factor, add_result(partial, extreme)));
    }
    const Expr *either_way[] = {expr_connect(builder, EXPR_OR, misses, 2), total, total};
    return expr_case(builder, either_way, 3);
}

/* What stands for the sum of the argument over a group below. */
static const Expr *total_of(Partial *partial, const Expr *argument, const Expr *factor)
{
    ExprBuilder builder = planner_builder(partial->planner);
    Type wide = type_decimal(DECIMAL_MAX_DIGITS, factor->type.scale);
    bool is_of_rows = reads_just_rows(partial, factor);
    const Expr *sum =
        is_of_rows ? add_result(partial, (Aggregate){AGGREGATE_SUM, factor, .result = wide})
                   : expr_binary(builder, "*", expr_cast(builder, factor, wide, CAST_EXPLICIT),
                                 add_count(partial, NULL));
    const Expr *total = with_factor(partial, argument, factor, sum);
    if (total == NULL) {
        return NULL;
    }
    partial->is_refused |= total->type.scale != argument->type.scale;
    if (!can_overflow(partial, argument, factor)) {
        return argument->can_fail ? total : expr_trusted(builder, total);
    }
    partial->is_refused |= !is_of_rows;
    return watch_for_overflow(partial, argument, factor, total);
}

static const Expr *split_product(Partial *partial, const Aggregate *aggregate)
{
    ExprBuilder builder = planner_builder(partial->planner);
    const Expr *argument = aggregate->argument;
    bool counts = aggregate->kind == AGGREGATE_COUNT;
    if (counts && !expr_reads_any(argument, partial->rows->columns)) {
        return expr_when(builder, expr_not(builder, expr_is_null(builder, argument)),
                         add_count(partial, NULL));
    }
    const Expr *factor = find_factor(partial, argument);
    if (factor == NULL || (reads_just_rows(partial, factor) && !can_go_below(factor))) {
        partial->is_refused = true;
        return argument;
    }
    const Expr *total = total_of(partial, argument, factor);
    return !counts
               ? total
               : expr_when(builder, expr_not(builder, expr_is_null(builder, total)),
                           add_count(partial, reads_just_rows(partial, factor) ? factor : NULL));
}

bool partial_split(Partial *partial, Aggregate *aggregate)
{
    const Expr *argument = aggregate->argument;
    bool is_extreme = aggregate->kind == AGGREGATE_MIN || aggregate->kind == AGGREGATE_MAX;
    bool adds_up = aggregate->kind == AGGREGATE_SUM || aggregate->kind == AGGREGATE_COUNT;
    if (aggregate->is_distinct ||
        (is_extreme && !expr_reads_any(argument, partial->rows->columns))) {
        aggregate->argument = partial_read_keys(partial, argument);
        return aggregate->argument != NULL;
    }
    if (argument == NULL ||
        (reads_just_rows(partial, argument) && aggregate_has_parts(aggregate))) {
        Aggregate part = *aggregate;
        part.result = aggregate_partial_type(aggregate);
        partial->is_refused |= argument != NULL && !can_go_below(argument);
        aggregate->argument = add_result(partial, part);
    } else if (adds_up) {
        aggregate->argument = split_product(partial, aggregate);
    } else {
        partial->is_refused = true;
    }
    aggregate->merges_parts = true;
    return aggregate->argument != NULL;
}
