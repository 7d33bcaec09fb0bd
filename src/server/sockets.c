#include "server/sockets.h"

#include <string.h>

#include "server/address.h"

enum {
    KEEP_ALIVE_SECONDS = 60,

    /* After a hang-up: for the output to leave, and then for the peer to close. */
    FLUSH_MS = 60 * 1000,
    LINGER_MS = 2000,
    HASTY_LINGER_MS = 50,
};

typedef struct Socket {
    uv_tcp_t tcp;
    uv_timer_t timer;
    uv_shutdown_t shutdown;
    int open_handle_count;
    Link in_all;
    Sockets *sockets;
    Connection *connection; /* NULL after the hang-up */
    Tls *tls;
    bool has_input_ended;
    bool has_output_ended;
    bool has_failed;
} Socket;

typedef struct Write {
    uv_write_t request;
    char bytes[];
} Write;

static uv_stream_t *stream_of(Socket *socket)
{
    return (uv_stream_t *)&socket->tcp;
}

static size_t unsent_bytes(Socket *socket)
{
    return uv_stream_get_write_queue_size(stream_of(socket));
}

static void free_when_closed(uv_handle_t *handle)
{
    Socket *socket = handle->data;
    if (--socket->open_handle_count == 0) {
        tls_close(socket->tls);
        memory_free(socket);
    }
}

static void close_socket(Socket *socket)
{
    if (link_is_listed(&socket->in_all)) {
        link_remove(&socket->in_all);
        socket->sockets->count--;
        uv_close((uv_handle_t *)&socket->tcp, free_when_closed);
        uv_close((uv_handle_t *)&socket->timer, free_when_closed);
    }
}

static void fail(Socket *socket)
{
    socket->has_failed = true;
    if (socket->connection != NULL) {
        connection_finish(socket->connection);
    } else {
        close_socket(socket);
    }
}

/* ---- Writing ------------------------------------------------------------------------------- */

static void on_written(uv_write_t *request, int status)
{
    Socket *socket = request->handle->data;
    memory_free(request);
    if (status < 0) {
        fail(socket);
    } else if (socket->connection != NULL) {
        service_sent(socket->connection, unsent_bytes(socket));
    }
}

static bool write_later(Socket *socket, const char *bytes, size_t length)
{
    Write *write = memory_allocate(socket->sockets->memory, sizeof *write + length);
    if (write == NULL) {
        return false;
    }
    uv_buf_t piece = {.base = memcpy(write->bytes, bytes, length), .len = length};
    if (uv_write(&write->request, stream_of(socket), &piece, 1, on_written) != 0) {
        memory_free(write);
        return false;
    }
    return true;
}

/* Most answers leave at once, with one system call and no copy. */
static void write_bytes(Socket *socket, const char *bytes, size_t length)
{
    if (socket->has_failed || length == 0) {
        return;
    }
    uv_buf_t piece = {.base = (char *)bytes, .len = length};
    int status = uv_try_write(stream_of(socket), &piece, 1);
    size_t written = status > 0 ? (size_t)status : 0;
    if ((status < 0 && status != UV_EAGAIN) ||
        (written < length && !write_later(socket, bytes + written, length - written))) {
        fail(socket);
    }
}

/* Sends and releases what a call of tls.h has made. */
static void write_records(Socket *socket, Buffer *records, bool are_made)
{
    if (are_made) {
        write_bytes(socket, records->bytes, records->length);
    } else {
        fail(socket);
    }
    buffer_release(records);
}

static size_t send_bytes(void *link, const char *bytes, size_t length)
{
    Socket *socket = link;
    if (socket->tls == NULL) {
        write_bytes(socket, bytes, length);
    } else {
        Buffer records;
        buffer_init(&records, socket->sockets->memory);
        write_records(socket, &records, tls_write(socket->tls, bytes, length, &records));
    }
    return unsent_bytes(socket);
}

/* ---- Reading ------------------------------------------------------------------------------- */

static void lend_buffer(uv_handle_t *handle, size_t wanted, uv_buf_t *buffer)
{
    (void)wanted;
    Socket *socket = handle->data;
    *buffer = (uv_buf_t){.base = socket->sockets->read_bytes, .len = SOCKET_READ_BYTES};
}

/* Once TLS has taken the bytes, their buffer is free for what they say. */
static void decrypt(Socket *socket, char *bytes, size_t length)
{
    TlsStatus status = tls_receive(socket->tls, bytes, length) ? TLS_DATA : TLS_FAILED;
    while (status == TLS_DATA) {
        status = tls_read(socket->tls, bytes, SOCKET_READ_BYTES, &length);
        if (status == TLS_DATA) {
            service_receive(socket->connection, bytes, length);
        }
    }
    Buffer records;
    buffer_init(&records, socket->sockets->memory);
    write_records(socket, &records, tls_flush(socket->tls, &records));
    if (status == TLS_ENDED) {
        service_end_input(socket->connection);
    } else if (status == TLS_FAILED) {
        connection_finish(socket->connection);
    }
}

