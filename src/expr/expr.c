/* Building expressions. */
#include "expr/expr.h"

#include <stdlib.h>

#include "data/type_alias.h"
#include "data/value_text.h"
#include "expr/evaluate.h"

static bool all_present(const Expr *const *operands, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (operands[i] == NULL) {
            return false;
        }
    }
    return true;
}

static bool all_constant(const Expr *const *operands, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (operands[i]->kind != EXPR_CONSTANT) {
            return false;
        }
    }
    return true;
}

/* A constant that fails stays as it is, since a CASE may never come to it. */
static const Expr *fold(ExprBuilder builder, const Expr *expr)
{
    Error failure;
    error_clear(&failure);
    Value value;
    if (expr_evaluate_constant(expr, builder.arena, &value, &failure)) {
        return expr_constant(builder, expr->type, value);
    }
    return error_is_set(&failure) ? expr : NULL;
}

/* Copies the node and its list of operands to the arena, and derives what follows from them. */
static const Expr *finish(ExprBuilder builder, Expr node)
{
    if (!all_present(node.operands, node.operand_count)) {
        return NULL;
    }
    node.size = 1;
    node.is_volatile = node.kind == EXPR_CALL && node.function.volatile_site != NULL;
    node.can_fail = node.is_volatile || (node.kind == EXPR_CALL && node.function.can_fail);
    node.reads_time = node.kind == EXPR_TIME;
    node.reads_clock = node.kind == EXPR_NOW;
    for (size_t i = 0; i < node.operand_count; i++) {
        node.size += node.operands[i]->size;
        node.can_fail |= node.operands[i]->can_fail;
        node.reads_time |= node.operands[i]->reads_time;
        node.reads_clock |= node.operands[i]->reads_clock;
        node.is_volatile |= node.operands[i]->is_volatile;
    }
    if (node.size > EXPR_MAX_SIZE) {
        error_set(builder.error, SQLSTATE_TOO_COMPLEX, "an expression has more than %d parts",
                  EXPR_MAX_SIZE);
        error_hint(builder.error, "compute its repeated parts once, in a subquery");
        return NULL;
    }
    node.operands = arena_copy(builder.arena, node.operands, node.operand_count * sizeof(Expr *));
    const Expr *expr = node.operands == NULL ? NULL : arena_copy(builder.arena, &node, sizeof node);
    bool is_constant = expr != NULL && node.operand_count > 0 && !node.is_volatile &&
                       all_constant(node.operands, node.operand_count);
    return is_constant ? fold(builder, expr) : expr;
}

const Expr *expr_column(ExprBuilder builder, size_t column, Type type)
{
    return finish(builder, (Expr){.kind = EXPR_COLUMN, .type = type, .column = column});
}

const Expr *expr_constant(ExprBuilder builder, Type type, Value value)
{
    return expr_parameter(builder, type, value, NULL);
}

/* A part of a plan that is shared can outlast the statement that the string came from. */
const Expr *expr_parameter(ExprBuilder builder, Type type, Value value, Type *context_type)
{
    Expr node = {.kind = EXPR_CONSTANT, .type = type, .constant = value};
    node.context_type = context_type;
    bool has_string = type_storage(type) == STORAGE_STRING && !value.is_null;
    return !has_string || string_keep(&node.constant.as.string, builder.arena)
               ? finish(builder, node)
               : NULL;
}

const Expr *expr_time(ExprBuilder builder, Type type, int64_t ticks_per_unit)
{
    return finish(builder,
                  (Expr){.kind = EXPR_TIME, .type = type, .ticks_per_unit = ticks_per_unit});
}

const Expr *expr_now(ExprBuilder builder, Type type, int64_t ticks_per_unit, int64_t sample_period)
{
    return finish(builder, (Expr){.kind = EXPR_NOW,
                                  .type = type,
                                  .ticks_per_unit = ticks_per_unit,
                                  .sample_period = sample_period});
}

const Expr *expr_integer(ExprBuilder builder, int64_t integer)
{
    return expr_constant(builder, type_of(TYPE_BIGINT), value_of_integer(integer));
}

