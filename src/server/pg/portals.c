#include "server/pg/portals.h"

#include <ctype.h>

enum {
    UNKNOWN_TYPE = 705,
};

/* Copies bytes to the room that follows a struct, with a NUL after them. */
static const char *place_bytes(char **room, const char *bytes, size_t length)
{
    char *copy = memcpy(*room, bytes, length);
    copy[length] = '\0';
    *room += length + 1;
    return copy;
}

bool sql_goes_on(weir_string sql, size_t offset)
{
    while (offset < sql.length &&
           (sql.bytes[offset] == ';' || isspace((unsigned char)sql.bytes[offset]))) {
        offset++;
    }
    return offset < sql.length;
}

static bool check_name(Client *client, const char *name)
{
    return strlen(name) <= MAX_NAME_BYTES ||
           client_refuse(client, PG_NAME_TOO_LONG, "",
                         "the name of a statement or a portal has at most %d bytes",
                         MAX_NAME_BYTES);
}

/* ---- Prepared statements -------------------------------------------------------------------- */

uint32_t prepared_type(const Prepared *prepared, size_t parameter)
{
    if (prepared->types != NULL) {
        return prepared->types[parameter];
    }
    if (parameter >= prepared->declared_count) {
        return 0;
    }
    Fields fields = fields_of(prepared->declared + parameter * TYPE_BYTES, TYPE_BYTES);
    uint32_t type = fields_uint32(&fields);
    return type == UNKNOWN_TYPE ? 0 : type;
}

static bool check_is_alone(Client *client, weir_string sql, size_t offset)
{
    weir_statement *second = NULL;
    if (sql_goes_on(sql, offset) &&
        weir_session_prepare(client->session, sql.bytes, sql.length, &offset, &second) != WEIR_OK) {
        return client_report_engine(client, sql);
    }
    weir_finalize(second);
    return second == NULL ||
           client_refuse(client, SQLSTATE_SYNTAX_ERROR, "send them one by one, or as a plain query",
                         "cannot insert multiple commands into a prepared statement");
}

/* Gives it a spare, unless it is empty. */
static bool ensure_spare(Client *client, Prepared *prepared)
{
    if (prepared->spare != NULL || prepared->is_empty) {
        return true;
    }
    weir_string sql = prepared->sql;
    size_t offset = 0;
    weir_statement *statement = NULL;
    if (weir_session_prepare(client->session, sql.bytes, sql.length, &offset, &statement) !=
        WEIR_OK) {
        return client_report_engine(client, sql);
    }
    bool is_valid = check_is_alone(client, sql, offset);
    size_t count = statement != NULL ? weir_parameter_count(statement) : 0;
    for (size_t i = 0; is_valid && i < count; i++) {
        uint32_t type = prepared_type(prepared, i);
        is_valid = type == 0 || weir_declare_parameter(statement, i + 1, type) == WEIR_OK ||
                   client_report_engine(client, sql);
    }
    if (!is_valid) {
        weir_finalize(statement);
        return false;
    }
    prepared->spare = statement;
    prepared->is_empty = statement == NULL;
    prepared->parameter_count = count > prepared->declared_count ? count : prepared->declared_count;
    return true;
}

static void release(Prepared *prepared)
{
    if (--prepared->holders == 0) {
        weir_finalize(prepared->spare);
        memory_free(prepared->types);
        memory_free(prepared);
    }
}

static bool is_same(const Prepared *prepared, weir_string sql, weir_string declared)
{
    return prepared->sql.length == sql.length &&
           prepared->declared_count * TYPE_BYTES == declared.length &&
           memcmp(prepared->sql.bytes, sql.bytes, sql.length) == 0 &&
           memcmp(prepared->declared, declared.bytes, declared.length) == 0;
}

static bool check_room(Client *client, const char *name, weir_string sql)
{
    if (directory_find(&client->statements, name) != NULL) {
        return client_refuse(client, PG_DUPLICATE_STATEMENT, "",
                             "prepared statement \"%s\" already exists",
                             excerpt_of_name(name).text);
    }
    size_t count = client->statements.count - (directory_find(&client->statements, "") != NULL);
    if (count == MAX_STATEMENTS || client->statement_bytes + sql.length > MAX_STATEMENT_BYTES) {
        return client_refuse(
            client, SQLSTATE_LIMIT_EXCEEDED, "DEALLOCATE those that it is done with",
            "a connection may keep at most %d prepared statements, of %d MB in all", MAX_STATEMENTS,
            MAX_STATEMENT_BYTES >> 20);
    }
    return check_name(client, name);
}

static size_t counted_bytes(const Prepared *prepared)
{
    return *prepared->name != '\0' ? prepared->sql.length : 0;
}

