#include "format/packets/packets.h"

#include <assert.h>

#include "data/datetime.h"
#include "format/packets/address.h"
#include "format/packets/capture.h"
#include "format/packets/columns.h"
#include "format/packets/libpcap.h"

static const char PACKET_CURE[] = "the other packets were read; pcapfix may repair this one";
static const Flaw NO_INTERFACE = {"the packet is from an interface that has not been described",
                                  PACKET_CURE};

/* Goes through the records of a piece, while libpcap follows it from packet to packet. */
typedef struct Decoder {
    const Binding *binding;
    Packets packets;
    Arena *arena;
    Records *records;
    Vector *columns; /* in their own types; a row is NULL until it is given a value */
    bool looks_into_frames;
    Capture capture;
    FrameReader reader; /* closed by a header, and opened again by the next packet */
} Decoder;

/* ---- One packet's row ----------------------------------------------------------------------- */

static inline void set_integer(Vector *vector, size_t row, int64_t number)
{
    ((int64_t *)vector->values)[row] = number;
    vector->nulls[row] = false;
}

static inline void set_number(Vector *vector, size_t row, int64_t number)
{
    if (number != PACKET_ABSENT) {
        set_integer(vector, row, number);
    }
}

static inline void set_flag(Vector *vector, size_t row, int64_t flags, int64_t flag)
{
    if (flags != PACKET_ABSENT) {
        set_integer(vector, row, (flags & flag) != 0);
    }
}

/* The bytes are libpcap's, or on the stack, so a long string needs a copy. */
static bool set_string(Vector *vector, size_t row, const char *bytes, size_t length, Arena *arena)
{
    if (length > STRING_INLINE_BYTES) {
        bytes = arena_copy(arena, bytes, length);
        if (bytes == NULL) {
            return false;
        }
    }
    ((String *)vector->values)[row] = string_of(bytes, length);
    vector->nulls[row] = false;
    return true;
}

static bool set_address(Vector *vector, size_t row, Octets address, Arena *arena)
{
    char text[ADDRESS_TEXT_MAX_BYTES];
    return address.bytes == NULL ||
           set_string(vector, row, text, address_format(text, address), arena);
}

static bool set_payload(Vector *vector, size_t row, Octets payload, Arena *arena)
{
    return payload.bytes == NULL ||
           set_string(vector, row, (const char *)payload.bytes, payload.length, arena);
}

/* The seconds of pcap have no sign, but libpcap gives them one, which would end time in 2038. */
static void set_time(Vector *vector, size_t row, const Frame *frame, bool is_pcapng)
{
    int64_t seconds = is_pcapng ? frame->seconds : (uint32_t)frame->seconds;
    Int128 time = (Int128)seconds * MICROSECONDS_PER_SECOND + frame->microseconds;
    if (time == (int64_t)time && timestamp_is_in_range((int64_t)time)) {
        set_integer(vector, row, (int64_t)time);
    }
}

static bool set_field(Vector *vector, size_t row, PacketColumn column, const Packet *packet,
                      Arena *arena)
{
    switch (column) {
    case PACKET_SRC:
        return set_address(vector, row, packet->source, arena);
    case PACKET_DST:
        return set_address(vector, row, packet->destination, arena);
    case PACKET_PAYLOAD:
        return set_payload(vector, row, packet->payload, arena);
    case PACKET_PROTOCOL:
        set_number(vector, row, packet->protocol);
        break;
    case PACKET_SRC_PORT:
        set_number(vector, row, packet->source_port);
        break;
    case PACKET_DST_PORT:
        set_number(vector, row, packet->destination_port);
        break;
    case PACKET_IP_ID:
        set_number(vector, row, packet->identification);
        break;
    case PACKET_TTL:
        set_number(vector, row, packet->hop_limit);
        break;
    case PACKET_SYN:
        set_flag(vector, row, packet->tcp_flags, TCP_SYN);
        break;
    case PACKET_ACK:
        set_flag(vector, row, packet->tcp_flags, TCP_ACK);
        break;
    case PACKET_FIN:
        set_flag(vector, row, packet->tcp_flags, TCP_FIN);
        break;
    case PACKET_RST:
        set_flag(vector, row, packet->tcp_flags, TCP_RST);
        break;
    default:
        break;
    }
    return true;
}

