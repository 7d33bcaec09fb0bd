#include "format/verdict.h"
#include "format/fault.h"

enum {
    TRUE_AND_FALSE_BITS = 3,
};

static const char NULL_HINT[] =
    "--with null=MARK, or WITH (null = '...'), names a mark for missing values";

static bool holds_times(const Evidence *evidence)
{
    return type_is_datetime(type_of(evidence->typed_kind));
}

void custom_add(Custom *custom, const Evidence *evidence)
{
    bool *proves = holds_times(evidence) ? custom->proves_order : custom->proves_decimal;
    bool is_typed = evidence_kind(evidence) != TYPE_TEXT;
    for (size_t i = 0; is_typed && i < READING_COUNT; i++) {
        proves[i] |= evidence->readings[i].is_proved;
    }
}

static Notation usual_notation(const Custom *custom)
{
    Notation usual = {0};
    const bool *decimal = custom->proves_decimal;
    const bool *order = custom->proves_order;

    /* Between commas, a quoted 1,2 is too often a list to speak for other columns. */
    if (decimal[0] != decimal[1] && (decimal[0] || custom->separator != ',')) {
        usual.decimal = notation_of_reading(decimal[1]).decimal;
    }
    if (order[0] != order[1]) {
        usual.date_order = notation_of_reading(order[1]).date_order;
    }
    return usual;
}

static bool has_dotted_date(const char *text)
{
    return text[strspn(text, " 0123456789")] == '.';
}

Verdict verdict_of(const Evidence *evidence, const Custom *custom)
{
    Verdict verdict = {.notation = usual_notation(custom)};
    Notation *notation = &verdict.notation;
    const ValueReading *readings = evidence->readings;
    bool is_proved = readings[0].is_proved != readings[1].is_proved;
    Notation proof = notation_of_reading(readings[1].is_proved);
    if (holds_times(evidence)) {
        notation->date_order = is_proved ? proof.date_order : notation->date_order;
        verdict.reading = notation->date_order == ORDER_MONTH_FIRST;
        verdict.is_open = evidence->has_doubt && notation->date_order == ORDER_UNKNOWN;
        verdict.is_ambiguous = verdict.is_open && !has_dotted_date(evidence->doubt.text);
        if (verdict.is_open && !verdict.is_ambiguous) {
            notation->date_order = ORDER_DAY_FIRST;
        }
        return verdict;
    }
    if (is_proved) {
        notation->decimal = proof.decimal;
        verdict.is_assumed = proof.decimal == DECIMAL_COMMA && custom->separator == ',';
    } else if (evidence->has_doubt && notation->decimal == DECIMAL_UNKNOWN) {
        verdict.is_ambiguous = evidence->doubt_has_comma && custom->separator != ',';
        verdict.is_assumed =
            evidence->doubt_has_comma || custom->separator == ';' || custom->proves_decimal[1];
        verdict.is_open = verdict.is_assumed || custom->separator != ',';
        notation->decimal = verdict.is_ambiguous ? DECIMAL_UNKNOWN : DECIMAL_POINT;
    } else {
        verdict.is_assumed =
            evidence->has_doubt && notation->decimal == DECIMAL_COMMA && !evidence->doubt_has_comma;
    }
    verdict.reading = notation->decimal == DECIMAL_COMMA;
    return verdict;
}

bool refuse_ambiguity(const Evidence *evidence, const char *column, const char *file, Error *error)
{
    bool is_date = holds_times(evidence);
    error_set(error, SQLSTATE_BAD_FILE_FORMAT, "column \"%s\" of \"%s\" is ambiguous: %s\"%s\" %s",
              column, file, is_date ? "" : "the mark in ", evidence->doubt.text,
              is_date ? "may have its day or its month first, and no other date tells"
                      : "may be a decimal mark or part thousands, and no other number tells");
    return error_hint(error, "%s", is_date ? DATE_ORDER_CURE : DECIMAL_CURE);
}

/* ---- Types ---------------------------------------------------------------------------------- */

/* Words other than true and false count only as a pair: "NO" is also a country, and "F" a sex. */
static bool are_booleans(uint32_t truth_bits)
{
    while (truth_bits > TRUE_AND_FALSE_BITS && (truth_bits & TRUE_AND_FALSE_BITS) == 0) {
        truth_bits >>= 2;
        if (truth_bits < TRUE_AND_FALSE_BITS) {
            return false;
        }
    }
    return truth_bits <= TRUE_AND_FALSE_BITS;
}

static TypeKind kind_of(const Evidence *evidence, const ValueReading *reading)
{
    bool is_text = reading->kind == TYPE_UNKNOWN ||
                   (reading->kind == TYPE_DOUBLE && reading->has_wide_integer) ||
                   (reading->kind == TYPE_BOOLEAN && !are_booleans(evidence->truth_bits));
    return is_text ? TYPE_TEXT : reading->kind;
}

static void conclude_order(const ValueReading *reading, InferredField *field)
{
    TypeKind kind = field->type.kind;
    const Spread *spread = &reading->spread;
    bool is_number = kind == TYPE_BIGINT || (kind == TYPE_DOUBLE && !reading->has_stray);
    if (is_number && epoch_unit_ns_of(spread->lowest) == epoch_unit_ns_of(spread->highest)) {
        field->epoch_unit_ns = epoch_unit_ns_of(spread->lowest);
    }
    if (!is_number && !type_is_datetime(field->type)) {
        return;
    }
    uint64_t disorder = spread->disorder / (kind == TYPE_DATE ? MICROSECONDS_PER_DAY : 1);
    field->disorder = disorder >= INT64_MAX ? INT64_MAX : (int64_t)disorder + (kind == TYPE_DOUBLE);
}

