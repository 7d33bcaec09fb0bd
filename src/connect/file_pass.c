#include "connect/file_pass.h"

#include "format/packets/packets.h"

enum {
    CHUNKS_PER_THREAD = 2, /* the least that is worth starting one for */
    REPORT_INTERVAL_BYTES = 2 << 20,
    LARGEST_KEPT_BYTES = 8 * CHUNK_BYTES,
};

void file_pass_init(FilePass *pass, const FileSet *set, PassKind kind)
{
    *pass = (FilePass){.kind = kind};
    chunker_init(&pass->chunker, set);
}

static void release_piece(Piece *piece)
{
    buffer_release(&piece->chunk.text);
    arena_release(&piece->arena);
}

void file_pass_release(FilePass *pass)
{
    if (pass->pieces != NULL) {
        pipeline_stop(&pass->pipeline);
        for (size_t i = 0; i < pass->piece_count; i++) {
            release_piece(&pass->pieces[i]);
        }
        memory_free(pass->pieces);
    }
    chunker_release(&pass->chunker);
}

static bool is_last(const Chunk *chunk)
{
    return chunk->kind == CHUNK_END || chunk->kind == CHUNK_FAILED;
}

static bool fill_piece(void *context, size_t slot)
{
    FilePass *pass = context;
    Piece *piece = &pass->pieces[slot];
    if (piece->chunk.kind != CHUNK_WAITING && piece->chunk.text.capacity > LARGEST_KEPT_BYTES) {
        release_piece(piece);
    }
    chunker_fill(&pass->chunker, &piece->chunk);
    return !is_last(&piece->chunk);
}

static bool describe_malformed_record(Piece *piece)
{
    Records *records = &piece->records;
    if (!records_init(records, piece->chunk.skipped_lines, false, &piece->arena)) {
        return false;
    }
    records->spans[records->count++] = (Span){0, (uint32_t)piece->chunk.text.length};
    return records_reject(records, 0, &piece->chunk.fault, &piece->arena);
}

static bool process_packets(PassKind kind, Piece *piece)
{
    Chunk *chunk = &piece->chunk;
    Packets packets = {chunk->file->name, chunk->text.bytes, chunk->text.length,
                       chunk->packet_count};
    if (kind == PASS_SURVEY) {
        return packets_survey(chunk->binding, packets, &piece->arena, &piece->survey,
                              &chunk->error);
    }
    return packets_decode(chunk->binding, packets, &piece->arena, &piece->records, &piece->columns,
                          &chunk->error);
}

static bool process(PassKind kind, Piece *piece)
{
    const Chunk *chunk = &piece->chunk;
    if (chunk->kind == CHUNK_MALFORMED) {
        return describe_malformed_record(piece);
    }
    if (chunk->kind == CHUNK_PACKETS && chunk->packet_count > 0) {
        return process_packets(kind, piece);
    }
    Lines lines = {chunk->text.bytes, chunk->text.length};
    if (chunk->kind != CHUNK_LINES || lines.length == 0) {
        return true;
    }
    if (kind == PASS_SURVEY) {
        return survey_lines(chunk->binding, lines, &piece->arena, &piece->survey);
    }
    return decode_lines(chunk->binding, lines, &piece->arena, &piece->records, &piece->columns);
}

static void process_piece(void *context, size_t slot)
{
    FilePass *pass = context;
    Piece *piece = &pass->pieces[slot];
    arena_clear(&piece->arena);
    piece->records = (Records){0};
    piece->survey = (Survey){0};
    if (!process(pass->kind, piece)) {
        piece->chunk.kind = CHUNK_FAILED;
    }
}

/* A live file has no workers: it must be read only when the caller asks. */
size_t file_pass_threads(const FileSet *set)
{
    uint64_t most = set->is_live ? 1 : 1 + set->total_bytes / (CHUNKS_PER_THREAD * CHUNK_BYTES);
    return set->threads < most ? set->threads : (size_t)most;
}

bool file_pass_start(FilePass *pass, FieldList fields, Error *error)
{
    if (!chunker_start(&pass->chunker, fields, error)) {
        return false;
    }
    const FileSet *set = pass->chunker.set;
    size_t threads = file_pass_threads(set);
    pass->piece_count = pipeline_slot_count(threads);
    pass->pieces = memory_allocate_zeroed(set->memory, pass->piece_count, sizeof *pass->pieces);
    if (pass->pieces == NULL) {
        return false;
    }
    for (size_t i = 0; i < pass->piece_count; i++) {
        buffer_init(&pass->pieces[i].chunk.text, set->memory);
        arena_init(&pass->pieces[i].arena, set->memory);
    }
    pipeline_start(&pass->pipeline, (PipelineSteps){fill_piece, process_piece, pass}, threads);
    return true;
}

const Piece *file_pass_next(FilePass *pass, Error *error)
{
    if (pass->latest == NULL || !is_last(&pass->latest->chunk)) {
        pass->latest = &pass->pieces[pipeline_next(&pass->pipeline)];
    }
    const Chunk *chunk = &pass->latest->chunk;
    if (chunk->kind != CHUNK_FAILED) {
        return pass->latest;
    }
    if (!error_is_set(error)) {
        *error = chunk->error;
    }
    return NULL;
}

bool file_pass_report(FilePass *pass)
{
    const FileSet *set = pass->chunker.set;
    const Chunk *chunk = &pass->latest->chunk;
    uint64_t fresh_bytes = chunk->done_bytes - pass->reported_bytes;
    bool is_due = fresh_bytes >= REPORT_INTERVAL_BYTES || (is_last(chunk) && fresh_bytes > 0);
    if (!is_due || set->is_live || set->observer.progress == NULL) {
        return true;
    }
    pass->reported_bytes = chunk->done_bytes;
    uint64_t total = set->total_bytes > chunk->done_bytes ? set->total_bytes : chunk->done_bytes;
    return set->observer.progress(set->observer.context, pass->kind == PASS_SURVEY,
                                  chunk->done_bytes, total);
}
