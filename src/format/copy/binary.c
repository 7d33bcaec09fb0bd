/*
 * The binary format.
 *
 *   header:   | signature | flags: 4 bytes | length: 4 | that many to be ignored |
 *   a row:    | count of fields: 2 | for each its length: 4, or -1 for NULL, and its bytes |
 *   trailer:  | -1: 2 |
 */
#include "format/big_endian.h"
#include "format/copy/piece.h"

enum {
    HEADER_BYTES = sizeof COPY_SIGNATURE + 8,
    COUNT_BYTES = 2,
    LENGTH_BYTES = 4,
};

/* That is no failure unless no more can come. */
static bool wait_for_more(Piece *piece)
{
    if (!piece->is_last) {
        return true;
    }
    piece_fail(piece, 0, "unexpected EOF in COPY data");
    return error_hint(&piece->failure, "the data has been cut short; send all of it");
}

static bool read_header(Piece *piece)
{
    const char *flags = piece->bytes + sizeof COPY_SIGNATURE;
    if (piece->length < sizeof COPY_SIGNATURE ||
        memcmp(piece->bytes, COPY_SIGNATURE, sizeof COPY_SIGNATURE) != 0) {
        piece_fail(piece, 0, "COPY file signature not recognized");
        return error_hint(&piece->failure, "FORMAT binary reads what COPY TO wrote in that format");
    }
    if (piece->length < HEADER_BYTES) {
        return wait_for_more(piece);
    }
    int64_t extension = big_endian_read(flags + 4, 4);
    if (big_endian_read(flags, 2) != 0 || extension < 0) {
        return piece_fail(piece, 0, "invalid COPY file header");
    }
    if (piece->length - HEADER_BYTES < (size_t)extension) {
        return wait_for_more(piece);
    }
    piece->used_bytes = HEADER_BYTES + (size_t)extension;
    piece->reader->has_begun = true;
    return true;
}

static bool refuse_length(Piece *piece, int64_t length)
{
    if (length < 0) {
        return piece_fail(piece, 0, "invalid field size");
    }
    return error_set(&piece->failure, SQLSTATE_LIMIT_EXCEEDED,
                     "a field of %lld bytes is longer than the limit of %d MiB for a row",
                     (long long)length, RECORD_MAX_MEBIBYTES);
}

/* Takes the row that comes next, if it is all there. */
static bool add_row(Piece *piece)
{
    Records *records = &piece->records;
    size_t offset = piece->used_bytes + COUNT_BYTES;
    for (size_t column = 0; column < piece->style->column_count; column++) {
        if (piece->length - offset < LENGTH_BYTES) {
            return wait_for_more(piece);
        }
        int64_t length = big_endian_read(piece->bytes + offset, LENGTH_BYTES);
        if (length < -1 || length > RECORD_MAX_BYTES) {
            return refuse_length(piece, length);
        }
        offset += LENGTH_BYTES;
        Cell cell = {piece->bytes + offset, length < 0 ? 0 : (uint32_t)length,
                     length < 0 ? CELL_NULL : CELL_UNTYPED};
        if (piece->length - offset < cell.length) {
            return wait_for_more(piece);
        }
        piece_cells(piece, column)[records->count] = cell;
        offset += cell.length;
    }
    records->spans[records->count++] = (Span){(uint32_t)piece->used_bytes, (uint32_t)offset};
    piece->used_bytes = offset;
    return true;
}

/* As in PostgreSQL, the trailer may be left out. */
static bool read_row(Piece *piece)
{
    size_t left = piece->length - piece->used_bytes;
    if (left < COUNT_BYTES) {
        return left == 0 || wait_for_more(piece);
    }
    int64_t count = big_endian_read(piece->bytes + piece->used_bytes, COUNT_BYTES);
    if (count == -1) {
        piece->reader->has_marker = true;
        piece->used_bytes += COUNT_BYTES;
        return true;
    }
    if (count != (int64_t)piece->style->column_count) {
        piece_fail(piece, 0, "row field count is %lld, expected %zu", (long long)count,
                   piece->style->column_count);
        return error_hint(&piece->failure, "list the columns that the data has");
    }
    return add_row(piece);
}

bool piece_split_binary(Piece *piece)
{
    if (!piece->reader->has_begun) {
        return read_header(piece);
    }
    size_t shortest_row = COUNT_BYTES + LENGTH_BYTES * piece->style->column_count;
    if (!piece_make_room(piece, piece->length / shortest_row + 1)) {
        return false;
    }
    for (size_t tried = 0; tried == piece->records.count && tried < piece->records.capacity;
         tried++) {
        if (!read_row(piece)) {
            return false;
        }
    }
    return true;
}
