/* Pipes, FIFOs and standard input. */
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/source_reading.h"

/* Opened for reading too, so that it does not wait for the source. */
static int add_fifo(Reading *reading)
{
    const char *path = reading_add_path(reading);
    assert_int_equal(mkfifo(path, 0600), 0);
    return open(path, O_RDWR);
}

static void put(int descriptor, const char *text)
{
    assert_int_equal(write(descriptor, text, strlen(text)), strlen(text));
}

static void replace_standard_input(int descriptor)
{
    assert_int_equal(dup2(descriptor, STDIN_FILENO), STDIN_FILENO);
    close(descriptor);
}

static bool is_readable(const Source *source)
{
    return poll(&(struct pollfd){.fd = source->descriptor, .events = POLLIN}, 1, 0) > 0;
}

static void hands_over_each_record_once_it_is_whole(void **state)
{
    Reading *reading = *state;
    int writer = add_fifo(reading);
    assert_true(reading_open(reading) && reading_start(reading, "a:integer b:text"));
    assert_true(reading->source->is_live);

    static const char *const steps[][2] = {
        {"", ""},
        {"\xEF\xBB", ""},
        {"\xBF"
         "b,",
         ""},
        {"a\r", ""},
        {"\n", ""},
        {"x,1\r\n\"y", "2: 1,x\n"},
        {"\n", ""},
        {"\"", ""},
        {"\"\",2", ""},
        {"\nz,3", "3: 2,\"y\n\"\"\"\n"},
    };
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        put(writer, steps[i][0]);
        assert_int_equal(is_readable(reading->source), i > 0);
        assert_string_equal(reading_drain(reading), steps[i][1]);
        assert_false(reading->has_ended);
    }
    close(writer);
    assert_string_equal(reading_drain(reading), "5: 3,z\n");
    assert_true(reading->has_ended);
}

static void does_not_take_a_missing_writer_for_the_end(void **state)
{
    Reading *reading = *state;
    reading_add_text(reading, "a\n1\n");
    const char *path = reading_add_path(reading);
    assert_int_equal(mkfifo(path, 0600), 0);
    assert_string_equal(reading_run(reading, "a:integer"), "2: 1\n");
    assert_false(reading->has_ended || is_readable(reading->source));

    int writer = open(path, O_WRONLY);
    put(writer, "{\"a\":2}\n");
    close(writer);
    assert_true(is_readable(reading->source));
    assert_string_equal(reading_drain(reading), "1: 2\n");
    assert_true(reading->has_ended);
}

typedef struct SlowWriter {
    int descriptor;
    const char *text; /* to write when inference waits; NULL cancels it */
} SlowWriter;

static bool write_when_asked(void *context, bool is_inferring, uint64_t done, uint64_t total)
{
    SlowWriter *writer = context;
    assert_true(is_inferring && done == 0 && total == 0);
    if (writer->text == NULL) {
        return false;
    }
    put(writer->descriptor, writer->text);
    writer->text = "";
    return true;
}

static void infers_from_what_has_come_and_consumes_nothing(void **state)
{
    Reading *reading = *state;
    SlowWriter writer = {add_fifo(reading), NULL};
    reading->config.observer = (SourceObserver){write_when_asked, .context = &writer};
    put(writer.descriptor, "a,b\n");
    assert_true(reading_open(reading));
    assert_null(reading_infer(reading, NULL));
    assert_string_equal(reading->error.code, SQLSTATE_CANCELED);

    writer.text = "1,1\n2,2.5\n3";
    assert_string_equal(reading_infer(reading, NULL), "a:bigint b:double");
    assert_true(reading_start(reading, NULL));
    assert_string_equal(reading_drain(reading), "2: 1,1\n3: 2,2.5\n");
    close(writer.descriptor);
}

static void leaves_standard_input_blocking_and_batches_a_burst(void **state)
{
    Reading *reading = *state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    replace_standard_input(ends[0]);
    for (int i = 0; i < 1000; i++) {
        put(ends[1], "1\n");
    }
    assert_true(reading_open(reading) && reading_start(reading, "a:integer"));
    Arrival arrival;
    assert_true(reading->source->class->read(reading->source, 4096, &arrival, &reading->error));
    assert_int_equal(arrival.count, 1000);
    assert_string_equal(reading->source->class->record(reading->source, 0).file, "stdin");
    assert_string_equal(reading_drain(reading), "");
    assert_int_equal(fcntl(STDIN_FILENO, F_GETFL) & O_NONBLOCK, 0);
    close(ends[1]);
}

static void reads_redirected_input_as_a_file_from_where_it_stands(void **state)
{
    Reading *reading = *state;
    int file = open(reading_add_path(reading), O_RDWR | O_CREAT, 0600);
    put(file, "skipped\na\n1\n2.5\n");
    lseek(file, sizeof "skipped", SEEK_SET);
    replace_standard_input(file);
    reading->locations[0] = "-";
    assert_string_equal(reading_run(reading, NULL), "2: 1\n3: 2.5\n");
    assert_false(reading->source->is_live);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(hands_over_each_record_once_it_is_whole),
        READING_TEST(does_not_take_a_missing_writer_for_the_end),
        READING_TEST(infers_from_what_has_come_and_consumes_nothing),
        READING_TEST(leaves_standard_input_blocking_and_batches_a_burst),
        READING_TEST(reads_redirected_input_as_a_file_from_where_it_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
