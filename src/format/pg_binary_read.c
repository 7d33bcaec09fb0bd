#include "format/pg_binary.h"

#include "data/array.h"
#include "data/bytea_text.h"
#include "data/datetime.h"
#include "data/value_text.h"
#include "format/big_endian.h"
#include "format/pg_types.h"

enum {
    NUMERIC_NAN = 0xC000,
    NUMERIC_INFINITY = 0xD000,
    NUMERIC_NEGATIVE_INFINITY = 0xF000,
    NUMERIC_MAX_SCALE = 0x3FFF,
    ARRAY_HEADER_BYTES = 12,
    ARRAY_DIMENSION_BYTES = 8,
    UUID_TEXT_BYTES = 36,
};

/* One value that is being read. */
typedef struct Reading {
    const PgType *form;
    Type type;
    const char *bytes;
    size_t length;
    Arena *arena;
    Error *error;
} Reading;

static bool refuse(const Reading *reading, const char *reason)
{
    error_set(reading->error, SQLSTATE_INVALID_BINARY, "incorrect binary data format for type %s%s",
              reading->form->sql_name, reading->type.kind == TYPE_ARRAY ? "[]" : "");
    return error_detail(reading->error, "%s", reason);
}

static bool parse_text(const Reading *reading, const char *text, size_t length, Datum *datum)
{
    ParseResult result = value_parse(reading->type, text, length, reading->arena, datum);
    return result == PARSE_OK ||
           value_parse_error(reading->error, result, reading->type, text, length);
}

/* The group at `index`, where those that are not stored are zero. */
static int64_t numeric_group(const Reading *reading, int64_t index)
{
    int64_t offset = PG_NUMERIC_HEADER_BYTES + 2 * index;
    bool is_stored = index >= 0 && (size_t)offset < reading->length;
    return is_stored ? big_endian_read(reading->bytes + offset, 2) : 0;
}

static bool check_numeric(const Reading *reading)
{
    if (reading->length < PG_NUMERIC_HEADER_BYTES ||
        reading->length !=
            PG_NUMERIC_HEADER_BYTES + 2 * big_endian_read_unsigned(reading->bytes, 2)) {
        return refuse(reading, "its length does not match its count of digits");
    }
    uint64_t sign = big_endian_read_unsigned(reading->bytes + 4, 2);
    if (sign == NUMERIC_NAN || sign == NUMERIC_INFINITY || sign == NUMERIC_NEGATIVE_INFINITY) {
        const char *word = sign == NUMERIC_NAN ? "NaN" : "Infinity";
        return value_parse_error(reading->error, PARSE_INVALID, reading->type, word, strlen(word));
    }
    if (sign != 0 && sign != PG_NUMERIC_NEGATIVE) {
        return refuse(reading, "its sign is not valid");
    }
    if (big_endian_read_unsigned(reading->bytes + 6, 2) > NUMERIC_MAX_SCALE) {
        return refuse(reading, "its scale is not valid");
    }
    for (size_t offset = PG_NUMERIC_HEADER_BYTES; offset < reading->length; offset += 2) {
        if (big_endian_read_unsigned(reading->bytes + offset, 2) >= PG_NUMERIC_GROUP_BASE) {
            return refuse(reading, "one of its digits is not valid");
        }
    }
    return true;
}

/* Digits past the scale that it states are dropped, as PostgreSQL drops them. */
static bool append_numeric_text(const Reading *reading, Buffer *text)
{
    if (!check_numeric(reading)) {
        return false;
    }
    int64_t weight = big_endian_read(reading->bytes + 2, 2);
    int64_t scale = big_endian_read(reading->bytes + 6, 2);
    buffer_format(text, "%s%d", big_endian_read(reading->bytes + 4, 2) != 0 ? "-" : "",
                  weight < 0 ? 0 : (int)numeric_group(reading, 0));
    for (int64_t index = 1; index <= weight; index++) {
        buffer_format(text, "%04d", (int)numeric_group(reading, index));
    }
    buffer_append_text(text, scale > 0 ? "." : "");
    for (int64_t index = weight + 1; scale > 0; index++, scale -= PG_NUMERIC_GROUP_DIGITS) {
        int shown = scale < PG_NUMERIC_GROUP_DIGITS ? (int)scale : PG_NUMERIC_GROUP_DIGITS;
        int64_t group = numeric_group(reading, index);
        for (int i = shown; i < PG_NUMERIC_GROUP_DIGITS; i++) {
            group /= 10;
        }
        buffer_format(text, "%0*d", shown, (int)group);
    }
    return !text->failed;
}

