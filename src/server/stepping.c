/*
 * A connection's session, and its statements' waits: for rows, for long work and for the writer.
 *
 * Those who wait for the writer do so in a queue. While it is not empty and nobody writes, only its
 * head may step, so nobody overtakes it, not even the last writer with its next transaction.
 */
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "base/error.h"
#include "server/service_state.h"

enum {
    RETRY_MS = 20,
};

const weir_error *connection_error(const Connection *connection)
{
    if (connection->error.sqlstate != NULL) {
        return &connection->error;
    }
    return weir_last_error(connection->service->engine);
}

static bool set_variable(weir_session *session, const char *name, const char *value)
{
    return value == NULL || weir_session_set(session, name, value) == WEIR_OK;
}

static bool may_log_in(Connection *connection)
{
    const Service *service = connection->service;
    connection->error = (weir_error){0};
    if (service->counters.open_sessions >= (uint64_t)service->policy->limits.connections) {
        connection->error = reason_of("53300", "the server has too many connections",
                                      "close some, or start it with a higher --max-connections");
    }
    return connection->error.sqlstate == NULL;
}

weir_session *connection_log_in(Connection *connection, Role role, const char *user,
                                const char *database)
{
    Service *service = connection->service;
    weir_session *session = NULL;
    if (!may_log_in(connection) || weir_session_open(service->engine, &session) != WEIR_OK) {
        return NULL;
    }
    if (!set_variable(session, "user", user) || !set_variable(session, "database", database) ||
        !set_variable(session, "read_only", role == ROLE_WRITER ? NULL : "true")) {
        weir_session_close(session);
        connection->error = reason_of("28000", "no session can be opened under these names", "");
        return NULL;
    }
    service->counters.open_sessions++;
    connection->session = session;
    connection->active_ms = service->now_ms;
    return session;
}

void connection_log_out(Connection *connection)
{
    Service *service = connection->service;
    if (connection->session != NULL) {
        weir_session_close(connection->session);
        connection->session = NULL;
        service->counters.open_sessions--;
    }
    if (service->writer == connection) {
        service->writer = NULL;
    }
    link_remove(&connection->in_subscribers);
    connection->active_ms = service->now_ms;
}

int64_t connection_statement_timeout_ms(const Connection *connection)
{
    static const struct {
        const char *name;
        int64_t ms;
    } UNITS[] = {{"s", 1000}, {"min", 60000}, {"h", 3600000}, {"d", 86400000}};

    const char *shown = weir_session_get(connection->session, "statement_timeout");
    char *unit = NULL;
    int64_t count = strtoll(shown != NULL ? shown : "", &unit, 10);
    for (size_t i = 0; i < sizeof UNITS / sizeof *UNITS; i++) {
        if (strcmp(unit, UNITS[i].name) == 0) {
            return count * UNITS[i].ms;
        }
    }
    return count;
}

void connection_cancel(Connection *connection, const char *message)
{
    if (connection->is_working) {
        connection->cancel_message = message;
        connection->chore.cancel(connection->chore.context);
    } else if (!connection->protocol->is_idle(connection->state)) {
        connection->cancel_message = message;
        connection_wake(connection);
    }
}

static weir_status fail_as_canceled(Connection *connection, weir_statement *statement)
{
    weir_reset(statement);
    weir_session_fail(connection->session);
    connection->error = reason_of(SQLSTATE_CANCELED, connection->cancel_message, "");
    connection->cancel_message = NULL;
    return WEIR_ERROR;
}

static void note_writer(Connection *connection)
{
    Service *service = connection->service;
    if (connection->session != NULL && weir_session_is_writer(connection->session)) {
        service->writer = connection;
    } else if (service->writer == connection) {
        service->writer = NULL;
    }
}

static bool would_overtake(Connection *connection)
{
    const Service *service = connection->service;
    if (list_is_empty(&service->blocked) || service->now_ms < service->next_retry_ms) {
        return false;
    }
    note_writer(connection);
    return service->writer == NULL && list_first(&service->blocked) != connection;
}

bool connection_start_chore(Connection *connection, Chore chore)
{
    Service *service = connection->service;
    if (service->transport->start_work == NULL ||
        !service->transport->start_work(connection->link, chore)) {
        chore.run(chore.context);
        return false;
    }
    connection->chore = chore;
    connection->is_working = true;
    connection->awaited = AWAITS_WORK;
    service->counters.running_work++;
    return true;
}

static void run_statement_work(void *statement)
{
    weir_work(statement);
}

