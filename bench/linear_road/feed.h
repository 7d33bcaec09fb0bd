/*
 * Feeds the traffic to Weir as fast as it goes, and works out when each answer would have come had
 * the feed run in real time.
 *
 * The rows of second t arrive at t, and the heartbeats that close it at t + 1. The engine takes
 * each on arrival or, if it is behind, when it has finished those before. A simulated clock skips
 * the time for which it would be idle, and otherwise runs with the wall clock during its calls.
 */
#ifndef WEIR_BENCH_FEED_H
#define WEIR_BENCH_FEED_H

#include <weir.h>

#include "answers.h"
#include "traffic.h"

enum {
    /* Longer delays are tallied as this, though the worst is exact. */
    LONGEST_TALLIED_MS = 600 * 1000
};

typedef struct Measures {
    double wall_seconds; /* inside the engine's calls */
    double cpu_seconds;
    double slowest_seconds; /* for one second of input */
    double worst_delay_seconds;
    uint64_t report_count;
    uint64_t answer_counts[ANSWER_KINDS];
    uint64_t delay_counts[LONGEST_TALLIED_MS + 1]; /* by milliseconds, rounded up */
} Measures;

typedef struct Feed {
    weir *engine;
    weir_appender *reports;
    weir_appender *balance_requests;
    weir_appender *spending_requests;
    weir_result *subscriptions[ANSWER_KINDS];
    size_t subscription_count;
    Answers received;
    Measures measures;

    double clock_seconds; /* simulated; during a turn, as it stood at the start */
    double turn_wall_seconds;
    double turn_cpu_seconds;
} Feed;

/* Each of these ends the process with a message if the engine fails or has an incident. */

/* The feed starts zeroed, but for `received`. */
void feed_open(Feed *feed, const char *sql, const char *threads);

/*
 * Loads the history of one expressway's vehicles. The join takes it in only as its clock moves, so
 * each call closes another instant: the times must rise, and lie before the first second.
 */
void feed_history(Feed *feed, int expressway, int time);

void feed_second(Feed *feed, const Second *second);

/* Starts the measures afresh, and forgives any backlog. */
void feed_reset_measures(Feed *feed);

/* Prints the plans of the rules and the materialized views, with their counts. */
void feed_explain(Feed *feed);

#endif
