#include "format/convert.h"

#include <float.h>

#include "base/vectorised.h"
#include "data/array_text.h"
#include "data/datetime.h"
#include "data/datetime_text.h"
#include "data/decimal_text.h"
#include "data/float_text.h"
#include "data/integer_text.h"
#include "data/jsonb_text.h"
#include "format/lenient.h"
#include "format/spelling.h"
#include "format/timestamp_memo.h"

enum {
    SHORT_INTEGER_ROWS = 64,
};

/*
 * Most integers are one to eight digits, and those can be read several at once. Converts whole
 * groups of such cells from the first on, and returns how many that is.
 */
VECTORISED static size_t convert_short_integers(const Cell *cells, size_t count,
                                                uint64_t *restrict values)
{
    size_t start = 0;
    while (start < count) {
        size_t end = count - start < SHORT_INTEGER_ROWS ? count : start + SHORT_INTEGER_ROWS;
        for (size_t row = start; row < end; row++) {
            uint32_t missing = 8 - cells[row].length;
            if (missing >= 8) {
                return start;
            }
            values[row] = digits_load_eight(cells[row].bytes) << 8 * missing;
        }
        uint64_t others = 0;
        for (size_t row = start; row < end; row++) {
            others |= values[row] | (values[row] + repeat_byte(0x76));
            values[row] = digits_value(values[row]);
        }
        if ((others & repeat_byte(0x80)) != 0) {
            break;
        }
        start = end;
    }
    return start;
}

/*
 * Each of these converts rows from `row` on while they are plain sailing, and returns the first
 * that is not. A loop of its own for each common type keeps the switch, the NULLs and the faults
 * out of it.
 */

VECTORISED static size_t convert_integers(const Cell *cells, size_t row, size_t count,
                                          TypeKind kind, int64_t *restrict values)
{
    for (; row < count; row++) {
        Cell cell = cells[row];
        if (cell.length == 0) {
            break;
        }
        size_t sign_length = cell.bytes[0] == '-';
        uint64_t magnitude;
        if (!cell_read_digits(cell.bytes + sign_length, cell.length - sign_length, &magnitude) ||
            magnitude > (uint64_t)integer_maximum(kind)) {
            break;
        }
        values[row] = sign_length > 0 ? -(int64_t)magnitude : (int64_t)magnitude;
    }
    return row;
}

/*
 * Digits, a point and digits, 15 at most. They and the power of ten are exact as doubles, so one
 * division rounds correctly, in half the time that the general parser takes.
 */
static inline bool read_short_double(Cell cell, char mark, double *value)
{
    bool is_negative = cell.bytes[0] == '-';
    const char *digits = cell.bytes + is_negative;
    const char *point = skip_digits(digits);
    size_t whole_count = (size_t)(point - digits);
    size_t fraction_count = cell.length - is_negative - whole_count - 1;
    uint64_t whole;
    uint64_t fraction;
    if (cell.length > DBL_DIG + 1 || *point != mark ||
        !cell_read_digits(digits, whole_count, &whole) ||
        !cell_read_digits(point + 1, fraction_count, &fraction)) {
        return false;
    }
    int64_t scale = (int64_t)DIGIT_POWERS[fraction_count];
    int64_t scaled = (int64_t)whole * scale + (int64_t)fraction;
    *value = (double)(is_negative ? -scaled : scaled) / (double)scale;
    return true;
}

static size_t convert_doubles(const Cell *cells, size_t row, size_t count, double *restrict values)
{
    for (; row < count && cells[row].length > 0; row++) {
        if (!read_short_double(cells[row], '.', &values[row]) &&
            double_parse(cells[row].bytes, cells[row].length, &values[row]) != PARSE_OK) {
            break;
        }
    }
    return row;
}

static size_t convert_comma_doubles(const Cell *cells, size_t row, size_t count,
                                    double *restrict values)
{
    while (row < count && cells[row].length > 0 &&
           read_short_double(cells[row], ',', &values[row])) {
        row++;
    }
    return row;
}

static size_t convert_decimals(const Cell *cells, size_t row, size_t count, Type type,
                               Int128 *restrict values)
{
    while (row < count && cells[row].length > 0 &&
           decimal_parse(cells[row].bytes, cells[row].length, type, &values[row]) == PARSE_OK) {
        row++;
    }
    return row;
}

VECTORISED static size_t convert_timestamps(const Cell *cells, size_t row, size_t count,
                                            const Field *field, int64_t *restrict values)
{
    TimestampMemo memo = {.kind = field->type.kind};
    TypeKind widest = field->is_guessed ? field->type.kind : TYPE_TIMESTAMPTZ;
    for (; row < count; row++) {
        TypeKind written = timestamp_memo_read(&memo, cells[row], &values[row]);
        if (written == TYPE_UNKNOWN || written > widest ||
            (field->type.length > 0 && !timestamp_round(field->type, &values[row]))) {
            break;
        }
    }
    return row;
}

VECTORISED static size_t convert_texts(const Cell *cells, size_t row, const Records *records,
                                       uint32_t limit, String *restrict values)
{
    size_t count = records->count;
    bool is_ascii = records->is_ascii;
    uint32_t longest = limit == 0 ? UINT32_MAX : limit;
    for (; row < count && cells[row].kind != CELL_NULL && cells[row].length <= longest; row++) {
        if (!is_ascii && !text_is_valid_utf8(cells[row].bytes, cells[row].length)) {
            break;
        }
        values[row] = string_of_padded(cells[row].bytes, cells[row].length);
    }
    return row;
}

