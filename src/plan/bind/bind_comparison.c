/* Comparisons, of values and of rows. */
#include "plan/bind/binder.h"

#include <string.h>

#include "plan/comparisons.h"

static bool is_comparison_symbol(const char *symbol)
{
    static const char *const symbols[] = {"=", "<>", "<", "<=", ">", ">="};
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        if (strcmp(symbol, symbols[i]) == 0) {
            return true;
        }
    }
    return false;
}

bool ast_is_comparison(const AstExpr *ast)
{
    return ast->kind != AST_CALL || (ast->operands.count == 2 && is_comparison_symbol(ast->text));
}

bool bind_fields(Binder *binder, const ExprContext *context, const AstExpr *ast, Exprs *fields)
{
    return bind_exprs(binder, context,
                      ast->kind == AST_ROW ? ast->operands : (AstExprs){(AstExpr **)&ast, 1},
                      fields);
}

static const Expr *connect_two(ExprBuilder builder, ExprKind kind, const Expr *left,
                               const Expr *right)
{
    const Expr *operands[] = {left, right};
    return expr_connect(builder, kind, operands, 2);
}

/* The clock turns an equality twice, so that is written as two comparisons that it turns once. */
static const Expr *compare_values(ExprBuilder builder, const char *symbol, const Expr *left,
                                  const Expr *right)
{
    bool is_equality = strcmp(symbol, "=") == 0;
    left = json_field_like(builder, left, right);
    right = json_field_like(builder, right, left);
    if (left == NULL || right == NULL || !(left->reads_clock || right->reads_clock) ||
        !(is_equality || strcmp(symbol, "<>") == 0)) {
        return expr_binary(builder, symbol, left, right);
    }
    return connect_two(builder, is_equality ? EXPR_AND : EXPR_OR,
                       expr_binary(builder, is_equality ? "<=" : "<", left, right),
                       expr_binary(builder, is_equality ? ">=" : ">", left, right));
}

/* Where it can, this takes the form that a join can use as a key. */
static const Expr *are_not_distinct(Planner *planner, const Expr *left, const Expr *right)
{
    ExprBuilder builder = planner_builder(planner);
    const Expr *equal = compare_values(builder, "=", left, right);
    const Expr *aligned[2];
    bool is_exact = false;
    if (equal == NULL || (expr_is_call(equal, "=") &&
                          !align_operands(planner, equal->operands, aligned, &is_exact))) {
        return NULL;
    }
    if (is_exact) {
        return expr_is_identical(builder, aligned[0], aligned[1]);
    }
    const Expr *tests[] = {equal, expr_binary(builder, "=", expr_is_null(builder, left),
                                              expr_is_null(builder, right))};
    return expr_coalesce(builder, tests, 2);
}

static bool check_widths(Binder *binder, Exprs left, Exprs right)
{
    Error *error = binder->planner->error;
    if (left.count == right.count && left.count > 0) {
        return true;
    }
    error_set(error, SQLSTATE_SYNTAX_ERROR, "a row of %zu is compared with a row of %zu",
              left.count, right.count);
    return error_hint(error, "give both sides the same number of values");
}

/* Without a symbol, the comparison is IS NOT DISTINCT FROM. */
static const Expr *compare_fields(Binder *binder, const char *symbol, ExprKind kind, Exprs left,
                                  Exprs right)
{
    Exprs tests = {0};
    for (size_t i = 0; i < left.count; i++) {
        const Expr *test =
            symbol == NULL
                ? are_not_distinct(binder->planner, left.items[i], right.items[i])
                : compare_values(binder_builder(binder), symbol, left.items[i], right.items[i]);
        if (!exprs_append(binder->planner, &tests, test)) {
            return NULL;
        }
    }
    return expr_connect(binder_builder(binder), kind, tests.items, tests.count);
}

/* Rows are ordered by the first fields that are not equal. */
const Expr *compare_rows(Binder *binder, const char *symbol, Exprs left, Exprs right)
{
    ExprBuilder builder = binder_builder(binder);
    if (!check_widths(binder, left, right)) {
        return NULL;
    }
    bool is_unequal = symbol != NULL && strcmp(symbol, "<>") == 0;
    if (symbol == NULL || is_unequal || (symbol[0] != '<' && symbol[0] != '>') || left.count == 1) {
        return compare_fields(binder, symbol, is_unequal ? EXPR_OR : EXPR_AND, left, right);
    }
    Exprs arms = {0};
    for (size_t i = 0; i < left.count; i++) {
        const Expr *differ = expr_not(
            builder,
            expr_is_identical(builder, compare_values(builder, "=", left.items[i], right.items[i]),
                              expr_boolean(builder, true)));
        if ((i + 1 < left.count && !exprs_append(binder->planner, &arms, differ)) ||
            !exprs_append(binder->planner, &arms,
                          expr_binary(builder, symbol, left.items[i], right.items[i]))) {
            return NULL;
        }
    }
    return expr_case(builder, arms.items, arms.count);
}