static bool read_numeric(const Reading *reading, Datum *datum)
{
    Buffer text;
    buffer_init(&text, reading->arena->memory);
    bool is_read =
        append_numeric_text(reading, &text) && parse_text(reading, text.bytes, text.length, datum);
    buffer_release(&text);
    return is_read;
}

static bool read_datetime(const Reading *reading, int64_t *time)
{
    bool is_date = reading->type.kind == TYPE_DATE;
    int64_t stored = big_endian_read(reading->bytes, reading->length);
    int64_t highest = is_date ? INT32_MAX : INT64_MAX;
    if (stored == highest || stored == -highest - 1) {
        const char *word = stored < 0 ? "-infinity" : "infinity";
        return value_parse_error(reading->error, PARSE_INVALID, reading->type, word, strlen(word));
    }
    int64_t epoch = is_date ? PG_EPOCH_DAYS : PG_EPOCH_DAYS * MICROSECONDS_PER_DAY;
    bool fits = !__builtin_add_overflow(stored, epoch, time) &&
                (is_date ? date_is_in_range(*time) : timestamp_is_in_range(*time)) &&
                (reading->type.length == 0 || timestamp_round(reading->type, time));
    return fits || error_set(reading->error, SQLSTATE_DATETIME_OVERFLOW, "%s out of range",
                             is_date ? "date" : "timestamp");
}

static double read_float(const Reading *reading)
{
    uint64_t bits = big_endian_read_unsigned(reading->bytes, reading->length);
    if (reading->type.kind == TYPE_REAL) {
        float narrow;
        memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
        return float_canonical((double)narrow);
    }
    double wide;
    memcpy(&wide, &bits, sizeof wide);
    return float_canonical(wide);
}

static bool read_uuid(const Reading *reading, Datum *datum)
{
    static const size_t parts[] = {4, 2, 2, 2, 6};
    char *text = arena_allocate(reading->arena, UUID_TEXT_BYTES + 1);
    if (text == NULL) {
        return false;
    }
    char *next = text;
    const char *bytes = reading->bytes;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        bytea_encode_hex(next, bytes, parts[i]);
        bytes += parts[i];
        next += 2 * parts[i];
        *next++ = '-';
    }
    return parse_text(reading, text, UUID_TEXT_BYTES, datum);
}

static bool read_string(const Reading *reading, Datum *datum)
{
    switch (reading->form->oid) {
    case PG_OID_UUID:
        return read_uuid(reading, datum);
    case PG_OID_CHAR:
        return parse_text(reading, reading->bytes, reading->bytes[0] != '\0', datum);
    case PG_OID_JSONB:
        if (reading->length == 0 || reading->bytes[0] != PG_JSONB_VERSION) {
            return refuse(reading, "it does not start with the version, 1");
        }
        return parse_text(reading, reading->bytes + 1, reading->length - 1, datum);
    case PG_OID_BYTEA:
        datum->string = string_of(reading->bytes, reading->length);
        return true;
    default:
        return parse_text(reading, reading->bytes, reading->length, datum);
    }
}

static bool read_scalar(const Reading *reading, Datum *datum)
{
    const PgType *form = reading->form;
    *datum = (Datum){0};
    if (form->length > 0 && form->oid != PG_OID_NAME && reading->length != (size_t)form->length) {
        return refuse(reading, "it has the wrong length");
    }
    switch (form->kind) {
    case TYPE_BOOLEAN:
        datum->integer = reading->bytes[0] != 0;
        return true;
    case TYPE_SMALLINT:
    case TYPE_INTEGER:
    case TYPE_BIGINT:
        datum->integer = big_endian_read(reading->bytes, reading->length);
        datum->integer = form->oid == PG_OID_OID ? (uint32_t)datum->integer : datum->integer;
        return true;
    case TYPE_REAL:
    case TYPE_DOUBLE:
        datum->floating = read_float(reading);
        return true;
    case TYPE_DECIMAL:
        return read_numeric(reading, datum);
    case TYPE_DATE:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return read_datetime(reading, &datum->integer);
    case TYPE_INTERVAL:
        datum->interval = (Interval){big_endian_read(reading->bytes, 8),
                                     (int32_t)big_endian_read(reading->bytes + 8, 4),
                                     (int32_t)big_endian_read(reading->bytes + 12, 4)};
        return true;
    default:
        return read_string(reading, datum);
    }
}

