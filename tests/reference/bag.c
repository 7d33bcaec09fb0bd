#include "bag.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "scratch.h"

/*
 * A decimal quotient keeps ten places. Different averages of these few rows lie much further
 * apart.
 */
static const double TOLERANCE = 1e-9;

int compare_cells(const Cell *left, const Cell *right)
{
    if (left->is_null || right->is_null) {
        return (int)left->is_null - (int)right->is_null;
    }
    if (left->text != NULL) {
        return strcmp(left->text, right->text);
    }
    if (fabs(left->number - right->number) < TOLERANCE) {
        return 0;
    }
    return left->number < right->number ? -1 : 1;
}

static int compare_prefixes(const Row *left, const Row *right, size_t width)
{
    for (size_t column = 0; column < width; column++) {
        int order = compare_cells(&left->cells[column], &right->cells[column]);
        if (order != 0) {
            return order;
        }
    }
    return 0;
}

static int compare_entries(const void *left, const void *right)
{
    const Row *left_row = *(const Row *const *)left;
    const Row *right_row = *(const Row *const *)right;
    return compare_prefixes(left_row, right_row, left_row->width);
}

bool have_equal_prefix(const Row *left, const Row *right, size_t width)
{
    return compare_prefixes(left, right, width) == 0;
}

Row *copy_of_row(const Row *row)
{
    Row *copy = allocate_scratch(sizeof(Row));
    *copy = *row;
    return copy;
}

void add_to_bag(Bag *bag, const Row *row)
{
    if (bag->count == bag->capacity) {
        bag->capacity = 2 * bag->capacity + 8;
        const Row **rows = allocate_scratch(bag->capacity * sizeof(const Row *));
        for (size_t index = 0; index < bag->count; index++) {
            rows[index] = bag->rows[index];
        }
        bag->rows = rows;
    }
    bag->rows[bag->count++] = row;
}

void add_all_to_bag(Bag *bag, Bag more)
{
    for (size_t index = 0; index < more.count; index++) {
        add_to_bag(bag, more.rows[index]);
    }
}

Bag bag_plus(Bag left, Bag right)
{
    Bag both = {0};
    add_all_to_bag(&both, left);
    add_all_to_bag(&both, right);
    return both;
}

bool remove_from_bag(Bag *bag, const Row *row, size_t width)
{
    for (size_t index = 0; index < bag->count; index++) {
        if (have_equal_prefix(bag->rows[index], row, width)) {
            bag->rows[index] = bag->rows[--bag->count];
            return true;
        }
    }
    return false;
}

Bag rows_since(Bag stream, int64_t time)
{
    Bag rows = {0};
    for (size_t index = 0; index < stream.count; index++) {
        if (stream.rows[index]->time >= time) {
            add_to_bag(&rows, stream.rows[index]);
        }
    }
    return rows;
}

Bag rows_with_prefix(Bag bag, const Row *row, size_t width)
{
    Bag rows = {0};
    for (size_t index = 0; index < bag.count; index++) {
        if (have_equal_prefix(bag.rows[index], row, width)) {
            add_to_bag(&rows, bag.rows[index]);
        }
    }
    return rows;
}

Bag first_of_each_prefix(Bag bag, size_t width)
{
    Bag firsts = {0};
    for (size_t index = 0; index < bag.count; index++) {
        if (rows_with_prefix(firsts, bag.rows[index], width).count == 0) {
            add_to_bag(&firsts, bag.rows[index]);
        }
    }
    return firsts;
}

Bag sorted_bag(Bag bag)
{
    Bag sorted = {0};
    add_all_to_bag(&sorted, bag);
    if (sorted.count > 1) {
        qsort(sorted.rows, sorted.count, sizeof(const Row *), compare_entries);
    }
    return sorted;
}

Bag bag_minus(Bag left, Bag right)
{
    left = sorted_bag(left);
    right = sorted_bag(right);

    Bag rest = {0};
    size_t next = 0;
    for (size_t index = 0; index < left.count; index++) {
        while (next < right.count && compare_entries(&right.rows[next], &left.rows[index]) < 0) {
            next++;
        }
        if (next < right.count && compare_entries(&right.rows[next], &left.rows[index]) == 0) {
            next++;
        } else {
            add_to_bag(&rest, left.rows[index]);
        }
    }
    return rest;
}

bool are_equal_bags(Bag left, Bag right)
{
    return left.count == right.count && bag_minus(left, right).count == 0;
}
