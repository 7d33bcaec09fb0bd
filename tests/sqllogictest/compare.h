/* Whether an answer is the one that a record expects. */
#ifndef WEIR_SQLLOGICTEST_COMPARE_H
#define WEIR_SQLLOGICTEST_COMPARE_H

#include "database.h"

typedef struct Comparison {
    bool agrees;
    Texts expected; /* both are lines for a person to read */
    Texts actual;
} Comparison;

/* Unless the answer `has_order`, rows that the record lists in an order are compared as a bag. */
Comparison compare_answer(const Record *record, const Answer *answer, bool has_order);

void comparison_release(Comparison *comparison);

#endif