/* Gives the count of elements, and the offset of the first. */
static bool read_array_header(const Reading *reading, int64_t *count, size_t *offset)
{
    const char *bytes = reading->bytes;
    int64_t dimensions = reading->length < ARRAY_HEADER_BYTES ? -1 : big_endian_read(bytes, 4);
    *offset = ARRAY_HEADER_BYTES + (dimensions > 0 ? ARRAY_DIMENSION_BYTES : 0);
    if (dimensions < 0 || reading->length < *offset || big_endian_read_unsigned(bytes + 4, 4) > 1) {
        return refuse(reading, "its header is not valid");
    }
    if (dimensions > 1) {
        error_set(reading->error, SQLSTATE_NOT_SUPPORTED,
                  "arrays of more than one dimension are not supported");
        return error_hint(reading->error, "jsonb can hold arrays inside arrays");
    }
    /* Weir has one type for text and varchar, so a client cannot know which to send. */
    uint32_t oid = (uint32_t)big_endian_read_unsigned(bytes + 8, 4);
    const PgType *sent = pg_type_find(oid);
    bool are_texts =
        sent != NULL && sent->oid == oid && sent->category == 'S' && reading->form->category == 'S';
    if (oid != reading->form->oid && !are_texts) {
        return error_set(reading->error, SQLSTATE_TYPE_MISMATCH,
                         "binary data has array element type %u instead of expected %u (%s)", oid,
                         reading->form->oid, reading->form->sql_name);
    }
    *count = dimensions == 0 ? 0 : big_endian_read(bytes + ARRAY_HEADER_BYTES, 4);
    if (*count > 0 && big_endian_read(bytes + ARRAY_HEADER_BYTES + 4, 4) != 1) {
        error_set(reading->error, SQLSTATE_NOT_SUPPORTED, "array bounds are not supported");
        return error_hint(reading->error, "the first element is always number 1");
    }
    return *count >= 0 || refuse(reading, "its count of elements is negative");
}

static bool append_elements(const Reading *reading, Buffer *array)
{
    int64_t count = 0;
    size_t offset;
    if (!read_array_header(reading, &count, &offset)) {
        return false;
    }
    Reading element = *reading;
    element.type = type_element(reading->type);
    for (; count > 0; count--) {
        size_t left = reading->length - offset;
        int64_t length = left < 4 ? INT64_MIN : big_endian_read(reading->bytes + offset, 4);
        if (length < -1 || length > (int64_t)left - 4) {
            return refuse(reading, "it ends inside an element");
        }
        ArenaMark mark = arena_mark(reading->arena);
        Value value = {.is_null = length < 0};
        element.bytes = reading->bytes + offset + 4;
        element.length = value.is_null ? 0 : (size_t)length;
        if (!value.is_null && !read_scalar(&element, &value.as)) {
            return false;
        }
        array_append(array, element.type, &value);
        arena_rewind(reading->arena, mark);
        offset += 4 + element.length;
    }
    return offset == reading->length || refuse(reading, "bytes follow its last element");
}

static bool read_array(const Reading *reading, String *value)
{
    Buffer array;
    buffer_init(&array, reading->arena->memory);
    bool is_read = append_elements(reading, &array);
    ParseResult result = is_read ? value_keep_parsed(&array, reading->arena, value) : PARSE_OK;
    buffer_release(&array);
    if (result == PARSE_OUT_OF_RANGE) {
        return error_set(reading->error, SQLSTATE_LIMIT_EXCEEDED, "an array can have at most 1 GB");
    }
    return is_read && result == PARSE_OK;
}

bool pg_binary_read(uint32_t oid, Type type, const char *bytes, size_t length, Arena *arena,
                    Datum *datum, Error *error)
{
    if (length > STRING_MAX_BYTES) {
        return error_set(error, SQLSTATE_LIMIT_EXCEEDED, "a value can have at most 1 GB");
    }
    Reading reading = {pg_type_find(oid), type, bytes, length, arena, error};
    return type.kind == TYPE_ARRAY ? read_array(&reading, &datum->string)
                                   : read_scalar(&reading, datum);
}

bool pg_binary_as_text(Buffer *text, uint32_t oid, const char *bytes, size_t length, Error *error)
{
    Type type;
    if (!pg_type_read(oid, PG_NO_MODIFIER, &type)) {
        error_set(error, SQLSTATE_NOT_SUPPORTED,
                  "the binary form of the type with OID %u is not supported", oid);
        return error_hint(error, "send the value as text");
    }
    if (type.kind == TYPE_DECIMAL) {
        Reading reading = {pg_type_find(oid), type, bytes, length, NULL, error};
        return append_numeric_text(&reading, text);
    }
    Arena arena;
    arena_init(&arena, text->memory);
    Datum datum;
    bool is_read = pg_binary_read(oid, type, bytes, length, &arena, &datum, error);
    if (is_read) {
        value_format(text, type, &datum);
    }
    arena_release(&arena);
    return is_read && !text->failed;
}
