/*
 * A running query: the scenario's own, or a materialized view. Each has a first instant and a
 * memory of its own, and is restarted alone. To its readers a view is one more input.
 */
#ifndef REFERENCE_RUN_H
#define REFERENCE_RUN_H

#include "arrival.h"
#include "database.h"
#include "evaluate.h"

typedef struct Run Run;

/* What all runs share. */
typedef struct Evaluation {
    const Scenario *scenario;
    const Arrivals *arrivals[MAX_INPUTS];
    Database *database;
    Run *runs[MAX_NODES]; /* by the id of the query; NULL for other nodes */
    int64_t now;
    Answer *answer;
} Evaluation;

/* A stream holds all of its rows so far, in the order in which they count. */
typedef struct Holding {
    Bag now;
    Bag before;
} Holding;

typedef enum Outcome {
    OUTCOME_ANSWERED,
    OUTCOME_STOPPED,
    OUTCOME_NO_TEST, /* too large, or the language leaves the answer open */
} Outcome;

Run *start_run(Evaluation *evaluation, const Node *query);

/* To the evaluation's instant, where the views that it reads must be already. */
Outcome advance_run(Run *run);
Holding output_of(const Run *run);

/* INT64_MAX if nothing under the node has an event time. */
int64_t earliest_arrival(const Evaluation *evaluation, const Node *node);

#endif
