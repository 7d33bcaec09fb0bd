#include "cli/signals.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    CHECK_INTERVAL_US = 100 * 1000,
    CHECKS_TO_REMIND = 10,
    REQUESTS_TO_INTERRUPT = 2,
    REQUESTS_TO_DIE = 3,
};

/* Atomic, because a handler may run on any of the engine's threads. */
static _Atomic(weir *) watched_engine;
static atomic_int stop_request_count;
static atomic_int checks_since_request;
static atomic_bool has_reader;
static atomic_bool is_reading;
static atomic_bool is_reader_gone;

static void set_handler(int signal_number, void (*handler)(int), int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    sigemptyset(&action.sa_mask);
    sigaction(signal_number, &action, NULL);
}

static void interrupt_engine(void)
{
    weir *engine = atomic_load(&watched_engine);
    if (engine != NULL) {
        weir_interrupt(engine);
    }
}

/* One step of a query, or the end of its input, can take long. */
static void remind_of_second_request(void)
{
    static const char words[] =
        "notice: finishing what has been read; press Ctrl-C again to stop at once\n";
    if (signals_is_stop_requested() &&
        atomic_fetch_add(&checks_since_request, 1) == CHECKS_TO_REMIND) {
        ssize_t ignored = write(STDERR_FILENO, words, sizeof words - 1);
        (void)ignored;
    }
}

static void on_stop_request(int signal_number)
{
    int saved_errno = errno;
    int count = atomic_fetch_add(&stop_request_count, 1) + 1;
    if (count >= REQUESTS_TO_DIE) {
        set_handler(signal_number, SIG_DFL, 0);
        raise(signal_number);
    } else if (count == REQUESTS_TO_INTERRUPT || !atomic_load(&is_reading)) {
        interrupt_engine();
    }
    errno = saved_errno;
}

static void on_check(int signal_number)
{
    (void)signal_number;
    int saved_errno = errno;
    struct pollfd output = {.fd = STDOUT_FILENO};
    remind_of_second_request();
    if (atomic_load(&has_reader) && poll(&output, 1, 0) > 0 &&
        (output.revents & (POLLERR | POLLHUP)) != 0) {
        atomic_store(&is_reader_gone, true);
        interrupt_engine();
    }
    errno = saved_errno;
}

/* A shell ignores SIGINT for a job in the background, and means it to stay that way. */
void signals_catch(int signal_number, void (*handler)(int))
{
    struct sigaction inherited;
    if (sigaction(signal_number, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN) {
        set_handler(signal_number, handler, 0);
    }
}

static bool output_has_reader(void)
{
    struct stat status;
    return fstat(STDOUT_FILENO, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

static void set_timer(long interval_us)
{
    struct timeval interval = {.tv_usec = interval_us};
    struct itimerval timer = {.it_interval = interval, .it_value = interval};
    setitimer(ITIMER_REAL, &timer, NULL);
}

void signals_ignore_write_failures(void)
{
    set_handler(SIGPIPE, SIG_IGN, 0);
    set_handler(SIGXFSZ, SIG_IGN, 0);
}

void signals_watch(weir *engine)
{
    atomic_store(&watched_engine, engine);
    signals_catch(SIGINT, on_stop_request);
    signals_catch(SIGTERM, on_stop_request);
    atomic_store(&has_reader, output_has_reader());
    set_handler(SIGALRM, on_check, SA_RESTART);
    set_timer(CHECK_INTERVAL_US);
}

void signals_begin_reading(void)
{
    atomic_store(&is_reading, true);
}

void signals_stop_watching(void)
{
    set_timer(0);
    atomic_store(&watched_engine, NULL);
}

bool signals_is_stop_requested(void)
{
    return atomic_load(&stop_request_count) > 0;
}

bool signals_is_reader_gone(void)
{
    return atomic_load(&is_reader_gone);
}
