#include "format/evidence.h"

#include <ctype.h>

#include "data/integer_text.h"

enum {
    LONGEST_PLAIN_DOUBLE_BYTES = 64, /* far from overflow and underflow */
    ENOUGH_TEXTS = 8,                /* to stop looking at a run */
};

static const uint64_t EXACT_DOUBLE_LIMIT = UINT64_C(1) << 53;

Evidence evidence_of_kind(TypeKind kind)
{
    return (Evidence){.readings = {{.kind = kind}, {.kind = kind}}};
}

TypeKind evidence_kind(const Evidence *evidence)
{
    return evidence->readings[evidence->readings[0].kind == TYPE_TEXT].kind;
}

Notation notation_of_reading(size_t index)
{
    return index == 0 ? (Notation){DECIMAL_POINT, ORDER_DAY_FIRST}
                      : (Notation){DECIMAL_COMMA, ORDER_MONTH_FIRST};
}

/* ---- Merging -------------------------------------------------------------------------------- */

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

static void spread_merge(Spread *spread, const Spread *later)
{
    if (!later->has_values) {
        return;
    }
    if (spread->starts_afresh) {
        spread->starts_afresh = false;
        spread->highest = later->lowest;
    }
    spread_add(spread, later->lowest);
    spread_add(spread, later->highest);
    spread->disorder = later->disorder > spread->disorder ? later->disorder : spread->disorder;
}

/* Returns whether `latest` has to be renewed. */
static bool merge_readings(Evidence *evidence, const ValueReading *later)
{
    TypeKind before = evidence_kind(evidence);
    bool has_changed = false;
    for (size_t i = 0; i < READING_COUNT; i++) {
        ValueReading *reading = &evidence->readings[i];
        TypeKind wider = wider_of(reading->kind, later[i].kind);
        has_changed |= wider != reading->kind;
        reading->kind = wider;
        reading->has_wide_integer |= later[i].has_wide_integer;
        reading->has_stray |= later[i].has_stray;
        reading->is_proved |= later[i].is_proved;
        spread_merge(&reading->spread, &later[i].spread);
    }
    evidence->narrower_kind = has_changed ? before : evidence->narrower_kind;
    return has_changed;
}

void evidence_merge(Evidence *evidence, const Evidence *later)
{
    bool is_first = evidence_kind(evidence) == TYPE_UNKNOWN;
    if (merge_readings(evidence, later->readings)) {
        evidence->latest = later->latest;
    }
    evidence->narrower_kind = is_first ? later->narrower_kind : evidence->narrower_kind;
    evidence->truth_bits |= later->truth_bits;
    if (!evidence->has_doubt) {
        evidence->doubt = later->doubt;
    }
    evidence->has_doubt |= later->has_doubt;
    evidence->doubt_has_comma |= later->doubt_has_comma;
    evidence->typed_kind = evidence->typed_count > 0 ? evidence->typed_kind : later->typed_kind;
    evidence->typed_count += later->typed_count;
    for (size_t i = 0; i < TEXT_KIND_COUNT; i++) {
        evidence->text_counts[i] += later->text_counts[i];
    }
    evidence->has_common_nulls |= later->has_common_nulls;
    if (evidence->plain_null[0] == '\0') {
        memcpy(evidence->plain_null, later->plain_null, sizeof evidence->plain_null);
    }
}

/* ---- One value ------------------------------------------------------------------------------ */

static ValueReading reading_of(Sighting sighting, Sighting other)
{
    return (ValueReading){
        .kind = sighting.kind,
        .has_wide_integer =
            sighting.kind == TYPE_BIGINT && integer_magnitude(sighting.number) > EXACT_DOUBLE_LIMIT,
        .has_stray = sighting.kind == TYPE_DOUBLE && !sighting.has_number,
        .is_proved = sighting.kind != TYPE_TEXT && other.kind == TYPE_TEXT,
        .spread = {sighting.has_number, .lowest = sighting.number, .highest = sighting.number},
    };
}

static Sighting sight_in_reading(Cell cell, Notation given, size_t index)
{
    Notation own = notation_of_reading(index);
    return sight(cell, (Notation){
                           given.decimal != DECIMAL_UNKNOWN ? given.decimal : own.decimal,
                           given.date_order != ORDER_UNKNOWN ? given.date_order : own.date_order,
                       });
}

static void note_null(Evidence *evidence, Cell cell)
{
    if (evidence->plain_null[0] == '\0' && is_plain_null(cell)) {
        memcpy(evidence->plain_null, cell.bytes, cell.length);
    }
}

