#include "format/csv_title.h"

#include "base/loose_name.h"
#include "format/spelling.h"
#include <stdio.h>

typedef struct RowShape {
    size_t width;
    size_t reach; /* through its last field that is not empty */
    size_t filled_count;
    size_t data_count;
    bool is_one_word;
    bool is_prose;     /* a space follows each separator */
    bool is_comment;   /* it starts with # */
    bool names_fields; /* all the declared ones */
} RowShape;

static bool names_all(const Cell *cells, size_t width, FieldList declared)
{
    bool is_named = true;
    for (size_t i = 0; is_named && i < declared.count; i++) {
        const char *name = declared.fields[i].name;
        is_named = declared.fields[i].is_optional;
        for (size_t column = 0; !is_named && column < width; column++) {
            Cell cell = cell_trimmed(cells[column]);
            is_named = loose_bytes_match(cell.bytes, cell.length, name, strlen(name));
        }
    }
    return is_named;
}

static bool read_shape(const CsvTrial *trial, size_t index, FieldList declared, Arena *arena,
                       RowShape *shape)
{
    size_t width = trial->records[index].field_count;
    width = width <= RECORD_MAX_FIELDS ? width : 0;
    *shape = (RowShape){
        .width = width,
        .is_prose = width > 1,
        .is_comment = trial->lines.bytes[trial->starts[index]] == '#',
    };
    ArenaMark mark = arena_mark(arena);
    Cell *cells = csv_trial_cells(trial, index, width, arena);
    for (size_t i = 0; cells != NULL && i < width; i++) {
        bool is_filled = cell_trimmed(cells[i]).length > 0;
        shape->reach = is_filled ? i + 1 : shape->reach;
        shape->filled_count += is_filled;
        shape->data_count += declared.count == 0 && csv_looks_like_data(cells[i]);
        shape->is_prose &= i == 0 || (cells[i].length > 0 && cells[i].bytes[0] == ' ');
    }
    if (cells != NULL && shape->data_count > 1) {
        shape->data_count -= csv_count_series(cells, width);
    }
    shape->is_one_word =
        cells != NULL && width == 1 && memchr(cells[0].bytes, ' ', cells[0].length) == NULL;
    shape->names_fields = cells != NULL && declared.count > 0 && names_all(cells, width, declared);
    arena_rewind(arena, mark);
    return cells != NULL;
}

/* The rows above a candidate, taken together. */
typedef struct Above {
    size_t fullest;
    size_t widest;
    bool are_comments;
    bool has_phrase; /* lone words may as well be a column of their own */
    bool ends_in_gap;
    size_t data_count; /* of the last that is not empty */
} Above;

static void add_above(Above *above, const RowShape *row)
{
    above->ends_in_gap = row->filled_count == 0;
    if (row->filled_count > 0) {
        above->fullest = row->filled_count > above->fullest ? row->filled_count : above->fullest;
        above->widest = row->width > above->widest ? row->width : above->widest;
        above->are_comments &= row->is_comment;
        above->has_phrase |= !row->is_one_word;
        above->data_count = row->data_count;
    }
}

/* A full row of words, with rows like it below, and clearly less above. */
static bool starts_table(const Above *above, const RowShape *row, const RowShape *below)
{
    if (row->filled_count == 0 || row->is_comment || row->width != below->width) {
        return false;
    }
    if (above->fullest == 0 || (above->are_comments && above->widest != row->width)) {
        return true;
    }
    if (row->data_count > 0 || row->filled_count < 2 || row->filled_count + 1 < row->reach) {
        return false;
    }
    if (below->data_count == 0) {
        return (above->fullest == 1 &&
                (above->ends_in_gap || (above->has_phrase && !row->is_prose))) ||
               (above->ends_in_gap && above->fullest < row->filled_count);
    }
    return above->fullest == 1 || above->fullest + 2 <= row->filled_count ||
           (above->ends_in_gap && above->fullest <= row->filled_count);
}

