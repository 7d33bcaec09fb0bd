#include "data/sort.h"

enum {
    INSERTION_SORT_ROWS = 12,
};

static int compare_by_key(const Vector *column, const SortKey *key, uint32_t left, uint32_t right)
{
    int nulls = (int)vector_is_null(column, left) - (int)vector_is_null(column, right);
    if (nulls != 0) {
        return key->nulls_first ? -nulls : nulls;
    }
    Storage storage = type_storage(column->type);
    int order;
    if (storage == STORAGE_INTEGER) {
        const int64_t *integers = column->values;
        order = (integers[left] > integers[right]) - (integers[left] < integers[right]);
    } else {
        order = datum_compare(storage, vector_at(column, left), vector_at(column, right));
    }
    return key->is_descending ? -order : order;
}

static bool comes_before(const Vector *columns, SortOrder order, uint32_t left, uint32_t right)
{
    for (size_t i = 0; i < order.count; i++) {
        const SortKey *key = &order.keys[i];
        int result = compare_by_key(&columns[key->column], key, left, right);
        if (result != 0) {
            return result < 0;
        }
    }
    return false;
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
