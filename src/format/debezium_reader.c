#include "format/debezium_reader.h"

#include "format/debezium_event.h"
#include "format/debezium_value.h"

typedef char PaddedWord[sizeof "_op" + CELL_PADDING_BYTES];

static const PaddedWord OPERATION_KEY = "_op";
static const PaddedWord INSERTED = "+I";
static const PaddedWord DELETED = "-D";
static const PaddedWord BEFORE_UPDATE = "-U";
static const PaddedWord AFTER_UPDATE = "+U";

static const Flaw NO_OPERATION = {
    "the record is not a change event: its \"op\" is not \"c\", \"r\", \"u\" or \"d\"",
    "read only a table's own topic; for plain objects, say WITH (format = 'jsonl')",
};
static const Flaw TRUNCATION = {
    "a truncate event is not supported, so the rows that it removes stay",
    "empty the source's table with DELETE, or start again from a new snapshot",
};
static const Flaw NO_BEFORE = {
    "the event's \"before\" is not an object",
    "have the database send old rows; in PostgreSQL: ALTER TABLE ... REPLICA IDENTITY FULL",
};
static const Flaw NO_AFTER = {
    "the event's \"after\" is not an object",
    "use a connector that writes each row as an object, as those for SQL databases do",
};

static Cell cell_of_word(const char *word)
{
    return (Cell){word, (uint32_t)strlen(word), CELL_STRING};
}

static void add_row(DebeziumReader *reader, bool continues)
{
    Records *records = reader->json->records;
    records->continues[records->count] = continues;
    records->spans[records->count++] = reader->span;
}

/* Rejects the latest row, and returns false. */
static bool reject(DebeziumReader *reader, Fault fault)
{
    JsonReader *json = reader->json;
    json->failed |= !records_reject(json->records, json->records->count - 1, &fault, json->arena);
    return false;
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static bool decode_member(DebeziumReader *reader, JsonMember *member)
{
    JsonReader *json = reader->json;
    const Field *field = NULL;
    if (member->match.is_found && member->match.index < reader->binding->needed_count) {
        field = reader->binding->needed[member->match.index];
    } else if (!reader->is_survey) {
        return true;
    }
    TypeKind target = reader->is_survey ? TYPE_UNKNOWN : field->type.kind;
    DebeziumEncoding encoding = debezium_schema_find(&reader->schema, member->key);
    const Flaw *flaw = NULL;
    if (!debezium_value_decode(&json->text, encoding, target, json->arena, &member->value, &flaw)) {
        json->failed = true;
        return false;
    }
    if (flaw != NULL && reader->is_survey) {
        member->value = (JsonValue){.cell = {member->value.cell.bytes, 0, CELL_NULL}};
    } else if (flaw != NULL) {
        return reject(reader,
                      (Fault){FAULT_FLAW, member->value.cell, .field = field, .flaw = flaw});
    }
    return true;
}

static bool read_row(DebeziumReader *reader, Cell row, const char *operation)
{
    JsonReader *json = reader->json;
    if (!json_reader_object(json, row.bytes)) {
        return reject(reader, json->text.fault);
    }
    for (size_t i = 0; i < json->member_count; i++) {
        if (!decode_member(reader, &json->members[i])) {
            return false;
        }
    }
    return json_reader_add(json, cell_of_word(OPERATION_KEY), cell_of_word(operation)) ||
           reject(reader, json->text.fault);
}

/* ---- Events --------------------------------------------------------------------------------- */

static const Flaw *flaw_of(const DebeziumEvent *event)
{
    char letter = debezium_event_letter(event);
    if (letter == 't') {
        return &TRUNCATION;
    }
    if (letter == '\0' || strchr("crud", letter) == NULL) {
        return &NO_OPERATION;
    }
    if (letter != 'd' && !cell_is_object(event->after)) {
        return &NO_AFTER;
    }
    bool uses_before = letter == 'd' || (letter == 'u' && event->before.kind != CELL_NULL);
    return uses_before && !cell_is_object(event->before) ? &NO_BEFORE : NULL;
}

static bool read_first_row(DebeziumReader *reader, const DebeziumEvent *event)
{
    JsonReader *json = reader->json;
    const Flaw *flaw = flaw_of(event);
    if (flaw != NULL) {
        return reject(reader, (Fault){.kind = FAULT_FLAW, .flaw = flaw});
    }
    if (event->schema.bytes != reader->schema.json.bytes &&
        !debezium_schema_read(&reader->schema, &json->text, event->schema, json->arena)) {
        json->failed = true;
        return false;
    }
    char letter = debezium_event_letter(event);
    if (letter == 'd') {
        return read_row(reader, event->before, DELETED);
    }
    if (letter == 'u' && event->before.kind != CELL_NULL) {
        reader->second_row = event->after;
        return read_row(reader, event->before, BEFORE_UPDATE);
    }
    return read_row(reader, event->after, letter == 'u' ? AFTER_UPDATE : INSERTED);
}

static bool read_second_row(DebeziumReader *reader)
{
    Cell row = reader->second_row;
    reader->second_row = (Cell){0};
    add_row(reader, true);
    return read_row(reader, row, AFTER_UPDATE);
}

/* Returns whether the line gave a sound row. */
static bool read_line(DebeziumReader *reader)
{
    JsonReader *json = reader->json;
    size_t start = json->position;
    json->position = lines_next(json->text.lines, start);
    reader->span = (Span){(uint32_t)start, (uint32_t)json->position - 1};

    const char *first = json_skip_blanks(json->text.lines.bytes + start);
    if (*first == '\n') {
        return false;
    }
    DebeziumEvent event;
    bool is_valid = debezium_event_read(&json->text, first, reader->schema.json, &event) != NULL;
    if (is_valid && event.is_tombstone) {
        return false;
    }
    add_row(reader, false);
    return is_valid ? read_first_row(reader, &event) : reject(reader, json->text.fault);
}

bool debezium_reader_next(DebeziumReader *reader)
{
    const JsonReader *json = reader->json;
    bool has_row = false;
    while (!has_row && !json->failed) {
        if (reader->second_row.bytes != NULL) {
            has_row = read_second_row(reader);
        } else if (json->position < json->text.lines.length) {
            has_row = read_line(reader);
        } else {
            break;
        }
    }
    return has_row;
}
