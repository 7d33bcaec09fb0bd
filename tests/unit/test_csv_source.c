/* CSV through the file source: quoting, headers, options and malformed records. */
#include "support/source_reading.h"

static void expect(void **state, const char *text, const char *fields, const char *transcript)
{
    assert_string_equal(reading_run_text(*state, text, fields), transcript);
}

static void reads_rfc_4180(void **state)
{
    expect(state, "\xEF\xBB\xBF\"a\",b\r\n1,\"x,\"\"y\"\"\"\r\n2,\"two\r\nlines\"\r\n3,last", NULL,
           "2: 1,\"x,\"\"y\"\"\"\n3: 2,\"two\r\nlines\"\n5: 3,last\n");
}

static void tells_null_from_the_empty_string(void **state)
{
    reading_add_option(*state, "empty_rows", "keep");
    expect(state, "a,b\n,\n\"\",\"\"\n", "a:integer b:text", "2: ,\n3: ,\"\"\n");
    reading_add_option(*state, "null", "NA");
    expect(state, "a,b\nNA,NA\n1,\"NA\"\n,\n", "a:integer b:text", "2: ,\n3: 1,NA\n4: ,\n");
}

static void skips_blank_lines_unless_there_is_one_column(void **state)
{
    expect(state, "\n\na,b\n\n1,2\r\n\r\n  \n3,4\n\n", NULL, "5: 1,2\n8: 3,4\n");
    expect(state, "\na\n1\n\n3\n", NULL, "3: 1\n4: \n5: 3\n");
}

static void detects_the_separator(void **state)
{
    expect(state, "a;b\n1,5;x\n", NULL, "2: 1.5,x\n");
    expect(state, "a\tb, c\n1\tx, y\n", NULL, "2: 1,\"x, y\"\n");
    expect(state, "a|b\n1|x\n", NULL, "2: 1,x\n");
    expect(state, "\"a;b\",c\n1,x;y\n", NULL, "2: 1,x;y\n");
    expect(state, "1,x;y,3\n", "a:integer b:text c:integer", "1: 1,x;y,3\n");
}

static void matches_fields_by_name_or_position(void **state)
{
    const char *fields = "k:text v:integer ?_op:text";
    expect(state, "extra, V ,K,_op\nx,1,a,+\n", fields, "2: a,1,+\n");
    expect(state, "v,k\n1,a\n", fields, "2: a,1,\n");
    expect(state, "k,1\nb,2\n", fields, "1: k,1,\n2: b,2,\n");
    expect(state, "t,T\n1,2\n", "T:integer t:integer", "2: 2,1\n");
}

static void lists_the_header_when_a_field_is_missing(void **state)
{
    Reading *reading = *state;
    expect(state, "key,value\na,1\n", "k:text v:integer",
           "column \"k\" is not in the header of \"1\"");
    assert_string_equal(reading->error.detail, "the header has \"key\", \"value\"");
    expect(state, "name,town\na,b\n", "name:text city:text",
           "column \"city\" is not in the header of \"1\"");
}

static void gives_each_file_its_own_header(void **state)
{
    Reading *reading = *state;
    reading_add_text(reading, "a,b\n1,x");
    reading_add_text(reading, "");
    reading_add_text(reading, "a,b\n");
    reading_add_text(reading, "\xEF\xBB\xBF"
                              "B;A\ny;2.5\n");
    assert_string_equal(reading_run(reading, NULL), "2: 1,x\n2: 2.5,y\n");
}

static void takes_a_stray_quote_as_text(void **state)
{
    expect(state, "a,b\n1,5\" disk\n2,\"x\"\n3,3\" disk\n", NULL,
           "2: 1,\"5\"\" disk\"\n3: 2,x\n4: 3,\"3\"\" disk\"\n");
}

static void goes_on_after_a_bad_quote(void **state)
{
    expect(state, "a,b\n1,\"open\n2,\"x\"\n3,\"5\" disk\n4,\"end\n5,y\n", "a:integer -b:text",
           "2! a quote is not closed: \"open\n"
           "3: 2\n"
           "4! text follows a closing quote: \"5\" disk\n"
           "5! a quote is not closed: \"end\n"
           "6: 5\n");
}

static void reports_bad_records_in_order(void **state)
{
    reading_add_option(*state, "encoding", "utf-8");
    expect(state, "a,b,c\n1,x,?\n2\nten,x,1\n3,\xE9,1\n4,x,1,1\n40000,x,1\n-32768,x,\xE9\n",
           "a:smallint b:text -c:integer",
           "2: 1,x\n"
           "3! the record has 1 field instead of 3\n"
           "4! column \"a\": \"ten\" is not a valid smallint\n"
           "5! column \"b\": \"\\xE9\" is not valid UTF-8 text\n"
           "6! the record has 4 fields instead of 3\n"
           "7! column \"a\": \"40000\" is out of range for smallint\n"
           "8: -32768,x\n");
}

