/*
 * A turn of the loop reads from every ready socket, advances the protocols, syncs once, and only
 * then sends. So commits share a sync, and nobody sees what a crash could undo.
 */
#include "server/server.h"

#include <signal.h>
#include <sys/resource.h>

#include "server/doors.h"
#include "server/openssl.h"

enum {
    RETRY_MS = 100,
    MOST_UNSYNCED_MS = 100,
    MOST_GATHERING_NS = 1000000,

    /* For the reasons to leave, once the time to drain is over. */
    LAST_WORDS_MS = 200,

    /* Sockets that are logging in, cancelling or closing, beside as many as may have logged in. */
    SPARE_SOCKETS = 64,
};

static const int STOP_SIGNALS[] = {SIGTERM, SIGINT};

typedef struct Server {
    const ServerConfig *config;
    const ServerHost *host;
    Error *error;
    Policy policy;
    TlsIdentity *identity;
    weir *engine;
    Service *service;

    uv_loop_t loop;
    uv_timer_t timer;
    uv_signal_t signals[sizeof STOP_SIGNALS / sizeof *STOP_SIGNALS];
    Workers workers;
    Doors doors;
    Sockets sockets;

    int64_t sync_ms; /* of the latest turn that had one */
    uint64_t gather_until_ns;
    bool is_stopping;
    int64_t stop_ms; /* when draining ends */
} Server;

static int64_t now_ms(Server *server)
{
    uv_update_time(&server->loop);
    return (int64_t)uv_now(&server->loop);
}

static void say(const Server *server, const char *message, const char *hint)
{
    server->host->log.notice(server->host->log.context, message, hint);
}

static bool fail_as_engine(Server *server, const char *what)
{
    const weir_error *cause = weir_last_error(server->engine);
    error_set(server->error, cause->sqlstate, "%s: %s", what, cause->message);
    return error_hint(server->error, "%s", cause->hint);
}

/* ---- Turns --------------------------------------------------------------------------------- */

/* A timer that is already due fires before the loop sleeps, so it has to keep it awake. */
static void on_timer(uv_timer_t *timer)
{
    uv_stop(timer->loop);
}

static void await_events(Server *server, int64_t delay_ms)
{
    if (delay_ms > 0) {
        uv_timer_start(&server->timer, on_timer, (uint64_t)delay_ms, 0);
    } else {
        uv_timer_stop(&server->timer);
    }
    uv_run(&server->loop, delay_ms == 0 ? UV_RUN_NOWAIT : UV_RUN_ONCE);
}

static int64_t at_most(int64_t delay_ms, int64_t most_ms)
{
    return delay_ms >= 0 && delay_ms < most_ms ? delay_ms : most_ms;
}

static int64_t next_delay(Server *server)
{
    int64_t delay_ms = service_delay(server->service);
    if (!doors_catch_up(&server->doors)) {
        delay_ms = at_most(delay_ms, RETRY_MS);
    }
    if (server->is_stopping) {
        int64_t left_ms = server->stop_ms - now_ms(server);
        delay_ms = at_most(delay_ms, left_ms > 0 ? left_ms : 0);
    }
    return delay_ms;
}

static void dismiss_all(Server *server, const weir_error *reason)
{
    service_abandon(server->service, reason);
    workers_wait(&server->workers);
    service_release(server->service);
}

static bool open_engine(Server *server)
{
    server->engine = server->host->open_engine(server->host->context, server->error);
    if (server->engine == NULL) {
        return false;
    }
    if (weir_sync(server->engine) != WEIR_OK) {
        return fail_as_engine(server, "cannot write to the data folder");
    }
    server->host->settle(server->host->context, true);
    return true;
}

