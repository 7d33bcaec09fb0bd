/*
 * Rows as aligned text.
 *
 * A table holds a page of rows until they are written, so that its columns can be made wide enough
 * for them. Columns never get narrower.
 */
#ifndef WEIR_CLI_TABLE_H
#define WEIR_CLI_TABLE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"
#include "weir.h"

typedef struct TableColumn TableColumn;
typedef struct TableCell TableCell;

typedef struct Table {
    TableColumn *columns;
    size_t column_count;
    TableCell *cells; /* the header's, then each row's */
    size_t cell_count;
    size_t cell_capacity;
    Buffer text; /* of all the cells, one after another */
    size_t row_count;
    bool has_widened; /* since the header was last written */
} Table;

/* A table must be released even if this fails. */
bool table_init(Table *table, const weir_result *result, Memory *memory);
void table_release(Table *table);

bool table_add_row(Table *table, weir_rows *rows, size_t row);
bool table_is_page_full(const Table *table);

void table_write_header(Table *table, Buffer *lines);

/* Writes the rows that are held, and forgets them. */
void table_write_rows(Table *table, Buffer *lines);

#endif
