#include "store/segment.h"

#include <endian.h>
#include <string.h>

#include "base/hash.h"

enum {
    READ_AHEAD_BYTES = 256 * 1024,
    SEARCH_BYTES = 512,
    CHECKED_FRAME_BYTES = FRAME_BYTES - sizeof(uint64_t),
};

typedef struct SegmentReader {
    File file;
    uint64_t seed;
    uint64_t size; /* of a sealed segment, without what lies past its records */
    bool is_sealed;
    Buffer window;
    uint64_t window_offset;
    LogEnd *end; /* so far */
    Error *error;
} SegmentReader;

typedef enum Finding {
    FOUND_RECORD,
    FOUND_NOTHING,
    FOUND_FAILURE,
} Finding;

uint64_t segment_seed(const Manifest *manifest, uint64_t number)
{
    return manifest->salt + (number << 48);
}

void frame_encode(Frame frame, uint64_t seed, uint64_t offset, char bytes[FRAME_BYTES])
{
    uint64_t words[] = {htole64(frame.number), htole64(frame.length), htole64(frame.synced_offset),
                        htole64(frame.checksum), 0};
    words[4] = htole64(hash_bytes(seed + offset, words, CHECKED_FRAME_BYTES));
    memcpy(bytes, words, FRAME_BYTES);
}

/* False unless the bytes are a frame that was written at that offset. */
static bool decode_frame(const SegmentReader *reader, const char *bytes, uint64_t offset,
                         Frame *frame)
{
    uint64_t words[FRAME_BYTES / sizeof(uint64_t)];
    memcpy(words, bytes, sizeof words);
    *frame = (Frame){le64toh(words[0]), le64toh(words[1]), le64toh(words[2]), le64toh(words[3])};
    return frame->synced_offset >= FILE_HEADER_BYTES && frame->synced_offset <= offset &&
           le64toh(words[4]) == hash_bytes(reader->seed + offset, bytes, CHECKED_FRAME_BYTES);
}

/* Bytes of the segment, valid until the next call. NULL on failure. */
static const char *view(SegmentReader *reader, uint64_t offset, uint64_t length)
{
    Buffer *window = &reader->window;
    uint64_t left = reader->size - offset;
    if (length > left) {
        file_report_damage(&reader->file, reader->size, "the file is cut short", reader->error);
        return NULL;
    }
    if (offset < reader->window_offset ||
        offset + length > reader->window_offset + window->length) {
        uint64_t wanted = length > READ_AHEAD_BYTES ? length : READ_AHEAD_BYTES;
        buffer_clear(window);
        reader->window_offset = offset;
        if (!file_read(&reader->file, offset, wanted < left ? wanted : left, window,
                       reader->error)) {
            return NULL;
        }
    }
    return window->bytes + (offset - reader->window_offset);
}

static Finding find_record(SegmentReader *reader, Frame *frame, const char **record)
{
    LogEnd *end = reader->end;
    const char *bytes = view(reader, end->offset, FRAME_BYTES);
    if (bytes == NULL) {
        return FOUND_FAILURE;
    }
    if (!decode_frame(reader, bytes, end->offset, frame)) {
        return FOUND_NOTHING;
    }
    if (frame->number != end->next_number) {
        file_report_damage(&reader->file, end->offset, "a record is out of order", reader->error);
        return FOUND_FAILURE;
    }
    end->synced_offset = frame->synced_offset;
    if (frame->length == LENGTH_OF_MARK) {
        return FOUND_NOTHING;
    }
    *record = view(reader, end->offset + FRAME_BYTES, frame->length);
    if (*record == NULL) {
        return FOUND_FAILURE;
    }
    bool is_whole = hash_bytes(reader->seed, *record, frame->length) == frame->checksum;
    return is_whole ? FOUND_RECORD : FOUND_NOTHING;
}

static bool report_bad_record(const SegmentReader *reader)
{
    return file_report_damage(&reader->file, reader->end->offset,
                              "a record that was synced fails its checksum", reader->error);
}

static bool is_all_zero(const char *bytes, size_t length)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, length - 1) == 0;
}

/* Lengths cannot be trusted past a bad record, so a frame is looked for at every byte. */
static bool check_tail_is_torn(SegmentReader *reader)
{
    uint64_t offset = reader->end->offset;
    while (reader->size - offset >= FRAME_BYTES) {
        uint64_t left = reader->size - offset;
        size_t length = left < SEARCH_BYTES ? left : SEARCH_BYTES;
        const char *bytes = view(reader, offset, length);
        if (bytes == NULL) {
            return false;
        }
        size_t start_count = length - FRAME_BYTES + 1;
        for (size_t i = is_all_zero(bytes, length) ? start_count : 0; i < start_count; i++) {
            Frame frame;
            if (decode_frame(reader, bytes + i, offset + i, &frame) &&
                frame.synced_offset > reader->end->offset) {
                return report_bad_record(reader);
            }
        }
        offset += start_count;
    }
    return true;
}

static bool read_records(SegmentReader *reader, RecordVisitor *visit, void *context)
{
    LogEnd *end = reader->end;
    end->offset = FILE_HEADER_BYTES;
    end->synced_offset = FILE_HEADER_BYTES;
    while (!reader->is_sealed || end->offset < reader->size) {
        Frame frame;
        const char *record = NULL;
        Finding finding = find_record(reader, &frame, &record);
        if (finding == FOUND_NOTHING) {
            return reader->is_sealed ? report_bad_record(reader) : check_tail_is_torn(reader);
        }
        if (finding == FOUND_FAILURE || (visit != NULL && !visit(context, record, frame.length))) {
            return false;
        }
        end->offset += FRAME_BYTES + frame.length;
        end->next_number++;
    }
    return true;
}

bool segments_read(const Folder *folder, const Manifest *manifest, RecordVisitor *visit,
                   void *context, LogEnd *end, Error *error)
{
    *end = (LogEnd){.next_number = manifest->first_record_number};
    bool ok = true;
    for (size_t i = 0; ok && i < manifest->segments.count; i++) {
        ListedFile listed = manifest->segments.files[i];
        SegmentReader reader = {
            .seed = segment_seed(manifest, listed.number),
            .is_sealed = listed.length != 0,
            .end = end,
            .error = error,
        };
        buffer_init(&reader.window, folder->memory);
        FileId id = {FILE_SEGMENT, listed.number};
        ok = file_open(&reader.file, folder, id, OPEN_TO_READ, &reader.size, error);
        if (ok && reader.size < listed.length) {
            ok = file_report_damage(&reader.file, reader.size, "the file is cut short", error);
        }
        if (reader.is_sealed) {
            reader.size = listed.length;
        }
        ok = ok && read_records(&reader, visit, context);
        file_close(&reader.file);
        buffer_release(&reader.window);
    }
    return ok;
}