/* Gives the index of the table's first row, or 0. */
static bool find_table(const CsvTrial *trial, FieldList declared, Arena *arena, size_t *index)
{
    RowShape rows[CSV_TRIAL_RECORDS];
    for (size_t i = 0; i < trial->count; i++) {
        if (!read_shape(trial, i, declared, arena, &rows[i])) {
            return false;
        }
        if (rows[0].names_fields) {
            return true;
        }
    }
    Above above = {.are_comments = true};
    for (size_t i = 1; i < trial->count && *index == 0; i++) {
        add_above(&above, &rows[i - 1]);
        const RowShape *row = &rows[i];
        bool has_table_above = i > 2 && rows[1].data_count > 0 && rows[2].data_count > 0 &&
                               rows[0].data_count == 0 && rows[0].filled_count > 2;
        bool is_start =
            declared.count > 0
                ? row->names_fields && (above.ends_in_gap || above.fullest < row->filled_count)
                : !has_table_above && i + 1 < trial->count && starts_table(&above, row, row + 1);
        *index = is_start ? i : 0;
    }
    return true;
}

static size_t count_alike(const CsvTrial *trial, size_t index)
{
    size_t width = trial->records[index].field_count;
    size_t count = 0;
    for (size_t i = index; width > 1 && i < trial->count; i++) {
        count += trial->records[i].field_count == width;
    }
    return count;
}

/* A title says nothing of the separator, so any that does better under it may be the one. */
bool csv_find_title(const CsvTrial *chosen, bool has_given_separator, FieldList declared,
                    Arena *arena, size_t *start)
{
    size_t index = 0;
    if (!find_table(chosen, declared, arena, &index)) {
        return false;
    }
    *start = index > 0 ? chosen->starts[index] : 0;
    size_t best = count_alike(chosen, index);
    for (const char *separator = CSV_SEPARATORS;
         !has_given_separator && best < chosen->count && *separator != '\0'; separator++) {
        CsvTrial trial;
        csv_try_separator(&trial, chosen->lines, *separator);
        index = 0;
        if (*separator != chosen->separator && !find_table(&trial, declared, arena, &index)) {
            return false;
        }
        if (index > 0 && count_alike(&trial, index) > best) {
            best = count_alike(&trial, index);
            *start = trial.starts[index];
        }
    }
    return true;
}

static bool has_data_below(const CsvSample *sample, size_t column)
{
    bool has_data = false;
    for (size_t row = 2; row < sample->row_count; row++) {
        Cell cell = sample->rows[row][column];
        if (!is_common_null(cell) && !csv_looks_like_data(cell)) {
            return false;
        }
        has_data |= !is_common_null(cell);
    }
    return has_data;
}

static bool looks_like_unit(Cell cell)
{
    static const char units[] =
        " - s ms us ns sec seconds min minutes h hr hours d dy days mo yr utc m mm cm km ft in g"
        " mg kg t lb l ml v mv kv a ma ohm w kw mw wh kwh j hz khz pa hpa kpa bar mbar psi c f k"
        " deg degc degf degrees celsius rad ppm ppb db dbm lux rpm mph kt knots n eur usd gbp pcs"
        " count percent ";
    char word[sizeof " degrees "];
    for (uint32_t i = 0; i < cell.length; i++) {
        if (strchr("([/%$#", cell.bytes[i]) != NULL ||
            (cell.bytes[i] == '\xC2' || cell.bytes[i] == '\xB0')) {
            return true;
        }
    }
    return (size_t)snprintf(word, sizeof word, " %.*s ", (int)cell.length, cell.bytes) <
               sizeof word &&
           strcasestr(units, word) != NULL;
}

/* It has no value, and words only above numbers or times; and half of those are known as units. */
bool csv_has_units(const CsvSample *sample)
{
    size_t word_count = 0;
    size_t unit_count = 0;
    for (size_t column = 0; sample->row_count > 2 && column < sample->width; column++) {
        Cell cell = cell_trimmed(sample->rows[1][column]);
        if (cell.length > 0 && (csv_looks_like_data(cell) || !has_data_below(sample, column))) {
            return false;
        }
        bool is_word = cell.length > 0 && !is_plain_null(cell);
        word_count += is_word;
        unit_count += is_word && looks_like_unit(cell);
    }
    return sample->width > 1 && word_count > 0 && 2 * unit_count >= word_count;
}
