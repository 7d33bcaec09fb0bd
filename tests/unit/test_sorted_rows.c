/* SortedRows agrees with a plain array under random changes, as it grows and as it empties. */
#include "support/harness.h"

#include <string.h>

#include "state/sorted_rows.h"

enum {
    COLUMN_COUNT = 2,
    MOST_ROWS = 2500, /* enough for three levels */
    STEPS_PER_SCAN = 100,
    TEXT_BYTES = 16,
};

/* A row is made from two ranks, so the array is ordered without the code under test. */
typedef struct Entry {
    int ranks[COLUMN_COUNT];
    void *row;
    int64_t weight;
} Entry;

typedef struct Trial {
    Type types[COLUMN_COUNT];
    SortKey keys[COLUMN_COUNT];
    int rank_counts[COLUMN_COUNT]; /* the rank 0 stands for NULL */
    uint64_t seed;

    RowStore store;
    RowOrder order;
    SortedRows tree;
    Entry entries[MOST_ROWS];
    size_t count;
} Trial;

static int64_t random_below(Trial *trial, int64_t bound)
{
    trial->seed = trial->seed * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(trial->seed >> 33) % bound;
}

/* Values rise with their rank. Numbers have both signs, and many texts share their first bytes. */
static Value value_of_rank(Type type, int rank, char *text)
{
    if (rank == 0) {
        return value_null();
    }
    if (type.kind == TYPE_TEXT) {
        memset(text, rank < 50 ? 'a' : 'b', TEXT_BYTES);
        text[7] = (char)('a' + rank / 26);
        text[TEXT_BYTES - 1] = (char)('a' + rank % 26);
        return value_of_string(text, TEXT_BYTES);
    }
    return type.kind == TYPE_DOUBLE ? value_of_float((rank - 50) / 8.0)
                                    : value_of_integer(rank - 50);
}

static Entry make_entry(Trial *trial)
{
    Entry entry = {.row = row_store_add_blank(&trial->store), .weight = 1 + random_below(trial, 3)};
    assert_non_null(entry.row);
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        char text[TEXT_BYTES];
        entry.ranks[i] = (int)random_below(trial, trial->rank_counts[i]);
        Value value = value_of_rank(trial->types[i], entry.ranks[i], text);
        assert_true(row_store_set(&trial->store, entry.row, i, value));
    }
    return entry;
}

static int compare_entries(const Trial *trial, const Entry *left, const Entry *right,
                           size_t key_count)
{
    for (size_t i = 0; i < key_count; i++) {
        SortKey key = trial->keys[i];
        int first = left->ranks[key.column];
        int second = right->ranks[key.column];
        if (first == second) {
            continue;
        }
        if (first == 0 || second == 0) {
            return (first == 0) == key.nulls_first ? -1 : 1;
        }
        return key.is_descending ? second - first : first - second;
    }
    return 0;
}

static int64_t offset_of(const Trial *trial, size_t position)
{
    int64_t offset = 0;
    for (size_t i = 0; i < position; i++) {
        offset += trial->entries[i].weight;
    }
    return offset;
}

/* Returns the position after the entries that equal this one in their first keys. */
static size_t check_search(Trial *trial, const Entry *entry, size_t key_count)
{
    size_t start = 0;
    while (start < trial->count &&
           compare_entries(trial, &trial->entries[start], entry, key_count) < 0) {
        start++;
    }
    size_t end = start;
    while (end < trial->count &&
           compare_entries(trial, &trial->entries[end], entry, key_count) == 0) {
        end++;
    }
    Probe probe = probe_of_row(entry->row, key_count);
    assert_int_equal(sorted_rows_start_of(&trial->tree, &trial->order, &probe),
                     offset_of(trial, start));
    assert_int_equal(sorted_rows_end_of(&trial->tree, &trial->order, &probe),
                     offset_of(trial, end));
    return end;
}

static void check_scan(const Trial *trial)
{
    int64_t offset = 0;
    SortedCursor cursor = sorted_rows_at(&trial->tree, 0);
    for (size_t i = 0; i < trial->count; i++) {
        const Entry *entry = &trial->entries[i];
        assert_ptr_equal(cursor.row, entry->row);
        assert_int_equal(cursor.offset, offset);
        assert_int_equal(cursor.weight, entry->weight);

        SortedCursor last_copy = sorted_rows_at(&trial->tree, offset + entry->weight - 1);
        assert_ptr_equal(last_copy.row, entry->row);
        assert_int_equal(last_copy.offset, offset);
        offset += entry->weight;
        sorted_cursor_next(&cursor);
    }
    assert_null(cursor.row);
    assert_null(sorted_rows_at(&trial->tree, offset).row);
    assert_int_equal(trial->tree.weight, offset);
}

