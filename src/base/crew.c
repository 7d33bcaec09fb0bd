#include "base/crew.h"

#include <sched.h>

#include "base/thread.h"

typedef enum SeatState {
    SEAT_STOPPED,
    SEAT_OFFERED,
    SEAT_RUNNING,
    SEAT_DISMISSED,
} SeatState;

/* Waking a thread takes longer than a usual turn. These come to a few hundred microseconds. */
enum {
    SPINS_BETWEEN_YIELDS = 64,
    YIELDS_BEFORE_SLEEP = 64,
};

static void relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

/* Whether the state is, or is not, that of being stopped. */
static bool has_come(Seat *seat, bool is_stopped)
{
    return (atomic_load(&seat->state) == SEAT_STOPPED) == is_stopped;
}

static void wait_until(Seat *seat, bool is_stopped)
{
    for (int spin = 1; spin <= SPINS_BETWEEN_YIELDS * YIELDS_BEFORE_SLEEP; spin++) {
        if (has_come(seat, is_stopped)) {
            return;
        }
        relax();
        if (spin % SPINS_BETWEEN_YIELDS == 0) {
            sched_yield();
        }
    }
    pthread_mutex_lock(&seat->lock);
    atomic_fetch_add(&seat->sleeper_count, 1);
    while (!has_come(seat, is_stopped)) {
        pthread_cond_wait(&seat->change, &seat->lock);
    }
    atomic_fetch_sub(&seat->sleeper_count, 1);
    pthread_mutex_unlock(&seat->lock);
}

/* Either a sleeper sees the new state, or this sees the sleeper. */
static void announce(Seat *seat, SeatState state)
{
    atomic_store(&seat->state, state);
    if (atomic_load(&seat->sleeper_count) > 0) {
        pthread_mutex_lock(&seat->lock);
        pthread_cond_broadcast(&seat->change);
        pthread_mutex_unlock(&seat->lock);
    }
}

static bool answer_offer(Seat *seat, SeatState state)
{
    int offered = SEAT_OFFERED;
    return atomic_compare_exchange_strong(&seat->state, &offered, state);
}

static void *work(void *context)
{
    Seat *seat = context;
    while (atomic_load(&seat->state) != SEAT_DISMISSED) {
        wait_until(seat, false);
        if (answer_offer(seat, SEAT_RUNNING)) {
            seat->task.run(seat->task.context);
            announce(seat, SEAT_STOPPED);
        }
    }
    return NULL;
}

void crew_init(Crew *crew, Memory *memory)
{
    crew->is_taken = false;
    for (size_t i = 0; i < CREW_SEATS; i++) {
        crew->seats[i] =
            (Seat){.lock = PTHREAD_MUTEX_INITIALIZER, .change = PTHREAD_COND_INITIALIZER};
        arena_init(&crew->seats[i].scratch, memory);
    }
}

void crew_release(Crew *crew)
{
    for (size_t i = 0; i < CREW_SEATS; i++) {
        Seat *seat = &crew->seats[i];
        if (seat->has_thread) {
            announce(seat, SEAT_DISMISSED);
            pthread_join(seat->thread, NULL);
        }
        pthread_cond_destroy(&seat->change);
        pthread_mutex_destroy(&seat->lock);
        arena_release(&seat->scratch);
    }
}

bool seat_offer(Seat *seat, Task task)
{
    seat->has_thread = seat->has_thread || thread_start(&seat->thread, work, seat);
    if (seat->has_thread) {
        seat->task = task;
        announce(seat, SEAT_OFFERED);
    }
    return seat->has_thread;
}

bool seat_take_back(Seat *seat)
{
    return answer_offer(seat, SEAT_STOPPED);
}

void seat_await(Seat *seat)
{
    wait_until(seat, true);
}

void seat_resume(Seat *seat)
{
    announce(seat, SEAT_RUNNING);
}

void seat_pause(Seat *seat)
{
    announce(seat, SEAT_STOPPED);
    wait_until(seat, false);
}
