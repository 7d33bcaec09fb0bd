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
    pass->chunker.decodes = kind == PASS_DECODE;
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
    Passage passage = {{chunk->text.bytes, chunk->text.length}, chunk->ends_file};
    if (chunk->kind != CHUNK_LINES || passage.lines.length == 0) {
        return true;
    }
    if (kind == PASS_SURVEY) {
        return survey_lines(chunk->binding, passage, &piece->arena, &piece->survey);
    }
    return decode_lines(chunk->binding, passage, &piece->arena, &piece->records, &piece->columns);
}

static bool add_file_name(Piece *piece)
{
    const Chunk *chunk = &piece->chunk;
    bool has_rows = piece->records.count > 0 && chunk->kind != CHUNK_MALFORMED;
    if (!has_rows || chunk->binding->file_slot == BINDING_NOWHERE) {
        return true;
    }
    const char *name = chunk->file->name;
    Value value =
        text_is_valid_utf8(name, strlen(name)) ? value_of_string(name, strlen(name)) : value_null();
    return vector_of_constant(&piece->columns[chunk->binding->file_slot], type_of(TYPE_TEXT),
                              &value, piece->records.count, &piece->arena);
}

static void process_piece(void *context, size_t slot)
{
    FilePass *pass = context;
    Piece *piece = &pass->pieces[slot];
    arena_clear(&piece->arena);
    piece->records = (Records){0};
    piece->survey = (Survey){0};
    if (!process(pass->kind, piece) || !add_file_name(piece)) {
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
    Chunker *chunker = &pass->chunker;
    const FileSet *set = chunker->set;
    if (!chunker_start(chunker, fields, error) ||
        (chunker->has_doubt && !set->is_live &&
         !notation_settle_by_pass(set, fields, chunker->binding, error))) {
        return false;
    }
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
    if (!is_due || set->is_live || set->terms->observer.progress == NULL) {
        return true;
    }
    pass->reported_bytes = chunk->done_bytes;
    uint64_t total = set->total_bytes > chunk->done_bytes ? set->total_bytes : chunk->done_bytes;
    return set->terms->observer.progress(set->terms->observer.context, pass->kind == PASS_SURVEY,
                                         chunk->done_bytes, total);
}

const Piece *file_pass_next_survey(FilePass *pass, Error *error)
{
    const Piece *piece = file_pass_next(pass, error);
    if (piece != NULL && !file_pass_report(pass)) {
        error_set(error, SQLSTATE_CANCELED, "canceled while finding the input's columns");
        return NULL;
    }
    return piece;
}
