#include "connect/file_source.h"

#include <assert.h>

#include "connect/file_inference.h"
#include "connect/file_pass.h"

/* A place in a chunk whose line is known. Others are counted from the one last asked for. */
typedef struct LineCursor {
    size_t offset;
    uint64_t line;
} LineCursor;

typedef struct FileSource {
    Source source;
    Arena arena;
    FileSet set;
    bool owns_terms;
    FilePass pass;
    FileInference inference;

    const Piece *piece; /* NULL before the first */
    uint64_t first_line;
    LineCursor cursor;
    size_t arrival_row; /* the piece's row at which the latest arrival starts */
    size_t next_row;
    Vector *columns;
    FaultReport report;

    FilePosition resumption;
    FilePosition settled; /* after the records of the pieces before this one */
    Buffer settled_headers;
    Fingerprints fingerprints;
} FileSource;

/* Each live file has a descriptor of its own. */
static void show_descriptor(FileSource *self)
{
    if (self->set.is_live) {
        self->source.descriptor = self->pass.chunker.bytes.descriptor;
    }
}

static bool infer(Source *source, const InferenceRequest *request, Arena *arena,
                  InferredField **fields, size_t *count, Error *error)
{
    FileSource *self = (FileSource *)source;
    bool is_inferred = file_inference_run(&self->inference, request, error);
    show_descriptor(self);
    *count = self->inference.schema.count;
    const char *name = self->set.count == 1 ? self->set.files[0].name : self->set.terms->name;
    return is_inferred && schema_conclude(&self->inference.schema, name, arena, fields);
}

static bool start(Source *source, const Field *fields, size_t count, Error *error)
{
    FileSource *self = (FileSource *)source;
    file_inference_release(&self->inference);
    self->columns = arena_allocate(&self->arena, count * sizeof *self->columns);
    bool is_started =
        self->columns != NULL && file_pass_start(&self->pass, (FieldList){fields, count}, error);
    show_descriptor(self);
    return is_started;
}

static char line_mark(const Piece *piece)
{
    return format_line_mark(piece->chunk.binding->layout.format);
}

/* Those of the file that a piece covers. */
static uint64_t count_lines(const Piece *piece)
{
    bool is_document = piece->chunk.kind == CHUNK_LINES && line_mark(piece) != '\n';
    return is_document
               ? count_byte(piece->chunk.text.bytes, piece->chunk.text.length, line_mark(piece))
               : piece->records.line_count;
}

static uint64_t line_of(FileSource *self, size_t row)
{
    const Records *records = &self->piece->records;
    char mark = line_mark(self->piece);
    if (records->count == records->line_count && records->continues == NULL && mark == '\n') {
        return self->first_line + row;
    }
    const char *text = self->piece->chunk.text.bytes;
    LineCursor *cursor = &self->cursor;
    size_t offset = records->spans[row].start;
    if (offset >= cursor->offset) {
        cursor->line += count_byte(text + cursor->offset, offset - cursor->offset, mark);
    } else {
        cursor->line -= count_byte(text + offset, cursor->offset - offset, mark);
    }
    cursor->offset = offset;
    return cursor->line;
}

static Record record(Source *source, size_t row)
{
    FileSource *self = (FileSource *)source;
    const Piece *piece = self->piece;
    Span span = piece->records.spans[self->arrival_row + row];
    const char *bytes = piece->chunk.text.bytes + span.start;
    size_t length = span.end - span.start;
    bool is_text = piece->chunk.binding->layout.format != FORMAT_PCAP;
    return (Record){
        .file = piece->chunk.file->name,
        .line = line_of(self, self->arrival_row + row),
        .bytes = bytes,
        .length = length - (is_text && length > 0 && bytes[length - 1] == '\r'),
    };
}

static FilePosition position_after_row(FileSource *self, size_t row)
{
    const Chunk *chunk = &self->piece->chunk;
    const Layout *layout = &chunk->binding->layout;
    Span span = self->piece->records.spans[row];
    FilePosition position = {
        .file_index = (size_t)(chunk->file - self->set.files),
        .offset = chunk->offset + span.end + 1,
        .line = line_of(self, row) + (layout->format != FORMAT_JSON),
        .layout = {layout->format, layout->separator,
                   layout->has_header && !layout->has_earlier_header ? CHOICE_YES : CHOICE_NO},
        .raw_extent = chunk->raw_extent,
    };
    if (layout->format == FORMAT_PCAP) {
        position.offset = chunk->offset + span.end - chunk->headers_length;
        position.headers_offset = chunk->offset;
        position.headers = chunk->text.bytes;

        /* The records since the headers cannot be fetched again from inside a wrapping. */
        bool keeps_records = chunk->raw_extent != 0 && chunk->has_new_headers;
        position.headers_length = keeps_records ? span.end : chunk->headers_length;
    } else if (chunk->kind == CHUNK_MALFORMED) {
        position.offset = chunk->offset + RECORD_MAX_BYTES;
        position.line = self->first_line + chunk->skipped_lines;
        position.boundary = BOUNDARY_LONG_LINE;
    } else {
        position.line += count_byte(chunk->text.bytes + span.start, span.end - span.start, '\n');
        if (position.offset > chunk->file_size) {
            position.offset = chunk->file_size;
            position.boundary = BOUNDARY_OPEN_LINE;
        }
    }
    return position;
}

