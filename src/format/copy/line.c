#include "format/copy/line.h"

#include <ctype.h>

/* ---- Where a line ends ---------------------------------------------------------------------- */

/* These two give the offset of the next line feed or return that counts, or of the piece's end. */

static size_t find_csv_end(const Piece *piece, size_t offset, bool *is_quoted)
{
    const CopyStyle *style = piece->style;
    const char *bytes = piece->bytes;
    for (; offset < piece->length; offset++) {
        char byte = bytes[offset];
        if (*is_quoted && byte == style->escape && offset + 1 < piece->length &&
            (bytes[offset + 1] == style->quote || bytes[offset + 1] == style->escape)) {
            offset++;
        } else if (byte == style->quote) {
            *is_quoted = !*is_quoted;
        } else if (!*is_quoted && (byte == '\n' || byte == '\r')) {
            break;
        }
    }
    return offset;
}

static size_t find_text_end(const Piece *piece, size_t offset, bool *has_marker)
{
    const char *bytes = piece->bytes;
    for (; offset < piece->length && bytes[offset] != '\n' && bytes[offset] != '\r'; offset++) {
        if (bytes[offset] == '\\' && offset + 1 < piece->length) {
            offset++;
            *has_marker |= bytes[offset] == '.';
        }
    }
    return offset;
}

static bool refuse_ending(Piece *piece, size_t start, bool is_return)
{
    const char *name = is_return ? "carriage return" : "newline";
    if (piece->style->format == COPY_CSV) {
        piece_fail(piece, start, "unquoted %s found in data", name);
        return error_hint(&piece->failure,
                          "end all lines alike, and put a value with a %s in quotes", name);
    }
    piece_fail(piece, start, "literal %s found in data", name);
    return error_hint(&piece->failure, "end all lines alike, and write a %s in a value as \\%c",
                      name, is_return ? 'r' : 'n');
}

static bool take_ending(Piece *piece, Line *line)
{
    LineEnding *known = &piece->reader->ending;
    const char *end = piece->bytes + line->end;
    LineEnding found = *end == '\n' ? ENDING_LINE_FEED : ENDING_RETURN;
    if (found == ENDING_RETURN && *known != ENDING_RETURN && line->end + 1 < piece->length &&
        end[1] == '\n') {
        found = ENDING_BOTH;
    }
    if (*known != ENDING_UNKNOWN && found != *known) {
        return refuse_ending(piece, line->start, found != ENDING_LINE_FEED);
    }
    *known = found;
    line->next = line->end + (found == ENDING_BOTH ? 2 : 1);
    return true;
}

bool line_is_marker(const Piece *piece, Line line)
{
    bool is_value = piece->style->format == COPY_CSV && line.next == line.end;
    return !is_value && line.end - line.start == 2 &&
           memcmp(piece->bytes + line.start, "\\.", 2) == 0;
}

bool line_find(Piece *piece, size_t start, Line *line)
{
    bool is_quoted = false;
    bool has_marker = false;
    size_t end = piece->style->format == COPY_CSV ? find_csv_end(piece, start, &is_quoted)
                                                  : find_text_end(piece, start, &has_marker);
    *line = (Line){start, end, start};
    bool may_go_on =
        end == piece->length || (end + 1 == piece->length && piece->bytes[end] == '\r');
    if (may_go_on && !piece->is_last) {
        return true;
    }
    if (is_quoted) {
        piece_fail(piece, start, "unterminated CSV quoted field: %s",
                   excerpt_of(piece->bytes + start, end - start).text);
        return error_hint(&piece->failure, "close the quote, and write each one in a value as %c%c",
                          piece->style->escape, piece->style->quote);
    }
    if (has_marker && !line_is_marker(piece, *line)) {
        piece_fail(piece, start, "end-of-copy marker is not alone on its line");
        return error_hint(&piece->failure, "write a backslash in a value as \\\\");
    }
    line->next = end;
    return end == piece->length || take_ending(piece, line);
}

/* ---- Its fields ----------------------------------------------------------------------------- */