/* Memory may be ahead of the disk by now, so the disk is what counts. */
static bool recover(Server *server)
{
    Error cause = {0};
    const weir_error *failure = weir_last_error(server->engine);
    error_set(&cause, SQLSTATE_IO_ERROR, "the engine has failed: %s", failure->message);
    weir_error reason = reason_of(cause.code, cause.message,
                                  "all that was acknowledged is kept; connect again, and check "
                                  "whether the last write is there");
    server->host->settle(server->host->context, false);
    if (!server->config->is_durable) {
        reason.hint = "";
        dismiss_all(server, &reason);
        return error_set(server->error, cause.code, "%s", cause.message);
    }
    dismiss_all(server, &reason);
    say(server, cause.message, "all clients are disconnected, and the folder is opened again");
    weir_close(server->engine);
    bool is_open = open_engine(server);
    service_resume(server->service, server->engine);
    return is_open;
}

/* While a source has more to read and nobody waits for an answer, many turns share a sync. */
static bool can_sync_later(const Server *server, int64_t turn_ms)
{
    return turn_ms < server->sync_ms + MOST_UNSYNCED_MS && !server->is_stopping &&
           !service_has_output(server->service) && !weir_is_broken(server->engine) &&
           weir_poll_delay(server->engine) == 0;
}

/*
 * Clients that commit in a loop would else fall into two halves that take turns at the disk. So
 * those whom the last sync has answered get a moment to come back: as long as that sync took.
 */
static bool sync_group(Server *server)
{
    if (!weir_owes_sync(server->engine)) {
        return weir_sync(server->engine) == WEIR_OK;
    }
    while (!service_has_whole_group(server->service) && uv_hrtime() < server->gather_until_ns) {
        await_events(server, 0);
        service_run(server->service, now_ms(server));
    }
    service_note_group(server->service);
    uint64_t start_ns = uv_hrtime();
    bool is_synced = weir_sync(server->engine) == WEIR_OK;
    uint64_t end_ns = uv_hrtime();
    uint64_t taken_ns = end_ns - start_ns;
    server->gather_until_ns =
        end_ns + (taken_ns < MOST_GATHERING_NS ? taken_ns : MOST_GATHERING_NS);
    return is_synced;
}

static bool take_turn(Server *server)
{
    int64_t turn_ms = now_ms(server);
    service_run(server->service, turn_ms);
    if (can_sync_later(server, turn_ms)) {
        service_release(server->service);
        return true;
    }
    server->sync_ms = turn_ms;
    if (!sync_group(server) || weir_is_broken(server->engine)) {
        return recover(server);
    }
    service_release(server->service);
    server->host->settle(server->host->context, true);
    return true;
}

static bool has_drained(Server *server)
{
    return server->is_stopping && (server->sockets.count == 0 || now_ms(server) >= server->stop_ms);
}

static bool serve(Server *server)
{
    while (!has_drained(server)) {
        await_events(server, next_delay(server));
        if (!take_turn(server)) {
            return false;
        }
    }
    weir_error reason = reason_of("57P01", "the server is shutting down", "");
    dismiss_all(server, &reason);
    return weir_checkpoint(server->engine) == WEIR_OK ||
           fail_as_engine(server, "the last checkpoint failed, so the next start reads the log");
}

/* ---- Beginning and end --------------------------------------------------------------------- */

/* A second signal cuts the draining short. */
static void on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    Server *server = handle->data;
    server->stop_ms = now_ms(server) + (server->is_stopping ? 0 : server->policy.limits.drain_ms);
    if (!server->is_stopping) {
        server->is_stopping = true;
        server->sockets.is_in_haste = true;
        doors_close(&server->doors);
        service_drain(server->service);
        say(server, "shutting down", "");
    }
}

static bool check_status(Server *server, int status)
{
    return status == 0 || error_set(server->error, SQLSTATE_IO_ERROR,
                                    "cannot set up the event loop: %s", uv_strerror(status));
}

