/* JSON Lines through the file source. */
#include "format/json_syntax.h"
#include "support/source_reading.h"

static void expect(void **state, const char *text, const char *fields, const char *transcript)
{
    assert_string_equal(reading_run_text(*state, text, fields), transcript);
}

static void takes_keys_in_any_order_and_case(void **state)
{
    expect(state,
           "\xEF\xBB\xBF{\"a\":1,\"b\":\"x\"}\r\n"
           "\n"
           " { \"B\" : \"y\" , \"\\u0061\" : 2 } \n"
           "{\"ab\":9,\"b\":null}\n"
           "{}\n"
           "{\"a\":3,\"a\":4}",
           "a:integer b:text", "1: 1,x\n3: 2,y\n4: ,\n5: ,\n6: 4,\n");
}

static void tells_long_keys_apart(void **state)
{
    expect(state,
           "{\"a_key_that_is_rather_long_1\":1}\n{\"a_key_that_is_rather_long_2\":2}\n"
           "{\"a_key_that_is_rather_long_1\": 3}\n{\"a_key_that_is_r",
           "a_key_that_is_rather_long_1:integer",
           "1: 1\n2: \n3: 3\n4! invalid JSON: the line ends without a closing quote\n");
}

static void prefers_the_exact_spelling(void **state)
{
    const char *text = "{\"t\":1,\"T\":2}\n{\"T\":4,\"t\":3}\n";
    expect(state, text, "t:integer", "1: 1\n2: 3\n");
    expect(state, text, "T:integer t:integer", "1: 2,1\n2: 4,3\n");
    expect(state, text, NULL,
           "a record has the keys \"t\" and \"T\", which differ only in case or spaces");
}

static void undoes_escapes(void **state)
{
    expect(state,
           "{\"s\":\"\\u00e9\\u20AC\\uD83D\\uDE00\\/\\\\\\t\"}\n{\"s\":\"\\uD83D\"}\n"
           "{\"s\":\"\\u0000\"}\n{\"s\":\"\",\"other\":\"\\uD83D\"}\n",
           "s:text",
           "1: é€😀/\\\t\n"
           "2! column \"s\": \"\\xED\\xA0\\xBD\" is not valid UTF-8 text\n"
           "3! column \"s\": \"\\x00\" has a NUL character, which is not allowed in text\n"
           "4: \"\"\n");
}

static void converts_to_the_declared_type(void **state)
{
    expect(state,
           "{\"n\":\"12\",\"t\":\"2024-03-01T10:00:00+01:00\",\"s\":[1, {}],\"f\":-1.5e2}\n"
           "{\"s\":true,\"f\":NaN}\n{\"n\":{}}\n",
           "n:integer t:timestamptz s:text f:double",
           "1: 12,2024-03-01 09:00:00+00,\"[1, {}]\",-150\n2: ,,true,NaN\n"
           "3! column \"n\": \"{}\" is not a valid integer\n");
}

static void checks_what_it_skips(void **state)
{
    static const char *const bad[] = {
        "{\"x\":[1,]}",
        "{\"x\":[1}",
        "{\"x\":{\"y\"}}",
        "{\"x\":01}",
        "{\"x\":1.}",
        "{\"x\":-}",
        "{\"x\":1e}",
        "{\"x\":tru}",
        "{\"x\":}",
        "{\"x\":\"\\q\"}",
        "{\"x\":\"\t\"}",
        "{\"x\":\"\\u12\"}",
        "{\"x\":\"\\",
        "{\"x\":1,}",
        "{\"x\":1 \"y\":2}",
        "{\"x\":1}}",
        "{\"x\":1}{}",
        "{x:1}",
        "{,}",
        "[1]",
        "{",
        "{\"x\":1",
    };
    Reading *reading = *state;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        const char *text = arena_format(&reading->arena, "{\"x\":1}\n%s\n{\"a\":1}\n", bad[i]);
        const char *transcript = reading_run_text(reading, text, "a:integer");
        assert_has_text(transcript, "1: \n2! invalid JSON: ");
        assert_has_text(transcript, "\n3: 1\n");
    }
}

static void survives_a_first_line_that_was_cut(void **state)
{
    expect(state, "\":1}\n{\"a\":2}\n", NULL,
           "1! invalid JSON: expected an object at: \":1}\n2: 2\n");
}

static void limits_nesting(void **state)
{
    Reading *reading = *state;
    Buffer text;
    buffer_init(&text, &reading->test_memory);
    for (int depth = JSON_MAX_DEPTH; depth <= JSON_MAX_DEPTH + 1; depth++) {
        buffer_append_text(&text, "{\"a\":1,\"x\":");
        for (int i = 0; i < 2 * (depth - 1); i++) {
            buffer_append_byte(&text, i < depth - 1 ? '[' : ']');
        }
        buffer_append_text(&text, "}\n");
    }
    expect(state, buffer_text(&text), "a:integer",
           "1: 1\n2! the JSON is nested deeper than the limit of 512\n");
    buffer_release(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(takes_keys_in_any_order_and_case),   READING_TEST(tells_long_keys_apart),
        READING_TEST(prefers_the_exact_spelling),         READING_TEST(undoes_escapes),
        READING_TEST(converts_to_the_declared_type),      READING_TEST(checks_what_it_skips),
        READING_TEST(survives_a_first_line_that_was_cut), READING_TEST(limits_nesting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
