#include "base/pipeline.h"

#include "base/thread.h"

static bool can_claim(const Pipeline *pipeline)
{
    return !pipeline->is_filling && !pipeline->has_ended &&
           pipeline->claimed_count - pipeline->returned_count < pipeline->slot_count;
}

/* Whoever holds the lock calls this after a change that may have made work for another thread. */
static void offer_work(Pipeline *pipeline)
{
    if (can_claim(pipeline)) {
        pthread_cond_signal(&pipeline->workers_wake);
        pthread_cond_signal(&pipeline->caller_wake);
    }
}

/* Is entered and left with the lock, which it drops during each step. */
static void work_on_next_slot(Pipeline *pipeline)
{
    PipelineSteps steps = pipeline->steps;
    size_t slot = pipeline->claimed_count++ % pipeline->slot_count;
    pipeline->is_filling = true;
    pthread_mutex_unlock(&pipeline->lock);

    bool has_more = steps.fill(steps.context, slot);

    pthread_mutex_lock(&pipeline->lock);
    pipeline->is_filling = false;
    pipeline->has_ended |= !has_more;
    offer_work(pipeline);
    pthread_mutex_unlock(&pipeline->lock);

    steps.process(steps.context, slot);

    pthread_mutex_lock(&pipeline->lock);
    pipeline->is_processed[slot] = true;
    pthread_cond_signal(&pipeline->caller_wake);
}

static void *run_worker(void *context)
{
    Pipeline *pipeline = context;
    pthread_mutex_lock(&pipeline->lock);
    while (!pipeline->has_ended) {
        if (can_claim(pipeline)) {
            work_on_next_slot(pipeline);
        } else {
            pthread_cond_wait(&pipeline->workers_wake, &pipeline->lock);
        }
    }
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}

static void start_workers(Pipeline *pipeline, size_t count)
{
    while (pipeline->worker_count < count &&
           thread_start(&pipeline->workers[pipeline->worker_count], run_worker, pipeline)) {
        pipeline->worker_count++;
    }
}

static size_t allowed_threads(size_t threads)
{
    return threads < PIPELINE_MAX_THREADS ? threads : PIPELINE_MAX_THREADS;
}

size_t pipeline_slot_count(size_t threads)
{
    return threads > 1 ? allowed_threads(threads) * PIPELINE_SLOTS_PER_THREAD : 1;
}

void pipeline_start(Pipeline *pipeline, PipelineSteps steps, size_t threads)
{
    *pipeline = (Pipeline){
        .steps = steps,
        .slot_count = pipeline_slot_count(threads),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .workers_wake = PTHREAD_COND_INITIALIZER,
        .caller_wake = PTHREAD_COND_INITIALIZER,
    };
    if (threads > 1) {
        start_workers(pipeline, allowed_threads(threads) - 1);
    }
}

size_t pipeline_next(Pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    if (pipeline->is_lent) {
        pipeline->is_processed[pipeline->returned_count++ % pipeline->slot_count] = false;
        offer_work(pipeline);
    }
    size_t slot = pipeline->returned_count % pipeline->slot_count;
    while (!pipeline->is_processed[slot]) {
        if (can_claim(pipeline)) {
            work_on_next_slot(pipeline);
        } else {
            pthread_cond_wait(&pipeline->caller_wake, &pipeline->lock);
        }
    }
    pipeline->is_lent = true;
    pthread_mutex_unlock(&pipeline->lock);
    return slot;
}

void pipeline_stop(Pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    pipeline->has_ended = true;
    pthread_cond_broadcast(&pipeline->workers_wake);
    pthread_mutex_unlock(&pipeline->lock);

    for (size_t i = 0; i < pipeline->worker_count; i++) {
        pthread_join(pipeline->workers[i], NULL);
    }
    pthread_cond_destroy(&pipeline->caller_wake);
    pthread_cond_destroy(&pipeline->workers_wake);
    pthread_mutex_destroy(&pipeline->lock);
}
