/* Sources go on from a position, and targets from a saved state, as if nothing had happened. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "format/records.h"
#include "support/sending.h"
#include "support/source_reading.h"

enum {
    MOST_POSITIONS = 64,
    ROW_COUNT = 12,
};

/* ---- Sources -------------------------------------------------------------------------------- */

typedef struct Told {
    const char *bytes;
    size_t length;
    size_t passed; /* rows and malformed records */
} Told;

static Told tell(Reading *reading, size_t rows_taken, size_t passed)
{
    Buffer bytes;
    buffer_init(&bytes, &reading->test_memory);
    assert_true(reading->source->class->tell(reading->source, rows_taken, &bytes, &reading->error));
    Told told = {arena_copy_text(&reading->arena, bytes.bytes, bytes.length), bytes.length, passed};
    buffer_release(&bytes);
    return told;
}

static bool seek(Reading *reading, Told told)
{
    return reading->source->class->seek(reading->source, told.bytes, told.length, &reading->error);
}

/* The rest of the transcript, or the message of an error. */
static const char *resume(Reading *reading, Told told, const char *fields)
{
    assert_true(reading_open(reading));
    bool is_ready = told.passed % 2 == 0 ? seek(reading, told) && reading_start(reading, fields)
                                         : reading_start(reading, fields) && seek(reading, told);
    const char *transcript = is_ready ? reading_drain(reading) : NULL;
    return transcript != NULL ? transcript : reading->error.message;
}

/* The start, the end, and the position after each `step` records. */
static size_t gather_positions(Reading *reading, const char *fields, size_t step, Told *positions)
{
    assert_true(reading_open(reading) && reading_start(reading, fields));
    Source *source = reading->source;
    size_t count = 0;
    size_t passed = 0;
    positions[count++] = tell(reading, 0, 0);
    for (Arrival arrival = {0}; arrival.kind != ARRIVAL_END;) {
        assert_true(source->class->read(source, reading->max_rows, &arrival, &reading->error));
        size_t size = arrival.kind == ARRIVAL_ROWS ? arrival.count : 0;
        passed += arrival.kind == ARRIVAL_MALFORMED;
        for (size_t taken = 0; taken <= size; taken++) {
            bool divides =
                taken < size && arrival.continues_record != NULL && arrival.continues_record[taken];
            if (!divides && (size == 0 || (passed + taken) % step == 0)) {
                assert_true(count < MOST_POSITIONS);
                positions[count++] = tell(reading, taken, passed + taken);
            }
        }
        passed += size;
    }
    return count;
}

static void assert_resumes_anywhere(Reading *reading, const char *fields, size_t step)
{
    const char *whole = reading_run(reading, fields);
    assert_true(reading->has_ended);
    const char *rest = arena_copy_text(&reading->arena, whole, strlen(whole));
    Told positions[MOST_POSITIONS];
    size_t count = gather_positions(reading, fields, step, positions);
    for (size_t i = 0, passed = 0; i < count; i++) {
        for (; passed < positions[i].passed; passed++) {
            rest = strchr(rest, '\n') + 1;
        }
        assert_string_equal(resume(reading, positions[i], fields), rest);
        assert_string_equal(resume(reading, tell(reading, 0, 0), fields), "");
    }
    assert_string_equal(rest, "");
}

static void resumes_text_after_any_record(void **state)
{
    Reading *reading = *state;
    reading->max_rows = 3;
    reading_add_text(reading, "\xEF\xBB\xBFnote;a\r\nx;1\r\n\r\n\"two\nlines\";2\r\nx;bad\r\nx;4");
    reading_add_text(reading, "\n");
    reading_add_text(reading, "{\"a\":5}\n\n{\"a\":6}\n{\"a\":7}\n{\"a\":8}\n{\"a\"");
    reading_add_text(reading, "a,note\n9,\"open\n10,x\n\n");
    assert_resumes_anywhere(reading, "a:bigint", 1);

    reading_reset(reading);
    reading_add_text(reading, "{\"op\":\"c\",\"before\":null,\"after\":{\"a\":1},\"source\":{}}\n"
                              "{\"op\":\"u\",\"before\":{\"a\":1},\"after\":{\"a\":2}}\nnull\n"
                              "{\"op\":\"d\",\"before\":{\"a\":2},\"after\":null}\n");
    reading_add_option(reading, "format", "debezium");
    assert_resumes_anywhere(reading, "a:bigint ?_op:text", 1);
}

