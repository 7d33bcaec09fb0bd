/* Expressions. */
#include "plan/bind/binder.h"

#include "data/value_text.h"

static ExprBuilder builder_of(const Binder *binder)
{
    return planner_builder(binder->planner);
}

static const Expr *bind_literal(Binder *binder, const char *text)
{
    Value value = text == NULL ? value_null() : value_of_string(text, strlen(text));
    return expr_constant(builder_of(binder), type_of(TYPE_UNKNOWN), value);
}

/* The DECIMAL that holds all the digits as written, or DOUBLE if there is none. */
static Type type_of_fraction(const char *text)
{
    const char *digits = "0123456789";
    text += strspn(text, "+-");
    text += strspn(text, "0");
    long whole = (long)strspn(text, digits);
    text += whole;
    text += *text == '.';
    long scale = (long)strspn(text, digits);
    text += scale;

    Datum exponent = {.integer = 0};
    if (*text != '\0' && value_parse(type_of(TYPE_SMALLINT), text + 1, strlen(text + 1), NULL,
                                     &exponent) != PARSE_OK) {
        return type_of(TYPE_DOUBLE);
    }
    whole = whole + exponent.integer > 0 ? whole + exponent.integer : 0;
    scale = scale - exponent.integer > 0 ? scale - exponent.integer : 0;
    if (whole + scale > DECIMAL_MAX_DIGITS) {
        return type_of(TYPE_DOUBLE);
    }
    whole += whole == 0 && scale < DECIMAL_MAX_DIGITS;
    return type_decimal((int)(whole + scale), (int)scale);
}

static const Expr *bind_number(Binder *binder, const char *text)
{
    Type type = type_of_fraction(text);
    Datum integer;
    if (value_parse(type_of(TYPE_BIGINT), text, strlen(text), NULL, &integer) == PARSE_OK) {
        type = type_of(integer.integer == (int32_t)integer.integer ? TYPE_INTEGER : TYPE_BIGINT);
    }
    return expr_cast(builder_of(binder), bind_literal(binder, text), type, CAST_EXPLICIT);
}

static const Expr *bind_parameter(Binder *binder, const AstExpr *ast)
{
    Planner *planner = binder->planner;
    if (ast->parameter == 0 || ast->parameter > binder->parameters.count ||
        !binder->parameters.items[ast->parameter - 1].is_bound) {
        error_set(planner->error, SQLSTATE_UNDEFINED_PARAMETER, "parameter $%zu has no value",
                  ast->parameter);
        error_hint(planner->error, "prepare the statement, and bind a value to each parameter");
        return NULL;
    }
    Parameter parameter = binder->parameters.items[ast->parameter - 1];
    if (type_storage(parameter.type) == STORAGE_STRING &&
        !string_keep(&parameter.value.as.string, planner->arena)) {
        return NULL;
    }
    return expr_constant(builder_of(binder), parameter.type, parameter.value);
}

static const Expr *bind_condition(Binder *binder, const ExprContext *context, const AstExpr *ast)
{
    Error *error = binder->planner->error;
    const Expr *expr = bind_expr(binder, context, ast);
    if (expr != NULL && expr->type.kind != TYPE_BOOLEAN && expr->type.kind != TYPE_UNKNOWN) {
        error_at(error, ast->place, SQLSTATE_TYPE_MISMATCH,
                 "a condition must be of type boolean, not %s", type_name(expr->type).text);
        error_hint(error, "compare it with something, or test it with IS NOT NULL");
        return NULL;
    }
    expr = expr_cast(builder_of(binder), expr, type_of(TYPE_BOOLEAN), CAST_IMPLICIT);
    if (expr == NULL) {
        error_locate(error, ast->place);
    }
    return expr;
}

typedef const Expr *BindOperand(Binder *binder, const ExprContext *context, const AstExpr *ast);

static bool bind_operands(Binder *binder, const ExprContext *context, const AstExpr *ast,
                          BindOperand *bind, Exprs *operands)
{
    *operands = (Exprs){0};
    for (size_t i = 0; i < ast->operands.count; i++) {
        if (!exprs_append(binder->planner, operands,
                          bind(binder, context, ast->operands.items[i]))) {
            return false;
        }
    }
    return true;
}

static const Expr *bind_logic(Binder *binder, const ExprContext *context, const AstExpr *ast)
{
    Exprs operands;
    if (!bind_operands(binder, context, ast, bind_condition, &operands)) {
        return NULL;
    }
    if (ast->kind == AST_NOT) {
        return expr_not(builder_of(binder), operands.items[0]);
    }
    return expr_connect(builder_of(binder), ast->kind == AST_AND ? EXPR_AND : EXPR_OR,
                        operands.items, operands.count);
}

static const Expr *bind_case(Binder *binder, const ExprContext *context, const AstExpr *ast)
{
    const Expr *subject = ast->subject == NULL ? NULL : bind_expr(binder, context, ast->subject);
    if (ast->subject != NULL && subject == NULL) {
        return NULL;
    }
    Exprs arms = {0};
    for (size_t i = 0; i < ast->operands.count; i++) {
        const AstExpr *operand = ast->operands.items[i];
        bool is_test = i % 2 == 0 && i + 1 < ast->operands.count;
        const Expr *arm = is_test && subject == NULL ? bind_condition(binder, context, operand)
                                                     : bind_expr(binder, context, operand);
        if (is_test && subject != NULL) {
            arm = expr_binary(builder_of(binder), "=", subject, arm);
        }
        if (!exprs_append(binder->planner, &arms, arm)) {
            return NULL;
        }
    }
    return expr_case(builder_of(binder), arms.items, arms.count);
}

