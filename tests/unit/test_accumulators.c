/*
 * What operators rely on in every accumulator: a result depends only on the rows present, a state
 * survives being moved and being saved, and one that is emptied or discarded holds no memory.
 */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <float.h>

#include "base/hash.h"
#include "expr/aggregate.h"
#include "expr/aggregates/packing.h"
#include "expr/aggregates/percentile.h"

enum {
    VALUE_COUNT = 24,
    STEP_COUNT = 300,
    MOST_STATE_BYTES = 1024,
    READ_SLOT = 1,
};

typedef struct Fixture {
    Memory memory;
    Memory heap_memory;
    Heap heap;
    Arena arena;
    Buffer buffer;
    Error error;
} Fixture;

typedef struct State {
    _Alignas(8) char bytes[MOST_STATE_BYTES];
} State;

/* An accumulator, and the arguments that a test picks from. */
typedef struct Subject {
    Fixture *fixture;
    Aggregate aggregate;
    Value values[VALUE_COUNT];
} Subject;

static int set_up(void **state)
{
    static Fixture fixture;
    memory_init_root(&fixture.memory, allocator_of_system());
    memory_init_root(&fixture.heap_memory, allocator_of_system());
    heap_init(&fixture.heap, &fixture.heap_memory);
    arena_init(&fixture.arena, &fixture.memory);
    buffer_init(&fixture.buffer, &fixture.memory);
    error_clear(&fixture.error);
    *state = &fixture;
    return 0;
}

static int tear_down(void **state)
{
    Fixture *fixture = *state;
    heap_release(&fixture->heap);
    arena_release(&fixture->arena);
    buffer_release(&fixture->buffer);
    return 0;
}

static ExprBuilder builder_of(Fixture *fixture)
{
    return (ExprBuilder){&fixture->arena, &fixture->error};
}

static const Expr *sample(Fixture *fixture, TypeKind kind, size_t index)
{
    static const double extremes[] = {DBL_MAX, -DBL_TRUE_MIN, NAN, HUGE_VAL, 0};
    int64_t number = (int64_t)hash_word(1, index + 2);
    Value value = value_of_integer(number);
    if (kind == TYPE_DOUBLE) {
        value = value_of_float(index < 5 ? extremes[index] : (double)number / 1e17);
    } else if (kind == TYPE_TEXT) {
        const char *text = arena_format(&fixture->arena, "%0*zu", (int)index, index * 7 % 10);
        value = value_of_string(text, strlen(text));
    }
    return expr_constant(builder_of(fixture), type_of(kind), value);
}

static Subject subject_of(Fixture *fixture, AggregateKind kind, TypeKind type, size_t packed_count)
{
    ExprBuilder builder = builder_of(fixture);
    Subject subject = {.fixture = fixture, .aggregate = {.kind = kind}};
    Aggregate *aggregate = &subject.aggregate;
    for (size_t i = 0; i < VALUE_COUNT; i++) {
        const Expr *pair[] = {sample(fixture, type, i), sample(fixture, type, i / 2 + 5)};
        aggregate->argument =
            packed_count == 0 ? pair[0] : expr_pack(builder, pair, packed_count, NULL, 0);
        subject.values[i] = aggregate->argument->constant;
    }
    aggregate->packed_types[0] = type_of(type);
    aggregate->packed_types[1] = type_of(type);
    aggregate->fraction = expr_constant(builder, type_of(TYPE_DOUBLE), value_of_float(0.4));
    assert_true(aggregate_resolve(aggregate, &fixture->error));
    return subject;
}

static AccumulatorContext context_of(Subject *subject, Expiry expiry)
{
    Fixture *fixture = subject->fixture;
    return (AccumulatorContext){&subject->aggregate, expiry, &fixture->heap, &fixture->buffer};
}

/* Applies a row, and gives the result after it. */
static Value apply(Subject *subject, Expiry expiry, State *state, Value argument, int64_t weight)
{
    Fixture *fixture = subject->fixture;
    void *group = state;
    Datum results[2] = {0};
    bool nulls[2] = {0};
    Accumulation pass = {
        .context = context_of(subject, expiry),
        .count = 1,
        .groups = &group,
        .argument = {.type = subject->aggregate.argument->type, .values = &argument.as},
        .weights = &weight,
        .before = &(uint32_t){SCRATCH_SLOT},
        .after = &(uint32_t){READ_SLOT},
        .results = {.type = subject->aggregate.result, .values = results, .nulls = nulls},
        .arena = &fixture->arena,
        .failures = failure_handler_that_stops(&fixture->error),
    };
    assert_true(aggregate_accumulator(&subject->aggregate, expiry).accumulate(&pass));
    return vector_get(&pass.results, READ_SLOT);
}

