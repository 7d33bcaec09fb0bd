#include "format/csv_layout.h"

#include "format/csv_header.h"
#include "format/csv_title.h"
#include "format/records.h"
#include "format/spelling.h"
#include "format/western.h"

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

/* Names the columns by a record, in UTF-8 whatever the file is in. */
static bool name_by_header(Layout *layout, Cell header, Arena *arena)
{
    char *copy = arena_allocate_zeroed(arena, header.length + TEXT_PADDING_BYTES, 1);
    if (copy == NULL) {
        return false;
    }
    Lines lines = {memcpy(copy, header.bytes, header.length), header.length};
    if (layout->may_be_western && !western_recode(lines, arena, &lines)) {
        return false;
    }
    CsvTrial trial;
    csv_try_separator(&trial, lines, layout->separator);
    layout->header = (Cell){copy, header.length, CELL_UNTYPED};
    layout->has_western_header = lines.bytes != copy;
    layout->column_count = trial.records[0].field_count;
    Cell *cells = csv_trial_cells(&trial, 0, layout->column_count, arena);
    return cells != NULL && csv_name_columns(layout, cells, arena);
}

static Cell text_of_record(const CsvTrial *trial, size_t index)
{
    size_t start = trial->starts[index];
    return (Cell){trial->lines.bytes + start, (uint32_t)(trial->records[index].next - start),
                  CELL_UNTYPED};
}

static bool ends_in_separator(const CsvTrial *trial, size_t index)
{
    Cell text = text_of_record(trial, index);
    size_t length = text.length - 1 - (text.length > 1 && text.bytes[text.length - 2] == '\r');
    return length > 0 && text.bytes[length - 1] == trial->separator;
}

/* Some programs write a separator after each field, in the header, in the rows or in both. */
static void find_closing_separator(const CsvTrial *trial, Layout *layout)
{
    bool header_has_one = ends_in_separator(trial, 0);
    size_t width = layout->column_count - header_has_one;
    size_t closed_count = 0;
    for (size_t i = 1; i < trial->count; i++) {
        size_t field_count = trial->records[i].field_count;
        bool is_closed = field_count == width + 1 && ends_in_separator(trial, i);
        if (header_has_one ? field_count > width && !is_closed : field_count == width) {
            return;
        }
        closed_count += is_closed;
    }
    layout->has_closing_separator = header_has_one || closed_count > 1;
    layout->column_count = width;
}

static void pass_records(const CsvTrial *trial, size_t count, Layout *layout)
{
    size_t length = trial->records[count - 1].next;
    layout->start += length;
    layout->start_lines += count_byte(trial->lines.bytes, length, '\n');
}

/* `a_b` in a query could be meant for either of `a b` and `a_b`. */
static bool remark_on_twins(const char *file, const CsvSample *sample, Arena *arena, Layout *layout)
{
    for (size_t i = 0; i < sample->width; i++) {
        Cell cell = cell_trimmed(sample->rows[0][i]);
        const char *name = layout->names[i];
        if (cell.length > 0 && !layout->has_western_header && strlen(name) > cell.length &&
            memcmp(name, cell.bytes, cell.length) == 0) {
            return layout_remark(layout,
                                 arena_format(arena,
                                              "a name in the header of \"%s\" matches an earlier "
                                              "one, so its column is called \"%s\"",
                                              file, name),
                                 "names match in any case, and a space matches _");
        }
    }
    return true;
}

static bool pass_header(const char *file, const CsvTrial *trial, const CsvSample *sample,
                        FieldList declared, Arena *arena, Layout *layout)
{
    Choice units = layout->options.units;
    bool is_guessed = units == CHOICE_DETECT && !field_list_is_declared(declared) &&
                      trial->count > 1 && trial->records[1].field_count == sample->width &&
                      csv_has_units(sample);
    layout->has_guessed_units = is_guessed;
    find_closing_separator(trial, layout);
    pass_records(trial, 1 + (is_guessed || (units == CHOICE_YES && trial->count > 1)), layout);
    if (declared.count == 0 && !remark_on_twins(file, sample, arena, layout)) {
        return false;
    }
    return !is_guessed ||
           layout_remark(layout,
                         arena_format(arena, "line %zu of \"%s\" is skipped as a row of units",
                                      layout->start_lines, file),
                         "--with units=false, or WITH (units = false), reads it as data");
}