static bool fill_row(const Decoder *decoder, size_t row, CaptureRecord record, const Frame *frame)
{
    const Binding *binding = decoder->binding;
    Packet packet;
    if (decoder->looks_into_frames) {
        packet_dissect(decoder->capture.link_types[record.interface],
                       (Octets){frame->bytes, frame->length}, &packet);
    }
    for (size_t slot = 0; slot < binding->needed_count; slot++) {
        Vector *vector = &decoder->columns[slot];
        size_t column = binding->columns[slot];
        if (column == PACKET_TS && record.has_time) {
            set_time(vector, row, frame, decoder->capture.is_pcapng);
        } else if (column == PACKET_LENGTH) {
            set_integer(vector, row, frame->wire_length);
        } else if (decoder->looks_into_frames && column != BINDING_NOWHERE &&
                   !set_field(vector, row, (PacketColumn)column, &packet, decoder->arena)) {
            return false;
        }
    }
    return true;
}

/* ---- A piece -------------------------------------------------------------------------------- */

static bool reject(const Decoder *decoder, size_t row, const Flaw *flaw)
{
    Fault fault = {.kind = FAULT_FLAW, .flaw = flaw};
    return records_reject(decoder->records, row, &fault, decoder->arena);
}

static bool reject_as_libpcap_did(const Decoder *decoder, size_t row)
{
    Flaw *flaw = arena_allocate(decoder->arena, sizeof *flaw);
    const char *cause = arena_format(decoder->arena, "libpcap cannot read the packet: %s",
                                     frame_reader_complaint(&decoder->reader));
    if (flaw == NULL || cause == NULL) {
        return false;
    }
    *flaw = (Flaw){cause, PACKET_CURE};
    return reject(decoder, row, flaw);
}

static bool open_reader(Decoder *decoder, size_t position, Error *error)
{
    Packets packets = decoder->packets;
    capture_level_interfaces(&decoder->capture);
    Extent headers = {decoder->capture.headers.bytes, decoder->capture.headers.length};
    Extent rest = {packets.bytes + position, packets.length - position};
    return frame_reader_open(&decoder->reader, headers, rest, packets.file, error);
}

static bool decode_packet(Decoder *decoder, size_t position, CaptureRecord record, Error *error)
{
    size_t row = decoder->records->count++;
    decoder->records->spans[row] = (Span){(uint32_t)position, (uint32_t)position + record.length};
    if (decoder->capture.interface_count == 0) {
        return reject(decoder, row, &NO_INTERFACE);
    }
    if (decoder->reader.handle == NULL && !open_reader(decoder, position, error)) {
        return false;
    }
    Frame frame;
    FrameResult result = frame_reader_next(&decoder->reader, &frame);
    if (result != FRAME_READ) {
        return result == FRAME_REFUSED && reject_as_libpcap_did(decoder, row);
    }
    if (record.interface >= decoder->capture.interface_count) {
        return reject(decoder, row, &NO_INTERFACE);
    }
    return fill_row(decoder, row, record, &frame);
}

static bool decode_records(Decoder *decoder, Error *error)
{
    Packets packets = decoder->packets;
    bool is_done = true;
    for (size_t position = 0; is_done && decoder->records->count < packets.count;) {
        const char *bytes = packets.bytes + position;
        CaptureRecord record = capture_record(&decoder->capture, bytes, packets.length - position);
        assert(record.length > 0);
        if (record.kind == CAPTURE_PACKET) {
            is_done = decode_packet(decoder, position, record, error);
        } else if (record.kind != CAPTURE_OTHER) {
            frame_reader_close(&decoder->reader);
            is_done = capture_add_header(&decoder->capture, record, bytes, packets.file, error);
        }
        position += record.length;
    }
    return is_done;
}