static void discard(Subject *subject, Expiry expiry, State *state)
{
    Accumulator accumulator = aggregate_accumulator(&subject->aggregate, expiry);
    AccumulatorContext context = context_of(subject, expiry);
    if (accumulator.discard != NULL) {
        accumulator.discard(&context, state);
        assert_memory_equal(state, &(State){0}, sizeof *state);
    }
    *state = (State){0};
}

static void reload(Subject *subject, Expiry expiry, State *state)
{
    Accumulator accumulator = aggregate_accumulator(&subject->aggregate, expiry);
    AccumulatorContext context = context_of(subject, expiry);
    Buffer saved;
    buffer_init(&saved, &subject->fixture->memory);
    accumulator.save(&context, state, &saved);
    discard(subject, expiry, state);

    State loaded = {0};
    Decoder decoder = decoder_of(saved.bytes, saved.length);
    assert_true(accumulator.load(&context, &loaded, &decoder));
    assert_false(decoder.failed || decoder_has_more(&decoder));
    *state = loaded;
    buffer_release(&saved);
}

static void assert_same(const Subject *subject, Value actual, Value expected)
{
    Storage storage = type_storage(subject->aggregate.result);
    if (actual.is_null != expected.is_null ||
        !datum_is_identical(storage, &actual.as, &expected.as)) {
        fail_msg("%s depends on its history", aggregate_name(subject->aggregate.kind));
    }
}

/* Compares with a state that has seen nothing but the rows that are present. */
static void assert_result(Subject *subject, Value actual, const int64_t *counts)
{
    State fresh = {0};
    for (size_t i = 0; i < VALUE_COUNT; i++) {
        apply(subject, EXPIRY_NEVER, &fresh, subject->values[i], counts[i]);
    }
    reload(subject, EXPIRY_NEVER, &fresh);
    assert_same(subject, actual, apply(subject, EXPIRY_NEVER, &fresh, value_null(), 0));
    discard(subject, EXPIRY_NEVER, &fresh);
    heap_free_retired(&subject->fixture->heap);
}

/* Ends by removing every row, and abandons the state. */
static void run_history(Subject *subject)
{
    State state = {0};
    int64_t counts[VALUE_COUNT] = {0};
    for (uint64_t step = 1; step <= STEP_COUNT; step++) {
        uint64_t random = hash_word(0, hash_word(0, step));
        size_t index = random % VALUE_COUNT;
        int64_t count = random >> 8 & 1 ? 0 : (int64_t)(random >> 16 & 3);
        if (step % 7 == 0) {
            reload(subject, EXPIRY_ANY, &state);
        }
        Value result =
            apply(subject, EXPIRY_ANY, &state, subject->values[index], count - counts[index]);
        counts[index] = count;
        assert_result(subject, result, counts);
    }
    for (size_t i = 0; i < VALUE_COUNT; i++) {
        apply(subject, EXPIRY_ANY, &state, subject->values[i], -counts[i]);
    }
    assert_same(subject, apply(subject, EXPIRY_ANY, &state, value_null(), 0),
                aggregate_empty_result(&subject->aggregate));
    heap_free_retired(&subject->fixture->heap);
}

/* A second run finds all the blocks that it needs on the free lists, unless one was lost. */
static void check(Fixture *fixture, AggregateKind kind, TypeKind type, size_t packed_count)
{
    Subject subject = subject_of(fixture, kind, type, packed_count);
    heap_clear(&fixture->heap);
    run_history(&subject);
    ArenaMark mark = arena_mark(&fixture->heap.slabs);
    run_history(&subject);
    assert_ptr_equal(arena_mark(&fixture->heap.slabs).next, mark.next);
    assert_null(fixture->heap.large_blocks);
}

static void test_totals_and_extremes(void **state)
{
    check(*state, AGGREGATE_COUNT, TYPE_BIGINT, 0);
    check(*state, AGGREGATE_SUM, TYPE_BIGINT, 0);
    check(*state, AGGREGATE_SUM, TYPE_DOUBLE, 0);
    check(*state, AGGREGATE_MIN, TYPE_TEXT, 0);
    check(*state, AGGREGATE_MAX, TYPE_BIGINT, 0);
    check(*state, AGGREGATE_BIT_AND, TYPE_BIGINT, 0);
    check(*state, AGGREGATE_BIT_OR, TYPE_BIGINT, 0);
    check(*state, AGGREGATE_BIT_XOR, TYPE_BIGINT, 0);
}

