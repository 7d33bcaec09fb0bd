#include "data/value.h"

#include <math.h>

int string_compare(const String *left, const String *right)
{
    size_t shared = left->length < right->length ? left->length : right->length;
    int order = memcmp(string_bytes(left), string_bytes(right), shared);
    if (order != 0) {
        return order;
    }
    return (left->length > right->length) - (left->length < right->length);
}

bool string_keep(String *string, Arena *arena)
{
    if (string_is_inline(string)) {
        return true;
    }
    char *copy = arena_allocate(arena, string->length);
    if (copy == NULL) {
        return false;
    }
    string->pointer = memcpy(copy, string->pointer, string->length);
    return true;
}

Int128 interval_span(Interval interval)
{
    Int128 days = (Int128)interval.months * 30 + interval.days;
    return days * MICROSECONDS_PER_DAY + interval.microseconds;
}

static int compare_integers(Int128 left, Int128 right)
{
    return (left > right) - (left < right);
}

static int compare_floats(double left, double right)
{
    if (isnan(left) || isnan(right)) {
        return (isnan(left) != 0) - (isnan(right) != 0);
    }
    return (left > right) - (left < right);
}

static int compare_intervals(const Interval *left, const Interval *right)
{
    int order = compare_integers(interval_span(*left), interval_span(*right));
    if (order == 0) {
        order = compare_integers(left->months, right->months);
    }
    return order != 0 ? order : compare_integers(left->days, right->days);
}

int datum_compare_any(Storage storage, const void *left, const void *right)
{
    switch (storage) {
    case STORAGE_INTEGER:
        return compare_integers(*(const int64_t *)left, *(const int64_t *)right);
    case STORAGE_FLOAT:
        return compare_floats(*(const double *)left, *(const double *)right);
    case STORAGE_DECIMAL:
        return compare_integers(*(const Int128 *)left, *(const Int128 *)right);
    case STORAGE_STRING:
        return string_compare(left, right);
    case STORAGE_INTERVAL:
        return compare_intervals(left, right);
    }
    return 0;
}