static void insert_entry(Trial *trial)
{
    Entry entry = make_entry(trial);
    check_search(trial, &entry, 1);
    size_t position = check_search(trial, &entry, COLUMN_COUNT);
    assert_true(sorted_rows_insert(&trial->tree, &trial->order, offset_of(trial, position),
                                   entry.row, entry.weight));

    Entry *place = &trial->entries[position];
    memmove(place + 1, place, (trial->count - position) * sizeof *place);
    *place = entry;
    trial->count++;
}

/* A removed row is freed, so a tree that still points to it goes wrong. */
static void reweigh_entry(Trial *trial, size_t position, int64_t weight)
{
    Entry *entry = &trial->entries[position];
    sorted_rows_adjust(&trial->tree, &trial->order, offset_of(trial, position),
                       weight - entry->weight);
    entry->weight = weight;
    if (weight == 0) {
        row_store_remove(&trial->store, entry->row);
        trial->count--;
        memmove(entry, entry + 1, (trial->count - position) * sizeof *entry);
    }
}

static void drift_to(Trial *trial, size_t goal, bool removes_from_front)
{
    for (int step = 0; trial->count != goal; step++) {
        int64_t choice = random_below(trial, 10);
        if (trial->count == 0 || (trial->count < MOST_ROWS && choice < (goal > 0 ? 7 : 1))) {
            insert_entry(trial);
        } else {
            size_t position = (size_t)random_below(trial, (int64_t)trial->count);
            int64_t weight = choice == 9 ? 1 + random_below(trial, 5) : 0;
            reweigh_entry(trial, removes_from_front ? 0 : position, weight);
        }
        if (step % STEPS_PER_SCAN == 0) {
            check_scan(trial);
        }
    }
    check_scan(trial);
}

static void run_trial(Trial *trial)
{
    Memory memory;
    memory_init_root(&memory, allocator_of_system());
    assert_true(row_store_init(&trial->store, (RowType){trial->types, COLUMN_COUNT}, 0, &memory));
    trial->order = (RowOrder){&trial->store, {trial->keys, COLUMN_COUNT}};

    drift_to(trial, MOST_ROWS, false);
    drift_to(trial, 0, false);
    drift_to(trial, MOST_ROWS / 2, false);
    drift_to(trial, 0, true);

    row_store_release(&trial->store);
    assert_int_equal(memory_used_bytes(&memory), 0);
}

static void integers_then_texts(void **state)
{
    (void)state;
    run_trial(&(Trial){.types = {type_of(TYPE_BIGINT), type_of(TYPE_TEXT)},
                       .keys = {{.column = 0}, {.column = 1, .is_descending = true}},
                       .rank_counts = {100, 100},
                       .seed = 1});
}

static void texts_that_share_a_prefix(void **state)
{
    (void)state;
    run_trial(&(Trial){.types = {type_of(TYPE_BIGINT), type_of(TYPE_TEXT)},
                       .keys = {{.column = 1, .nulls_first = true}, {.column = 0}},
                       .rank_counts = {100, 100},
                       .seed = 2});
}

static void descending_floats(void **state)
{
    (void)state;
    run_trial(&(Trial){.types = {type_of(TYPE_DOUBLE), type_of(TYPE_BIGINT)},
                       .keys = {{.column = 0, .is_descending = true}, {.column = 1}},
                       .rank_counts = {100, 100},
                       .seed = 3});
}

static void equal_rows_across_many_leaves(void **state)
{
    (void)state;
    run_trial(&(Trial){.types = {type_of(TYPE_BIGINT), type_of(TYPE_BIGINT)},
                       .keys = {{0, .is_descending = true, .nulls_first = true}, {.column = 1}},
                       .rank_counts = {3, 2},
                       .seed = 4});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_then_texts),
        cmocka_unit_test(texts_that_share_a_prefix),
        cmocka_unit_test(descending_floats),
        cmocka_unit_test(equal_rows_across_many_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