static void test_summaries(void **state)
{
    check(*state, AGGREGATE_MOMENTS, TYPE_BIGINT, 0);
    check(*state, AGGREGATE_MOMENTS, TYPE_DOUBLE, 0);
    check(*state, AGGREGATE_JOINT_MOMENTS, TYPE_DOUBLE, 2);
    check(*state, AGGREGATE_APPROX_COUNT_DISTINCT, TYPE_TEXT, 0);
}

static void test_sorted_values(void **state)
{
    check(*state, AGGREGATE_PERCENTILE_CONT, TYPE_DOUBLE, 0);
    check(*state, AGGREGATE_PERCENTILE_DISC, TYPE_TEXT, 0);
    check(*state, AGGREGATE_MODE, TYPE_TEXT, 0);
    check(*state, AGGREGATE_STRING_AGG, TYPE_TEXT, 2);
    check(*state, AGGREGATE_ARRAY_AGG, TYPE_TEXT, 1);
    check(*state, AGGREGATE_JSONB_AGG, TYPE_BIGINT, 1);
    check(*state, AGGREGATE_JSONB_OBJECT_AGG, TYPE_TEXT, 2);
}

/* The estimates at each size on the way up are met again on the way down. */
static void test_distinct_count_is_close_and_falls_back(void **state)
{
    enum {
        MOST_VALUES = 100000,
    };
    Fixture *fixture = *state;
    Subject subject = subject_of(fixture, AGGREGATE_APPROX_COUNT_DISTINCT, TYPE_BIGINT, 0);
    int64_t *estimates = arena_allocate(&fixture->arena, MOST_VALUES * sizeof *estimates);
    State growing = {0};
    State changing = {0};
    for (int64_t i = 0; i < MOST_VALUES; i++) {
        estimates[i] = apply(&subject, EXPIRY_NEVER, &growing, value_of_integer(i), 1).as.integer;
        assert_true(fabs((double)(estimates[i] - (i + 1))) <= 1 + 3 * 0.016 * (double)i);
        apply(&subject, EXPIRY_ANY, &changing, value_of_integer(i), 1);
    }
    for (int64_t i = MOST_VALUES - 1; i > 0; i--) {
        Value result = apply(&subject, EXPIRY_ANY, &changing, value_of_integer(i), -1);
        assert_int_equal(result.as.integer, estimates[i - 1]);
    }
}

static void test_rough_rounding_keeps_its_bound(void **state)
{
    ExprBuilder builder = builder_of(*state);
    for (uint64_t i = 0; i < 5000; i++) {
        Value value = value_of_integer((int64_t)hash_word(0, i));
        double exact = i == 0 ? DBL_MAX : value.as.floating;
        if (isfinite(exact)) {
            const Expr *number =
                expr_constant(builder, type_of(TYPE_DOUBLE), value_of_float(exact));
            double rough = expr_round_roughly(builder, number)->constant.as.floating;
            assert_true(fabs(rough - exact) <= fabs(exact) / 128);
        }
    }
}

static void test_too_long_a_list_is_refused_before_it_is_made(void **state)
{
    Fixture *fixture = *state;
    Subject subject = subject_of(fixture, AGGREGATE_STRING_AGG, TYPE_TEXT, 2);
    State list = {0};
    void *group = &list;
    Datum results[2];
    bool nulls[2];
    Accumulation pass = {
        .context = context_of(&subject, EXPIRY_ANY),
        .count = 1,
        .groups = &group,
        .argument = {.type = type_of(TYPE_BYTEA), .values = &subject.values[1].as},
        .weights = &(int64_t){INT64_MAX},
        .before = &(uint32_t){SCRATCH_SLOT},
        .after = &(uint32_t){READ_SLOT},
        .results = {.type = subject.aggregate.result, .values = results, .nulls = nulls},
        .arena = &fixture->arena,
        .failures = failure_handler_that_stops(&fixture->error),
    };
    assert_false(aggregate_accumulator(&subject.aggregate, EXPIRY_ANY).accumulate(&pass));
    assert_string_equal(fixture->error.code, SQLSTATE_LIMIT_EXCEEDED);
    assert_true(fixture->memory.used_bytes < 1 << 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_totals_and_extremes, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_summaries, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_sorted_values, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_distinct_count_is_close_and_falls_back, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_rough_rounding_keeps_its_bound, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_too_long_a_list_is_refused_before_it_is_made, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
