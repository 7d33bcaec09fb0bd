/* Feeds one input to a reader twice, divided differently, and requires the same outcome. */
#ifndef WEIR_TESTS_FUZZ_READERS_H
#define WEIR_TESTS_FUZZ_READERS_H

#include <stddef.h>
#include <stdint.h>

/* A column of each type. The seeds have fields of these names. */
#define ALL_COLUMNS                                                                                \
    "(t BIGINT, k TEXT, v INTEGER, x FLOAT, b BOOLEAN, s SMALLINT, r REAL, n NUMERIC(20, 4),"      \
    " y BYTEA, d DATE, ts TIMESTAMP, tz TIMESTAMPTZ, i INTERVAL, j JSONB, a INTEGER[], w TEXT[])"

/* Runs each script of a list that ends in NULL, where the stream `stdin` is a file of this data. */
void fuzz_file(const char *const *scripts, const uint8_t *data, size_t size);

/* Runs each COPY ... FROM STDIN of such a list, where the table `r` has ALL_COLUMNS. */
void fuzz_copy(const char *const *statements, const uint8_t *data, size_t size);

#endif