bool line_open(const Piece *piece, Line line, FieldCursor *cursor)
{
    char *room = arena_allocate(piece->arena, line.end - line.start + 1 + CELL_PADDING_BYTES);
    *cursor = (FieldCursor){piece->style, piece->bytes + line.start, piece->bytes + line.end, room};
    return room != NULL;
}

static int digit_value(char byte, int base)
{
    int value = is_digit(byte) ? byte - '0' : tolower((unsigned char)byte) - 'a' + 10;
    return isxdigit((unsigned char)byte) && value < base ? value : -1;
}

/* `*next` is just past a backslash, and before `end`. */
static char read_escape(const char **next, const char *end)
{
    const char *first = *next;
    bool is_hex = *first == 'x' && first + 1 < end && digit_value(first[1], 16) >= 0;
    if (!is_hex && digit_value(*first, 8) < 0) {
        const char *letter = *first == '\0' ? NULL : strchr(COPY_ESCAPE_LETTERS, *first);
        (*next)++;
        return *(letter != NULL ? &COPY_ESCAPED_BYTES[letter - COPY_ESCAPE_LETTERS] : first);
    }
    int base = is_hex ? 16 : 8;
    int value = 0;
    for (*next += is_hex; *next < end && *next < first + 3 && digit_value(**next, base) >= 0;
         (*next)++) {
        value = value * base + digit_value(**next, base);
    }
    return (char)value;
}

char *line_unescape(Cell written, char *plain)
{
    const char *end = written.bytes + written.length;
    for (const char *next = written.bytes; next < end;) {
        char byte = *next++;
        if (byte == '\\') {
            if (next == end || *next == '.') {
                return NULL;
            }
            byte = read_escape(&next, end);
        }
        *plain++ = byte;
    }
    return plain;
}

/* These two move the cursor to the field's end, and return the end of its plain form. */

static char *take_text(FieldCursor *cursor)
{
    const char *start = cursor->next;
    while (cursor->next < cursor->end && *cursor->next != cursor->style->delimiter) {
        if (*cursor->next == '\\' && cursor->next + 1 == cursor->end) {
            cursor->end--; /* the last byte of the data, which PostgreSQL drops */
        } else {
            cursor->next += *cursor->next == '\\' ? 2 : 1;
        }
    }
    return line_unescape((Cell){start, (uint32_t)(cursor->next - start), CELL_UNTYPED},
                         cursor->room);
}

static char *take_csv(FieldCursor *cursor, bool *has_quote)
{
    const CopyStyle *style = cursor->style;
    char *plain = cursor->room;
    bool is_quoted = false;
    const char *next = cursor->next;
    for (; next < cursor->end && (is_quoted || *next != style->delimiter); next++) {
        if (is_quoted && *next == style->escape && next + 1 < cursor->end &&
            (next[1] == style->quote || next[1] == style->escape)) {
            *plain++ = *++next;
        } else if (*next == style->quote) {
            is_quoted = !is_quoted;
            *has_quote = true;
        } else {
            *plain++ = *next;
        }
    }
    cursor->next = next;
    return plain;
}

LineField line_take_field(FieldCursor *cursor)
{
    LineField field = {0};
    const char *start = cursor->next;
    char *end =
        cursor->style->format == COPY_CSV ? take_csv(cursor, &field.is_quoted) : take_text(cursor);
    field.written = (Cell){start, (uint32_t)(cursor->next - start), CELL_UNTYPED};
    field.plain = (Cell){cursor->room, (uint32_t)(end - cursor->room), CELL_UNTYPED};
    memset(end, 0, CELL_PADDING_BYTES);
    cursor->room = end + 1;
    cursor->next = cursor->next == cursor->end ? NULL : cursor->next + 1;
    return field;
}

Cell line_field_value(const CopyStyle *style, size_t column, const LineField *field)
{
    bool is_null = false;
    if (column < style->column_count) {
        const CopyColumn *rules = &style->columns[column];
        is_null = field->is_quoted
                      ? rules->forces_null && cell_is(field->plain, style->null_text)
                      : !rules->forces_not_null && cell_is(field->written, style->null_text);
    }
    return is_null ? (Cell){field->plain.bytes, 0, CELL_NULL} : field->plain;
}