/* After the piece's first `count` rows. It stays before a last record that is cut off. */
static FilePosition position_after(FileSource *self, size_t count)
{
    if (count == 0) {
        return self->settled;
    }
    const Chunk *chunk = &self->piece->chunk;
    const Records *records = &self->piece->records;
    FilePosition after = position_after_row(self, count - 1);
    bool is_cut =
        after.layout.format == FORMAT_PCAP
            ? chunk->kind == CHUNK_MALFORMED
            : after.boundary == BOUNDARY_OPEN_LINE && records_fault(records, count - 1) != NULL;
    if (!is_cut) {
        return after;
    }
    FilePosition before = position_after(self, count - 1 - records_continue(records, count - 1));
    if (before.file_index != after.file_index) {
        before = (FilePosition){.file_index = after.file_index};
    }
    before.cut_size = chunk->file_size;
    before.raw_extent = chunk->raw_extent;
    return before;
}

static bool settle_position(FileSource *self)
{
    const Piece *piece = self->piece;
    if (self->set.has_pipe || piece->records.count == 0) {
        return true;
    }
    /* The last row's line is nearer to the end. */
    self->cursor = (LineCursor){piece->chunk.text.length, self->first_line + count_lines(piece)};
    FilePosition position = position_after(self, piece->records.count);
    Buffer *headers = &self->settled_headers;
    if (position.headers != headers->bytes) {
        buffer_clear(headers);
        buffer_append(headers, position.headers, position.headers_length);
        position.headers = headers->bytes;
    }
    self->settled = position;
    return !headers->failed;
}

static bool tell(Source *source, size_t rows_taken, Buffer *bytes, Error *error)
{
    FileSource *self = (FileSource *)source;
    if (self->set.has_pipe) {
        return true;
    }
    size_t count = self->next_row;
    if (count > 0 && records_fault(&self->piece->records, self->arrival_row) == NULL) {
        count = self->arrival_row + rows_taken;
        assert(count <= self->next_row && !records_continue(&self->piece->records, count));
    }
    FilePosition position = position_after(self, count);
    return position_save(&position, &self->set, &self->fingerprints, bytes, error);
}

static bool seek(Source *source, const char *bytes, size_t length, Error *error)
{
    FileSource *self = (FileSource *)source;
    assert(self->piece == NULL);
    if (length == 0) {
        return true;
    }
    bool was_started = self->pass.pieces != NULL;
    FieldList fields = self->pass.chunker.fields;
    file_pass_release(&self->pass);
    file_pass_init(&self->pass, &self->set, PASS_DECODE);
    fingerprints_release(&self->fingerprints);
    if (!position_restore(bytes, length, &self->set, &self->arena, &self->settled,
                          &self->resumption, error)) {
        return false;
    }
    chunker_resume(&self->pass.chunker, &self->resumption);
    return !was_started || file_pass_start(&self->pass, fields, error);
}

static void remark_on_piece(FileTerms *terms, const Piece *piece)
{
    const Chunk *chunk = &piece->chunk;
    if (chunk->binding == NULL) {
        return;
    }
    const Layout *layout = &chunk->binding->layout;
    const Records *records = &piece->records;
    const char *file = chunk->file->name;
    if (chunk->first_line > 0) {
        file_terms_remark_on_layout(terms, layout);
    }
    if (records->was_western || (chunk->first_line > 0 && layout->has_western_header)) {
        file_terms_remark_on_file(terms, file, "is not in UTF-8, and is read as Windows-1252",
                                  ENCODING_CURE);
    }
    if (records->ends_in_totals && chunk->file->is_live) {
        file_terms_remark_on_file(
            terms, file, "has a row that seems to hold totals, which is counted",
            "--with totals=skip leaves such rows out, and totals=keep says that they are data");
    }
    if (records->has_headers) {
        file_terms_remark_on_file(
            terms, file, "has its header again, which is skipped",
            "declared columns WITH (header = false, skip = 1) read such a row as data");
    }
    if (records->has_empty_rows) {
        file_terms_remark_on_file(
            terms, file, "has rows without any value, which are skipped",
            "--with empty_rows=keep, or WITH (empty_rows = 'keep'), reads them as NULLs");
    }
}

static bool advance(FileSource *self, Error *error)
{
    if (self->piece != NULL) {
        if (!settle_position(self)) {
            return false;
        }
        self->first_line += count_lines(self->piece);
    }
    self->piece = file_pass_next(&self->pass, error);
    self->next_row = 0;
    show_descriptor(self);
    if (self->piece == NULL) {
        return false;
    }
    const Chunk *chunk = &self->piece->chunk;
    if (chunk->first_line > 0) {
        self->first_line = chunk->first_line;
    }
    self->cursor = (LineCursor){.line = self->first_line};
    remark_on_piece(self->set.terms, self->piece);
    file_pass_report(&self->pass);
    return true;
}

