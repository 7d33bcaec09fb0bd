/*
 * The formats `jsonl` and `json`.
 *
 * The second is made into the first: in a copy of the piece all that is between the objects becomes
 * spaces, as do their line feeds, and a line feed follows each. Every byte keeps its offset.
 */
#include "format/copy/piece.h"
#include "format/json_reader.h"

/* ---- `json` to lines ------------------------------------------------------------------------ */

static bool is_space(char byte)
{
    return byte_is_blank(byte) || byte == '\n';
}

static bool expected(Piece *piece, size_t offset, const char *expectation)
{
    if (offset == piece->length) {
        piece_fail(piece, offset, "invalid JSON: the data ends without %s", expectation);
    } else {
        const char *end = memchr(piece->bytes + offset, '\n', piece->length - offset);
        size_t length = (end == NULL ? piece->length : (size_t)(end - piece->bytes)) - offset;
        piece_fail(piece, offset, "invalid JSON: expected %s at: %s", expectation,
                   excerpt_of(piece->bytes + offset, length).text);
    }
    return error_hint(&piece->failure, "write an array of objects, or an object");
}

/* The offset of the closing quote or of a line feed, or else at least `length`. */
static size_t find_string_end(const char *text, size_t offset, size_t length)
{
    offset += skip_plain_words(text + offset, length - offset, '"', '\\');
    while (offset < length && text[offset] != '"' && text[offset] != '\n') {
        offset += text[offset] == '\\' ? 2 : 1;
    }
    return offset;
}

/*
 * The offset after the object at `offset`, or the piece's length if it goes on. A line feed inside
 * a string stays, so that the reader of lines refuses it.
 */
static size_t flatten_object(char *text, size_t offset, size_t length)
{
    size_t depth = 0;
    for (; offset < length; offset++) {
        char byte = text[offset];
        if (byte == '"') {
            offset = find_string_end(text, offset + 1, length);
            if (offset >= length || text[offset] == '\n') {
                return offset < length ? offset : length;
            }
        } else if (byte == '\n') {
            text[offset] = ' ';
        } else if (byte == '{' || byte == '[') {
            depth++;
        } else if ((byte == '}' || byte == ']') && --depth == 0) {
            return offset + 1;
        }
    }
    return length;
}

static const char *expectation_of(JsonStage stage)
{
    static const char *const expectations[] = {
        [JSON_AT_START] = "an array or an object", [JSON_AFTER_LONE_OBJECT] = "an object",
        [JSON_AFTER_OPENING] = "an object or ]",   [JSON_AFTER_ELEMENT] = "a comma or ]",
        [JSON_AFTER_COMMA] = "an object",          [JSON_AFTER_CLOSING] = "the end of the data",
    };
    return expectations[stage];
}

/* Takes a byte that is outside the objects. */
static bool pass_byte(Piece *piece, size_t offset)
{
    JsonStage *stage = &piece->reader->json_stage;
    char byte = piece->bytes[offset];
    if (byte == '[' && *stage == JSON_AT_START) {
        *stage = JSON_AFTER_OPENING;
    } else if (byte == ',' && *stage == JSON_AFTER_ELEMENT) {
        *stage = JSON_AFTER_COMMA;
    } else if (byte == ']' && (*stage == JSON_AFTER_OPENING || *stage == JSON_AFTER_ELEMENT)) {
        *stage = JSON_AFTER_CLOSING;
    } else if (!is_space(byte)) {
        return expected(piece, offset, expectation_of(*stage));
    }
    return true;
}

/* The lines that it has made are good even if it fails. */
static bool frame_objects(Piece *piece, char *text, size_t *framed_length)
{
    JsonStage *stage = &piece->reader->json_stage;
    size_t *offset = &piece->used_bytes;
    for (size_t count = 0; *offset < piece->length && count < piece->records.capacity;) {
        size_t end = *offset;
        if (text[end] == '{' && *stage != JSON_AFTER_ELEMENT && *stage != JSON_AFTER_CLOSING) {
            end = flatten_object(text, end, piece->length);
            if (end == piece->length && piece->is_last) {
                piece_fail(piece, *offset, "invalid JSON: the data ends inside an object");
                return error_hint(&piece->failure, "close its brackets and braces");
            }
            if (end == piece->length) {
                return true;
            }
            *stage = *stage <= JSON_AFTER_LONE_OBJECT ? JSON_AFTER_LONE_OBJECT : JSON_AFTER_ELEMENT;
            *framed_length = end + 1;
            count++;
        }
        text[end] = end == *offset ? ' ' : '\n';
        if (!pass_byte(piece, end)) {
            return false;
        }
        *offset = end + 1;
    }
    bool is_open = *stage >= JSON_AFTER_OPENING && *stage <= JSON_AFTER_COMMA;
    if (piece->is_last && *offset == piece->length && is_open) {
        /* The line feed that ends the data is the reader's own. */
        expected(piece, *offset, expectation_of(*stage));
        piece->failure_offset -= *offset > 0;
        return false;
    }
    return true;
}

