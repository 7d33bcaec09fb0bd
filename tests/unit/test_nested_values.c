/* The stored forms of arrays and JSONB: their order, their limits, and damaged text. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "data/jsonb.h"
#include "data/ordered_bytes.h"
#include "data/value_text.h"

enum {
    DAMAGE_ROUNDS = 20000,
};

typedef struct Workspace {
    Memory memory;
    Arena arena;
    Buffer text;
} Workspace;

static int set_up(void **state)
{
    static Workspace workspace;
    memory_init_root(&workspace.memory, allocator_of_system());
    arena_init(&workspace.arena, &workspace.memory);
    buffer_init(&workspace.text, &workspace.memory);
    *state = &workspace;
    return 0;
}

static int tear_down(void **state)
{
    Workspace *workspace = *state;
    arena_release(&workspace->arena);
    buffer_release(&workspace->text);
    return memory_used_bytes(&workspace->memory) != 0;
}

static Value parse(Workspace *workspace, Type type, const char *text)
{
    Value value = {0};
    assert_int_equal(value_parse(type, text, strlen(text), &workspace->arena, &value.as), PARSE_OK);
    return value;
}

/* Checks on the way that the bytes give the value back. */
static String encode(Workspace *workspace, Type type, const Value *value, Direction direction)
{
    Buffer *buffer = &workspace->text;
    buffer_clear(buffer);
    ordered_bytes_append(buffer, type, value, direction);
    const char *next = buffer->bytes;
    Value copy;
    assert_true(ordered_bytes_read(&next, type, direction, &workspace->arena, &copy));
    assert_ptr_equal(next, buffer->bytes + buffer->length);
    assert_int_equal(copy.is_null, value->is_null);
    assert_true(datum_is_identical(type_storage(type), &copy.as, &value->as));

    String bytes = string_of(buffer->bytes, buffer->length);
    assert_true(string_keep(&bytes, &workspace->arena));
    return bytes;
}

static bool comes_before(Workspace *workspace, Type type, Value left, Value right,
                         Direction direction)
{
    String left_bytes = encode(workspace, type, &left, direction);
    String right_bytes = encode(workspace, type, &right, direction);
    return string_compare(&left_bytes, &right_bytes) < 0;
}

static void assert_ascending(Workspace *workspace, Type type, const char *const *texts)
{
    const Direction up = {.is_descending = false, .nulls_first = false};
    const Direction down = {.is_descending = true, .nulls_first = true};
    for (; texts[1] != NULL; texts++) {
        Value lower = parse(workspace, type, texts[0]);
        Value higher = parse(workspace, type, texts[1]);
        assert_true(datum_compare(type_storage(type), &lower.as, &higher.as) < 0);
        assert_true(comes_before(workspace, type, lower, higher, up));
        assert_true(comes_before(workspace, type, higher, value_null(), up));
        assert_true(comes_before(workspace, type, higher, lower, down));
        assert_true(comes_before(workspace, type, value_null(), higher, down));
    }
}

static void bytes_order_as_their_values(void **state)
{
    assert_ascending(*state, type_of(TYPE_BIGINT),
                     (const char *[]){"-9223372036854775808", "-1", "0", "255", "256", NULL});
    assert_ascending(
        *state, type_of(TYPE_DOUBLE),
        (const char *[]){"-Infinity", "-2", "-1e-300", "0", "1.5", "Infinity", "NaN", NULL});
    assert_ascending(*state, type_of(TYPE_DECIMAL),
                     (const char *[]){"-1e20", "-0.5", "0", "2000", "1e20", NULL});
    assert_ascending(
        *state, type_of(TYPE_INTERVAL),
        (const char *[]){"-1 month", "-1 second", "24 hours", "1 day", "1 month -3 days", NULL});
    assert_ascending(*state, type_of(TYPE_BYTEA),
                     (const char *[]){"\\x", "\\x00", "\\x0000", "\\x0001000100010001000100010001",
                                      "\\x01", "\\x02", "\\xff", NULL});
    assert_ascending(
        *state, type_array_of(type_of(TYPE_TEXT)),
        (const char *[]){"{}", "{\"\"}", "{a}", "{a,z}", "{a,NULL}", "{ab}", "{NULL}", NULL});
    assert_ascending(*state, type_of(TYPE_JSONB),
                     (const char *[]){"null",
                                      "\"\"",
                                      "\"a\"",
                                      "-1e300",
                                      "-10",
                                      "-9.51",
                                      "-9.5",
                                      "0",
                                      "1e-300",
                                      "0.1",
                                      "0.11",
                                      "1e300",
                                      "false",
                                      "true",
                                      "[9]",
                                      "[1,1]",
                                      "{}",
                                      "{\"b\":1,\"d\":1}",
                                      "{\"aa\":1,\"c\":1}",
                                      NULL});
}

