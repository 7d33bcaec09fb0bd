/* A connection's bytes, from the transport to the protocol and back. */
#include <string.h>
#include <uv.h>

#include "server/service_state.h"

enum {
    /* An idle connection keeps no larger buffer. */
    KEPT_BUFFER_BYTES = 16 * 1024,
};

Memory *connection_memory(const Connection *connection)
{
    return connection->service->memory;
}

weir *connection_engine(const Connection *connection)
{
    return connection->service->engine;
}

const Policy *connection_policy(const Connection *connection)
{
    return connection->service->policy;
}

const Counters *connection_counters(const Connection *connection)
{
    return &connection->service->counters;
}

uint32_t connection_id(const Connection *connection)
{
    return connection->id;
}

void *connection_find_state(const Connection *connection, uint32_t id)
{
    for (Link *link = connection->service->all.next; link->item != NULL; link = link->next) {
        const Connection *other = link->item;
        if (other->id == id && other->protocol == connection->protocol && !other->is_finished) {
            return other->state;
        }
    }
    return NULL;
}

void *connection_shared(Connection *connection, size_t size)
{
    Service *service = connection->service;
    for (SharedBlock *block = service->shared_blocks; block != NULL; block = block->next) {
        if (block->protocol == connection->protocol) {
            return block->contents;
        }
    }
    SharedBlock *block = memory_allocate_zeroed(service->memory, 1, sizeof *block + size);
    if (block == NULL) {
        return NULL;
    }
    block->next = service->shared_blocks;
    block->protocol = connection->protocol;
    service->shared_blocks = block;
    return block->contents;
}

bool connection_random(void *bytes, size_t length)
{
    return uv_random(NULL, NULL, bytes, length, 0, NULL) == 0;
}

weir_string connection_input(const Connection *connection)
{
    const Buffer *input = &connection->input;
    if (input->length == 0) {
        return (weir_string){"", 0};
    }
    size_t start = connection->consumed_bytes;
    return (weir_string){input->bytes + start, input->length - start};
}

void connection_consume(Connection *connection, size_t length)
{
    connection->consumed_bytes += length;
    if (length > 0 && connection->awaited == AWAITS_ROWS) {
        connection->awaited = AWAITS_INPUT;
    }
    if (length > 0 && connection->session != NULL) {
        connection->active_ms = connection->service->now_ms;
    }
}

Buffer *connection_output(Connection *connection)
{
    list_add(&connection->service->touched, &connection->in_touched);
    return &connection->output;
}

uint64_t connection_release_count(const Connection *connection)
{
    return connection->release_count;
}

static bool is_congested(const Connection *connection)
{
    return connection->unsent_bytes + connection->output.length >= OUTPUT_HIGH_BYTES;
}

void connection_yield(Connection *connection)
{
    if (connection->awaited == AWAITS_INPUT || connection->awaited == AWAITS_ROWS) {
        connection->awaited = AWAITS_TURN;
    }
}

bool connection_should_yield(Connection *connection)
{
    if (!connection->has_had_share && !is_congested(connection) && !connection->output.failed) {
        return false;
    }
    connection_yield(connection);
    return true;
}

void connection_finish(Connection *connection)
{
    connection->is_finished = true;
    link_remove(&connection->in_ready);
    link_remove(&connection->in_blocked);
    list_add(&connection->service->touched, &connection->in_touched);
    if (connection->is_working) {
        connection->chore.cancel(connection->chore.context);
    }
}

weir_error reason_of(const char *sqlstate, const char *message, const char *hint)
{
    return (weir_error){.sqlstate = sqlstate,
                        .message = message,
                        .detail = "",
                        .hint = hint,
                        .file = "",
                        .report = message};
}

void connection_dismiss(Connection *connection, const weir_error *reason)
{
    if (!connection->is_finished) {
        connection->protocol->farewell(connection->state, reason);
        connection_finish(connection);
    }
}

bool connection_start_tls(Connection *connection)
{
    if (!connection->service->policy->has_tls || connection->is_encrypted ||
        connection_input(connection).length > 0) {
        return false;
    }
    connection->is_encrypted = true;
    connection->is_starting_tls = true;
    return true;
}

bool connection_lacks_tls(const Connection *connection)
{
    return connection->service->policy->has_tls && !connection->is_encrypted &&
           !connection->is_local;
}

