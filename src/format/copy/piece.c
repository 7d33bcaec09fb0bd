#include "format/copy/piece.h"

#include <strings.h>

#include "format/convert.h"
#include "format/pg_binary.h"
#include "format/pg_types.h"

enum {
    MOST_CELLS = 1 << 16,
};

bool piece_make_room(Piece *piece, size_t most_rows)
{
    size_t width = piece->style->column_count + 1;
    size_t rows = most_rows * width > MOST_CELLS ? MOST_CELLS / width + 1 : most_rows;
    piece->cells = arena_allocate_zeroed(piece->arena, rows * width, sizeof *piece->cells);
    return piece->cells != NULL && records_init(&piece->records, rows, false, piece->arena);
}

bool piece_fail(Piece *piece, size_t offset, const char *format, ...)
{
    piece->failure_offset = offset;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&piece->failure, SQLSTATE_BAD_FILE_FORMAT, format, arguments);
    va_end(arguments);
    return false;
}

bool piece_refuse_changes(Piece *piece, size_t offset, Cell name)
{
    piece_fail(piece, offset, "\"%s\" marks a change, but COPY only adds rows",
               excerpt_of(name.bytes, name.length).text);
    return error_hint(&piece->failure, "leave that field out, or read the changes with CREATE "
                                       "TABLE ... FROM 'file'");
}

size_t piece_count_lines(const Piece *piece, size_t offset, size_t row)
{
    if (piece->style->format == COPY_BINARY) {
        return row;
    }
    return count_byte(piece->bytes, offset, piece->reader->ending == ENDING_RETURN ? '\r' : '\n');
}

bool piece_report(const Piece *piece, size_t offset, size_t row, const char *column,
                  const Error *cause, Error *error)
{
    const CopyReader *reader = piece->reader;
    if (!error_is_set(cause)) {
        return false;
    }
    unsigned long long line = reader->line + piece_count_lines(piece, offset, row);
    error_set(error, cause->code, "COPY %s, %s %llu%s%s: %s",
              excerpt_of(reader->subject, strlen(reader->subject)).text,
              piece->style->format == COPY_BINARY ? "row" : "line", line,
              column != NULL ? ", column " : "",
              column != NULL ? excerpt_of(column, strlen(column)).text : "", cause->message);
    error_detail(error, "%s", cause->detail);
    return error_hint(error, "%s", cause->hint);
}

/* ---- Cells to values ------------------------------------------------------------------------ */

/*
 * A column with a bad value cuts the rows short before it, so that the failure that is left in the
 * end is the first in the data.
 */
typedef struct Delivery {
    Piece *piece;
    const CopyColumn *culprit; /* NULL while all is well */
    Error cause;
} Delivery;

static Error *blame(Delivery *delivery, size_t row, const CopyColumn *column)
{
    delivery->piece->records.count = row;
    delivery->piece->records.faults = NULL;
    delivery->culprit = column;
    error_clear(&delivery->cause);
    return &delivery->cause;
}

static bool convert_binary(Delivery *delivery, size_t index, Vector *vector)
{
    Piece *piece = delivery->piece;
    const CopyColumn *column = &piece->style->columns[index];
    const Cell *cells = piece_cells(piece, index);
    size_t count = piece->records.count;
    uint32_t oid = pg_oid_of(column->type);
    if (!vector_allocate(vector, column->type, count, piece->arena) ||
        !vector_allow_nulls(vector, count, piece->arena)) {
        return false;
    }
    Error cause;
    error_clear(&cause);
    for (size_t row = 0; row < count; row++) {
        Value value = {.is_null = cells[row].kind == CELL_NULL};
        if (!value.is_null && !pg_binary_read(oid, column->type, cells[row].bytes,
                                              cells[row].length, piece->arena, &value.as, &cause)) {
            *blame(delivery, row, column) = cause;
            return error_is_set(&cause);
        }
        vector_set(vector, row, &value);
    }
    vector_drop_unused_nulls(vector, count);
    return true;
}

