/*
 * The records of a packet capture, in the pcap or the pcapng format.
 *
 *   pcap     | file header | packet | packet | ...
 *   pcapng   | section | interface | packet | interface | packet | statistics | section | ...
 *
 * libpcap reads packets, but only from the start of a capture, and it waits for each to be whole.
 * So the records are told apart here, and the headers in force are kept: those headers, followed by
 * any run of whole records, are a capture of their own.
 */
#ifndef WEIR_FORMAT_PACKETS_CAPTURE_H
#define WEIR_FORMAT_PACKETS_CAPTURE_H

#include "base/buffer.h"
#include "format/fault.h"

enum {
    CAPTURE_MAGIC_BYTES = 4,
    CAPTURE_MAX_INTERFACES = 1024,
};

/* What a reader must remember of the records that it has passed. */
typedef struct Capture {
    Buffer headers; /* the file header, or the section's header and its interfaces */
    bool is_pcapng;
    bool is_big_endian;
    size_t packet_header_bytes; /* of pcap */
    size_t interface_count;
    uint16_t link_types[CAPTURE_MAX_INTERFACES];
} Capture;

typedef enum CaptureRecordKind {
    CAPTURE_PACKET,
    CAPTURE_START,     /* a file header or a section's, which may follow any record */
    CAPTURE_INTERFACE, /* of pcapng */
    CAPTURE_OTHER,     /* says nothing about packets */
    CAPTURE_PARTIAL,   /* its end has not come */
    CAPTURE_DAMAGED,   /* where the next record starts cannot be known */
} CaptureRecordKind;

typedef struct CaptureRecord {
    CaptureRecordKind kind;
    uint32_t length;
    union {
        struct {
            uint32_t interface; /* of a packet; it may never have been described */
            bool has_time;
        };
        const Flaw *flaw; /* of a record that is damaged, or partial should no more come */
    };
} CaptureRecord;

/* Whether the CAPTURE_MAGIC_BYTES at `bytes` are those that start a capture. */
bool capture_has_magic(const char *bytes);

void capture_init(Capture *capture, Memory *memory);
void capture_release(Capture *capture);

/* The record that starts at `bytes`. It reads none but the `length` bytes there. */
CaptureRecord capture_record(const Capture *capture, const char *bytes, size_t length);

/* Takes note of a CAPTURE_START or a CAPTURE_INTERFACE. Fails on what is not supported. */
bool capture_add_header(Capture *capture, CaptureRecord record, const char *bytes, const char *file,
                        Error *error);

/*
 * Rewrites `headers` so that all interfaces have one link type and one snap length, as libpcap
 * demands. `link_types` stays true.
 */
void capture_level_interfaces(Capture *capture);

#endif