static Prepared *create(Client *client, const char *name, weir_string sql, weir_string declared)
{
    size_t name_length = strlen(name);
    Prepared *prepared = memory_allocate(client->memory, sizeof *prepared + name_length +
                                                             sql.length + declared.length + 3);
    if (prepared == NULL) {
        client_report_memory(client);
        return NULL;
    }
    char *room = (char *)(prepared + 1);
    *prepared = (Prepared){.holders = 1, .declared_count = declared.length / TYPE_BYTES};
    prepared->name = place_bytes(&room, name, name_length);
    prepared->sql = (weir_string){place_bytes(&room, sql.bytes, sql.length), sql.length};
    prepared->declared = place_bytes(&room, declared.bytes, declared.length);
    if (!ensure_spare(client, prepared) ||
        !(directory_add(&client->statements, client->memory, prepared->name, prepared) ||
          client_report_memory(client))) {
        release(prepared);
        return NULL;
    }
    client->statement_bytes += counted_bytes(prepared);
    return prepared;
}

Prepared *prepared_open(Client *client, const char *name, weir_string sql, weir_string declared)
{
    if (*name != '\0') {
        return check_room(client, name, sql) ? create(client, name, sql, declared) : NULL;
    }

    /* Drivers send the same text again and again, and it need be parsed only once. */
    Prepared *unnamed = directory_find(&client->statements, "");
    if (unnamed != NULL && !unnamed->is_described && is_same(unnamed, sql, declared)) {
        unnamed->shape = 0;
        return unnamed;
    }
    prepared_close(client, unnamed);
    return create(client, name, sql, declared);
}

void prepared_close(Client *client, Prepared *prepared)
{
    if (prepared != NULL) {
        directory_remove(&client->statements, prepared->name);
        client->statement_bytes -= counted_bytes(prepared);
        release(prepared);
    }
}

void prepared_close_all(Client *client)
{
    while (client->statements.count > 0) {
        prepared_close(client, client->statements.entries[client->statements.count - 1].item);
    }
}

bool prepared_describe(Client *client, Prepared *prepared)
{
    if (!ensure_spare(client, prepared)) {
        return false;
    }
    weir_statement *statement = prepared->spare;
    prepared->is_described = true;
    if (statement != NULL && weir_describe(statement) != WEIR_OK) {
        return client_report_engine(client, prepared->sql);
    }
    if (prepared->types != NULL) {
        return true;
    }
    uint32_t *types =
        memory_allocate_zeroed(client->memory, prepared->parameter_count + 1, sizeof *types);
    if (types == NULL) {
        return client_report_memory(client);
    }
    size_t used_count = statement != NULL ? weir_parameter_count(statement) : 0;
    for (size_t i = 0; i < prepared->parameter_count; i++) {
        uint32_t type = prepared_type(prepared, i);
        types[i] = type == 0 && i < used_count ? weir_parameter_oid(statement, i + 1) : type;
    }
    prepared->types = types;
    return true;
}

/* ---- Portals -------------------------------------------------------------------------------- */

static bool make_room_for_portal(Client *client, const char *name)
{
    Portal *earlier = directory_find(&client->portals, name);
    if (earlier != NULL && *name != '\0') {
        return client_refuse(client, PG_DUPLICATE_PORTAL, "", "portal \"%s\" already exists",
                             excerpt_of_name(name).text);
    }
    portal_close(client, earlier);
    return client->portals.count < MAX_PORTALS ||
           client_refuse(client, SQLSTATE_LIMIT_EXCEEDED, "close some, or end the transaction",
                         "a connection may have at most %d portals", MAX_PORTALS);
}

Portal *portal_open(Client *client, const char *name, Prepared *source, weir_string formats)
{
    if (!check_name(client, name) || !make_room_for_portal(client, name) ||
        !ensure_spare(client, source)) {
        return NULL;
    }
    size_t name_length = strlen(name);
    Portal *portal =
        memory_allocate(client->memory, sizeof *portal + name_length + formats.length + 2);
    if (portal == NULL) {
        client_report_memory(client);
        return NULL;
    }
    char *room = (char *)(portal + 1);
    *portal = (Portal){.source = source, .statement = source->spare};
    portal->name = place_bytes(&room, name, name_length);
    portal->formats.bytes = place_bytes(&room, formats.bytes, formats.length);
    portal->formats.length = formats.length;
    if (!directory_add(&client->portals, client->memory, portal->name, portal)) {
        memory_free(portal);
        client_report_memory(client);
        return NULL;
    }
    source->spare = NULL;
    source->holders++;
    return portal;
}

void portal_close(Client *client, Portal *portal)
{
    if (portal == NULL) {
        return;
    }
    Prepared *source = portal->source;
    if (source == NULL) {
        weir_finalize(portal->statement);
        *portal = (Portal){0};
        return;
    }
    if (source->spare == NULL && portal->statement != NULL) {
        weir_reset(portal->statement);
        source->spare = portal->statement;
    } else {
        weir_finalize(portal->statement);
    }
    release(source);
    directory_remove(&client->portals, portal->name);
    memory_free(portal);
}

void portal_close_all(Client *client, const Portal *spared)
{
    for (size_t i = client->portals.count; i > 0; i--) {
        Portal *portal = client->portals.entries[i - 1].item;
        if (portal != spared) {
            portal_close(client, portal);
        }
    }
}
