#include "format/json_reader.h"

enum {
    SHORTEST_MEMBER_BYTES = sizeof ",\"\":0" - 1,
};

/* A column must have a name. */
static const char NAME_OF_EMPTY_KEY[] = "unnamed";

bool json_reader_init(JsonReader *reader, ScanLevel level, Lines lines, const NameTable *keys,
                      Arena *arena, Records *records)
{
    size_t most_members = lines.length / SHORTEST_MEMBER_BYTES + 1;
    if (most_members > RECORD_MAX_FIELDS) {
        most_members = RECORD_MAX_FIELDS;
    }
    uint64_t *stops = arena_allocate(arena, (lines.length / 64 + 2) * sizeof *stops);
    JsonMember *members = arena_allocate(arena, most_members * sizeof *members);
    if (stops == NULL || members == NULL) {
        return false;
    }
    JsonScan scan = scan_json(level, lines, stops);
    *reader = (JsonReader){
        .text = {.lines = lines, .stops = (const unsigned char *)stops},
        .keys = keys,
        .records = records,
        .arena = arena,
        .members = members,
    };
    return records_init(records, scan.line_count, scan.is_ascii, arena);
}

static JsonLead lead_of(const char *bytes, size_t length)
{
    uint64_t first = first_bytes(length);
    uint64_t second = length > 8 ? first_bytes(length - 8) : 0;
    return (JsonLead){
        .bytes = bytes,
        .length = length,
        .words = {load_word(bytes) & first, load_word(bytes + 8) & second},
        .masks = {first, second},
    };
}

static inline bool starts_with_lead(const JsonText *text, const char *next, const JsonLead *lead)
{
    if ((load_word(next) & lead->masks[0]) != lead->words[0] ||
        (load_word(next + 8) & lead->masks[1]) != lead->words[1]) {
        return false;
    }
    size_t remaining = (size_t)(text->lines.bytes + text->lines.length - next);
    return lead->length <= sizeof lead->words ||
           (lead->length < remaining && memcmp(next, lead->bytes, lead->length) == 0);
}

/* Parses the lead of member `index`, whose brace or comma is at `mark`, and remembers it. */
static const char *learn_lead(JsonReader *reader, size_t index, const char *start, const char *mark)
{
    if (index == RECORD_MAX_FIELDS) {
        reader->text.fault = (Fault){.kind = FAULT_JSON_KEY_COUNT};
        return NULL;
    }
    JsonValue key;
    const char *end = json_read_key(&reader->text, mark + 1, &key);
    if (end == NULL) {
        return NULL;
    }
    Cell written = key.cell;
    if (key.has_escapes && !json_unescape(&key.cell, reader->arena)) {
        reader->failed = true;
        return NULL;
    }

    /* No name can hold a NUL, so such a key goes by how it is written. */
    if (key.has_escapes && memchr(key.cell.bytes, '\0', key.cell.length) != NULL) {
        key.cell = written;
    }
    if (key.cell.length == 0) {
        key.cell = (Cell){NAME_OF_EMPTY_KEY, sizeof NAME_OF_EMPTY_KEY - 1, CELL_STRING};
    }
    reader->members[index] = (JsonMember){
        .lead = lead_of(start, (size_t)(end - start)),
        .key = key.cell,
        .match = name_table_find(reader->keys, key.cell.bytes, key.cell.length),
    };
    reader->predicted_count += index == reader->predicted_count;
    return end;
}

/* The brace that closes the record, if that is what comes instead of member `index`. */
static const char *find_closing_brace(const char *mark, size_t index)
{
    const char *brace = index == 0 ? json_skip_blanks(mark + 1) : mark;
    return *brace == '}' ? brace : NULL;
}

/* `next` is at the opening brace. Returns the place after the closing one, or NULL. */
static const char *read_members(JsonReader *reader, const char *next)
{
    JsonText *text = &reader->text;
    JsonMember *member = reader->members;
    for (size_t index = 0; next != NULL; index++, member++) {
        if (index < reader->predicted_count && starts_with_lead(text, next, &member->lead)) {
            next += member->lead.length;
        } else {
            const char *mark = json_skip_blanks(next);
            const char *brace = find_closing_brace(mark, index);
            if (brace != NULL) {
                reader->member_count = index;
                return brace + 1;
            }
            next = index == 0 || *mark == ',' ? learn_lead(reader, index, next, mark)
                                              : json_expected(text, mark, "a comma or }");
        }
        next = next == NULL ? NULL : json_read_value(text, next, &member->value);
    }
    return NULL;
}

static const char *read_lone_value(JsonReader *reader, const char *start)
{
    Cell key = {reader->lone_key, (uint32_t)strlen(reader->lone_key), CELL_STRING};
    JsonMember *member = reader->members;
    *member =
        (JsonMember){.key = key, .match = name_table_find(reader->keys, key.bytes, key.length)};
    reader->member_count = 1;
    reader->predicted_count = 0;
    return json_read_any_value(&reader->text, start, 0, &member->value);
}

/* Returns the line feed after the record, or NULL. */
static const char *read_record(JsonReader *reader, const char *start)
{
    bool has_members = *start == '{' && !reader->wraps_objects;
    if (!has_members && reader->lone_key == NULL) {
        return json_expected(&reader->text, start, "an object");
    }
    const char *end = has_members ? read_members(reader, start) : read_lone_value(reader, start);
    if (end == NULL) {
        return NULL;
    }
    end = json_skip_blanks(end);
    return *end == '\n' ? end : json_expected(&reader->text, end, "the end of the line");
}

bool json_reader_next(JsonReader *reader)
{
    Lines lines = reader->text.lines;
    Records *records = reader->records;
    while (reader->position < lines.length && !reader->failed) {
        size_t start = reader->position;
        const char *first = json_skip_blanks(lines.bytes + start);
        if (*first == '\n') {
            reader->position = (size_t)(first - lines.bytes) + 1;
            continue;
        }
        const char *end = read_record(reader, first);
        reader->position = end != NULL ? (size_t)(end - lines.bytes) + 1 : lines_next(lines, start);

        size_t row = records->count++;
        records->spans[row] = (Span){(uint32_t)start, (uint32_t)reader->position - 1};
        if (end != NULL) {
            return true;
        }
        reader->text.fault.is_in_document = reader->lone_key != NULL;
        reader->failed |= !records_reject(records, row, &reader->text.fault, reader->arena);
    }
    return false;
}

bool json_reader_object(JsonReader *reader, const char *start)
{
    return read_members(reader, start) != NULL;
}

/* There is room, since the key that leads to the object is as long as the shortest member. */
bool json_reader_add(JsonReader *reader, Cell key, Cell value)
{
    if (reader->member_count == RECORD_MAX_FIELDS) {
        reader->text.fault = (Fault){.kind = FAULT_JSON_KEY_COUNT};
        return false;
    }
    reader->predicted_count = reader->member_count;
    reader->members[reader->member_count++] = (JsonMember){
        .key = key,
        .match = name_table_find(reader->keys, key.bytes, key.length),
        .value.cell = value,
    };
    return true;
}
