#include <string.h>
#include <uv.h>

#include "server/service_state.h"

enum {
    POLL_BACK_OFF_MS = 1000,
    NS_PER_MS = 1000 * 1000,
    LARGEST_ID = INT32_MAX,
};

static void pass_notice(void *context, const char *message, const char *hint)
{
    const Service *service = context;
    const Connection *cause = service->current;
    if (cause != NULL) {
        cause->protocol->notice(cause->state, false, message, hint);
    } else if (service->log.notice != NULL) {
        service->log.notice(service->log.context, message, hint);
    }
}

/* That a query has stopped concerns everybody, whoever's rows it was that did it. */
static void pass_incident(void *context, const weir_incident *incident)
{
    const Service *service = context;
    const Connection *cause = service->current;
    if (cause != NULL) {
        cause->protocol->notice(cause->state, true, incident->message, incident->hint);
    }
    if ((cause == NULL || strcmp(incident->kind, "stopped") == 0) &&
        service->log.incident != NULL) {
        service->log.incident(service->log.context, incident);
    }
}

static void attach(Service *service, weir *engine)
{
    service->engine = engine;
    weir_listener listener = {.context = service, .incident = pass_incident, .notice = pass_notice};
    if (engine != NULL) {
        weir_listen(engine, &listener);
    }
}

Service *service_open(weir *engine, const Policy *policy, const Transport *transport,
                      Memory *memory)
{
    Service *service = memory_allocate(memory, sizeof *service);
    if (service == NULL) {
        return NULL;
    }
    *service = (Service){
        .policy = policy, .transport = transport, .memory = memory, .next_deadline_ms = NEVER};
    link_init(&service->all, NULL);
    link_init(&service->ready, NULL);
    link_init(&service->touched, NULL);
    link_init(&service->blocked, NULL);
    link_init(&service->subscribers, NULL);
    attach(service, engine);
    return service;
}

void service_set_log(Service *service, const weir_listener *log)
{
    service->log = *log;
}

void service_resume(Service *service, weir *engine)
{
    service->counters.recoveries++;
    attach(service, engine);
}

static bool is_id_taken(const Service *service, uint32_t id)
{
    for (const Link *link = service->all.next; link->item != NULL; link = link->next) {
        if (connection_id(link->item) == id) {
            return true;
        }
    }
    return false;
}

static uint32_t unused_id(Service *service)
{
    bool has_wrapped = service->counters.connections >= LARGEST_ID;
    do {
        service->last_id = service->last_id % LARGEST_ID + 1;
    } while (has_wrapped && is_id_taken(service, service->last_id));
    return service->last_id;
}

Connection *service_connect(Service *service, const Protocol *protocol, void *link, bool is_local)
{
    Connection *connection = memory_allocate(service->memory, sizeof *connection);
    if (connection == NULL) {
        return NULL;
    }
    *connection = (Connection){.service = service,
                               .protocol = protocol,
                               .link = link,
                               .id = unused_id(service),
                               .active_ms = NEVER,
                               .alarm_ms = NEVER,
                               .is_local = is_local,
                               .is_reading = true};
    link_init(&connection->in_all, connection);
    link_init(&connection->in_ready, connection);
    link_init(&connection->in_touched, connection);
    link_init(&connection->in_blocked, connection);
    link_init(&connection->in_subscribers, connection);
    buffer_init(&connection->input, service->memory);
    buffer_init(&connection->output, service->memory);
    connection->state = protocol->open(connection);
    if (connection->state == NULL) {
        link_remove(&connection->in_touched);
        buffer_release(&connection->output);
        memory_free(connection);
        return NULL;
    }
    service->counters.connections++;
    service->counters.open_connections++;
    list_add(&service->all, &connection->in_all);
    connection_wake(connection);
    return connection;
}

static void disconnect(Connection *connection)
{
    Service *service = connection->service;
    connection->protocol->close(connection->state);
    connection_log_out(connection);
    if (service->transport->hang_up != NULL) {
        service->transport->hang_up(connection->link);
    }
    link_remove(&connection->in_all);
    link_remove(&connection->in_ready);
    link_remove(&connection->in_touched);
    link_remove(&connection->in_blocked);
    buffer_release(&connection->input);
    buffer_release(&connection->output);
    service->counters.open_connections--;
    memory_free(connection);
}

void service_close(Service *service)
{
    if (service == NULL) {
        return;
    }
    while (!list_is_empty(&service->all)) {
        disconnect(list_first(&service->all));
    }
    while (service->shared_blocks != NULL) {
        SharedBlock *block = service->shared_blocks;
        service->shared_blocks = block->next;
        memory_free(block);
    }
    if (service->engine != NULL) {
        weir_listen(service->engine, &service->log);
    }
    memory_free(service);
}

/* Those that become ready meanwhile wait for the next turn. */
static void advance_ready(Service *service)
{
    Link ready;
    list_move(&ready, &service->ready);
    stepping_unblock(service);
    while (!list_is_empty(&ready)) {
        Connection *connection = list_first(&ready);
        if (connection->active_ms == NEVER) {
            connection->active_ms = service->now_ms;
        }
        connection_advance(connection);
        stepping_unblock(service);
    }
}

