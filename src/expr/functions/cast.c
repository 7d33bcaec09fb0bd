/* Which casts exist, and their kernels. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "data/bytea_text.h"
#include "data/datetime.h"
#include "data/float_digits.h"
#include "data/utf8.h"
#include "data/value_text.h"
#include "expr/functions/kernel.h"
#include "expr/functions/nested_cast.h"
#include "expr/functions/signature.h"

typedef struct Cast {
    Kernel *kernel; /* NULL if there is no such cast */
    CastContext context;
    Traits traits;
} Cast;

static bool narrow_integer_row(Call *call, size_t row)
{
    return put_integer_if_it_fits(call, row, integer_at(call, 0, row));
}

static bool narrow_integer(Call *call)
{
    return each_row(call, narrow_integer_row);
}

static bool integer_to_boolean_row(Call *call, size_t row)
{
    return put_integer(call, row, integer_at(call, 0, row) != 0);
}

static bool integer_to_boolean(Call *call)
{
    return each_row(call, integer_to_boolean_row);
}

static bool integer_to_float(Call *call)
{
    const int64_t *integers = call->arguments[0].values;
    double *results = call->result->values;
    size_t count = call->count;
    bool is_real = call->result->type.kind == TYPE_REAL;
    for (size_t row = 0; row < count; row++) {
        results[row] = is_real ? (double)(float)integers[row] : (double)integers[row];
    }
    return true;
}

static inline bool put_rescaled(Call *call, size_t row, Int128 value, int scale)
{
    Type type = call->result->type;
    if (!decimal_rescale(value, scale, type.scale, &value) || !decimal_fits(value, type)) {
        return fail_out_of_range(call, row);
    }
    return put_decimal(call, row, value);
}

static bool integer_to_decimal_row(Call *call, size_t row)
{
    return put_rescaled(call, row, integer_at(call, 0, row), 0);
}

static bool integer_to_decimal(Call *call)
{
    return each_row(call, integer_to_decimal_row);
}

static bool integer_to_roomy_decimal(Call *call)
{
    const int64_t *integers = call->arguments[0].values;
    Int128 *results = call->result->values;
    size_t count = call->count;
    UInt128 factor = (UInt128)DECIMAL_POWERS[call->result->type.scale];
    for (size_t row = 0; row < count; row++) {
        results[row] = (Int128)((UInt128)integers[row] * factor);
    }
    return true;
}

static bool rescale_decimal_row(Call *call, size_t row)
{
    return put_rescaled(call, row, decimal_at(call, 0, row), scale_of(call, 0));
}

static bool rescale_decimal(Call *call)
{
    return each_row(call, rescale_decimal_row);
}

static bool decimal_to_integer_row(Call *call, size_t row)
{
    Int128 rounded = 0;
    decimal_rescale(decimal_at(call, 0, row), scale_of(call, 0), 0, &rounded);
    return put_integer_if_it_fits(call, row, rounded);
}

static bool decimal_to_integer(Call *call)
{
    return each_row(call, decimal_to_integer_row);
}

static bool decimal_to_float_row(Call *call, size_t row)
{
    Int128 value = decimal_at(call, 0, row);
    if (call->result->type.kind == TYPE_REAL) {
        return put_float(call, row, decimal_to_real(value, scale_of(call, 0)));
    }
    return put_float(call, row, decimal_to_double(value, scale_of(call, 0)));
}

static bool decimal_to_float(Call *call)
{
    return each_row(call, decimal_to_float_row);
}

static bool float_to_integer_row(Call *call, size_t row)
{
    double rounded = rint(float_at(call, 0, row));
    if (rounded >= -0x1p63 && rounded < 0x1p63) {
        return put_integer_if_it_fits(call, row, (int64_t)rounded);
    }
    return fail_out_of_range(call, row);
}

static bool float_to_integer(Call *call)
{
    return each_row(call, float_to_integer_row);
}

/* Whether the number, printed exactly to `count` digits, ends in the digit `last`. */
static bool prints_with_last_digit(double number, int count, uint64_t last)
{
    char text[VALUE_TEXT_MAX_BYTES];
    snprintf(text, sizeof text, "%.*e", count - 1, number);
    return text[strcspn(text, "e") - 1] == (char)('0' + last);
}

/* As in PostgreSQL, only the digits that every float of the type holds: 0.1 + 0.2 gives 0.3. */
static FloatDigits reliable_digits(double magnitude, bool is_real)
{
    int count = is_real ? FLT_DIG : DBL_DIG;
    FloatDigits number =
        is_real ? float_digits_of_real((float)magnitude) : float_digits_of_double(magnitude);
    int excess = digits_count(number.digits) - count;
    if (excess <= 0) {
        return number;
    }
    uint64_t unit = DIGIT_POWERS[excess];
    uint64_t kept = number.digits / unit;
    uint64_t dropped = number.digits % unit;

    /* The shortest digits are themselves rounded, so they cannot settle a tie. */
    bool rounds_up = dropped == unit / 2 ? !prints_with_last_digit(magnitude, count, kept % 10)
                                         : dropped > unit / 2;
    return (FloatDigits){kept + rounds_up, number.exponent + excess};
}

