#include "format/packets/dissect.h"

enum {
    LINK_BSD_LOOPBACK = 0,
    LINK_ETHERNET = 1,
    LINK_OLD_RAW_IP = 12,
    LINK_RAW_IP = 101,
    LINK_OPENBSD_LOOPBACK = 108,
    LINK_LINUX_COOKED = 113,
    LINK_IPV4 = 228,
    LINK_IPV6 = 229,
    LINK_LINUX_COOKED_2 = 276,

    ETHERTYPE_IPV4 = 0x0800,
    ETHERTYPE_IPV6 = 0x86DD,
    ETHERTYPE_VLAN = 0x8100,
    ETHERTYPE_SERVICE_VLAN = 0x88A8,
    ETHERTYPE_OLD_STACKED_VLAN = 0x9100,
    ETHERTYPE_OTHER_STACKED_VLAN = 0x9200,

    PROTOCOL_HOP_BY_HOP = 0,
    PROTOCOL_ICMP = 1,
    PROTOCOL_TCP = 6,
    PROTOCOL_UDP = 17,
    PROTOCOL_ROUTING = 43,
    PROTOCOL_FRAGMENT = 44,
    PROTOCOL_AUTHENTICATION = 51,
    PROTOCOL_ICMPV6 = 58,
    PROTOCOL_NOTHING = 59,
    PROTOCOL_DESTINATION_OPTIONS = 60,
    PROTOCOL_SCTP = 132,

    ETHERNET_HEADER_BYTES = 14,
    COOKED_HEADER_BYTES = 16,
    COOKED_2_HEADER_BYTES = 20,
    LOOPBACK_HEADER_BYTES = 4,
    VLAN_TAG_BYTES = 4,
    IPV4_HEADER_BYTES = 20,
    IPV6_HEADER_BYTES = 40,
    FRAGMENT_HEADER_BYTES = 8,
    TCP_HEADER_BYTES = 20,
    UDP_HEADER_BYTES = 8,
    ICMP_HEADER_BYTES = 8,
    SCTP_HEADER_BYTES = 12,

    IPV4_FRAGMENT_OFFSET_MASK = 0x1FFF,
    IPV6_FRAGMENT_OFFSET_MASK = 0xFFF8,
};

/* ---- Bounds: no byte is reached but through these ------------------------------------------- */

static inline Octets octets_at(Octets octets, size_t offset, size_t length)
{
    bool is_there = octets.bytes != NULL && offset + length <= octets.length;
    return is_there ? (Octets){octets.bytes + offset, length} : (Octets){0};
}

static inline Octets octets_after(Octets octets, size_t offset)
{
    return offset <= octets.length ? octets_at(octets, offset, octets.length - offset)
                                   : (Octets){0};
}

static inline Octets octets_up_to(Octets octets, size_t length)
{
    return (Octets){octets.bytes, length < octets.length ? length : octets.length};
}

/* In network order, of at most four bytes. */
static inline int64_t number_at(Octets octets, size_t offset, size_t length)
{
    if (offset + length > octets.length) {
        return PACKET_ABSENT;
    }
    int64_t number = 0;
    for (size_t i = 0; i < length; i++) {
        number = number << 8 | octets.bytes[offset + i];
    }
    return number;
}

/* The upper half of a byte. */
static inline int64_t nibble_at(Octets octets, size_t offset)
{
    return offset < octets.length ? octets.bytes[offset] >> 4 : PACKET_ABSENT;
}

/* ---- Transport ------------------------------------------------------------------------------ */

static void find_ports(Octets segment, Packet *packet)
{
    packet->source_port = number_at(segment, 0, 2);
    packet->destination_port = number_at(segment, 2, 2);
}

static void dissect_tcp(Octets segment, Packet *packet)
{
    find_ports(segment, packet);
    packet->tcp_flags = number_at(segment, 13, 1);
    int64_t header_length = 4 * nibble_at(segment, 12);
    if (header_length >= TCP_HEADER_BYTES) {
        packet->payload = octets_after(segment, (size_t)header_length);
    }
}

