#include "fuzz/sandbox.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#include "base/hash.h"
#include "base/path.h"

enum {
    MAX_BYTES = 32 << 20,
    MAX_MICROSECONDS = 200000, /* of processor time, after which every call is interrupted */
    REMINDER_MICROSECONDS = 10000,
};

static const int64_t START_NS = INT64_C(1709287200000000000);

static weir *volatile timed_engine;
static volatile sig_atomic_t has_timed_out;

void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "expected: %s\n", what);
        abort();
    }
}

static void *resize_within_limit(void *context, void *block, size_t size)
{
    Sandbox *sandbox = context;
    size_t other_bytes = sandbox->used_bytes - malloc_usable_size(block);
    if (size == 0) {
        free(block);
        sandbox->used_bytes = other_bytes;
        return NULL;
    }
    bool fits = size <= MAX_BYTES && other_bytes + size <= MAX_BYTES;
    void *resized = fits ? realloc(block, size) : NULL;
    if (resized == NULL) {
        sandbox->was_cut_short = true;
        return NULL;
    }
    sandbox->used_bytes = other_bytes + malloc_usable_size(resized);
    return resized;
}

static int64_t read_clock(void *context)
{
    const Sandbox *sandbox = context;
    return sandbox->now_ns;
}

static void interrupt_engine(int number)
{
    (void)number;
    has_timed_out = true;
    weir_interrupt(timed_engine);
}

/* libFuzzer has the real-time timer, by which it finds a call that ignores the interrupts. */
static void start_timer(weir *engine)
{
    timed_engine = engine;
    has_timed_out = false;
    struct sigaction action = {.sa_handler = interrupt_engine, .sa_flags = SA_RESTART};
    struct itimerval timer = {.it_value.tv_usec = MAX_MICROSECONDS,
                              .it_interval.tv_usec = REMINDER_MICROSECONDS};
    require(sigaction(SIGPROF, &action, NULL) == 0 && setitimer(ITIMER_PROF, &timer, NULL) == 0,
            "a timer");
}

void sandbox_open(Sandbox *sandbox)
{
    *sandbox = (Sandbox){.now_ns = START_NS};
    sandbox->engine = weir_open(&(weir_host){sandbox, resize_within_limit, read_clock});
    require(sandbox->engine != NULL, "an engine");
    sandbox_set(sandbox, "allow_hosts", "");
    sandbox_set(sandbox, "allow_variables", "");
    start_timer(sandbox->engine);
}

void sandbox_close(Sandbox *sandbox)
{
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    sandbox->was_cut_short |= has_timed_out;
    weir_close(sandbox->engine);
    require(sandbox->used_bytes == 0, "that a closed engine holds no memory");
}

void sandbox_set(Sandbox *sandbox, const char *name, const char *value)
{
    require(weir_set(sandbox->engine, name, value) == WEIR_OK, name);
}

static bool is_denied(Sandbox *sandbox, const char *sql)
{
    return weir_execute(sandbox->engine, sql, NULL) == WEIR_ERROR &&
           strcmp(weir_last_error(sandbox->engine)->sqlstate, SQLSTATE_PATH_REFUSED) == 0;
}

void sandbox_forbid_files(Sandbox *sandbox)
{
    sandbox_set(sandbox, "allow_files", "");
    sandbox_set(sandbox, "allow_plugins", "");
    require(is_denied(sandbox, "SELECT * FROM 'absent/file'"), "that SQL may name no file");
}

bool sandbox_check(Sandbox *sandbox, weir_status status)
{
    if (status != WEIR_ERROR) {
        return true;
    }
    const weir_error *error = weir_last_error(sandbox->engine);
    require(strlen(error->sqlstate) == 5 && *error->message != '\0' && *error->report != '\0',
            "an error with a code and a message");
    require(strcmp(error->sqlstate, "53200") != 0 || sandbox->was_cut_short,
            "that memory runs out only if some was refused");
    return false;
}

static bool digest_rows(void *context, weir_result *result, weir_rows *rows)
{
    (void)result;
    Sandbox *sandbox = context;
    const weir_format formats[] = {WEIR_JSON_LINES, WEIR_CSV};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        size_t length;
        const char *text = weir_rows_format(rows, formats[i], &length);
        if (text == NULL) {
            return false;
        }
        const char *end = text + length;
        while (text < end) {
            size_t line_length = (size_t)((const char *)rawmemchr(text, '\n') - text) + 1;
            sandbox->digest += hash_bytes(0, text, line_length);
            text += line_length;
        }
    }
    return !has_timed_out;
}

bool sandbox_execute(Sandbox *sandbox, const char *sql)
{
    weir_handler handler = {.context = sandbox, .rows = digest_rows};
    return sandbox_check(sandbox, weir_execute(sandbox->engine, sql, &handler));
}
