#include "format/debezium_value.h"

#include <inttypes.h>
#include <stdio.h>

#include "data/bytea_text.h"
#include "data/datetime.h"
#include "data/datetime_text.h"
#include "data/decimal.h"
#include "data/decimal_text.h"
#include "data/float_text.h"
#include "data/integer_text.h"
#include "data/interval_text.h"

enum {
    FIRST_DAY_OF_YEAR_1 = -719162,
    FIRST_DAY_OF_YEAR_10000 = 2932897,
    SECONDS_IN_DAY = 86400,
};

static const char PLACEHOLDER[] = "__debezium_unavailable_value";
static const char PLACEHOLDER_IN_BASE64[] = "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==";

static const Flaw LEFT_OUT = {
    "stands for a long value that the database left out",
    "have it send whole rows; in PostgreSQL: ALTER TABLE ... REPLICA IDENTITY FULL",
};
static const Flaw BAD_TIME = {
    "is not a whole number in the range of dates and times",
    "correct the value, or declare the column as BIGINT",
};
static const Flaw BAD_DECIMAL = {
    "is not a decimal of at most 38 digits, in base64 and with a scale",
    "set the connector's decimal.handling.mode to string or double",
};
static const Flaw NO_SCALE = {
    "is not a number, and no schema says how to decode it",
    "set the connector's decimal.handling.mode to string, or value.converter.schemas.enable to "
    "true",
};
static const Flaw BAD_BYTES = {
    "is not valid base64",
    "set the connector's binary.handling.mode to bytes, or declare the column as TEXT",
};

typedef struct Decoding {
    Arena *arena;
    JsonValue *value;
    const Flaw **flaw;
} Decoding;

static bool refuse(Decoding decoding, const Flaw *flaw)
{
    *decoding.flaw = flaw;
    return true;
}

/* Makes the value `length` bytes that the caller fills in. */
static char *replace_value(Decoding decoding, size_t length, CellKind kind)
{
    char *bytes = arena_allocate_zeroed(decoding.arena, length + CELL_PADDING_BYTES, 1);
    if (bytes != NULL) {
        *decoding.value = (JsonValue){.cell = {bytes, (uint32_t)length, kind}};
    }
    return bytes;
}

static bool replace_by_copy(Decoding decoding, const char *text, size_t length, CellKind kind)
{
    char *bytes = replace_value(decoding, length, kind);
    if (bytes != NULL) {
        memcpy(bytes, text, length);
    }
    return bytes != NULL;
}

/* ---- Times ---------------------------------------------------------------------------------- */

/* The coarsest unit that gives a year of at most four digits. */
static int64_t guess_units_per_second(int64_t count)
{
    int64_t units = 1000;
    for (; units <= MICROSECONDS_PER_SECOND; units *= 1000) {
        int64_t day = floor_divide(count, units * SECONDS_IN_DAY);
        if (day >= FIRST_DAY_OF_YEAR_1 && day < FIRST_DAY_OF_YEAR_10000) {
            break;
        }
    }
    return units;
}

static bool count_microseconds(int64_t count, int64_t units_per_second, int64_t *microseconds)
{
    int64_t units = units_per_second != 0 ? units_per_second : guess_units_per_second(count);
    if (units > MICROSECONDS_PER_SECOND) {
        *microseconds = floor_divide(count, units / MICROSECONDS_PER_SECOND);
        return true;
    }
    return !__builtin_mul_overflow(count, MICROSECONDS_PER_SECOND / units, microseconds);
}

/* Returns 0 if it is out of range. */
static size_t format_time(char *text, int64_t count, DebeziumEncoding encoding)
{
    if (encoding.kind == DEBEZIUM_DATE) {
        return date_is_in_range(count) ? date_format(text, count) : 0;
    }
    int64_t microseconds;
    if (!count_microseconds(count, encoding.units_per_second, &microseconds)) {
        return 0;
    }
    if (encoding.kind == DEBEZIUM_DURATION) {
        return interval_format(text, (Interval){.microseconds = microseconds});
    }
    return timestamp_is_in_range(microseconds) ? timestamp_format(text, microseconds) : 0;
}

static bool decode_time(Decoding decoding, DebeziumEncoding encoding)
{
    Cell cell = decoding.value->cell;
    char text[VALUE_TEXT_MAX_BYTES];
    size_t length = 0;
    int64_t count;
    if (integer_parse(cell.bytes, cell.length, &count) == PARSE_OK) {
        length = format_time(text, count, encoding);
    }
    return length > 0 ? replace_by_copy(decoding, text, length, CELL_STRING)
                      : refuse(decoding, &BAD_TIME);
}

/* ---- Base64 --------------------------------------------------------------------------------- */

/* `*bytes` is NULL if the value is not base64. */
static bool read_base64(JsonValue value, Arena *arena, char **bytes, size_t *count)
{
    if (value.has_escapes && !json_unescape(&value.cell, arena)) {
        return false;
    }
    *bytes = arena_allocate(arena, value.cell.length);
    if (*bytes == NULL) {
        return false;
    }
    if (value.cell.kind != CELL_STRING ||
        !bytea_decode_base64(value.cell.bytes, value.cell.length, *bytes, count)) {
        *bytes = NULL;
    }
    return true;
}

