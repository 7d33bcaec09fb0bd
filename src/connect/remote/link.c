#include "connect/remote/link.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/thread.h"

enum {
    FIRST_BACK_OFF_MS = 50,
    LONGEST_BACK_OFF_MS = 4000,
    STEADY_MS = 2000, /* a connection that lasts so long is not part of the same outage */
    INTERRUPT_CHECK_MS = 50,
    REACH_TIMEOUT_MS = 3 * CONNECT_TIMEOUT_MS,
};

void keep_signal_handling(void (*set_up)(void *context), void *context)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    struct sigaction before;
    pthread_mutex_lock(&mutex);
    sigaction(SIGPIPE, NULL, &before);
    set_up(context);
    sigaction(SIGPIPE, &before, NULL);
    pthread_mutex_unlock(&mutex);
}

/* ---- Failures ------------------------------------------------------------------------------- */

typedef struct Line {
    char text[320];
} Line;

static Line one_line(const char *text)
{
    Line line;
    size_t length = 0;
    for (; *text != '\0' && length + 1 < sizeof line.text; text++) {
        bool is_space = (unsigned char)*text <= ' ';
        if (!is_space || (length > 0 && line.text[length - 1] != ' ')) {
            line.text[length++] = (char)(is_space ? ' ' : *text);
        }
    }
    line.text[length - (length > 0 && line.text[length - 1] == ' ')] = '\0';
    return line;
}

bool link_cannot_connect(Link *link, const char *cause, Error *error)
{
    error_set(error, SQLSTATE_CANNOT_CONNECT, "cannot connect to %.150s: %s", link->endpoint.shown,
              one_line(cause).text);
    bool is_about_tls = strcasestr(cause, "certificate") != NULL || strstr(cause, "SSL") != NULL;
    return error_hint(error, is_about_tls
                                 ? "check that the server's certificate has this host's name, and "
                                   "give the file of its authority, as ca_file does"
                                 : "check the address, and that the server is running");
}

bool link_refused_login(Link *link, const char *cause, Error *error)
{
    error_set(error, SQLSTATE_LOGIN_REFUSED, "cannot log in to %.150s: %s", link->endpoint.shown,
              one_line(cause).text);
    return error_hint(error, "check the user and the password, which ${VARIABLE} takes from the "
                             "environment");
}

bool link_has_failed(Link *link, const char *cause, Error *error)
{
    return error_set(error, SQLSTATE_CONNECTION_LOST, "%.150s has failed: %s", link->endpoint.shown,
                     one_line(cause).text);
}

/* ---- Its thread ----------------------------------------------------------------------------- */

int link_wait(Link *link, int descriptor, int events, int64_t timeout_ms)
{
    struct pollfd waits[] = {{link->wake_descriptor, .events = POLLIN},
                             {descriptor, .events = (short)events}};
    eventfd_t count;
    timeout_ms = timeout_ms < INT32_MAX ? timeout_ms : INT32_MAX;
    if (poll(waits, 2, link_is_stopping(link) || timeout_ms < 0 ? 0 : (int)timeout_ms) > 0 &&
        waits[0].revents != 0) {
        eventfd_read(link->wake_descriptor, &count);
    }
    return waits[1].revents;
}

void link_tell_engine(Link *link)
{
    eventfd_write(link->news_descriptor, 1);
}

void link_note_up(Link *link)
{
    pthread_mutex_lock(&link->mutex);
    bool is_news = !link->is_up;
    if (is_news) {
        link->reconnects += error_is_set(&link->failure);
        link->is_up = true;
        link->up_since_ms = steady_clock_ms();
        error_clear(&link->failure);
    }
    pthread_mutex_unlock(&link->mutex);
    if (is_news) {
        link_tell_engine(link);
    }
}

/* Returns whether the connection had been steady. */
static bool note_failure(Link *link, Error *failure)
{
    error_set(failure, SQLSTATE_OUT_OF_MEMORY, "out of memory");
    endpoint_scrub(&link->endpoint, failure);
    pthread_mutex_lock(&link->mutex);
    bool was_steady = link->is_up && steady_clock_ms() - link->up_since_ms >= STEADY_MS;
    link->is_up = false;
    link->failure = *failure;
    pthread_mutex_unlock(&link->mutex);
    atomic_store(&link->lag, LAG_UNKNOWN);
    link_tell_engine(link);
    return was_steady;
}

static bool await_letting_go(Link *link)
{
    while (!atomic_load(&link->is_let_go) && !link_is_stopping(link)) {
        link_wait(link, -1, 0, INT32_MAX);
    }
    return !link_is_stopping(link);
}

static bool hold_session(Link *link, Error *error)
{
    bool is_well = link->class->connect(link->owner, error);
    if (is_well) {
        pthread_mutex_lock(&link->mutex);
        link->has_connected = true;
        pthread_mutex_unlock(&link->mutex);
        link_tell_engine(link);
        is_well = !await_letting_go(link) || link->class->serve(link->owner, error);
    }
    link->class->disconnect(link->owner);
    return is_well;
}

/* Its second half is random, so that many links do not all come back at once. */
static void back_off(Link *link, int64_t length_ms)
{
    int64_t end_ms =
        steady_clock_ms() + length_ms - (int64_t)(hash_random_seed() % (uint64_t)(length_ms / 2));
    end_ms = time_max(end_ms, steady_clock_ms() + link->least_back_off_ms);
    link->least_back_off_ms = 0;
    while (steady_clock_ms() < end_ms && !link_is_stopping(link)) {
        link_wait(link, -1, 0, end_ms - steady_clock_ms());
    }
}

