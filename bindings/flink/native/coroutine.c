#include "coroutine.h"

#include <stddef.h>
#include <sys/mman.h>

enum {
    STACK_BYTES = 32 << 20, /* only the pages that are touched take memory */
    GUARD_BYTES = 64 << 10,
};

/* makecontext passes only integers. */
static _Thread_local Coroutine *starting;

bool coroutine_init(Coroutine *coroutine)
{
    void *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    *coroutine = (Coroutine){.stack = stack == MAP_FAILED ? NULL : stack};
    return coroutine->stack != NULL && mprotect(stack, GUARD_BYTES, PROT_NONE) == 0;
}

void coroutine_release(Coroutine *coroutine)
{
    if (coroutine->stack != NULL) {
        munmap(coroutine->stack, STACK_BYTES);
    }
}

static void run_to_end(void)
{
    Coroutine *coroutine = starting;
    coroutine->run(coroutine->context);
    coroutine->is_running = false;
}

void coroutine_start(Coroutine *coroutine, void (*run)(void *context), void *context)
{
    getcontext(&coroutine->inner);
    coroutine->inner.uc_stack = (stack_t){.ss_sp = coroutine->stack, .ss_size = STACK_BYTES};
    coroutine->inner.uc_link = &coroutine->outer;
    makecontext(&coroutine->inner, run_to_end, 0);
    coroutine->run = run;
    coroutine->context = context;
    coroutine->is_running = true;
    starting = coroutine;
    coroutine_resume(coroutine);
}

void coroutine_resume(Coroutine *coroutine)
{
    swapcontext(&coroutine->outer, &coroutine->inner);
}

void coroutine_pause(Coroutine *coroutine)
{
    swapcontext(&coroutine->inner, &coroutine->outer);
}
