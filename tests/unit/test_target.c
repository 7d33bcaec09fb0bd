/* Targets that are one file or `stdout`: their text, options, sharing and failures. */
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/sending.h"

static void writes_each_format(void **state)
{
    Harness *harness = *state;
    const struct {
        const char *name;
        const char *const *options;
        const char *text;
    } examples[] = {
        {"a.csv", NULL, "k,v\n\"a,b\",-1\n"},
        {"a.log", WITH("header", "false"), "\"a,b\",-1\n"},
        {"a.TSV", NULL, "k\tv\na,b\t-1\n"},
        {"a.jsonl", NULL, "{\"k\":\"a,b\",\"v\":-1}\n"},
        {"a.json", WITH("format", "jsonl"), "{\"k\":\"a,b\",\"v\":-1}\n"},
        {"b.jsonl", WITH("separator", ";", "format", "csv"), "k;v\na,b;-1\n"},
        {"b.csv", WITH("delimiter", "-"), "k-v\na,b-\"-1\"\n"},
        {"c.csv", WITH("delimiter", "k"), "\"k\"kv\na,bk-1\n"},
    };
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        Target *target = sending_open(harness, examples[i].name, examples[i].options);
        sending_send(target, "a,b", -1);
        sending_finish(target);
        assert_string_equal(sending_read(harness, examples[i].name), examples[i].text);
    }
}

static void repeats_rows_but_not_changes(void **state)
{
    Harness *harness = *state;
    Error error = {0};
    Target *target = sending_open(harness, "rows.csv", NULL);
    assert_true(sending_write(target, &(SentRow){5, NULL, 1, 2}, 1, &error));
    sending_finish(target);
    assert_string_equal(sending_read(harness, "rows.csv"), "k,v\n,1\n,1\n");

    ResultShape shape = sending_shape();
    shape.kind = WEIR_RESULT_CHANGES;
    shape.shows_time = true;
    target = sending_open_shape(harness, "changes.csv", NULL, shape);
    assert_true(sending_write(target, &(SentRow){5, "", 1, -2}, 1, &error));
    sending_finish(target);
    assert_string_equal(sending_read(harness, "changes.csv"), "_time,_diff,k,v\n5,-2,\"\",1\n");
}

static void empties_a_file_only_when_flushed(void **state)
{
    Harness *harness = *state;
    harness_write_file(harness, "a.csv", "old\n");
    target_close(sending_open(harness, "a.csv", NULL));
    assert_string_equal(sending_read(harness, "a.csv"), "old\n");
    sending_finish(sending_open(harness, "a.csv", NULL));
    assert_string_equal(sending_read(harness, "a.csv"), "k,v\n");
}

static void appends_under_the_same_header(void **state)
{
    Harness *harness = *state;
    const char *const examples[][2] = {
        {"", "k,v\nb,2\n"},
        {"k,v", "k,v\nb,2\n"},
        {"k,v\r\na,1", "k,v\r\na,1\nb,2\n"},
        {"k,v\na,1\n", "k,v\na,1\nb,2\n"},
    };
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        harness_write_file(harness, "a.csv", examples[i][0]);
        Target *target = sending_open(harness, "a.csv", WITH("append", "true"));
        sending_send(target, "b", 2);
        sending_finish(target);
        assert_string_equal(sending_read(harness, "a.csv"), examples[i][1]);
    }
    harness_write_file(harness, "a.csv", "k,v,w\n");
    sending_assert_refused(harness, "a.csv", WITH("append", "true"), "its header is not k,v");
    sending_assert_refused(harness, "a.csv", WITH("append", "true", "format", "jsonl"),
                           "does not hold JSON Lines");
    assert_string_equal(sending_read(harness, "a.csv"), "k,v,w\n");
}

static void refuses_bad_names_and_options(void **state)
{
    Harness *harness = *state;
    const struct {
        const char *name;
        const char *const *options;
        const char *words;
    } examples[] = {
        {"", NULL, "has no name"},
        {"amqp://queue", NULL, "targets at amqp:// are not supported"},
        {"a.csv.gz", WITH("format", "csv"), "compressed"},
        {"a.parquet", NULL, ".parquet files"},
        {"missing/a.csv", NULL, "make its folder first"},
        {"missing/a.csv", WITH("roll_rows", "1"), "make its folder first"},
        {"a/", NULL, "Is a directory"},
        {"a.csv", WITH("colour", "red"), "append, partition_by, roll, roll_rows, roll_size"},
        {"stdout", WITH("append", "true"), "its options are format, delimiter, header\n"},
        {"a.csv", WITH("delimiter", ";", "separator", ";"), "twice"},
        {"a.csv", WITH("format", "debezium"), "the formats are"},
        {"a.csv", WITH("delimiter", "ab"), "one ASCII character"},
        {"a.jsonl", WITH("header", "true"), "is for CSV"},
        {"a.csv", WITH("append", "maybe"), "true or false"},
        {"a.csv", WITH("roll", "0"), "above zero"},
        {"a.csv", WITH("roll", "1 month"), "in days at most"},
        {"a.csv", WITH("roll", "1 hour"), "time here is an integer"},
        {"a.csv", WITH("roll_rows", "0"), "above zero"},
        {"a.csv", WITH("roll_size", "big"), "64MB"},
        {"a.csv", WITH("partition_by", "k, w"), "the columns are k, v"},
        {"a.csv", WITH("partition_by", "k,"), "no column \"\""},
        {"a.csv", WITH("partition_by", "k, K"), "each column once"},
        {"a.csv", WITH("partition_by", "\"k\" v"), "commas"},
    };
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        sending_assert_refused(harness, examples[i].name, examples[i].options, examples[i].words);
    }
    assert_null(sending_read(harness, "a.csv"));
}

