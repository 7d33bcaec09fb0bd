/*
 * Work in two steps, of which the second runs in parallel, with results in order.
 *
 *   fill        one slot at a time, in order
 *   process     any number of slots at once
 *   next        hands them to the caller as they were filled
 *
 * One thread does both steps for a slot, so its data stays in that thread's cache. The caller
 * works too rather than wait, and without workers it does everything, only when asked.
 */
#ifndef WEIR_BASE_PIPELINE_H
#define WEIR_BASE_PIPELINE_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PIPELINE_MAX_THREADS = 8,
    PIPELINE_SLOTS_PER_THREAD = 3,
    PIPELINE_MAX_SLOTS = PIPELINE_MAX_THREADS * PIPELINE_SLOTS_PER_THREAD,
};

typedef struct PipelineSteps {
    bool (*fill)(void *context, size_t slot); /* false if this slot is the last */
    void (*process)(void *context, size_t slot);
    void *context;
} PipelineSteps;

typedef struct Pipeline {
    PipelineSteps steps;
    size_t slot_count;
    pthread_t workers[PIPELINE_MAX_THREADS - 1];
    size_t worker_count;

    pthread_mutex_t lock; /* over all that follows */
    pthread_cond_t workers_wake;
    pthread_cond_t caller_wake;
    uint64_t claimed_count;
    uint64_t returned_count; /* that the caller is through with */
    bool is_processed[PIPELINE_MAX_SLOTS];
    bool is_lent; /* the caller has a slot */
    bool is_filling;
    bool has_ended; /* nothing more is to be filled */
} Pipeline;

/* How many slots the steps must provide. */
size_t pipeline_slot_count(size_t threads);

/* `threads` includes the caller's. Workers block all signals; one that fails to start is spared. */
void pipeline_start(Pipeline *pipeline, PipelineSteps steps, size_t threads);

/* Takes back the slot that it gave before. Not to be called once it has given the last. */
size_t pipeline_next(Pipeline *pipeline);

/* Waits for the steps that are under way, and ends the workers. */
void pipeline_stop(Pipeline *pipeline);

#endif
