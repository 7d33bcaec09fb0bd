#include "format/pg_binary.h"

#include "data/array.h"
#include "data/decimal.h"
#include "data/jsonb_text.h"
#include "data/type_alias.h"
#include "format/big_endian.h"
#include "format/pg_types.h"

enum {
    MAX_GROUPS = DECIMAL_MAX_DIGITS / PG_NUMERIC_GROUP_DIGITS + 2,
};

/* The digits after the point that the value's text has. */
static int shown_scale(UInt128 magnitude, Type type)
{
    int scale = type.scale;
    while (type.precision == 0 && scale > 0 && magnitude % 10 == 0) {
        magnitude /= 10;
        scale--;
    }
    return scale;
}

static void write_numeric(Buffer *buffer, Type type, Int128 value)
{
    /* From the last group to the first. The last is filled up with zeros, to align the point. */
    int fraction_groups = type.scale / PG_NUMERIC_GROUP_DIGITS + 1;
    int last_digits = type.scale % PG_NUMERIC_GROUP_DIGITS;
    UInt128 rest = decimal_magnitude(value);
    UInt128 last_base = (UInt128)DECIMAL_POWERS[last_digits];
    int groups[MAX_GROUPS] = {(int)(rest % last_base * (PG_NUMERIC_GROUP_BASE / last_base))};
    int count = 1;
    for (rest /= last_base; rest > 0; rest /= PG_NUMERIC_GROUP_BASE) {
        groups[count++] = (int)(rest % PG_NUMERIC_GROUP_BASE);
    }
    int lowest = 0;
    while (lowest < count && groups[lowest] == 0) {
        lowest++;
    }

    big_endian_append(buffer, count - lowest, 2);
    big_endian_append(buffer, value == 0 ? 0 : count - fraction_groups - 1, 2);
    big_endian_append(buffer, value < 0 ? PG_NUMERIC_NEGATIVE : 0, 2);
    big_endian_append(buffer, shown_scale(decimal_magnitude(value), type), 2);
    for (int i = count - 1; i >= lowest; i--) {
        big_endian_append(buffer, groups[i], 2);
    }
}

static void write_real(Buffer *buffer, float number)
{
    int32_t bits;
    memcpy(&bits, &number, sizeof bits);
    big_endian_append(buffer, bits, sizeof bits);
}

static void write_interval(Buffer *buffer, const Interval *interval)
{
    big_endian_append(buffer, interval->microseconds, 8);
    big_endian_append(buffer, interval->days, 4);
    big_endian_append(buffer, interval->months, 4);
}

/* Dimensions, whether there are NULLs, the elements' type; a count and a first number; fields. */
static void write_array(Buffer *buffer, Type type, const String *array)
{
    ArrayCursor cursor = array_cursor(type, array);
    int64_t count = array_count(cursor);
    big_endian_append(buffer, count > 0, 4);
    size_t flag_offset = buffer->length;
    big_endian_append(buffer, false, 4);
    big_endian_append(buffer, pg_oid_of(cursor.element), 4);
    if (count > 0) {
        big_endian_append(buffer, count, 4);
        big_endian_append(buffer, 1, 4);
    }

    Arena arena;
    arena_init(&arena, buffer->memory);
    while (!array_is_done(&cursor) && !buffer->failed) {
        Value value;
        if (!array_read(&cursor, &arena, &value)) {
            buffer->failed = true;
            break;
        }
        if (value.is_null) {
            big_endian_write(buffer->bytes + flag_offset, true, 4);
        }
        pg_binary_write_field(buffer, cursor.element, &value);
        arena_clear(&arena);
    }
    arena_release(&arena);
}

void pg_binary_write(Buffer *buffer, Type type, const void *datum)
{
    int64_t word;
    memcpy(&word, datum, sizeof word);
    switch (type.kind) {
    case TYPE_BOOLEAN:
        big_endian_append(buffer, word, 1);
        break;
    case TYPE_SMALLINT:
        big_endian_append(buffer, word, 2);
        break;
    case TYPE_INTEGER:
        big_endian_append(buffer, word, 4);
        break;
    case TYPE_BIGINT:
        big_endian_append(buffer, word, type_alias(type) == ALIAS_OID ? 4 : 8);
        break;
    case TYPE_DOUBLE:
        big_endian_append(buffer, word, 8);
        break;
    case TYPE_REAL:
        write_real(buffer, (float)*(const double *)datum);
        break;
    case TYPE_DECIMAL:
        write_numeric(buffer, type, *(const Int128 *)datum);
        break;
    case TYPE_DATE:
        big_endian_append(buffer, word - PG_EPOCH_DAYS, 4);
        break;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        big_endian_append(buffer, word - PG_EPOCH_DAYS * MICROSECONDS_PER_DAY, 8);
        break;
    case TYPE_INTERVAL:
        write_interval(buffer, datum);
        break;
    case TYPE_UNKNOWN:
    case TYPE_TEXT:
    case TYPE_BYTEA:
        buffer_append(buffer, string_bytes(datum), ((const String *)datum)->length);
        break;
    case TYPE_JSONB:
        buffer_append_byte(buffer, PG_JSONB_VERSION);
        jsonb_format(buffer, string_bytes(datum), JSONB_SPACED);
        break;
    case TYPE_ARRAY:
        write_array(buffer, type, datum);
        break;
    }
}

void pg_binary_write_field(Buffer *buffer, Type type, const Value *value)
{
    big_endian_append(buffer, -1, 4);
    if (value->is_null) {
        return;
    }
    size_t start = buffer->length;
    pg_binary_write(buffer, type, &value->as);
    if (!buffer->failed) {
        big_endian_write(buffer->bytes + start - 4, (int64_t)(buffer->length - start), 4);
    }
}