static void note_doubt(Evidence *evidence, Cell cell)
{
    if (!evidence->has_doubt) {
        evidence->doubt = excerpt_of(cell.bytes, cell.length);
    }
    evidence->has_doubt = true;
    evidence->doubt_has_comma |= memchr(cell.bytes, ',', cell.length) != NULL;
}

/* 18.12.10, (1) and 2- are read as a date and as numbers only where those are expected. */
static bool is_likely_code(Conventions conventions, Cell cell)
{
    const char *end = cell.bytes + cell.length;
    if (cell.length == sizeof "18.12.10" - 1 && cell.bytes[2] == '.' && cell.bytes[5] == '.') {
        return !conventions.takes_short_dates;
    }
    bool is_bracketed = cell.bytes[0] == '(';
    return !conventions.takes_amounts && cell.length > 1 && end[-1] == (is_bracketed ? ')' : '-') &&
           skip_digits(cell.bytes + is_bracketed) == end - 1;
}

static void add_any(Evidence *evidence, Conventions conventions, Cell cell)
{
    if (conventions.takes_common_nulls && is_common_null(cell)) {
        evidence->has_common_nulls = true;
        note_null(evidence, cell);
        return;
    }
    Respelling amount;
    cell = conventions.takes_amounts ? without_unit(cell, false, &amount) : cell;
    Sighting first = {.kind = TYPE_TEXT, .text_kind = TEXT_WORD};
    Sighting second = first;
    if (!is_likely_code(conventions, cell)) {
        first = sight_in_reading(cell, conventions.notation, 0);
        second = isalpha((unsigned char)cell.bytes[0])
                     ? first
                     : sight_in_reading(cell, conventions.notation, 1);
    }
    ValueReading readings[READING_COUNT] = {reading_of(first, second), reading_of(second, first)};
    if (merge_readings(evidence, readings)) {
        evidence->latest = excerpt_of(cell.bytes, cell.length);
    }
    TypeKind kind = first.kind != TYPE_TEXT ? first.kind : second.kind;
    if (kind == TYPE_TEXT) {
        evidence->text_counts[first.text_kind != TEXT_WORD ? first.text_kind : second.text_kind]++;
    } else if (kind == TYPE_BOOLEAN) {
        evidence->truth_bits |= first.truth_bit;
    } else if (evidence->typed_count++ == 0) {
        evidence->typed_kind = kind;
    }
    if (first.kind != TYPE_TEXT && second.kind != TYPE_TEXT &&
        (first.kind != second.kind || first.number != second.number)) {
        note_doubt(evidence, cell);
    }
}

/* ---- Many values ---------------------------------------------------------------------------- */

/*
 * Each of these passes the cells from `row` on that plainly fit the type so far, and returns the
 * first that may not. They make checking a file about as fast as reading it.
 */

static size_t pass_integers(ValueReading *run, const Cell *cells, size_t row, size_t count)
{
    Spread spread = {0};
    for (; row < count; row++) {
        Cell cell = cells[row];
        uint64_t number;
        size_t sign_length = cell.length > 1 && cell.bytes[0] == '-';
        const char *digits = cell.bytes + sign_length;
        if (cell.kind != CELL_UNTYPED || cell.length > EXACT_DOUBLE_DIGITS ||
            !cell_read_digits(digits, cell.length - sign_length, &number) ||
            (digits[0] == '0' && cell.length > 1)) {
            break;
        }
        spread_add(&spread, sign_length > 0 ? -(int64_t)number : (int64_t)number);
    }
    run->spread = spread;
    return row;
}

/* The digits before its point, or 0 if it is not plain. */
static inline size_t measure_plain_double(Cell cell, char mark)
{
    if (cell.kind != CELL_UNTYPED || cell.length > LONGEST_PLAIN_DOUBLE_BYTES) {
        return 0;
    }
    const char *digits = cell.bytes + (cell.bytes[0] == '-');
    const char *point = skip_digits(digits);
    const char *end = cell.bytes + cell.length;
    size_t count = (size_t)(point - digits);
    bool is_plain = point == end || (*point == mark && skip_digits(point + 1) == end);
    return is_plain && count <= EXACT_DOUBLE_DIGITS && (digits[0] != '0' || count == 1) ? count : 0;
}

static size_t pass_doubles(ValueReading *run, bool has_stray, char mark, const Cell *cells,
                           size_t row, size_t count)
{
    for (; row < count; row++) {
        size_t digit_count = measure_plain_double(cells[row], mark);
        uint64_t whole;
        if (digit_count == 0) {
            break;
        }
        if (has_stray) {
            continue;
        }
        if (digit_count < ORDERED_FRACTION_DIGITS ||
            !cell_read_digits(cells[row].bytes, digit_count, &whole)) {
            break;
        }
        spread_add(&run->spread, (int64_t)whole);
    }
    return row;
}