const Expr *expr_boolean(ExprBuilder builder, bool truth)
{
    return expr_constant(builder, type_of(TYPE_BOOLEAN), value_of_integer(truth));
}

const Expr *expr_apply(ExprBuilder builder, Function function, const Expr *const *operands,
                       size_t count)
{
    return finish(builder, (Expr){.kind = EXPR_CALL,
                                  .type = function.result,
                                  .function = function,
                                  .operands = operands,
                                  .operand_count = count});
}

static const Expr *parse_literal(ExprBuilder builder, const Expr *literal, Type type)
{
    Type *noted = literal->context_type;
    if (noted != NULL && (noted->kind == TYPE_UNKNOWN || noted->kind == TYPE_TEXT)) {
        *noted = type;
    }
    Value value = {.is_null = literal->constant.is_null};
    if (!value.is_null) {
        const String *text = &literal->constant.as.string;
        ParseResult result =
            value_parse(type, string_bytes(text), text->length, builder.arena, &value.as);
        if (result == PARSE_OUT_OF_MEMORY) {
            return NULL;
        }
        if (result != PARSE_OK) {
            value_parse_error(builder.error, result, type, string_bytes(text), text->length);
            return NULL;
        }
    }
    return expr_constant(builder, type, value);
}

const Expr *expr_cast(ExprBuilder builder, const Expr *operand, Type type, CastContext context)
{
    if (operand == NULL || type_equals(operand->type, type)) {
        return operand;
    }
    if (operand->type.kind == TYPE_UNKNOWN) {
        /* Whether a text that is too long is cut or refused is for the cast to say. */
        Type parsed = type;
        parsed.length = type_alias(type) == ALIAS_OID ? type.length : 0;
        return expr_cast(builder, parse_literal(builder, operand, parsed), type, context);
    }
    Function function;
    if (!cast_resolve(operand->type, type, context, &function)) {
        bool is_explicit = context == CAST_EXPLICIT;
        error_set(builder.error, is_explicit ? SQLSTATE_CANNOT_CAST : SQLSTATE_TYPE_MISMATCH,
                  is_explicit ? "cannot cast type %s to %s"
                              : "the expression is of type %s, but %s is needed",
                  type_name(operand->type).text, type_name(type).text);
        if (cast_resolve(operand->type, type, CAST_EXPLICIT, &function)) {
            error_hint(builder.error, "write CAST(... AS %s)", type_name(type).text);
        }
        return NULL;
    }
    return expr_apply(builder, function, &operand, 1);
}

static Argument argument_of(const Expr *operand)
{
    return (Argument){operand->type, operand->kind == EXPR_CONSTANT ? &operand->constant : NULL};
}

const Expr *expr_call(ExprBuilder builder, const char *name, const Expr *const *operands,
                      size_t count)
{
    Argument *arguments = arena_allocate(builder.arena, count * sizeof *arguments);
    const Expr **cast = arena_allocate(builder.arena, count * sizeof(Expr *));
    if (arguments == NULL || cast == NULL || !all_present(operands, count)) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        arguments[i] = argument_of(operands[i]);
    }
    Function function;
    if (!function_resolve(name, arguments, count, &function, builder.error)) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        cast[i] = expr_cast(builder, operands[i], arguments[i].type, CAST_EXPLICIT);
        if (cast[i] == NULL) {
            return NULL;
        }
        arguments[i] = argument_of(cast[i]);
    }
    Preparation preparation = {arguments, count, &function, builder.arena, builder.error};
    if (function.prepare != NULL && !function.prepare(&preparation)) {
        return NULL;
    }
    return expr_apply(builder, function, cast, count);
}

const Expr *expr_binary(ExprBuilder builder, const char *name, const Expr *left, const Expr *right)
{
    const Expr *operands[] = {left, right};
    return expr_call(builder, name, operands, 2);
}

static bool negate_truth(Call *call)
{
    const int64_t *truths = call->arguments[0].values;
    int64_t *results = call->result->values;
    for (size_t row = 0; row < call->count; row++) {
        results[row] = truths[row] ^ 1;
    }
    return true;
}

