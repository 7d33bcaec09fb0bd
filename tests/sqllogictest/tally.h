/* Judges answers, prints those that are a surprise, and counts them all. */
#ifndef WEIR_SQLLOGICTEST_TALLY_H
#define WEIR_SQLLOGICTEST_TALLY_H

#include "database.h"
#include "known_failures.h"

typedef struct Counts {
    size_t queries;
    size_t passed_queries;
    size_t statements;
    size_t passed_statements;
    size_t listed_failures;
    size_t surprises; /* failures that are not listed, and passes that are */
} Counts;

typedef struct Tally {
    const KnownFailures *known;
    bool is_brief; /* one line for each surprise */
    Counts counts;
} Tally;

void tally_answer(Tally *tally, const Record *record, const Answer *answer, bool has_order);

void counts_add(Counts *total, Counts counts);
void counts_print(const char *label, Counts counts);

#endif