static void nesting_has_a_limit(void **state)
{
    Workspace *workspace = *state;
    char text[2 * (JSONB_MAX_DEPTH + 1)];
    memset(text, '[', sizeof text / 2);
    memset(text + sizeof text / 2, ']', sizeof text / 2);
    Type type = type_of(TYPE_JSONB);
    Datum deepest;
    ParseResult result = value_parse(type, text, sizeof text, &workspace->arena, &deepest);
    assert_int_equal(result, PARSE_OUT_OF_RANGE);
    Error error;
    error_clear(&error);
    value_parse_error(&error, result, type, text, sizeof text);
    assert_string_equal(error.code, SQLSTATE_TOO_COMPLEX);

    assert_int_equal(value_parse(type, text + 1, sizeof text - 2, &workspace->arena, &deepest),
                     PARSE_OK);
    size_t start = jsonb_open(&workspace->text, JSONB_ARRAY);
    jsonb_append(&workspace->text, string_bytes(&deepest.string));
    assert_false(jsonb_close(&workspace->text, start));
}

/* A text is refused with a reason, or gives a value that prints as a text of the same value. */
static bool check_text(Workspace *workspace, Type type, const char *text, size_t length)
{
    Datum first;
    ParseResult result = value_parse(type, text, length, &workspace->arena, &first);
    if (result != PARSE_OK) {
        Error error;
        error_clear(&error);
        value_parse_error(&error, result, type, text, length);
        assert_true(error_is_set(&error));
        return false;
    }
    buffer_clear(&workspace->text);
    value_format(&workspace->text, type, &first);
    Value second = parse(workspace, type, buffer_text(&workspace->text));
    assert_true(string_equals(&first.string, &second.as.string));
    return true;
}

static void check_damaged(Workspace *workspace, Type type, const char *sound)
{
    static const char bytes[] = "{}[]\",:\\ \t0159.-eEudN\x01\xC3\xA9";
    uint64_t random = 1;
    size_t accepted = 0;
    for (int round = 0; round < DAMAGE_ROUNDS; round++) {
        /* A block of the exact size lets a sanitizer see a read past the end. */
        size_t length = round % 4 == 0 ? 1 + (size_t)round / 4 % strlen(sound) : strlen(sound);
        char *text = memory_allocate(&workspace->memory, length);
        memcpy(text, sound, length);
        for (int i = 0; i <= round % 3; i++) {
            random = random * UINT64_C(6364136223846793005) + 1;
            text[(random >> 32) % length] = bytes[(random >> 48) % sizeof bytes];
        }
        accepted += check_text(workspace, type, text, length);
        memory_free(text);
        arena_clear(&workspace->arena);
    }
    assert_in_range(accepted, DAMAGE_ROUNDS / 100, DAMAGE_ROUNDS - DAMAGE_ROUNDS / 100);
}

static void damaged_texts_are_refused_or_read_back(void **state)
{
    check_damaged(*state, type_of(TYPE_JSONB),
                  "{\"b\": [1.50e-3, -200, true, null], \"a\": {\"\\u00e9\\n\": "
                  "\"\\ud83d\\ude00\"}, \"d\": []}");
    check_damaged(*state, type_array_of(type_of(TYPE_TEXT)),
                  "{one two, \"a \\\"quoted\\\", one\" ,NULL,\"NULL\",back\\\\slash,\"\"}");
    check_damaged(*state, type_array_of(type_of(TYPE_JSONB)), "{1.5,\"[true, {}]\",NULL,\"null\"}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(bytes_order_as_their_values, set_up, tear_down),
        cmocka_unit_test_setup_teardown(nesting_has_a_limit, set_up, tear_down),
        cmocka_unit_test_setup_teardown(damaged_texts_are_refused_or_read_back, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