static void *keep_connected(void *context)
{
    Link *link = context;
    for (int64_t delay_ms = FIRST_BACK_OFF_MS; !link_is_stopping(link);) {
        Error failure;
        error_clear(&failure);
        if (hold_session(link, &failure) || link_is_stopping(link)) {
            continue;
        }
        bool was_steady = note_failure(link, &failure) || link->has_made_progress;
        delay_ms = was_steady ? FIRST_BACK_OFF_MS : delay_ms;
        link->has_made_progress = false;
        if (await_letting_go(link)) {
            back_off(link, delay_ms);
        }
        delay_ms = time_min(2 * delay_ms, LONGEST_BACK_OFF_MS);
    }
    return NULL;
}

static void *leave(void *context)
{
    Link *link = context;
    Error failure;
    error_clear(&failure);
    if (link->class->leave(link->owner, &failure)) {
        error_clear(&link->failure);
    } else {
        error_set(&failure, SQLSTATE_OUT_OF_MEMORY, "out of memory");
        endpoint_scrub(&link->endpoint, &failure);
        link->failure = failure;
    }
    return NULL;
}

/* ---- The engine's side ---------------------------------------------------------------------- */

bool link_init(Link *link, const LinkClass *class, void *owner, const EndpointRequest *request,
               Error *error)
{
    *link = (Link){class, owner, .wake_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                   .news_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), .lag = LAG_UNKNOWN};
    int error_number = errno;
    pthread_mutex_init(&link->mutex, NULL);
    memory_init_root(&link->memory, allocator_of_system());
    return endpoint_init(&link->endpoint, request, &link->memory, error) &&
           ((link->wake_descriptor >= 0 && link->news_descriptor >= 0) ||
            error_set(error, SQLSTATE_IO_ERROR, "cannot set up a connection: %s",
                      strerror(error_number)));
}

void link_release(Link *link)
{
    link_stop(link);
    endpoint_release(&link->endpoint);
    pthread_mutex_destroy(&link->mutex);
    if (link->wake_descriptor >= 0) {
        close(link->wake_descriptor);
    }
    if (link->news_descriptor >= 0) {
        close(link->news_descriptor);
    }
}

static bool start(Link *link, void *(*run)(void *context), Error *error)
{
    link->has_thread = link->has_thread || thread_start(&link->thread, run, link);
    return link->has_thread ||
           error_set(error, SQLSTATE_LIMIT_EXCEEDED, "cannot start a thread for a connection");
}

void link_wake(Link *link)
{
    eventfd_write(link->wake_descriptor, 1);
}

static void join(Link *link)
{
    if (link->has_thread) {
        pthread_join(link->thread, NULL);
    }
    link->has_thread = false;
}

void link_stop(Link *link)
{
    atomic_store(&link->is_stopping, true);
    if (link->has_thread) {
        link_wake(link);
    }
    join(link);
    link->is_up = false;
    atomic_store(&link->is_stopping, false);
    atomic_store(&link->is_let_go, false);
}

bool link_leave(Link *link, Error *error)
{
    link_stop(link);
    if (link->class->leave == NULL) {
        return true;
    }
    if (!start(link, leave, error)) {
        return false;
    }
    join(link);
    *error = link->failure;
    return !error_is_set(error);
}

void link_await_news(Link *link, int timeout_ms)
{
    eventfd_t count;
    if (timeout_ms > 0) {
        poll(&(struct pollfd){link->news_descriptor, .events = POLLIN}, 1, timeout_ms);
    }
    eventfd_read(link->news_descriptor, &count);
}

bool link_reach(Link *link, const atomic_bool *is_interrupted, Error *error)
{
    bool has_connected = false;
    int64_t end_ms = steady_clock_ms() + REACH_TIMEOUT_MS;
    if (!start(link, keep_connected, error)) {
        return false;
    }
    while (!has_connected && !error_is_set(error)) {
        link_await_news(link, INTERRUPT_CHECK_MS);
        pthread_mutex_lock(&link->mutex);
        has_connected = link->has_connected;
        *error = link->failure;
        pthread_mutex_unlock(&link->mutex);
        if (!has_connected && atomic_load(is_interrupted)) {
            error_set(error, SQLSTATE_CANCELED, "canceled while connecting");
        } else if (!has_connected && steady_clock_ms() > end_ms) {
            link_cannot_connect(link, "it does not answer", error);
        }
    }
    return !error_is_set(error);
}

bool link_let_go(Link *link, Error *error)
{
    if (atomic_exchange(&link->is_let_go, true)) {
        return true;
    }
    link_wake(link);
    return start(link, keep_connected, error);
}

void link_report(Link *link, RemoteStatus *status)
{
    pthread_mutex_lock(&link->mutex);
    status->is_down = error_is_set(&link->failure);
    status->state = status->is_down ? "reconnecting" : link->is_up ? "connected" : "connecting";
    snprintf(status->error, sizeof status->error, "%s", link->failure.message);
    status->reconnects = link->reconnects;
    pthread_mutex_unlock(&link->mutex);
    status->lag = atomic_load(&link->lag);
}

bool link_take_notice(Link *link, Error *notice)
{
    pthread_mutex_lock(&link->mutex);
    bool is_news = error_is_set(&link->failure) != link->has_told_down;
    if (is_news) {
        *notice = link->failure;
    }
    pthread_mutex_unlock(&link->mutex);
    link->has_told_down ^= is_news;
    if (is_news && link->has_told_down) {
        error_hint(notice, "Weir keeps trying");
    } else if (is_news) {
        error_set(notice, SQLSTATE_CONNECTION_LOST, "%.200s is back", link->endpoint.shown);
    }
    return is_news;
}
