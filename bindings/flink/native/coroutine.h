/*
 * Runs a function on a stack of its own, and lets it pause.
 *
 * A deep plan needs more stack than a Java thread has, and a native overflow would end the JVM.
 * Pausing also spares the engine's callbacks any call into Java.
 */
#ifndef WEIR_FLINK_COROUTINE_H
#define WEIR_FLINK_COROUTINE_H

#include <stdbool.h>
#include <ucontext.h>

typedef struct Coroutine {
    void *stack;
    ucontext_t inner;
    ucontext_t outer;
    void (*run)(void *context);
    void *context;
    bool is_running; /* it has started, and has not returned */
} Coroutine;

bool coroutine_init(Coroutine *coroutine);

/* It must not be running. */
void coroutine_release(Coroutine *coroutine);

/* These two return when it has paused or returned. */
void coroutine_start(Coroutine *coroutine, void (*run)(void *context), void *context);
void coroutine_resume(Coroutine *coroutine);

/* From inside. */
void coroutine_pause(Coroutine *coroutine);

#endif