static bool float_to_decimal_row(Call *call, size_t row)
{
    double value = float_at(call, 0, row);
    if (isnan(value)) {
        return call_fail(call, row, SQLSTATE_NOT_SUPPORTED, "numeric cannot hold NaN");
    }
    if (isinf(value)) {
        return fail_out_of_range(call, row);
    }
    if (value == 0) {
        return put_decimal(call, row, 0);
    }
    FloatDigits number = reliable_digits(fabs(value), call->arguments[0].type.kind == TYPE_REAL);
    Int128 digits = number.digits;
    return put_rescaled(call, row, value < 0 ? -digits : digits, -number.exponent);
}

static bool float_to_decimal(Call *call)
{
    return each_row(call, float_to_decimal_row);
}

static bool double_to_real_row(Call *call, size_t row)
{
    double value = float_at(call, 0, row);
    double rounded = (float)value;
    if (isinf(rounded) && !isinf(value)) {
        return fail_out_of_range(call, row);
    }
    return rounded == 0 && value != 0 ? fail_underflow(call, row) : put_float(call, row, rounded);
}

static bool double_to_real(Call *call)
{
    return each_row(call, double_to_real_row);
}

static bool date_to_timestamp_row(Call *call, size_t row)
{
    return put_integer(call, row, integer_at(call, 0, row) * MICROSECONDS_PER_DAY);
}

static bool date_to_timestamp(Call *call)
{
    return each_row(call, date_to_timestamp_row);
}

static bool timestamp_to_date_row(Call *call, size_t row)
{
    return put_integer(call, row, timestamp_date(integer_at(call, 0, row)));
}

static bool timestamp_to_date(Call *call)
{
    return each_row(call, timestamp_to_date_row);
}

static bool round_timestamp_row(Call *call, size_t row)
{
    int64_t microseconds = integer_at(call, 0, row);
    return timestamp_round(call->result->type, &microseconds) ? put_integer(call, row, microseconds)
                                                              : fail_out_of_range(call, row);
}

static bool round_timestamp(Call *call)
{
    return each_row(call, round_timestamp_row);
}

static bool put_parsed(Call *call, size_t row, Text text)
{
    Type type = call->result->type;
    Datum datum;
    ParseResult result = value_parse(type, text.bytes, text.length, call->arena, &datum);
    if (result != PARSE_OK) {
        Error error;
        error_clear(&error);
        value_parse_error(&error, result, type, text.bytes, text.length);
        return fail_with(call, row, &error);
    }
    memcpy(vector_at(call->result, row), &datum, type_width(type));
    return true;
}

static bool parse_text_row(Call *call, size_t row)
{
    return put_parsed(call, row, text_at(call, 0, row));
}

static bool parse_text(Call *call)
{
    return each_row(call, parse_text_row);
}

/* The argument as text that lives as long as the result. `bytes` is NULL if memory ran out. */
static Text format_argument(Call *call, size_t row)
{
    const Vector *argument = &call->arguments[0];
    if (argument->type.kind == TYPE_TEXT) {
        return text_at(call, 0, row);
    }
    if (argument->type.kind != TYPE_BYTEA) {
        char text[VALUE_TEXT_MAX_BYTES];
        size_t length = value_format_fixed(text, argument->type, vector_at(argument, row));
        return (Text){arena_copy(call->arena, text, length), length};
    }
    Text bytes = text_at(call, 0, row);
    char *text = arena_allocate(call->arena, 2 + 2 * bytes.length);
    if (text != NULL) {
        bytea_encode_hex(word_write(text, "\\x"), bytes.bytes, bytes.length);
    }
    return (Text){text, 2 + 2 * bytes.length};
}

static bool format_and_cut_row(Call *call, size_t row)
{
    Text text = format_argument(call, row);
    if (text.bytes == NULL) {
        return false;
    }
    uint32_t limit = call->result->type.length;
    if (limit != 0) {
        text.length = utf8_prefix_length(text.bytes, text.length, limit);
    }
    return put_text(call, row, text);
}

static bool format_and_cut(Call *call)
{
    return each_row(call, format_and_cut_row);
}

static bool format_and_check_row(Call *call, size_t row)
{
    Text text = format_argument(call, row);
    return text.bytes != NULL && put_parsed(call, row, text);
}

static bool format_and_check(Call *call)
{
    return each_row(call, format_and_check_row);
}