static bool prepare_columns(Decoder *decoder)
{
    const Binding *binding = decoder->binding;
    size_t count = decoder->packets.count;
    decoder->columns = arena_allocate(decoder->arena, binding->needed_count * sizeof(Vector));
    if (decoder->columns == NULL) {
        return false;
    }
    for (size_t slot = 0; slot < binding->needed_count; slot++) {
        size_t column = binding->columns[slot];
        bool is_there = column != BINDING_NOWHERE;
        Type type =
            is_there ? packet_column_type((PacketColumn)column) : binding->needed[slot]->type;
        Vector *vector = &decoder->columns[slot];
        if (!vector_allocate(vector, type, count, decoder->arena) ||
            !vector_allow_nulls(vector, count, decoder->arena)) {
            return false;
        }
        memset(vector->values, 0, count * type_width(type));
        memset(vector->nulls, true, count);
        decoder->looks_into_frames |= is_there && column > PACKET_LENGTH;
    }
    return true;
}

/* Gives the needed columns in their own types, or NULL. */
static Vector *read_columns(const Binding *binding, Packets packets, Arena *arena, Records *records,
                            Error *error)
{
    Decoder decoder = {.binding = binding, .packets = packets, .arena = arena, .records = records};
    capture_init(&decoder.capture, arena->memory);
    bool is_done = records_init(records, packets.count, true, arena) && prepare_columns(&decoder) &&
                   decode_records(&decoder, error);
    frame_reader_close(&decoder.reader);
    capture_release(&decoder.capture);
    for (size_t slot = 0; is_done && slot < binding->needed_count; slot++) {
        vector_drop_unused_nulls(&decoder.columns[slot], packets.count);
    }
    return is_done ? decoder.columns : NULL;
}

bool packets_decode(const Binding *binding, Packets packets, Arena *arena, Records *records,
                    Vector **columns, Error *error)
{
    *columns = read_columns(binding, packets, arena, records, error);
    bool is_done = *columns != NULL;
    for (size_t slot = 0; is_done && slot < binding->needed_count; slot++) {
        is_done = packet_column_convert(binding->needed[slot], records, arena, &(*columns)[slot]);
    }
    return is_done;
}

/* ---- Inference ------------------------------------------------------------------------------ */

static Finding finding_of(PacketColumn column)
{
    return (Finding){packet_column_name(column),
                     .evidence = evidence_of_kind(packet_column_type(column).kind)};
}

bool packets_describe(Arena *arena, Survey *survey)
{
    *survey = (Survey){.count = PACKET_COLUMN_COUNT};
    survey->findings = arena_allocate(arena, survey->count * sizeof *survey->findings);
    for (PacketColumn column = 0; survey->findings != NULL && column < survey->count; column++) {
        survey->findings[column] = finding_of(column);
    }
    return survey->findings != NULL;
}

bool packets_survey(const Binding *binding, Packets packets, Arena *arena, Survey *survey,
                    Error *error)
{
    Records records;
    const Vector *columns = read_columns(binding, packets, arena, &records, error);
    Finding *findings = arena_allocate(arena, binding->needed_count * sizeof *findings);
    if (columns == NULL || findings == NULL) {
        return false;
    }
    for (size_t slot = 0; slot < binding->needed_count; slot++) {
        findings[slot] = finding_of((PacketColumn)binding->columns[slot]);
        if (type_storage(columns[slot].type) == STORAGE_INTEGER) {
            evidence_add_numbers(&findings[slot].evidence, &columns[slot], packets.count);
        }
    }
    *survey = (Survey){.findings = findings, .count = binding->needed_count};
    return true;
}
