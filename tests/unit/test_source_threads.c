/*
 * Large, untidy files read the same in chunks, on any number of threads, as they do in one piece.
 */
#include <signal.h>

#include "base/pipeline.h"
#include "connect/chunker.h"
#include "format/csv_record.h"
#include "support/source_reading.h"

static const char *const CSV_LINES[] = {
    "1,plain text that is long enough to be borrowed\n",
    "2,\"quoted, with \"\"quotes\"\"\"\r\n",
    "-3,\"two\nlines\"\n",
    "\n",
    "4\n",
    "5,5\" disk\n",
    "6,\"open\n",
    "7,\"5\" disk\n",
    "8.5,\xFF\n",
};

static const char *const JSON_LINES[] = {
    "{\"a\":1,\"b\":\"plain text that is long enough to be borrowed\"}\n",
    "{\"b\":\"\\u00e9\\n\", \"a\":2}\r\n",
    "{\"a\":-3,\"c\":[{}]}\n",
    "\n",
    "{\"a\":4\n",
    "{\"a\":5,\"b\":\"open\n",
    "{\"a\":8.5}\n",
};

/* Stretches of it use only the first few kinds of line, so that every path meets a chunk's end. */
static Buffer add_untidy_file(Reading *reading, const char *start, const char *const *lines,
                              size_t kind_count, uint64_t seed)
{
    Buffer text;
    buffer_init(&text, &reading->test_memory);
    buffer_append_text(&text, start);
    for (size_t stretch = 0; stretch < kind_count; stretch++) {
        size_t end = text.length + CHUNK_BYTES + draw(&seed, CHUNK_BYTES);
        buffer_append_text(&text, lines[draw(&seed, kind_count)]);
        for (size_t kinds = 1 + stretch * 4 % kind_count; text.length < end;) {
            buffer_append_text(&text, lines[draw(&seed, kinds)]);
        }
    }
    reading_add_bytes(reading, text.bytes, text.length);
    return text;
}

static void assert_same_on_threads(Reading *reading, const char *fields)
{
    reading->config.threads = 1;
    reading->max_rows = 1024;
    const char *first = reading_run(reading, fields);
    assert_true(reading->has_ended);
    const char *expected = arena_copy_text(&reading->arena, first, strlen(first));

    reading->config.threads = 3;
    reading->max_rows = 7;
    assert_true(strcmp(reading_run(reading, fields), expected) == 0);
}

static void gives_one_answer_on_any_number_of_threads(void **state)
{
    Reading *reading = *state;
    Buffer text = add_untidy_file(reading, "a,b\n", CSV_LINES, 9, 1);
    buffer_release(&text);
    reading_add_text(reading, "b,a\nlast,9\n");
    assert_same_on_threads(reading, NULL);

    reading_reset(reading);
    text = add_untidy_file(reading, "", JSON_LINES, 7, 2);
    buffer_release(&text);
    assert_same_on_threads(reading, NULL);
}

static Record next_record(Reading *reading, bool *is_malformed)
{
    Source *source = reading->source;
    Arrival arrival;
    assert_true(source->class->read(source, 1, &arrival, &reading->error));
    assert_int_not_equal(arrival.kind, ARRIVAL_END);
    *is_malformed = arrival.kind == ARRIVAL_MALFORMED;
    return *is_malformed ? arrival.record : source->class->record(source, 0);
}

static void assert_follows_grammar(Reading *reading, Lines lines)
{
    assert_true(reading_open(reading) && reading_start(reading, "-a:text -b:text"));
    size_t line = 2;
    for (size_t start = lines_next(lines, 0); start < lines.length;) {
        CsvRecord expected = csv_record_read(lines, start, ',', NULL, 0);
        if (lines.bytes[start] != '\n') {
            bool is_malformed;
            Record record = next_record(reading, &is_malformed);
            assert_int_equal(record.line, line);
            assert_int_equal(is_malformed, expected.field_count != 2);
            assert_memory_equal(record.bytes, lines.bytes + start, record.length);
            assert_in_range(expected.next - start - record.length, 1, 2);
        }
        line += count_byte(lines.bytes + start, expected.next - start, '\n');
        start = expected.next;
    }
    assert_string_equal(reading_drain(reading), "");
}

static void cuts_chunks_where_the_grammar_ends_records(void **state)
{
    Reading *reading = *state;
    reading->config.threads = 2;
    Buffer text = add_untidy_file(reading, "a,b\n", CSV_LINES, 9, 3);
    assert_follows_grammar(reading, (Lines){text.bytes, text.length});
    buffer_release(&text);
}

static void follows_a_quote_across_many_chunks(void **state)
{
    static const char *const endings[] = {"closed\"\n3,z\n", "3,\"z\"\n", "3,z\n"};
    Reading *reading = *state;
    reading->config.threads = 2;
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        Buffer text;
        buffer_init(&text, &reading->test_memory);
        buffer_append_text(&text, "a,b\n1,x\n2,\"open\n");
        while (text.length < 3 * (size_t)CHUNK_BYTES) {
            buffer_append_text(&text, CSV_LINES[0]);
        }
        buffer_append_text(&text, endings[i]);
        reading_reset(reading);
        reading_add_bytes(reading, text.bytes, text.length);
        assert_follows_grammar(reading, (Lines){text.bytes, text.length});
        buffer_release(&text);
    }
}

static void stops_its_workers_early_or_when_memory_runs_out(void **state)
{
    Reading *reading = *state;
    reading->config.threads = 4;
    Buffer text = add_untidy_file(reading, "a,b\n", CSV_LINES, 5, 4);
    buffer_release(&text);
    for (long failing = 1; failing < 40; failing += 3) {
        reading_close(reading);
        reading->allocation_count = 0;
        reading->failing_allocation = failing;
        Arrival arrival;
        if (reading_open(reading) && reading_start(reading, "a:integer b:text")) {
            reading->source->class->read(reading->source, 1, &arrival, &reading->error);
        }
        assert_false(error_is_set(&reading->error));
    }
}

static bool fill_for_ever(void *context, size_t slot)
{
    (void)context;
    (void)slot;
    return true;
}

static void note_blocked_signals(void *context, size_t slot)
{
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    if (slot == 0) {
        *(atomic_int *)context = sigismember(&blocked, SIGINT) + sigismember(&blocked, SIGPIPE);
    }
}

static void blocks_signals_in_workers(void **state)
{
    (void)state;
    atomic_int blocked_count = -1;
    Pipeline pipeline;
    pipeline_start(&pipeline, (PipelineSteps){fill_for_ever, note_blocked_signals, &blocked_count},
                   2);
    while (blocked_count < 0) {
        sched_yield();
    }
    pipeline_stop(&pipeline);
    assert_int_equal(blocked_count, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(gives_one_answer_on_any_number_of_threads),
        READING_TEST(cuts_chunks_where_the_grammar_ends_records),
        READING_TEST(follows_a_quote_across_many_chunks),
        READING_TEST(stops_its_workers_early_or_when_memory_runs_out),
        READING_TEST(blocks_signals_in_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
