/* The six comparisons, all made from "equal" and "less", and greatest and least. */
#include "expr/functions/nested.h"

#include <math.h>

typedef bool Test(const void *left, const void *right);

typedef struct Comparison {
    const Vector *left;
    const Vector *right;
    bool is_order; /* "less" rather than "equal" */
    bool is_negated;
} Comparison;

/* Floats too, as they are canonical. */
static inline bool words_are_equal(const void *left, const void *right)
{
    return *(const int64_t *)left == *(const int64_t *)right;
}

static inline bool integer_is_less(const void *left, const void *right)
{
    return *(const int64_t *)left < *(const int64_t *)right;
}

/* NaN is above all else. */
static inline bool float_is_less(const void *left, const void *right)
{
    return !(*(const double *)left >= *(const double *)right) & !isnan(*(const double *)left);
}

/* Decimals; and two strings, if one is short. */
static inline bool word_pairs_are_equal(const void *left, const void *right)
{
    const uint64_t *first = left;
    const uint64_t *second = right;
    return ((first[0] ^ second[0]) | (first[1] ^ second[1])) == 0;
}

static inline bool decimal_is_less(const void *left, const void *right)
{
    return *(const Int128 *)left < *(const Int128 *)right;
}

static inline bool strings_are_equal(const void *left, const void *right)
{
    return string_equals(left, right);
}

/* The first four bytes, as a number that orders as they do. */
static inline uint32_t prefix_of(const String *string)
{
    return __builtin_bswap32((uint32_t)(string->length_and_prefix >> 32));
}

static inline bool string_is_less(const void *left, const void *right)
{
    if (prefix_of(left) != prefix_of(right)) {
        return prefix_of(left) < prefix_of(right);
    }
    return string_compare(left, right) < 0;
}

static inline bool intervals_are_equal(const void *left, const void *right)
{
    return interval_span(*(const Interval *)left) == interval_span(*(const Interval *)right);
}

static inline bool interval_is_less(const void *left, const void *right)
{
    return interval_span(*(const Interval *)left) < interval_span(*(const Interval *)right);
}

TEMPLATE void test_rows(Call *call, Comparison comparison, size_t width, Test *test)
{
    const char *left = comparison.left->values;
    const char *right = comparison.right->values;
    int64_t *restrict results = call->result->values;
    size_t count = call->count;
    int64_t flip = comparison.is_negated;

    if (comparison.right->is_constant) {
        for (size_t row = 0; row < count; row++) {
            results[row] = test(left + row * width, right) ^ flip;
        }
    } else if (comparison.left->is_constant) {
        for (size_t row = 0; row < count; row++) {
            results[row] = test(left, right + row * width) ^ flip;
        }
    } else {
        for (size_t row = 0; row < count; row++) {
            results[row] = test(left + row * width, right + row * width) ^ flip;
        }
    }
}

TEMPLATE void test_either(Call *call, Comparison comparison, size_t width, Test *equal, Test *less)
{
    if (comparison.is_order) {
        test_rows(call, comparison, width, less);
    } else {
        test_rows(call, comparison, width, equal);
    }
}

static inline int compare_decimals(Int128 left, int left_scale, Int128 right, int right_scale)
{
    if (decimal_align_small(&left, left_scale, &right, right_scale)) {
        return (left > right) - (left < right);
    }
    return decimal_compare(left, left_scale, right, right_scale);
}

static void test_across_scales(Call *call, Comparison comparison)
{
    const Int128 *left = comparison.left->values;
    const Int128 *right = comparison.right->values;
    int64_t *results = call->result->values;
    for (size_t row = 0; row < call->count; row++) {
        int order = compare_decimals(left[row], comparison.left->type.scale, right[row],
                                     comparison.right->type.scale);
        results[row] = (comparison.is_order ? order < 0 : order == 0) != comparison.is_negated;
    }
}

static bool is_short_constant(const Vector *strings)
{
    return strings->is_constant && string_is_inline(strings->values);
}

VECTORISED static bool compare(Call *call, Comparison comparison)
{
    switch (type_storage(comparison.left->type)) {
    case STORAGE_INTEGER:
        test_either(call, comparison, sizeof(int64_t), words_are_equal, integer_is_less);
        break;
    case STORAGE_FLOAT:
        test_either(call, comparison, sizeof(double), words_are_equal, float_is_less);
        break;
    case STORAGE_DECIMAL:
        if (comparison.left->type.scale != comparison.right->type.scale) {
            test_across_scales(call, comparison);
        } else {
            test_either(call, comparison, sizeof(Int128), word_pairs_are_equal, decimal_is_less);
        }
        break;
    case STORAGE_STRING:
        if (is_short_constant(comparison.left) || is_short_constant(comparison.right)) {
            test_either(call, comparison, sizeof(String), word_pairs_are_equal, string_is_less);
        } else {
            test_either(call, comparison, sizeof(String), strings_are_equal, string_is_less);
        }
        break;
    case STORAGE_INTERVAL:
        test_either(call, comparison, sizeof(Interval), intervals_are_equal, interval_is_less);
        break;
    }
    return true;
}

static bool equal(Call *call)
{
    return compare(call, (Comparison){&call->arguments[0], &call->arguments[1], .is_order = false});
}

static bool not_equal(Call *call)
{
    return compare(call,
                   (Comparison){&call->arguments[0], &call->arguments[1], .is_negated = true});
}

