#include "data/sort.h"

enum {
    INSERTION_SORT_ROWS = 12,
};

static inline int compare_by_key(const SortKey *key, const Vector *left, size_t left_row,
                                 const Vector *right, size_t right_row)
{
    int nulls = (int)vector_is_null(left, left_row) - (int)vector_is_null(right, right_row);
    if (nulls != 0) {
        return key->nulls_first ? -nulls : nulls;
    }
    int order = datum_compare(type_storage(left->type), vector_at(left, left_row),
                              vector_at(right, right_row));
    return key->is_descending ? -order : order;
}

int sort_compare(const Vector *left, size_t left_row, const Vector *right, size_t right_row,
                 SortOrder order)
{
    for (const SortKey *key = order.keys; key < order.keys + order.count; key++) {
        int result =
            compare_by_key(key, &left[key->column], left_row, &right[key->column], right_row);
        if (result != 0) {
            return result;
        }
    }
    return 0;
}

/* The first key mostly decides, and is mostly a plain integer. */
static inline bool comes_before(const Vector *columns, SortOrder order, uint32_t left,
                                uint32_t right)
{
    const Vector *first = &columns[order.keys[0].column];
    const int64_t *integers = first->values;
    if (type_storage(first->type) == STORAGE_INTEGER && first->nulls == NULL &&
        integers[left] != integers[right]) {
        return (integers[left] < integers[right]) != order.keys[0].is_descending;
    }
    return sort_compare(columns, left, columns, right, order) < 0;
}

static void sort_by_insertion(uint32_t *rows, size_t count, const Vector *columns, SortOrder order)
{
    for (size_t i = 1; i < count; i++) {
        uint32_t row = rows[i];
        size_t place = i;
        while (place > 0 && comes_before(columns, order, row, rows[place - 1])) {
            rows[place] = rows[place - 1];
            place--;
        }
        rows[place] = row;
    }
}

void sort_rows(uint32_t *rows, uint32_t *spare, size_t count, const Vector *columns,
               SortOrder order)
{
    if (order.count == 0) {
        return;
    }
    if (count <= INSERTION_SORT_ROWS) {
        sort_by_insertion(rows, count, columns, order);
        return;
    }
    size_t half = count / 2;
    sort_rows(rows, spare, half, columns, order);
    sort_rows(rows + half, spare, count - half, columns, order);
    if (!comes_before(columns, order, rows[half], rows[half - 1])) {
        return;
    }

    memcpy(spare, rows, half * sizeof *rows);
    size_t left = 0;
    size_t right = half;
    for (size_t next = 0; left < half; next++) {
        if (right < count && comes_before(columns, order, rows[right], spare[left])) {
            rows[next] = rows[right++];
        } else {
            rows[next] = spare[left++];
        }
    }
}