static void resumes_across_chunks_and_threads(void **state)
{
    Reading *reading = *state;
    Buffer text;
    buffer_init(&text, &reading->test_memory);
    buffer_append_text(&text, "a,note\n");
    for (int i = 0; i < 600; i++) {
        buffer_format(&text, "%d,\"%500s\n%500s\"\n", i, "", "");
    }
    reading_add_bytes(reading, text.bytes, text.length);
    buffer_release(&text);
    reading->config.threads = 3;
    assert_resumes_anywhere(reading, "a:bigint", 129);
}

static void resumes_within_a_line_that_is_too_long(void **state)
{
    Reading *reading = *state;
    const char start[] = "{\"a\":1}\n";
    const char end[] = "\n{\"a\":3}\n";
    size_t length = RECORD_MAX_BYTES + 100;
    char *text = malloc(length);
    assert_non_null(text);
    memset(text, 'x', length);
    memcpy(text, start, sizeof start - 1);
    memcpy(text + length - (sizeof end - 1), end, sizeof end - 1);
    reading_add_bytes(reading, text, length);
    free(text);
    reading_add_option(reading, "format", "jsonl");
    Told positions[MOST_POSITIONS];
    size_t count = gather_positions(reading, "a:bigint", 2, positions);
    assert_int_equal(positions[2].passed, 2);
    assert_string_equal(resume(reading, positions[2], "a:bigint"), "3: 3\n");
    assert_string_equal(resume(reading, positions[count - 1], "a:bigint"), "");
}

static void rewrite(const char *path, const void *bytes, size_t length)
{
    FILE *file = fopen(path, "w");
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    fclose(file);
}

static const char *path_of_first(const Reading *reading)
{
    static char path[HARNESS_PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", reading->config.directory, reading->locations[0]);
    return path;
}

static void resumes_captures_with_their_headers(void **state)
{
    Reading *reading = *state;
#define PCAP_PACKET(size) 1, 2, 4, size, 0
#define INTERFACE 1, 20, 1, 0, 20
#define PACKET(interface, size) 6, 36, interface, 1, 2, 4, size, 0, 36
#define SECTION 0x0A0D0D0A, 28, 0x1A2B3C4D, 1, UINT32_MAX, UINT32_MAX, 28
    const uint32_t pcap[] = {0xA1B2C3D4,      0x00040002,     0, 0, 65535, 1,
                             PCAP_PACKET(61), PCAP_PACKET(62)};
    const uint32_t pcapng[] = {SECTION,       INTERFACE, PACKET(0, 63), INTERFACE,    PACKET(1, 64),
                               PACKET(0, 65), SECTION,   INTERFACE,     PACKET(0, 66)};
    reading_add_bytes(reading, (const char *)pcap, sizeof pcap - 1);
    reading_add_bytes(reading, (const char *)pcapng, sizeof pcapng);
    assert_resumes_anywhere(reading, "length:integer", 1);

    reading_reset(reading);
    reading_add_bytes(reading, (const char *)pcapng, sizeof pcapng - 9);
    assert_has_text(reading_run(reading, "length:integer"), "3: 65\n4! the capture is cut off");
    Told end = tell(reading, 0, 0);
    rewrite(path_of_first(reading), pcapng, sizeof pcapng);
    assert_string_equal(resume(reading, end, "length:integer"), "4: 66\n");
}

static void reads_on_only_in_a_file_that_has_just_grown(void **state)
{
    Reading *reading = *state;
    const char *const examples[][3] = {
        {"a\n1\n", "a\n1\n2\n", "3: 2\n"},
        {"a\n1", "a\n1\n2", "3: 2\n"},
        {"a\n1", "a\n1\r\n2\r\n", "3: 2\n"},
        {"a", "a\n1\n", "2: 1\n"},
        {"", "a\n1\n", "2: 1\n"},
        {"{\"a\":1}\n{\"a\"", "{\"a\":1}\n{\"a\":2}\n", "2: 2\n"},
        {"a\n1", "a\n12\n", "\"1\": its last line had no line end when it was read"},
        {"a\n1\n2\n", "a\n1\n", "\"1\": it has been shortened or replaced"},
        {"a\n1\n", "a\n7\n2\n", "\"1\": it has been changed or replaced"},
    };
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        reading_run_text(reading, examples[i][0], "a:bigint");
        Told end = tell(reading, 0, 0);
        rewrite(path_of_first(reading), examples[i][1], strlen(examples[i][1]));
        const char *outcome = resume(reading, end, "a:bigint");
        if (reading->has_ended) {
            assert_string_equal(outcome, examples[i][2]);
        } else {
            assert_has_text(outcome, examples[i][2]);
            assert_has_text(reading->error.hint, "put the file back");
        }
    }
    reading_add_text(reading, "a\n3\n");
    reading_run(reading, "a:bigint");
    Told end = tell(reading, 0, 0);
    rewrite(path_of_first(reading), "a\n7\n2\n8\n", strlen("a\n7\n2\n8\n"));
    assert_has_text(resume(reading, end, "a:bigint"), "\"1\": it has grown since");
}

