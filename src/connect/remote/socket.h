/* Plain TCP, for a link's thread. The descriptors never block. */
#ifndef WEIR_CONNECT_REMOTE_SOCKET_H
#define WEIR_CONNECT_REMOTE_SOCKET_H

#include "connect/remote/link.h"

/* Both are for the endpoint's host and port, and give -1 on failure. */
int socket_connect(Link *link, Error *error);
int socket_listen(Link *link, Error *error);

/* So that a peer that has vanished is noticed within a minute. */
void socket_keep_alive(int descriptor);

/* Closes it unless it is -1, and makes it that. */
void socket_close(int *descriptor);

#endif
