/*
 * Reads packets from memory through libpcap.
 *
 * The library is loaded when the first capture is met, because it brings D-Bus, systemd and more
 * with it. Its own few allocations are not counted. Each reader is for one thread.
 */
#ifndef WEIR_FORMAT_PACKETS_LIBPCAP_H
#define WEIR_FORMAT_PACKETS_LIBPCAP_H

#include <stdint.h>

#include "base/error.h"

/* A packet as it was captured. `bytes` is valid until the next read. */
typedef struct Frame {
    int64_t seconds;
    int64_t microseconds;
    uint32_t wire_length;
    uint32_t length;
    const uint8_t *bytes;
} Frame;

typedef struct Extent {
    const char *bytes;
    size_t length;
} Extent;

/* All zeros is closed. It must not move while it is open. */
typedef struct FrameReader {
    struct pcap *handle;
    Extent headers; /* what libpcap has yet to take of them */
    Extent records;
} FrameReader;

typedef enum FrameResult {
    FRAME_READ,
    FRAME_REFUSED, /* the packet is passed over, and `frame_reader_complaint` says why */
    FRAME_OUT_OF_MEMORY,
} FrameResult;

/* Must have succeeded once before any of the rest is called. `file` is for the message. */
bool libpcap_load(const char *file, Error *error);

/* NULL if libpcap knows none. */
const char *libpcap_link_name(uint16_t link_type);

/* Borrows both extents, which together are a capture. */
bool frame_reader_open(FrameReader *reader, Extent headers, Extent records, const char *file,
                       Error *error);
void frame_reader_close(FrameReader *reader);

FrameResult frame_reader_next(FrameReader *reader, Frame *frame);
const char *frame_reader_complaint(const FrameReader *reader);

#endif