static void is_not_fooled_by_counts_that_cancel_out(void **state)
{
    expect(state, "a,b\n1\n2,3,4\n", "a:integer b:integer",
           "2! the record has 1 field instead of 2\n3! the record has 3 fields instead of 2\n");
}

static void hands_over_records_as_written(void **state)
{
    Reading *reading = *state;
    reading_add_text(reading, "a,b\r\n1,\"x\ny\"\r\n\r\n2,z\r\nbad,\"q\"\r\n");
    assert_true(reading_open(reading) && reading_start(reading, "a:integer b:text"));
    Source *source = reading->source;
    Arrival arrival;
    assert_true(source->class->read(source, 10, &arrival, &reading->error));
    assert_int_equal(source->class->record(source, 1).line, 5);

    Record record = source->class->record(source, 0);
    assert_string_equal(record.file, "1");
    assert_int_equal(record.line, 2);
    assert_int_equal(record.length, 7);
    assert_memory_equal(record.bytes, "1,\"x\ny\"", 7);

    assert_true(source->class->read(source, 10, &arrival, &reading->error));
    assert_int_equal(arrival.record.length, 7);
    assert_memory_equal(arrival.record.bytes, "bad,\"q\"", 7);
}

static void obeys_options(void **state)
{
    reading_add_option(*state, "delimiter", " ");
    reading_add_option(*state, "HEADER", "false");
    expect(state, "a b,c\n", NULL, "1: a,\"b,c\"\n");

    reading_reset(*state);
    reading_add_option(*state, "format", "tsv");
    reading_add_option(*state, "header", "true");
    expect(state, "1\t2;3\n4\t5;6\n", NULL, "2: 4,5;6\n");
}

static void refuses_bad_options(void **state)
{
    static const char *const cases[][3] = {
        {"format", "xml", "invalid value"},   {"regex", "(a", "parenthesis"},
        {"delimiter", "::", "invalid value"}, {"separator", "\"", "invalid value"},
        {"header", "maybe", "invalid value"}, {"quote", "'", "no option \"quote\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        reading_reset(*state);
        reading_add_option(*state, cases[i][0], cases[i][1]);
        assert_has_text(reading_run_text(*state, "a\n", NULL), cases[i][2]);
    }
}

static void refuses_what_it_would_misread(void **state)
{
    static const char *const cases[][2] = {
        {"\x1F\x8B\x08", "cut off"},
        {"\x28\xB5\x2F\xFD", "cut off"},
        {"BZh91AY&SY", "bzip2"},
        {"PK\x03\x04", "spreadsheet"},
        {"a,\"b\n1,2\n", "a quote is not closed"},
        {"day\n01/02/2024\n03/04/2024\n", "its day or its month first"},
        {"a;b\n1,234;x\n", "decimal mark"},
    };
    Reading *reading = *state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_has_text(reading_run_text(reading, cases[i][0], NULL), cases[i][1]);
        assert_true(strlen(reading->error.hint) > 0);
    }
}

static void takes_brackets_and_braces_for_csv_when_they_are(void **state)
{
    expect(state, "[id],[name]\n1,x\n", NULL, "2: 1,x\n");
    expect(state, "{6B29FC40-CA47},1\n", NULL, "1: {6B29FC40-CA47},1\n");
}

static void refuses_locations_that_are_no_files(void **state)
{
    static const char *const cases[][2] = {
        {"missing.csv", SQLSTATE_UNDEFINED_FILE},
        {"*.csv", SQLSTATE_UNDEFINED_FILE},
        {"kafka://user:secret@broker/topic", SQLSTATE_NOT_SUPPORTED},
        {".", SQLSTATE_WRONG_OBJECT_TYPE},
    };
    Reading *reading = *state;
    reading_add_path(reading);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        reading->locations[0] = cases[i][0];
        assert_false(reading_open(reading));
        assert_string_equal(reading->error.code, cases[i][1]);
        assert_null(strstr(reading->error.message, "secret"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(reads_rfc_4180),
        READING_TEST(tells_null_from_the_empty_string),
        READING_TEST(skips_blank_lines_unless_there_is_one_column),
        READING_TEST(detects_the_separator),
        READING_TEST(matches_fields_by_name_or_position),
        READING_TEST(lists_the_header_when_a_field_is_missing),
        READING_TEST(gives_each_file_its_own_header),
        READING_TEST(takes_a_stray_quote_as_text),
        READING_TEST(goes_on_after_a_bad_quote),
        READING_TEST(reports_bad_records_in_order),
        READING_TEST(is_not_fooled_by_counts_that_cancel_out),
        READING_TEST(hands_over_records_as_written),
        READING_TEST(obeys_options),
        READING_TEST(refuses_bad_options),
        READING_TEST(refuses_what_it_would_misread),
        READING_TEST(takes_brackets_and_braces_for_csv_when_they_are),
        READING_TEST(refuses_locations_that_are_no_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
