/* The type in which two types meet. */
#include "expr/functions/signature.h"

static Type unify_decimals(Type left, Type right)
{
    int left_digits = type_whole_digits(left);
    int right_digits = type_whole_digits(right);
    return type_decimal_with_room(left_digits > right_digits ? left_digits : right_digits,
                                  left.scale > right.scale ? left.scale : right.scale,
                                  left.precision == 0 || right.precision == 0);
}

static bool unify_arrays(Type left, Type right, Type *common)
{
    bool are_alike =
        left.kind == right.kind || left.kind == TYPE_UNKNOWN || right.kind == TYPE_UNKNOWN;
    Type element;
    if (!are_alike || !type_unify(type_element(left), type_element(right), &element)) {
        return false;
    }
    *common = type_array_of(element);
    return true;
}

bool type_unify(Type left, Type right, Type *common)
{
    if (type_equals(left, right)) {
        *common = type_without_rounding(left);
        return true;
    }

    if (left.kind == TYPE_ARRAY || right.kind == TYPE_ARRAY) {
        return unify_arrays(left, right, common);
    }

    /* Numbers and times are both declared from narrow to wide. */
    Type wider = left.kind > right.kind ? left : right;
    if (left.kind == TYPE_UNKNOWN || right.kind == TYPE_UNKNOWN) {
        /* The literal may be longer than the VARCHAR(n) or DECIMAL(p,s) that it meets. */
        wider.length = 0;
        wider.precision = wider.precision == 0 ? 0 : DECIMAL_MAX_DIGITS;
        *common = wider;
        return true;
    }
    if (left.kind != right.kind && !(type_is_numeric(left) && type_is_numeric(right)) &&
        !(type_is_datetime(left) && type_is_datetime(right))) {
        return false;
    }
    *common = wider.kind == TYPE_DECIMAL
                  ? unify_decimals(type_as_decimal(left), type_as_decimal(right))
                  : type_of(wider.kind);
    return true;
}
