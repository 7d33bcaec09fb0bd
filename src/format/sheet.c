#include "format/sheet.h"

#include "format/access_log.h"
#include "format/csv_header.h"
#include "format/csv_record.h"
#include "format/line_pattern.h"
#include "format/spelling.h"

static const char *const TOTAL_WORDS[] = {
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "gesamtsumme",
    "gesamtergebnis",
    "totale",
    "totaal",
    "somme",
    "total general",
    "total g\xC3\xA9n\xC3\xA9ral",
};

static const Flaw TOTALS = {
    "the last row seems to hold the totals of the others, and is left out",
    "say what it is: --with totals=skip or --with totals=keep (in CREATE, WITH (totals = 'skip'))",
};

/* ---- A row of totals ------------------------------------------------------------------------ */

static bool is_total_word(Cell cell)
{
    cell.length -= cell.bytes[cell.length - 1] == ':';
    for (size_t i = 0; i < sizeof TOTAL_WORDS / sizeof *TOTAL_WORDS; i++) {
        if (cell.length == strlen(TOTAL_WORDS[i]) && cell.bytes[0] <= 'Z' &&
            strncasecmp(cell.bytes, TOTAL_WORDS[i], cell.length) == 0) {
            return true;
        }
    }
    return false;
}

/* It starts with such a word, capitalised, and has nothing else but numbers. */
static bool find_totals(const CsvIndex *index, size_t row, Arena *arena, bool *is_totals)
{
    const uint32_t *bounds = index->bounds + index->firsts[row];
    size_t width = index->layout->column_count;
    size_t filled_count = 0;
    *is_totals = true;
    for (size_t i = 0; *is_totals && i < width; i++) {
        Cell cell =
            csv_written_cell(index->lines.bytes, bounds[i] + 1, bounds[i + 1], i + 1 == width);
        if (cell.length > 0 && cell.bytes[0] == '"' && !csv_unquote(&cell, arena)) {
            return false;
        }
        cell = cell_trimmed(cell);
        if (cell.length > 0) {
            *is_totals = filled_count++ == 0 ? is_total_word(cell) : csv_looks_like_data(cell);
        }
    }
    *is_totals = *is_totals && filled_count > 1;
    return true;
}

static bool skip_totals(CsvIndex *index, Arena *arena, Records *records)
{
    size_t kept_count = 0;
    for (size_t row = 0; row < records->count; row++) {
        bool is_totals = false;
        if (records_fault(records, row) == NULL && !find_totals(index, row, arena, &is_totals)) {
            return false;
        }
        if (records->faults != NULL) {
            records->faults[kept_count] = records->faults[row];
        }
        index->firsts[kept_count] = index->firsts[row];
        records->spans[kept_count] = records->spans[row];
        kept_count += !is_totals;
    }
    for (size_t row = kept_count; records->faults != NULL && row < records->count; row++) {
        records->faults[row] = NULL;
    }
    records->count = kept_count;
    return true;
}

/*
 * Unasked, only a file's last row is suspect. A pipe does not say which that is, so there it stays.
 */
static bool leave_out_totals(CsvIndex *index, bool ends_file, Arena *arena, Records *records)
{
    RowPolicy policy = index->layout->options.totals;
    if (policy == ROWS_SKIPPED) {
        return skip_totals(index, arena, records);
    }
    if (policy == ROWS_KEPT || !index->layout->has_header || records->count == 0 ||
        records_fault(records, records->count - 1) != NULL) {
        return true;
    }
    if (!find_totals(index, records->count - 1, arena, &records->ends_in_totals)) {
        return false;
    }
    return !records->ends_in_totals || !ends_file ||
           records_reject(records, records->count - 1,
                          &(Fault){.kind = FAULT_FLAW, .flaw = &TOTALS}, arena);
}

/* ---- A record on each line ------------------------------------------------------------------ */

static bool is_ascii(Lines lines)
{
    unsigned char highest = 0;
    for (size_t i = 0; i < lines.length; i++) {
        unsigned char below = (unsigned char)(lines.bytes[i] - 1);
        highest = below > highest ? below : highest;
    }
    return highest < 0x7F;
}

static bool split_lines(Sheet *sheet, Lines lines, LineMatcher *matcher, Arena *arena,
                        Records *records)
{
    const Layout *layout = sheet->layout;
    bool keeps_blank_lines = layout->format == FORMAT_LINES && layout->options.pattern == NULL;
    for (size_t start = 0, next; start < lines.length; start = next) {
        Cell line = rest_of_line(lines, start);
        next = start + line.length + 1 + (line.bytes[line.length] == '\r');
        if (!keeps_blank_lines && csv_line_is_blank(line.bytes, '\n')) {
            continue;
        }
        size_t row = records->count++;
        records->spans[row] = (Span){(uint32_t)start, (uint32_t)next - 1};
        Cell *cells = sheet->cells + row * layout->column_count;
        const Flaw *flaw = NULL;
        bool is_done = layout->format == FORMAT_LINES
                           ? line_matcher_split(matcher, line, arena, cells, &flaw)
                           : access_log_split(line, arena, cells, &flaw);
        if (!is_done ||
            (flaw != NULL &&
             !records_reject(records, row, &(Fault){.kind = FAULT_FLAW, .flaw = flaw}, arena))) {
            return false;
        }
    }
    return true;
}

bool sheet_split(Sheet *sheet, const Layout *layout, Passage passage, Arena *arena,
                 Records *records)
{
    Lines lines = passage.lines;
    sheet->layout = layout;
    if (layout->format == FORMAT_CSV) {
        return csv_split(layout, lines, arena, records, &sheet->csv) &&
               leave_out_totals(&sheet->csv, passage.ends_file, arena, records);
    }
    size_t line_count = count_byte(lines.bytes, lines.length, '\n');
    sheet->cells = arena_allocate(arena, line_count * layout->column_count * sizeof(Cell));
    LineMatcher matcher;
    if (sheet->cells == NULL || !records_init(records, line_count, is_ascii(lines), arena) ||
        !line_matcher_init(&matcher, layout->options.pattern, arena->memory)) {
        return false;
    }
    matcher.is_ascii = records->is_ascii;
    bool is_done = split_lines(sheet, lines, &matcher, arena, records);
    line_matcher_release(&matcher);
    return is_done;
}

bool sheet_column_cells(const Sheet *sheet, const Records *records, size_t column, Arena *arena,
                        Cell *cells)
{
    const Layout *layout = sheet->layout;
    if (layout->format == FORMAT_CSV) {
        return csv_column_cells(&sheet->csv, records, column, arena, cells);
    }
    for (size_t row = 0; row < records->count; row++) {
        cells[row] = records_fault(records, row) != NULL
                         ? cell_null()
                         : sheet->cells[row * layout->column_count + column];
    }
    cells_blank_out(cells, records->count, layout->options.null_text);
    return true;
}
