/* Arrow's values of a fixed width. */
#include "format/arrow/arrow.h"

#include "base/vectorised.h"
#include "data/datetime.h"
#include "data/decimal.h"

typedef struct MonthsDaysNanoseconds {
    int32_t months;
    int32_t days;
    int64_t nanoseconds;
} MonthsDaysNanoseconds;

static const char *value_at(const ArrowReading *reading, size_t row)
{
    return (const char *)reading->array->buffers[1] +
           (reading->first + row) * reading->format.width;
}

static Int128 read_integer(const ArrowReading *reading, size_t row)
{
    size_t width = reading->format.width;
    uint64_t bits = 0;
    memcpy(&bits, value_at(reading, row), width);
    if (reading->format.layout == ARROW_UNSIGNED) {
        return bits;
    }
    size_t spare_bits = 64 - 8 * width;
    return (int64_t)(bits << spare_bits) >> spare_bits;
}

static bool convert_integer(ArrowFormat format, Int128 number, Datum *datum)
{
    if (format.type.kind == TYPE_DECIMAL) {
        datum->decimal = number;
        return true;
    }
    int64_t count = (int64_t)number;
    if (format.divisor > 1) {
        bool is_length = format.type.kind == TYPE_INTERVAL;
        count = is_length ? count / format.divisor : floor_divide(count, format.divisor);
    }
    if (__builtin_mul_overflow(count, format.multiplier, &datum->integer)) {
        return false;
    }
    if (format.type.kind == TYPE_DATE) {
        return date_is_in_range(datum->integer);
    }
    return !type_is_datetime(format.type) || timestamp_is_in_range(datum->integer);
}

static double read_float(const ArrowReading *reading, size_t row)
{
    if (reading->format.width == sizeof(float)) {
        float real;
        memcpy(&real, value_at(reading, row), sizeof real);
        return real;
    }
    double number;
    memcpy(&number, value_at(reading, row), sizeof number);
    return number;
}

/* False if its type cannot hold it. */
static bool read_value(const ArrowReading *reading, size_t row, Datum *datum)
{
    switch (reading->format.layout) {
    case ARROW_BITS:
        datum->integer = arrow_bit(reading->array->buffers[1], reading->first + row);
        return true;
    case ARROW_FLOATS:
        datum->floating = float_canonical(read_float(reading, row));
        return true;
    case ARROW_DECIMALS:
        memcpy(&datum->decimal, value_at(reading, row), sizeof datum->decimal);
        return decimal_fits(datum->decimal, reading->format.type);
    case ARROW_MONTHS_DAYS_NANOSECONDS: {
        MonthsDaysNanoseconds parts;
        memcpy(&parts, value_at(reading, row), sizeof parts);
        datum->interval =
            (Interval){parts.nanoseconds / reading->format.divisor, parts.days, parts.months};
        return true;
    }
    default:
        return convert_integer(reading->format, read_integer(reading, row), datum);
    }
}

VECTORISED static bool are_timestamps(const int64_t *values, size_t count)
{
    int64_t misfits = 0;
    for (size_t row = 0; row < count; row++) {
        misfits += !timestamp_is_in_range(values[row]);
    }
    return misfits == 0;
}

VECTORISED static bool are_canonical(const uint64_t *floats, size_t count)
{
    const uint64_t sign = UINT64_C(1) << 63;
    const int64_t infinity = INT64_C(0x7FF) << 52;
    int64_t misfits = 0;
    for (size_t row = 0; row < count; row++) {
        misfits += (floats[row] == sign) | ((int64_t)(floats[row] & ~sign) > infinity);
    }
    return misfits == 0;
}

/* Whether the words are just what a vector would hold. */
static bool can_be_borrowed(const ArrowReading *reading)
{
    ArrowFormat format = reading->format;
    if (format.width != 8 || type_width(format.type) != 8 || format.multiplier != format.divisor ||
        reading->vector->nulls != NULL || (uintptr_t)value_at(reading, 0) % 8 != 0) {
        return false;
    }
    const void *words = value_at(reading, 0);
    if (format.layout == ARROW_FLOATS) {
        return are_canonical(words, reading->count);
    }
    return !type_is_datetime(format.type) || are_timestamps(words, reading->count);
}

bool arrow_read_numbers(const ArrowReading *reading)
{
    Vector *vector = reading->vector;
    if (can_be_borrowed(reading)) {
        vector->values = (void *)value_at(reading, 0);
        return true;
    }
    vector->values = arena_allocate(reading->arena, reading->count * type_width(vector->type));
    for (size_t row = 0; vector->values != NULL && row < reading->count; row++) {
        Value value = {.is_null = vector_is_null(vector, row)};
        if (!value.is_null && !read_value(reading, row, &value.as)) {
            return arrow_refuse_row(reading, row, SQLSTATE_OUT_OF_RANGE, "is out of range");
        }
        vector_set(vector, row, &value);
    }
    return vector->values != NULL;
}
