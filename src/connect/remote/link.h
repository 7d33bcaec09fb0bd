/*
 * The thread that keeps one connection to a peer.
 *
 *   connect ──► wait to be let go ──► serve ──► disconnect ──► back off ──► connect ...
 *
 * Only this thread calls the peer's library, so the engine never waits for a network, and signals
 * from sockets never reach the application. It allocates from the system, not from the engine's
 * host, whose allocator need not be safe for threads.
 */
#ifndef WEIR_CONNECT_REMOTE_LINK_H
#define WEIR_CONNECT_REMOTE_LINK_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/steady_clock.h"
#include "connect/remote/endpoint.h"

enum {
    CONNECT_TIMEOUT_MS = 5000,
    ANSWER_TIMEOUT_MS = 30000, /* after which a peer counts as gone */
};

/* Each gets the link's owner. */
typedef struct LinkClass {
    bool (*connect)(void *owner, Error *error);

    /* Goes on until the link is stopping, and then returns true, or until it fails. */
    bool (*serve)(void *owner, Error *error);

    /* Comes after each `connect`, also one that has failed. */
    void (*disconnect)(void *owner);

    /* May be NULL. Removes what has been left with the peer, when there is no connection. */
    bool (*leave)(void *owner, Error *error);
} LinkClass;

typedef struct Link {
    const LinkClass *class;
    void *owner;
    Memory memory;
    Endpoint endpoint;
    int wake_descriptor; /* for its thread */
    int news_descriptor; /* for the engine */
    pthread_t thread;
    bool has_thread;
    bool has_told_down; /* the engine's own */

    /* Its thread's. A driver may set these. */
    int64_t least_back_off_ms; /* before the next try */
    bool has_made_progress;    /* so a failure is not part of the last outage */

    atomic_bool is_let_go;
    atomic_bool is_stopping;
    atomic_llong lag;

    pthread_mutex_t mutex; /* for what follows, and for what its owner shares */
    bool has_connected;
    bool is_up;
    int64_t up_since_ms;
    int64_t reconnects;
    Error failure; /* the latest, until it is up again */
} Link;

/* ---- For the engine's thread ---- */

/* It must not move. Release it also after a failure. */
bool link_init(Link *link, const LinkClass *class, void *owner, const EndpointRequest *request,
               Error *error);
void link_release(Link *link);

/* Waits for the first connection, which then stands idle. */
bool link_reach(Link *link, const atomic_bool *is_interrupted, Error *error);

/* Lets it serve, and connect again and again for that. */
bool link_let_go(Link *link, Error *error);
void link_wake(Link *link);

/* Ends its thread. It can be started again. */
void link_stop(Link *link);

/* The same, and has it leave its peer for good. */
bool link_leave(Link *link, Error *error);

void link_report(Link *link, RemoteStatus *status);

/* Gives a notice's words if it has gone down or come back since the last time. */
bool link_take_notice(Link *link, Error *notice);

/* Waits until its thread has news, and forgets that it had. */
void link_await_news(Link *link, int timeout_ms);

/* ---- For its own ---- */

static inline bool link_is_stopping(Link *link)
{
    return atomic_load(&link->is_stopping);
}

/* Until the descriptor, which may be -1, has some of the events, or the link is woken. Gives those.
 */
int link_wait(Link *link, int descriptor, int events, int64_t timeout_ms);

/* The connection has shown that it works. */
void link_note_up(Link *link);
void link_tell_engine(Link *link);

/* These return false. A cause may have several lines. */
bool link_cannot_connect(Link *link, const char *cause, Error *error);
bool link_refused_login(Link *link, const char *cause, Error *error);
bool link_has_failed(Link *link, const char *cause, Error *error);

/* ---- For either ---- */

/* Runs a library's set-up, and undoes it if that has made the whole process ignore SIGPIPE. */
void keep_signal_handling(void (*set_up)(void *context), void *context);

#endif
