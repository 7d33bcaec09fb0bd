/* Where a value of a type with an alias differs from the integer or the array that it is. */
#include "plan/bind/system.h"

static bool is_among(const char *name, const char *const *names)
{
    while (*names != NULL && strcmp(*names, name) != 0) {
        names++;
    }
    return *names != NULL;
}

static bool is_vector(const Expr *expr)
{
    return expr != NULL && type_alias(expr->type) == ALIAS_VECTOR;
}

static const Expr *as_plain_array(Binder *binder, const Expr *vector)
{
    return expr_cast(binder_builder(binder), vector, type_with_alias(vector->type, ALIAS_NONE),
                     CAST_EXPLICIT);
}

const Expr *show_alias(Binder *binder, const Expr *expr)
{
    ExprBuilder builder = binder_builder(binder);
    if (is_vector(expr)) {
        return expr_binary(builder, "array_to_string", as_plain_array(binder, expr),
                           expr_constant(builder, type_of(TYPE_TEXT), value_of_string(" ", 1)));
    }
    return expr != NULL && type_alias(expr->type) >= ALIAS_REGTYPE ? show_object_name(binder, expr)
                                                                   : expr;
}

bool show_aliases(Binder *binder, Exprs exprs)
{
    for (size_t i = 0; i < exprs.count; i++) {
        exprs.items[i] = show_alias(binder, exprs.items[i]);
        if (exprs.items[i] == NULL) {
            return false;
        }
    }
    return true;
}

const Expr *cast_with_aliases(Binder *binder, const Expr *operand, Type type, CastContext context)
{
    if (operand == NULL) {
        return NULL;
    }
    bool is_from_text = operand->type.kind == TYPE_TEXT || operand->type.kind == TYPE_UNKNOWN;
    if (is_from_text && type.kind != TYPE_ARRAY && type_alias(type) >= ALIAS_REGTYPE) {
        return read_object_name(binder, operand, type_alias(type), true);
    }
    bool is_to_texts = type.kind == TYPE_ARRAY && type.element == TYPE_TEXT && !is_vector(operand);
    if (type.kind == TYPE_TEXT || is_to_texts) {
        operand = show_alias(binder, operand);
    }
    return expr_cast(binder_builder(binder), operand, type, context);
}

static bool shows_its_arguments(const char *function)
{
    static const char *const names[] = {
        "||",
        "array_to_string",
        "concat",
        "concat_ws",
        "format",
        "to_json",
        "json_agg",
        "json_build_array",
        "json_build_object",
        "quote_literal",
        "to_jsonb",
        "jsonb_agg",
        "jsonb_build_array",
        "jsonb_build_object",
        "quote_nullable",
        NULL,
    };
    return is_among(function, names);
}

bool settle_aliases(Binder *binder, const char *function, Exprs operands, bool *counts_from_zero)
{
    static const char *const subscripted[] = {"array_lower", "array_position",      "array_slice",
                                              "array_upper", "generate_subscripts", "subscript",
                                              NULL};
    *counts_from_zero =
        operands.count > 0 && is_vector(operands.items[0]) && is_among(function, subscripted);
    for (size_t i = 0; i < operands.count; i++) {
        const Expr **operand = &operands.items[i];
        TypeAlias alias = *operand == NULL ? ALIAS_NONE : type_alias((*operand)->type);
        if (alias == ALIAS_VECTOR) {
            *operand = as_plain_array(binder, *operand);
        } else if (alias != ALIAS_NONE && shows_its_arguments(function)) {
            *operand = show_alias(binder, *operand);
        }
        if (*operand == NULL) {
            return false;
        }
    }
    return true;
}

static const Expr *shift(Binder *binder, const Expr *subscript, int64_t distance)
{
    ExprBuilder builder = binder_builder(binder);
    return expr_binary(builder, "+", subscript,
                       expr_constant(builder, type_of(TYPE_INTEGER), value_of_integer(distance)));
}

/* The open end of a slice is the greatest integer, and stays that. */
static const Expr *subscript_from_one(Binder *binder, const Expr *subscript)
{
    bool is_open = subscript->kind == EXPR_CONSTANT && subscript->constant.as.integer == INT32_MAX;
    return is_open ? subscript : shift(binder, subscript, 1);
}

const Expr *call_on_aliases(Binder *binder, const char *name, Exprs operands)
{
    bool counts_from_zero;
    if (!settle_aliases(binder, name, operands, &counts_from_zero)) {
        return NULL;
    }
    bool takes_subscripts =
        counts_from_zero && (strcmp(name, "subscript") == 0 || strcmp(name, "array_slice") == 0);
    for (size_t i = 1; takes_subscripts && i < operands.count; i++) {
        operands.items[i] = subscript_from_one(binder, operands.items[i]);
        if (operands.items[i] == NULL) {
            return NULL;
        }
    }
    const Expr *call = call_on_json_fields(binder, name, operands);
    return counts_from_zero && !takes_subscripts ? shift(binder, call, -1) : call;
}