/* A subquery that stands for a row is read once for each of its columns. */
static const Expr *compare_with(Binder *binder, const ExprContext *context, const char *symbol,
                                Exprs left, const AstExpr *ast)
{
    Exprs right;
    bool is_bound = left.count > 1 && ast->kind == AST_SUBQUERY
                        ? bind_row_subquery(binder, context, ast, &right)
                        : bind_fields(binder, context, ast, &right);
    return is_bound ? compare_rows(binder, symbol, left, right) : NULL;
}

/* A list of plain values can be searched. Any other is a choice of comparisons. */
static const Expr *bind_in_list(Binder *binder, const ExprContext *context, const AstExpr *ast,
                                Exprs left)
{
    AstExprs list = {ast->operands.items + 1, ast->operands.count - 1};
    Exprs items = {0};
    Exprs values = {0};
    if (left.count == 1 && (!bind_exprs(binder, context, list, &values) ||
                            !exprs_append_all(binder->planner, &items, left) ||
                            !exprs_append_all(binder->planner, &items, values))) {
        return NULL;
    }
    if (left.count == 1 && !exprs_read_clock(items) && !expr_is_call(left.items[0], ".")) {
        return expr_in(binder_builder(binder), items.items, items.count);
    }
    Exprs tests = {0};
    for (size_t i = 0; i < list.count; i++) {
        const Expr *test = left.count == 1
                               ? compare_rows(binder, "=", left, (Exprs){values.items + i, 1})
                               : compare_with(binder, context, "=", left, list.items[i]);
        if (!exprs_append(binder->planner, &tests, test)) {
            return NULL;
        }
    }
    return expr_connect(binder_builder(binder), EXPR_OR, tests.items, tests.count);
}

static const char *opposite_symbol(const char *symbol)
{
    static const char *const pairs[][2] = {
        {"=", "<>"},   {"<", ">="},     {">", "<="},     {"~", "!~"},       {"~*", "!~*"},
        {"~~", "!~~"}, {"~~*", "!~~*"}, {"like", "!~~"}, {"ilike", "!~~*"},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        for (size_t side = 0; side < 2; side++) {
            if (strcmp(symbol, pairs[i][side]) == 0) {
                return pairs[i][1 - side];
            }
        }
    }
    return symbol;
}

/* x op ALL (a) is NOT (x opposite ANY (a)). */
static const Expr *compare_with_array(Binder *binder, const ExprContext *context,
                                      const AstExpr *ast)
{
    ExprBuilder builder = binder_builder(binder);
    const char *symbol = ast->is_all ? opposite_symbol(ast->text) : ast->text;
    const Expr *operands[] = {
        expr_constant(builder, type_of(TYPE_TEXT), value_of_string(symbol, strlen(symbol))),
        bind_expr(binder, context, ast->operands.items[0]),
        bind_expr(binder, context, ast->operands.items[1]),
    };
    const Expr *any = expr_call(builder, "any_element", operands, 3);
    return ast->is_all ? expr_not(builder, any) : any;
}

const Expr *bind_comparison(Binder *binder, const ExprContext *context, const AstExpr *ast)
{
    ExprBuilder builder = binder_builder(binder);
    AstExpr *const *operands = ast->operands.items;
    if (ast->kind == AST_QUANTIFIED) {
        return compare_with_array(binder, context, ast);
    }
    if (ast->kind == AST_IS_NULL) {
        return expr_is_null(builder, bind_expr(binder, context, operands[0]));
    }
    Exprs left;
    if (!bind_fields(binder, context, operands[0], &left)) {
        return NULL;
    }
    switch (ast->kind) {
    case AST_DISTINCT:
        return expr_not(builder, compare_with(binder, context, NULL, left, operands[1]));
    case AST_BETWEEN: {
        const Expr *from_low = compare_with(binder, context, ">=", left, operands[1]);
        return connect_two(builder, EXPR_AND, from_low,
                           compare_with(binder, context, "<=", left, operands[2]));
    }
    case AST_IN:
        return bind_in_list(binder, context, ast, left);
    default:
        return compare_with(binder, context, ast->text, left, operands[1]);
    }
}