static const Expr *is_distinct_from(ExprBuilder builder, const Expr *left, const Expr *right)
{
    const Expr *tests[] = {
        expr_binary(builder, "<>", left, right),
        expr_binary(builder, "<>", expr_is_null(builder, left), expr_is_null(builder, right)),
    };
    return expr_coalesce(builder, tests, 2);
}

static const Expr *is_between(ExprBuilder builder, const Expr *const *operands)
{
    const Expr *tests[] = {
        expr_binary(builder, ">=", operands[0], operands[1]),
        expr_binary(builder, "<=", operands[0], operands[2]),
    };
    return expr_connect(builder, EXPR_AND, tests, 2);
}

static const Expr *make_call(Binder *binder, const AstExpr *ast, Exprs operands)
{
    ExprBuilder builder = builder_of(binder);
    if (ast->has_star || ast->is_distinct) {
        error_set(builder.error, SQLSTATE_WRONG_OBJECT_TYPE,
                  "%s is not an aggregate, so it takes no %s", ast->text,
                  ast->has_star ? "*" : "DISTINCT");
        error_hint(builder.error, "the aggregates are count, sum, avg, min and max");
        return NULL;
    }
    if (strcmp(ast->text, "coalesce") == 0 && operands.count > 0) {
        return expr_coalesce(builder, operands.items, operands.count);
    }
    if (strcmp(ast->text, "nullif") == 0 && operands.count == 2) {
        const Expr *arms[] = {expr_binary(builder, "=", operands.items[0], operands.items[1]),
                              bind_literal(binder, NULL), operands.items[0]};
        return expr_case(builder, arms, 3);
    }
    return expr_call(builder, ast->text, operands.items, operands.count);
}

static const Expr *bind_operation(Binder *binder, const ExprContext *context, const AstExpr *ast)
{
    ExprBuilder builder = builder_of(binder);
    const Expr *aggregate = NULL;
    if (ast->kind == AST_CALL && !bind_aggregate(binder, context, ast, &aggregate)) {
        return NULL;
    }
    Exprs operands;
    if (aggregate != NULL || !bind_operands(binder, context, ast, bind_expr, &operands)) {
        return aggregate;
    }
    switch (ast->kind) {
    case AST_CAST:
        return expr_cast(builder, operands.items[0], ast->type, CAST_EXPLICIT);
    case AST_IS_NULL:
        return expr_is_null(builder, operands.items[0]);
    case AST_DISTINCT:
        return is_distinct_from(builder, operands.items[0], operands.items[1]);
    case AST_BETWEEN:
        return is_between(builder, operands.items);
    case AST_IN:
        return expr_in(builder, operands.items, operands.count);
    default:
        return make_call(binder, ast, operands);
    }
}

static const Expr *bind_node(Binder *binder, const ExprContext *context, const AstExpr *ast)
{
    switch (ast->kind) {
    case AST_NULL:
        return bind_literal(binder, NULL);
    case AST_STRING:
        return bind_literal(binder, ast->text);
    case AST_BOOLEAN:
        return expr_constant(builder_of(binder), type_of(TYPE_BOOLEAN),
                             value_of_integer(strcmp(ast->text, "true") == 0));
    case AST_NUMBER:
        return bind_number(binder, ast->text);
    case AST_PARAMETER:
        return bind_parameter(binder, ast);
    case AST_COLUMN:
        return scope_resolve(binder, context->scope, ast);
    case AST_STAR:
        error_set(binder->planner->error, SQLSTATE_SYNTAX_ERROR,
                  "* can only be a whole select item");
        return NULL;
    case AST_AND:
    case AST_OR:
    case AST_NOT:
        return bind_logic(binder, context, ast);
    case AST_CASE:
        return bind_case(binder, context, ast);
    default:
        return bind_operation(binder, context, ast);
    }
}

const Expr *bind_expr(Binder *binder, const ExprContext *context, const AstExpr *ast)
{
    const Expr *expr = bind_node(binder, context, ast);
    if (expr == NULL) {
        error_locate(binder->planner->error, ast->place);
    }
    return expr;
}

static bool add_conjuncts(Planner *planner, const Expr *expr, Exprs *conjuncts)
{
    if (expr == NULL || expr->kind != EXPR_AND) {
        return exprs_append(planner, conjuncts, expr);
    }
    for (size_t i = 0; i < expr->operand_count; i++) {
        if (!add_conjuncts(planner, expr->operands[i], conjuncts)) {
            return false;
        }
    }
    return true;
}

bool bind_conjuncts(Binder *binder, const ExprContext *context, const AstExpr *ast,
                    Exprs *conjuncts)
{
    return ast == NULL ||
           add_conjuncts(binder->planner, bind_condition(binder, context, ast), conjuncts);
}
