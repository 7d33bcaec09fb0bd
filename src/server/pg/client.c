#include "server/pg/client.h"

#include <stdarg.h>
#include <stdio.h>

/* The error's place in characters from 1, or 0 if it is not in this text. */
static size_t position_in(weir_string sql, const weir_error *error)
{
    size_t line = 1;
    size_t column = 1;
    size_t position = 1;
    for (size_t i = 0; i < sql.length && (line != error->line || column != error->column); i++) {
        if (sql.bytes[i] == '\n') {
            line++;
            column = 1;
            position++;
        } else if ((sql.bytes[i] & 0xC0) != 0x80) {
            column++;
            position++;
        }
    }
    return sql.length > 0 && line == error->line && column == error->column ? position : 0;
}

static void add_part(Buffer *output, char code, const char *text)
{
    if (text != NULL && *text != '\0') {
        buffer_append_byte(output, code);
        message_add_text(output, text);
    }
}

void client_send_report(Client *client, char type, const char *severity, const weir_error *error,
                        weir_string sql)
{
    Buffer *output = client->output;
    size_t start = message_begin(output, type);
    add_part(output, 'S', severity);
    add_part(output, 'V', severity);
    add_part(output, 'C', error->sqlstate);
    add_part(output, 'M', error->message);
    add_part(output, 'D', error->detail);
    add_part(output, 'H', error->hint);
    size_t position = error->line > 0 ? position_in(sql, error) : 0;
    if (position > 0) {
        buffer_format(output, "P%zu%c", position, '\0');
    }

    /* Drivers know this error by the routine of PostgreSQL's that raises it, and prepare again. */
    if (strcmp(error->message, PG_SHAPE_CHANGED) == 0) {
        add_part(output, 'R', "RevalidateCachedQuery");
    }
    buffer_append_byte(output, '\0');
    message_end(output, start);
}

bool client_report(Client *client, const weir_error *error, weir_string sql)
{
    bool is_fatal = client->phase < PHASE_READY || client->phase == PHASE_FINISHED;
    client_send_report(client, 'E', is_fatal ? "FATAL" : "ERROR", error, sql);
    return false;
}

bool client_report_engine(Client *client, weir_string sql)
{
    return client_report(client, weir_last_error(connection_engine(client->connection)), sql);
}

bool client_refuse(Client *client, const char *sqlstate, const char *hint, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    weir_error error = {.sqlstate = sqlstate, .message = message, .hint = hint};
    return client_report(client, &error, NO_SQL);
}

bool client_report_memory(Client *client)
{
    return client_refuse(client, SQLSTATE_OUT_OF_MEMORY, "", "out of memory");
}

bool client_report_malformed(Client *client, const char *message_name)
{
    return client_refuse(client, PG_PROTOCOL_VIOLATION, "",
                         "the fields of a %s message do not match its length", message_name);
}

bool client_peek(const Client *client, char type, Fields *fields)
{
    weir_string input = connection_input(client->connection);
    if (input.length < MESSAGE_HEADER_BYTES || input.bytes[0] != type) {
        return false;
    }
    Fields message = fields_of(input.bytes + 1, input.length - 1);
    size_t length = fields_uint32(&message);
    weir_string body = fields_bytes(&message, length - MESSAGE_LENGTH_BYTES);
    if (fields != NULL) {
        *fields = fields_of(body.bytes, body.length);
    }
    return !message.failed;
}

void client_begin_batch(Client *client)
{
    if (!client->is_in_batch) {
        weir_session_begin_batch(client->session);
        client->is_in_batch = true;
    }
}

bool client_end_batch(Client *client)
{
    bool was_in_batch = client->is_in_batch;
    client->is_in_batch = false;
    return !was_in_batch || weir_session_end_batch(client->session) == WEIR_OK ||
           client_report_engine(client, NO_SQL);
}

void client_finish(Client *client)
{
    client->phase = PHASE_FINISHED;
    connection_finish(client->connection);
}
