/* A source over files that a test writes, and a transcript of what it hands over. */
#ifndef WEIR_TESTS_SOURCE_READING_H
#define WEIR_TESTS_SOURCE_READING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "engine/source.h"

/* A cmocka test whose `*state` is a Reading. */
#define READING_TEST(test) cmocka_unit_test_setup_teardown(test, reading_set_up, reading_tear_down)

enum {
    READING_MAX_FILES = 4,
    READING_MAX_OPTIONS = 4,
};

typedef struct Reading {
    Memory memory; /* the source's */
    atomic_long allocation_count;
    long failing_allocation; /* counted from 1; 0 if none fails */

    Memory test_memory;
    Arena arena;
    const char *locations[READING_MAX_FILES]; /* "1", "2" and so on, in a folder of their own */
    SourceOption options[READING_MAX_OPTIONS];
    SourceConfig config;
    size_t max_rows;

    Source *source;
    Error error;
    InferredField *inferred;
    size_t inferred_count;
    Field *fields;
    size_t field_count;

    /*
     * "LINE: row as CSV" for each row, with "&" for ":" if it continues a record, and "LINE! cause"
     * for each malformed record.
     */
    Buffer transcript;
    bool has_ended;
} Reading;

int reading_set_up(void **state);

/* Fails the test if the source leaves memory behind. */
int reading_tear_down(void **state);

/* Closes the source, and removes the files and the options. */
void reading_reset(Reading *reading);

/* Adds a location, and returns its path. The file is the caller's to make. */
const char *reading_add_path(Reading *reading);
void reading_add_bytes(Reading *reading, const char *bytes, size_t length);
void reading_add_text(Reading *reading, const char *text);
void reading_add_option(Reading *reading, const char *name, const char *value);

/* Closes the source if it is open, and empties the error and the transcript. */
bool reading_open(Reading *reading);
void reading_close(Reading *reading);

/* "name:type" for each field, or NULL on an error. A NULL request checks all. */
const char *reading_infer(Reading *reading, const InferenceRequest *request);

/*
 * Starts with fields such as "a:bigint -unneeded:text ?optional:date", a type being the first word
 * of its name. NULL stands for all that were inferred.
 */
bool reading_start(Reading *reading, const char *fields);

/* Reads until the end, or until nothing more has come. Returns the new transcript, or NULL. */
const char *reading_drain(Reading *reading);

/* Opens, infers if `fields` is NULL, starts and drains. Gives the message of an error instead. */
const char *reading_run(Reading *reading, const char *fields);

/* The same for one file with this text, in place of any others. */
const char *reading_run_text(Reading *reading, const char *text, const char *fields);

/* Each allocation in turn is the one that fails: the run is right, or says that memory ran out. */
void reading_sweep(Reading *reading, const char *fields);

void assert_has_text(const char *text, const char *part);

/* A number below `count`, from a sequence that `seed` fixes. */
size_t draw(uint64_t *seed, size_t count);

#endif
