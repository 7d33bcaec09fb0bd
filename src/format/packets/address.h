/* IP addresses as text: what inet_ntop writes, without its calls to sprintf. */
#ifndef WEIR_FORMAT_PACKETS_ADDRESS_H
#define WEIR_FORMAT_PACKETS_ADDRESS_H

#include "format/packets/dissect.h"

enum {
    ADDRESS_TEXT_MAX_BYTES = 39,
};

/* The address has the length of either version. Returns that of the text, which has no NUL. */
size_t address_format(char *text, Octets address);

#endif
