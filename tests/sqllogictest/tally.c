#include "tally.h"

#include <math.h>
#include <stdio.h>

#include "compare.h"

enum {
    MOST_LINES_SHOWN = 40,
};

static void print_lines(const char *heading, const Texts *lines)
{
    printf("-- %s --\n", heading);
    for (size_t index = 0; index < lines->count && index < MOST_LINES_SHOWN; index++) {
        puts(lines->items[index]);
    }
    if (lines->count > MOST_LINES_SHOWN) {
        printf("(and %zu more)\n", lines->count - MOST_LINES_SHOWN);
    }
}

static void print_failure(const Tally *tally, const Record *record, const Answer *answer,
                          const Comparison *comparison)
{
    printf("FAILED %s:%zu", record->file, record->line);
    if (tally->is_brief) {
        printf(": %s\n", answer->error != NULL ? answer->error : "a wrong answer");
        return;
    }
    printf("\n%s\n", record->sql);
    print_lines("expected", &comparison->expected);
    print_lines("actual", &comparison->actual);
    putchar('\n');
}

void tally_answer(Tally *tally, const Record *record, const Answer *answer, bool has_order)
{
    Comparison comparison = compare_answer(record, answer, has_order);
    Counts *counts = &tally->counts;
    if (record->kind == RECORD_QUERY) {
        counts->queries++;
        counts->passed_queries += comparison.agrees;
    } else {
        counts->statements++;
        counts->passed_statements += comparison.agrees;
    }

    const char *reason = known_failures_reason(tally->known, record);
    if (reason == NULL && !comparison.agrees) {
        counts->surprises++;
        print_failure(tally, record, answer, &comparison);
    } else if (reason != NULL && comparison.agrees) {
        counts->surprises++;
        printf("PASSED %s:%zu, which is listed as a failure: %s\n", record->file, record->line,
               reason);
    } else if (reason != NULL) {
        counts->listed_failures++;
    }
    comparison_release(&comparison);
}

void counts_add(Counts *total, Counts counts)
{
    total->queries += counts.queries;
    total->passed_queries += counts.passed_queries;
    total->statements += counts.statements;
    total->passed_statements += counts.passed_statements;
    total->listed_failures += counts.listed_failures;
    total->surprises += counts.surprises;
}

void counts_print(const char *label, Counts counts)
{
    printf("%s: %zu of %zu queries", label, counts.passed_queries, counts.queries);
    if (counts.queries > 0) {
        /* Rounded down, so that 100% means all. */
        double rate = floor(1e5 * (double)counts.passed_queries / (double)counts.queries) / 1e3;
        printf(" (%.3f%%)", rate);
    }
    printf(" and %zu of %zu statements passed; %zu failed as listed, %zu unexpected\n",
           counts.passed_statements, counts.statements, counts.listed_failures, counts.surprises);
    fflush(stdout);
}