/* Without the position, the first line would now be taken for a header. */
static void keeps_the_layout_that_was_inferred(void **state)
{
    Reading *reading = *state;
    reading_add_text(reading, "1;2\n3;4\n");
    assert_true(reading_open(reading));
    assert_non_null(reading_infer(reading, NULL));
    Told start = tell(reading, 0, 0);
    rewrite(path_of_first(reading), "a;b\n3;4\n", strlen("a;b\n3;4\n"));
    assert_string_equal(resume(reading, start, "a:text b:text"), "1: a,b\n2: 3,4\n");
}

/* ---- Targets -------------------------------------------------------------------------------- */

static void send_rows(Target *target, int first, int end)
{
    for (int i = first; i < end; i++) {
        Error error = {0};
        assert_true(sending_write(target, &(SentRow){i, i % 3 == 0 ? "a" : "b", i, 1}, 1, &error));
    }
}

static void flush(Target *target)
{
    Error error = {0};
    assert_true(target_flush(target, &error));
}

static Buffer save(Harness *harness, Target *target)
{
    Error error = {0};
    Buffer saved;
    buffer_init(&saved, &harness->engine->memory);
    assert_true(target_save(target, &saved, &error));
    return saved;
}

static Target *load(Harness *harness, const char *name, const char *const *options, Buffer *saved)
{
    Error error = {0};
    Target *target = sending_open(harness, name, options);
    assert_true(target_load(target, saved->bytes, saved->length, &error));
    buffer_release(saved);
    return target;
}

static void end_replay(Target *target)
{
    Error error = {0};
    assert_true(target_end_replay(target, &error));
}

/* Adds the names and the contents of all the files below a folder, and removes them. */
static void take_files(Harness *harness, const char *folder, Buffer *listing)
{
    struct dirent **entries;
    int count = scandir(harness_path(harness, folder), &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        char name[HARNESS_PATH_BYTES];
        snprintf(name, sizeof name, "%s/%s", folder, entries[i]->d_name);
        if (entries[i]->d_name[0] != '.') {
            if (strchr(entries[i]->d_name, '=') != NULL) {
                take_files(harness, name, listing);
            } else {
                buffer_format(listing, "%s:\n%s", name, sending_read(harness, name));
            }
            assert_int_equal(remove(harness_path(harness, name)), 0);
        }
        free(entries[i]);
    }
    free(entries);
}

static Target *open_over_old_files(Harness *harness, const char *const *options)
{
    harness_write_file(harness, "r.csv", "k,v\nold,1");
    harness_write_file(harness, "r-000002.csv", "k,v\nb,4\nb,5\nold,2\n");
    harness_write_file(harness, "r-8.csv", "k,v\nb,8\n");
    return sending_open(harness, "r.csv", options);
}

/* The second save is made while the files are still ahead of the replay. */
static void crash_twice(Harness *harness, const char *const *options, int saved_count,
                        int written_count)
{
    Target *target = open_over_old_files(harness, options);
    send_rows(target, 0, saved_count);
    Buffer saved = save(harness, target);
    send_rows(target, saved_count, written_count);
    flush(target);
    target_close(target);

    target = load(harness, "r.csv", options, &saved);
    send_rows(target, saved_count, saved_count + 1);
    saved = save(harness, target);
    target_close(target);

    target = load(harness, "r.csv", options, &saved);
    send_rows(target, saved_count + 1, ROW_COUNT - 1);
    end_replay(target);
    send_rows(target, ROW_COUNT - 1, ROW_COUNT);
    sending_finish(target);
}

static void a_replay_leaves_what_an_unbroken_run_would(void **state)
{
    Harness *harness = *state;
    const char *const *const examples[] = {
        NULL,
        WITH("append", "true"),
        WITH("roll_rows", "3"),
        WITH("roll_size", "16", "append", "true"),
        WITH("roll", "4", "append", "true"),
        WITH("partition_by", "k", "roll_rows", "5", "append", "true"),
        WITH("partition_by", "k", "format", "jsonl"),
    };
    const int counts[][2] = {{0, 0}, {0, 10}, {4, 11}, {6, 6}};
    Buffer expected;
    Buffer found;
    buffer_init(&expected, &harness->engine->memory);
    buffer_init(&found, &harness->engine->memory);
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        Target *target = open_over_old_files(harness, examples[i]);
        send_rows(target, 0, ROW_COUNT);
        sending_finish(target);
        buffer_clear(&expected);
        take_files(harness, ".", &expected);
        for (size_t j = 0; j < sizeof counts / sizeof *counts; j++) {
            crash_twice(harness, examples[i], counts[j][0], counts[j][1]);
            buffer_clear(&found);
            take_files(harness, ".", &found);
            assert_string_equal(buffer_text(&found), buffer_text(&expected));
        }
    }
    buffer_release(&expected);
    buffer_release(&found);
    assert_string_equal(harness->notices.text, "");
}

