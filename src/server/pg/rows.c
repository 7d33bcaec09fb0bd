#include "server/pg/rows.h"

#include "base/hash.h"

/* The sizes of PostgreSQL's types that have a fixed one, by their numbers. */
static const struct {
    uint32_t type;
    int16_t bytes;
} FIXED_SIZES[] = {
    {23, 4},  {20, 8},   {701, 8},   {16, 1}, {1184, 8}, {1114, 8}, {21, 2},
    {700, 4}, {1082, 4}, {1186, 16}, {18, 1}, {19, 64},  {26, 4},
};

/* ---- Formats -------------------------------------------------------------------------------- */

bool formats_are_valid(weir_string formats)
{
    Fields fields = fields_of(formats.bytes, formats.length);
    while (!fields_are_done(&fields)) {
        if (fields_uint16(&fields) > 1) {
            return false;
        }
    }
    return true;
}

bool formats_fit(weir_string formats, size_t count)
{
    return formats.length <= FORMAT_BYTES || formats.length == count * FORMAT_BYTES;
}

bool format_is_binary(weir_string formats, size_t index)
{
    size_t place = formats.length > FORMAT_BYTES ? index * FORMAT_BYTES : 0;
    return formats.length > 0 && formats.bytes[place + 1] != 0;
}

bool rows_check_formats(Client *client, const weir_result *result, weir_string formats)
{
    return result == NULL || formats_fit(formats, weir_result_column_count(result)) ||
           client_refuse(client, PG_PROTOCOL_VIOLATION, "",
                         "the Bind message has %zu result formats, but the query has %zu columns",
                         formats.length / FORMAT_BYTES, weir_result_column_count(result));
}

/* ---- Columns -------------------------------------------------------------------------------- */

uint64_t rows_shape(const weir_result *result)
{
    uint64_t hash = 1;
    for (size_t i = 0; result != NULL && i < weir_result_column_count(result); i++) {
        hash = hash_word(hash, weir_result_column_oid(result, i));
    }
    return hash | 1;
}

static int16_t size_of_type(uint32_t type)
{
    for (size_t i = 0; i < sizeof FIXED_SIZES / sizeof *FIXED_SIZES; i++) {
        if (FIXED_SIZES[i].type == type) {
            return FIXED_SIZES[i].bytes;
        }
    }
    return -1;
}

void rows_describe(Client *client, const weir_result *result, weir_string formats)
{
    Buffer *output = client->output;
    if (result == NULL) {
        message_put(output, 'n', NULL, 0);
        return;
    }
    size_t count = weir_result_column_count(result);
    size_t start = message_begin(output, 'T');
    message_add_uint16(output, (uint16_t)count);
    for (size_t i = 0; i < count; i++) {
        uint32_t type = weir_result_column_oid(result, i);
        message_add_text(output, weir_result_column_name(result, i));
        message_add_uint32(output, 0); /* no table, and no column of it */
        message_add_uint16(output, 0);
        message_add_uint32(output, type);
        message_add_uint16(output, (uint16_t)size_of_type(type));
        message_add_uint32(output, (uint32_t)weir_result_column_modifier(result, i));
        message_add_uint16(output, format_is_binary(formats, i));
    }
    message_end(output, start);
}

/* ---- COPY ----------------------------------------------------------------------------------- */

/* Drivers expect the header of the binary format in one message with what follows it. */
static void send_copy_data(Client *client, weir_string data)
{
    weir_string *header = &client->run.copy.header;
    if (header->length + data.length > 0) {
        size_t start = message_begin(client->output, 'd');
        buffer_append(client->output, header->bytes, header->length);
        buffer_append(client->output, data.bytes, data.length);
        message_end(client->output, start);
        header->length = 0;
    }
}

void rows_begin_copy(Client *client)
{
    Buffer *output = client->output;
    const weir_copy *copy = &client->run.copy;
    size_t start = message_begin(output, copy->direction == WEIR_COPY_FROM_STDIN ? 'G' : 'H');
    buffer_append_byte(output, (char)copy->is_binary);
    message_add_uint16(output, (uint16_t)copy->column_count);
    for (size_t i = 0; i < copy->column_count; i++) {
        message_add_uint16(output, copy->is_binary);
    }
    message_end(output, start);
    if (copy->direction == WEIR_COPY_TO_STDOUT && !copy->is_binary) {
        send_copy_data(client, (weir_string){0});
    }
}

void rows_end_copy(Client *client)
{
    send_copy_data(client, client->run.copy.trailer);
    message_put(client->output, 'c', NULL, 0);
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static bool send_copy_row(Client *client, const Portal *portal)
{
    weir_string data = {0};
    data.bytes = weir_copy_row(portal->statement, portal->rows, portal->next_row, &data.length);
    if (data.bytes == NULL) {
        return client_report_memory(client);
    }
    send_copy_data(client, data);
    return true;
}

static const char *value_at(const Portal *portal, const weir_result *result, size_t column,
                            size_t *length)
{
    if (format_is_binary(portal->formats, column)) {
        return weir_rows_binary(portal->rows, portal->next_row, column, length);
    }
    const char *text = weir_rows_text(portal->rows, portal->next_row, column, length);
    if (weir_result_column_type(result, column) == WEIR_BOOLEAN) {
        *length = 1; /* drivers know only "t" and "f" */
    }
    return text;
}

static bool send_data_row(Client *client, const Portal *portal, const weir_result *result)
{
    Buffer *output = client->output;
    size_t column_count = weir_result_column_count(result);
    size_t start = message_begin(output, 'D');
    message_add_uint16(output, (uint16_t)column_count);
    for (size_t column = 0; column < column_count; column++) {
        size_t length = 0;
        const char *bytes = value_at(portal, result, column, &length);
        if (bytes == NULL && !weir_rows_is_null(portal->rows, portal->next_row, column)) {
            output->length = start;
            return client_report_memory(client);
        }
        if (output->length - start + length > INT32_MAX - MESSAGE_LENGTH_BYTES) {
            output->length = start;
            return client_refuse(client, SQLSTATE_LIMIT_EXCEEDED, "select fewer columns",
                                 "a row of the result is larger than 2 GB");
        }
        message_add_value(output, bytes, length);
    }
    message_end(output, start);
    return true;
}

bool rows_send(Client *client)
{
    Run *run = &client->run;
    Portal *portal = run->portal;
    bool is_copy = run->copy.direction == WEIR_COPY_TO_STDOUT;
    const weir_result *result = weir_statement_result(portal->statement);
    for (size_t count = weir_rows_count(portal->rows); portal->next_row < count;) {
        if (!(is_copy ? send_copy_row(client, portal) : send_data_row(client, portal, result))) {
            return false;
        }
        portal->next_row++;
        run->sent_count++;
        if (run->sent_count == run->row_limit || connection_should_yield(client->connection)) {
            return true;
        }
    }
    portal->rows = NULL;
    return true;
}
