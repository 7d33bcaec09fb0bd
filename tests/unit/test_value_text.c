/* Values to text and back. The expected texts are what PostgreSQL 15 prints. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/hash.h"
#include "data/datetime.h"
#include "data/datetime_text.h"
#include "data/value_text.h"

/* The text is parsed from a block of just its size, so that ASan sees a read beyond it. */
static void check(Type type, const char *text, const char *output_or_sqlstate)
{
    Memory memory;
    memory_init_root(&memory, allocator_of_system());
    Arena arena;
    arena_init(&arena, &memory);
    Buffer output;
    buffer_init(&output, &memory);
    size_t length = strlen(text);
    char *exact = malloc(length + (length == 0));
    assert_non_null(exact);
    memcpy(exact, text, length); /* NOLINT(bugprone-not-null-terminated-result) */

    Datum datum;
    ParseResult result = value_parse(type, exact, length, &arena, &datum);
    if (result == PARSE_OK) {
        value_format(&output, type, &datum);
    } else {
        Error error = {0};
        value_parse_error(&error, result, type, exact, length);
        buffer_append_text(&output, error.code);
    }
    assert_string_equal(buffer_text(&output), output_or_sqlstate);

    free(exact);
    buffer_release(&output);
    arena_release(&arena);
}

static void check_round_trip(Type type, Datum datum)
{
    char text[VALUE_TEXT_MAX_BYTES];
    Datum parsed;
    size_t length = value_format_fixed(text, type, &datum);
    assert_int_equal(value_parse(type, text, length, NULL, &parsed), PARSE_OK);
    assert_memory_equal(&parsed, &datum, type_width(type));
}

static void test_integers(void **state)
{
    (void)state;
    Type bigint = type_of(TYPE_BIGINT);
    check(bigint, " +007 ", "7");
    check(bigint, "-9223372036854775808", "-9223372036854775808");
    check(bigint, "9223372036854775808", "22003");
    check(bigint, "99999999999999999999999", "22003");
    check(bigint, "", "22P02");
    check(bigint, "-", "22P02");
    check(type_of(TYPE_SMALLINT), "-32768", "-32768");
    check(type_of(TYPE_SMALLINT), "32768", "22003");
}

static void test_a_bad_byte_is_seen_at_every_place(void **state)
{
    (void)state;
    for (int length = 1; length <= 18; length++) {
        for (int place = 0; place < length; place++) {
            for (const char *bad = "/:\xB5"; *bad != '\0'; bad++) {
                char text[20];
                snprintf(text, sizeof text, "%.*s", length, "918273645091827364");
                check(type_of(TYPE_BIGINT), text, text);
                text[place] = *bad;
                check(type_of(TYPE_BIGINT), text, "22P02");
            }
        }
    }
    for (size_t place = 0; place < strlen("2024-02-29 10:11:12.5+02:00"); place++) {
        char text[] = "2024-02-29 10:11:12.5+02:00";
        text[place] = '?';
        check(type_of(TYPE_TIMESTAMPTZ), text, "22007");
    }
}

static void test_booleans(void **state)
{
    (void)state;
    Type boolean = type_of(TYPE_BOOLEAN);
    check(boolean, "TRUE", "true");
    check(boolean, " ye ", "true");
    check(boolean, "of", "false");
    check(boolean, "0", "false");
    check(boolean, "o", "22P02");
    check(boolean, "10", "22P02");
}

static void test_floats(void **state)
{
    (void)state;
    Type type = type_of(TYPE_DOUBLE);
    check(type, "1e14", "100000000000000");
    check(type, "1e15", "1e+15");
    check(type, "1e23", "9.999999999999999e+22");
    check(type, ".0001", "0.0001");
    check(type, "0.00001234", "1.234e-05");
    check(type, "5e-324", "5e-324");
    check(type, " +inf ", "Infinity");
    check(type, "nan", "NaN");
    check(type, "-0", "0");
    check(type, "1e400", "22003");
    check(type, "1e-400", "22003");
    check(type, "1e", "22P02");
    check(type_of(TYPE_REAL), "0.1", "0.1");
    check(type_of(TYPE_REAL), "1234567", "1.234567e+06");
    check(type_of(TYPE_REAL), "1e39", "22003");
}

static void test_decimals(void **state)
{
    (void)state;
    Type money = type_decimal(8, 2);
    check(money, "5", "5.00");
    check(money, "-.005", "-0.01");
    check(money, " 12e-1 ", "1.20");
    check(money, "0e999999999999", "0.00");
    check(money, "1.23456789012345678901234567890123456789012345", "1.23");
    check(money, "999999.995", "22003");
    check(money, ".", "22P02");
    check(money, "NaN", "0A000");
    check(type_of(TYPE_DECIMAL), "100.500", "100.5");
    check(type_of(TYPE_DECIMAL), "100", "100");
    check(type_decimal(38, 38), "1e-38", "0.00000000000000000000000000000000000001");
    check(type_decimal(38, 0), "1e38", "22003");
}

static void test_strings(void **state)
{
    (void)state;
    Type short_text = {.kind = TYPE_TEXT, .length = 2};
    check(short_text, "éé  ", "éé");
    check(short_text, "ééé", "22001");
    check(type_of(TYPE_TEXT), "a surrogate: \xED\xA0\x80", "22021");
    check(type_of(TYPE_TEXT), "cut short: \xE6\x97", "22021");
    assert_false(text_is_valid_utf8("a NUL\0 inside", 13));
    check(type_of(TYPE_BYTEA), "\\x61 6A", "\\x616a");
    check(type_of(TYPE_BYTEA), "a\\\\\\001", "\\x615c01");
    check(type_of(TYPE_BYTEA), "\\x6", "22023");
    check(type_of(TYPE_BYTEA), "a\\", "22P02");
}

