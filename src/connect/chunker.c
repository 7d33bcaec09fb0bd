#include "connect/chunker.h"

#include "connect/capture_chunker.h"

enum {
    /* A record of two bytes still takes a value in every column, so wide rows get less text. */
    MOST_BYTES_TIMES_COLUMNS = 16 << 20,
    SMALLEST_CHUNK_BYTES = 1 << 10,
};

void chunker_init(Chunker *chunker, const FileSet *set)
{
    *chunker = (Chunker){.set = set, .bytes.descriptor = -1};
    arena_init(&chunker->arena, set->memory);
    capture_init(&chunker->capture, set->memory);
}

void chunker_release(Chunker *chunker)
{
    file_bytes_close(&chunker->bytes);
    arena_release(&chunker->arena);
    capture_release(&chunker->capture);
}

static void end_file(Chunker *chunker)
{
    File *file = &chunker->set->files[chunker->file_index];
    file->final_size =
        file->size > chunker->bytes.raw_bytes ? file->size : chunker->bytes.raw_bytes;
    chunker->earlier_bytes += chunker->bytes.raw_bytes;
    chunker->file_index++;
    chunker->binding = NULL;
    chunker->first_line = 0;
    chunker->is_skipping = false;
    buffer_clear(&chunker->capture.headers);
    file_bytes_close(&chunker->bytes);
}

void chunker_resume(Chunker *chunker, const FilePosition *position)
{
    chunker->resumption = position;
    chunker->file_index = position->file_index + (position->boundary == BOUNDARY_FILE);
    for (size_t i = 0; i < chunker->file_index; i++) {
        File *file = &chunker->set->files[i];
        file->final_size = file->size;
        chunker->earlier_bytes += file->size;
    }
}

static bool resumes_within_file(const Chunker *chunker)
{
    const FilePosition *position = chunker->resumption;
    return position != NULL && position->file_index == chunker->file_index && position->offset > 0;
}

static bool jump(Chunker *chunker, Error *error)
{
    const FilePosition *position = chunker->resumption;
    chunker->first_line = position->line;
    chunker->is_skipping = position->boundary == BOUNDARY_LONG_LINE;
    file_bytes_jump(&chunker->bytes, position->offset, chunker->is_skipping);
    return chunker_pass_records(chunker, position->headers, position->headers_length, error);
}

Detection chunker_look_ahead(Chunker *chunker, Arena *arena, Head *head, Layout *layout,
                             Error *error)
{
    const FileSet *set = chunker->set;
    ArenaMark mark = arena_mark(arena);
    while (chunker->file_index < set->count) {
        const File *file = &set->files[chunker->file_index];
        bool is_open = chunker->bytes.file != NULL ||
                       file_bytes_open(&chunker->bytes, file, set->memory, error);
        if (!is_open || !file_bytes_look_ahead(&chunker->bytes, head, error)) {
            return DETECTION_FAILED;
        }
        FormatOptions options = resumes_within_file(chunker) ? chunker->resumption->layout
                                                             : file_set_options(set, file);
        Detection detection = layout_detect(head, &options, chunker->fields, arena, layout, error);
        if (detection == DETECTION_DONE || detection == DETECTION_FAILED) {
            return detection;
        }
        arena_rewind(arena, mark);
        if (detection == DETECTION_WRAPPED) {
            chunker->has_met_document |= layout->wrapping.kind == WRAPPING_DOCUMENT;
            if (!file_bytes_unwrap(&chunker->bytes, layout->wrapping, error)) {
                return DETECTION_FAILED;
            }
        } else if (detection == DETECTION_EMPTY) {
            end_file(chunker);
        } else if (file->is_live) {
            return DETECTION_NEEDS_MORE;
        }
    }
    return DETECTION_EMPTY;
}

static Detection begin_file(Chunker *chunker, Error *error)
{
    Head head;
    Layout layout;
    Detection detection = chunker_look_ahead(chunker, &chunker->arena, &head, &layout, error);
    if (detection != DETECTION_DONE) {
        return detection;
    }
    if (layout.format == FORMAT_DEBEZIUM && chunker->decodes &&
        !file_terms_check_operation(chunker->set->terms, chunker->fields, head.file, error)) {
        return DETECTION_FAILED;
    }
    Binding *binding = arena_allocate(&chunker->arena, sizeof *binding);
    if (binding == NULL ||
        !binding_init(binding, &layout, chunker->fields, &head, &chunker->arena, error) ||
        (chunker->decodes &&
         !notation_settle_by_head(binding, &head, chunker->set->terms, chunker->bytes.file->is_live,
                                  &chunker->has_doubt))) {
        return DETECTION_FAILED;
    }
    if (layout.format == FORMAT_PCAP) {
        file_bytes_keep_exact(&chunker->bytes);
    }
    file_bytes_skip(&chunker->bytes, layout.start);
    chunker->binding = binding;
    chunker->first_line = 1 + layout.start_lines;
    if (resumes_within_file(chunker) && !jump(chunker, error)) {
        return DETECTION_FAILED;
    }

    size_t size = MOST_BYTES_TIMES_COLUMNS / (binding->needed_count + 1);
    size = size > SMALLEST_CHUNK_BYTES ? size : SMALLEST_CHUNK_BYTES;
    chunker->chunk_bytes = size < CHUNK_BYTES ? size : CHUNK_BYTES;
    return DETECTION_DONE;
}