static void explain_value(const CopyStyle *style, const Fault *fault, Error *cause)
{
    Type type = fault->field->type;
    Cell cell = fault->text;
    if (type.kind == TYPE_ARRAY && cell.kind == CELL_NESTED) {
        error_set(cause, SQLSTATE_INVALID_TEXT, "invalid input for type %s: %s",
                  type_name(type).text, excerpt_of(cell.bytes, cell.length).text);
    }
    value_parse_error(cause, fault->result, type, cell.bytes, cell.length);
    if (type_is_nested(type)) {
        error_detail(cause, "the value is \"%s\"", excerpt_of(cell.bytes, cell.length).text);
    }
    if (type.kind == TYPE_TEXT && fault->result == PARSE_INVALID) {
        error_hint(cause, "the data must be UTF-8 without NUL characters; convert it, for example "
                          "with: iconv -f WINDOWS-1252 -t UTF-8");
    } else if (style->format >= COPY_JSON_LINES) {
        error_hint(cause, "correct the value, or write null");
    } else if (cell.length == strlen(fault->field->name) &&
               strncasecmp(cell.bytes, fault->field->name, cell.length) == 0) {
        error_hint(cause, "if the first line names the columns, add the option HEADER");
    } else {
        error_hint(cause, "correct the value; the option NULL '...' names a mark for missing ones");
    }
}

static bool convert_text(Delivery *delivery, size_t index, Vector *vector)
{
    Piece *piece = delivery->piece;
    Records *records = &piece->records;
    const CopyColumn *column = &piece->style->columns[index];
    Field field = {column->name, column->type, .is_needed = true, .is_strict = true};
    if (!convert_column(&field, piece_cells(piece, index), records, piece->arena, vector)) {
        return false;
    }
    for (size_t row = 0; records->faults != NULL && row < records->count; row++) {
        const Fault *fault = records->faults[row];
        if (fault != NULL) {
            explain_value(piece->style, fault, blame(delivery, row, column));
        }
    }
    return true;
}

static void check_nulls(Delivery *delivery, size_t index, const Vector *vector)
{
    Piece *piece = delivery->piece;
    const CopyColumn *column = &piece->style->columns[index];
    const Cell *cells = piece_cells(piece, index);
    if (!column->refuses_null || vector->nulls == NULL) {
        return;
    }
    for (size_t row = 0; row < piece->records.count; row++) {
        if (vector->nulls[row] && (cells[row].bytes != NULL || !column->has_default)) {
            Error *cause = blame(delivery, row, column);
            error_set(cause, SQLSTATE_NOT_NULL_VIOLATION, "the value %s, and cannot be NULL",
                      cells[row].bytes == NULL ? "is left out" : "is missing");
            error_hint(cause, "give it a value");
        }
    }
}

static bool mark_absences(const Piece *piece, size_t index, Vector *vector)
{
    const Cell *cells = piece_cells(piece, index);
    if (!vector_allocate(vector, type_of(TYPE_BOOLEAN), piece->records.count, piece->arena)) {
        return false;
    }
    for (size_t row = 0; row < piece->records.count; row++) {
        ((int64_t *)vector->values)[row] = cells[row].bytes == NULL;
    }
    return true;
}

bool piece_deliver(Piece *piece, Error *error)
{
    const CopyStyle *style = piece->style;
    const CopyReader *reader = piece->reader;
    Vector *columns = arena_allocate(piece->arena, reader->type.count * sizeof *columns);
    if (columns == NULL) {
        return false;
    }
    Delivery delivery = {.piece = piece};
    Vector *absences = columns + style->column_count;
    for (size_t i = 0; i < style->column_count; i++) {
        bool is_converted = style->format == COPY_BINARY ? convert_binary(&delivery, i, &columns[i])
                                                         : convert_text(&delivery, i, &columns[i]);
        if (!is_converted ||
            (copy_column_may_be_absent(style, i) && !mark_absences(piece, i, absences++))) {
            return false;
        }
        check_nulls(&delivery, i, &columns[i]);
    }
    size_t count = piece->records.count;
    if (delivery.culprit != NULL) {
        return piece_report(piece, piece->records.spans[count].start, count, delivery.culprit->name,
                            &delivery.cause, error);
    }
    Batch rows = {count, columns, reader->type.count, .weights.all = 1};
    return reader->visitor.visit(reader->visitor.context, &rows);
}
