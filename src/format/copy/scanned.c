#include "format/copy/scanned.h"

#include "format/copy/line.h"
#include "format/csv_record.h"

enum {
    LONGEST_SCANNED_BYTES = 1 << 20, /* any byte could end a field, and each end takes four */
};

typedef struct Scanned {
    Piece *piece;
    Lines lines;
    CsvScan scan;
    uint32_t *bounds;       /* the byte before the first field, and the one after each */
    size_t backslash_count; /* in the text format, of those that are in no NULL */
    bool is_unsure;
} Scanned;

/* A cell may not be followed by what could continue a number. */
static bool suits(const Piece *piece)
{
    const CopyStyle *style = piece->style;
    LineEnding ending = piece->reader->ending;
    return piece->length <= LONGEST_SCANNED_BYTES &&
           (ending == ENDING_LINE_FEED || ending == ENDING_BOTH) && !is_digit(style->delimiter) &&
           style->delimiter != '.' &&
           (style->format == COPY_TEXT || (style->quote == '"' && style->escape == '"'));
}

static Lines whole_lines(const Piece *piece)
{
    const char *last = memrchr(piece->bytes, '\n', piece->length);
    Lines lines = {piece->bytes, last == NULL ? 0 : (size_t)(last - piece->bytes) + 1};
    if (piece->style->format == COPY_CSV && memchr(lines.bytes, '"', lines.length) != NULL) {
        lines.length = scan_csv_cut(piece->reader->scan_level, lines, piece->style->delimiter);
    }
    return lines;
}

/* Whether each line has all its fields and the right ending, and no other return is among them. */
static bool find_spans(const Scanned *scanned, Span *spans)
{
    const CopyReader *reader = scanned->piece->reader;
    const char *bytes = scanned->lines.bytes;
    size_t width = reader->field_count;
    size_t count = scanned->scan.record_count;
    bool has_returns = reader->ending == ENDING_BOTH;
    if (scanned->scan.is_irregular || scanned->scan.field_count != count * width ||
        (has_returns ? count_byte(bytes, scanned->lines.length, '\r') != count
                     : memchr(bytes, '\r', scanned->lines.length) != NULL)) {
        return false;
    }
    for (size_t row = 0; row < count; row++) {
        Span span = {scanned->bounds[row * width] + 1, scanned->bounds[(row + 1) * width]};
        if (bytes[span.end] != '\n' ||
            (has_returns && (span.end == span.start || bytes[span.end - 1] != '\r')) ||
            (bytes[span.start] == '\\' && bytes[span.start + 1] == '.')) {
            return false;
        }
        spans[row] = span;
    }
    return true;
}

static void cut_cells(Scanned *scanned, size_t field, bool finds_nulls, Cell *restrict cells)
{
    const CopyReader *reader = scanned->piece->reader;
    const char *bytes = scanned->lines.bytes;
    const char *null_text = reader->style->null_text;
    size_t null_length = finds_nulls ? strlen(null_text) : SIZE_MAX;
    size_t width = reader->field_count;
    uint32_t return_length = field + 1 == width && reader->ending == ENDING_BOTH;
    const uint32_t *bounds = scanned->bounds + field;
    size_t count = scanned->scan.record_count;
    size_t null_count = 0;
    for (size_t row = 0; row < count; row++, bounds += width) {
        uint32_t start = bounds[0] + 1;
        Cell cell = {bytes + start, bounds[1] - start - return_length, CELL_UNTYPED};
        if (cell.length == null_length &&
            (null_length == 0 ||
             (cell.bytes[0] == null_text[0] && memcmp(cell.bytes, null_text, null_length) == 0))) {
            cell = (Cell){cell.bytes, 0, CELL_NULL};
            null_count++;
        }
        cells[row] = cell;
    }
    if (scanned->backslash_count > 0 && finds_nulls) {
        scanned->backslash_count -= null_count * count_byte(null_text, null_length, '\\');
    }
}

static bool unquote_cells(const Scanned *scanned, bool forces_null, Cell *cells)
{
    const Piece *piece = scanned->piece;
    for (Cell *cell = cells; cell < cells + scanned->scan.record_count; cell++) {
        if (cell->length == 0 || cell->bytes[0] != '"') {
            continue;
        }
        if (!csv_unquote(cell, piece->arena)) {
            return false;
        }
        bool is_null = forces_null && cell_is(*cell, piece->style->null_text);
        *cell = (Cell){cell->bytes, is_null ? 0 : cell->length, is_null ? CELL_NULL : CELL_UNTYPED};
    }
    return true;
}

