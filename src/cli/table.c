#include "cli/table.h"

#include <string.h>

#include "cli/display.h"

enum {
    PAGE_BYTES = 1024 * 1024,
    /* A wider value sticks out of its column, rather than have every other row padded to match. */
    WIDEST_COLUMN = 80,
};

struct TableColumn {
    size_t width;
    bool is_number;
};

struct TableCell {
    size_t start;
    size_t length;
    size_t width;
};

static bool is_number(weir_type type)
{
    switch (type) {
    case WEIR_SMALLINT:
    case WEIR_INTEGER:
    case WEIR_BIGINT:
    case WEIR_DECIMAL:
    case WEIR_REAL:
    case WEIR_DOUBLE:
        return true;
    default:
        return false;
    }
}

static void widen(Table *table, TableColumn *column, size_t width)
{
    if (width > WIDEST_COLUMN) {
        width = WIDEST_COLUMN;
    }
    if (width > column->width) {
        column->width = width;
        table->has_widened = true;
    }
}

static bool add_cell(Table *table, size_t column, const char *bytes, size_t length)
{
    TableCell cell = {.start = table->text.length};
    cell.width = display_append(&table->text, bytes, length);
    cell.length = table->text.length - cell.start;
    if (table->text.failed ||
        !memory_reserve(table->text.memory, (void *)&table->cells, &table->cell_capacity,
                        table->cell_count + 1, sizeof cell)) {
        return false;
    }
    table->cells[table->cell_count++] = cell;
    widen(table, &table->columns[column], cell.width);
    return true;
}

bool table_init(Table *table, const weir_result *result, Memory *memory)
{
    *table = (Table){.column_count = weir_result_column_count(result)};
    buffer_init(&table->text, memory);
    table->columns = memory_allocate_zeroed(memory, table->column_count, sizeof *table->columns);
    if (table->columns == NULL) {
        return false;
    }
    for (size_t column = 0; column < table->column_count; column++) {
        const char *name = weir_result_column_name(result, column);
        table->columns[column].is_number = is_number(weir_result_column_type(result, column));
        if (!add_cell(table, column, name, strlen(name))) {
            return false;
        }
    }
    return true;
}

void table_release(Table *table)
{
    memory_free(table->columns);
    memory_free(table->cells);
    buffer_release(&table->text);
}

static bool add_value(Table *table, weir_rows *rows, size_t row, size_t column)
{
    if (weir_rows_is_null(rows, row, column)) {
        return add_cell(table, column, "NULL", strlen("NULL"));
    }
    size_t length;
    const char *text = weir_rows_text(rows, row, column, &length);
    return text != NULL && add_cell(table, column, text, length);
}

bool table_add_row(Table *table, weir_rows *rows, size_t row)
{
    for (size_t column = 0; column < table->column_count; column++) {
        if (!add_value(table, rows, row, column)) {
            return false;
        }
    }
    table->row_count++;
    return true;
}

bool table_is_page_full(const Table *table)
{
    return table->text.length + table->cell_count * sizeof(TableCell) >= PAGE_BYTES;
}

static void append_repeated(Buffer *lines, char byte, size_t count)
{
    char *end = buffer_reserve(lines, count);
    if (end != NULL) {
        memset(end, byte, count);
        lines->length += count;
    }
}

static void write_cell(const Table *table, size_t column, const TableCell *cell, Buffer *lines)
{
    const TableColumn *layout = &table->columns[column];
    size_t padding = layout->width > cell->width ? layout->width - cell->width : 0;
    bool is_last = column + 1 == table->column_count;

    if (column > 0) {
        buffer_append_text(lines, is_last && cell->length == 0 ? " |" : " | ");
    }
    if (layout->is_number) {
        append_repeated(lines, ' ', padding);
    }
    buffer_append(lines, table->text.bytes + cell->start, cell->length);
    if (!layout->is_number && !is_last) {
        append_repeated(lines, ' ', padding);
    }
}

/* Line 0 is the header. */
static void write_line(const Table *table, size_t line, Buffer *lines)
{
    for (size_t column = 0; column < table->column_count; column++) {
        write_cell(table, column, &table->cells[line * table->column_count + column], lines);
    }
    buffer_append_byte(lines, '\n');
}

void table_write_header(Table *table, Buffer *lines)
{
    write_line(table, 0, lines);
    for (size_t column = 0; column < table->column_count; column++) {
        if (column > 0) {
            buffer_append_text(lines, "-+-");
        }
        append_repeated(lines, '-', table->columns[column].width);
    }
    buffer_append_byte(lines, '\n');
    table->has_widened = false;
}

void table_write_rows(Table *table, Buffer *lines)
{
    for (size_t row = 0; row < table->row_count; row++) {
        write_line(table, row + 1, lines);
    }
    if (table->cell_count > table->column_count) {
        table->text.length = table->cells[table->column_count].start;
        table->cell_count = table->column_count;
    }
    table->row_count = 0;
}
