#include "server/pg/extended.h"

#include "server/pg/portals.h"
#include "server/pg/rows.h"
#include "server/pg/run.h"

#define NO_FORMATS ((weir_string){"", 0})

/* A count, and then so many items. */
static weir_string read_list(Fields *fields, size_t item_bytes)
{
    return fields_bytes(fields, fields_uint16(fields) * item_bytes);
}

static Prepared *find_statement(Client *client, const char *name)
{
    Prepared *prepared = directory_find(&client->statements, name);
    if (prepared == NULL) {
        client_refuse(client, PG_UNDEFINED_STATEMENT, "",
                      "prepared statement \"%s\" does not exist", excerpt_of_name(name).text);
    }
    return prepared;
}

static bool refuse_portal(Client *client, const char *name)
{
    return client_refuse(client, PG_UNDEFINED_PORTAL, "a portal ends with its transaction",
                         "portal \"%s\" does not exist", excerpt_of_name(name).text);
}

/* ---- Parse ---------------------------------------------------------------------------------- */

bool extended_parse(Client *client, Fields *fields)
{
    const char *name = fields_text(fields);
    const char *sql = fields_text(fields);
    weir_string declared = read_list(fields, TYPE_BYTES);
    if (!fields_are_done(fields)) {
        return client_report_malformed(client, "Parse");
    }
    Prepared *prepared = prepared_open(client, name, (weir_string){sql, strlen(sql)}, declared);
    if (prepared == NULL) {
        return false;
    }

    /* A statement that is to be kept shows its mistakes now. The unnamed one is about to run. */
    if (*name != '\0' && !prepared_describe(client, prepared)) {
        prepared_close(client, prepared);
        return false;
    }
    message_put(client->output, '1', NULL, 0);
    return true;
}

/* ---- Bind ----------------------------------------------------------------------------------- */

typedef struct Bind {
    const char *portal;
    const char *statement;
    weir_string formats;
    size_t count;
    Fields values;
    weir_string result_formats;
} Bind;

static bool read_bind(Client *client, Fields *fields, Bind *bind)
{
    bind->portal = fields_text(fields);
    bind->statement = fields_text(fields);
    bind->formats = read_list(fields, FORMAT_BYTES);
    bind->count = fields_uint16(fields);
    bind->values = *fields;
    for (size_t i = 0; i < bind->count && !fields->failed; i++) {
        fields_value(fields);
    }
    bind->result_formats = read_list(fields, FORMAT_BYTES);
    if (!fields_are_done(fields)) {
        return client_report_malformed(client, "Bind");
    }
    if (!formats_fit(bind->formats, bind->count)) {
        return client_refuse(client, PG_PROTOCOL_VIOLATION, "",
                             "the Bind message has %zu formats for %zu parameters",
                             bind->formats.length / FORMAT_BYTES, bind->count);
    }
    return (formats_are_valid(bind->formats) && formats_are_valid(bind->result_formats)) ||
           client_refuse(client, SQLSTATE_INVALID_PARAMETER, "",
                         "a format must be 0 for text or 1 for binary");
}

/* A binary value cannot be read without its type. */
static bool find_missing_types(Client *client, Prepared *prepared, const Bind *bind)
{
    Fields values = bind->values;
    for (size_t i = 0; prepared->types == NULL && bind->formats.length > 0 && i < bind->count;
         i++) {
        if (fields_value(&values).bytes != NULL && format_is_binary(bind->formats, i) &&
            prepared_type(prepared, i) == 0) {
            return prepared_describe(client, prepared);
        }
    }
    return true;
}

static weir_status bind_value(const Portal *portal, size_t index, weir_string value, bool is_binary)
{
    if (value.bytes == NULL) {
        return weir_bind_null(portal->statement, index + 1);
    }
    if (!is_binary) {
        return weir_bind_text(portal->statement, index + 1, value.bytes, value.length);
    }
    uint32_t type = prepared_type(portal->source, index);
    return weir_bind_binary(portal->statement, index + 1, type, value.bytes, value.length);
}

bool extended_bind(Client *client, Fields *fields)
{
    Bind bind;
    Prepared *source =
        read_bind(client, fields, &bind) ? find_statement(client, bind.statement) : NULL;
    if (source == NULL) {
        return false;
    }
    if (bind.count != source->parameter_count) {
        return client_refuse(client, PG_PROTOCOL_VIOLATION, "",
                             "the Bind message has %zu parameters, but the statement needs %zu",
                             bind.count, source->parameter_count);
    }
    Portal *portal = find_missing_types(client, source, &bind)
                         ? portal_open(client, bind.portal, source, bind.result_formats)
                         : NULL;
    if (portal == NULL) {
        return false;
    }

    /* A client may declare more parameters than its statement uses. */
    size_t used_count = portal->statement != NULL ? weir_parameter_count(portal->statement) : 0;
    for (size_t i = 0; i < used_count; i++) {
        weir_string value = fields_value(&bind.values);
        if (bind_value(portal, i, value, format_is_binary(bind.formats, i)) != WEIR_OK) {
            client_report_engine(client, source->sql);
            portal_close(client, portal);
            return false;
        }
    }
    message_put(client->output, '2', NULL, 0);
    return true;
}

/* ---- Describe ------------------------------------------------------------------------------- */

