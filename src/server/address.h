/* Where to listen. */
#ifndef WEIR_SERVER_ADDRESS_H
#define WEIR_SERVER_ADDRESS_H

#include <netinet/in.h>
#include <sys/socket.h>

#include "base/error.h"

typedef union Address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

typedef struct AddressText {
    char text[64];
} AddressText;

/* From HOST:PORT or [IPV6]:PORT. A PORT alone is on 127.0.0.1, which is also localhost. */
bool address_parse(Address *address, const char *text, Error *error);

bool address_is_loopback(const Address *address);
AddressText address_text(const Address *address);

#endif
