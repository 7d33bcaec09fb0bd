#include "connect/capture_chunker.h"

/* Passes the whole records from `*position` on. Gives the first that is not. */
static bool pass_records(Chunker *chunker, Chunk *chunk, size_t *position, CaptureRecord *next)
{
    const Buffer *text = &chunk->text;
    for (;;) {
        const char *bytes = text->bytes + *position;
        *next = capture_record(&chunker->capture, bytes, text->length - *position);
        if (next->kind == CAPTURE_PARTIAL || next->kind == CAPTURE_DAMAGED) {
            return true;
        }
        if (next->kind == CAPTURE_PACKET) {
            chunk->packet_count++;
        } else if (next->kind != CAPTURE_OTHER &&
                   !capture_add_header(&chunker->capture, *next, bytes, chunker->bytes.file->name,
                                       &chunk->error)) {
            return false;
        }
        chunk->has_new_headers |= next->kind != CAPTURE_PACKET && next->kind != CAPTURE_OTHER;
        *position += next->length;
    }
}

bool chunker_pass_records(Chunker *chunker, const char *bytes, size_t length, Error *error)
{
    Chunk chunk = {.text = {.bytes = (char *)bytes, .length = length}};
    size_t position = 0;
    CaptureRecord next;
    if (length > 0 && !pass_records(chunker, &chunk, &position, &next)) {
        *error = chunk.error;
        return false;
    }
    return true;
}

/* Nothing marks where a record starts, so none can be found after one whose length is wrong. */
static ChunkKind give_up(Chunker *chunker, Chunk *chunk, size_t start, CaptureRecord record)
{
    Buffer *text = &chunk->text;
    text->length -= start;
    memmove(text->bytes, text->bytes + start, text->length);
    if (record.kind == CAPTURE_DAMAGED && text->length > KEPT_OF_LONG_RECORD_BYTES) {
        text->length = KEPT_OF_LONG_RECORD_BYTES;
    }
    file_bytes_abandon(&chunker->bytes);
    chunk->fault = (Fault){.kind = FAULT_FLAW, .flaw = record.flaw};
    chunk->skipped_lines = 1;
    return CHUNK_MALFORMED;
}

ChunkKind chunker_take_packets(Chunker *chunker, Chunk *chunk)
{
    /* A chunk that was left waiting has the headers already, and no record has changed them. */
    Buffer *text = &chunk->text;
    size_t start = chunker->capture.headers.length;
    if (text->length == 0 && start > 0) {
        buffer_append(text, chunker->capture.headers.bytes, start);
    }
    chunk->packet_count = 0;
    chunk->has_new_headers = false;
    for (;;) {
        size_t hoped_length = text->length + CHUNK_BYTES;
        size_t cut = start;
        CaptureRecord next;
        if (!file_bytes_take(&chunker->bytes, CHUNK_BYTES, text, &chunk->error) ||
            !pass_records(chunker, chunk, &cut, &next)) {
            return CHUNK_FAILED;
        }
        bool is_spent = file_bytes_are_spent(&chunker->bytes);
        if (cut > start || (is_spent && text->length == start)) {
            return file_bytes_give_back(&chunker->bytes, text, cut) ? CHUNK_PACKETS : CHUNK_FAILED;
        }
        if (is_spent || next.kind == CAPTURE_DAMAGED) {
            return give_up(chunker, chunk, start, next);
        }
        if (text->length < hoped_length) {
            return CHUNK_WAITING;
        }
    }
}