/* A length of 0 stands for one that is too great for its field. */
static void dissect_udp(Octets datagram, Packet *packet)
{
    find_ports(datagram, packet);
    int64_t length = number_at(datagram, 4, 2);
    if (length > 0) {
        datagram = octets_up_to(datagram, (size_t)length);
    }
    packet->payload = octets_after(datagram, UDP_HEADER_BYTES);
}

static void dissect_transport(Octets segment, Packet *packet)
{
    switch (packet->protocol) {
    case PROTOCOL_TCP:
        dissect_tcp(segment, packet);
        break;
    case PROTOCOL_UDP:
        dissect_udp(segment, packet);
        break;
    case PROTOCOL_SCTP:
        find_ports(segment, packet);
        packet->payload = octets_after(segment, SCTP_HEADER_BYTES);
        break;
    case PROTOCOL_ICMP:
    case PROTOCOL_ICMPV6:
        packet->payload = octets_after(segment, ICMP_HEADER_BYTES);
        break;
    default:
        packet->payload = segment;
        break;
    }
}

/* ---- IP ------------------------------------------------------------------------------------- */

/*
 * In both versions, the header's length field cuts off what the link added. It is 0 where the
 * network card was left to split the packet, which then takes the whole frame.
 */

static void dissect_ipv4(Octets datagram, Packet *packet)
{
    if (nibble_at(datagram, 0) != 4) {
        return;
    }
    size_t header_length = 4 * (size_t)(number_at(datagram, 0, 1) & 0x0F);
    if (header_length < IPV4_HEADER_BYTES) {
        return;
    }
    packet->identification = number_at(datagram, 4, 2);
    packet->hop_limit = number_at(datagram, 8, 1);
    packet->protocol = number_at(datagram, 9, 1);
    packet->source = octets_at(datagram, 12, IPV4_ADDRESS_BYTES);
    packet->destination = octets_at(datagram, 16, IPV4_ADDRESS_BYTES);

    int64_t length = number_at(datagram, 2, 2);
    Octets whole = length > 0 ? octets_up_to(datagram, (size_t)length) : datagram;
    Octets body = octets_after(whole, header_length);
    if ((number_at(datagram, 6, 2) & IPV4_FRAGMENT_OFFSET_MASK) == 0) {
        dissect_transport(body, packet);
    } else {
        packet->payload = body;
    }
}

static bool is_extension(int64_t protocol)
{
    return protocol == PROTOCOL_HOP_BY_HOP || protocol == PROTOCOL_ROUTING ||
           protocol == PROTOCOL_FRAGMENT || protocol == PROTOCOL_AUTHENTICATION ||
           protocol == PROTOCOL_DESTINATION_OPTIONS;
}

static Octets skip_extension(int64_t protocol, Octets body)
{
    int64_t units = number_at(body, 1, 1);
    if (units == PACKET_ABSENT) {
        return (Octets){0};
    }
    if (protocol == PROTOCOL_FRAGMENT) {
        return octets_after(body, FRAGMENT_HEADER_BYTES);
    }
    int64_t length = protocol == PROTOCOL_AUTHENTICATION ? 4 * (units + 2) : 8 * (units + 1);
    return octets_after(body, (size_t)length);
}

static void dissect_ipv6(Octets datagram, Packet *packet)
{
    if (nibble_at(datagram, 0) != 6) {
        return;
    }
    packet->protocol = number_at(datagram, 6, 1);
    packet->hop_limit = number_at(datagram, 7, 1);
    packet->source = octets_at(datagram, 8, IPV6_ADDRESS_BYTES);
    packet->destination = octets_at(datagram, 24, IPV6_ADDRESS_BYTES);

    Octets body = octets_after(datagram, IPV6_HEADER_BYTES);
    int64_t length = number_at(datagram, 4, 2);
    if (length > 0 || packet->protocol == PROTOCOL_NOTHING) {
        body = octets_up_to(body, (size_t)length);
    }
    bool is_later_fragment = false;
    while (is_extension(packet->protocol) && !is_later_fragment) {
        int64_t extension = packet->protocol;
        if (extension == PROTOCOL_FRAGMENT) {
            is_later_fragment = (number_at(body, 2, 2) & IPV6_FRAGMENT_OFFSET_MASK) != 0;
            packet->identification = number_at(body, 4, 4);
        }
        packet->protocol = number_at(body, 0, 1);
        body = skip_extension(extension, body);
    }
    if (is_later_fragment) {
        packet->payload = body;
    } else {
        dissect_transport(body, packet);
    }
}

