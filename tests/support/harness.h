/* An engine for a test, with a clock and an allocator that the test controls. */
#ifndef WEIR_TESTS_HARNESS_H
#define WEIR_TESTS_HARNESS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <weir.h>

/* A cmocka test whose `*state` is a Harness with an open engine. */
#define HARNESS_TEST(test) cmocka_unit_test_setup_teardown(test, harness_set_up, harness_tear_down)

enum {
    TRANSCRIPT_BYTES = 4096,
    HARNESS_PATH_BYTES = 512
};

/* Text that grows until it is full, and then drops what is added. */
typedef struct Transcript {
    char text[TRANSCRIPT_BYTES];
    size_t length;
} Transcript;

/* What a handler has been given. */
typedef struct Recording {
    Transcript csv;      /* the rows, without a header */
    weir_result *result; /* while it is open */
    weir_result_kind kind;
    int opened_count;
    int closed_count;
    size_t row_count;
    bool lacked_memory; /* to format rows */
} Recording;

typedef struct Harness {
    weir *engine;
    char folder[HARNESS_PATH_BYTES]; /* the engine's `directory`; removed with its files */
    int64_t now_ns;                  /* starts at 2024-03-01 10:00:00 UTC */

    atomic_long live_block_count;
    atomic_long allocation_count;
    long first_failing_allocation; /* counted from 1; 0 if none fails */
    long last_failing_allocation;

    Recording output;
    Transcript incidents; /* a line for each: kind, object, position, record */
    Transcript notices;
} Harness;

int harness_set_up(void **state);

/* Fails the test if the engine leaves a block behind. */
int harness_tear_down(void **state);

/* The test's allocator and clock, for further engines. */
weir_host harness_host(Harness *harness);

/* Opens a new engine, with nothing recorded. False if memory ran out. */
bool harness_open(Harness *harness);
void harness_close(Harness *harness);

/* Valid until the next call. */
const char *harness_path(const Harness *harness, const char *name);
void harness_write_file(const Harness *harness, const char *name, const char *text);

/* These fail the test on an error. Results go to `output`. */
void harness_set(Harness *harness, const char *name, const char *value);
void harness_execute(Harness *harness, const char *sql);
void harness_read_sources(Harness *harness);

/* Polls until the engine has had time to do all that is due, without waiting. */
void harness_settle(Harness *harness);

void harness_assert_error(Harness *harness, weir_status status, const char *sqlstate);

/* Checks the rows that have come since the last check. */
void harness_assert_output(Harness *harness, const char *csv);

weir_handler recording_handler(Recording *recording);

/* A visitor for `weir_result_read`, whose context is a Recording. */
bool recording_add_rows(void *recording, weir_rows *rows);

#endif