static void keeps_off_sources(void **state)
{
    Harness *harness = *state;
    harness_write_file(harness, "early.csv", "a\n1\n");
    harness_write_file(harness, "late.csv", "a\n2\n");
    assert_int_equal(symlink("early.csv", harness_path(harness, "link.csv")), 0);
    harness_execute(harness, "CREATE STREAM early (a INTEGER) FROM 'early.csv'");
    sending_assert_refused(harness, "early.csv", NULL, "both a source and a target");
    sending_assert_refused(harness, "link.csv", WITH("append", "true"), "both a source");

    Target *target = sending_open(harness, "late.csv", NULL);
    assert_true(targets_check_sources(harness->engine));
    assert_int_equal(weir_set_stdin_files(harness->engine,
                                          &(const char *){harness_path(harness, "late.csv")}, 1),
                     WEIR_OK);
    assert_false(targets_check_sources(harness->engine));
    Error error = {0};
    assert_true(target_flush(target, &error));
    sending_send(target, "a", 1);
    assert_false(target_flush(target, &error));
    sending_assert_error(&error, "both a source and a target");
    target_close(target);
    assert_string_equal(sending_read(harness, "early.csv"), "a\n1\n");
    assert_string_equal(sending_read(harness, "late.csv"), "a\n2\n");
}

static void shares_a_file(void **state)
{
    Harness *harness = *state;
    Error error = {0};
    assert_int_equal(symlink("a.csv", harness_path(harness, "link.csv")), 0);
    Target *first = sending_open(harness, "a.csv", NULL);
    sending_send(first, "a", 1);
    assert_true(target_flush(first, &error));
    Target *second = sending_open(harness, "./link.csv", NULL);
    sending_send(second, "b", 2);
    sending_send(first, "c", 3);

    sending_assert_refused(harness, "a.csv", WITH("header", "false"), "another header option");
    sending_assert_refused(harness, "a.csv", WITH("roll_rows", "5"), "another roll_rows option");
    ResultShape shape = sending_shape();
    shape.named_count = 1;
    assert_null(sending_open_shape(harness, "a.csv", NULL, shape));
    sending_assert_error(&harness->engine->error, "(k text, v bigint), and these are (k text)");

    target_close(first);
    sending_send(second, "d", 4);
    sending_finish(second);
    assert_string_equal(sending_read(harness, "a.csv"), "k,v\na,1\nb,2\nc,3\nd,4\n");
}

static void shares_a_result_on_stdout(void **state)
{
    Harness *harness = *state;
    Target *first = sending_open(harness, "stdout", NULL);
    Target *second = sending_open(harness, "/dev/stdout", NULL);
    weir_format format;
    assert_int_equal(harness->output.opened_count, 1);
    assert_true(weir_result_is_sent(harness->output.result));
    assert_false(weir_result_asks_for_format(harness->output.result, &format));
    sending_send(second, "a", 1);
    sending_send(first, "b", 2);
    harness_assert_output(harness, "a,1\nb,2\n");
    target_close(first);
    assert_int_equal(harness->output.closed_count, 0);

    Target *third = sending_open(harness, "stdout", WITH("format", "tsv", "header", "false"));
    assert_int_equal(harness->output.opened_count, 2);
    assert_true(weir_result_asks_for_format(harness->output.result, &format));
    assert_int_equal(format, WEIR_CSV);
    assert_string_equal(weir_result_csv_header(harness->output.result), "");
    sending_send(third, "c", 3);
    harness_assert_output(harness, "c\t3\n");
    target_close(third);
    targets_silence(harness->engine);
    target_close(second);
    assert_int_equal(harness->output.closed_count, 1);
}

static bool refuse_rows(void *context, weir_result *result, weir_rows *rows)
{
    (void)result;
    *(size_t *)context += weir_rows_count(rows);
    return false;
}