/* ---- Remarks -------------------------------------------------------------------------------- */

static size_t count_texts(const Evidence *evidence)
{
    size_t count = 0;
    for (size_t i = 0; i < TEXT_KIND_COUNT; i++) {
        count += evidence->text_counts[i];
    }
    return count;
}

/* The type that a text column would have had but for a few values, or TYPE_UNKNOWN. */
static TypeKind nearly_kind(const Evidence *evidence)
{
    if (evidence_kind(evidence) != TYPE_TEXT) {
        return TYPE_UNKNOWN;
    }
    if (evidence->narrower_kind == TYPE_BOOLEAN && evidence->truth_bits > TRUE_AND_FALSE_BITS) {
        return TYPE_UNKNOWN;
    }
    if (evidence->narrower_kind != TYPE_UNKNOWN) {
        return evidence->narrower_kind;
    }
    bool is_mostly_typed =
        evidence->typed_count >= count_texts(evidence) && evidence->text_counts[TEXT_CODE] == 0;
    return is_mostly_typed ? evidence->typed_kind : TYPE_UNKNOWN;
}

/* As text, 9 is greater than 10, so nothing may make a column of numbers text unremarked. */
static Remark remark_on_text(const Evidence *evidence, const InferredField *field, Arena *arena)
{
    const size_t *counts = evidence->text_counts;
    const char *value = evidence->latest.text;
    TypeKind nearly = nearly_kind(evidence);
    if (!field->has_values) {
        return (Remark){"has no values to tell its type by, and is read as text",
                        "to read it otherwise, declare the columns with CREATE STREAM"};
    }
    if (counts[TEXT_WORD] + counts[TEXT_CODE] == 0 && counts[TEXT_AMOUNT] > 0) {
        return (Remark){
            arena_format(
                arena,
                "is read as text, because \"%s\" has a currency sign, a percent sign or spaces",
                value),
            "a column that is declared NUMERIC takes a currency sign and spaces; rtrim takes off a "
            "percent sign"};
    }
    if (counts[TEXT_WORD] + counts[TEXT_CODE] == 0 && counts[TEXT_QUOTED_NUMBER] > 0) {
        return (Remark){
            arena_format(arena, "is read as text, because \"%s\" is a JSON string", value),
            "to compare or add its numbers, cast it, as in price::numeric, or declare the columns"};
    }
    if (nearly != TYPE_UNKNOWN && counts[TEXT_WORD] == 0 && counts[TEXT_CODE] > 0) {
        return (Remark){
            arena_format(arena, "is read as text, to keep a code such as \"%s\" as it is", value),
            "to compare or add its numbers, cast it, as in code::numeric, or declare the columns"};
    }
    if (nearly != TYPE_UNKNOWN) {
        return (Remark){
            arena_format(arena,
                         "is read as text, because \"%s\" is not of type %s as other values are",
                         value, type_name(type_of(nearly)).text),
            arena_format(arena, "to read it otherwise, declare the columns with CREATE STREAM; %s",
                         NULL_HINT)};
    }
    if (evidence->plain_null[0] != '\0') {
        return (Remark){arena_format(arena,
                                     "is text, so \"%s\" is read as it stands, and not as NULL",
                                     evidence->plain_null),
                        NULL_HINT};
    }
    return (Remark){0};
}

static Remark remark_on_assumption(const Evidence *evidence, Verdict verdict, Arena *arena)
{
    bool is_comma = verdict.notation.decimal == DECIMAL_COMMA;
    return (Remark){
        arena_format(arena, "is read with a decimal %s, and %s between thousands, as in \"%s\"",
                     is_comma ? "comma" : "point", is_comma ? "points" : "commas",
                     evidence->has_doubt ? evidence->doubt.text : evidence->latest.text),
        is_comma ? "--with decimal=. or a declared type reads it otherwise"
                 : "--with decimal=, or WITH (decimal = ',') reads it the other way"};
}

bool evidence_conclude(const Evidence *evidence, const Custom *custom, const char *source,
                       Arena *arena, InferredField *field)
{
    Verdict verdict = verdict_of(evidence, custom);
    const ValueReading *reading = &evidence->readings[verdict.reading];
    TypeKind kind = kind_of(evidence, reading);
    *field = (InferredField){
        .name = field->name,
        .type = kind == TYPE_DECIMAL ? type_decimal(DECIMAL_MAX_DIGITS, 0) : type_of(kind),
        .has_values = reading->kind != TYPE_UNKNOWN || evidence->has_common_nulls,
        .is_nearly_time = type_is_datetime(type_of(nearly_kind(evidence))),
        .has_common_nulls = evidence->has_common_nulls && kind != TYPE_TEXT,
    };
    conclude_order(reading, field);
    Remark remark = {0};
    if (kind == TYPE_TEXT) {
        remark = remark_on_text(evidence, field, arena);
    } else if (verdict.is_assumed) {
        remark = remark_on_assumption(evidence, verdict, arena);
    }
    if (kind != TYPE_TEXT && (reading->is_proved || evidence->has_doubt)) {
        field->notation = holds_times(evidence)
                              ? (Notation){.date_order = verdict.notation.date_order}
                              : (Notation){.decimal = verdict.notation.decimal};
    }
    if (remark.message == NULL || remark.hint == NULL) {
        return remark.message == NULL && remark.hint == NULL;
    }
    field->remark = (Remark){
        arena_format(arena, "column \"%s\" of \"%s\" %s", field->name, source, remark.message),
        remark.hint};
    return field->remark.message != NULL;
}