static Arrival hand_over_fault(FileSource *self, const Fault *fault)
{
    fault_report(fault, &self->report);
    self->next_row += 1 + records_continue(&self->piece->records, self->next_row + 1);
    return (Arrival){
        .kind = ARRIVAL_MALFORMED,
        .record = record(&self->source, 0),
        .cause = self->report.cause,
        .cure = self->report.cure,
    };
}

/* The rows up to the next malformed one. */
static Arrival hand_over_rows(FileSource *self, size_t max_rows)
{
    const Piece *piece = self->piece;
    size_t first = self->next_row;
    size_t count = piece->records.count - first;
    count = count < max_rows ? count : max_rows;
    for (size_t i = 1; piece->records.faults != NULL && i < count; i++) {
        if (piece->records.faults[first + i] != NULL) {
            count = i;
        }
    }
    count += records_continue(&piece->records, first + count);
    for (size_t i = 0; i < piece->chunk.binding->needed_count; i++) {
        self->columns[i] = vector_slice(&piece->columns[i], first);
    }
    self->next_row += count;
    const bool *continues = piece->records.continues;
    return (Arrival){
        .kind = ARRIVAL_ROWS,
        .count = count,
        .columns = self->columns,
        .continues_record = continues == NULL ? NULL : continues + first,
        .can_wait = !piece->chunk.file->is_live,
    };
}

/*
 * A live file might go on for ever without a record. Handing control back is safe as long as its
 * descriptor is readable, for then the caller comes again at once.
 */
static bool has_nothing_now(const FileSource *self)
{
    const Piece *piece = self->piece;
    return piece->chunk.kind == CHUNK_WAITING ||
           (self->set.has_pipe && piece->records.count == 0 &&
            !self->pass.chunker.bytes.has_ended && file_bytes_wait(&self->pass.chunker.bytes, 0));
}

static bool read_arrival(Source *source, size_t max_rows, Arrival *arrival, Error *error)
{
    FileSource *self = (FileSource *)source;
    while (self->piece == NULL || self->next_row == self->piece->records.count) {
        if (!advance(self, error)) {
            return false;
        }
        bool has_ended = self->piece->chunk.kind == CHUNK_END;
        if (has_ended || has_nothing_now(self)) {
            *arrival = (Arrival){.kind = has_ended ? ARRIVAL_END : ARRIVAL_NOTHING};
            return true;
        }
    }
    self->arrival_row = self->next_row;
    const Fault *fault = records_fault(&self->piece->records, self->next_row);
    *arrival = fault != NULL ? hand_over_fault(self, fault) : hand_over_rows(self, max_rows);
    return true;
}

static void close_source(Source *source)
{
    FileSource *self = (FileSource *)source;
    file_pass_release(&self->pass);
    file_inference_release(&self->inference);
    fingerprints_release(&self->fingerprints);
    buffer_release(&self->settled_headers);
    arena_release(&self->arena);
    file_terms_free(self->owns_terms ? self->set.terms : NULL);
    memory_free(self);
}

static const SourceClass FILE_SOURCE_CLASS = {
    .infer = infer,
    .start = start,
    .read = read_arrival,
    .record = record,
    .tell = tell,
    .seek = seek,
    .close = close_source,
};

static bool copy_files(FileSource *self)
{
    FileSet *set = &self->set;
    set->files = arena_copy(&self->arena, set->files, set->count * sizeof *set->files);
    Channel *channels = arena_allocate(&self->arena, set->count * sizeof *channels);
    if (set->files == NULL || channels == NULL) {
        return false;
    }
    for (size_t i = 0; i < set->count; i++) {
        if (set->files[i].channel.name != NULL) {
            channels[self->source.channel_count++] = set->files[i].channel;
        }
    }
    self->source.channels = channels;
    return true;
}

Source *file_source_create(FileSet set, bool owns_terms)
{
    FileSource *self = memory_allocate_zeroed(set.memory, 1, sizeof *self);
    if (self == NULL) {
        return NULL;
    }
    self->set = set;
    self->source = (Source){
        .class = &FILE_SOURCE_CLASS,
        .is_live = set.is_live,
        .has_many_files = set.count > 1,
        .file_bytes = set.total_bytes,
        .has_workers = file_pass_threads(&set) > 1,
        .descriptor = -1,
    };
    arena_init(&self->arena, set.memory);
    file_pass_init(&self->pass, &self->set, PASS_DECODE);
    buffer_init(&self->settled_headers, set.memory);
    fingerprints_init(&self->fingerprints, set.memory);
    file_inference_init(&self->inference, &self->set, &self->pass.chunker);
    if (!copy_files(self)) {
        close_source(&self->source);
        return NULL;
    }
    self->owns_terms = owns_terms;
    return &self->source;
}

const Layout *file_source_layout(const Source *source)
{
    const Binding *binding = ((const FileSource *)source)->piece->chunk.binding;
    return binding != NULL ? &binding->layout : NULL;
}

bool file_source_has_records(const Source *source)
{
    return ((const FileSource *)source)->inference.has_records;
}
