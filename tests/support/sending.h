/* Targets for a test, with no sink or rule around them. Their rows are (k TEXT, v BIGINT). */
#ifndef WEIR_TESTS_SENDING_H
#define WEIR_TESTS_SENDING_H

#include "engine/target.h"
#include "support/harness.h"

/* A HARNESS_TEST that may leave folders behind. */
#define SENDING_TEST(test) cmocka_unit_test_setup_teardown(test, harness_set_up, sending_tear_down)

/* Names and values in turn. */
#define WITH(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct SentRow {
    Time time;
    const char *key; /* may be NULL */
    int64_t value;
    int64_t weight;
} SentRow;

int sending_tear_down(void **state);

/* A stream on integer time, which it does not show. */
ResultShape sending_shape(void);

/* `options` may be NULL. Rows for `stdout` go to the harness's output. */
Target *sending_open_shape(Harness *harness, const char *name, const char *const *options,
                           ResultShape shape);
Target *sending_open(Harness *harness, const char *name, const char *const *options);

/* At most 64 rows, as one batch. */
bool sending_write(Target *target, const SentRow *rows, size_t count, Error *error);

/* These fail the test on an error. */
void sending_send(Target *target, const char *key, int64_t value);
void sending_finish(Target *target);

/* Checks that opening fails, and that the error's report has the words. */
void sending_assert_refused(Harness *harness, const char *name, const char *const *options,
                            const char *words);
void sending_assert_error(const Error *error, const char *words);

/* NULL if there is no such file. Valid until the next call. */
const char *sending_read(const Harness *harness, const char *name);

#endif
