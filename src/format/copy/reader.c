#include "format/copy/reader.h"

#include "format/copy/piece.h"

enum {
    /* With its cells and vectors, this much stays in the processor's cache. */
    PIECE_BYTES = 64 << 10,
};

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

static bool add_name(CopyReader *reader, const char *name, size_t index)
{
    return name_table_add(&reader->names, (Name){name, strlen(name), index}, &reader->arena);
}

/* What marks a change has a name too, with an index past the columns. */
static bool add_names(CopyReader *reader)
{
    static const char *const marks[] = {"_op", "_diff"};
    const CopyStyle *style = reader->style;
    bool is_done = true;
    for (size_t i = 0; is_done && i < style->column_count; i++) {
        is_done = add_name(reader, style->columns[i].name, i);
    }
    for (size_t i = 0; is_done && i < sizeof marks / sizeof *marks; i++) {
        is_done = name_table_find(&reader->names, marks[i], strlen(marks[i])).is_found ||
                  add_name(reader, marks[i], style->column_count);
    }
    return is_done;
}

bool copy_reader_init(CopyReader *reader, const CopyStyle *style, const char *subject,
                      BatchVisitor visitor, Memory *memory)
{
    size_t count = style->column_count;
    *reader = (CopyReader){
        .style = style,
        .subject = subject,
        .visitor = visitor,
        .piece_bytes = PIECE_BYTES,
        .scan_level = scan_best_level(),
        .field_count = count,
        .line = 1,
    };
    arena_init(&reader->arena, memory);
    arena_init(&reader->piece_arena, memory);
    buffer_init(&reader->waiting, memory);

    Type *types = arena_allocate(&reader->arena, 2 * count * sizeof *types);
    reader->field_columns = arena_allocate(&reader->arena, count * sizeof(size_t));
    if (types == NULL || reader->field_columns == NULL) {
        return false;
    }
    reader->type = (RowType){types, count};
    for (size_t i = 0; i < count; i++) {
        types[i] = style->columns[i].type;
        reader->field_columns[i] = i;
        if (copy_column_may_be_absent(style, i)) {
            types[reader->type.count++] = type_of(TYPE_BOOLEAN);
        }
    }
    return add_names(reader);
}

void copy_reader_release(CopyReader *reader)
{
    arena_release(&reader->arena);
    arena_release(&reader->piece_arena);
    buffer_release(&reader->waiting);
}

/* PostgreSQL takes it for part of the first value, so it goes only where that is no value. */
static bool skips_byte_order_mark(const Piece *piece)
{
    const CopyStyle *style = piece->style;
    return !piece->reader->has_begun &&
           (style->format >= COPY_JSON_LINES || style->header != COPY_NO_HEADER) &&
           piece->length > strlen(BYTE_ORDER_MARK) &&
           memcmp(piece->bytes, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0;
}

static bool split(Piece *piece)
{
    if (skips_byte_order_mark(piece)) {
        piece->used_bytes = strlen(BYTE_ORDER_MARK);
        return true;
    }
    if (piece->style->format == COPY_BINARY) {
        return piece_split_binary(piece);
    }
    return piece->style->format <= COPY_CSV ? piece_split_delimited(piece)
                                            : piece_split_json(piece);
}

static bool refuse_long_row(Piece *piece)
{
    error_set(&piece->failure, SQLSTATE_LIMIT_EXCEEDED,
              "the row is longer than the limit of %d MiB", RECORD_MAX_MEBIBYTES);
    return error_hint(&piece->failure, "check that its quotes are closed, and that lines end in a "
                                       "line feed");
}

/* A piece without a whole row is tried again at twice the size. */
static bool read_piece(Piece *piece, Error *error)
{
    CopyReader *reader = piece->reader;
    arena_clear(piece->arena);
    bool is_split = split(piece);
    if (is_split && piece->used_bytes == 0 && piece->length >= RECORD_MAX_BYTES) {
        is_split = refuse_long_row(piece);
    }
    if (!is_split && !error_is_set(&piece->failure)) {
        return false;
    }
    size_t count = piece->records.count;
    if (count > 0 && !piece_deliver(piece, error)) {
        return false;
    }
    if (!is_split) {
        return piece_report(piece, piece->failure_offset, count, NULL, &piece->failure, error);
    }
    reader->line += piece_count_lines(piece, piece->used_bytes, count);
    reader->piece_bytes = piece->used_bytes == 0 ? 2 * reader->piece_bytes : PIECE_BYTES;
    return true;
}

static Piece piece_at(CopyReader *reader, size_t offset, bool has_all)
{
    size_t left = reader->waiting.length - offset;
    return (Piece){
        .reader = reader,
        .style = reader->style,
        .arena = &reader->piece_arena,
        .bytes = reader->waiting.bytes + offset,
        .length = left < reader->piece_bytes ? left : reader->piece_bytes,
        .is_last = has_all && left <= reader->piece_bytes,
    };
}

/* As in PostgreSQL, what follows the marker is an error in binary data, and else is ignored. */
static bool pass_over(CopyReader *reader, const char *bytes, size_t length, Error *error)
{
    if (reader->style->format == COPY_BINARY && length > 0) {
        error_set(error, SQLSTATE_BAD_FILE_FORMAT, "received copy data after EOF marker");
        return error_hint(error, "binary data ends with its trailer");
    }
    for (size_t i = 0; i < length && !reader->has_text_after_marker; i++) {
        reader->has_text_after_marker = !byte_is_blank(bytes[i]) && bytes[i] != '\n';
    }
    return true;
}

/* The last piece is read even if it is empty, so that a format can tell what is missing. */
static bool read_waiting(CopyReader *reader, bool has_all, Error *error)
{
    Buffer *waiting = &reader->waiting;
    char *padding = buffer_reserve(waiting, TEXT_PADDING_BYTES);
    if (padding == NULL) {
        return false;
    }
    memset(padding, 0, TEXT_PADDING_BYTES);

    size_t offset = 0;
    while (!reader->has_marker && (has_all || waiting->length - offset >= reader->piece_bytes)) {
        Piece piece = piece_at(reader, offset, has_all);
        if (!read_piece(&piece, error)) {
            return false;
        }
        offset += piece.used_bytes;
        if (piece.is_last && piece.used_bytes == 0) {
            break;
        }
    }
    waiting->length -= offset;
    memmove(waiting->bytes, waiting->bytes + offset, waiting->length);
    return !reader->has_marker || pass_over(reader, waiting->bytes, waiting->length, error);
}

bool copy_reader_feed(CopyReader *reader, const char *bytes, size_t length, Error *error)
{
    Buffer *waiting = &reader->waiting;
    while (length > 0 && !reader->has_marker) {
        size_t room = reader->piece_bytes - waiting->length;
        size_t taken = length < room ? length : room;
        buffer_append(waiting, bytes, taken);
        bytes += taken;
        length -= taken;
        if (waiting->failed || (taken == room && !read_waiting(reader, false, error))) {
            return false;
        }
    }
    return pass_over(reader, bytes, length, error);
}

bool copy_reader_finish(CopyReader *reader, Error *error)
{
    if (reader->style->format >= COPY_JSON_LINES) {
        buffer_append_byte(&reader->waiting, '\n');
    }
    return read_waiting(reader, true, error);
}
