/* The text and CSV formats: their header, and their rows. */
#include "format/copy/line.h"
#include "format/copy/scanned.h"

static Excerpt show(Cell cell)
{
    return excerpt_of(cell.bytes, cell.length);
}

static NameList list_columns(const CopyStyle *style)
{
    NameList list = {0};
    for (size_t i = 0; i < style->column_count; i++) {
        name_list_add(&list, style->columns[i].name);
    }
    return list;
}

static bool hint_at_columns(Piece *piece)
{
    error_detail(&piece->failure, "the columns are %s", list_columns(piece->style).text);
    return error_hint(&piece->failure, "put their names on the first line, with the delimiter "
                                       "between them; DELIMITER '...' names another");
}

static Cell without_blanks(Cell cell)
{
    for (; cell.length > 0 && byte_is_blank(cell.bytes[0]); cell.length--) {
        cell.bytes++;
    }
    while (cell.length > 0 && byte_is_blank(cell.bytes[cell.length - 1])) {
        cell.length--;
    }
    return cell;
}

/* ---- The header ----------------------------------------------------------------------------- */

static bool match_header(Piece *piece, FieldCursor cursor)
{
    const CopyStyle *style = piece->style;
    size_t count = 0;
    for (; cursor.next != NULL; count++) {
        Cell name = line_take_field(&cursor).plain;
        if (count < style->column_count && !cell_is(name, style->columns[count].name)) {
            piece_fail(piece, 0,
                       "column name mismatch in header line field %zu: got \"%s\", expected \"%s\"",
                       count + 1, show(name).text, style->columns[count].name);
            return error_hint(&piece->failure, "HEADER names takes the columns in any order");
        }
    }
    if (count != style->column_count) {
        piece_fail(piece, 0, "wrong number of fields in header line: got %zu, expected %zu", count,
                   style->column_count);
        return hint_at_columns(piece);
    }
    return true;
}

static bool add_named_field(Piece *piece, Cell name, bool *is_named)
{
    CopyReader *reader = piece->reader;
    size_t none = piece->style->column_count;
    NameMatch match = name_table_find(&reader->names, name.bytes, name.length);
    if (!match.is_found) {
        name = without_blanks(name);
        match = name_table_find(&reader->names, name.bytes, name.length);
    }
    size_t column = match.is_found ? match.index : none;
    if (match.is_found && column == none) {
        return piece_refuse_changes(piece, 0, name);
    }
    if (match.is_found && is_named[column]) {
        piece_fail(piece, 0, "the header names \"%s\" twice", show(name).text);
        return error_hint(&piece->failure, "give one of the fields another name");
    }
    if (reader->field_count == RECORD_MAX_FIELDS) {
        piece_fail(piece, 0, "the header has more than the limit of %d fields", RECORD_MAX_FIELDS);
        return error_hint(&piece->failure, "leave out those that are for no column");
    }
    is_named[column] = true;
    return arena_append(&reader->arena, &reader->field_columns, &reader->field_count, &column,
                        sizeof column);
}

static bool follow_header(Piece *piece, FieldCursor cursor)
{
    const CopyStyle *style = piece->style;
    bool *is_named = arena_allocate_zeroed(piece->arena, style->column_count + 1, sizeof(bool));
    bool is_done = is_named != NULL;
    piece->reader->field_columns = NULL;
    piece->reader->field_count = 0;
    while (is_done && cursor.next != NULL) {
        is_done = add_named_field(piece, line_take_field(&cursor).plain, is_named);
    }
    for (size_t i = 0; is_done && i < style->column_count; i++) {
        if (style->columns[i].is_listed && !is_named[i]) {
            piece_fail(piece, 0, "the header does not name \"%s\"", style->columns[i].name);
            return error_hint(&piece->failure, "leave that column out of the list");
        }
    }
    if (is_done && memchr(is_named, true, style->column_count) == NULL) {
        piece_fail(piece, 0, "the header names none of the columns");
        return hint_at_columns(piece);
    }
    return is_done;
}

