#include "format/packets/capture.h"

#include "format/bytes.h"
#include "format/packets/dissect.h"
#include "format/packets/libpcap.h"

/* The layouts are those of pcap-savefile(5) and of the IETF's draft on pcapng. */
#define MAGIC_MICROSECONDS UINT32_C(0xA1B2C3D4)
#define MAGIC_NANOSECONDS UINT32_C(0xA1B23C4D)
#define MAGIC_LONG_HEADERS                                                                         \
    UINT32_C(0xA1B2CD34) /* Kuznetzov's variant, which some routers write                          \
                          */

enum {
    FILE_HEADER_BYTES = 24,
    FILE_VERSION_OFFSET = 4,
    FILE_LINK_TYPE_OFFSET = 20,
    PACKET_HEADER_BYTES = 16,
    LONG_PACKET_HEADER_BYTES = 24,
    PACKET_LENGTH_OFFSET = 8,

    BLOCK_SECTION = 0x0A0D0D0A,
    BLOCK_INTERFACE = 1,
    BLOCK_OBSOLETE_PACKET = 2,
    BLOCK_SIMPLE_PACKET = 3,
    BLOCK_ENHANCED_PACKET = 6,
    BLOCK_LENGTH_OFFSET = 4,
    BLOCK_BODY_OFFSET = 8,
    EMPTY_BLOCK_BYTES = 12,
    BYTE_ORDER_MAGIC = 0x1A2B3C4D,
    SHORTEST_INTERFACE_BYTES = 20,
    INTERFACE_LINK_BYTES = 8, /* the link type, a reserved field and the snap length */

    /* The first two are libpcap's. */
    PACKET_MAX_BYTES = 256 << 10,
    BLOCK_MAX_BYTES = 16 << 20,
    HEADERS_MAX_BYTES = 1 << 20,
};

static const char DAMAGE_CURE[] = "the rest of this file cannot be read; copy the capture again as "
                                  "binary data, or repair it with pcapfix";
static const char CUT_CURE[] = "the packets before it were read; let the program that writes a "
                               "capture finish before copying it";

static const Flaw CUT_IN_HEADER = {"the capture is cut off in its header", CUT_CURE};
static const Flaw CUT_IN_PACKET = {"the capture is cut off in the middle of a packet", CUT_CURE};
static const Flaw CUT_IN_BLOCK = {"the capture is cut off in the middle of a block", CUT_CURE};
static const Flaw LONG_PACKET = {
    "the capture is damaged: a packet claims to be longer than the limit of 256 KiB", DAMAGE_CURE};
static const Flaw ZEROS = {"the capture is damaged: there are zeros where a packet should start",
                           DAMAGE_CURE};
static const Flaw LONG_BLOCK = {
    "the capture is damaged: a block claims to be longer than the limit of 16 MiB", DAMAGE_CURE};
static const Flaw BAD_BLOCK_LENGTH = {"the capture is damaged: a block's length is wrong",
                                      DAMAGE_CURE};
static const Flaw BAD_BYTE_ORDER = {"the capture is damaged: a section has no byte order mark",
                                    DAMAGE_CURE};

static uint32_t load_32(const char *bytes, bool is_big_endian)
{
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return is_big_endian ? __builtin_bswap32(number) : number;
}

static uint16_t load_16(const char *bytes, bool is_big_endian)
{
    uint16_t number;
    memcpy(&number, bytes, sizeof number);
    return is_big_endian ? __builtin_bswap16(number) : number;
}

static bool is_pcap_magic(uint32_t number)
{
    return number == MAGIC_MICROSECONDS || number == MAGIC_NANOSECONDS ||
           number == MAGIC_LONG_HEADERS;
}

static bool starts_section(const char *bytes)
{
    return load_32(bytes, false) == BLOCK_SECTION;
}

bool capture_has_magic(const char *bytes)
{
    return starts_section(bytes) || is_pcap_magic(load_32(bytes, false)) ||
           is_pcap_magic(load_32(bytes, true));
}

/* For a CAPTURE_START of at least EMPTY_BLOCK_BYTES. */
static bool starts_big_endian(const char *bytes)
{
    return starts_section(bytes) ? load_32(bytes + BLOCK_BODY_OFFSET, true) == BYTE_ORDER_MAGIC
                                 : is_pcap_magic(load_32(bytes, true));
}