bool chunker_start(Chunker *chunker, FieldList fields, Error *error)
{
    chunker->fields = fields;
    return begin_file(chunker, error) != DETECTION_FAILED;
}

/* Gives a chunk without lines, so that an endless line does not keep the caller for ever. */
static ChunkKind skip_long_line(Chunker *chunker, Chunk *chunk)
{
    Buffer *text = &chunk->text;
    if (!file_bytes_take(&chunker->bytes, chunker->chunk_bytes, text, &chunk->error)) {
        return CHUNK_FAILED;
    }
    if (text->length == 0) {
        return CHUNK_WAITING;
    }
    const char *line_feed = memchr(text->bytes, '\n', text->length);
    chunker->is_skipping = line_feed == NULL;
    if (line_feed != NULL &&
        !file_bytes_give_back(&chunker->bytes, text, (size_t)(line_feed - text->bytes) + 1)) {
        return CHUNK_FAILED;
    }
    text->length = 0;
    return CHUNK_LINES;
}

static ChunkKind refuse_long_record(Chunker *chunker, Chunk *chunk)
{
    char mark = format_line_mark(chunker->binding->layout.format);
    chunk->skipped_lines = count_byte(chunk->text.bytes, chunk->text.length, mark) + 1;
    chunk->text.length = KEPT_OF_LONG_RECORD_BYTES;
    chunker->is_skipping = true;
    chunk->fault = (Fault){.kind = FAULT_TOO_LONG};
    return CHUNK_MALFORMED;
}

/* Takes one chunk's worth of bytes, and more only for as long as they hold no whole record. */
static ChunkKind take_records(Chunker *chunker, Chunk *chunk)
{
    Buffer *text = &chunk->text;
    for (;;) {
        size_t room = RECORD_MAX_BYTES - text->length;
        size_t size = chunker->chunk_bytes < room ? chunker->chunk_bytes : room;
        size_t hoped_length = text->length + size;
        if (!file_bytes_take(&chunker->bytes, size, text, &chunk->error)) {
            return CHUNK_FAILED;
        }
        bool is_spent = file_bytes_are_spent(&chunker->bytes);
        bool is_full = text->length == RECORD_MAX_BYTES;
        size_t cut =
            framer_cut(&chunker->framer, &chunker->binding->layout, text->bytes, text->length);
        if (cut == 0 && is_spent && file_is_snapshot(chunker->bytes.file)) {
            text->length = 0;
        } else if (cut == 0 && (is_spent || is_full)) {
            cut = framer_give_up(&chunker->framer, text->bytes);
        }
        if (cut > 0 || (is_spent && text->length == 0)) {
            return file_bytes_give_back(&chunker->bytes, text, cut) ? CHUNK_LINES : CHUNK_FAILED;
        }
        if (is_full) {
            return refuse_long_record(chunker, chunk);
        }
        if (text->length < hoped_length) {
            return CHUNK_WAITING;
        }
    }
}

static ChunkKind fill(Chunker *chunker, Chunk *chunk)
{
    if (chunker->binding != NULL && file_bytes_are_spent(&chunker->bytes)) {
        end_file(chunker);
    }
    switch (chunker->binding != NULL ? DETECTION_DONE : begin_file(chunker, &chunk->error)) {
    case DETECTION_DONE:
        chunk->offset = file_bytes_offset(&chunker->bytes) - chunk->text.length;
        chunk->headers_length = chunker->capture.headers.length;
        if (chunker->binding->layout.format == FORMAT_PCAP) {
            return chunker_take_packets(chunker, chunk);
        }
        return chunker->is_skipping ? skip_long_line(chunker, chunk) : take_records(chunker, chunk);
    case DETECTION_EMPTY:
        return CHUNK_END;
    case DETECTION_NEEDS_MORE:
        return CHUNK_WAITING;
    default:
        return CHUNK_FAILED;
    }
}

void chunker_fill(Chunker *chunker, Chunk *chunk)
{
    if (chunk->kind != CHUNK_WAITING) {
        buffer_clear(&chunk->text);
        chunker->framer = (Framer){0};
    }
    chunk->kind = fill(chunker, chunk);
    chunk->file = chunker->bytes.file;
    chunk->binding = chunker->binding;
    chunk->done_bytes = chunker->earlier_bytes + chunker->bytes.raw_bytes;
    chunk->raw_extent = file_bytes_are_wrapped(&chunker->bytes) ? chunker->bytes.raw_bytes : 0;
    chunk->ends_file =
        chunk->file != NULL && !chunk->file->is_live && file_bytes_are_spent(&chunker->bytes);
    chunk->file_size = chunk->file != NULL ? file_bytes_known_size(&chunker->bytes) : 0;
    chunk->first_line = chunker->first_line;
    chunker->first_line = 0;
}
