/*
 * any_element(operator, x, array) is `x operator ANY (array)`: true if the operator holds for some
 * element, else NULL if it is NULL for some, else false.
 */
#include "expr/functions/element_set.h"
#include "expr/functions/nested.h"

enum {
    OPERATOR_ARGUMENT,
    VALUE_ARGUMENT,
    ARRAY_ARGUMENT,
};

typedef struct Quantified {
    const char *name;
    const char *matcher; /* the function of a text and a pattern; NULL for a comparison */
    bool is_negated;     /* of a matcher */
    bool holds[3];       /* of a comparison: when x is less, equal and greater */
} Quantified;

static const Quantified OPERATORS[] = {
    {"=", .holds = {false, true, false}},
    {"<>", .holds = {true, false, true}},
    {"<", .holds = {true, false, false}},
    {"<=", .holds = {true, true, false}},
    {">", .holds = {false, false, true}},
    {">=", .holds = {false, true, true}},
    {"like", .matcher = "like"},
    {"~~", .matcher = "like"},
    {"!~~", .matcher = "like", .is_negated = true},
    {"ilike", .matcher = "ilike"},
    {"~~*", .matcher = "ilike"},
    {"!~~*", .matcher = "ilike", .is_negated = true},
    {"~", .matcher = "~"},
    {"!~", .matcher = "~", .is_negated = true},
    {"~*", .matcher = "~*"},
    {"!~*", .matcher = "~*", .is_negated = true},
};

static const Quantified *find_operator(Text name)
{
    for (size_t i = 0; i < sizeof OPERATORS / sizeof *OPERATORS; i++) {
        if (strlen(OPERATORS[i].name) == name.length &&
            memcmp(OPERATORS[i].name, name.bytes, name.length) == 0) {
            return &OPERATORS[i];
        }
    }
    return NULL;
}

static bool put_answer(Call *call, size_t row, bool is_found, bool is_in_doubt)
{
    return !is_found && is_in_doubt ? call_set_null(call, row) : put_integer(call, row, is_found);
}

static bool compare_row(Call *call, size_t row, const Quantified *quantified)
{
    Value value = value_at(call, VALUE_ARGUMENT, row);
    ArrayCursor cursor = array_at(call, ARRAY_ARGUMENT, row);
    bool is_found = false;
    bool is_in_doubt = is_null_at(call, ARRAY_ARGUMENT, row);
    while (!is_found && !array_is_done(&cursor)) {
        Value element;
        if (!array_read(&cursor, call->arena, &element)) {
            return false;
        }
        if (value.is_null || element.is_null) {
            is_in_doubt = true;
        } else {
            int order = compare_elements(cursor.element, &value.as, &element.as);
            is_found = quantified->holds[1 + (order > 0) - (order < 0)];
        }
    }
    return put_answer(call, row, is_found, is_in_doubt);
}

static bool look_up_row(Call *call, size_t row)
{
    const ElementSet *set = call->prepared;
    Value value = value_at(call, VALUE_ARGUMENT, row);
    return put_answer(call, row, !value.is_null && element_set_has(set, &value.as),
                      set->has_null || (value.is_null && set->count > 0));
}

static bool any_comparison(Call *call)
{
    if (call->prepared != NULL) {
        return each_row(call, look_up_row);
    }
    const Quantified *quantified = find_operator(text_at(call, OPERATOR_ARGUMENT, 0));
    for (size_t row = 0; row < call->count; row++) {
        if (!compare_row(call, row, quantified)) {
            return false;
        }
    }
    return true;
}

static bool prepare_set(const Preparation *preparation)
{
    const Argument *array = &preparation->arguments[ARRAY_ARGUMENT];
    if (array->constant == NULL || array->constant->is_null) {
        return true;
    }
    ElementSet *set = arena_allocate(preparation->arena, sizeof *set);
    preparation->function->prepared = set;
    return set != NULL &&
           element_set_init(set, array_cursor(array->type, &array->constant->as.string),
                            preparation->arena);
}

static bool resolve_matcher(const Quantified *quantified, Function *matcher, Error *error)
{
    Argument arguments[] = {{type_of(TYPE_TEXT), NULL}, {type_of(TYPE_TEXT), NULL}};
    return function_resolve(quantified->matcher, arguments, 2, matcher, error);
}

static bool match_row(Call *call, size_t row, const Function *matcher, bool is_negated)
{
    ArenaMark mark = arena_mark(call->arena);
    Value value = value_at(call, VALUE_ARGUMENT, row);
    Vector arguments[2];
    size_t count;
    if (!array_unpack(array_at(call, ARRAY_ARGUMENT, row), call->arena, &arguments[1], &count) ||
        !vector_of_constant(&arguments[0], type_of(TYPE_TEXT), &value, count, call->arena)) {
        return false;
    }
    Vector matches;
    Error error;
    if (count > 0 &&
        !call_on_columns(matcher, arguments, 2, count, call->arena, &matches, &error)) {
        return fail_with(call, row, &error);
    }
    bool is_found = false;
    bool is_in_doubt = is_null_at(call, ARRAY_ARGUMENT, row);
    for (size_t i = 0; i < count; i++) {
        Value match = vector_get(&matches, i);
        is_found |= !match.is_null && (match.as.integer != 0) != is_negated;
        is_in_doubt |= match.is_null;
    }
    arena_rewind(call->arena, mark);
    return put_answer(call, row, is_found, is_in_doubt);
}

static bool any_match(Call *call)
{
    const Quantified *quantified = find_operator(text_at(call, OPERATOR_ARGUMENT, 0));
    Function matcher;
    Error error;
    error_clear(&error);
    bool goes_on = resolve_matcher(quantified, &matcher, &error);
    for (size_t row = 0; goes_on && row < call->count; row++) {
        goes_on = match_row(call, row, &matcher, quantified->is_negated);
    }
    return goes_on;
}

static bool refine_match(Resolution *resolution, const Quantified *quantified)
{
    Type type = resolution->arguments[VALUE_ARGUMENT].type;
    if (type.kind != TYPE_TEXT) {
        error_set(resolution->error, SQLSTATE_UNDEFINED_FUNCTION, "%s ANY takes text, not %s",
                  quantified->name, type_name(type).text);
        return error_hint(resolution->error, "use CAST to make both sides text");
    }
    resolution->function->kernel = any_match;
    resolution->function->can_fail = true;
    Function matcher;
    return resolve_matcher(quantified, &matcher, resolution->error);
}

static bool refine_any(Resolution *resolution)
{
    const String *name;
    bool has_name = resolution_text(resolution, OPERATOR_ARGUMENT, &name);
    const Quantified *quantified = has_name ? find_operator(text_of(name)) : NULL;
    if (quantified == NULL) {
        error_set(resolution->error, SQLSTATE_NOT_SUPPORTED,
                  "this operator is not supported with ANY or ALL");
        return error_hint(resolution->error, "use a comparison, LIKE, ILIKE or ~");
    }
    if (!resolution_unify_elements(resolution, VALUE_ARGUMENT, ARRAY_ARGUMENT + 1)) {
        return false;
    }
    resolution->function->prepare = strcmp(quantified->name, "=") == 0 ? prepare_set : NULL;
    return quantified->matcher == NULL || refine_match(resolution, quantified);
}

const Signature ANY_ELEMENT_SIGNATURES[] = {
    {"any_element", {TEXT, ELEMENT, ARRAY}, TYPE_BOOLEAN, any_comparison, TAKES_NULLS, refine_any},
    {0},
};