void capture_init(Capture *capture, Memory *memory)
{
    *capture = (Capture){0};
    buffer_init(&capture->headers, memory);
}

void capture_release(Capture *capture)
{
    buffer_release(&capture->headers);
}

/* ---- Telling records apart ------------------------------------------------------------------ */

static CaptureRecord partial(const Flaw *flaw)
{
    return (CaptureRecord){CAPTURE_PARTIAL, .flaw = flaw};
}

static CaptureRecord damaged(const Flaw *flaw)
{
    return (CaptureRecord){CAPTURE_DAMAGED, .flaw = flaw};
}

static CaptureRecord timed_packet(uint32_t length, uint32_t interface)
{
    return (CaptureRecord){CAPTURE_PACKET, length, .interface = interface, .has_time = true};
}

static CaptureRecord block_at(const char *bytes, size_t length, bool is_big_endian)
{
    if (length < EMPTY_BLOCK_BYTES) {
        return partial(&CUT_IN_BLOCK);
    }
    uint32_t size = load_32(bytes + BLOCK_LENGTH_OFFSET, is_big_endian);
    if (size > BLOCK_MAX_BYTES) {
        return damaged(&LONG_BLOCK);
    }
    if (size < EMPTY_BLOCK_BYTES || size % 4 != 0) {
        return damaged(&BAD_BLOCK_LENGTH);
    }
    if (length < size) {
        return partial(&CUT_IN_BLOCK);
    }
    if (load_32(bytes + size - 4, is_big_endian) != size) {
        return damaged(&BAD_BLOCK_LENGTH);
    }
    const char *body = bytes + BLOCK_BODY_OFFSET;
    switch (load_32(bytes, is_big_endian)) {
    case BLOCK_ENHANCED_PACKET:
        return timed_packet(size, load_32(body, is_big_endian));
    case BLOCK_OBSOLETE_PACKET:
        return timed_packet(size, load_16(body, is_big_endian));
    case BLOCK_SIMPLE_PACKET:
        return (CaptureRecord){CAPTURE_PACKET, .length = size};
    case BLOCK_SECTION:
        return (CaptureRecord){CAPTURE_START, .length = size};
    case BLOCK_INTERFACE:
        return size < SHORTEST_INTERFACE_BYTES ? damaged(&BAD_BLOCK_LENGTH)
                                               : (CaptureRecord){CAPTURE_INTERFACE, .length = size};
    default:
        return (CaptureRecord){CAPTURE_OTHER, .length = size};
    }
}

static CaptureRecord start_at(const char *bytes, size_t length)
{
    if (length < FILE_HEADER_BYTES) {
        return partial(&CUT_IN_HEADER);
    }
    if (!starts_section(bytes)) {
        return (CaptureRecord){CAPTURE_START, .length = FILE_HEADER_BYTES};
    }
    bool is_big_endian = starts_big_endian(bytes);
    if (load_32(bytes + BLOCK_BODY_OFFSET, is_big_endian) != BYTE_ORDER_MAGIC) {
        return damaged(&BAD_BYTE_ORDER);
    }
    return block_at(bytes, length, is_big_endian);
}

/*
 * Captures that were joined with cat have a header where a packet could be. A time can look like a
 * magic number, but then the lengths tell: a header has none there, or one that is far too long.
 */
static CaptureRecord packet_at(const Capture *capture, const char *bytes, size_t length)
{
    if (length < PACKET_HEADER_BYTES) {
        return partial(&CUT_IN_PACKET);
    }
    uint32_t captured = load_32(bytes + PACKET_LENGTH_OFFSET, capture->is_big_endian);
    if (captured == 0 || captured > PACKET_MAX_BYTES) {
        if (capture_has_magic(bytes)) {
            return start_at(bytes, length);
        }
        if (captured > 0) {
            return damaged(&LONG_PACKET);
        }
        if (load_word(bytes) == 0 && load_word(bytes + PACKET_LENGTH_OFFSET) == 0) {
            return damaged(&ZEROS);
        }
    }
    uint32_t size = (uint32_t)capture->packet_header_bytes + captured;
    return length < size ? partial(&CUT_IN_PACKET) : timed_packet(size, 0);
}

