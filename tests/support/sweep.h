/*
 * Fails the first allocation, then the second, and so on: alone, and with all that follow it.
 * Each run gives the right answer or reports that memory ran out, and leaves no block behind.
 */
#ifndef WEIR_TESTS_SWEEP_H
#define WEIR_TESTS_SWEEP_H

#include "support/harness.h"

#define STREAM_S "CREATE STREAM s (t BIGINT, k TEXT, v INTEGER, x DOUBLE PRECISION) TIME BY t"

typedef struct Workload {
    const char *setting; /* with `value`, or NULL */
    const char *value;
    const char *script;
    bool (*drive)(Harness *harness); /* further calls before the sources are read, or NULL */
    const char *ending;              /* of the right answer */
} Workload;

/* A script can read s.csv, r.jsonl, room.csv, sales.jsonl and part-?, which sweep.c writes. */
void sweep(Harness *harness, Workload workload);

/* A sweep tries one point of failure in so many: $WEIR_SWEEP_STRIDE, or else 1. */
long sweep_stride(void);

#endif
