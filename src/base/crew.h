/*
 * Workers that take turns with their caller, many thousand times a second.
 *
 *            offer            it starts           pause, or the task returns
 *   stopped -------> offered -----------> running --------------------------> stopped
 *           <-------                              <--------------------------
 *           take back                                       resume
 *
 * Whatever a task touches belongs to its worker from the offer until the caller has seen it stop,
 * and to the caller otherwise, so nothing that they share needs a lock. Seat 0 is the caller's.
 */
#ifndef WEIR_BASE_CREW_H
#define WEIR_BASE_CREW_H

#include <pthread.h>

#include "base/arena.h"

enum {
    CREW_SEATS = 8,
    CACHE_LINE_BYTES = 64,
};

typedef struct Task {
    void (*run)(void *context);
    void *context;
} Task;

typedef struct Seat {
    Arena scratch;                /* for whoever runs this seat's task */
    char apart[CACHE_LINE_BYTES]; /* since another thread watches the state meanwhile */

    atomic_int state;
    atomic_int sleeper_count;
    Task task;
    bool has_thread; /* it is started by the first offer */
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t change;
} Seat;

typedef struct Crew {
    Seat seats[CREW_SEATS];
    bool is_taken; /* for its users to agree by: only one at a time may make offers */
} Crew;

/* It must not move afterwards. */
void crew_init(Crew *crew, Memory *memory);

/* No task may be under way. */
void crew_release(Crew *crew);

/* False if no thread could be started. */
bool seat_offer(Seat *seat, Task task);

/* False if the worker has started on it. On a busy machine, that may take longer than the task. */
bool seat_take_back(Seat *seat);

/* Returns once the task has paused or returned. */
void seat_await(Seat *seat);
void seat_resume(Seat *seat);

/* For the task. Returns when it is resumed. */
void seat_pause(Seat *seat);

#endif