static bool name_without_header(FieldList declared, Arena *arena, Layout *layout)
{
    Cell earlier = layout->options.earlier_header;
    layout->has_header = earlier.length > 0;
    layout->has_earlier_header = layout->has_header;
    if (layout->has_header) {
        return name_by_header(layout, earlier, arena);
    }
    layout->header = (Cell){0};
    if (declared.count > 0) {
        layout->column_count = field_list_positions(declared);
    }
    return csv_name_columns(layout, NULL, arena);
}

/* Where a wrong guess would gain a row, or lose one. */
static bool remark_on_first_row(const char *file, const CsvSample *sample, Arena *arena,
                                Layout *layout)
{
    const Cell *row = sample->rows[0];
    bool has_word = false;
    for (size_t i = 0; i < sample->width; i++) {
        has_word |= !csv_looks_like_data(row[i]);
    }
    if (!layout->has_header && has_word && layout->options.earlier_header.length == 0) {
        return layout_remark(
            layout,
            arena_format(
                arena,
                "the first row of \"%s\" is read as data, so its columns are column1 and so on",
                file),
            "--with header=true, or WITH (header = true), takes it for their names");
    }
    bool is_sentence = sample->width == 1 && count_byte(row->bytes, row->length, ' ') > 2;
    return !layout->has_header || !is_sentence ||
           layout_remark(
               layout,
               arena_format(arena, "\"%s\" is read as one column, which its first line names",
                            file),
               "--with format=lines reads every line; regex=... or delimiter=' ' splits them");
}

static bool settle_header(const char *file, const CsvTrial *trial, FieldList declared, Arena *arena,
                          Layout *layout)
{
    Choice choice = layout->options.header;
    CsvSample sample;
    if (!read_sample(&sample, trial, arena) ||
        !name_by_header(layout, text_of_record(trial, 0), arena)) {
        return false;
    }
    layout->has_header = choice == CHOICE_DETECT ? csv_starts_with_header(&sample, layout, declared)
                                                 : choice == CHOICE_YES;
    bool is_guessed = choice == CHOICE_DETECT && declared.count == 0;
    return (!is_guessed || remark_on_first_row(file, &sample, arena, layout)) &&
           (layout->has_header ? pass_header(file, trial, &sample, declared, arena, layout)
                               : name_without_header(declared, arena, layout));
}

static bool read_columns(const char *file, const CsvTrial *trial, FieldList declared, Arena *arena,
                         Layout *layout, Error *error)
{
    const CsvRecord *first = &trial->records[0];
    if (first->fault == FAULT_NONE && first->field_count <= RECORD_MAX_FIELDS) {
        return settle_header(file, trial, declared, arena, layout);
    }
    if (layout->options.header == CHOICE_NO && declared.count > 0) {
        return name_without_header(declared, arena, layout);
    }
    return first->fault != FAULT_NONE ? refuse_broken_start(file, trial->lines, first, error)
                                      : refuse_width(file, first->field_count, error);
}

/* Excel takes a first line such as `sep=;` for the separator. */
static Lines pass_separator_line(Lines lines, Layout *layout)
{
    Cell line = rest_of_line(lines, 0);
    size_t quote_length = line.bytes[0] == '"';
    size_t next = lines_next(lines, 0);
    if (line.length != sizeof "sep=;" - 1 + 2 * quote_length ||
        strncasecmp(line.bytes + quote_length, "sep=", 4) != 0 ||
        (signed char)line.bytes[quote_length + 4] <= 0) {
        return lines;
    }
    if (layout->options.separator == '\0') {
        layout->options.separator = line.bytes[quote_length + 4];
    }
    layout->start += next;
    layout->start_lines++;
    return lines_from(lines, next);
}

