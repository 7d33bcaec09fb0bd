/*
 * A table's rows, and the true changes that a changelog makes to them.
 *
 * With a primary key, the rows are packed with the key first, and an insertion replaces the row
 * that has its key. Without one, the table is a bag.
 */
#ifndef WEIR_ENGINE_INPUTS_TABLE_STORE_H
#define WEIR_ENGINE_INPUTS_TABLE_STORE_H

#include "state/row_table.h"

typedef struct TableStore {
    RowTable rows;
    Hasher hasher;
    size_t column_count;
    bool has_key;
    size_t *packed_order; /* for each packed column, its position in a row */
    size_t *row_order;    /* and the reverse */
    Type *packed_types;
} TableStore;

/* What applying a changelog gives. */
typedef struct TableOutput {
    BatchVisitor changes;
    void (*report_missing)(void *context, const Batch *log, size_t row);
    void *context;
} TableOutput;

/* `key` has positions in a row. */
bool table_store_init(TableStore *table, RowType type, const size_t *key, size_t key_count,
                      Hasher hasher, Memory *memory);
void table_store_release(TableStore *table);

/*
 * A row of the log has the table's columns first, and a negative weight if it is a removal. A
 * removal takes the row with its key if `by_key` is set for it, and otherwise only an equal one.
 */
bool table_store_apply(TableStore *table, const Batch *log, const int64_t *by_key,
                       TableOutput output, Arena *arena);

/*
 * The first row of the batch whose key the table, or an earlier row, has; else the batch's count.
 */
bool table_store_find_duplicate(const TableStore *table, const Batch *batch, size_t *duplicate,
                                Arena *arena);

/* Adds each row's weight to its count. With a key, no row may differ from the one that has its key.
 */
bool table_store_add(TableStore *table, const Batch *changes, Arena *arena);

/* For each row, how many equal ones the table has. */
int64_t *table_store_count(const TableStore *table, const Batch *batch, Arena *arena);

/* Visits the row that has the key of the batch's first row, if there is one. */
bool table_store_visit_key(const TableStore *table, const Batch *batch, BatchVisitor visitor,
                           Arena *arena);

/* A visitor that passes on only the copies of rows that a table does not have. */
typedef struct Subtraction {
    const TableStore *table;
    BatchVisitor visitor;
    Arena *arena;
} Subtraction;

BatchVisitor subtraction_visitor(Subtraction *subtraction);

bool table_store_visit(const TableStore *table, size_t piece_rows, BatchVisitor visitor,
                       Arena *arena);

#endif
