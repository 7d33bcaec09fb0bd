/*
 * Finds the fields in a frame's link, IP and transport headers.
 *
 * Any bytes are safe to give. A field is found only if all of it was captured, and if the headers
 * before it make sense.
 */
#ifndef WEIR_FORMAT_PACKETS_DISSECT_H
#define WEIR_FORMAT_PACKETS_DISSECT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PACKET_ABSENT = -1,
    IPV4_ADDRESS_BYTES = 4,
    IPV6_ADDRESS_BYTES = 16,

    TCP_FIN = 0x01,
    TCP_SYN = 0x02,
    TCP_RST = 0x04,
    TCP_ACK = 0x10,
};

/* Part of a frame. Without `bytes` it is absent, which is not the same as empty. */
typedef struct Octets {
    const uint8_t *bytes;
    size_t length;
} Octets;

/* A number that was not found is PACKET_ABSENT. */
typedef struct Packet {
    Octets source;
    Octets destination;
    int64_t protocol; /* that follows IPv6's extension headers */
    int64_t identification;
    int64_t hop_limit;
    int64_t source_port;
    int64_t destination_port;
    int64_t tcp_flags;
    Octets payload;
} Packet;

/* By the numbers in files, which tcpdump.org lists as LINKTYPE_ values. */
bool link_type_is_known(uint16_t link_type);

/* The packet borrows from the frame. */
void packet_dissect(uint16_t link_type, Octets frame, Packet *packet);

#endif
