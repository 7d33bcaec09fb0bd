#include "format/csv_split.h"

#include "format/csv_record.h"

enum {
    LARGEST_UNCOUNTED_BYTES = 1 << 20,
};

/* Any byte could end a field. Only a huge record is worth a pass to find a closer bound. */
static size_t most_fields(Lines lines, char separator)
{
    if (lines.length <= LARGEST_UNCOUNTED_BYTES) {
        return lines.length;
    }
    return count_byte(lines.bytes, lines.length, separator) +
           count_byte(lines.bytes, lines.length, '\n');
}

/* A row of bare separators, or the header again, as in files that were joined with `cat`. */
static inline bool may_be_filler(const Layout *layout, const char *bytes, Span span)
{
    const char *record = bytes + span.start;
    Cell header = layout->header;
    return *record == '\xEF' ||
           (*record == layout->separator && (record[1] == *record || record[1] <= '\r')) ||
           (span.end + 1 - span.start == header.length && *record == *header.bytes &&
            memcmp(record, header.bytes, header.length) == 0);
}

static bool is_filler(const Layout *layout, const char *bytes, Span span, Records *records)
{
    if (!may_be_filler(layout, bytes, span)) {
        return false;
    }
    uint32_t start = span.start + (memcmp(bytes + span.start, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    if (span.end + 1 - start == layout->header.length &&
        memcmp(bytes + start, layout->header.bytes, layout->header.length) == 0) {
        records->has_headers |= layout->column_count > 1;
        return layout->column_count > 1;
    }
    const char *next = bytes + span.start;
    while (*next == layout->separator || *next == '\r') {
        next++;
    }
    bool is_empty = *next == '\n' && layout->options.empty_rows != ROWS_KEPT;
    records->has_empty_rows |= is_empty && layout->options.empty_rows == ROWS_REMARKED;
    return is_empty;
}

/*
 * If the totals are right and every nth field ends a line, each record has n fields. That takes
 * one look at the text for each record instead of one for each field.
 */
static bool add_uniform_records(CsvIndex *index, const CsvScan *scan, Records *records)
{
    const Layout layout = *index->layout;
    size_t width = layout.column_count;
    if (scan->field_count != scan->record_count * width) {
        return false;
    }
    const char *bytes = index->lines.bytes;
    const uint32_t *bounds = index->bounds;
    uint32_t *firsts = index->firsts;
    Span *spans = records->spans;
    for (size_t row = 0, first = 0; row < scan->record_count; row++, first += width) {
        Span span = {bounds[first] + 1, bounds[first + width]};
        if (bytes[span.end] != '\n' || may_be_filler(&layout, bytes, span)) {
            return false;
        }
        spans[row] = span;
        firsts[row] = (uint32_t)first;
    }
    records->count = scan->record_count;
    return true;
}

/* In a file of one column, a blank line is a NULL, and so has the right count. */
static bool add_record(CsvIndex *index, size_t first, size_t field_count, Arena *arena,
                       Records *records)
{
    const Layout *layout = index->layout;
    Span span = {index->bounds[first] + 1, index->bounds[first + field_count]};
    const char *bytes = index->lines.bytes;
    bool has_right_count =
        field_count == layout->column_count ||
        (layout->has_closing_separator && field_count == layout->column_count + 1 &&
         csv_written_cell(bytes, index->bounds[first + field_count - 1] + 1, span.end, true)
                 .length == 0);
    if ((!has_right_count && csv_line_is_blank(bytes + span.start, layout->separator)) ||
        is_filler(layout, bytes, span, records)) {
        return true;
    }
    size_t row = records->count++;
    records->spans[row] = span;
    index->firsts[row] = (uint32_t)first;
    if (has_right_count) {
        return true;
    }
    Fault fault = {
        .kind = FAULT_FIELD_COUNT,
        .found_count = field_count,
        .expected_count = layout->column_count,
    };
    return records_reject(records, row, &fault, arena);
}

static bool add_scanned_records(CsvIndex *index, const CsvScan *scan, Arena *arena,
                                Records *records)
{
    size_t first = 0;
    for (size_t next = 1; next <= scan->field_count; next++) {
        if (index->lines.bytes[index->bounds[next]] == '\n') {
            if (!add_record(index, first, next - first, arena, records)) {
                return false;
            }
            first = next;
        }
    }
    return true;
}

static bool add_broken_record(Lines lines, size_t start, const CsvRecord *record, Arena *arena,
                              Records *records)
{
    size_t row = records->count++;
    records->spans[row] = (Span){(uint32_t)start, (uint32_t)record->next - 1};
    Fault fault = {.kind = record->fault, .text = rest_of_line(lines, record->quote)};
    return records_reject(records, row, &fault, arena);
}

static bool add_records_by_grammar(CsvIndex *index, Arena *arena, Records *records)
{
    Lines lines = index->lines;
    size_t first = 0;
    for (size_t start = 0; start < lines.length;) {
        CsvRecord record = csv_record_read(lines, start, index->layout->separator,
                                           index->bounds + first + 1, SIZE_MAX);
        if (record.fault == FAULT_NONE) {
            if (!add_record(index, first, record.field_count, arena, records)) {
                return false;
            }
            first += record.field_count;
        } else {
            if (!add_broken_record(lines, start, &record, arena, records)) {
                return false;
            }
            index->bounds[++first] = (uint32_t)record.next - 1;
        }
        start = record.next;
    }
    return true;
}

bool csv_split(const Layout *layout, Lines lines, Arena *arena, Records *records, CsvIndex *index)
{
    size_t capacity = 1 + most_fields(lines, layout->separator) + SCAN_SPARE_ENDS;
    uint32_t *bounds = arena_allocate(arena, capacity * sizeof *bounds);
    if (bounds == NULL) {
        return false;
    }
    bounds[0] = UINT32_MAX;
    CsvScan scan = scan_csv(layout->scan_level, lines, layout->separator, bounds + 1);

    uint32_t *firsts = arena_allocate(arena, scan.line_count * sizeof *firsts);
    if (firsts == NULL || !records_init(records, scan.line_count, scan.is_ascii, arena)) {
        return false;
    }
    *index = (CsvIndex){layout, lines, bounds, firsts, scan.has_quotes};
    if (scan.is_irregular) {
        return add_records_by_grammar(index, arena, records);
    }
    return add_uniform_records(index, &scan, records) ||
           add_scanned_records(index, &scan, arena, records);
}

static void cut_written_cells(const CsvIndex *index, Records records, size_t column,
                              Cell *restrict cells)
{
    const char *bytes = index->lines.bytes;
    const uint32_t *bounds = index->bounds + column;
    const uint32_t *firsts = index->firsts;
    bool is_last = column + 1 == index->layout->column_count;
    for (size_t row = 0; row < records.count; row++) {
        if (records_fault(&records, row) != NULL) {
            cells[row] = (Cell){.bytes = bytes};
            continue;
        }
        const uint32_t *pair = bounds + firsts[row];
        cells[row] = csv_written_cell(bytes, pair[0] + 1, pair[1], is_last);
    }
}

static bool unquote_cells(Cell *cells, size_t count, Arena *arena)
{
    for (size_t row = 0; row < count; row++) {
        Cell *cell = &cells[row];
        if (cell->length > 0 && cell->bytes[0] == '"' && !csv_unquote(cell, arena)) {
            return false;
        }
    }
    return true;
}

bool csv_column_cells(const CsvIndex *index, const Records *records, size_t column, Arena *arena,
                      Cell *cells)
{
    cut_written_cells(index, *records, column, cells);
    cells_blank_out(cells, records->count, index->layout->options.null_text);
    return !index->has_quotes || unquote_cells(cells, records->count, arena);
}
