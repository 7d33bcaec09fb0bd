/* Cuts the input into messages, hands each to its part, and recovers from their errors. */
#include "server/pg/protocol.h"

#include <inttypes.h>

#include "server/pg/extended.h"
#include "server/pg/portals.h"
#include "server/pg/run.h"
#include "server/pg/simple.h"
#include "server/pg/startup.h"

/* For all that comes before the session, and for messages that carry no SQL or data. */
enum {
    MAX_SHORT_MESSAGE_BYTES = 10000,
};

typedef struct MessageKind {
    bool (*take)(Client *client, Fields *fields);
    bool may_be_long;
    bool is_simple; /* it is a whole request, which gets a ReadyForQuery */
} MessageKind;

static bool ignore(Client *client, Fields *fields)
{
    (void)client;
    (void)fields;
    return true;
}

static bool refuse_function_call(Client *client, Fields *fields)
{
    (void)fields;
    return client_refuse(client, SQLSTATE_NOT_SUPPORTED, "call the function in a SELECT",
                         "the FunctionCall message is not supported");
}

static bool terminate(Client *client, Fields *fields)
{
    (void)fields;
    client_finish(client);
    return true;
}

/* Output is never held back, so Flush has nothing to do. COPY's messages may outlast its error. */
static const MessageKind KINDS[UINT8_MAX + 1] = {
    ['Q'] = {simple_take_query, .may_be_long = true, .is_simple = true},
    ['F'] = {refuse_function_call, .may_be_long = true, .is_simple = true},
    ['P'] = {extended_parse, .may_be_long = true},
    ['B'] = {extended_bind, .may_be_long = true},
    ['D'] = {.take = extended_describe},
    ['E'] = {.take = extended_execute},
    ['C'] = {.take = extended_close},
    ['S'] = {.take = extended_sync},
    ['H'] = {.take = ignore},
    ['d'] = {ignore, .may_be_long = true},
    ['c'] = {.take = ignore},
    ['f'] = {.take = ignore},
    ['X'] = {.take = terminate},
};

/* ---- Framing -------------------------------------------------------------------------------- */

/* Consumes a message whose header has been read, if the rest of it is there. */
static bool take_body(Client *client, Fields *header, size_t length, Fields *fields)
{
    weir_string body = fields_bytes(header, length - MESSAGE_LENGTH_BYTES);
    if (header->failed) {
        return false;
    }
    *fields = fields_of(body.bytes, body.length);
    connection_consume(client->connection,
                       (size_t)(header->next - connection_input(client->connection).bytes));
    return true;
}

static bool take_opening_message(Client *client, Fields *input, bool *must_wait)
{
    bool is_packet = client->phase == PHASE_STARTING;
    char type = is_packet ? '\0' : fields_byte(input);
    size_t length = fields_uint32(input);
    if (input->failed) {
        *must_wait = true;
        return true;
    }
    if (type == 'X') {
        return terminate(client, NULL);
    }
    if (!is_packet && type != 'p') {
        return client_refuse(client, PG_PROTOCOL_VIOLATION, "",
                             "a message of type %d came in place of the password", (uint8_t)type);
    }
    if (length < MESSAGE_LENGTH_BYTES || length > MAX_SHORT_MESSAGE_BYTES) {
        return client_refuse(client, PG_PROTOCOL_VIOLATION,
                             "this port speaks PostgreSQL's protocol",
                             "a start-up message must have %d to %d bytes, not %zu",
                             MESSAGE_LENGTH_BYTES, MAX_SHORT_MESSAGE_BYTES, length);
    }
    Fields fields;
    if (!take_body(client, input, length, &fields)) {
        *must_wait = true;
        return true;
    }
    if (!is_packet) {
        return startup_take_response(client, &fields);
    }
    bool is_taken = startup_take_packet(client, &fields);
    *must_wait = connection_input(client->connection).length == 0; /* TLS may have begun */
    return is_taken;
}

/* After such a header, nobody knows where the next message starts. */
static bool refuse_header(Client *client, char type, size_t length)
{
    client->phase = PHASE_FINISHED;
    if (KINDS[(uint8_t)type].take == NULL) {
        return client_refuse(client, PG_PROTOCOL_VIOLATION, "", "there is no message of type %d",
                             (uint8_t)type);
    }
    return client_refuse(client, PG_PROTOCOL_VIOLATION, "",
                         "a message of type '%c' cannot have %zu bytes", type, length);
}

/* Refuses it before its body has come, and drops that as it does. */
static bool refuse_long_message(Client *client, const MessageKind *kind, size_t length)
{
    client->discard_bytes = 1 + length;
    if (client->phase == PHASE_SKIPPING || (client->phase == PHASE_READY && kind->take == ignore)) {
        return true;
    }
    client->is_simple |= client->phase == PHASE_READY && kind->is_simple;
    return client_refuse(client, SQLSTATE_LIMIT_EXCEEDED,
                         "send it in parts, as COPY does, or raise the server's limit",
                         "a message of %zu bytes is past the limit of %" PRId64, length,
                         connection_policy(client->connection)->limits.message_bytes);
}

