#include "connect/postgres/connection.h"

#include <poll.h>
#include <stdio.h>

enum {
    TURN_MS = 1000,
    OLDEST_VERSION = 130000,
};

static const char SESSION_SETTINGS[] =
    "SET DateStyle = 'ISO, YMD'; SET TimeZone = 'UTC'; SET IntervalStyle = 'postgres'; "
    "SET extra_float_digits = 3; SET bytea_output = 'hex'; SET row_security = off; "
    "SET standard_conforming_strings = on; SET statement_timeout = 0; "
    "SET idle_in_transaction_session_timeout = 0; SET default_transaction_isolation = 'read "
    "committed'";

void pg_append_name(Buffer *sql, const char *name)
{
    buffer_append_byte(sql, '"');
    for (; *name != '\0'; name++) {
        buffer_append(sql, *name == '"' ? "\"\"" : name, 1 + (*name == '"'));
    }
    buffer_append_byte(sql, '"');
}

static bool fail(PgConnection *connection, Error *error)
{
    return link_has_failed(connection->link, libpq.complaint(connection->handle), error);
}

static bool wait_for(PgConnection *connection, int events, int64_t timeout_ms, Error *error)
{
    Link *link = connection->link;
    link_wait(link, libpq.socket(connection->handle), events, timeout_ms);
    if (link_is_stopping(link) ||
        (connection->end_ms != 0 && steady_clock_ms() > connection->end_ms)) {
        return link_has_failed(link, "it does not answer", error);
    }
    return connection->tend == NULL || connection->tend(connection->context, error);
}

bool pg_await_input(PgConnection *connection, int64_t timeout_ms, Error *error)
{
    return wait_for(connection, POLLIN, timeout_ms, error) &&
           (libpq.consume_input(connection->handle) != 0 || fail(connection, error));
}

static bool flush(PgConnection *connection, Error *error)
{
    int outcome;
    while ((outcome = libpq.flush(connection->handle)) > 0) {
        if (!wait_for(connection, POLLIN | POLLOUT, TURN_MS, error) ||
            libpq.consume_input(connection->handle) == 0) {
            return fail(connection, error);
        }
    }
    return outcome == 0 || fail(connection, error);
}

/* ---- Connecting ----------------------------------------------------------------------------- */

static void drop_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

/* libpq's words start by naming the server again, and may go on with advice. */
static bool refuse_connection(PgConnection *connection, Error *error)
{
    char cause[320];
    const char *words = libpq.complaint(connection->handle);
    for (const char *lead; (lead = strstr(words, " failed: ")) != NULL;) {
        words = lead + strlen(" failed: ");
    }
    words += strncmp(words, "FATAL:", strlen("FATAL:")) == 0 ? strlen("FATAL:") : 0;
    snprintf(cause, sizeof cause, "%.*s", (int)strcspn(words, "\n"), words);
    bool is_about_login = libpq.needs_password(connection->handle) != 0 ||
                          strstr(cause, "authentication") != NULL ||
                          strstr(cause, "password") != NULL || strstr(cause, "role") != NULL;
    if (strstr(cause, "invalid response to") != NULL) {
        error_set(error, SQLSTATE_CANNOT_CONNECT,
                  "cannot connect to %.150s: something else answers at that port",
                  connection->link->endpoint.shown);
        return error_hint(error, "name the port that psql would use");
    }
    return is_about_login ? link_refused_login(connection->link, cause, error)
                          : link_cannot_connect(connection->link, cause, error);
}

static bool dial(PgConnection *connection, Error *error)
{
    Link *link = connection->link;
    int64_t end_ms = steady_clock_ms() + CONNECT_TIMEOUT_MS;
    PostgresPollingStatusType state = libpq.status(connection->handle) == CONNECTION_BAD
                                          ? PGRES_POLLING_FAILED
                                          : PGRES_POLLING_WRITING;
    while (state != PGRES_POLLING_OK && state != PGRES_POLLING_FAILED) {
        if (link_is_stopping(link) || steady_clock_ms() >= end_ms) {
            return link_cannot_connect(link, "it does not answer", error);
        }
        if (link_wait(link, libpq.socket(connection->handle),
                      state == PGRES_POLLING_READING ? POLLIN : POLLOUT,
                      end_ms - steady_clock_ms()) != 0) {
            state = libpq.poll_connection(connection->handle);
        }
    }
    return state == PGRES_POLLING_OK || refuse_connection(connection, error);
}