/* ---- Lines to cells ------------------------------------------------------------------------- */

static bool refuse_strange_keys(Piece *piece, size_t offset, Cell key)
{
    NameList columns = {0};
    for (size_t i = 0; i < piece->style->column_count; i++) {
        name_list_add(&columns, piece->style->columns[i].name);
    }
    error_clear(&piece->failure);
    piece_fail(piece, offset, "no key of the object names a column; the first is \"%s\"",
               excerpt_of(key.bytes, key.length).text);
    return error_hint(&piece->failure, "the columns are %s", columns.text);
}

/* Of two keys for one column the later counts, unless it is in another case than the column's. */
static bool add_row(Piece *piece, JsonReader *json, size_t offset)
{
    size_t row = piece->records.count;
    bool has_column = json->member_count == 0;
    for (const JsonMember *member = json->members; member < json->members + json->member_count;
         member++) {
        if (!member->match.is_found) {
            continue;
        }
        if (member->match.index == piece->style->column_count) {
            error_clear(&piece->failure);
            return piece_refuse_changes(piece, offset, member->key);
        }
        Cell *cell = &piece_cells(piece, member->match.index)[row];
        if ((member->match.is_exact || cell->bytes == NULL) &&
            !json_reader_cell(json, member, cell)) {
            error_clear(&piece->failure);
            return false;
        }
        has_column = true;
    }
    if (!has_column) {
        return refuse_strange_keys(piece, offset, json->members[0].key);
    }
    piece->records.spans[row].start = (uint32_t)offset;
    piece->records.count++;
    return true;
}

static size_t start_of_object(Lines lines, const Records *found, size_t row)
{
    return (size_t)(json_skip_blanks(lines.bytes + found->spans[row].start) - lines.bytes);
}

static bool refuse_syntax(Piece *piece, Lines lines, const Records *found)
{
    size_t row = piece->records.count;
    const Fault *fault = found->faults[row];
    bool has_place = fault->kind == FAULT_JSON_SYNTAX;
    FaultReport report;
    fault_report(fault, &report);
    error_clear(&piece->failure);
    piece_fail(piece,
               has_place ? (size_t)(fault->text.bytes - lines.bytes)
                         : start_of_object(lines, found, row),
               "%s", report.cause);
    if (has_place && piece->style->format == COPY_JSON) {
        return error_hint(&piece->failure, "correct the JSON there");
    }
    return error_hint(&piece->failure, "%s%s", report.cure,
                      has_place ? "; FORMAT json reads an array, and objects of several lines"
                                : "");
}

/* What is wrong within the lines comes before any failure that the piece has already. */
static bool add_rows(Piece *piece, Lines lines, size_t *used_bytes)
{
    CopyReader *reader = piece->reader;
    Records *records = &piece->records;
    Records found;
    JsonReader json;
    bool is_done =
        json_reader_init(&json, reader->scan_level, lines, &reader->names, piece->arena, &found);
    while (is_done && records->count < records->capacity) {
        bool has_object = json_reader_next(&json);
        is_done = !json.failed;
        records->is_ascii = found.is_ascii;
        if (is_done && found.faults != NULL) {
            return refuse_syntax(piece, lines, &found);
        }
        if (!has_object) {
            break;
        }
        bool is_added = add_row(piece, &json, start_of_object(lines, &found, records->count));
        records->is_ascii = found.is_ascii;
        if (!is_added) {
            return false;
        }
    }
    if (!is_done) {
        error_clear(&piece->failure);
        return false;
    }
    *used_bytes = json.position;
    return true;
}

bool piece_split_json(Piece *piece)
{
    piece->reader->has_begun = true;
    if (piece->style->format == COPY_JSON_LINES) {
        const char *last = memrchr(piece->bytes, '\n', piece->length);
        Lines lines = {piece->bytes, last == NULL ? 0 : (size_t)(last - piece->bytes) + 1};
        return lines.length == 0 ||
               (piece_make_room(piece, count_byte(lines.bytes, lines.length, '\n')) &&
                add_rows(piece, lines, &piece->used_bytes));
    }
    char *text = arena_copy(piece->arena, piece->bytes, piece->length + TEXT_PADDING_BYTES);
    if (text == NULL || !piece_make_room(piece, count_byte(text, piece->length, '{') + 1)) {
        return false;
    }
    Lines lines = {text, 0};
    bool is_framed = frame_objects(piece, text, &lines.length);
    size_t read_bytes;
    return (lines.length == 0 || add_rows(piece, lines, &read_bytes)) && is_framed;
}
