/*
 * The connections of one engine, and whose turn it is. It knows no socket, so a test can drive it
 * as the event loop does:
 *
 *   service_receive ...    for the bytes that have arrived
 *   service_run            advances the protocols that can go on, and polls the engine
 *   weir_sync              makes what they did durable
 *   service_release        hands their output to the transport
 */
#ifndef WEIR_SERVER_SERVICE_H
#define WEIR_SERVER_SERVICE_H

#include "server/connection.h"

typedef struct Service Service;

/* `link` is what was given to `service_connect`. Any function may be NULL. */
typedef struct Transport {
    /* Takes output. Returns how many bytes, of these and earlier ones, have yet to leave. */
    size_t (*send)(void *link, const char *bytes, size_t length);

    void (*start_tls)(void *link);
    void (*set_reading)(void *link, bool is_reading);

    /*
     * Has the chore run elsewhere, and then `service_work_done`. If it is NULL or returns false,
     * the work is done on the spot.
     */
    bool (*start_work)(void *link, Chore chore);

    /* The connection is gone. What was sent should still leave. */
    void (*hang_up)(void *link);
} Transport;

/* It becomes the engine's listener. All four must outlive it. NULL if memory ran out. */
Service *service_open(weir *engine, const Policy *policy, const Transport *transport,
                      Memory *memory);

/* Hangs up on all that are left. No work may be under way. */
void service_close(Service *service);

/* Who hears what the engine says when no client has caused it, and of what the service does. */
void service_set_log(Service *service, const weir_listener *log);

/* Valid until `hang_up`, which only `service_release` and `service_close` call. May be NULL. */
Connection *service_connect(Service *service, const Protocol *protocol, void *link, bool is_local);

void service_receive(Connection *connection, const char *bytes, size_t length);

/* Nothing more will arrive. What has arrived is served, as far as that needs no waiting. */
void service_end_input(Connection *connection);

/* Some output has left, and this much has not. */
void service_sent(Connection *connection, size_t unsent_bytes);

void service_work_done(Connection *connection);

/* `now_ms` is from any clock that never goes back. */
void service_run(Service *service, int64_t now_ms);
void service_release(Service *service);

/* Whether a release would send anything. If not, it needs no sync before it. */
bool service_has_output(const Service *service);

/* Those who wait for an answer are the group of a sync. The second says if all of the last are
 * back. */
void service_note_group(Service *service);
bool service_has_whole_group(const Service *service);

/* The milliseconds until `service_run` has something to do: 0 for now, or negative for never. */
int64_t service_delay(const Service *service);

/* From now on, each connection is dismissed as soon as it has nothing under way. */
void service_drain(Service *service);

bool service_is_empty(const Service *service);

/*
 * Takes back the output that was not released, dismisses every connection, and cancels their work.
 * They go at the first release after that work has returned.
 */
void service_abandon(Service *service, const weir_error *reason);

/* Goes on with an engine that was opened again. The service must be empty. After NULL, it can only
 * be closed. */
void service_resume(Service *service, weir *engine);

#endif
