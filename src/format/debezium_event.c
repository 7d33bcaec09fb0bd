#include "format/debezium_event.h"

enum {
    LINES_TO_JUDGE = 8,
};

typedef struct EventReader {
    JsonText *text;
    Cell known_schema;
    DebeziumEvent *event;
    bool has_null_payload;
} EventReader;

static const char *read_envelope(EventReader *reader, const char *start, int depth);

static bool is_known_schema(const EventReader *reader, const char *start)
{
    Cell known = reader->known_schema;
    Lines lines = reader->text->lines;
    return known.bytes != NULL && cell_is_object(known) &&
           known.length < (size_t)(lines.bytes + lines.length - start) &&
           memcmp(start, known.bytes, known.length) == 0;
}

static const char *read_member(EventReader *reader, Cell key, const char *start, int depth)
{
    DebeziumEvent *event = reader->event;
    bool is_payload = depth == 1 && cell_is(key, "payload");
    bool is_schema = depth == 1 && cell_is(key, "schema");
    if (is_payload && *start == '{') {
        return read_envelope(reader, start, depth + 1);
    }
    if (is_schema && is_known_schema(reader, start)) {
        event->schema = reader->known_schema;
        return start + event->schema.length;
    }
    JsonValue value;
    const char *end = json_read_any_value(reader->text, start, depth, &value);
    if (end == NULL) {
        return NULL;
    }
    if (is_payload) {
        reader->has_null_payload = value.cell.kind == CELL_NULL;
    } else if (is_schema) {
        event->schema = value.cell;
    } else if (cell_is(key, "op")) {
        event->operation = value.cell;
    } else if (cell_is(key, "before")) {
        event->before = value.cell;
    } else if (cell_is(key, "after")) {
        event->after = value.cell;
    }
    return end;
}

static const char *read_envelope(EventReader *reader, const char *start, int depth)
{
    const char *next = json_skip_blanks(start + 1);
    if (*next == '}') {
        return next + 1;
    }
    for (;; next++) {
        JsonValue key;
        next = json_read_key(reader->text, next, &key);
        next = next == NULL ? NULL : read_member(reader, key.cell, next, depth);
        if (next == NULL) {
            return NULL;
        }
        next = json_skip_blanks(next);
        if (*next != ',') {
            return *next == '}' ? next + 1 : json_expected(reader->text, next, "a comma or }");
        }
    }
}

const char *debezium_event_read(JsonText *text, const char *start, Cell known_schema,
                                DebeziumEvent *event)
{
    *event = (DebeziumEvent){0};
    const char *end;
    if (*start == '{') {
        EventReader reader = {text, known_schema, event, .has_null_payload = false};
        end = read_envelope(&reader, start, 1);
        event->is_tombstone = reader.has_null_payload && event->operation.bytes == NULL;
    } else if (memcmp(start, "null", strlen("null")) == 0) {
        end = start + strlen("null");
        event->is_tombstone = true;
    } else {
        end = json_expected(text, start, "an object");
    }
    if (end == NULL) {
        return NULL;
    }
    end = json_skip_blanks(end);
    return *end == '\n' ? end : json_expected(text, end, "the end of the line");
}

char debezium_event_letter(const DebeziumEvent *event)
{
    Cell operation = event->operation;
    return operation.kind == CELL_STRING && operation.length == 1 ? operation.bytes[0] : '\0';
}

static bool is_change_event(const DebeziumEvent *event)
{
    char letter = debezium_event_letter(event);
    if (letter == 't') {
        return event->before.bytes != NULL && event->before.kind == CELL_NULL;
    }
    return letter != '\0' && strchr("crud", letter) != NULL &&
           (cell_is_object(event->before) || cell_is_object(event->after));
}

bool debezium_detect(ScanLevel level, Lines lines, Arena *arena, bool *is_debezium)
{
    size_t length = 0;
    for (int count = 0; count < LINES_TO_JUDGE && length < lines.length; count++) {
        length = lines_next(lines, length);
    }
    lines.length = length;
    *is_debezium = false;
    if (memmem(lines.bytes, length, "\"op\"", strlen("\"op\"")) == NULL) {
        return true;
    }

    ArenaMark mark = arena_mark(arena);
    uint64_t *stops = arena_allocate(arena, (length / 64 + 2) * sizeof *stops);
    if (stops == NULL) {
        return false;
    }
    scan_json(level, lines, stops);
    JsonText text = {.lines = lines, .stops = (const unsigned char *)stops};
    for (size_t position = 0; position < length; position = lines_next(lines, position)) {
        DebeziumEvent event;
        const char *start = json_skip_blanks(lines.bytes + position);
        if (debezium_event_read(&text, start, (Cell){0}, &event) != NULL && !event.is_tombstone) {
            *is_debezium = is_change_event(&event);
            break;
        }
    }
    arena_rewind(arena, mark);
    return true;
}
