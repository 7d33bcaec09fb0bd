/* Saved state: its division into key groups, their merging on load, and damage. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "dataflow/snapshot.h"

enum {
    ROW_COUNT = 1000,
    KEY_COUNT = 50,
};

typedef struct Fixture {
    Memory memory;
    Arena scratch;
    Snapshot snapshot;
    Error error;
    int64_t keys[ROW_COUNT]; /* as they were read back */
    int64_t numbers[ROW_COUNT];
    size_t count;
} Fixture;

/* Row n has the key n % KEY_COUNT, the time n / 10 and the weight -n. */
static int set_up(void **state)
{
    static Fixture fixture;
    fixture = (Fixture){0};
    memory_init_root(&fixture.memory, allocator_of_system());
    arena_init(&fixture.scratch, &fixture.memory);
    snapshot_init(&fixture.snapshot, &fixture.memory, &fixture.scratch);
    *state = &fixture;

    for (int64_t number = 0; number < ROW_COUNT; number++) {
        int64_t key = number % KEY_COUNT;
        Vector columns[] = {{.type = type_of(TYPE_BIGINT), .values = &key},
                            {.type = type_of(TYPE_BIGINT), .values = &number}};
        Batch row = {1, columns, 2, {.all = number / 10}, {.all = -number}};
        assert_true(snapshot_write(&fixture.snapshot, 0, (ColumnList){.count = 1}, &row));
    }
    return 0;
}

static int tear_down(void **state)
{
    Fixture *fixture = *state;
    snapshot_release(&fixture->snapshot);
    arena_release(&fixture->scratch);
    return memory_used_bytes(&fixture->memory) == 0 ? 0 : -1;
}

static bool note_rows(void *context, size_t node, int part, const Batch *batch)
{
    (void)node;
    (void)part;
    Fixture *fixture = context;
    for (size_t row = 0; row < batch->count; row++) {
        int64_t number = vector_get(&batch->columns[1], row).as.integer;
        assert_int_equal(batch_time(batch, row), number / 10);
        assert_int_equal(batch_weight(batch, row), -number);
        fixture->keys[fixture->count] = vector_get(&batch->columns[0], row).as.integer;
        fixture->numbers[fixture->count++] = number;
    }
    return true;
}

static bool read_groups(Fixture *fixture, size_t first, size_t count)
{
    fixture->count = 0;
    return snapshot_read(fixture->snapshot.sections + first, count,
                         (SnapshotReader){note_rows, fixture}, &fixture->scratch, &fixture->error);
}

static void all_groups_merge_into_the_order_of_writing(void **state)
{
    Fixture *fixture = *state;
    assert_true(read_groups(fixture, 0, KEY_GROUP_COUNT));
    assert_int_equal(fixture->count, ROW_COUNT);
    for (size_t i = 0; i < ROW_COUNT; i++) {
        assert_int_equal(fixture->numbers[i], i);
    }
}

static void any_choice_of_groups_has_whole_keys(void **state)
{
    Fixture *fixture = *state;
    assert_true(read_groups(fixture, KEY_GROUP_COUNT / 2, KEY_GROUP_COUNT / 2));
    assert_in_range(fixture->count, ROW_COUNT / 4, ROW_COUNT * 3 / 4);
    size_t rows_of_key[KEY_COUNT] = {0};
    for (size_t i = 0; i < fixture->count; i++) {
        rows_of_key[fixture->keys[i]]++;
        assert_true(i == 0 || fixture->numbers[i] > fixture->numbers[i - 1]);
    }
    for (size_t key = 0; key < KEY_COUNT; key++) {
        assert_true(rows_of_key[key] == 0 || rows_of_key[key] == ROW_COUNT / KEY_COUNT);
    }
}

static Buffer *first_section(Fixture *fixture)
{
    Buffer *section = fixture->snapshot.sections;
    while (section->length == 0) {
        section++;
    }
    return section;
}

static void a_section_that_is_cut_short_is_refused(void **state)
{
    Fixture *fixture = *state;
    first_section(fixture)->length--;
    assert_false(read_groups(fixture, 0, KEY_GROUP_COUNT));
    assert_string_equal(fixture->error.message, "the saved state is damaged");
    assert_int_equal(fixture->count, 0);
}

static void another_version_is_refused(void **state)
{
    Fixture *fixture = *state;
    first_section(fixture)->bytes[0] += 2;
    assert_false(read_groups(fixture, 0, KEY_GROUP_COUNT));
    assert_non_null(strstr(fixture->error.message, "version 2"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(all_groups_merge_into_the_order_of_writing, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(any_choice_of_groups_has_whole_keys, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_section_that_is_cut_short_is_refused, set_up, tear_down),
        cmocka_unit_test_setup_teardown(another_version_is_refused, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