bool pg_connect(PgConnection *connection, const PgLogin *login, PgPurpose purpose, Error *error)
{
    const char *const own[][2] = {
        {"fallback_application_name", "weir"},
        {"client_encoding", "UTF8"},
        {"keepalives_idle", "20"},
        {"keepalives_interval", "10"},
        {"keepalives_count", "3"},
        {"replication", purpose == PG_FOR_REPLICATION ? "database" : ""},
    };
    PgLogin words = *login;
    for (size_t i = 0; i < sizeof own / sizeof *own; i++) {
        words.keywords[words.count] = own[i][0];
        words.values[words.count++] = own[i][1];
    }
    connection->handle =
        libpq_load(error) ? libpq.start_connecting(words.keywords, words.values, 0) : NULL;
    if (connection->handle == NULL) {
        return false;
    }
    libpq.set_notice_processor(connection->handle, drop_notice, NULL);
    if (!dial(connection, error)) {
        return false;
    }
    libpq.set_nonblocking(connection->handle, 1);
    if (purpose != PG_FOR_WEIR && libpq.server_version(connection->handle) < OLDEST_VERSION) {
        return error_set(error, SQLSTATE_NOT_SUPPORTED, "%.200s is older than PostgreSQL 13",
                         connection->link->endpoint.shown);
    }
    return purpose == PG_FOR_WEIR || pg_run(connection, error, "%s", SESSION_SETTINGS);
}

void pg_close(PgConnection *connection)
{
    if (connection->handle != NULL) {
        libpq.finish(connection->handle);
    }
    connection->handle = NULL;
}

/* ---- Statements ----------------------------------------------------------------------------- */

static bool take_failure(PgConnection *connection, const PGresult *result, Error *error)
{
    const char *code = libpq.error_field(result, PG_DIAG_SQLSTATE);
    const char *message = libpq.error_field(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *hint = libpq.error_field(result, PG_DIAG_MESSAGE_HINT);
    if (code == NULL || message == NULL || strlen(code) != strlen(SQLSTATE_IO_ERROR)) {
        return fail(connection, error);
    }
    error_set(error, code, "%.150s says: %.340s", connection->link->endpoint.shown, message);
    return hint != NULL && error_hint(error, "%s", hint);
}

static PGresult *take_results(PgConnection *connection, Error *error)
{
    PGresult *kept = NULL;
    for (bool is_well = true;;) {
        if (libpq.is_busy(connection->handle) != 0) {
            if (pg_await_input(connection, TURN_MS, error)) {
                continue;
            }
            libpq.clear(kept);
            return NULL;
        }
        PGresult *result = libpq.next_result(connection->handle);
        if (result == NULL) {
            return is_well ? kept : NULL;
        }
        ExecStatusType status = libpq.result_status(result);
        libpq.clear(kept);
        kept = result;
        if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH) {
            return result;
        }
        if (!is_well || status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE) {
            is_well = is_well && take_failure(connection, result, error);
            libpq.clear(result);
            kept = NULL;
        }
    }
}

PGresult *pg_query(PgConnection *connection, const char *sql, const char *const *parameters,
                   Error *error)
{
    int count = 0;
    while (parameters != NULL && parameters[count] != NULL) {
        count++;
    }
    if (sql == NULL) {
        return NULL;
    }
    int is_sent = count == 0 ? libpq.send(connection->handle, sql)
                             : libpq.send_with(connection->handle, sql, count, NULL, parameters,
                                               NULL, NULL, 0);
    return (is_sent != 0 || fail(connection, error)) && flush(connection, error)
               ? take_results(connection, error)
               : NULL;
}

bool pg_run(PgConnection *connection, Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *sql = memory_allocate(&connection->link->memory, (size_t)length + 1);
    if (sql != NULL) {
        va_start(arguments, format);
        vsnprintf(sql, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    PGresult *result = pg_query(connection, sql, NULL, error);
    memory_free(sql);
    libpq.clear(result);
    return result != NULL;
}

/* ---- COPY ----------------------------------------------------------------------------------- */

static bool finish_copy(PgConnection *connection, Error *error)
{
    PGresult *result = take_results(connection, error);
    libpq.clear(result);
    return result != NULL || fail(connection, error);
}

PgCopying pg_copy_read(PgConnection *connection, char **bytes, size_t *length, Error *error)
{
    int count = libpq.copy_read(connection->handle, bytes, 1);
    if (count >= 0) {
        *length = (size_t)count;
        return count > 0 ? PG_COPY_DATA : PG_COPY_DRY;
    }
    return (count == -1 || fail(connection, error)) && finish_copy(connection, error)
               ? PG_COPY_DONE
               : PG_COPY_FAILED;
}

bool pg_copy_write(PgConnection *connection, const char *bytes, size_t length, Error *error)
{
    return (libpq.copy_write(connection->handle, bytes, (int)length) > 0 ||
            fail(connection, error)) &&
           flush(connection, error);
}

bool pg_copy_end(PgConnection *connection, Error *error)
{
    return (libpq.copy_end(connection->handle, NULL) > 0 || fail(connection, error)) &&
           flush(connection, error) && finish_copy(connection, error);
}