const Expr *expr_not(ExprBuilder builder, const Expr *operand)
{
    Function function = {"not", negate_truth, type_of(TYPE_BOOLEAN), .is_strict = true};
    return expr_apply(builder, function, &operand, 1);
}

static bool test_for_null(Call *call)
{
    int64_t *results = call->result->values;
    for (size_t row = 0; row < call->count; row++) {
        results[row] = vector_is_null(&call->arguments[0], row);
    }
    return true;
}

const Expr *expr_is_null(ExprBuilder builder, const Expr *operand)
{
    Function function = {"is_null", test_for_null, type_of(TYPE_BOOLEAN), .is_strict = false};
    return expr_apply(builder, function, &operand, 1);
}

static bool test_identity(Call *call)
{
    int64_t *results = call->result->values;
    for (size_t row = 0; row < call->count; row++) {
        results[row] = vector_is_identical(&call->arguments[0], row, &call->arguments[1], row);
    }
    return true;
}

const Expr *expr_is_identical(ExprBuilder builder, const Expr *left, const Expr *right)
{
    Function function = {"is_identical", test_identity, type_of(TYPE_BOOLEAN), .is_strict = false};
    const Expr *operands[] = {left, right};
    return expr_apply(builder, function, operands, 2);
}

const Expr *expr_when(ExprBuilder builder, const Expr *condition, const Expr *value)
{
    if (value == NULL) {
        return NULL;
    }
    const Expr *arms[] = {condition, value, expr_constant(builder, value->type, value_null())};
    return expr_case(builder, arms, 3);
}

static const Expr *combine(ExprBuilder builder, ExprKind kind, Type type,
                           const Expr *const *operands, size_t count)
{
    return finish(builder,
                  (Expr){.kind = kind, .type = type, .operands = operands, .operand_count = count});
}

const Expr *expr_connect(ExprBuilder builder, ExprKind kind, const Expr *const *operands,
                         size_t count)
{
    return count == 1 ? operands[0]
                      : combine(builder, kind, type_of(TYPE_BOOLEAN), operands, count);
}

bool expr_common_type(ExprBuilder builder, const Expr *const *operands, size_t count,
                      const char *construct, Type *type)
{
    if (!all_present(operands, count)) {
        return false;
    }
    *type = type_of(TYPE_UNKNOWN);
    for (size_t i = 0; i < count; i++) {
        Type so_far = *type;
        if (operands[i]->type.kind != TYPE_UNKNOWN && so_far.kind == TYPE_UNKNOWN) {
            *type = operands[i]->type;
        } else if (operands[i]->type.kind != TYPE_UNKNOWN &&
                   !type_unify(so_far, operands[i]->type, type)) {
            error_set(builder.error, SQLSTATE_TYPE_MISMATCH, "%s types %s and %s cannot be matched",
                      construct, type_name(so_far).text, type_name(operands[i]->type).text);
            return error_hint(builder.error, "cast one of them to the type of the other");
        }
    }
    /* A quoted literal is not held to the length or the scale of its neighbours. */
    Type loose = type->kind == TYPE_ARRAY ? type_array_of(type_of(type_element(*type).kind))
                                          : type_of(type->kind);
    for (size_t i = 0; i < count; i++) {
        bool is_literal = operands[i]->type.kind == TYPE_UNKNOWN && !operands[i]->constant.is_null;
        *type = is_literal && type->scale < DECIMAL_FREE_SCALE ? loose : *type;
    }
    *type = type->kind == TYPE_UNKNOWN ? type_of(TYPE_TEXT) : *type;
    return true;
}

/* The operands cast to their common type, in a new list. */
static const Expr **unify(ExprBuilder builder, const Expr *const *operands, size_t count,
                          const char *construct)
{
    Type type;
    const Expr **cast = arena_allocate(builder.arena, count * sizeof(Expr *));
    if (cast == NULL || !expr_common_type(builder, operands, count, construct, &type)) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        cast[i] = expr_cast(builder, operands[i], type, CAST_EXPLICIT);
    }
    return all_present(cast, count) ? cast : NULL;
}

