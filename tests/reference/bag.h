/* Rows, and bags of them. */
#ifndef REFERENCE_BAG_H
#define REFERENCE_BAG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_COLUMNS = 8
};

/* Whatever is not text is a number: the tests use no value that a double cannot hold. */
typedef struct Cell {
    bool is_null;
    double number;
    const char *text;
} Cell;

/* `time` and `sequence` are a stream row's hidden columns, and take no part in comparisons. */
typedef struct Row {
    Cell cells[MAX_COLUMNS];
    size_t width;
    int64_t time;
    int64_t sequence;
    int64_t until; /* the first instant at which a version of a table's row is gone */
} Row;

/* A bag remembers the order in which its rows were added. Rows are shared, and never changed. */
typedef struct Bag {
    const Row **rows;
    size_t count;
    size_t capacity;
} Bag;

/* NULLs are equal to each other, and come last. */
int compare_cells(const Cell *left, const Cell *right);
bool have_equal_prefix(const Row *left, const Row *right, size_t width);
Row *copy_of_row(const Row *row);

void add_to_bag(Bag *bag, const Row *row);
void add_all_to_bag(Bag *bag, Bag more);

Bag bag_plus(Bag left, Bag right);

/* Removes one row whose first `width` cells are those of `row`. False if there is none. */
bool remove_from_bag(Bag *bag, const Row *row, size_t width);

Bag rows_since(Bag stream, int64_t time);

/* Those whose first `width` cells are those of `row`, in their order. */
Bag rows_with_prefix(Bag bag, const Row *row, size_t width);

/* The first row with each such prefix. */
Bag first_of_each_prefix(Bag bag, size_t width);

/* Both results are in the order of their values. */
Bag sorted_bag(Bag bag);
Bag bag_minus(Bag left, Bag right);

bool are_equal_bags(Bag left, Bag right);

#endif
