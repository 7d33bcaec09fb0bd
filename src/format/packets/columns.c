#include "format/packets/columns.h"

#include <strings.h>

#include "data/integer_text.h"
#include "format/convert.h"

typedef struct ColumnSpec {
    const char *name;
    TypeKind kind;
} ColumnSpec;

/* A length, and the identification of an IPv6 fragment, have 32 bits and no sign. */
static const ColumnSpec COLUMNS[PACKET_COLUMN_COUNT] = {
    [PACKET_TS] = {"ts", TYPE_TIMESTAMPTZ},
    [PACKET_LENGTH] = {"length", TYPE_BIGINT},
    [PACKET_SRC] = {"src", TYPE_TEXT},
    [PACKET_DST] = {"dst", TYPE_TEXT},
    [PACKET_PROTOCOL] = {"protocol", TYPE_INTEGER},
    [PACKET_SRC_PORT] = {"src_port", TYPE_INTEGER},
    [PACKET_DST_PORT] = {"dst_port", TYPE_INTEGER},
    [PACKET_IP_ID] = {"ip_id", TYPE_BIGINT},
    [PACKET_TTL] = {"ttl", TYPE_INTEGER},
    [PACKET_SYN] = {"syn", TYPE_BOOLEAN},
    [PACKET_ACK] = {"ack", TYPE_BOOLEAN},
    [PACKET_FIN] = {"fin", TYPE_BOOLEAN},
    [PACKET_RST] = {"rst", TYPE_BOOLEAN},
    [PACKET_PAYLOAD] = {"payload", TYPE_BYTEA},
};

const char *packet_column_name(PacketColumn column)
{
    return COLUMNS[column].name;
}

Type packet_column_type(PacketColumn column)
{
    return type_of(COLUMNS[column].kind);
}

PacketColumn packet_column_find(const char *name)
{
    PacketColumn column = 0;
    while (column < PACKET_COLUMN_COUNT && strcasecmp(COLUMNS[column].name, name) != 0) {
        column++;
    }
    return column;
}

/* ---- Declared columns ----------------------------------------------------------------------- */

static bool report_unknown(const Field *field, const char *file, Error *error)
{
    NameList names = {0};
    for (PacketColumn column = 0; column < PACKET_COLUMN_COUNT; column++) {
        name_list_add(&names, COLUMNS[column].name);
    }
    error_set(error, SQLSTATE_UNDEFINED_COLUMN, "column \"%s\" is not in the packet capture \"%s\"",
              field->name, file);
    error_detail(error, "a capture has %s", names.text);
    return error_hint(error, "use those names, or compute the column, as in: bits AS length * 8");
}

static bool can_take(TypeKind own, Type declared)
{
    if (own == TYPE_TEXT || own == TYPE_BYTEA) {
        return declared.kind == own;
    }
    if (own == TYPE_TIMESTAMPTZ && type_is_integer(declared)) {
        return declared.kind == TYPE_BIGINT;
    }
    if (own == TYPE_TIMESTAMPTZ && type_is_datetime(declared)) {
        return true;
    }
    return declared.kind == own || declared.kind == TYPE_TEXT || type_is_numeric(declared);
}

bool packet_column_check(const Field *field, const char *file, Error *error)
{
    PacketColumn column = packet_column_find(field->name);
    if (column == PACKET_COLUMN_COUNT) {
        return report_unknown(field, file, error);
    }
    if (field->type.kind == TYPE_UNKNOWN || can_take(COLUMNS[column].kind, field->type)) {
        return true;
    }
    error_set(error, SQLSTATE_TYPE_MISMATCH,
              "column \"%s\" of the packet capture \"%s\" cannot be read as %s", field->name, file,
              type_name(field->type).text);
    return error_hint(error, "declare it as %s%s", type_name(packet_column_type(column)).text,
                      column == PACKET_PAYLOAD ? "; encode(payload, 'escape') gives text" : "");
}

/* ---- Conversion ----------------------------------------------------------------------------- */

static bool all_fit(const Vector *vector, size_t count, TypeKind kind)
{
    const int64_t *values = vector->values;
    bool do_fit = true;
    for (size_t row = 0; row < count; row++) {
        do_fit &= integer_fits(values[row], kind);
    }
    return do_fit;
}

/* Whether the values stand as they are. As an integer, a time is its microseconds. */
static bool needs_no_change(const Vector *vector, size_t count, Type type)
{
    if (type_equals(vector->type, type)) {
        return true;
    }
    if (type_is_integer(type)) {
        return all_fit(vector, count, type.kind);
    }
    return type.kind == TYPE_TIMESTAMP && type.length == 0;
}

/* As another number, a time is its seconds, and a flag is 0 or 1. */
static size_t format_as(char *text, const Vector *vector, size_t row, Type type)
{
    Value value = vector_get(vector, row);
    if (type_storage(vector->type) == STORAGE_STRING) {
        memcpy(text, string_bytes(&value.as.string), value.as.string.length);
        return value.as.string.length;
    }
    if (!type_is_numeric(type)) {
        return value_format_fixed(text, vector->type, &value.as);
    }
    Int128 scaled = value.as.integer;
    int scale = type_is_datetime(vector->type) ? SECOND_DIGITS : 0;
    return value_format_fixed(text, type_decimal(DECIMAL_MAX_DIGITS, scale), &scaled);
}

/* The rare types go by way of text, so they round and fail as they do in any other format. */
static bool convert_by_text(const Field *field, Records *records, Arena *arena, Vector *vector)
{
    size_t stride = VALUE_TEXT_MAX_BYTES + CELL_PADDING_BYTES;
    Cell *cells = arena_allocate_zeroed(arena, records->count, sizeof *cells);
    char *texts = arena_allocate_zeroed(arena, records->count, stride);
    if (cells == NULL || texts == NULL) {
        return false;
    }
    for (size_t row = 0; row < records->count; row++) {
        if (!vector_is_null(vector, row)) {
            char *text = texts + row * stride;
            size_t length = format_as(text, vector, row, field->type);
            cells[row] = (Cell){text, (uint32_t)length, CELL_UNTYPED};
        }
    }
    return convert_column(field, cells, records, arena, vector);
}

bool packet_column_convert(const Field *field, Records *records, Arena *arena, Vector *vector)
{
    if (!needs_no_change(vector, records->count, field->type)) {
        return convert_by_text(field, records, arena, vector);
    }
    vector->type = field->type;
    return true;
}
