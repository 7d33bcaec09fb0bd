/* The listening sockets, one for each protocol. */
#ifndef WEIR_SERVER_DOORS_H
#define WEIR_SERVER_DOORS_H

#include <uv.h>

#include "server/server.h"
#include "server/sockets.h"

typedef struct Entrance {
    uv_tcp_t tcp;
    Door door;
    Sockets *sockets;
    AddressText address;
    bool is_open;
    bool has_unaccepted;
} Entrance;

/* Starts zeroed. Clients wait in the kernel's queue until the loop runs. */
typedef struct Doors {
    Entrance entrances[DOOR_COUNT];
} Doors;

bool doors_open(Doors *doors, const ServerConfig *config, uv_loop_t *loop, Sockets *sockets,
                Error *error);
void doors_close(Doors *doors);

/* NULL if it is not open. */
const char *doors_address(const Doors *doors, Door door);

/* Accepts the clients for whom memory had run out. False if it still has. */
bool doors_catch_up(Doors *doors);

#endif
