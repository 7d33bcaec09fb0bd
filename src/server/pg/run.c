#include "server/pg/run.h"

#include "server/pg/portals.h"
#include "server/pg/rows.h"
#include "server/pg/variables.h"

enum {
    MAX_DIGITS = 20,
};

/* The commands whose tag ends in a count of rows. */
static const char *const COUNTED[] = {"SELECT", "INSERT", "UPDATE", "DELETE",
                                      "COPY",   "FETCH",  "MOVE"};

static bool is_command(const Portal *portal, const char *command)
{
    return strcmp(weir_statement_command(portal->statement), command) == 0;
}

static bool is_counted(const char *command)
{
    for (size_t i = 0; i < sizeof COUNTED / sizeof *COUNTED; i++) {
        if (strcmp(command, COUNTED[i]) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_in_failed_transaction(const Client *client)
{
    return weir_session_transaction(client->session) == WEIR_IN_FAILED_TRANSACTION;
}

/* ---- The end of a run ----------------------------------------------------------------------- */

static void end(Client *client)
{
    if (client->run.has_alarm) {
        connection_set_alarm(client->connection, 0);
    }
    client->run = (Run){0};
    client->phase = PHASE_READY;
}

static void append_count(Buffer *output, uint64_t count)
{
    char text[MAX_DIGITS + 1];
    char *first = text + sizeof text;
    do {
        *--first = (char)('0' + count % 10);
        count /= 10;
    } while (count > 0);
    *--first = ' ';
    buffer_append(output, first, (size_t)(text + sizeof text - first));
}

static void send_tag(Client *client, const char *command, uint64_t count)
{
    Buffer *output = client->output;
    size_t start = message_begin(output, 'C');
    buffer_append_text(output, command);
    if (strcmp(command, "INSERT") == 0) {
        append_count(output, 0); /* once the number of the new row */
    }
    if (is_counted(command)) {
        append_count(output, count);
    }
    buffer_append_byte(output, '\0');
    message_end(output, start);
}

/* What a command does to the portals and statements that the engine does not know by name. */
static void apply_to_names(Client *client, const Portal *portal)
{
    bool discards = is_command(portal, "DISCARD ALL");
    if (discards || is_command(portal, "COMMIT") || is_command(portal, "ROLLBACK") ||
        is_command(portal, "CLOSE CURSOR ALL")) {
        portal_close_all(client, portal);
    }
    if (discards || is_command(portal, "DEALLOCATE ALL")) {
        prepared_close_all(client);
    }
}

static bool complete(Client *client)
{
    Run *run = &client->run;
    Portal *portal = run->portal;
    portal->state = PORTAL_DONE;
    if (run->copy.direction == WEIR_COPY_TO_STDOUT) {
        rows_end_copy(client);
    }
    const char *command = weir_statement_command(portal->statement);
    uint64_t count = strcmp(command, "SELECT") == 0 ? run->sent_count
                                                    : weir_statement_row_count(portal->statement);
    if (!is_counted(command)) {
        apply_to_names(client, portal);
    }

    /* A simple query's last tag says that it has committed. */
    if (client->is_simple && run->is_last && !client_end_batch(client)) {
        return false;
    }
    send_tag(client, command, count);
    end(client);
    return true;
}

static void suspend(Client *client)
{
    message_put(client->output, 's', NULL, 0);
    end(client);
}

void run_abandon(Client *client)
{
    Portal *portal = client->run.portal;
    end(client);
    weir_session_fail(client->session);
    portal_close(client, portal);
}

void run_end_request(Client *client)
{
    client_end_batch(client);
    weir_transaction_state state = weir_session_transaction(client->session);
    if (state == WEIR_NO_TRANSACTION) {
        portal_close_all(client, NULL);
    }
    variables_refresh(client);
    static const char STATUSES[] = {
        [WEIR_NO_TRANSACTION] = 'I',
        [WEIR_IN_TRANSACTION] = 'T',
        [WEIR_IN_FAILED_TRANSACTION] = 'E',
    };
    message_put(client->output, 'Z', &STATUSES[state], 1);
    client->phase = PHASE_READY;
}

/* ---- Its beginning -------------------------------------------------------------------------- */

/* Sends the columns if they are owed, and else holds them against those that the client knows. */
static bool settle_columns(Client *client, Portal *portal, const weir_result *result)
{
    if (portal->source == NULL) {
        if (result != NULL) {
            rows_describe(client, result, portal->formats);
        }
        return true;
    }
    uint64_t *known = &portal->source->shape;
    uint64_t shape = rows_shape(result);
    bool must_match = !portal->owes_description || !formats_fit(portal->formats, 0);
    if (must_match && *known != 0 && *known != shape) {
        return client_refuse(client, SQLSTATE_NOT_SUPPORTED, "prepare the statement again",
                             PG_SHAPE_CHANGED);
    }
    if (!rows_check_formats(client, result, portal->formats)) {
        return false;
    }
    if (portal->owes_description) {
        *known = shape;
        rows_describe(client, result, portal->formats);
    }
    return true;
}

/* Follows the first step that was not held up. */
static bool start(Client *client, weir_status status)
{
    Run *run = &client->run;
    Portal *portal = run->portal;
    portal->state = PORTAL_STARTED;
    run->copy = weir_statement_copy(portal->statement);
    bool is_copy = run->copy.direction != WEIR_NO_COPY;
    if (!settle_columns(client, portal,
                        is_copy ? NULL : weir_statement_result(portal->statement))) {
        return false;
    }
    if (is_copy) {
        run->row_limit = 0;
        rows_begin_copy(client);
    }

    /* Only rows are left to send, so other writers need not wait while this client reads them. */
    bool has_only_rows = (status == WEIR_ROWS || status == WEIR_WAIT) && run->is_last;
    if (has_only_rows && weir_session_is_writer(client->session) && !is_command(portal, "FETCH")) {
        return client_end_batch(client);
    }
    return true;
}

/* The statement that the portal's DEALLOCATE names, if a Parse message made it. */
static Prepared *find_deallocated(const Client *client, const Portal *portal)
{
    const char *name = weir_statement_name(portal->statement);
    if (name == NULL || is_in_failed_transaction(client)) {
        return NULL;
    }
    return directory_find(&client->statements, name);
}

/* A portal that has given all its rows has none more, and no other may run twice. */
static bool repeat(Client *client, const Portal *portal)
{
    if (weir_statement_result(portal->statement) == NULL || is_command(portal, "COPY")) {
        return client_refuse(client, SQLSTATE_WRONG_STATE, "bind the statement again",
                             "portal \"%s\" has already run", excerpt_of_name(portal->name).text);
    }
    send_tag(client, weir_statement_command(portal->statement), 0);
    end(client);
    return true;
}

bool run_begin(Client *client, Run run)
{
    client->run = run;
    client->phase = PHASE_RUNNING;
    Portal *portal = run.portal;
    if (portal->state != PORTAL_NEW && is_in_failed_transaction(client)) {
        return client_refuse(client, SQLSTATE_FAILED_TRANSACTION, "ROLLBACK ends it",
                             "the transaction has failed, so its portals give no more rows");
    }
    if (portal->state == PORTAL_DONE) {
        return repeat(client, portal);
    }
    variables_refresh(client);
    client_begin_batch(client);
    Prepared *deallocated = find_deallocated(client, portal);
    if (deallocated != NULL) {
        prepared_close(client, deallocated);
        return settle_columns(client, portal, NULL) && complete(client);
    }
    if (client->variables.timeout_ms > 0) {
        client->run.has_alarm = true;
        connection_set_alarm(client->connection, client->variables.timeout_ms);
    }
    return true;
}

/* ---- Steps ---------------------------------------------------------------------------------- */

static bool step(Client *client, bool *must_wait)
{
    Run *run = &client->run;
    Portal *portal = run->portal;
    portal->rows = NULL;
    portal->next_row = 0;
    weir_rows *rows = NULL;
    weir_status status = connection_step(client->connection, portal->statement, &rows);
    if (status == WEIR_ERROR) {
        return client_report(client, connection_error(client->connection), run->sql);
    }
    if (status == WEIR_WAIT && connection_is_held(client->connection)) {
        *must_wait = true;
        return true;
    }
    if (portal->state == PORTAL_NEW && !start(client, status)) {
        return false;
    }
    if (status == WEIR_DONE) {
        return complete(client);
    }
    if (status == WEIR_ROWS) {
        portal->rows = rows;
    } else if (status == WEIR_INPUT) {
        client->phase = PHASE_COPYING_IN;
    } else if (run->row_limit > 0 && run->sent_count > 0) {
        /* The rest of the page may never come. An empty page would look like the last one. */
        suspend(client);
    } else {
        *must_wait = true;
    }
    return true;
}

bool run_advance(Client *client, bool *must_wait)
{
    Run *run = &client->run;
    if (run->portal->rows == NULL || run->is_canceled) {
        return step(client, must_wait);
    }
    if (!rows_send(client)) {
        return false;
    }
    if (run->row_limit > 0 && run->sent_count == run->row_limit) {
        suspend(client);
    }
    return true;
}

void run_cancel(Client *client, const char *message)
{
    if (client->phase == PHASE_RUNNING || client->phase == PHASE_COPYING_IN) {
        client->phase = PHASE_RUNNING;
        client->run.is_canceled = true;
        connection_cancel(client->connection, message);
    }
}

bool run_take_copy_message(Client *client, char type, Fields *fields)
{
    weir_statement *statement = client->run.portal->statement;
    weir_string data = fields_rest(fields);
    switch (type) {
    case 'd':
        return weir_copy_write(statement, data.bytes, data.length) == WEIR_OK ||
               client_report_engine(client, NO_SQL);
    case 'c':
        client->phase = PHASE_RUNNING;
        return weir_copy_end(statement) == WEIR_OK || client_report_engine(client, NO_SQL);
    case 'f':
        return client_refuse(client, SQLSTATE_CANCELED, "", "COPY from stdin failed: %s",
                             excerpt_of(data.bytes, strnlen(data.bytes, data.length)).text);
    case 'H':
    case 'S':
        /* A driver sends these before it can know that the statement is a COPY. */
        return true;
    default:
        return client_refuse(client, PG_PROTOCOL_VIOLATION, "end it with CopyDone or CopyFail",
                             "a message of type '%c' came during COPY FROM STDIN", type);
    }
}