/* The first line also tells how lines end. */
static bool begin(Piece *piece)
{
    CopyHeader header = piece->style->header;
    Line line;
    FieldCursor cursor;
    if (!line_find(piece, 0, &line)) {
        return false;
    }
    piece->reader->has_begun = line.next > 0;
    if (line.next == 0 || header == COPY_NO_HEADER || line_is_marker(piece, line)) {
        return true;
    }
    piece->used_bytes = line.next;
    if (header == COPY_HEADER) {
        return true;
    }
    return line_open(piece, line, &cursor) &&
           (header == COPY_HEADER_MATCH ? match_header(piece, cursor)
                                        : follow_header(piece, cursor));
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static bool refuse_count(Piece *piece, Line line, size_t found)
{
    const CopyReader *reader = piece->reader;
    const CopyStyle *style = piece->style;
    const char *bytes = piece->bytes + line.start;
    size_t length = line.end - line.start;
    if (found > reader->field_count) {
        piece_fail(piece, line.start, "extra data after last expected column");
    } else if (reader->field_columns[found] < style->column_count) {
        piece_fail(piece, line.start, "missing data for column \"%s\"",
                   style->columns[reader->field_columns[found]].name);
    } else {
        piece_fail(piece, line.start, "missing data for field %zu of the header", found + 1);
    }
    Error *failure = &piece->failure;
    error_detail(failure, "the line is \"%s\"", excerpt_of(bytes, length).text);
    if (length == 0) {
        return error_hint(failure, "remove the empty line");
    }
    if (found == 1 && style->format == COPY_TEXT && memchr(bytes, ',', length) != NULL) {
        return error_hint(failure, "for values between commas, add the option FORMAT csv");
    }
    return error_hint(failure, "each line needs %zu field%s; DELIMITER '...' says what parts them",
                      reader->field_count, reader->field_count == 1 ? "" : "s");
}

static bool add_row(Piece *piece, Line line)
{
    const CopyReader *reader = piece->reader;
    Records *records = &piece->records;
    FieldCursor cursor;
    if (!line_open(piece, line, &cursor)) {
        return false;
    }
    for (size_t i = 0; i < reader->field_count; i++) {
        if (cursor.next == NULL) {
            return refuse_count(piece, line, i);
        }
        size_t column = reader->field_columns[i];
        LineField field = line_take_field(&cursor);
        piece_cells(piece, column)[records->count] = line_field_value(piece->style, column, &field);
    }
    if (cursor.next != NULL) {
        return refuse_count(piece, line, reader->field_count + 1);
    }
    records->spans[records->count++] = (Span){(uint32_t)line.start, (uint32_t)line.end};
    return true;
}

/* PostgreSQL refuses a blank line, but has no header of names. With one field it is a value. */
static bool is_skipped(const Piece *piece, Line line)
{
    Cell text = {piece->bytes + line.start, (uint32_t)(line.end - line.start), CELL_UNTYPED};
    return piece->style->header == COPY_HEADER_NAMES && piece->reader->field_count > 1 &&
           without_blanks(text).length == 0 &&
           memchr(text.bytes, piece->style->delimiter, text.length) == NULL;
}

static bool split_by_grammar(Piece *piece)
{
    CopyReader *reader = piece->reader;
    if (!piece_make_room(piece, piece_count_lines(piece, piece->length, 0) + 1)) {
        return false;
    }
    while (piece->records.count < piece->records.capacity && !reader->has_marker) {
        Line line;
        if (!line_find(piece, piece->used_bytes, &line)) {
            return false;
        }
        if (line.next == line.start) {
            break;
        }
        reader->has_marker = line_is_marker(piece, line);
        if (!reader->has_marker && !is_skipped(piece, line) && !add_row(piece, line)) {
            return false;
        }
        piece->used_bytes = line.next;
    }
    return true;
}

bool piece_split_delimited(Piece *piece)
{
    if (!piece->reader->has_begun && !begin(piece)) {
        return false;
    }
    if (!piece->reader->has_begun || piece->used_bytes > 0 || piece->length == 0) {
        return true;
    }
    return piece_split_scanned(piece) && (piece->used_bytes > 0 || split_by_grammar(piece));
}
