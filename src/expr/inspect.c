/* Reading expressions: what they use, whether two are the same, and how they are written. */
#include "expr/expr.h"

#include <ctype.h>

#include "data/value_text.h"

bool expr_all_columns(const Expr *expr, bool (*test)(void *context, size_t column), void *context)
{
    if (expr->kind == EXPR_COLUMN) {
        return test(context, expr->column);
    }
    for (size_t i = 0; i < expr->operand_count; i++) {
        if (!expr_all_columns(expr->operands[i], test, context)) {
            return false;
        }
    }
    return true;
}

bool expr_is_call(const Expr *expr, const char *name)
{
    return expr->kind == EXPR_CALL && strcmp(expr->function.name, name) == 0;
}

static bool nodes_are_equal(const Expr *left, const Expr *right)
{
    switch (left->kind) {
    case EXPR_COLUMN:
        return left->column == right->column;
    case EXPR_CONSTANT:
        return left->constant.is_null == right->constant.is_null &&
               datum_is_identical(type_storage(left->type), &left->constant.as,
                                  &right->constant.as);
    case EXPR_CALL:
        return left->function.kernel == right->function.kernel &&
               strcmp(left->function.name, right->function.name) == 0;
    default:
        return true;
    }
}

static bool trees_match(const Expr *left, const Expr *right, bool compares_sites)
{
    if (left->kind != right->kind || left->size != right->size ||
        left->operand_count != right->operand_count || !type_equals(left->type, right->type) ||
        !nodes_are_equal(left, right) ||
        (compares_sites && left->function.volatile_site != right->function.volatile_site)) {
        return false;
    }
    for (size_t i = 0; i < left->operand_count; i++) {
        if (!trees_match(left->operands[i], right->operands[i], compares_sites)) {
            return false;
        }
    }
    return true;
}

bool expr_equals(const Expr *left, const Expr *right)
{
    return trees_match(left, right, true);
}

size_t expr_find_as_written(const Expr *const *list, size_t count, const Expr *expr)
{
    size_t alike = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        if (expr_equals(list[i], expr)) {
            return i;
        }
        if (alike == SIZE_MAX && expr->is_volatile && trees_match(list[i], expr, false)) {
            alike = i;
        }
    }
    return alike;
}

static void format_constant(Buffer *buffer, const Expr *expr)
{
    const Datum *datum = &expr->constant.as;
    if (expr->constant.is_null) {
        buffer_append_text(buffer, "NULL");
    } else if (type_is_numeric(expr->type) || expr->type.kind == TYPE_BOOLEAN) {
        value_format(buffer, expr->type, datum);
    } else if (type_storage(expr->type) == STORAGE_STRING && !type_is_nested(expr->type)) {
        Excerpt excerpt = excerpt_of(string_bytes(&datum->string), datum->string.length);
        buffer_format(buffer, "'%s'", excerpt.text);
    } else {
        buffer_append_byte(buffer, '\'');
        value_format(buffer, expr->type, datum);
        buffer_append_byte(buffer, '\'');
    }
}

static bool is_infix(const Expr *expr)
{
    return expr->kind == EXPR_CALL && expr->operand_count == 2 &&
           !isalpha((unsigned char)expr->function.name[0]);
}

static bool is_cast(const Expr *expr)
{
    return expr_is_call(expr, "cast");
}

/* A cast that only widens a number would hide the expression behind its bookkeeping. */
static const Expr *without_widening(const Expr *expr)
{
    while (is_cast(expr) && type_is_numeric(expr->type) &&
           type_is_numeric(expr->operands[0]->type) && !expr->function.can_fail) {
        expr = expr->operands[0];
    }
    return expr;
}

static void format_operand(Buffer *buffer, const Expr *expr, const char *const *names)
{
    expr = without_widening(expr);
    bool needs_parentheses = is_infix(expr) || expr->kind == EXPR_AND || expr->kind == EXPR_OR;
    buffer_append_text(buffer, needs_parentheses ? "(" : "");
    expr_format(buffer, expr, names);
    buffer_append_text(buffer, needs_parentheses ? ")" : "");
}

static void format_infix(Buffer *buffer, const Expr *expr, const char *symbol,
                         const char *const *names)
{
    for (size_t i = 0; i < expr->operand_count; i++) {
        if (i > 0) {
            buffer_format(buffer, " %s ", symbol);
        }
        format_operand(buffer, expr->operands[i], names);
    }
}

static void format_list(Buffer *buffer, const Expr *expr, size_t first, const char *const *names)
{
    buffer_append_byte(buffer, '(');
    for (size_t i = first; i < expr->operand_count; i++) {
        buffer_append_text(buffer, i > first ? ", " : "");
        expr_format(buffer, expr->operands[i], names);
    }
    buffer_append_byte(buffer, ')');
}

static void format_call(Buffer *buffer, const Expr *expr, const char *const *names)
{
    if (is_infix(expr)) {
        format_infix(buffer, expr, expr->function.name, names);
    } else if (is_cast(expr)) {
        format_operand(buffer, expr->operands[0], names);
        buffer_format(buffer, "::%s", type_name(expr->type).text);
    } else {
        buffer_append_text(buffer, expr->function.name);
        format_list(buffer, expr, 0, names);
    }
}

static void format_case(Buffer *buffer, const Expr *expr, const char *const *names)
{
    buffer_append_text(buffer, "CASE");
    for (size_t i = 0; i < expr->operand_count; i++) {
        const char *word = i % 2 == 0 ? " WHEN " : " THEN ";
        buffer_append_text(buffer, i + 1 == expr->operand_count ? " ELSE " : word);
        expr_format(buffer, expr->operands[i], names);
    }
    buffer_append_text(buffer, " END");
}

void expr_format(Buffer *buffer, const Expr *expr, const char *const *names)
{
    expr = without_widening(expr);
    switch (expr->kind) {
    case EXPR_COLUMN:
        buffer_append_text(buffer, names[expr->column]);
        break;
    case EXPR_CONSTANT:
        format_constant(buffer, expr);
        break;
    case EXPR_TIME:
        buffer_append_text(buffer, "_time");
        break;
    case EXPR_NOW:
        buffer_append_text(buffer, "now()");
        break;
    case EXPR_CALL:
        format_call(buffer, expr, names);
        break;
    case EXPR_AND:
    case EXPR_OR:
        format_infix(buffer, expr, expr->kind == EXPR_AND ? "AND" : "OR", names);
        break;
    case EXPR_CASE:
        format_case(buffer, expr, names);
        break;
    case EXPR_COALESCE:
        buffer_append_text(buffer, "coalesce");
        format_list(buffer, expr, 0, names);
        break;
    case EXPR_IN:
        format_operand(buffer, expr->operands[0], names);
        buffer_append_text(buffer, " IN ");
        format_list(buffer, expr, 1, names);
        break;
    }
}
