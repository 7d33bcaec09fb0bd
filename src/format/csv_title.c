#include "format/csv_title.h"

#include "format/csv_header.h"

typedef struct RowShape {
    size_t width;
    size_t filled_count;
    size_t data_count;
} RowShape;

static bool read_shape(const CsvTrial *trial, size_t index, Arena *arena, RowShape *shape)
{
    size_t width = trial->records[index].field_count;
    *shape = (RowShape){.width = width <= RECORD_MAX_FIELDS ? width : 0};
    ArenaMark mark = arena_mark(arena);
    Cell *cells = csv_trial_cells(trial, index, shape->width, arena);
    for (size_t i = 0; cells != NULL && i < shape->width; i++) {
        shape->filled_count += cells[i].length > 0;
        shape->data_count += csv_looks_like_data(cells[i]);
    }
    arena_rewind(arena, mark);
    return cells != NULL;
}

/* A full row of words, with data under it and clearly less above it. Gives 0 if there is none. */
static bool find_late_header(const CsvTrial *trial, Arena *arena, size_t *start)
{
    size_t fullest = 0;
    RowShape above = {0};
    bool may_be_header = false;
    for (size_t i = 0; i < trial->count; i++) {
        RowShape row;
        if (!read_shape(trial, i, arena, &row)) {
            return false;
        }
        if (may_be_header && row.width == above.width && row.data_count > 0) {
            *start = trial->starts[i - 1];
            return true;
        }
        bool is_fuller = row.width >= (fullest <= 1 ? 2 : fullest + 2);
        may_be_header = i > 0 && is_fuller && row.filled_count == row.width && row.data_count == 0;
        fullest = row.filled_count > fullest ? row.filled_count : fullest;
        above = row;
    }
    return true;
}

/* If the first record has no separator at all, any of them may be the one. */
bool csv_refuse_title(const char *file, const CsvTrial *chosen, Arena *arena, Error *error)
{
    size_t start = 0;
    bool is_done = find_late_header(chosen, arena, &start);
    for (const char *separator = CSV_SEPARATORS;
         is_done && start == 0 && chosen->records[0].field_count == 1 && *separator != '\0';
         separator++) {
        CsvTrial trial;
        csv_try_separator(&trial, chosen->lines, *separator);
        is_done = find_late_header(&trial, arena, &start);
    }
    if (start == 0) {
        return is_done;
    }
    size_t line = count_byte(chosen->lines.bytes, start, '\n') + 1;
    error_set(error, SQLSTATE_BAD_FILE_FORMAT,
              "the header of \"%s\" seems to be on line %zu, under a title", file, line);
    return error_hint(
        error,
        "leave the title out: tail -n +%zu FILE | weir 'SELECT ... FROM stdin'; or if "
        "the first line is the header, say WITH (header = true)",
        line);
}