static void stops_when_the_handler_refuses(void **state)
{
    Harness *harness = *state;
    size_t row_count = 0;
    ResultShape shape = sending_shape();
    weir_handler handler = {&row_count, .rows = refuse_rows};
    AstTarget ast = {.name.text = "stdout"};
    Target *target = target_open(harness->engine, &(TargetRequest){&ast, &shape, &handler, NULL});
    sending_send(target, "a", 1);
    assert_true(target_is_refused(target));
    sending_send(target, "b", 2);
    sending_finish(target);
    assert_int_equal(row_count, 1);
}

static void reports_a_full_disk(void **state)
{
    Target *target = sending_open(*state, "/dev/full", NULL);
    for (int attempt = 0; attempt < 2; attempt++) {
        Error error = {0};
        sending_send(target, "a", 1);
        assert_false(target_flush(target, &error));
        sending_assert_error(&error, "\"/dev/full\": No space left on device");
    }
    sending_finish(target);
}

/* Passing the limit would also raise SIGXFSZ, which would end this test. */
static void leaves_no_torn_row(void **state)
{
    Harness *harness = *state;
    Error error = {0};
    Target *target = sending_open(harness, "a.csv", NULL);
    sending_send(target, "a", 1);
    assert_true(target_flush(target, &error));

    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    sending_send(target, "does not fit", 2);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){12, before.rlim_max});
    bool is_flushed = target_flush(target, &error);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_false(is_flushed);
    sending_assert_error(&error, "File too large");

    sending_send(target, "c", 3);
    sending_finish(target);
    assert_string_equal(sending_read(harness, "a.csv"), "k,v\na,1\nc,3\n");
}

static int open_reader(const Harness *harness)
{
    int reader = open(harness_path(harness, "pipe"), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    assert_true(reader >= 0);
    return reader;
}

static void assert_reads(int reader, const char *expected)
{
    char text[64] = {0};
    assert_int_equal(read(reader, text, sizeof text - 1), strlen(expected));
    assert_string_equal(text, expected);
}

static void outlives_the_reader_of_a_fifo(void **state)
{
    Harness *harness = *state;
    Error error = {0};
    assert_int_equal(mkfifo(harness_path(harness, "pipe"), 0600), 0);
    sending_assert_refused(harness, "pipe", NULL, "nothing is reading it");

    int reader = open_reader(harness);
    Target *target = sending_open(harness, "pipe", NULL);
    sending_send(target, "a", 1);
    assert_true(target_flush(target, &error));
    assert_reads(reader, "k,v\na,1\n");
    close(reader);
    sending_send(target, "b", 2);
    assert_false(target_flush(target, &error));
    sending_assert_error(&error, "nothing is reading it");

    reader = open_reader(harness);
    sending_send(target, "c", 3);
    sending_finish(target);
    assert_reads(reader, "k,v\nc,3\n");
    close(reader);
}

/* An interrupt cuts the wait short. */
static void finishes_a_row_after_a_stall(void **state)
{
    Harness *harness = *state;
    Error error = {0};
    assert_int_equal(mkfifo(harness_path(harness, "pipe"), 0600), 0);
    int reader = open_reader(harness);
    int capacity = fcntl(reader, F_SETPIPE_SZ, 4096);
    static char key[(64 << 10) + 1];
    assert_in_range(capacity, 1, sizeof key - 1);
    memset(key, 'x', (size_t)capacity);
    Target *target = sending_open(harness, "pipe", WITH("header", "false"));
    weir_interrupt(harness->engine);
    assert_false(sending_write(target, &(SentRow){0, key, 1, 1}, 1, &error) &&
                 target_flush(target, &error));
    sending_assert_error(&error, "its reader has stopped");
    atomic_store(&harness->engine->is_interrupted, false);
    sending_send(target, "lost", 2);
    assert_false(target_flush(target, &error));

    assert_int_equal(read(reader, key, (size_t)capacity), capacity);
    sending_send(target, "c", 3);
    sending_finish(target);
    assert_reads(reader, ",1\nc,3\n");
    close(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SENDING_TEST(writes_each_format),
        SENDING_TEST(repeats_rows_but_not_changes),
        SENDING_TEST(empties_a_file_only_when_flushed),
        SENDING_TEST(appends_under_the_same_header),
        SENDING_TEST(refuses_bad_names_and_options),
        SENDING_TEST(keeps_off_sources),
        SENDING_TEST(shares_a_file),
        SENDING_TEST(shares_a_result_on_stdout),
        SENDING_TEST(stops_when_the_handler_refuses),
        SENDING_TEST(reports_a_full_disk),
        SENDING_TEST(leaves_no_torn_row),
        SENDING_TEST(outlives_the_reader_of_a_fifo),
        SENDING_TEST(finishes_a_row_after_a_stall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
