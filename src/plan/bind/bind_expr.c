/* Expressions. */
#include "plan/bind/models.h"

#include "data/value_text.h"
#include "plan/bind/system.h"

static const Expr *bind_literal(Binder *binder, const char *text)
{
    Value value = text == NULL ? value_null() : value_of_string(text, strlen(text));
    return expr_constant(binder_builder(binder), type_of(TYPE_UNKNOWN), value);
}

Type type_of_fraction(const char *text)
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
    return expr_cast(binder_builder(binder), bind_literal(binder, text), type, CAST_EXPLICIT);
}

static const Expr *bind_parameter(Binder *binder, const AstExpr *ast)
{
    Planner *planner = binder->planner;
    if (binder->arguments != NULL && ast->parameter > 0 &&
        ast->parameter <= binder->arguments->count) {
        return binder->arguments->items[ast->parameter - 1];
    }
    if (binder->arguments != NULL || ast->parameter == 0 ||
        ast->parameter > binder->parameters.count ||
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
    return expr_parameter(binder_builder(binder), parameter.type, parameter.value,
                          parameter.context_type);
}

const Expr *bind_condition(Binder *binder, const ExprContext *context, const AstExpr *ast)
{
    Error *error = binder->planner->error;
    const Expr *expr = json_field_as(binder_builder(binder), bind_expr(binder, context, ast),
                                     type_of(TYPE_BOOLEAN));
    if (expr != NULL && expr->type.kind != TYPE_BOOLEAN && expr->type.kind != TYPE_UNKNOWN) {
        error_at(error, ast->place, SQLSTATE_TYPE_MISMATCH,
                 "a condition must be of type boolean, not %s", type_name(expr->type).text);
        error_hint(error, "compare it with something, or test it with IS NOT NULL");
        return NULL;
    }
    expr = expr_cast(binder_builder(binder), expr, type_of(TYPE_BOOLEAN), CAST_IMPLICIT);
    if (expr == NULL) {
        error_locate(error, ast->place);
    }
    return expr;
}

bool bind_exprs(Binder *binder, const ExprContext *context, AstExprs asts, Exprs *exprs)
{
    *exprs = (Exprs){0};
    for (size_t i = 0; i < asts.count; i++) {
        if (!exprs_append(binder->planner, exprs, bind_expr(binder, context, asts.items[i]))) {
            return false;
        }
    }
    return true;
}

static const Expr *bind_logic(Binder *binder, const ExprContext *context, const AstExpr *ast)
{
    Exprs operands = {0};
    for (size_t i = 0; i < ast->operands.count; i++) {
        if (!exprs_append(binder->planner, &operands,
                          bind_condition(binder, context, ast->operands.items[i]))) {
            return NULL;
        }
    }
    if (ast->kind == AST_NOT) {
        return expr_not(binder_builder(binder), operands.count == 1 ? operands.items[0] : NULL);
    }
    return expr_connect(binder_builder(binder), ast->kind == AST_AND ? EXPR_AND : EXPR_OR,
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
            arm = arm == NULL ? NULL
                              : compare_rows(binder, "=", (Exprs){&subject, 1}, (Exprs){&arm, 1});
        }
        if (!exprs_append(binder->planner, &arms, arm)) {
            return NULL;
        }
    }
    return expr_case(binder_builder(binder), arms.items, arms.count);
}

static const Expr *bind_cast(Binder *binder, const ExprContext *context, const AstExpr *ast)
{
    ExprBuilder builder = binder_builder(binder);
    const Expr *operand = bind_expr(binder, context, ast->operands.items[0]);
    return cast_with_aliases(binder, json_field_as(builder, operand, ast->type), ast->type,
                             CAST_EXPLICIT);
}

/* An empty ARRAY[] has no type until a cast gives it one. */
static const Expr *bind_array(Binder *binder, const ExprContext *context, const AstExpr *ast)
{
    Exprs elements;
    if (ast->operands.count == 0) {
        return bind_literal(binder, "{}");
    }
    return bind_exprs(binder, context, ast->operands, &elements)
               ? expr_call(binder_builder(binder), "array", elements.items, elements.count)
               : NULL;
}

static const Expr *bind_preset(Binder *binder, const AstExpr *ast)
{
    /* They are listed in the order of the text. */
    size_t low = 0;
    for (size_t high = binder->preset_count; low < high;) {
        size_t middle = (low + high) / 2;
        bool is_before = binder->presets[middle].ast->place.offset < ast->place.offset;
        low = is_before ? middle + 1 : low;
        high = is_before ? high : middle;
    }
    if (low < binder->preset_count && binder->presets[low].ast == ast) {
        return binder->presets[low].value;
    }
    error_set(binder->planner->error, SQLSTATE_SYNTAX_ERROR, "DEFAULT is not allowed here");
    error_hint(binder->planner->error, "it can be a whole value of INSERT ... VALUES, or of SET");
    return NULL;
}

static const Expr *bind_node(Binder *binder, const ExprContext *context, const AstExpr *ast)
{
    switch (ast->kind) {
    case AST_NULL:
        return bind_literal(binder, NULL);
    case AST_STRING:
        return bind_literal(binder, ast->text);
    case AST_BOOLEAN:
        return expr_constant(binder_builder(binder), type_of(TYPE_BOOLEAN),
                             value_of_integer(strcmp(ast->text, "true") == 0));
    case AST_NUMBER:
        return bind_number(binder, ast->text);
    case AST_PARAMETER:
        return bind_parameter(binder, ast);
    case AST_COLUMN:
        return find_loop_variable(binder, ast) != NULL ? find_loop_variable(binder, ast)
                                                       : bind_column(binder, context, ast);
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
    case AST_CAST:
        return bind_cast(binder, context, ast);
    case AST_ARRAY:
        return ast->query != NULL ? bind_subquery(binder, context, ast)
                                  : bind_array(binder, context, ast);
    case AST_ROW:
        error_set(binder->planner->error, SQLSTATE_NOT_SUPPORTED,
                  "a row is not a value that can be kept");
        error_hint(binder->planner->error,
                   "compare it with another row, or select its fields one by one");
        return NULL;
    case AST_DEFAULT:
        return bind_preset(binder, ast);
    default:
        if (ast->query != NULL) {
            return bind_subquery(binder, context, ast);
        }
        return ast_is_comparison(ast) ? bind_comparison(binder, context, ast)
                                      : bind_call(binder, context, ast);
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

bool bind_conjuncts(Binder *binder, const ExprContext *context, const AstExpr *ast,
                    Exprs *conjuncts)
{
    return ast == NULL ||
           exprs_append_conjuncts(binder->planner, conjuncts, bind_condition(binder, context, ast));
}

bool bind_constant(Binder *binder, const ExprContext *context, const AstExpr *ast,
                   const char *clause, Type type, Value *value)
{
    Planner *planner = binder->planner;
    const Expr *expr =
        expr_cast(binder_builder(binder), bind_expr(binder, context, ast), type, CAST_ASSIGNMENT);
    if (expr != NULL && (expr->reads_clock || !expr_reads_only(expr, (Ids){0}))) {
        error_at(planner->error, ast->place, SQLSTATE_NOT_SUPPORTED, "%s must be a constant",
                 clause);
        return error_hint(planner->error, "write a number, or a parameter such as $1");
    }
    return (expr != NULL && expr_evaluate_constant(expr, planner->arena, value, planner->error)) ||
           error_locate(planner->error, ast->place);
}