static void poll_engine(Service *service)
{
    weir *engine = service->engine;
    if (service->now_ms < service->next_poll_ms || weir_poll_delay(engine) != 0) {
        return;
    }
    service->has_news = true;
    if (weir_poll(engine, 0) == WEIR_ERROR) {
        const weir_error *error = weir_last_error(engine);
        pass_notice(service, error->message, error->hint);
        service->next_poll_ms = service->now_ms + POLL_BACK_OFF_MS;
    }
}

static void serve_subscriber(Connection *connection)
{
    if (connection->awaited == AWAITS_ROWS) {
        connection_advance(connection);
    } else if (!connection->is_working) {
        supervision_check_backlog(connection);
    }
}

static void serve_subscribers(Service *service)
{
    if (!service->has_news) {
        return;
    }
    service->has_news = false;
    Link subscribers;
    list_move(&subscribers, &service->subscribers);
    while (!list_is_empty(&subscribers)) {
        Connection *connection = list_take(&subscribers);
        if (!connection->is_finished) {
            list_add(&service->subscribers, &connection->in_subscribers);
            serve_subscriber(connection);
        }
    }
}

void service_run(Service *service, int64_t now_ms)
{
    service->now_ms = now_ms;
    service->turn_start_ns = uv_hrtime();
    service->unanswered_ms = service->unanswered_ms < now_ms ? service->unanswered_ms : now_ms;
    advance_ready(service);
    poll_engine(service);
    serve_subscribers(service);
    supervision_enforce_deadlines(service);
    if (service->is_draining) {
        supervision_drain(service);
    }
}

bool service_has_output(const Service *service)
{
    for (const Link *link = service->touched.next; link->item != NULL; link = link->next) {
        const Connection *connection = link->item;
        if (connection->output.length > 0) {
            return true;
        }
    }
    return false;
}

void service_note_group(Service *service)
{
    service->group_count++;
    service->group_size = 0;
    for (const Link *link = service->touched.next; link->item != NULL; link = link->next) {
        Connection *connection = link->item;
        if (connection->output.length > 0 && connection->awaited == AWAITS_INPUT) {
            connection->group = service->group_count;
            service->group_size++;
        }
    }
}

bool service_has_whole_group(const Service *service)
{
    size_t count = 0;
    for (const Link *link = service->touched.next; link->item != NULL; link = link->next) {
        const Connection *connection = link->item;
        count += connection->group == service->group_count && connection->output.length > 0;
    }
    return count >= service->group_size;
}

/* A client is idle only from when it is answered, however long the turn has taken. */
void service_release(Service *service)
{
    int64_t turn_ms = (int64_t)((uv_hrtime() - service->turn_start_ns) / NS_PER_MS);
    int64_t unanswered_ms = service->unanswered_ms;
    service->unanswered_ms = NEVER;
    while (!list_is_empty(&service->touched)) {
        Connection *connection = list_first(&service->touched);
        if (connection->active_ms >= unanswered_ms && connection->active_ms <= service->now_ms) {
            connection->active_ms = service->now_ms + turn_ms;
        }
        connection_release(connection);
        link_remove(&connection->in_touched);
        if (connection->is_finished && !connection->is_working) {
            disconnect(connection);
        }
    }
}

static int64_t earlier(int64_t left, int64_t right)
{
    return left < right ? left : right;
}

int64_t service_delay(const Service *service)
{
    if (!list_is_empty(&service->ready) || !list_is_empty(&service->touched) ||
        (service->has_news && !list_is_empty(&service->subscribers))) {
        return 0;
    }
    int64_t time_ms = service->next_deadline_ms;
    if (service->writer == NULL && !list_is_empty(&service->blocked)) {
        time_ms = earlier(time_ms, service->next_retry_ms);
    }
    int poll_delay_ms = weir_poll_delay(service->engine);
    if (poll_delay_ms >= 0) {
        int64_t poll_ms = service->now_ms + poll_delay_ms;
        time_ms =
            earlier(time_ms, poll_ms > service->next_poll_ms ? poll_ms : service->next_poll_ms);
    }
    if (time_ms == NEVER) {
        return -1;
    }
    return time_ms > service->now_ms ? time_ms - service->now_ms : 0;
}

void service_drain(Service *service)
{
    service->is_draining = true;
}

bool service_is_empty(const Service *service)
{
    return list_is_empty(&service->all);
}

void service_abandon(Service *service, const weir_error *reason)
{
    for (Link *link = service->all.next; link->item != NULL; link = link->next) {
        Connection *connection = link->item;
        if (connection->output.length > 0) {
            /* If it has finished, its last words go too, and it needs others. */
            buffer_clear(&connection->output);
            connection->is_finished = false;
        }
        connection_dismiss(connection, reason);
    }
}