/*
 * Such as 68.313, which is an integer in the other reading. An instrument may write nothing else.
 */
static size_t pass_doubtful(ValueReading *run, const Cell *cells, size_t row, size_t count)
{
    for (; row < count; row++) {
        Cell cell = cells[row];
        bool is_negative = cell.length > 0 && cell.bytes[0] == '-';
        const char *digits = cell.bytes + is_negative;
        size_t whole_count = cell.length - is_negative - sizeof ".123" + 1;
        uint64_t thousands;
        uint64_t units;
        if (cell.kind != CELL_UNTYPED || whole_count - 1 >= 3 || digits[0] == '0' ||
            digits[whole_count] != '.' || !cell_read_digits(digits, whole_count, &thousands) ||
            !cell_read_digits(digits + whole_count + 1, 3, &units)) {
            break;
        }
        spread_add(&run->spread, (int64_t)(thousands * 1000 + units) * (is_negative ? -1 : 1));
    }
    return row;
}

static size_t pass_times(Evidence *evidence, ValueReading *run, const Cell *cells, size_t row,
                         size_t count)
{
    Spread spread = {0};
    TypeKind widest = evidence_kind(evidence);
    evidence->memo.kind = TYPE_TIMESTAMPTZ;
    for (; row < count; row++) {
        int64_t microseconds;
        TypeKind kind = timestamp_memo_read(&evidence->memo, cells[row], &microseconds);
        if (kind == TYPE_UNKNOWN || kind > widest) {
            break;
        }
        spread_add(&spread, microseconds);
    }
    run->spread = spread;
    return row;
}

/* All that a text can still show is a mark for missing values. */
static size_t pass_texts(Evidence *evidence, const Cell *cells, size_t row, size_t count)
{
    size_t text_count = 0;
    for (size_t i = 0; i < TEXT_KIND_COUNT; i++) {
        text_count += evidence->text_counts[i];
    }
    if (text_count < ENOUGH_TEXTS) {
        return row;
    }
    for (; row < count; row++) {
        Cell cell = cells[row];
        bool has_n = ((cell.bytes[0] | 0x20) == 'n') | ((cell.bytes[1] | 0x20) == 'n');
        if (has_n & (cell.length <= sizeof "null" - 1)) {
            note_null(evidence, cell);
        }
    }
    return count;
}

static size_t pass_fitting(Evidence *evidence, DecimalMark given, const Cell *cells, size_t row,
                           size_t count)
{
    ValueReading *readings = evidence->readings;
    ValueReading run = {0};
    size_t end = row;
    TypeKind kind = evidence_kind(evidence);
    if (kind == TYPE_TEXT) {
        return pass_texts(evidence, cells, row, count);
    }
    if (kind == TYPE_BIGINT) {
        end = pass_integers(&run, cells, row, count);
    } else if (type_is_datetime(type_of(kind))) {
        end = pass_times(evidence, &run, cells, row, count);
    } else if (kind == TYPE_DOUBLE && (given == DECIMAL_COMMA || readings[0].kind == TYPE_TEXT)) {
        end = pass_doubles(&run, readings[1].has_stray, ',', cells, row, count);
    } else if (kind == TYPE_DOUBLE && (given == DECIMAL_POINT || readings[1].kind == TYPE_TEXT)) {
        end = pass_doubles(&run, readings[0].has_stray, '.', cells, row, count);
    } else if (kind == TYPE_DOUBLE && evidence->has_doubt && readings[0].has_stray) {
        end = pass_doubtful(&run, cells, row, count);
    }
    evidence->typed_count += end - row;
    spread_merge(&readings[0].spread, &run.spread);
    spread_merge(&readings[1].spread, &run.spread);
    return end;
}

void evidence_add(Evidence *evidence, Conventions conventions, const Cell *cells, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        row = pass_fitting(evidence, conventions.notation.decimal, cells, row, count);
        if (row < count && cells[row].length > 0) {
            add_any(evidence, conventions, cells[row]);
        }
    }
}

void evidence_add_numbers(Evidence *evidence, const Vector *vector, size_t count)
{
    const int64_t *numbers = vector->values;
    Spread spread = evidence->readings[0].spread;
    for (size_t row = 0; row < count; row++) {
        if (!vector_is_null(vector, row)) {
            spread_add(&spread, numbers[row]);
        }
    }
    evidence->readings[0].spread = spread;
}
