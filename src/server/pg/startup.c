#include "server/pg/startup.h"

#include <stdio.h>
#include <strings.h>

#include "server/pg/run.h"
#include "server/pg/variables.h"

#define EXTENSION_PREFIX "_pq_."

enum {
    VERSION = 3 << 16,
    CANCEL_REQUEST = 1234 << 16 | 5678,
    SSL_REQUEST = 1234 << 16 | 5679,
    GSS_REQUEST = 1234 << 16 | 5680,
};

enum {
    AUTHENTICATION_OK = 0,
    AUTHENTICATION_SASL = 10,
    AUTHENTICATION_SASL_CONTINUE = 11,
    AUTHENTICATION_SASL_FINAL = 12,
};

/* ---- Parameters ----------------------------------------------------------------------------- */

typedef struct Parameter {
    const char *name;
    const char *value;
} Parameter;

static Fields parameters_of(const Client *client)
{
    return fields_of(client->startup.bytes, client->startup.length);
}

static bool next_parameter(Fields *fields, Parameter *parameter)
{
    parameter->name = fields_text(fields);
    if (*parameter->name == '\0') {
        return false;
    }
    parameter->value = fields_text(fields);
    return true;
}

/* NULL if it is missing or empty. */
static const char *find_parameter(const Client *client, const char *name)
{
    Fields fields = parameters_of(client);
    for (Parameter parameter; next_parameter(&fields, &parameter);) {
        if (strcmp(parameter.name, name) == 0 && *parameter.value != '\0') {
            return parameter.value;
        }
    }
    return NULL;
}

static bool is_extension(const char *name)
{
    return strncmp(name, EXTENSION_PREFIX, strlen(EXTENSION_PREFIX)) == 0;
}

static bool is_variable(const char *name)
{
    return strcmp(name, "user") != 0 && strcmp(name, "database") != 0 &&
           strcmp(name, "replication") != 0 && !is_extension(name);
}

static bool asks_for_replication(const Client *client)
{
    const char *value = find_parameter(client, "replication");
    return value != NULL && strcasecmp(value, "false") != 0 && strcasecmp(value, "off") != 0 &&
           strcasecmp(value, "no") != 0 && strcmp(value, "0") != 0;
}

/* ---- Logging in ----------------------------------------------------------------------------- */

static size_t begin_authentication(Client *client, uint32_t kind)
{
    size_t start = message_begin(client->output, 'R');
    message_add_uint32(client->output, kind);
    return start;
}

/* A parameter of its own overrides the same one in `options`. */
static bool set_variables(Client *client)
{
    char id[sizeof "4294967295"];
    snprintf(id, sizeof id, "%u", connection_id(client->connection));
    if (weir_session_set(client->session, "backend_pid", id) != WEIR_OK) {
        return client_report_engine(client, NO_SQL);
    }
    const char *options = find_parameter(client, "options");
    if (options != NULL && !variables_set(client, "options", options)) {
        return false;
    }
    Fields fields = parameters_of(client);
    for (Parameter parameter; next_parameter(&fields, &parameter);) {
        if (is_variable(parameter.name) && strcmp(parameter.name, "options") != 0 &&
            !variables_set(client, parameter.name, parameter.value)) {
            return false;
        }
    }
    return true;
}

static bool log_in(Client *client, Role role)
{
    Connection *connection = client->connection;
    message_end(client->output, begin_authentication(client, AUTHENTICATION_OK));
    client->session = connection_log_in(connection, role, find_parameter(client, "user"),
                                        find_parameter(client, "database"));
    if (client->session == NULL) {
        return client_report(client, connection_error(connection), NO_SQL);
    }
    if (!connection_random(&client->cancel_key, sizeof client->cancel_key)) {
        return client_refuse(client, SQLSTATE_IO_ERROR, "", "the system gave no random bytes");
    }
    if (!set_variables(client)) {
        return false;
    }
    buffer_release(&client->startup);
    scram_release(&client->scram);

    variables_refresh(client);
    size_t start = message_begin(client->output, 'K');
    message_add_uint32(client->output, connection_id(connection));
    message_add_uint32(client->output, client->cancel_key);
    message_end(client->output, start);
    run_end_request(client);
    return true;
}

static bool ask_for_password(Client *client)
{
    Connection *connection = client->connection;
    const Credentials *credentials = &connection_policy(connection)->credentials;
    ScramSecrets *secrets = connection_shared(connection, sizeof *secrets);
    if (secrets == NULL ||
        (!secrets->is_derived && !scram_derive(secrets, credentials, client->memory))) {
        return client_report_memory(client);
    }
    scram_init(&client->scram, secrets, client->memory);

    size_t start = begin_authentication(client, AUTHENTICATION_SASL);
    if (connection_tls_binding(connection).length > 0) {
        message_add_text(client->output, SCRAM_BOUND_MECHANISM);
    }
    message_add_text(client->output, SCRAM_MECHANISM);
    message_add_text(client->output, "");
    message_end(client->output, start);
    client->phase = PHASE_CHOOSING;
    return true;
}

/* Takes back the reply that was begun at `start`, and sends the error in its place. */
static bool report_scram(Client *client, size_t start, const Error *error)
{
    client->output->length = start;
    if (!error_is_set(error)) {
        return client_report_memory(client);
    }
    weir_error report = {error->code, error->message, .detail = error->detail};
    return client_report(client, &report, NO_SQL);
}

