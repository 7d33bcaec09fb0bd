#include "format/csv_header.h"

#include "data/integer_text.h"
#include "data/jsonb_text.h"
#include "data/value_text.h"
#include "format/evidence.h"

enum {
    FIRST_YEAR = 1800,
    LAST_YEAR = 2100,
};

/* ---- Names ---------------------------------------------------------------------------------- */

static Cell trimmed(Cell cell)
{
    while (cell.length > 0 && byte_is_blank(cell.bytes[0])) {
        cell.bytes++;
        cell.length--;
    }
    while (cell.length > 0 && byte_is_blank(cell.bytes[cell.length - 1])) {
        cell.length--;
    }
    return cell_trimmed(cell);
}

static NameMatch find_name(const Layout *layout, const char *name)
{
    return name_table_find(&layout->columns, name, strlen(name));
}

static bool add_name(Layout *layout, const char *name, size_t column, Arena *arena)
{
    return name_table_add(&layout->columns, (Name){name, strlen(name), column}, arena);
}

/* Marks the columns whose names are empty or repeat an earlier one, and so need another. */
static bool add_written_names(Layout *layout, const Cell *header, bool *needs_name, Arena *arena)
{
    for (size_t column = 0; column < layout->column_count; column++) {
        Cell cell = header == NULL ? (Cell){0} : trimmed(header[column]);
        const char *name = arena_copy_text(arena, cell.bytes, cell.length);
        if (name == NULL) {
            return false;
        }
        NameMatch earlier = find_name(layout, name);
        layout->names[column] = name;
        needs_name[column] = name[0] == '\0' || earlier.is_found;
        if (name[0] != '\0' && !earlier.is_exact && !add_name(layout, name, column, arena)) {
            return false;
        }
    }
    return true;
}

/* The column's number makes a name that only a header written to clash can have taken. */
static bool invent_name(Layout *layout, size_t column, Arena *arena)
{
    const char *name = layout->names[column];
    do {
        name = name[0] == '\0' ? arena_format(arena, "column%zu", column + 1)
                               : arena_format(arena, "%s_%zu", name, column + 1);
        if (name == NULL) {
            return false;
        }
    } while (find_name(layout, name).is_found);
    layout->names[column] = name;
    return add_name(layout, name, column, arena);
}

bool csv_name_columns(Layout *layout, const Cell *header, Arena *arena)
{
    size_t count = layout->column_count;
    bool *needs_name = arena_allocate_zeroed(arena, count, sizeof *needs_name);
    layout->names = arena_allocate(arena, count * sizeof *layout->names);
    layout->columns = (NameTable){0};
    if (needs_name == NULL || layout->names == NULL ||
        !add_written_names(layout, header, needs_name, arena)) {
        return false;
    }
    for (size_t column = 0; column < count; column++) {
        if (needs_name[column] && !invent_name(layout, column, arena)) {
            return false;
        }
    }
    return true;
}

/* ---- Header or data ------------------------------------------------------------------------- */

static bool is_missing(const Layout *layout, Cell cell)
{
    const char *mark = layout->options.null_text;
    return cell.length == 0 || (mark != NULL && cell_is(cell, mark)) || is_plain_null(cell);
}

bool csv_looks_like_data(Cell cell)
{
    for (size_t i = 0; cell.length > 0 && i < READING_COUNT; i++) {
        Sighting sighting = sight(cell, notation_of_reading(i));

        /* Of booleans only true and false count, since "y" and "no" are names as often. */
        if (sighting.kind == TYPE_TEXT ? sighting.text_kind != TEXT_WORD
                                       : sighting.truth_bit <= 2) {
            return true;
        }
    }
    return false;
}

size_t csv_count_series(const Cell *cells, size_t width)
{
    size_t count = 0;
    int64_t last = 0;
    int64_t step = 0;
    for (size_t column = 0; column < width; column++) {
        int64_t number;
        if (!csv_looks_like_data(cells[column])) {
            continue;
        }
        if (integer_parse(cells[column].bytes, cells[column].length, &number) != PARSE_OK ||
            number < 0 || number > LAST_YEAR) {
            return 0;
        }
        step = count == 1 ? number - last : step;
        bool is_year = number >= FIRST_YEAR && (count == 0 || (number - last == step && step != 0));
        bool is_position = cells[0].length == 0 && number == (int64_t)column - 1;
        if (!is_year && !is_position) {
            return 0;
        }
        last = number;
        count++;
    }
    return count > 1 ? count : 0;
}

static bool first_row_has_data(const CsvSample *sample)
{
    for (size_t column = 0; column < sample->width; column++) {
        if (csv_looks_like_data(sample->rows[0][column])) {
            return true;
        }
    }
    return false;
}

static bool is_word_above_data(const CsvSample *sample, const Layout *layout, size_t column)
{
    Cell first = sample->rows[0][column];
    if (is_missing(layout, first) || csv_looks_like_data(first)) {
        return false;
    }
    bool has_data = false;
    for (size_t row = 1; row < sample->row_count; row++) {
        Cell cell = sample->rows[row][column];
        if (!is_missing(layout, cell) && !csv_looks_like_data(cell)) {
            return false;
        }
        has_data |= !is_missing(layout, cell);
    }
    return has_data;
}

static bool looks_like_header(const CsvSample *sample, const Layout *layout)
{
    for (size_t column = 0; column < sample->width; column++) {
        if (is_word_above_data(sample, layout, column)) {
            return true;
        }
    }
    bool is_series = sample->row_count > 1 &&
                     csv_count_series(sample->rows[0], sample->width) > 0 &&
                     csv_count_series(sample->rows[1], sample->width) == 0;
    return is_series || !first_row_has_data(sample);
}

static bool could_be(Type type, Cell cell)
{
    if (type.kind == TYPE_JSONB) {
        return jsonb_is_valid(cell.bytes, cell.length);
    }
    if (type.kind == TYPE_ARRAY) {
        return cell.bytes[0] == '{' || cell.bytes[0] == '[';
    }
    Datum datum;
    return type_storage(type) == STORAGE_STRING || csv_looks_like_data(cell) ||
           value_parse(type, cell.bytes, cell.length, NULL, &datum) == PARSE_OK;
}

static bool first_row_fits(const CsvSample *sample, const Layout *layout, FieldList declared)
{
    if (sample->width != field_list_positions(declared)) {
        return false;
    }
    const Cell *cell = sample->rows[0];
    for (size_t i = 0; i < declared.count; i++) {
        const Field *field = &declared.fields[i];
        if (field->is_optional) {
            continue;
        }
        if (!is_missing(layout, *cell) && !could_be(field->type, *cell)) {
            return false;
        }
        cell++;
    }
    return true;
}

/*
 * Of three signs, two make a header: it names some field, it holds only words, and it cannot be
 * read as the fields. Naming every field is enough.
 */
static bool is_header_for(const CsvSample *sample, const Layout *layout, FieldList declared)
{
    size_t named_count = 0;
    for (size_t i = 0; i < declared.count; i++) {
        const Field *field = &declared.fields[i];
        NameMatch match = find_name(layout, field->name);
        named_count +=
            !field->is_optional && match.is_found && sample->rows[0][match.index].length > 0;
    }
    if (named_count == field_list_positions(declared)) {
        return true;
    }
    int sign_count =
        (named_count > 0) + !first_row_has_data(sample) + !first_row_fits(sample, layout, declared);
    return sign_count >= 2;
}

bool csv_starts_with_header(const CsvSample *sample, const Layout *layout, FieldList declared)
{
    return declared.count == 0 ? looks_like_header(sample, layout)
                               : is_header_for(sample, layout, declared);
}
