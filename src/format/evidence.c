#include "format/evidence.h"

#include <strings.h>

#include "data/datetime_text.h"
#include "data/float_text.h"
#include "data/integer_text.h"
#include "data/jsonb_text.h"

enum {
    ISO_DATE_BYTES = sizeof "YYYY-MM-DD" - 1,
    EXACT_DOUBLE_DIGITS = 15,
    SHORTEST_PHONE_NUMBER_DIGITS = 8,
    LONGEST_PLAIN_DOUBLE_BYTES = 64, /* far from overflow and underflow */
};

static const uint64_t EXACT_DOUBLE_LIMIT = UINT64_C(1) << 53;

/* One value: its narrowest type, and its number if that is an integer or a time. */
typedef struct Sighting {
    TypeKind kind;
    int64_t number;
} Sighting;

static const Sighting TEXT = {.kind = TYPE_TEXT};

/* ---- One value ------------------------------------------------------------------------------ */

static bool is_word(Cell cell, const char *word)
{
    return cell.length == strlen(word) && strncasecmp(cell.bytes, word, cell.length) == 0;
}

static Cell without_spaces(Cell cell)
{
    while (cell.length > 0 && cell.bytes[0] == ' ') {
        cell.bytes++;
        cell.length--;
    }
    while (cell.length > 0 && cell.bytes[cell.length - 1] == ' ') {
        cell.length--;
    }
    return cell;
}

/* The year comes first, so there is no doubt which is the day. */
static bool starts_with_date(Cell cell)
{
    const char *text = cell.bytes;
    return cell.length >= ISO_DATE_BYTES && (text[4] == '-' || text[4] == '/') &&
           text[7] == text[4] && skip_digits(text) == text + 4 &&
           skip_digits(text + 8) == text + ISO_DATE_BYTES;
}

static TypeKind kind_of_time(Cell cell)
{
    if (cell.length == ISO_DATE_BYTES) {
        return TYPE_DATE;
    }
    const char *end = cell.bytes + cell.length;
    const char *colon = memchr(cell.bytes, ':', cell.length);
    if (colon == NULL) {
        return TYPE_TEXT;
    }
    for (const char *next = colon; next < end; next++) {
        if (strchr("0123456789:. AaPpMm", *next) == NULL) {
            return TYPE_TIMESTAMPTZ;
        }
    }
    return TYPE_TIMESTAMP;
}

static Sighting sight_time(Cell cell)
{
    Sighting sighting = {.kind = kind_of_time(cell)};
    bool is_valid = timestamptz_parse(cell.bytes, cell.length, &sighting.number) == PARSE_OK;
    return is_valid ? sighting : TEXT;
}

static Sighting sight_integer(Cell cell, size_t digit_count)
{
    if (cell.bytes[0] == '+' && digit_count >= SHORTEST_PHONE_NUMBER_DIGITS) {
        return TEXT;
    }
    Sighting sighting = {.kind = TYPE_BIGINT};
    if (integer_parse(cell.bytes, cell.length, &sighting.number) == PARSE_OK) {
        return sighting;
    }
    return digit_count <= DECIMAL_MAX_DIGITS ? (Sighting){.kind = TYPE_DECIMAL} : TEXT;
}

static Sighting sight_number(Cell cell)
{
    const char *digits = cell.bytes + (cell.bytes[0] == '-' || cell.bytes[0] == '+');
    size_t digit_count = (size_t)(skip_digits(digits) - digits);
    if (digit_count > 1 && digits[0] == '0') {
        return TEXT;
    }
    if (digit_count > 0 && digits + digit_count == cell.bytes + cell.length) {
        return sight_integer(cell, digit_count);
    }
    double number;
    bool is_valid = double_parse(cell.bytes, cell.length, &number) == PARSE_OK;
    return is_valid ? (Sighting){.kind = TYPE_DOUBLE} : TEXT;
}

static Sighting sight(Cell written)
{
    if (written.kind == CELL_NESTED) {
        return jsonb_is_valid(written.bytes, written.length) ? (Sighting){.kind = TYPE_JSONB}
                                                             : TEXT;
    }
    Cell cell = without_spaces(written);
    if (starts_with_date(cell)) {
        return sight_time(cell);
    }
    if (cell.kind == CELL_STRING || cell.length == 0) {
        return TEXT;
    }
    if (is_word(cell, "true") || is_word(cell, "false")) {
        return (Sighting){.kind = TYPE_BOOLEAN};
    }
    return sight_number(cell);
}

/* ---- Many values ---------------------------------------------------------------------------- */

static TypeKind wider_of(TypeKind left, TypeKind right)
{
    TypeKind low = left < right ? left : right;
    TypeKind high = left < right ? right : left;
    bool is_number_below = low == TYPE_BIGINT && (high == TYPE_DECIMAL || high == TYPE_DOUBLE);
    bool fits = low == TYPE_UNKNOWN || low == high || is_number_below;
    bool are_times = type_is_datetime(type_of(low)) && type_is_datetime(type_of(high));
    return fits || are_times ? high : TYPE_TEXT;
}

static inline void spread_add(Spread *spread, int64_t number)
{
    if (!spread->has_values) {
        *spread = (Spread){.has_values = true, .lowest = number, .highest = number};
    }
    spread->lowest = number < spread->lowest ? number : spread->lowest;
    spread->highest = number > spread->highest ? number : spread->highest;
    uint64_t behind = (uint64_t)spread->highest - (uint64_t)number;
    spread->disorder = behind > spread->disorder ? behind : spread->disorder;
}

