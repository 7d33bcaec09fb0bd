#include "server/workers.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "server/service.h"

enum {
    EXTRA_NICENESS = 5,
};

typedef struct Worker {
    Link in_running;
    Workers *workers;
    Connection *connection;
    Chore chore;
    uv_thread_t thread;
    atomic_bool has_finished;
} Worker;

static void work(void *argument)
{
    Worker *worker = argument;
    id_t thread_id = (id_t)gettid();
    setpriority(PRIO_PROCESS, thread_id, getpriority(PRIO_PROCESS, thread_id) + EXTRA_NICENESS);
    worker->chore.run(worker->chore.context);
    atomic_store(&worker->has_finished, true);
    uv_async_send(&worker->workers->bell);
}

static void collect(Worker *worker)
{
    uv_thread_join(&worker->thread);
    link_remove(&worker->in_running);
    service_work_done(worker->connection);
    memory_free(worker);
}

static void collect_finished(uv_async_t *bell)
{
    Workers *workers = bell->data;
    Link *link = workers->running.next;
    while (link->item != NULL) {
        Worker *worker = link->item;
        link = link->next;
        if (atomic_load(&worker->has_finished)) {
            collect(worker);
        }
    }
}

int workers_init(Workers *workers, uv_loop_t *loop, Memory *memory)
{
    workers->memory = memory;
    workers->bell.data = workers;
    link_init(&workers->running, NULL);
    return uv_async_init(loop, &workers->bell, collect_finished);
}

bool workers_start(Workers *workers, Connection *connection, Chore chore)
{
    Worker *worker = memory_allocate(workers->memory, sizeof *worker);
    if (worker == NULL) {
        return false;
    }
    *worker = (Worker){.workers = workers, .connection = connection, .chore = chore};
    if (uv_thread_create(&worker->thread, work, worker) != 0) {
        memory_free(worker);
        return false;
    }
    link_init(&worker->in_running, worker);
    list_add(&workers->running, &worker->in_running);
    return true;
}

void workers_wait(Workers *workers)
{
    while (!list_is_empty(&workers->running)) {
        collect(list_first(&workers->running));
    }
}