/* An escape can stand for any byte, so the text is no longer known to be ASCII. */
static bool unescape_cells(Scanned *scanned, Cell *cells)
{
    for (Cell *cell = cells; cell < cells + scanned->scan.record_count; cell++) {
        if (memchr(cell->bytes, '\\', cell->length) == NULL) {
            continue;
        }
        char *plain = arena_allocate(scanned->piece->arena, cell->length + CELL_PADDING_BYTES);
        if (plain == NULL) {
            return false;
        }
        char *end = line_unescape(*cell, plain);
        if (end == NULL) {
            scanned->is_unsure = true;
            return true;
        }
        memset(end, 0, CELL_PADDING_BYTES);
        *cell = (Cell){plain, (uint32_t)(end - plain), CELL_UNTYPED};
        scanned->scan.is_ascii = false;
    }
    return true;
}

static bool find_cells(Scanned *scanned)
{
    Piece *piece = scanned->piece;
    const CopyReader *reader = piece->reader;
    const CopyStyle *style = piece->style;
    bool is_done = true;
    for (size_t field = 0; is_done && field < reader->field_count; field++) {
        size_t column = reader->field_columns[field];
        if (column < style->column_count) {
            const CopyColumn *rules = &style->columns[column];
            Cell *cells = piece_cells(piece, column);
            cut_cells(scanned, field, !rules->forces_not_null, cells);
            is_done =
                !scanned->scan.has_quotes || unquote_cells(scanned, rules->forces_null, cells);
        }
    }
    for (size_t field = 0; is_done && scanned->backslash_count > 0 && field < reader->field_count;
         field++) {
        size_t column = reader->field_columns[field];
        scanned->is_unsure |= column == style->column_count;
        is_done = scanned->is_unsure || unescape_cells(scanned, piece_cells(piece, column));
    }
    return is_done;
}

/* Only under a header of names can a column be without a field. */
static bool allocate_cells(Piece *piece, size_t row_count)
{
    size_t count = row_count * piece->style->column_count;
    piece->cells = piece->style->header == COPY_HEADER_NAMES
                       ? arena_allocate_zeroed(piece->arena, count, sizeof(Cell))
                       : arena_allocate(piece->arena, count * sizeof(Cell));
    return piece->cells != NULL;
}

/* A NULL that ends in a backslash would hide that its delimiter is escaped. */
static void scan_lines(Scanned *scanned)
{
    const CopyStyle *style = scanned->piece->style;
    ScanLevel level = scanned->piece->reader->scan_level;
    Lines lines = scanned->lines;
    scanned->bounds[0] = UINT32_MAX;
    if (style->format == COPY_CSV) {
        scanned->scan = scan_csv(level, lines, style->delimiter, scanned->bounds + 1);
        return;
    }
    scanned->scan = scan_plain(level, lines, style->delimiter, scanned->bounds + 1);
    if (memchr(lines.bytes, '\\', lines.length) != NULL) {
        const char *last = strrchr(style->null_text, '\\');
        scanned->backslash_count = count_byte(lines.bytes, lines.length, '\\');
        scanned->is_unsure = last != NULL && (last[1] == '\0' || last[1] == '.');
    }
}

bool piece_split_scanned(Piece *piece)
{
    Scanned scanned = {piece, .lines = suits(piece) ? whole_lines(piece) : (Lines){0}};
    if (scanned.lines.length == 0) {
        return true;
    }
    size_t most_bounds = 1 + scanned.lines.length + SCAN_SPARE_ENDS;
    scanned.bounds = arena_allocate(piece->arena, most_bounds * sizeof *scanned.bounds);
    if (scanned.bounds == NULL) {
        return false;
    }
    scan_lines(&scanned);

    size_t count = scanned.scan.record_count;
    if (!records_init(&piece->records, count, false, piece->arena)) {
        return false;
    }
    if (scanned.is_unsure || !find_spans(&scanned, piece->records.spans)) {
        return true;
    }
    if (!allocate_cells(piece, count) || !find_cells(&scanned)) {
        return false;
    }
    if (!scanned.is_unsure) {
        piece->records.count = count;
        piece->records.is_ascii = scanned.scan.is_ascii;
        piece->used_bytes = scanned.lines.length;
    }
    return true;
}