static size_t convert_run(const Field *field, const Cell *cells, size_t row, const Records *records,
                          Vector *vector)
{
    Type type = vector->type;
    size_t count = records->count;
    if (field->notation.decimal == DECIMAL_COMMA &&
        (type.kind == TYPE_DECIMAL || type.kind == TYPE_DOUBLE)) {
        return type.kind == TYPE_DOUBLE ? convert_comma_doubles(cells, row, count, vector->values)
                                        : row;
    }
    switch (type.kind) {
    case TYPE_INTEGER:
    case TYPE_BIGINT:
        row = row == 0 ? convert_short_integers(cells, count, vector->values) : row;
        return convert_integers(cells, row, count, type.kind, vector->values);
    case TYPE_SMALLINT:
        return convert_integers(cells, row, count, type.kind, vector->values);
    case TYPE_DECIMAL:
        return convert_decimals(cells, row, count, type, vector->values);
    case TYPE_DOUBLE:
        return convert_doubles(cells, row, count, vector->values);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return convert_timestamps(cells, row, count, field, vector->values);
    case TYPE_TEXT:
        return convert_texts(cells, row, records, type.length, vector->values);
    default:
        return row;
    }
}

/* A JSON string is a JSONB string, and an array may be written as JSON writes one. */
static ParseResult parse_nested(const Field *field, Cell cell, Buffer *buffer, Arena *arena)
{
    Type type = field->type;
    if (type.kind == TYPE_ARRAY) {
        bool is_json = field->is_strict ? cell.kind == CELL_NESTED : cell.bytes[0] == '[';
        return is_json ? array_parse_json(buffer, type, cell.bytes, cell.length, arena)
                       : array_parse(buffer, type, cell.bytes, cell.length, arena);
    }
    if (cell.kind != CELL_STRING) {
        return jsonb_parse(buffer, cell.bytes, cell.length);
    }
    jsonb_append_string(buffer, cell.bytes, cell.length);
    return text_is_valid_utf8(cell.bytes, cell.length) ? PARSE_OK : PARSE_INVALID;
}

static ParseResult parse_cell(const Field *field, Cell cell, Buffer *scratch, Arena *arena,
                              Datum *datum)
{
    if (!type_is_nested(field->type)) {
        return value_parse(field->type, cell.bytes, cell.length, arena, datum);
    }
    buffer_clear(scratch);
    ParseResult result = parse_nested(field, cell, scratch, arena);
    return result == PARSE_OK ? value_keep_parsed(scratch, arena, &datum->string) : result;
}

static bool is_null_in(const Field *field, Cell cell)
{
    Type type = field->type;
    bool can_be_empty = field->is_strict || type.kind == TYPE_TEXT || type.kind == TYPE_BYTEA ||
                        (type.kind == TYPE_JSONB && cell.kind == CELL_STRING);
    if (can_be_empty) {
        return cell.kind == CELL_NULL;
    }
    return cell.length == 0 ||
           (field->takes_common_nulls ? is_common_null(cell) : cell_trimmed(cell).length == 0);
}

static bool convert_any(const Field *field, Cell cell, size_t row, Records *records,
                        Buffer *scratch, Arena *arena, Vector *vector)
{
    Value value = {.is_null = is_null_in(field, cell)};
    if (value.is_null) {
        if (vector->nulls == NULL && !vector_allow_nulls(vector, records->count, arena)) {
            return false;
        }
    } else {
        const Flaw *flaw = NULL;
        ParseResult result = !field->is_strict && has_spellings(field->type)
                                 ? parse_leniently(field, cell, &value.as, &flaw)
                                 : parse_cell(field, cell, scratch, arena, &value.as);
        if (result != PARSE_OK) {
            Fault fault = {flaw != NULL ? FAULT_FLAW : FAULT_VALUE, cell, field, result,
                           .flaw = flaw};
            return result != PARSE_OUT_OF_MEMORY && records_reject(records, row, &fault, arena);
        }
    }
    vector_set(vector, row, &value);
    return true;
}

static bool reject_doubtful(const Field *field, const Cell *cells, Records *records, Arena *arena)
{
    bool is_wary = (field->is_guessed || field->doubts_thousands) && type_is_numeric(field->type);
    for (size_t row = 0; is_wary && row < records->count; row++) {
        bool is_plain =
            cells[row].length < 2 || (cells[row].bytes[0] != '0' && !field->doubts_thousands);
        const Flaw *flaw = is_plain ? NULL : doubt_number(field, cells[row]);
        if (flaw != NULL &&
            !records_reject(records, row, &(Fault){FAULT_FLAW, cells[row], field, .flaw = flaw},
                            arena)) {
            return false;
        }
    }
    return true;
}

bool convert_column(const Field *field, const Cell *cells, Records *records, Arena *arena,
                    Vector *vector)
{
    if (!vector_allocate(vector, field->type, records->count, arena) ||
        !reject_doubtful(field, cells, records, arena)) {
        return false;
    }
    Buffer scratch;
    buffer_init(&scratch, arena->memory);
    bool is_done = true;
    for (size_t row = 0; is_done && row < records->count; row++) {
        row = convert_run(field, cells, row, records, vector);
        if (row < records->count && records_fault(records, row) == NULL) {
            is_done = convert_any(field, cells[row], row, records, &scratch, arena, vector);
        }
    }
    buffer_release(&scratch);
    return is_done;
}