static void test_dates_and_timestamps(void **state)
{
    (void)state;
    Type date = type_of(TYPE_DATE);
    check(date, "January 8, 1999", "1999-01-08");
    check(date, "1/8/99", "1999-01-08");
    check(date, "20240229", "2024-02-29");
    check(date, "4714-11-24 BC", "4714-11-24 BC");
    check(date, "4714-11-23 BC", "22008");
    check(date, "2023-02-29", "22008");
    check(date, "2024-01", "22007");
    check(date, "infinity", "0A000");

    Type zoned = type_of(TYPE_TIMESTAMPTZ);
    check(zoned, "2024-01-01T01:00:00.25+05:30", "2023-12-31 19:30:00.25+00");
    check(zoned, "2024-01-01 23:59:59.9999999Z", "2024-01-02 00:00:00+00");
    check(zoned, "Tue, 15 Nov 1994 08:12:31 GMT", "1994-11-15 08:12:31+00");
    check(zoned, "2024-1-5 1:02 pm", "2024-01-05 13:02:00+00");
    check(zoned, "2024-01-05 24:00:01", "22008");
    check(type_of(TYPE_TIMESTAMP), "2024-01-01 01:00:00+05", "2024-01-01 01:00:00");

    assert_int_equal(datetime_iso_kind("2024-01-01", 10), TYPE_DATE);
    assert_int_equal(datetime_iso_kind("2024-01-01 01:00:00Z", 20), TYPE_TIMESTAMPTZ);
    assert_int_equal(datetime_iso_kind("1.2.3", 5), TYPE_UNKNOWN);
}

static void test_intervals(void **state)
{
    (void)state;
    Type type = type_of(TYPE_INTERVAL);
    check(type, "90", "00:01:30");
    check(type, "1h30m", "01:30:00");
    check(type, "1.5 months", "1 mon 15 days");
    check(type, "1-2 3 4:05:06", "1 year 2 mons 3 days 04:05:06");
    check(type, "@ 1 day -2 hours ago", "-1 days +02:00:00");
    check(type, "P1Y2WT0.5S", "1 year 14 days 00:00:00.5");
    check(type, "1 day 1 day", "22007");
    check(type, "2024-01-01", "22007");
    check(type, "2147483648 days", "22015");
}

static void test_random_values_survive_a_round_trip(void **state)
{
    (void)state;
    for (uint64_t i = 1; i < 20000; i++) {
        Datum bits = {.words = {hash_word(1, hash_word(2, i)), hash_word(3, hash_word(4, i))}};
        int64_t number = bits.integer >> i % 64;
        check_round_trip(type_of(TYPE_BIGINT), (Datum){.integer = number});
        check_round_trip(type_of(TYPE_DOUBLE), value_of_float(bits.floating).as);
        check_round_trip(type_of(TYPE_REAL), value_of_float((float)number / 1024).as);
        check_round_trip(type_of(TYPE_INTERVAL), bits);
        check_round_trip(type_decimal(38, (int)(i % 39)),
                         (Datum){.decimal = bits.decimal >> (1 + i % 127)});
        if (timestamp_is_in_range(number)) {
            check_round_trip(type_of(TYPE_TIMESTAMPTZ), (Datum){.integer = number});
        }
    }
}

static void test_any_value_can_be_formatted(void **state)
{
    (void)state;
    static const Datum EXTREMES[] = {
        {.integer = INT64_MIN},
        {.integer = INT64_MAX},
        {.interval = {INT64_MIN, INT32_MIN, INT32_MIN + 9}},
    };
    for (size_t i = 0; i < sizeof EXTREMES / sizeof *EXTREMES; i++) {
        for (TypeKind kind = TYPE_DATE; kind <= TYPE_INTERVAL; kind++) {
            char text[VALUE_TEXT_MAX_BYTES];
            assert_in_range(value_format_fixed(text, type_of(kind), &EXTREMES[i]), 1, sizeof text);
        }
    }
}

static void test_each_day_follows_the_last(void **state)
{
    (void)state;
    CalendarDate expected = {-4713, 11, 24};
    for (int64_t days = DATE_FIRST; days < 400000; days++) {
        CalendarDate date = calendar_of_date(days);
        if (date.year != expected.year || date.month != expected.month ||
            date.day != expected.day || date_of_calendar(date) != days) {
            fail_msg("day %" PRId64 " is wrong", days);
        }
        if (++expected.day > calendar_month_length(expected.year, expected.month)) {
            expected = (CalendarDate){date.year + date.month / 12, date.month % 12 + 1, 1};
        }
    }
    assert_int_equal(date_of_calendar((CalendarDate){294246, 12, 31}), DATE_LAST);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_integers),
        cmocka_unit_test(test_a_bad_byte_is_seen_at_every_place),
        cmocka_unit_test(test_booleans),
        cmocka_unit_test(test_floats),
        cmocka_unit_test(test_decimals),
        cmocka_unit_test(test_strings),
        cmocka_unit_test(test_dates_and_timestamps),
        cmocka_unit_test(test_intervals),
        cmocka_unit_test(test_random_values_survive_a_round_trip),
        cmocka_unit_test(test_any_value_can_be_formatted),
        cmocka_unit_test(test_each_day_follows_the_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