/* ---- Links ---------------------------------------------------------------------------------- */

static bool is_vlan(int64_t ethertype)
{
    return ethertype == ETHERTYPE_VLAN || ethertype == ETHERTYPE_SERVICE_VLAN ||
           ethertype == ETHERTYPE_OLD_STACKED_VLAN || ethertype == ETHERTYPE_OTHER_STACKED_VLAN;
}

/* For a link whose header has an EtherType at `type_offset`. */
static void dissect_typed(Octets frame, size_t type_offset, size_t header_length, Packet *packet)
{
    int64_t ethertype = number_at(frame, type_offset, 2);
    Octets body = octets_after(frame, header_length);
    while (is_vlan(ethertype)) {
        ethertype = number_at(body, 2, 2);
        body = octets_after(body, VLAN_TAG_BYTES);
    }
    if (ethertype == ETHERTYPE_IPV4) {
        dissect_ipv4(body, packet);
    } else if (ethertype == ETHERTYPE_IPV6) {
        dissect_ipv6(body, packet);
    }
}

/* Each of the two looks at the version first. */
static void dissect_raw(Octets datagram, Packet *packet)
{
    dissect_ipv4(datagram, packet);
    dissect_ipv6(datagram, packet);
}

/* The header is the capturing system's own address family, in that system's byte order. */
static void dissect_loopback(Octets frame, Packet *packet)
{
    int64_t family = number_at(frame, 0, LOOPBACK_HEADER_BYTES);
    switch (family > UINT16_MAX ? __builtin_bswap32((uint32_t)family) : family) {
    case 2:  /* IPv4 */
    case 24: /* IPv6 on NetBSD and OpenBSD */
    case 28: /* on FreeBSD */
    case 30: /* on macOS */
        dissect_raw(octets_after(frame, LOOPBACK_HEADER_BYTES), packet);
        break;
    default:
        break;
    }
}

bool link_type_is_known(uint16_t link_type)
{
    switch (link_type) {
    case LINK_ETHERNET:
    case LINK_LINUX_COOKED:
    case LINK_LINUX_COOKED_2:
    case LINK_BSD_LOOPBACK:
    case LINK_OPENBSD_LOOPBACK:
    case LINK_RAW_IP:
    case LINK_OLD_RAW_IP:
    case LINK_IPV4:
    case LINK_IPV6:
        return true;
    default:
        return false;
    }
}

void packet_dissect(uint16_t link_type, Octets frame, Packet *packet)
{
    *packet = (Packet){
        .protocol = PACKET_ABSENT,
        .identification = PACKET_ABSENT,
        .hop_limit = PACKET_ABSENT,
        .source_port = PACKET_ABSENT,
        .destination_port = PACKET_ABSENT,
        .tcp_flags = PACKET_ABSENT,
    };
    switch (link_type) {
    case LINK_ETHERNET:
        dissect_typed(frame, ETHERNET_HEADER_BYTES - 2, ETHERNET_HEADER_BYTES, packet);
        break;
    case LINK_LINUX_COOKED:
        dissect_typed(frame, COOKED_HEADER_BYTES - 2, COOKED_HEADER_BYTES, packet);
        break;
    case LINK_LINUX_COOKED_2:
        dissect_typed(frame, 0, COOKED_2_HEADER_BYTES, packet);
        break;
    case LINK_BSD_LOOPBACK:
    case LINK_OPENBSD_LOOPBACK:
        dissect_loopback(frame, packet);
        break;
    default:
        dissect_raw(frame, packet);
        break;
    }
}
