/*
 * C11's threads through POSIX's, to be preloaded. librdkafka uses them, and TSan crashes in a
 * thread whose start it has not seen. In glibc the two have the same types.
 */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#pragma GCC visibility push(default)
#include <threads.h>
#pragma GCC visibility pop

typedef struct Start {
    thrd_start_t run;
    void *argument;
} Start;

static int outcome_of(int error_number)
{
    return error_number == 0           ? thrd_success
           : error_number == ETIMEDOUT ? thrd_timedout
                                       : thrd_error;
}

static void *begin(void *context)
{
    Start start = *(Start *)context;
    free(context);
    start.run(start.argument);
    return NULL;
}

int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
    Start *start = malloc(sizeof *start);
    if (start == NULL) {
        return thrd_nomem;
    }
    *start = (Start){func, arg};
    return outcome_of(pthread_create(thr, NULL, begin, start));
}

int thrd_join(thrd_t thr, int *res)
{
    if (res != NULL) {
        *res = 0;
    }
    return outcome_of(pthread_join(thr, NULL));
}

int mtx_lock(mtx_t *mutex)
{
    return outcome_of(pthread_mutex_lock((pthread_mutex_t *)mutex));
}

int mtx_unlock(mtx_t *mutex)
{
    return outcome_of(pthread_mutex_unlock((pthread_mutex_t *)mutex));
}

int cnd_wait(cnd_t *cond, mtx_t *mutex)
{
    return outcome_of(pthread_cond_wait((pthread_cond_t *)cond, (pthread_mutex_t *)mutex));
}

int cnd_timedwait(cnd_t *cond, mtx_t *mutex, const struct timespec *time_point)
{
    return outcome_of(
        pthread_cond_timedwait((pthread_cond_t *)cond, (pthread_mutex_t *)mutex, time_point));
}