static bool send_columns(Client *client, Prepared *source, const weir_statement *statement,
                         weir_string formats)
{
    bool has_rows = statement != NULL && strcmp(weir_statement_command(statement), "COPY") != 0;
    const weir_result *result = has_rows ? weir_statement_result(statement) : NULL;
    if (!rows_check_formats(client, result, formats)) {
        return false;
    }
    source->shape = rows_shape(result);
    rows_describe(client, result, formats);
    return true;
}

static bool describe_statement(Client *client, const char *name)
{
    Prepared *prepared = find_statement(client, name);
    if (prepared == NULL || !prepared_describe(client, prepared)) {
        return false;
    }
    size_t start = message_begin(client->output, 't');
    message_add_uint16(client->output, (uint16_t)prepared->parameter_count);
    for (size_t i = 0; i < prepared->parameter_count; i++) {
        message_add_uint32(client->output, prepared->types[i]);
    }
    message_end(client->output, start);
    return send_columns(client, prepared, prepared->spare, NO_FORMATS);
}

/* A cursor that DECLARE made is a portal too. Its columns are those of a FETCH from it. */
static bool describe_cursor(Client *client, const char *name)
{
    Buffer sql;
    buffer_init(&sql, client->memory);
    buffer_append_text(&sql, "FETCH 0 FROM \"");
    for (const char *next = name; *next != '\0'; next++) {
        buffer_append(&sql, *next == '"' ? "\"\"" : next, *next == '"' ? 2 : 1);
    }
    buffer_append_byte(&sql, '"');

    size_t offset = 0;
    weir_statement *fetch = NULL;
    bool is_found = !sql.failed || client_report_memory(client);
    if (is_found &&
        (weir_session_prepare(client->session, sql.bytes, sql.length, &offset, &fetch) != WEIR_OK ||
         weir_describe(fetch) != WEIR_OK)) {
        is_found = client_report_engine(client, NO_SQL);
    }
    if (is_found) {
        rows_describe(client, weir_statement_result(fetch), NO_FORMATS);
    }
    weir_finalize(fetch);
    buffer_release(&sql);
    return is_found;
}

static bool is_about_to_run(const Client *client, const Portal *portal)
{
    Fields execute;
    if (!client_peek(client, 'E', &execute)) {
        return false;
    }
    bool is_named = strcmp(fields_text(&execute), portal->name) == 0;
    fields_uint32(&execute);
    return is_named && fields_are_done(&execute);
}

static bool describe_portal(Client *client, const char *name)
{
    Portal *portal = directory_find(&client->portals, name);
    if (portal == NULL) {
        return *name != '\0' ? describe_cursor(client, name) : refuse_portal(client, name);
    }
    if (portal->statement != NULL && portal->state == PORTAL_NEW) {
        /* Running finds the columns anyway, which saves planning each query twice. */
        if (is_about_to_run(client, portal)) {
            portal->owes_description = true;
            return true;
        }
        portal->source->is_described = true;
        if (weir_describe(portal->statement) != WEIR_OK) {
            return client_report_engine(client, portal->source->sql);
        }
    }
    return send_columns(client, portal->source, portal->statement, portal->formats);
}

/* Reads a Describe or a Close. */
static bool read_target(Client *client, Fields *fields, const char *message, bool *is_portal,
                        const char **name)
{
    char kind = fields_byte(fields);
    *is_portal = kind == 'P';
    *name = fields_text(fields);
    if (!fields_are_done(fields)) {
        return client_report_malformed(client, message);
    }
    return kind == 'P' || kind == 'S' ||
           client_refuse(client, PG_PROTOCOL_VIOLATION, "",
                         "a %s message must be for a statement (S) or a portal (P)", message);
}

bool extended_describe(Client *client, Fields *fields)
{
    bool is_portal = false;
    const char *name = NULL;
    return read_target(client, fields, "Describe", &is_portal, &name) &&
           (is_portal ? describe_portal(client, name) : describe_statement(client, name));
}

/* ---- Execute, Close and Sync ---------------------------------------------------------------- */

bool extended_execute(Client *client, Fields *fields)
{
    const char *name = fields_text(fields);
    uint32_t row_limit = fields_uint32(fields);
    if (!fields_are_done(fields)) {
        return client_report_malformed(client, "Execute");
    }
    Portal *portal = directory_find(&client->portals, name);
    if (portal == NULL) {
        return refuse_portal(client, name);
    }
    if (portal->statement == NULL) {
        message_put(client->output, 'I', NULL, 0);
        return true;
    }
    Run run = {portal, portal->source->sql, row_limit <= INT32_MAX ? row_limit : 0,
               .is_last = client_peek(client, 'S', NULL)};
    return run_begin(client, run);
}

bool extended_close(Client *client, Fields *fields)
{
    bool is_portal = false;
    const char *name = NULL;
    if (!read_target(client, fields, "Close", &is_portal, &name)) {
        return false;
    }
    if (is_portal) {
        portal_close(client, directory_find(&client->portals, name));
    } else {
        prepared_close(client, directory_find(&client->statements, name));
    }
    message_put(client->output, '3', NULL, 0);
    return true;
}

bool extended_sync(Client *client, Fields *fields)
{
    if (!fields_are_done(fields)) {
        client_report_malformed(client, "Sync");
        run_abandon(client);
    }
    run_end_request(client);
    return true;
}
