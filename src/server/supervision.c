/* When the server hangs up of its own accord: time limits, slow subscribers and shutdown. */
#include <inttypes.h>
#include <stdio.h>

#include "server/service_state.h"

typedef struct TimeLimit {
    int64_t duration_ms; /* 0 if there is none */
    const char *sqlstate;
    const char *message;
    const char *hint;
} TimeLimit;

static TimeLimit time_limit_of(const Connection *connection)
{
    const Limits *limits = &connection->service->policy->limits;
    Awaited awaited = connection->awaited;
    if (connection->session == NULL) {
        return (TimeLimit){limits->login_ms, "08006", "the client took too long to log in",
                           "the limit is the server's --login-timeout"};
    }
    if (awaited == AWAITS_WORK || awaited == AWAITS_WRITER) {
        return (TimeLimit){0};
    }
    if (connection->service->writer == connection) {
        return (TimeLimit){limits->idle_writer_ms, "25P03",
                           "the transaction was rolled back, since it kept other writers out and "
                           "was idle for too long",
                           "commit sooner, or raise the server's --idle-writer-timeout"};
    }
    if (awaited != AWAITS_ROWS &&
        weir_session_transaction(connection->session) != WEIR_NO_TRANSACTION) {
        return (TimeLimit){limits->idle_transaction_ms, "25P03",
                           "the transaction was rolled back, since it was idle for too long",
                           "commit sooner, or raise the server's --idle-transaction-timeout"};
    }
    return (TimeLimit){0};
}

static int64_t deadline_of(const Connection *connection, TimeLimit limit)
{
    return limit.duration_ms == 0 ? NEVER : connection->active_ms + limit.duration_ms;
}

static void wake_by(Service *service, int64_t time_ms)
{
    if (time_ms < service->next_deadline_ms) {
        service->next_deadline_ms = time_ms;
    }
}

void supervision_schedule(Connection *connection)
{
    if (!connection->is_finished) {
        wake_by(connection->service, deadline_of(connection, time_limit_of(connection)));
        wake_by(connection->service, connection->alarm_ms);
    }
}

void connection_set_alarm(Connection *connection, int64_t delay_ms)
{
    connection->alarm_ms = delay_ms == 0 ? NEVER : connection->service->now_ms + delay_ms;
    wake_by(connection->service, connection->alarm_ms);
}

static void dismiss_and_log(Connection *connection, const weir_error *reason)
{
    const weir_listener *log = &connection->service->log;
    if (log->notice != NULL && connection->session != NULL) {
        char line[320];
        snprintf(line, sizeof line, "%s connection %" PRIu32 " is closed: %s",
                 connection->protocol->name, connection->id, reason->message);
        log->notice(log->context, line, "");
    }
    connection_dismiss(connection, reason);
}

static void enforce_deadline(Connection *connection)
{
    int64_t now_ms = connection->service->now_ms;
    TimeLimit limit = time_limit_of(connection);
    if (deadline_of(connection, limit) <= now_ms) {
        weir_error reason = reason_of(limit.sqlstate, limit.message, limit.hint);
        dismiss_and_log(connection, &reason);
    } else if (connection->alarm_ms <= now_ms) {
        connection->alarm_ms = NEVER;
        if (connection->protocol->alarm != NULL) {
            connection->protocol->alarm(connection->state);
        }
    }
    supervision_schedule(connection);
}

/* Requests only move deadlines later, and so cost nothing here until the earliest is reached. */
void supervision_enforce_deadlines(Service *service)
{
    if (service->now_ms < service->next_deadline_ms) {
        return;
    }
    service->next_deadline_ms = NEVER;
    for (Link *link = service->all.next; link->item != NULL; link = link->next) {
        Connection *connection = link->item;
        if (!connection->is_finished) {
            enforce_deadline(connection);
        }
    }
}

void supervision_check_backlog(Connection *connection)
{
    Service *service = connection->service;
    size_t backlog = connection->protocol->backlog(connection->state);
    if (backlog < connection->snapshot_bytes) {
        connection->snapshot_bytes = backlog;
    }
    int64_t limit = service->policy->limits.backlog_bytes;
    if (backlog - connection->snapshot_bytes <= (uint64_t)limit) {
        return;
    }
    char message[128];
    snprintf(message, sizeof message, "the subscriber fell behind by more than %" PRId64 " bytes",
             limit);
    weir_error reason = reason_of("54000", message,
                                  "read faster or select less, and subscribe again; the limit is "
                                  "the server's --max-backlog");
    service->counters.cut_subscribers++;
    dismiss_and_log(connection, &reason);
}

static bool is_subscribing(const Connection *connection)
{
    return connection->awaited == AWAITS_ROWS ||
           (connection->awaited == AWAITS_TURN && link_is_listed(&connection->in_subscribers));
}

/* Subscriptions end last, so that they see all that was committed. */
void supervision_drain(Service *service)
{
    weir_error reason = reason_of("57P01", "the server is shutting down", "");
    bool is_any_busy = false;
    for (Link *link = service->all.next; link->item != NULL; link = link->next) {
        Connection *connection = link->item;
        if (connection->is_finished || is_subscribing(connection)) {
            continue;
        }
        if (connection->awaited == AWAITS_INPUT &&
            (connection->session == NULL || connection->protocol->is_idle(connection->state))) {
            connection_dismiss(connection, &reason);
        } else {
            is_any_busy = true;
        }
    }
    for (Link *link = service->all.next; link->item != NULL && !is_any_busy; link = link->next) {
        Connection *connection = link->item;
        if (connection->awaited == AWAITS_ROWS) {
            connection_dismiss(connection, &reason);
        }
    }
}