static void cancel_statement_work(void *statement)
{
    weir_cancel(statement);
}

void service_work_done(Connection *connection)
{
    Service *service = connection->service;
    connection->is_working = false;
    service->counters.running_work--;
    list_add(&service->touched, &connection->in_touched);
    connection_wake(connection);
}

static weir_status step_past_short_work(Connection *connection, weir_statement *statement,
                                        weir_rows **rows)
{
    weir_status status = weir_step(statement, rows);
    Chore chore = {run_statement_work, cancel_statement_work, statement};
    while (status == WEIR_WORK && !connection_start_chore(connection, chore)) {
        status = weir_step(statement, rows);
    }
    return status;
}

/*
 * A large snapshot is not the subscriber's fault, so the limit is on what comes on top of the
 * backlog that its latest statement began with.
 */
static void note_snapshot(Connection *connection)
{
    if (link_is_listed(&connection->in_subscribers)) {
        connection->snapshot_bytes = connection->protocol->backlog(connection->state);
    }
}

static void note_rows(Connection *connection, const weir_statement *statement,
                      const weir_rows *rows)
{
    bool are_first = weir_statement_row_count(statement) == weir_rows_count(rows);
    if (are_first && weir_result_is_continuous(weir_statement_result(statement))) {
        list_add(&connection->service->subscribers, &connection->in_subscribers);
        note_snapshot(connection);
    }
}

static weir_status await(Connection *connection, Awaited awaited)
{
    connection->awaited = awaited;
    return WEIR_WAIT;
}

static weir_status note_progress(Connection *connection, weir_status status)
{
    Service *service = connection->service;
    if (status == WEIR_DONE || status == WEIR_ERROR) {
        service->counters.statements++;
        service->counters.failed_statements += status == WEIR_ERROR;
        service->has_news = true;
    }
    link_remove(&connection->in_blocked);
    connection->active_ms = service->now_ms;
    connection->has_had_share = (int64_t)uv_hrtime() > connection->share_end_ns;
    return status;
}

weir_status connection_step(Connection *connection, weir_statement *statement, weir_rows **rows)
{
    *rows = NULL;
    connection->error.sqlstate = NULL;
    connection->awaited = AWAITS_INPUT;
    if (connection->cancel_message != NULL) {
        return note_progress(connection, fail_as_canceled(connection, statement));
    }
    if (would_overtake(connection)) {
        return await(connection,
                     link_is_listed(&connection->in_blocked) ? AWAITS_WRITER : AWAITS_TURN);
    }
    weir_status status = step_past_short_work(connection, statement, rows);
    switch (status) {
    case WEIR_WORK:
        return WEIR_WAIT;
    case WEIR_BUSY:
        list_add(&connection->service->blocked, &connection->in_blocked);
        return await(connection, AWAITS_WRITER);
    case WEIR_WAIT:
        list_add(&connection->service->subscribers, &connection->in_subscribers);
        return await(connection, AWAITS_ROWS);
    case WEIR_ROWS:
        note_rows(connection, statement, *rows);
        return note_progress(connection, status);
    case WEIR_DONE:
        note_snapshot(connection);
        return note_progress(connection, status);
    default:
        return note_progress(connection, status);
    }
}

bool connection_should_pause(Connection *connection)
{
    connection->has_had_share = (int64_t)uv_hrtime() > connection->share_end_ns;
    return connection_should_yield(connection);
}

bool connection_is_held(const Connection *connection)
{
    return connection->awaited != AWAITS_ROWS;
}

void stepping_settle(Connection *connection)
{
    note_writer(connection);
    if (connection->awaited == AWAITS_ROWS && connection->protocol->is_idle(connection->state)) {
        connection->awaited = AWAITS_INPUT;
    }
    if (connection->awaited != AWAITS_WRITER) {
        link_remove(&connection->in_blocked);
    }
    if (connection->awaited != AWAITS_ROWS) {
        connection->service->has_news = true;
    }
    if (connection->cancel_message != NULL && !connection->is_working &&
        connection->protocol->is_idle(connection->state)) {
        connection->cancel_message = NULL;
    }
}

void stepping_unblock(Service *service)
{
    while (service->writer == NULL && !list_is_empty(&service->blocked) &&
           service->now_ms >= service->next_retry_ms) {
        Connection *first = list_first(&service->blocked);
        connection_advance(first);
        if (service->writer == NULL && list_first(&service->blocked) == first) {
            /* It waits for something that is not a client, and whose end nobody will report. */
            service->next_retry_ms = service->now_ms + RETRY_MS;
        }
    }
}