static void widen(Evidence *evidence, TypeKind kind, Excerpt value)
{
    TypeKind wider = wider_of(evidence->kind, kind);
    if (wider != evidence->kind) {
        evidence->narrower_kind = evidence->kind;
        evidence->latest = value;
        evidence->kind = wider;
    }
}

static void add_any(Evidence *evidence, Cell cell)
{
    Sighting sighting = sight(cell);
    if (sighting.kind != evidence->kind) {
        widen(evidence, sighting.kind, excerpt_of(cell.bytes, cell.length));
    }
    if (sighting.kind == TYPE_BIGINT) {
        evidence->has_wide_integer |= integer_magnitude(sighting.number) > EXACT_DOUBLE_LIMIT;
    }
    if (sighting.kind == TYPE_BIGINT || type_is_datetime(type_of(sighting.kind))) {
        spread_add(&evidence->spread, sighting.number);
    }
}

/*
 * Each of these passes the cells from `row` on that plainly fit the type so far, and returns the
 * first that may not. They make checking a file about as fast as reading it.
 */

static size_t pass_integers(Evidence *evidence, const Cell *cells, size_t row, size_t count)
{
    Spread spread = evidence->spread;
    for (; row < count; row++) {
        Cell cell = cells[row];
        uint64_t number;
        if (cell.kind != CELL_UNTYPED || cell.length > EXACT_DOUBLE_DIGITS ||
            !cell_read_digits(cell.bytes, cell.length, &number) ||
            (cell.bytes[0] == '0' && cell.length > 1)) {
            break;
        }
        spread_add(&spread, (int64_t)number);
    }
    evidence->spread = spread;
    return row;
}

static inline bool is_plain_double(Cell cell)
{
    if (cell.kind != CELL_UNTYPED || cell.length > LONGEST_PLAIN_DOUBLE_BYTES) {
        return false;
    }
    const char *digits = cell.bytes + (cell.bytes[0] == '-');
    const char *point = skip_digits(digits);
    const char *end = cell.bytes + cell.length;
    if (point == digits || (digits[0] == '0' && point - digits > 1)) {
        return false;
    }
    if (point == end) {
        return cell.length <= EXACT_DOUBLE_DIGITS;
    }
    return *point == '.' && skip_digits(point + 1) == end;
}

static size_t pass_doubles(const Cell *cells, size_t row, size_t count)
{
    while (row < count && is_plain_double(cells[row])) {
        row++;
    }
    return row;
}

static size_t pass_times(Evidence *evidence, const Cell *cells, size_t row, size_t count)
{
    Spread spread = evidence->spread;
    evidence->memo.kind = TYPE_TIMESTAMPTZ;
    for (; row < count; row++) {
        int64_t microseconds;
        TypeKind kind = timestamp_memo_read(&evidence->memo, cells[row], &microseconds);
        if (kind == TYPE_UNKNOWN || kind > evidence->kind) {
            break;
        }
        spread_add(&spread, microseconds);
    }
    evidence->spread = spread;
    return row;
}

static size_t pass_fitting(Evidence *evidence, const Cell *cells, size_t row, size_t count)
{
    switch (evidence->kind) {
    case TYPE_TEXT:
        return count;
    case TYPE_BIGINT:
        return pass_integers(evidence, cells, row, count);
    case TYPE_DOUBLE:
        return pass_doubles(cells, row, count);
    case TYPE_DATE:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return pass_times(evidence, cells, row, count);
    default:
        return row;
    }
}

void evidence_add(Evidence *evidence, const Cell *cells, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        row = pass_fitting(evidence, cells, row, count);
        if (row < count && cells[row].length > 0) {
            add_any(evidence, cells[row]);
        }
    }
}

void evidence_add_numbers(Evidence *evidence, const Vector *vector, size_t count)
{
    const int64_t *numbers = vector->values;
    Spread spread = evidence->spread;
    for (size_t row = 0; row < count; row++) {
        if (!vector_is_null(vector, row)) {
            spread_add(&spread, numbers[row]);
        }
    }
    evidence->spread = spread;
}

void evidence_merge(Evidence *evidence, const Evidence *later)
{
    bool is_first = evidence->kind == TYPE_UNKNOWN;
    widen(evidence, later->kind, later->latest);
    evidence->narrower_kind = is_first ? later->narrower_kind : evidence->narrower_kind;
    evidence->has_wide_integer |= later->has_wide_integer;
    if (later->spread.has_values) {
        Spread *spread = &evidence->spread;
        spread_add(spread, later->spread.lowest);
        spread_add(spread, later->spread.highest);
        if (later->spread.disorder > spread->disorder) {
            spread->disorder = later->spread.disorder;
        }
    }
}

void evidence_conclude(const Evidence *evidence, InferredField *field)
{
    TypeKind kind = evidence->kind;
    if (kind == TYPE_UNKNOWN || (kind == TYPE_DOUBLE && evidence->has_wide_integer)) {
        kind = TYPE_TEXT;
    }
    field->type = kind == TYPE_DECIMAL ? type_decimal(DECIMAL_MAX_DIGITS, 0) : type_of(kind);

    field->narrower_kind = evidence->kind == TYPE_TEXT ? evidence->narrower_kind : TYPE_UNKNOWN;
    field->misfit = evidence->latest;
    field->has_values = evidence->kind != TYPE_UNKNOWN;

    uint64_t disorder = evidence->spread.disorder / (kind == TYPE_DATE ? MICROSECONDS_PER_DAY : 1);
    bool is_ordered_type = type_is_integer(field->type) || type_is_datetime(field->type);
    field->disorder = 0;
    if (is_ordered_type) {
        field->disorder = disorder > INT64_MAX ? INT64_MAX : (int64_t)disorder;
    }
}
