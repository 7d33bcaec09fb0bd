#include "format/debezium_schema.h"

enum {
    MILLI = 1000,
    MICRO = 1000 * MILLI,
    NANO = 1000 * MICRO,
};

static const struct {
    const char *name;
    DebeziumKind kind;
    int64_t units_per_second;
} NAMED_TYPES[] = {
    {"io.debezium.time.Date", DEBEZIUM_DATE, 0},
    {"io.debezium.time.Timestamp", DEBEZIUM_TIMESTAMP, MILLI},
    {"io.debezium.time.MicroTimestamp", DEBEZIUM_TIMESTAMP, MICRO},
    {"io.debezium.time.NanoTimestamp", DEBEZIUM_TIMESTAMP, NANO},
    {"io.debezium.time.Time", DEBEZIUM_DURATION, MILLI},
    {"io.debezium.time.MicroTime", DEBEZIUM_DURATION, MICRO},
    {"io.debezium.time.NanoTime", DEBEZIUM_DURATION, NANO},
    {"io.debezium.time.MicroDuration", DEBEZIUM_DURATION, MICRO},
    {"io.debezium.time.NanoDuration", DEBEZIUM_DURATION, NANO},
    {"io.debezium.data.VariableScaleDecimal", DEBEZIUM_VARIABLE_DECIMAL, 0},
    {"org.apache.kafka.connect.data.Date", DEBEZIUM_DATE, 0},
    {"org.apache.kafka.connect.data.Timestamp", DEBEZIUM_TIMESTAMP, MILLI},
    {"org.apache.kafka.connect.data.Time", DEBEZIUM_DURATION, MILLI},
    {"org.apache.kafka.connect.data.Decimal", DEBEZIUM_DECIMAL, 0},
};

/* The place before the first of a struct's fields, or NULL. */
static const char *start_of_fields(JsonText *text, Cell type)
{
    Cell fields = json_find_member(text, type, "fields").cell;
    bool is_array = fields.kind != CELL_STRING && fields.length > 0 && fields.bytes[0] == '[';
    return is_array ? fields.bytes : NULL;
}

static bool take_field(JsonText *text, const char **next, Cell *field)
{
    if (*next == NULL || **next == ']' || *json_skip_blanks(*next + 1) == ']') {
        return false;
    }
    JsonValue value;
    *next = json_skip_blanks(json_read_any_value(text, *next + 1, 0, &value));
    *field = value.cell;
    return true;
}

static bool add_column(DebeziumSchema *schema, JsonText *text, Cell field, Arena *arena)
{
    Cell type_name = json_find_member(text, field, "name").cell;
    JsonValue column = json_find_member(text, field, "field");
    DebeziumEncoding encoding = {DEBEZIUM_PLAIN};
    for (size_t i = 0; i < sizeof NAMED_TYPES / sizeof *NAMED_TYPES; i++) {
        if (cell_is(type_name, NAMED_TYPES[i].name)) {
            encoding.kind = NAMED_TYPES[i].kind;
            encoding.units_per_second = NAMED_TYPES[i].units_per_second;
        }
    }
    if (encoding.kind == DEBEZIUM_PLAIN || column.cell.kind != CELL_STRING) {
        return true;
    }
    if (column.has_escapes && !json_unescape(&column.cell, arena)) {
        return false;
    }
    Cell parameters = json_find_member(text, field, "parameters").cell;
    encoding.scale = json_find_member(text, parameters, "scale").cell;
    Name name = {column.cell.bytes, column.cell.length, schema->count};
    return name_table_add(&schema->names, name, arena) &&
           arena_append(arena, &schema->encodings, &schema->count, &encoding, sizeof encoding);
}

/* `before` and `after` have the same type. */
static Cell find_row_type(JsonText *text, Cell envelope)
{
    Cell field;
    for (const char *next = start_of_fields(text, envelope); take_field(text, &next, &field);) {
        Cell name = json_find_member(text, field, "field").cell;
        if (cell_is(name, "before") || cell_is(name, "after")) {
            return field;
        }
    }
    return (Cell){0};
}

bool debezium_schema_read(DebeziumSchema *schema, JsonText *text, Cell json, Arena *arena)
{
    *schema = (DebeziumSchema){.json = json};
    const char *next = start_of_fields(text, find_row_type(text, json));
    for (Cell field; take_field(text, &next, &field);) {
        if (!add_column(schema, text, field, arena)) {
            return false;
        }
    }
    return true;
}

DebeziumEncoding debezium_schema_find(const DebeziumSchema *schema, Cell column)
{
    NameMatch match = name_table_find(&schema->names, column.bytes, column.length);
    return match.is_exact ? schema->encodings[match.index] : (DebeziumEncoding){DEBEZIUM_PLAIN};
}
