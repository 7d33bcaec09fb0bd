/*
 * TCP as the service's transport, with or without TLS.
 *
 * A socket outlives its connection. It stays until its output has left, and then until the peer
 * closes its end, since closing on unread input resets the connection and can destroy the last
 * words. Both waits are bounded.
 */
#ifndef WEIR_SERVER_SOCKETS_H
#define WEIR_SERVER_SOCKETS_H

#include <uv.h>

#include "server/list.h"
#include "server/service.h"
#include "server/tls.h"
#include "server/workers.h"

enum {
    SOCKET_READ_BYTES = 64 * 1024,
};

typedef struct Sockets {
    Service *service;
    Workers *workers;
    const TlsIdentity *identity; /* or NULL */
    Memory *memory;
    size_t most_count; /* beyond it, a new one is closed unheard */
    bool is_in_haste;  /* the process is about to end, so peers get little time to close */

    Link all;
    size_t count;
    char read_bytes[SOCKET_READ_BYTES];
} Sockets;

extern const Transport SOCKET_TRANSPORT;

/* False if memory ran out: the listener is then silent until this has been called again. */
bool sockets_accept(Sockets *sockets, uv_stream_t *listener, const Protocol *protocol,
                    bool starts_with_tls);

/* Drops what they have not sent. None may have a connection any more. */
void sockets_close_all(Sockets *sockets);

#endif