static bool decode_bytes(Decoding decoding)
{
    char *bytes;
    size_t count = 0;
    if (!read_base64(*decoding.value, decoding.arena, &bytes, &count)) {
        return false;
    }
    if (bytes == NULL) {
        return refuse(decoding, &BAD_BYTES);
    }
    char *text = replace_value(decoding, 2 + 2 * count, CELL_STRING);
    if (text != NULL) {
        text[0] = '\\';
        text[1] = 'x';
        bytea_encode_hex(text + 2, bytes, count);
    }
    return text != NULL;
}

static bool read_digits(const char *bytes, size_t count, Int128 *digits)
{
    if (bytes == NULL || count == 0 || count > sizeof *digits) {
        return false;
    }
    UInt128 bits = (uint8_t)bytes[0] >= 0x80 ? ~(UInt128)0 : 0;
    for (size_t i = 0; i < count; i++) {
        bits = bits << 8 | (uint8_t)bytes[i];
    }
    *digits = (Int128)bits;
    return decimal_fits(*digits, type_decimal(DECIMAL_MAX_DIGITS, 0));
}

static bool decode_decimal(Decoding decoding, JsonValue base64, Cell written_scale)
{
    char *bytes;
    size_t count = 0;
    if (!read_base64(base64, decoding.arena, &bytes, &count)) {
        return false;
    }
    Int128 digits;
    int64_t scale;
    if (!read_digits(bytes, count, &digits) || written_scale.length == 0 ||
        integer_parse(written_scale.bytes, written_scale.length, &scale) != PARSE_OK ||
        !integer_fits(scale, TYPE_SMALLINT)) {
        return refuse(decoding, &BAD_DECIMAL);
    }
    bool needs_exponent = scale < 0 || scale > DECIMAL_MAX_DIGITS;
    char text[VALUE_TEXT_MAX_BYTES];
    size_t length = decimal_format(
        text, digits, type_decimal(DECIMAL_MAX_DIGITS, needs_exponent ? 0 : (int)scale));
    if (needs_exponent) {
        length += (size_t)snprintf(text + length, sizeof text - length, "e%" PRId64, -scale);
    }
    return replace_by_copy(decoding, text, length, CELL_UNTYPED);
}

/* ---- Any value ------------------------------------------------------------------------------ */

/* For a column that no schema describes. */
static DebeziumEncoding encoding_of_type(TypeKind target)
{
    switch (target) {
    case TYPE_DATE:
        return (DebeziumEncoding){.kind = DEBEZIUM_DATE};
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return (DebeziumEncoding){.kind = DEBEZIUM_TIMESTAMP};
    case TYPE_INTERVAL:
        return (DebeziumEncoding){DEBEZIUM_DURATION, .units_per_second = MICROSECONDS_PER_SECOND};
    case TYPE_DECIMAL:
        return (DebeziumEncoding){.kind = DEBEZIUM_VARIABLE_DECIMAL};
    case TYPE_BYTEA:
        return (DebeziumEncoding){.kind = DEBEZIUM_BYTES};
    case TYPE_JSONB:
        return (DebeziumEncoding){.kind = DEBEZIUM_JSON};
    default:
        return (DebeziumEncoding){.kind = DEBEZIUM_PLAIN};
    }
}

static bool decode_variable_decimal(Decoding decoding, JsonText *text)
{
    Cell cell = decoding.value->cell;
    if (cell_is_object(cell)) {
        return decode_decimal(decoding, json_find_member(text, cell, "value"),
                              json_find_member(text, cell, "scale").cell);
    }
    double number;
    bool is_opaque = cell.kind == CELL_STRING && cell.length > 0 &&
                     double_parse(cell.bytes, cell.length, &number) == PARSE_INVALID;
    return !is_opaque || refuse(decoding, &NO_SCALE);
}

bool debezium_value_decode(JsonText *text, DebeziumEncoding encoding, TypeKind target, Arena *arena,
                           JsonValue *value, const Flaw **flaw)
{
    Decoding decoding = {arena, value, flaw};
    Cell cell = value->cell;
    if (cell.kind == CELL_NULL) {
        return true;
    }
    if (cell_is(cell, PLACEHOLDER) || cell_is(cell, PLACEHOLDER_IN_BASE64)) {
        return refuse(decoding, &LEFT_OUT);
    }
    encoding = encoding.kind == DEBEZIUM_PLAIN ? encoding_of_type(target) : encoding;
    switch (encoding.kind) {
    case DEBEZIUM_PLAIN:
        return true;
    case DEBEZIUM_DECIMAL:
        return cell.kind != CELL_STRING || decode_decimal(decoding, *value, encoding.scale);
    case DEBEZIUM_VARIABLE_DECIMAL:
        return decode_variable_decimal(decoding, text);
    case DEBEZIUM_BYTES:
        return decode_bytes(decoding);
    case DEBEZIUM_JSON:
        value->cell.kind = cell.kind == CELL_STRING ? CELL_UNTYPED : cell.kind;
        return true;
    default:
        return cell.kind == CELL_STRING || type_is_numeric(type_of(target)) ||
               decode_time(decoding, encoding);
    }
}