static Cast cast_to_text(Type from, Type to, CastContext context)
{
    bool is_text = from.kind == TYPE_TEXT;
    CastContext least = is_text ? CAST_IMPLICIT : CAST_ASSIGNMENT;
    if (is_text && (to.length == 0 || (from.length != 0 && from.length <= to.length))) {
        return (Cast){pass_through, least, NEVER_FAILS};
    }
    if (to.length != 0 && context != CAST_EXPLICIT) {
        return (Cast){format_and_check, least, CAN_FAIL};
    }
    return (Cast){format_and_cut, least, from.kind == TYPE_BYTEA ? CAN_FAIL : NEVER_FAILS};
}

static Cast cast_to_decimal(Type from, Type to)
{
    if (type_storage(from) == STORAGE_FLOAT) {
        return (Cast){float_to_decimal, CAST_ASSIGNMENT, CAN_FAIL};
    }
    /* Rounding can carry into one more digit. */
    int needed = type_whole_digits(type_as_decimal(from)) + (from.scale > to.scale);
    bool fits = needed <= type_whole_digits(to);
    Traits traits = fits ? NEVER_FAILS : CAN_FAIL;
    if (type_is_integer(from)) {
        return (Cast){fits ? integer_to_roomy_decimal : integer_to_decimal, CAST_IMPLICIT, traits};
    }
    return (Cast){fits && from.scale == to.scale ? pass_through : rescale_decimal, CAST_IMPLICIT,
                  traits};
}

static Cast cast_to_integer(Type from, Type to)
{
    if (from.kind <= to.kind) {
        return (Cast){pass_through, CAST_IMPLICIT, NEVER_FAILS};
    }
    if (from.kind == TYPE_DECIMAL) {
        bool fits = type_whole_digits(from) < type_whole_digits(type_as_decimal(to));
        return (Cast){decimal_to_integer, CAST_ASSIGNMENT, fits ? NEVER_FAILS : CAN_FAIL};
    }
    return (Cast){type_is_integer(from) ? narrow_integer : float_to_integer, CAST_ASSIGNMENT,
                  CAN_FAIL};
}

static Cast cast_to_float(Type from)
{
    switch (from.kind) {
    case TYPE_DOUBLE:
        return (Cast){double_to_real, CAST_ASSIGNMENT, CAN_FAIL};
    case TYPE_REAL:
        return (Cast){pass_through, CAST_IMPLICIT, NEVER_FAILS};
    case TYPE_DECIMAL:
        return (Cast){decimal_to_float, CAST_IMPLICIT, NEVER_FAILS};
    default:
        return (Cast){integer_to_float, CAST_IMPLICIT, NEVER_FAILS};
    }
}

static Cast cast_between_numbers(Type from, Type to)
{
    if (to.kind == TYPE_DECIMAL) {
        return cast_to_decimal(from, to);
    }
    return type_is_integer(to) ? cast_to_integer(from, to) : cast_to_float(from);
}

static Cast cast_between_datetimes(Type from, Type to)
{
    CastContext context = from.kind <= to.kind ? CAST_IMPLICIT : CAST_ASSIGNMENT;
    if (from.kind == TYPE_DATE) {
        return (Cast){date_to_timestamp, context, NEVER_FAILS};
    }
    if (to.length > from.length) {
        return (Cast){round_timestamp, context, CAN_FAIL};
    }
    return (Cast){to.kind == TYPE_DATE ? timestamp_to_date : pass_through, context, NEVER_FAILS};
}

static Cast find_cast(Type from, Type to, CastContext context)
{
    if (type_equals(from, to)) {
        return (Cast){pass_through, CAST_IMPLICIT, NEVER_FAILS};
    }
    if (type_is_nested(from)) {
        Kernel *kernel = nested_cast_kernel(from, to, context);
        return (Cast){kernel, context, kernel == pass_through ? NEVER_FAILS : CAN_FAIL};
    }
    if (to.kind == TYPE_TEXT) {
        return cast_to_text(from, to, context);
    }
    if (from.kind == TYPE_TEXT) {
        return (Cast){parse_text, CAST_EXPLICIT, CAN_FAIL};
    }
    if (type_is_numeric(from) && type_is_numeric(to)) {
        return cast_between_numbers(from, to);
    }
    if (type_is_datetime(from) && type_is_datetime(to)) {
        return cast_between_datetimes(from, to);
    }
    if (from.kind == TYPE_BOOLEAN && type_is_integer(to)) {
        return (Cast){pass_through, CAST_EXPLICIT, NEVER_FAILS};
    }
    if (type_is_integer(from) && to.kind == TYPE_BOOLEAN) {
        return (Cast){integer_to_boolean, CAST_EXPLICIT, NEVER_FAILS};
    }
    return (Cast){0};
}

bool cast_resolve(Type from, Type to, CastContext context, Function *function)
{
    Cast cast = find_cast(from, to, context);
    if (cast.kernel == NULL || cast.context > context) {
        return false;
    }
    *function = (Function){
        .name = "cast",
        .kernel = cast.kernel,
        .result = to,
        .is_strict = true,
        .can_fail = cast.traits == CAN_FAIL,
    };
    return true;
}