static bool take_message(Client *client, Fields *input, bool *must_wait)
{
    char type = fields_byte(input);
    size_t length = fields_uint32(input);
    if (input->failed) {
        *must_wait = true;
        return true;
    }
    const MessageKind *kind = &KINDS[(uint8_t)type];
    if (kind->take == NULL || length < MESSAGE_LENGTH_BYTES ||
        length > (kind->may_be_long ? INT32_MAX : MAX_SHORT_MESSAGE_BYTES)) {
        return refuse_header(client, type, length);
    }
    if (kind->may_be_long &&
        (int64_t)length > connection_policy(client->connection)->limits.message_bytes) {
        return refuse_long_message(client, kind, length);
    }
    Fields fields;
    if (!take_body(client, input, length, &fields)) {
        *must_wait = true;
        return true;
    }
    if (client->phase == PHASE_COPYING_IN && type != 'X') {
        return run_take_copy_message(client, type, &fields);
    }
    if (client->phase == PHASE_SKIPPING && type != 'S' && type != 'X') {
        return true;
    }
    client->is_simple = kind->is_simple;
    return kind->take(client, &fields);
}

static bool take_input(Client *client, bool *must_wait)
{
    weir_string input = connection_input(client->connection);
    if (input.length == 0) {
        *must_wait = true;
        return true;
    }
    if (client->discard_bytes > 0) {
        size_t count = input.length < client->discard_bytes ? input.length : client->discard_bytes;
        connection_consume(client->connection, count);
        client->discard_bytes -= count;
        return true;
    }
    Fields fields = fields_of(input.bytes, input.length);
    return client->phase < PHASE_READY ? take_opening_message(client, &fields, must_wait)
                                       : take_message(client, &fields, must_wait);
}

/* ---- The protocol's functions --------------------------------------------------------------- */

static void recover(Client *client)
{
    if (client->phase < PHASE_READY || client->phase == PHASE_FINISHED) {
        client_finish(client);
        return;
    }
    run_abandon(client);
    if (client->is_simple) {
        simple_end(client);
    } else {
        client->phase = PHASE_SKIPPING;
    }
}

static bool do_next(Client *client, bool *must_wait)
{
    if (client->phase == PHASE_RUNNING) {
        return run_advance(client, must_wait);
    }
    if (client->phase == PHASE_READY && client->is_simple) {
        return simple_go_on(client);
    }
    return take_input(client, must_wait);
}

static void advance(void *state)
{
    Client *client = state;
    bool must_wait = false;
    while (!must_wait && client->phase != PHASE_FINISHED &&
           (client->run.is_canceled || !connection_should_yield(client->connection))) {
        if (!do_next(client, &must_wait)) {
            recover(client);
        }
    }
}

static void *open_client(Connection *connection)
{
    Memory *memory = connection_memory(connection);
    Client *client = memory_allocate_zeroed(memory, 1, sizeof *client);
    if (client != NULL) {
        client->connection = connection;
        client->memory = memory;
        client->output = connection_output(connection);
        buffer_init(&client->startup, memory);
        buffer_init(&client->query, memory);
    }
    return client;
}

static bool is_idle(const void *state)
{
    const Client *client = state;
    return client->run.portal == NULL && !client->is_simple;
}

static size_t backlog(const void *state)
{
    const Client *client = state;
    return client->session != NULL ? weir_session_backlog(client->session) : 0;
}

static void send_notice(void *state, bool is_incident, const char *message, const char *hint)
{
    Client *client = state;
    if (!(is_incident ? client->variables.hides_warnings : client->variables.hides_notices)) {
        weir_error notice = {is_incident ? PG_WARNING : PG_NOTICE, message, .hint = hint};
        client_send_report(client, 'N', is_incident ? "WARNING" : "NOTICE", &notice, NO_SQL);
    }
}

static void time_out(void *state)
{
    run_cancel(state, CANCELED_BY_TIMEOUT);
}

static void farewell(void *state, const weir_error *reason)
{
    client_send_report(state, 'E', "FATAL", reason, NO_SQL);
}

static void close_client(void *state)
{
    Client *client = state;
    portal_close(client, &client->query_portal);
    portal_close_all(client, NULL);
    prepared_close_all(client);
    directory_release(&client->portals);
    directory_release(&client->statements);
    scram_release(&client->scram);
    buffer_release(&client->startup);
    buffer_release(&client->query);
    memory_free(client);
}

const Protocol PG_PROTOCOL = {
    .name = "postgresql",
    .open = open_client,
    .advance = advance,
    .is_idle = is_idle,
    .backlog = backlog,
    .notice = send_notice,
    .alarm = time_out,
    .farewell = farewell,
    .close = close_client,
};