static bool take_choice(Client *client, Fields *fields)
{
    const char *mechanism = fields_text(fields);
    weir_string message = fields_value(fields);
    if (!fields_are_done(fields) || message.bytes == NULL) {
        return client_report_malformed(client, "SASLInitialResponse");
    }
    Error error = {0};
    size_t start = begin_authentication(client, AUTHENTICATION_SASL_CONTINUE);
    if (!scram_challenge(&client->scram, mechanism, connection_tls_binding(client->connection),
                         message, client->output, &error)) {
        return report_scram(client, start, &error);
    }
    message_end(client->output, start);
    client->phase = PHASE_PROVING;
    return true;
}

static bool take_proof(Client *client, Fields *fields)
{
    Error error = {0};
    Role role = ROLE_COUNT;
    size_t start = begin_authentication(client, AUTHENTICATION_SASL_FINAL);
    if (scram_verify(&client->scram, fields_rest(fields), client->output, &role, &error) &&
        role == ROLE_COUNT) {
        error_set(&error, PG_INVALID_PASSWORD, "password authentication failed for user \"%s\"",
                  excerpt_of_name(find_parameter(client, "user")).text);
    }
    if (role == ROLE_COUNT) {
        return report_scram(client, start, &error);
    }
    message_end(client->output, start);
    return log_in(client, role);
}

bool startup_take_response(Client *client, Fields *fields)
{
    return client->phase == PHASE_CHOOSING ? take_choice(client, fields)
                                           : take_proof(client, fields);
}

/* ---- Packets -------------------------------------------------------------------------------- */

/* Tells a client that asks for more than version 3.0 what it does not get. */
static void negotiate(Client *client, uint32_t extension_count)
{
    size_t start = message_begin(client->output, 'v');
    message_add_uint32(client->output, VERSION);
    message_add_uint32(client->output, extension_count);
    Fields fields = parameters_of(client);
    for (Parameter parameter; next_parameter(&fields, &parameter);) {
        if (is_extension(parameter.name)) {
            message_add_text(client->output, parameter.name);
        }
    }
    message_end(client->output, start);
}

static bool take_startup(Client *client, uint32_t version, Fields *fields)
{
    buffer_append(&client->startup, fields->next, (size_t)(fields->end - fields->next));
    if (client->startup.failed) {
        return client_report_memory(client);
    }
    uint32_t extension_count = 0;
    for (Parameter parameter; next_parameter(fields, &parameter);) {
        extension_count += is_extension(parameter.name);
    }
    if (!fields_are_done(fields)) {
        return client_report_malformed(client, "start-up");
    }
    if (version != VERSION || extension_count > 0) {
        negotiate(client, extension_count);
    }
    if (connection_lacks_tls(client->connection)) {
        return client_refuse(client, PG_INVALID_AUTHORIZATION, "connect with sslmode=require",
                             "a connection from another machine must use TLS");
    }
    if (find_parameter(client, "user") == NULL) {
        return client_refuse(client, PG_INVALID_AUTHORIZATION, "",
                             "the start-up message names no user");
    }
    if (asks_for_replication(client)) {
        return client_refuse(client, SQLSTATE_NOT_SUPPORTED, "SUBSCRIBE gives a query's changes",
                             "replication connections are not supported");
    }
    return policy_has_password(connection_policy(client->connection)) ? ask_for_password(client)
                                                                      : log_in(client, ROLE_WRITER);
}

/* There is no answer, whatever the outcome. */
static bool take_cancel_request(Client *client, Fields *fields)
{
    Client *target = connection_find_state(client->connection, fields_uint32(fields));
    uint32_t key = fields_uint32(fields);
    if (fields_are_done(fields) && target != NULL && target->cancel_key == key) {
        run_cancel(target, "canceling statement due to user request");
    }
    client_finish(client);
    return true;
}

static bool take_encryption_request(Client *client, bool is_for_tls, const Fields *fields)
{
    Connection *connection = client->connection;
    bool *has_asked = is_for_tls ? &client->has_asked_for_tls : &client->has_asked_for_gss;
    if (*has_asked || !fields_are_done(fields)) {
        return client_refuse(client, PG_PROTOCOL_VIOLATION, "",
                             "the request for encryption is malformed, or is not the first");
    }
    *has_asked = true;
    if (!is_for_tls || !connection_policy(connection)->has_tls) {
        buffer_append_byte(client->output, 'N');
        return true;
    }

    /* Bytes that came in the clear would later pass for ones that came under TLS. */
    if (connection_input(connection).length > 0) {
        return client_refuse(client, PG_PROTOCOL_VIOLATION, "",
                             "unencrypted data came after the request for TLS");
    }
    buffer_append_byte(client->output, 'S');
    client->has_asked_for_gss = true;
    if (!connection_start_tls(connection)) {
        client_finish(client);
    }
    return true;
}

bool startup_take_packet(Client *client, Fields *fields)
{
    uint32_t code = fields_uint32(fields);
    if (code == CANCEL_REQUEST) {
        return take_cancel_request(client, fields);
    }
    if (code == SSL_REQUEST || code == GSS_REQUEST) {
        return take_encryption_request(client, code == SSL_REQUEST, fields);
    }
    if (code >> 16 != VERSION >> 16) {
        return client_refuse(client, SQLSTATE_NOT_SUPPORTED, "the server speaks version 3.0",
                             "version %u.%u of the protocol is not supported", code >> 16,
                             code & UINT16_MAX);
    }
    return take_startup(client, code, fields);
}
