#include "format/csv_layout.h"

#include "format/csv_header.h"
#include "format/csv_record.h"
#include "format/records.h"

enum {
    RECORDS_TO_JUDGE = 32,
};

/* When several fit equally well the earliest wins, as the least likely to be there by chance. */
static const char SEPARATORS[] = "\t;|,";

/* The first few records, as one separator splits them. */
typedef struct Trial {
    char separator;
    size_t count;
    size_t starts[RECORDS_TO_JUDGE];
    CsvRecord records[RECORDS_TO_JUDGE];
} Trial;

static void try_separator(Trial *trial, Lines lines, char separator)
{
    trial->separator = separator;
    trial->count = 0;
    for (size_t start = 0; start < lines.length && trial->count < RECORDS_TO_JUDGE;) {
        CsvRecord record = csv_record_read(lines, start, separator, NULL, 0);
        if (!csv_line_is_blank(lines.bytes + start, '\n') || trial->count > 0) {
            trial->starts[trial->count] = start;
            trial->records[trial->count++] = record;
        }
        start = record.next;
    }
}

/* Above all a separator must split the first record; then as many others as it can alike. */
static size_t score_of(const Trial *trial, size_t declared_width)
{
    size_t width = trial->records[0].field_count;
    if (width < 2) {
        return 0;
    }
    size_t alike_count = 0;
    for (size_t i = 0; i < trial->count; i++) {
        alike_count += trial->records[i].field_count == width;
    }
    return alike_count * 2 + (width == declared_width);
}

/* False if a quoted field of the first record may go on beyond the lines. */
static bool choose_separator(Trial *best, Lines lines, char given, size_t declared_width)
{
    try_separator(best, lines, given != '\0' ? given : ',');
    bool is_whole = !best->records[0].may_continue;
    size_t best_score = 0;
    for (const char *separator = SEPARATORS; given == '\0' && *separator != '\0'; separator++) {
        Trial trial;
        try_separator(&trial, lines, *separator);
        is_whole = is_whole && !trial.records[0].may_continue;
        size_t score = score_of(&trial, declared_width);
        if (score > best_score) {
            *best = trial;
            best_score = score;
        }
    }
    return is_whole;
}

static Cell *read_cells(Lines lines, size_t start, char separator, size_t width, Arena *arena)
{
    uint32_t *ends = arena_allocate(arena, width * sizeof *ends);
    Cell *cells = arena_allocate(arena, width * sizeof *cells);
    if (ends == NULL || cells == NULL) {
        return NULL;
    }
    csv_record_read(lines, start, separator, ends, width);
    for (size_t i = 0; i < width; i++) {
        cells[i] = csv_written_cell(lines.bytes, (uint32_t)start, ends[i]);
        if (lines.bytes[start] == '"' && !csv_unquote(&cells[i], arena)) {
            return NULL;
        }
        start = ends[i] + 1;
    }
    return cells;
}

/* The first record, and those after it that are as wide. */
static bool read_sample(CsvSample *sample, const Trial *trial, Lines lines, Arena *arena)
{
    *sample = (CsvSample){.width = trial->records[0].field_count};
    sample->rows = arena_allocate(arena, trial->count * sizeof *sample->rows);
    if (sample->rows == NULL) {
        return false;
    }
    for (size_t i = 0; i < trial->count; i++) {
        if (trial->records[i].field_count != sample->width) {
            continue;
        }
        Cell *row = read_cells(lines, trial->starts[i], trial->separator, sample->width, arena);
        if (row == NULL) {
            return false;
        }
        sample->rows[sample->row_count++] = row;
    }
    return true;
}

static bool refuse_broken_start(const char *file, Lines lines, const CsvRecord *first, Error *error)
{
    Fault fault = {.kind = first->fault, .text = rest_of_line(lines, first->quote)};
    FaultReport report;
    fault_report(&fault, &report);
    error_set(error, SQLSTATE_BAD_FILE_FORMAT, "the first record of \"%s\" is malformed: %s", file,
              report.cause);
    return error_hint(error, "%s", report.cure);
}

static bool refuse_width(const char *file, size_t width, Error *error)
{
    error_set(error, SQLSTATE_LIMIT_EXCEEDED, "\"%s\" has %zu columns, and the limit is %d", file,
              width, RECORD_MAX_FIELDS);
    return error_hint(error, "keep only the columns that are needed, for example with cut");
}

static bool settle_header(const Trial *trial, Lines lines, HeaderChoice choice, FieldList declared,
                          Arena *arena, Layout *layout)
{
    CsvSample sample;
    if (!read_sample(&sample, trial, lines, arena)) {
        return false;
    }
    layout->column_count = sample.width;
    if (choice != HEADER_ABSENT && !csv_name_columns(layout, sample.rows[0], arena)) {
        return false;
    }
    layout->has_header = choice == HEADER_DETECT ? csv_starts_with_header(&sample, layout, declared)
                                                 : choice == HEADER_PRESENT;
    if (layout->has_header) {
        return true;
    }
    if (declared.count > 0) {
        layout->column_count = field_list_positions(declared);
    }
    return csv_name_columns(layout, NULL, arena);
}

static bool read_columns(const char *file, const Trial *trial, Lines lines, HeaderChoice choice,
                         FieldList declared, Arena *arena, Layout *layout, Error *error)
{
    const CsvRecord *first = &trial->records[0];
    if (first->fault == FAULT_NONE && first->field_count <= RECORD_MAX_FIELDS) {
        return settle_header(trial, lines, choice, declared, arena, layout);
    }
    if (choice == HEADER_ABSENT && declared.count > 0) {
        layout->column_count = field_list_positions(declared);
        return csv_name_columns(layout, NULL, arena);
    }
    return first->fault != FAULT_NONE ? refuse_broken_start(file, lines, first, error)
                                      : refuse_width(file, first->field_count, error);
}

Detection csv_layout_detect(const Head *head, Lines lines, const FormatOptions *options,
                            FieldList declared, Arena *arena, Layout *layout, Error *error)
{
    Trial trial;
    bool is_whole =
        choose_separator(&trial, lines, options->separator, field_list_positions(declared));
    if (!is_whole && !head->is_complete && head->length < RECORD_MAX_BYTES) {
        return DETECTION_NEEDS_MORE;
    }
    layout->separator = trial.separator;
    layout->null_text = options->null_text;
    if (!read_columns(head->file, &trial, lines, options->header, declared, arena, layout, error)) {
        return DETECTION_FAILED;
    }
    if (layout->has_header) {
        layout->start += trial.records[0].next;
        layout->start_lines = count_byte(lines.bytes, trial.records[0].next, '\n');
    }
    return DETECTION_DONE;
}
