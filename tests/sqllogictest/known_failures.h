/* The records that are expected to fail. Each line of the list is `FILE:LINE MODE reason`. */
#ifndef WEIR_SQLLOGICTEST_KNOWN_FAILURES_H
#define WEIR_SQLLOGICTEST_KNOWN_FAILURES_H

#include "script.h"

typedef struct KnownFailure {
    char *file; /* the last parts of its path */
    size_t line;
    char *reason;
} KnownFailure;

/* All zeros is an empty list. */
typedef struct KnownFailures {
    KnownFailure *items;
    size_t count;
} KnownFailures;

/* Keeps the entries whose mode is `mode`, which is "once" or "views", or else is "both". */
KnownFailures known_failures_read(const char *path, const char *mode);
void known_failures_release(KnownFailures *known);

/* Gives up if an entry names one of the script's files, but none of its records. */
void known_failures_check(const KnownFailures *known, const Script *script);

/* NULL if the record should pass. */
const char *known_failures_reason(const KnownFailures *known, const Record *record);

#endif