const Expr *expr_case(ExprBuilder builder, const Expr *const *operands, size_t count)
{
    size_t result_count = count / 2 + 1;
    const Expr **results = arena_allocate(builder.arena, result_count * sizeof(Expr *));
    const Expr **arms = arena_copy(builder.arena, operands, count * sizeof(Expr *));
    if (results == NULL || arms == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < result_count; i++) {
        results[i] = operands[i + 1 < result_count ? 2 * i + 1 : count - 1];
    }
    results = unify(builder, results, result_count, "CASE");
    if (results == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < result_count; i++) {
        arms[i + 1 < result_count ? 2 * i + 1 : count - 1] = results[i];
    }
    return combine(builder, EXPR_CASE, results[0]->type, arms, count);
}

const Expr *expr_coalesce(ExprBuilder builder, const Expr *const *operands, size_t count)
{
    const Expr **cast = unify(builder, operands, count, "COALESCE");
    return cast == NULL ? NULL : combine(builder, EXPR_COALESCE, cast[0]->type, cast, count);
}

/* NULLs go last. */
static int compare_constants(const void *left_item, const void *right_item)
{
    const Expr *left = *(const Expr *const *)left_item;
    const Expr *right = *(const Expr *const *)right_item;
    if (left->constant.is_null || right->constant.is_null) {
        return (int)left->constant.is_null - (int)right->constant.is_null;
    }
    return datum_compare(type_storage(left->type), &left->constant.as, &right->constant.as);
}

static const Expr *any_equal(ExprBuilder builder, const Expr *const *operands, size_t count)
{
    const Expr **tests = arena_allocate(builder.arena, count * sizeof(Expr *));
    if (tests == NULL) {
        return NULL;
    }
    for (size_t i = 1; i < count; i++) {
        tests[i - 1] = expr_binary(builder, "=", operands[0], operands[i]);
    }
    return expr_connect(builder, EXPR_OR, tests, count - 1);
}

const Expr *expr_in(ExprBuilder builder, const Expr *const *operands, size_t count)
{
    if (!all_present(operands, count)) {
        return NULL;
    }
    if (count == 2 || !all_constant(operands + 1, count - 1)) {
        return any_equal(builder, operands, count);
    }
    const Expr **keys = unify(builder, operands, count, "IN");
    if (keys == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        keys[i] = expr_as_key(builder, keys[i]);
    }
    if (!all_present(keys, count)) {
        return NULL;
    }
    /* Two wide decimals can be compared even where no type holds both. */
    if (keys[0]->can_fail != operands[0]->can_fail || !all_constant(keys + 1, count - 1)) {
        return any_equal(builder, operands, count);
    }
    qsort(keys + 1, count - 1, sizeof(Expr *), compare_constants);
    return combine(builder, EXPR_IN, type_of(TYPE_BOOLEAN), keys, count);
}

const Expr *expr_as_key(ExprBuilder builder, const Expr *operand)
{
    if (operand == NULL || operand->type.kind != TYPE_INTERVAL) {
        return operand;
    }
    return expr_call(builder, "interval_key", &operand, 1);
}

const Expr *expr_trusted(ExprBuilder builder, const Expr *expr)
{
    if (expr == NULL || expr->kind != EXPR_CALL) {
        return expr;
    }
    Expr node = *expr;
    node.function.can_fail = false;
    return finish(builder, node);
}

const Expr *expr_with_operands(ExprBuilder builder, const Expr *expr, const Expr *const *operands)
{
    Expr node = *expr;
    node.operands = operands;
    return finish(builder, node);
}

const Expr *expr_substitute(ExprBuilder builder, const Expr *expr, Substitution substitution)
{
    const Expr *replaced = expr == NULL ? NULL : substitution.replace(substitution.context, expr);
    if (replaced == NULL || replaced != expr || expr->operand_count == 0) {
        return replaced;
    }
    const Expr **operands = arena_allocate(builder.arena, expr->operand_count * sizeof(Expr *));
    if (operands == NULL) {
        return NULL;
    }
    bool has_changed = false;
    for (size_t i = 0; i < expr->operand_count; i++) {
        operands[i] = expr_substitute(builder, expr->operands[i], substitution);
        has_changed |= operands[i] != expr->operands[i];
    }
    return has_changed ? expr_with_operands(builder, expr, operands) : expr;
}