static bool less(Call *call)
{
    return compare(call, (Comparison){&call->arguments[0], &call->arguments[1], .is_order = true});
}

static bool greater(Call *call)
{
    return compare(call, (Comparison){&call->arguments[1], &call->arguments[0], .is_order = true});
}

static bool less_or_equal(Call *call)
{
    return compare(call, (Comparison){&call->arguments[1], &call->arguments[0], .is_order = true,
                                      .is_negated = true});
}

static bool greater_or_equal(Call *call)
{
    return compare(call, (Comparison){&call->arguments[0], &call->arguments[1], .is_order = true,
                                      .is_negated = true});
}

/* A DECIMAL keeps its own scale, unless it is a constant that surely fits the common one. */
static Type comparable_type(const Argument *argument, Type common)
{
    if (common.kind == TYPE_DECIMAL) {
        Type own = type_as_decimal(argument->type);
        bool fits = type_whole_digits(own) <= type_whole_digits(common);
        return argument->constant != NULL && fits ? common : own;
    }
    if (type_storage(argument->type) != type_storage(common)) {
        return type_of(TYPE_DOUBLE);
    }
    return argument->type.kind == TYPE_DATE ? common : argument->type;
}

static bool refine_comparison(Resolution *resolution)
{
    Argument *arguments = resolution->arguments;
    Type common;
    if (!type_unify(arguments[0].type, arguments[1].type, &common)) {
        error_set(resolution->error, SQLSTATE_UNDEFINED_FUNCTION,
                  "operator does not exist: %s %s %s", type_name(arguments[0].type).text,
                  resolution->function->name, type_name(arguments[1].type).text);
        return error_hint(resolution->error, "use CAST to give both sides the same type");
    }
    if (common.kind == TYPE_ARRAY) {
        return resolution_unify_elements(resolution, 0, 2);
    }
    arguments[0].type = comparable_type(&arguments[0], common);
    arguments[1].type = comparable_type(&arguments[1], common);
    return true;
}

/* `direction` is 1 for the greatest and -1 for the least. NULLs are passed over. */
static inline bool put_extreme(Call *call, size_t row, int direction)
{
    Type type = call->result->type;
    const void *best = NULL;
    for (size_t i = 0; i < call->argument_count; i++) {
        const void *next = vector_at(&call->arguments[i], row);
        if (!vector_is_null(&call->arguments[i], row) &&
            (best == NULL || datum_compare(type_storage(type), next, best) * direction > 0)) {
            best = next;
        }
    }
    if (best == NULL) {
        return call_set_null(call, row);
    }
    memcpy(vector_at(call->result, row), best, type_width(type));
    return true;
}

static bool greatest_row(Call *call, size_t row)
{
    return put_extreme(call, row, 1);
}

static bool greatest(Call *call)
{
    return each_row(call, greatest_row);
}

static bool least_row(Call *call, size_t row)
{
    return put_extreme(call, row, -1);
}

static bool least(Call *call)
{
    return each_row(call, least_row);
}

static bool refine_extreme(Resolution *resolution)
{
    Type *common = &resolution->function->result;
    for (size_t i = 0; i < resolution->count; i++) {
        Type type = resolution->arguments[i].type;
        if (!type_unify(*common, type, common)) {
            error_set(resolution->error, SQLSTATE_TYPE_MISMATCH, "%s cannot compare %s with %s",
                      resolution->function->name, type_name(*common).text, type_name(type).text);
            return error_hint(resolution->error, "use CAST to give all arguments the same type");
        }
        resolution->arguments[i].type = *common;
    }
    return true;
}

static bool count_arguments(Call *call, bool are_null)
{
    for (size_t row = 0; row < call->count; row++) {
        int64_t count = 0;
        for (size_t i = 0; i < call->argument_count; i++) {
            count += vector_is_null(&call->arguments[i], row) == are_null;
        }
        put_integer(call, row, count);
    }
    return true;
}

static bool count_nulls(Call *call)
{
    return count_arguments(call, true);
}

static bool count_values(Call *call)
{
    return count_arguments(call, false);
}

const Signature COMPARISON_SIGNATURES[] = {
    {"=", {EVERY, EVERY}, TYPE_BOOLEAN, equal, NEVER_FAILS, refine_comparison},
    {"<>", {EVERY, EVERY}, TYPE_BOOLEAN, not_equal, NEVER_FAILS, refine_comparison},
    {"<", {EVERY, EVERY}, TYPE_BOOLEAN, less, NEVER_FAILS, refine_comparison},
    {"<=", {EVERY, EVERY}, TYPE_BOOLEAN, less_or_equal, NEVER_FAILS, refine_comparison},
    {">", {EVERY, EVERY}, TYPE_BOOLEAN, greater, NEVER_FAILS, refine_comparison},
    {">=", {EVERY, EVERY}, TYPE_BOOLEAN, greater_or_equal, NEVER_FAILS, refine_comparison},
    {"greatest", {EVERY}, WIDEST, greatest, VARIADIC | TAKES_NULLS, refine_extreme},
    {"least", {EVERY}, WIDEST, least, VARIADIC | TAKES_NULLS, refine_extreme},
    {"num_nulls", {EVERY}, TYPE_INTEGER, count_nulls, VARIADIC | TAKES_NULLS, NULL},
    {"num_nonnulls", {EVERY}, TYPE_INTEGER, count_values, VARIADIC | TAKES_NULLS, NULL},
    {0},
};