weir_string connection_tls_binding(const Connection *connection)
{
    return connection->is_encrypted ? connection->service->policy->certificate_hash
                                    : (weir_string){0};
}

void connection_wake(Connection *connection)
{
    if (!connection->is_finished && !connection->is_working) {
        list_add(&connection->service->ready, &connection->in_ready);
    }
}

/* Moves what is left to the front only when that frees as much as it copies. */
static void drop_consumed_input(Connection *connection)
{
    Buffer *input = &connection->input;
    weir_string left = connection_input(connection);
    if (connection->consumed_bytes > 0 && connection->consumed_bytes >= left.length) {
        memmove(input->bytes, left.bytes, left.length);
        input->length = left.length;
        connection->consumed_bytes = 0;
    }
}

void connection_advance(Connection *connection)
{
    Service *service = connection->service;
    link_remove(&connection->in_ready);
    connection->awaited = AWAITS_INPUT;
    connection->has_had_share = false;
    connection->share_end_ns = (int64_t)uv_hrtime() + SHARE_NS;

    service->current = connection;
    connection->protocol->advance(connection->state);
    service->current = NULL;

    drop_consumed_input(connection);
    stepping_settle(connection);
    supervision_schedule(connection);
    list_add(&service->touched, &connection->in_touched);
    if (connection->has_input_ended && connection->awaited != AWAITS_TURN) {
        connection_finish(connection);
    }
}

static void update_reading(Connection *connection)
{
    bool has_room = connection->awaited == AWAITS_INPUT ||
                    connection_input(connection).length < INPUT_HIGH_BYTES;
    const Transport *transport = connection->service->transport;
    if (has_room != connection->is_reading && transport->set_reading != NULL) {
        transport->set_reading(connection->link, has_room);
    }
    connection->is_reading = has_room;
}

static void shrink(Buffer *buffer)
{
    if (buffer->length == 0 && buffer->capacity > KEPT_BUFFER_BYTES) {
        Memory *memory = buffer->memory;
        buffer_release(buffer);
        buffer_init(buffer, memory);
    }
}

static void send_output(Connection *connection)
{
    Service *service = connection->service;
    Buffer *output = &connection->output;
    if (output->failed) {
        connection_finish(connection);
    } else if (output->length > 0 && service->transport->send != NULL) {
        service->counters.sent_bytes += output->length;
        connection->unsent_bytes =
            service->transport->send(connection->link, output->bytes, output->length);
    }
    buffer_clear(output);
    connection->release_count++;
}

void connection_release(Connection *connection)
{
    send_output(connection);
    if (connection->is_finished) {
        return;
    }
    const Transport *transport = connection->service->transport;
    if (connection->is_starting_tls && transport->start_tls != NULL) {
        transport->start_tls(connection->link);
    }
    connection->is_starting_tls = false;

    if (connection->awaited != AWAITS_TURN) {
        shrink(&connection->output);
    } else if (!is_congested(connection)) {
        connection_wake(connection);
    }
    if (connection->input.capacity > KEPT_BUFFER_BYTES && !connection->is_working &&
        connection->protocol->is_idle(connection->state)) {
        shrink(&connection->input);
    }
    update_reading(connection);
}

void service_receive(Connection *connection, const char *bytes, size_t length)
{
    if (connection->is_finished) {
        return;
    }
    connection->service->counters.received_bytes += length;
    buffer_append(&connection->input, bytes, length);
    if (connection->input.failed) {
        weir_error reason = reason_of("53200", "out of memory", "");
        connection_dismiss(connection, &reason);
        return;
    }
    if (connection->awaited == AWAITS_INPUT || connection->awaited == AWAITS_ROWS) {
        connection_wake(connection);
    }
    update_reading(connection);
}

void service_end_input(Connection *connection)
{
    connection->has_input_ended = true;
    if (connection->awaited == AWAITS_INPUT) {
        connection_wake(connection);
    } else if (connection->awaited != AWAITS_TURN) {
        connection_finish(connection);
    }
}

void service_sent(Connection *connection, size_t unsent_bytes)
{
    connection->unsent_bytes = unsent_bytes;
    if (connection->awaited == AWAITS_TURN && unsent_bytes <= OUTPUT_LOW_BYTES) {
        connection_wake(connection);
    }
}
