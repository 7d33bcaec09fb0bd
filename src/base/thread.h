/* Starting a worker. */
#ifndef WEIR_BASE_THREAD_H
#define WEIR_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* It blocks all signals, so the application's handlers never run on it. */
bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context);

#endif