static void a_replay_copes_with_what_it_finds(void **state)
{
    Harness *harness = *state;
    const struct {
        const char *append;
        const char *found; /* after a save at "a,0", and before "b,1" and "b,2" come again */
        const char *left;
        bool is_told;
    } examples[] = {
        {"false", "k,v\na,0\nb,1\nb", "k,v\na,0\nb,1\nb,2\n", false},
        {"false", "k,v\na,0\nb,1\nb,7\nb,8\n", "k,v\na,0\nb,1\nb,2\n", false},
        {"false", "k,v\na,0\nb,1\nb,2\na,3\n", "k,v\na,0\nb,1\nb,2\n", false},
        {"true", "k,v\na,0\nb,1\nb,2\nmine,3\n", "k,v\na,0\nb,1\nb,2\nmine,3\n", false},
        {"true", "k,v\na,0\nb,1\nb,77", "k,v\na,0\nb,1\nb,77\nb,2\n", false},
        {"false", NULL, "k,v\nb,1\nb,2\n", true},
        {"false", "k,v\nb,1\n", "k,v\nb,1\nb,2\n", true},
        {"false", "k,v\nmine,1\nmine,2\n", "k,v\nmine,1\nmine,2\nb,1\nb,2\n", true},
    };
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        const char *const *options = WITH("append", examples[i].append);
        Target *target = sending_open(harness, "a.csv", options);
        send_rows(target, 0, 1);
        Buffer saved = save(harness, target);
        target_close(target);
        unlink(harness_path(harness, "a.csv"));
        if (examples[i].found != NULL) {
            harness_write_file(harness, "a.csv", examples[i].found);
        }
        harness->notices = (Transcript){0};
        target = load(harness, "a.csv", options, &saved);
        send_rows(target, 1, 3);
        end_replay(target);
        target_close(target);
        assert_string_equal(sending_read(harness, "a.csv"), examples[i].left);
        assert_int_equal(strstr(harness->notices.text, "fresh file") != NULL, examples[i].is_told);
        unlink(harness_path(harness, "a.csv"));
    }
}

static void a_reader_of_the_file_sees_no_row_twice(void **state)
{
    Harness *harness = *state;
    const char *const whole = "k,v\na,0\nb,1\nb,2\n";
    harness_write_file(harness, "a.csv", whole);
    Target *target = load(harness, "a.csv", NULL, &(Buffer){0});
    for (int i = 0; i < 3; i++) {
        Target *sharer = load(harness, "a.csv", NULL, &(Buffer){0});
        send_rows(sharer, i, i + 1);
        sending_finish(sharer);
        assert_string_equal(sending_read(harness, "a.csv"), whole);
    }
    end_replay(target);
    target_close(target);
    assert_string_equal(sending_read(harness, "a.csv"), whole);
}

static bool refuse_output(weir *engine, Error *error)
{
    (void)engine;
    return error_set(error, SQLSTATE_IO_ERROR, "not durable");
}

static void nothing_passes_a_gate_that_fails(void **state)
{
    Harness *harness = *state;
    harness_write_file(harness, "a.csv", "old\n");
    const char *const *const examples[] = {NULL, WITH("roll_rows", "5")};
    for (size_t i = 0; i < 2; i++) {
        Error error = {0};
        Target *target = sending_open(harness, "a.csv", examples[i]);
        target_set_gate(target, refuse_output);
        send_rows(target, 0, 2);
        assert_false(target_flush(target, &error));
        assert_string_equal(error.message, "not durable");
        target_close(target);
    }
    assert_string_equal(sending_read(harness, "a.csv"), "old\n");
    assert_null(sending_read(harness, "a-000001.csv"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(resumes_text_after_any_record),
        READING_TEST(resumes_across_chunks_and_threads),
        READING_TEST(resumes_within_a_line_that_is_too_long),
        READING_TEST(resumes_captures_with_their_headers),
        READING_TEST(reads_on_only_in_a_file_that_has_just_grown),
        READING_TEST(keeps_the_layout_that_was_inferred),
        SENDING_TEST(a_replay_leaves_what_an_unbroken_run_would),
        SENDING_TEST(a_replay_copes_with_what_it_finds),
        SENDING_TEST(a_reader_of_the_file_sees_no_row_twice),
        SENDING_TEST(nothing_passes_a_gate_that_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
