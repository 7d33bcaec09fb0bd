#include "format/csv_trial.h"

void csv_try_separator(CsvTrial *trial, Lines lines, char separator)
{
    *trial = (CsvTrial){.lines = lines, .separator = separator};
    for (size_t start = 0; start < lines.length && trial->count < CSV_TRIAL_RECORDS;) {
        CsvRecord record = csv_record_read(lines, start, separator, NULL, 0);
        if (!csv_line_is_blank(lines.bytes + start, '\n') || trial->count > 0) {
            trial->starts[trial->count] = start;
            trial->records[trial->count++] = record;
        }
        start = record.next;
    }
}

/* Above all a separator must split the first record; then as many others as it can alike. */
static size_t score_of(const CsvTrial *trial, size_t declared_width)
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

bool csv_choose_separator(CsvTrial *best, Lines lines, char given, size_t declared_width)
{
    csv_try_separator(best, lines, given != '\0' ? given : ',');
    bool is_whole = !best->records[0].may_continue;
    size_t best_score = 0;
    for (const char *separator = CSV_SEPARATORS; given == '\0' && *separator != '\0'; separator++) {
        CsvTrial trial;
        csv_try_separator(&trial, lines, *separator);
        is_whole = is_whole && !trial.records[0].may_continue;
        size_t score = score_of(&trial, declared_width);
        if (score > best_score) {
            *best = trial;
            best_score = score;
        }
    }
    return is_whole;
}

Cell *csv_trial_cells(const CsvTrial *trial, size_t index, size_t width, Arena *arena)
{
    Lines lines = trial->lines;
    size_t start = trial->starts[index];
    uint32_t *ends = arena_allocate(arena, width * sizeof *ends);
    Cell *cells = arena_allocate(arena, width * sizeof *cells);
    if (ends == NULL || cells == NULL) {
        return NULL;
    }
    csv_record_read(lines, start, trial->separator, ends, width);
    for (size_t i = 0; i < width; i++) {
        cells[i] = csv_written_cell(lines.bytes, (uint32_t)start, ends[i], i + 1 == width);
        if (lines.bytes[start] == '"' && !csv_unquote(&cells[i], arena)) {
            return NULL;
        }
        start = ends[i] + 1;
    }
    return cells;
}
