/*
 * A host in one thread, which does all that a real one may: it delivers packets late and in any
 * interleaving, takes barriers, and falls back to the last of them with other numbers of tasks.
 * It knows the engine only by weir.h. A seed repeats a run.
 */
#ifndef TESTS_SUPPORT_CLUSTER_H
#define TESTS_SUPPORT_CLUSTER_H

#include <weir.h>

#include "base/buffer.h"

enum {
    CLUSTER_MOST_STAGES = 200,
    CLUSTER_MOST_TASKS = 5,
    CLUSTER_MOST_PARTITIONS = 8,
};

typedef struct Setting {
    const char *name;
    const char *value;
} Setting;

/* A line of `rows` is a partition, its watermark after the row, + or -, and values; \N is NULL. */
typedef struct FedInput {
    const char *name;
    const char *rows; /* tabs separate the fields */
} FedInput;

typedef struct ClusterPlan {
    const char *sql;
    const Setting *settings;
    size_t setting_count;
    const FedInput *inputs;
    size_t input_count;
    uint64_t seed;
    size_t task_count;     /* of each stage that may have several; 0 to draw it at each start */
    size_t crash_count;    /* at most */
    const weir_host *host; /* may be NULL */
    size_t last_turn;      /* unless 0, it stops then, with a savepoint */
    weir_string savepoint; /* unless empty, it goes on from there */
} ClusterPlan;

typedef struct ClusterOutcome {
    Memory memory;
    Buffer output;    /* each result as CSV, with an empty line between two */
    Buffer incidents; /* a line for each: its kind, its position and its message */
    Buffer error;     /* empty unless it failed */
    Buffer savepoint; /* each stage's sections, its output so far and its place in fed rows */
    char sqlstate[6];
    size_t crash_count;
    size_t loaded_bytes; /* of all the sections that tasks have started from */
} ClusterOutcome;

/* Release the outcome either way. */
bool cluster_run(const ClusterPlan *plan, ClusterOutcome *outcome);
void cluster_outcome_release(ClusterOutcome *outcome);

#endif