static void end_input(Socket *socket)
{
    socket->has_input_ended = true;
    uv_read_stop(stream_of(socket));
    if (socket->connection != NULL) {
        service_end_input(socket->connection);
    } else if (socket->has_output_ended) {
        close_socket(socket);
    }
}

static void on_read(uv_stream_t *stream, ssize_t length, const uv_buf_t *buffer)
{
    Socket *socket = stream->data;
    if (length == UV_EOF) {
        end_input(socket);
    } else if (length < 0) {
        fail(socket);
    } else if (length == 0 || socket->connection == NULL) {
        return;
    } else if (socket->tls != NULL) {
        decrypt(socket, buffer->base, (size_t)length);
    } else {
        service_receive(socket->connection, buffer->base, (size_t)length);
    }
}

static void set_reading(void *link, bool is_reading)
{
    Socket *socket = link;
    if (is_reading && !socket->has_input_ended) {
        uv_read_start(stream_of(socket), lend_buffer, on_read);
    } else {
        uv_read_stop(stream_of(socket));
    }
}

/* ---- Beginning and end --------------------------------------------------------------------- */

static void start_tls(void *link)
{
    Socket *socket = link;
    if (socket->tls == NULL) {
        socket->tls = tls_open(socket->sockets->identity, socket->sockets->memory);
    }
    if (socket->tls == NULL) {
        fail(socket);
    }
}

static bool start_work(void *link, Chore chore)
{
    Socket *socket = link;
    return workers_start(socket->sockets->workers, socket->connection, chore);
}

static void on_patience_ended(uv_timer_t *timer)
{
    close_socket(timer->data);
}

static void on_output_ended(uv_shutdown_t *request, int status)
{
    Socket *socket = request->handle->data;
    socket->has_output_ended = true;
    if (status < 0 || socket->has_input_ended) {
        close_socket(socket);
    } else {
        uint64_t linger_ms = socket->sockets->is_in_haste ? HASTY_LINGER_MS : LINGER_MS;
        uv_timer_start(&socket->timer, on_patience_ended, linger_ms, 0);
    }
}

static void hang_up(void *link)
{
    Socket *socket = link;
    socket->connection = NULL;
    if (socket->tls != NULL) {
        Buffer records;
        buffer_init(&records, socket->sockets->memory);
        write_records(socket, &records, tls_say_goodbye(socket->tls, &records));
    }
    if (socket->has_failed || (socket->has_input_ended && unsent_bytes(socket) == 0) ||
        uv_shutdown(&socket->shutdown, stream_of(socket), on_output_ended) != 0) {
        close_socket(socket);
        return;
    }
    set_reading(socket, true);
    uv_timer_start(&socket->timer, on_patience_ended, FLUSH_MS, 0);
}

const Transport SOCKET_TRANSPORT = {
    .send = send_bytes,
    .start_tls = start_tls,
    .set_reading = set_reading,
    .start_work = start_work,
    .hang_up = hang_up,
};

static bool is_peer_local(const Socket *socket)
{
    Address peer;
    int length = sizeof peer;
    return uv_tcp_getpeername(&socket->tcp, &peer.any, &length) == 0 && address_is_loopback(&peer);
}

static Socket *open_socket(Sockets *sockets, uv_loop_t *loop)
{
    Socket *socket = memory_allocate_zeroed(sockets->memory, 1, sizeof *socket);
    if (socket == NULL) {
        return NULL;
    }
    uv_tcp_init(loop, &socket->tcp);
    uv_timer_init(loop, &socket->timer);
    socket->tcp.data = socket;
    socket->timer.data = socket;
    socket->open_handle_count = 2;
    socket->sockets = sockets;
    link_init(&socket->in_all, socket);
    list_add(&sockets->all, &socket->in_all);
    sockets->count++;
    return socket;
}

bool sockets_accept(Sockets *sockets, uv_stream_t *listener, const Protocol *protocol,
                    bool starts_with_tls)
{
    Socket *socket = open_socket(sockets, listener->loop);
    if (socket == NULL) {
        return false;
    }
    if (uv_accept(listener, stream_of(socket)) == 0 && sockets->count <= sockets->most_count) {
        socket->connection =
            service_connect(sockets->service, protocol, socket, is_peer_local(socket));
    }
    if (socket->connection == NULL) {
        close_socket(socket);
        return true;
    }
    uv_tcp_nodelay(&socket->tcp, true);
    uv_tcp_keepalive(&socket->tcp, true, KEEP_ALIVE_SECONDS);
    if (starts_with_tls) {
        start_tls(socket);
    }
    set_reading(socket, true);
    return true;
}

void sockets_close_all(Sockets *sockets)
{
    while (!list_is_empty(&sockets->all)) {
        close_socket(list_first(&sockets->all));
    }
}
