#include "format/packets/libpcap.h"

#ifdef WEIR_HAS_PCAP

#include <errno.h>
#include <pcap/pcap.h>
#include <pthread.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>

#include "base/shared_library.h"

/* Debian's name for the library, and everyone else's. */
static const char *const LIBRARY_NAMES[] = {"libpcap.so.0.8", "libpcap.so.1", NULL};

typedef struct Library {
    __typeof__(pcap_fopen_offline) *open;
    __typeof__(pcap_next_ex) *next;
    __typeof__(pcap_geterr) *complaint;
    __typeof__(pcap_close) *close;
    __typeof__(pcap_datalink_val_to_name) *link_name;
    LoadResult result;
} Library;

/* Written once, and never unloaded. */
static Library library;
static pthread_once_t library_once = PTHREAD_ONCE_INIT;

static void load_library(void)
{
    static const LibrarySymbol symbols[] = {
        {"pcap_fopen_offline", (void *)&library.open},
        {"pcap_next_ex", (void *)&library.next},
        {"pcap_geterr", (void *)&library.complaint},
        {"pcap_close", (void *)&library.close},
        {"pcap_datalink_val_to_name", (void *)&library.link_name},
    };
    library.result = shared_library_load(LIBRARY_NAMES, symbols, sizeof symbols / sizeof *symbols);
}

bool libpcap_load(const char *file, Error *error)
{
    pthread_once(&library_once, load_library);
    if (library.result.is_loaded) {
        return true;
    }
    error_set(error, SQLSTATE_UNDEFINED_FILE,
              "\"%s\" is a packet capture, and libpcap could not be loaded to read it", file);
    error_detail(error, "%s", library.result.failure);
    return error_hint(error, "install it; on Debian: sudo apt-get install libpcap0.8");
}

const char *libpcap_link_name(uint16_t link_type)
{
    return library.link_name(link_type);
}

static ssize_t read_extents(void *cookie, char *target, size_t size)
{
    FrameReader *reader = cookie;
    Extent *extent = reader->headers.length > 0 ? &reader->headers : &reader->records;
    size = size < extent->length ? size : extent->length;
    memcpy(target, extent->bytes, size);
    extent->bytes += size;
    extent->length -= size;
    return (ssize_t)size;
}

bool frame_reader_open(FrameReader *reader, Extent headers, Extent records, const char *file,
                       Error *error)
{
    *reader = (FrameReader){.headers = headers, .records = records};
    FILE *stream = fopencookie(reader, "r", (cookie_io_functions_t){.read = read_extents});
    if (stream == NULL) {
        return false;
    }

    /* Otherwise each packet takes a lock twice. */
    __fsetlocking(stream, FSETLOCKING_BYCALLER);
    char complaint[PCAP_ERRBUF_SIZE] = "";
    reader->handle = library.open(stream, complaint);
    if (reader->handle != NULL) {
        return true;
    }
    fclose(stream);
    error_set(error, SQLSTATE_BAD_FILE_FORMAT, "libpcap cannot read the headers of \"%s\": %s",
              file, complaint);
    return error_hint(error, "convert the capture with: editcap -F pcap FILE NEW_FILE");
}

void frame_reader_close(FrameReader *reader)
{
    if (reader->handle != NULL) {
        library.close(reader->handle);
        reader->handle = NULL;
    }
}

FrameResult frame_reader_next(FrameReader *reader, Frame *frame)
{
    struct pcap_pkthdr *header;
    errno = 0;
    if (library.next(reader->handle, &header, &frame->bytes) != 1) {
        return errno == ENOMEM ? FRAME_OUT_OF_MEMORY : FRAME_REFUSED;
    }
    frame->seconds = header->ts.tv_sec;
    frame->microseconds = header->ts.tv_usec;
    frame->wire_length = header->len;
    frame->length = header->caplen;
    return FRAME_READ;
}

const char *frame_reader_complaint(const FrameReader *reader)
{
    return library.complaint(reader->handle);
}

#else

bool libpcap_load(const char *file, Error *error)
{
    error_set(error, SQLSTATE_NOT_SUPPORTED,
              "\"%s\" is a packet capture, and this Weir was built without libpcap", file);
    return error_hint(error, "install libpcap-dev, and build it again");
}

/* Nothing reaches these, for loading has failed. */

const char *libpcap_link_name(uint16_t link_type)
{
    (void)link_type;
    return NULL;
}

bool frame_reader_open(FrameReader *reader, Extent headers, Extent records, const char *file,
                       Error *error)
{
    *reader = (FrameReader){.headers = headers, .records = records};
    return libpcap_load(file, error);
}

void frame_reader_close(FrameReader *reader)
{
    reader->handle = NULL;
}

FrameResult frame_reader_next(FrameReader *reader, Frame *frame)
{
    (void)reader;
    *frame = (Frame){0};
    return FRAME_REFUSED;
}

const char *frame_reader_complaint(const FrameReader *reader)
{
    (void)reader;
    return "there is no libpcap";
}

#endif