static bool pass_title(const char *file, CsvTrial *trial, FieldList declared, Arena *arena,
                       Layout *layout)
{
    const FormatOptions *options = &layout->options;
    size_t start = 0;
    if (options->has_skip || (options->header == CHOICE_NO && field_list_is_declared(declared))) {
        return true;
    }
    if (!csv_find_title(trial, options->separator != '\0',
                        field_list_is_declared(declared) ? declared : (FieldList){0}, arena,
                        &start)) {
        return false;
    }
    if (start == 0) {
        return true;
    }
    layout->start += start;
    layout->start_lines += count_byte(trial->lines.bytes, start, '\n');
    csv_choose_separator(trial, lines_from(trial->lines, start), options->separator,
                         field_list_positions(declared));
    return layout_remark(layout,
                         arena_format(arena, "\"%s\" is read from line %zu on, under its title",
                                      file, layout->start_lines + 1),
                         "--with skip=N, or WITH (skip = N), says how many lines to skip");
}

/* As in `id, name`: a space follows every separator of the first two records. */
static bool is_padded(const CsvTrial *trial)
{
    bool is_spaced = trial->records[0].field_count > 1 && trial->separator != ' ';
    for (size_t index = 0; is_spaced && index < trial->count && index < 2; index++) {
        Cell text = text_of_record(trial, index);
        bool is_in_quotes = false;
        for (size_t i = 0; is_spaced && i < text.length; i++) {
            is_in_quotes ^= text.bytes[i] == '"';
            is_spaced = is_in_quotes || text.bytes[i] != trial->separator ||
                        text.bytes[i + 1] == ' ' || (i > 0 && text.bytes[i - 1] == ' ');
        }
    }
    return is_spaced;
}

/* Under a lone name, 1,5 is a number. */
static bool is_one_column_of_numbers(const CsvTrial *trial)
{
    bool has_comma = false;
    for (size_t i = 1; trial->records[0].field_count == 1 && i < trial->count; i++) {
        Cell line = rest_of_line(trial->lines, trial->starts[i]);
        Respelling room;
        if (!is_common_null(line) && respell_number(line, DECIMAL_COMMA, &room).length == 0) {
            return false;
        }
        has_comma |= trial->records[i].field_count > 1;
    }
    return has_comma && trial->count > 2;
}

Detection csv_layout_detect(const Head *head, Lines lines, FieldList declared, Arena *arena,
                            Layout *layout, Error *error)
{
    const FormatOptions *options = &layout->options;
    lines = pass_separator_line(lines, layout);
    CsvTrial trial;
    bool is_whole =
        csv_choose_separator(&trial, lines, options->separator, field_list_positions(declared));
    bool may_grow = !head->is_complete && head->length < RECORD_MAX_BYTES;
    if (may_grow && (!is_whole || trial.count < 1 + (options->units == CHOICE_YES))) {
        return DETECTION_NEEDS_MORE;
    }
    if (trial.count == 0) {
        return DETECTION_EMPTY;
    }
    if (!pass_title(head->file, &trial, declared, arena, layout)) {
        return DETECTION_FAILED;
    }
    if (options->separator == '\0' && field_list_positions(declared) <= 1 &&
        is_one_column_of_numbers(&trial)) {
        csv_try_separator(&trial, trial.lines, ';');
    }
    layout->separator = trial.separator;
    if (head->unwrapped != WRAPPING_PADDING &&
        (options->trim == CHOICE_DETECT ? is_padded(&trial) : options->trim == CHOICE_YES)) {
        layout->wrapping = (Wrapping){WRAPPING_PADDING, .separator = trial.separator};
        return DETECTION_WRAPPED;
    }
    return read_columns(head->file, &trial, declared, arena, layout, error) ? DETECTION_DONE
                                                                            : DETECTION_FAILED;
}