CaptureRecord capture_record(const Capture *capture, const char *bytes, size_t length)
{
    if (capture->headers.length == 0) {
        return start_at(bytes, length);
    }
    if (!capture->is_pcapng) {
        return packet_at(capture, bytes, length);
    }
    if (length >= CAPTURE_MAGIC_BYTES && capture_has_magic(bytes)) {
        return start_at(bytes, length);
    }
    return block_at(bytes, length, capture->is_big_endian);
}

/* ---- Headers -------------------------------------------------------------------------------- */

static bool refuse_link_type(uint16_t link_type, const char *file, Error *error)
{
    const char *name = libpcap_link_name(link_type);
    error_set(error, SQLSTATE_NOT_SUPPORTED,
              "\"%s\" has packets of link type %u (%s), which is not supported", file, link_type,
              name == NULL ? "unknown" : name);
    return error_hint(error, "the link types are Ethernet, Linux cooked, raw IP and BSD loopback; "
                             "capture on such an interface, or with tcpdump -i any");
}

static bool add_interface(Capture *capture, uint16_t link_type, const char *file, Error *error)
{
    if (!link_type_is_known(link_type)) {
        return refuse_link_type(link_type, file, error);
    }
    if (capture->interface_count == CAPTURE_MAX_INTERFACES) {
        error_set(error, SQLSTATE_LIMIT_EXCEEDED,
                  "a section of \"%s\" has more interfaces than the limit of %d", file,
                  CAPTURE_MAX_INTERFACES);
        return error_hint(error, "read the captures that it was merged from, as several files");
    }
    capture->link_types[capture->interface_count++] = link_type;
    return true;
}

/* Before version 2.4, a packet's two lengths could come in either order. */
static bool start_pcap(Capture *capture, const char *bytes, const char *file, Error *error)
{
    bool is_big_endian = capture->is_big_endian;
    unsigned major = load_16(bytes + FILE_VERSION_OFFSET, is_big_endian);
    unsigned minor = load_16(bytes + FILE_VERSION_OFFSET + 2, is_big_endian);
    if (major != 2 || minor != 4) {
        error_set(error, SQLSTATE_NOT_SUPPORTED,
                  "\"%s\" is a capture of version %u.%u, which is not supported", file, major,
                  minor);
        return error_hint(error, "convert it to version 2.4 on the way in: tcpdump -r FILE -w - | "
                                 "weir 'SELECT ... FROM stdin'");
    }
    bool has_long_headers = load_32(bytes, is_big_endian) == MAGIC_LONG_HEADERS;
    capture->packet_header_bytes =
        has_long_headers ? LONG_PACKET_HEADER_BYTES : PACKET_HEADER_BYTES;

    /* The upper half describes a frame's checksum. */
    uint16_t link_type = (uint16_t)load_32(bytes + FILE_LINK_TYPE_OFFSET, is_big_endian);
    return add_interface(capture, link_type, file, error);
}

bool capture_add_header(Capture *capture, CaptureRecord record, const char *bytes, const char *file,
                        Error *error)
{
    if (record.kind == CAPTURE_START) {
        buffer_clear(&capture->headers);
        capture->is_pcapng = starts_section(bytes);
        capture->is_big_endian = starts_big_endian(bytes);
        capture->interface_count = 0;
    }
    if (capture->headers.length + record.length > HEADERS_MAX_BYTES) {
        error_set(error, SQLSTATE_LIMIT_EXCEEDED,
                  "the headers of a section of \"%s\" are longer than the limit of 1 MiB", file);
        return error_hint(error, "remove the comments from the section and its interfaces");
    }
    buffer_append(&capture->headers, bytes, record.length);
    if (capture->headers.failed) {
        return false;
    }
    if (record.kind == CAPTURE_INTERFACE) {
        uint16_t link_type = load_16(bytes + BLOCK_BODY_OFFSET, capture->is_big_endian);
        return add_interface(capture, link_type, file, error);
    }
    return capture->is_pcapng || start_pcap(capture, bytes, file, error);
}

/* Zeros are a link type, and the longest snap length. A lone interface keeps its own. */
void capture_level_interfaces(Capture *capture)
{
    char *block = capture->headers.bytes;
    for (size_t i = 0; capture->interface_count > 1 && i < capture->interface_count; i++) {
        block += load_32(block + BLOCK_LENGTH_OFFSET, capture->is_big_endian);
        memset(block + BLOCK_BODY_OFFSET, 0, INTERFACE_LINK_BYTES);
    }
}
