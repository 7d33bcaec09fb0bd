#include "format/csv_layout.h"

#include "format/csv_header.h"
#include "format/csv_title.h"
#include "format/records.h"

/* The first record, and those after it that are as wide. */
static bool read_sample(CsvSample *sample, const CsvTrial *trial, Arena *arena)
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
        Cell *row = csv_trial_cells(trial, i, sample->width, arena);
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
    return error_hint(
        error,
        "%s; if it is not a header, declaring the columns WITH (header = false) lets reading go on",
        report.cure);
}

static bool refuse_width(const char *file, size_t width, Error *error)
{
    error_set(error, SQLSTATE_LIMIT_EXCEEDED, "\"%s\" has %zu columns, and the limit is %d", file,
              width, RECORD_MAX_FIELDS);
    return error_hint(error, "keep only the columns that are needed, for example with cut");
}

static bool settle_header(const CsvTrial *trial, HeaderChoice choice, FieldList declared,
                          Arena *arena, Layout *layout)
{
    CsvSample sample;
    if (!read_sample(&sample, trial, arena)) {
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

static bool read_columns(const char *file, const CsvTrial *trial, HeaderChoice choice,
                         FieldList declared, Arena *arena, Layout *layout, Error *error)
{
    const CsvRecord *first = &trial->records[0];
    if (first->fault == FAULT_NONE && first->field_count <= RECORD_MAX_FIELDS) {
        return settle_header(trial, choice, declared, arena, layout);
    }
    if (choice == HEADER_ABSENT && declared.count > 0) {
        layout->column_count = field_list_positions(declared);
        return csv_name_columns(layout, NULL, arena);
    }
    return first->fault != FAULT_NONE ? refuse_broken_start(file, trial->lines, first, error)
                                      : refuse_width(file, first->field_count, error);
}

Detection csv_layout_detect(const Head *head, Lines lines, const FormatOptions *options,
                            FieldList declared, Arena *arena, Layout *layout, Error *error)
{
    CsvTrial trial;
    bool is_whole =
        csv_choose_separator(&trial, lines, options->separator, field_list_positions(declared));
    if (!is_whole && !head->is_complete && head->length < RECORD_MAX_BYTES) {
        return DETECTION_NEEDS_MORE;
    }
    bool is_guessing = options->header == HEADER_DETECT && declared.count == 0;
    if (is_guessing && !csv_refuse_title(head->file, &trial, arena, error)) {
        return DETECTION_FAILED;
    }
    layout->separator = trial.separator;
    layout->null_text = options->null_text;
    if (!read_columns(head->file, &trial, options->header, declared, arena, layout, error)) {
        return DETECTION_FAILED;
    }
    if (layout->has_header) {
        layout->start += trial.records[0].next;
        layout->start_lines = count_byte(lines.bytes, trial.records[0].next, '\n');
    }
    return DETECTION_DONE;
}
