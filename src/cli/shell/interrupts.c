#include "cli/shell/interrupts.h"

#include <signal.h>
#include <stdatomic.h>

#include "cli/signals.h"

/* Atomic, because a handler may run on any of the engine's threads. */
static _Atomic(weir *) watched_engine;
static atomic_bool is_statement_running;
static atomic_bool is_pending;
static atomic_bool has_interrupted;
static atomic_bool is_asked_to_leave;
static atomic_bool has_terminal_changed;

static void interrupt_engine(void)
{
    weir *engine = atomic_load(&watched_engine);
    if (engine != NULL) {
        atomic_store(&has_interrupted, true);
        weir_interrupt(engine);
    }
}

static void on_interrupt(int signal_number)
{
    if (signal_number != SIGINT) {
        atomic_store(&is_asked_to_leave, true);
    }
    bool is_repeated = atomic_exchange(&is_pending, true);
    if (is_repeated || atomic_load(&is_statement_running)) {
        interrupt_engine();
    }
}

static void on_terminal_change(int signal_number)
{
    (void)signal_number;
    atomic_store(&has_terminal_changed, true);
}

void interrupts_watch(weir *engine)
{
    atomic_store(&watched_engine, engine);
    signals_catch(SIGINT, on_interrupt);
    signals_catch(SIGTERM, on_interrupt);
    signals_catch(SIGHUP, on_interrupt);
    signals_catch(SIGWINCH, on_terminal_change);
    signals_catch(SIGCONT, on_terminal_change);
}

void interrupts_stop_watching(void)
{
    atomic_store(&watched_engine, NULL);
}

void interrupts_note_statement(bool is_running)
{
    atomic_store(&is_statement_running, is_running);
    if (is_running && interrupts_are_pending()) {
        interrupt_engine();
    }
}

bool interrupts_are_pending(void)
{
    return atomic_load(&is_pending) || interrupts_ask_to_leave();
}

/* A poll meets the interrupt before it does anything, and fails no transaction. */
void interrupts_clear(void)
{
    weir *engine = atomic_load(&watched_engine);
    atomic_store(&is_pending, false);
    if (atomic_exchange(&has_interrupted, false)) {
        weir_interrupt(engine);
        weir_poll(engine, 0);
    }
}

bool interrupts_ask_to_leave(void)
{
    return atomic_load(&is_asked_to_leave);
}

bool interrupts_take_terminal_change(void)
{
    return atomic_exchange(&has_terminal_changed, false);
}
