#include "server/pg/simple.h"

#include "server/pg/portals.h"
#include "server/pg/run.h"

enum {
    KEPT_QUERY_BYTES = 16384,
};

static weir_string query_of(const Client *client)
{
    return (weir_string){client->query.bytes, client->query.length};
}

/* `*statement` is NULL if there are no more. */
static bool prepare_next(Client *client, size_t *offset, weir_statement **statement)
{
    weir_string sql = query_of(client);
    *statement = NULL;
    return !sql_goes_on(sql, *offset) ||
           weir_session_prepare(client->session, sql.bytes, sql.length, offset, statement) ==
               WEIR_OK ||
           client_report_engine(client, sql);
}

/*
 * Parses the statements after the first and drops them, so that a mistake in any stops all, and a
 * long script holds only one at a time. Cuts the query after its last statement.
 */
static bool check_rest(Client *client)
{
    size_t offset = client->query_offset;
    for (;;) {
        size_t end = offset;
        weir_statement *statement = NULL;
        if (!prepare_next(client, &offset, &statement)) {
            return false;
        }
        if (statement == NULL) {
            client->query.length = end;
            return true;
        }
        weir_finalize(statement);
    }
}

static bool begin_statement(Client *client)
{
    Run run = {&client->query_portal, query_of(client),
               .is_last = client->query_offset == client->query.length};
    return run_begin(client, run);
}

bool simple_take_query(Client *client, Fields *fields)
{
    const char *sql = fields_text(fields);
    if (!fields_are_done(fields)) {
        return client_report_malformed(client, "Query");
    }
    portal_close(client, directory_find(&client->portals, ""));
    prepared_close(client, directory_find(&client->statements, ""));
    buffer_append_text(&client->query, sql);
    if (client->query.failed) {
        return client_report_memory(client);
    }
    if (!prepare_next(client, &client->query_offset, &client->query_portal.statement)) {
        return false;
    }
    if (client->query_portal.statement == NULL) {
        message_put(client->output, 'I', NULL, 0);
        simple_end(client);
        return true;
    }
    return check_rest(client) && begin_statement(client);
}

bool simple_go_on(Client *client)
{
    portal_close(client, &client->query_portal);
    if (!prepare_next(client, &client->query_offset, &client->query_portal.statement)) {
        return false;
    }
    if (client->query_portal.statement == NULL) {
        simple_end(client);
        return true;
    }
    return begin_statement(client);
}

void simple_end(Client *client)
{
    portal_close(client, &client->query_portal);
    if (client->query.capacity > KEPT_QUERY_BYTES) {
        buffer_release(&client->query);
    }
    buffer_clear(&client->query);
    client->query_offset = 0;
    client->is_simple = false;
    run_end_request(client);
}