static bool watch_signals(Server *server)
{
    for (size_t i = 0; i < sizeof STOP_SIGNALS / sizeof *STOP_SIGNALS; i++) {
        uv_signal_t *handle = &server->signals[i];
        handle->data = server;
        if (!check_status(server, uv_signal_init(&server->loop, handle)) ||
            !check_status(server, uv_signal_start(handle, on_signal, STOP_SIGNALS[i]))) {
            return false;
        }
    }
    return true;
}

static void prepare_process(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
}

static bool load_cryptography(Server *server, Memory *memory)
{
    const ServerConfig *config = server->config;
    if (config->certificate_path == NULL) {
        return !policy_has_password(&server->policy) || openssl_load(server->error);
    }
    server->identity =
        tls_identity_load(config->certificate_path, config->key_path, memory, server->error);
    if (server->identity == NULL) {
        return false;
    }
    server->policy.has_tls = true;
    server->policy.certificate_hash = tls_identity_hash(server->identity);
    return true;
}

static void announce(const Server *server)
{
    const char *addresses[DOOR_COUNT];
    bool is_exposed = false;
    for (Door door = 0; door < DOOR_COUNT; door++) {
        addresses[door] = doors_address(&server->doors, door);
        const Address *address = server->config->addresses[door];
        is_exposed = is_exposed || (address != NULL && !address_is_loopback(address));
    }
    if (is_exposed && server->identity == NULL) {
        say(server, "other machines can connect, and nothing is encrypted",
            "give --tls-cert and --tls-key");
    }
    server->host->announce(server->host->context, addresses);
}

/* The doors come before the engine, so that a port in use is noticed before a long recovery. */
static bool start(Server *server, Memory *memory)
{
    Sockets *sockets = &server->sockets;
    link_init(&sockets->all, NULL);
    uv_timer_init(&server->loop, &server->timer);
    if (!check_status(server, workers_init(&server->workers, &server->loop, memory)) ||
        !load_cryptography(server, memory) ||
        !doors_open(&server->doors, server->config, &server->loop, sockets, server->error) ||
        !open_engine(server)) {
        return false;
    }
    server->service = service_open(server->engine, &server->policy, &SOCKET_TRANSPORT, memory);
    if (server->service == NULL || !watch_signals(server)) {
        return false;
    }
    service_set_log(server->service, &server->host->log);
    sockets->service = server->service;
    sockets->workers = &server->workers;
    sockets->identity = server->identity;
    sockets->memory = memory;
    sockets->most_count = 2 * (size_t)server->policy.limits.connections + SPARE_SOCKETS;
    announce(server);
    return true;
}

static void close_handle(uv_handle_t *handle, void *context)
{
    (void)context;
    if (!uv_is_closing(handle)) {
        uv_close(handle, NULL);
    }
}

static void let_last_words_leave(Server *server)
{
    int64_t end_ms = now_ms(server) + LAST_WORDS_MS;
    int64_t left_ms = LAST_WORDS_MS;
    while (server->sockets.count > 0 && left_ms > 0) {
        await_events(server, left_ms);
        left_ms = end_ms - now_ms(server);
    }
}

static void stop(Server *server)
{
    server->is_stopping = true;
    doors_close(&server->doors);
    service_close(server->service);
    if (server->engine != NULL) {
        weir_close(server->engine);
    }
    let_last_words_leave(server);
    sockets_close_all(&server->sockets);
    uv_walk(&server->loop, close_handle, NULL);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    uv_loop_close(&server->loop);
    tls_identity_free(server->identity);
}

bool server_run(const ServerConfig *config, Memory *memory, Error *error)
{
    Server *server = memory_allocate_zeroed(memory, 1, sizeof *server);
    if (server == NULL) {
        return false;
    }
    server->config = config;
    server->host = &config->host;
    server->error = error;
    server->policy = config->policy;
    prepare_process();
    bool has_ended_well = false;
    if (check_status(server, uv_loop_init(&server->loop))) {
        has_ended_well = start(server, memory) && serve(server);
        stop(server);
    }
    memory_free(server);
    return has_ended_well;
}
