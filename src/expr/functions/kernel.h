/*
 * What kernels are built from.
 *
 * A hot kernel is a dense loop over whole arrays, NULL rows included. Any other is a function of
 * one row, which `each_row` inlines into a loop that skips the NULLs.
 */
#ifndef WEIR_EXPR_FUNCTIONS_KERNEL_H
#define WEIR_EXPR_FUNCTIONS_KERNEL_H

#include "base/vectorised.h"
#include "data/datetime.h"
#include "data/decimal.h"
#include "data/integer_text.h"
#include "expr/function.h"

#define SQLSTATE_SUBSTRING_ERROR "22011"
#define SQLSTATE_INVALID_LOGARITHM "2201E"
#define SQLSTATE_INVALID_POWER "2201F"
#define SQLSTATE_INVALID_WIDTH_BUCKET "2201G"
#define SQLSTATE_INVALID_ESCAPE "22025"

/* A function that takes functions, and is only fast once they are inlined into it. */
#define TEMPLATE static inline __attribute__((always_inline))

#define TEXT_NOT_FOUND SIZE_MAX

/* Borrowed bytes. Those of a short argument lie in its vector. */
typedef struct Text {
    const char *bytes;
    size_t length;
} Text;

/* Returns whether the kernel should go on, as do all the `put` and `fail` functions. */
typedef bool RowFunction(Call *call, size_t row);

TEMPLATE bool each_row(Call *call, RowFunction *function)
{
    for (size_t row = 0; row < call->count; row++) {
        if (!vector_is_null(call->result, row) && !function(call, row)) {
            return false;
        }
    }
    return true;
}

/* For a function of one float that cannot fail. */
TEMPLATE bool map_floats(Call *call, double (*function)(double))
{
    const double *values = call->arguments[0].values;
    double *restrict results = call->result->values;
    size_t count = call->count;
    for (size_t row = 0; row < count; row++) {
        results[row] = float_canonical(function(values[row]));
    }
    return true;
}

static inline Text text_of(const String *string)
{
    return (Text){string_bytes(string), string->length};
}

static inline Text text_from(Text text, size_t start)
{
    return (Text){text.bytes + start, text.length - start};
}

static inline Text text_until(Text text, size_t end)
{
    return (Text){text.bytes, end};
}

/* The offset of the first occurrence, or TEXT_NOT_FOUND. */
size_t text_find(Text text, Text wanted);

/* Returns the end of the copy. */
static inline char *text_write(char *bytes, Text text)
{
    return mempcpy(bytes, text.bytes, text.length);
}

static inline int64_t integer_at(const Call *call, size_t argument, size_t row)
{
    return ((const int64_t *)call->arguments[argument].values)[row];
}

static inline double float_at(const Call *call, size_t argument, size_t row)
{
    return ((const double *)call->arguments[argument].values)[row];
}

static inline Int128 decimal_at(const Call *call, size_t argument, size_t row)
{
    return ((const Int128 *)call->arguments[argument].values)[row];
}

static inline Interval interval_at(const Call *call, size_t argument, size_t row)
{
    return ((const Interval *)call->arguments[argument].values)[row];
}

static inline Text text_at(const Call *call, size_t argument, size_t row)
{
    return text_of((const String *)call->arguments[argument].values + row);
}

static inline int scale_of(const Call *call, size_t argument)
{
    return call->arguments[argument].type.scale;
}

/* The result does not fit its type. */
bool fail_out_of_range(Call *call, size_t row);
bool fail_division_by_zero(Call *call, size_t row);
bool fail_underflow(Call *call, size_t row);
bool fail_too_long(Call *call, size_t row);

/* Passes on an error that was made for a single value. An empty one means that memory ran out. */
bool fail_with(Call *call, size_t row, const Error *error);

static inline bool put_integer(Call *call, size_t row, int64_t value)
{
    ((int64_t *)call->result->values)[row] = value;
    return true;
}

static inline bool put_integer_if_it_fits(Call *call, size_t row, Int128 value)
{
    if (!decimal_is_small(value) || !integer_fits((int64_t)value, call->result->type.kind)) {
        return fail_out_of_range(call, row);
    }
    return put_integer(call, row, (int64_t)value);
}

static inline bool put_timestamp(Call *call, size_t row, Int128 microseconds)
{
    if (!decimal_is_small(microseconds) || !timestamp_is_in_range((int64_t)microseconds)) {
        return fail_out_of_range(call, row);
    }
    return put_integer(call, row, (int64_t)microseconds);
}

static inline bool put_float(Call *call, size_t row, double value)
{
    ((double *)call->result->values)[row] = float_canonical(value);
    return true;
}

static inline bool put_decimal(Call *call, size_t row, Int128 value)
{
    ((Int128 *)call->result->values)[row] = value;
    return true;
}

static inline bool put_interval(Call *call, size_t row, Interval value)
{
    ((Interval *)call->result->values)[row] = value;
    return true;
}

/* The bytes of a long text must be an argument's, or lie in the call's arena. */
static inline bool put_text(Call *call, size_t row, Text text)
{
    if (text.length > STRING_MAX_BYTES) {
        return fail_too_long(call, row);
    }
    ((String *)call->result->values)[row] = string_of(text.bytes, text.length);
    return true;
}

static inline bool put_written(Call *call, size_t row, const char *start, const char *end)
{
    return put_text(call, row, (Text){start, (size_t)(end - start)});
}

/* For bytes that do not outlive the row. */
bool put_text_copy(Call *call, size_t row, Text text);

/* The row's result is a copy of the buffer's contents. */
bool put_buffer(Call *call, size_t row, const Buffer *buffer);

/* As `each_row`, for a result whose length is not known beforehand. `text` starts empty. */
typedef bool BufferedRowFunction(Call *call, size_t row, Buffer *text);

bool each_row_with_buffer(Call *call, BufferedRowFunction *function);

/* The result is the last argument, whose values it shares. */
bool pass_through(Call *call);

#endif
