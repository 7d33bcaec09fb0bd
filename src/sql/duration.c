/* Fixed lengths of time: 30 SECONDS, 1.5h, INTERVAL '1 hour', a bare count of ticks, UNBOUNDED. */
#include "sql/grammar.h"

#include <string.h>

#include "data/time_unit.h"
#include "data/value_text.h"
#include "sql/node.h"

#define MICROSECOND_NS INT64_C(1000)
#define SECOND_NS (MICROSECONDS_PER_SECOND * MICROSECOND_NS)

enum {
    MOST_DECIMAL_PLACES = 18,
};

/* Any other word after a number was meant as its unit, unless it is reserved. */
static const char *const words_after_ticks[] = {
    "EMIT",    "IDLE", "INCLUSIVE", "INTERVAL", "LATENESS", "PARTITION", "PER", "RANGE",
    "REFRESH", "ROWS", "RETAIN",    "SLACK",    "SLIDE",    "TIME",      NULL,
};

/* Empty unless the token is all letters. */
static ScannedWord word_of(Token token)
{
    Scanner scanner = scanner_of(token.start, token.length);
    ScannedWord word = scanner_read_word(&scanner);
    return scanner_is_done(&scanner) ? word : (ScannedWord){0};
}

/* 0 unless the token is a unit of fixed length. */
static int64_t unit_length_ns(Token token)
{
    ScannedWord word = word_of(token);
    if (scanned_word_is(&word, "ns nsec nsecs nanosecond nanoseconds")) {
        return 1;
    }
    TimeUnit unit = time_unit_of(&word);
    return unit > UNIT_WEEK ? 0 : (int64_t)interval_span(time_unit_length(unit)) * MICROSECOND_NS;
}

bool token_is_time_unit(Token token)
{
    ScannedWord word = word_of(token);
    return time_unit_of(&word) != UNIT_NONE || unit_length_ns(token) != 0;
}

static bool refuse(Parser *parser, Place place, const char *message, const char *hint)
{
    error_at(parser->error, place, SQLSTATE_INVALID_PARAMETER, "%s", message);
    return parser_hint(parser, hint);
}

static bool refuse_months(Parser *parser, Place place)
{
    return refuse(parser, place, "months and years have no fixed length",
                  "count in days or weeks: 30 DAYS");
}

static bool refuse_negative(Parser *parser, Place place)
{
    return refuse(parser, place, "a duration cannot be negative", "leave out the minus sign");
}

static bool set_amount(Parser *parser, AstDuration *duration, Int128 amount)
{
    if (amount > LONGEST_LENGTH) {
        error_at(parser->error, duration->place, SQLSTATE_DATETIME_OVERFLOW,
                 "this duration is too long");
        return parser_hint(parser, "the most is 2^61 ticks, or 2^61 nanoseconds (73 years); "
                                   "for no limit, write UNBOUNDED");
    }
    duration->amount = (int64_t)amount;
    return true;
}

/* Multiplies exactly, in integers: 0.1 SECONDS must not come out a nanosecond short. */
static bool scale_number(Parser *parser, Token number, int64_t unit, AstDuration *duration)
{
    Datum scaled;
    Type type = type_decimal(DECIMAL_MAX_DIGITS, MOST_DECIMAL_PLACES);
    if (value_parse(type, number.start, number.length, NULL, &scaled) != PARSE_OK) {
        return set_amount(parser, duration, INT64_MAX);
    }
    const Int128 one = (Int128)SECOND_NS * SECOND_NS;
    Int128 fraction = scaled.decimal % one * unit;
    if (fraction % one == 0) {
        return set_amount(parser, duration, scaled.decimal / one * unit + fraction / one);
    }
    if (duration->kind == AST_DURATION_TICKS) {
        return refuse(parser, duration->place, "a count of ticks must be a whole number",
                      "for a length of time, add a unit: 1.5 SECONDS");
    }
    return refuse(parser, duration->place, "this duration is not a whole number of nanoseconds",
                  "round it");
}

static bool parse_number_and_unit(Parser *parser, AstDuration *duration)
{
    Token number = parser->token;
    parser_advance(parser);
    if (parser->token.kind != TOKEN_WORD || !parser_at(parser, "name") ||
        parser_at_any(parser, words_after_ticks)) {
        duration->kind = AST_DURATION_TICKS;
        return scale_number(parser, number, 1, duration);
    }
    int64_t unit_ns = unit_length_ns(parser->token);
    if (unit_ns == 0 && token_is_time_unit(parser->token)) {
        return refuse_months(parser, parser_place(parser));
    }
    if (unit_ns == 0) {
        error_at(parser->error, parser_place(parser), SQLSTATE_SYNTAX_ERROR,
                 "\"%s\" is not a unit of time", token_excerpt(parser->token).text);
        return parser_hint(parser, "the units are NANOSECONDS, MICROSECONDS, MILLISECONDS, "
                                   "SECONDS, MINUTES, HOURS, DAYS and WEEKS");
    }
    parser_advance(parser);
    duration->kind = AST_DURATION_NANOSECONDS;
    return scale_number(parser, number, unit_ns, duration);
}

static bool parse_interval(Parser *parser, AstDuration *duration)
{
    const AstExpr *literal = parse_typed_literal(parser);
    if (literal == NULL) {
        return false;
    }
    const AstExpr *string = literal->operands.items[0];
    size_t length = strlen(string->text);
    Datum datum;
    ParseResult result = value_parse(literal->type, string->text, length, NULL, &datum);
    if (result != PARSE_OK) {
        value_parse_error(parser->error, result, literal->type, string->text, length);
        error_locate(parser->error, string->place);
        return parser_hint(parser, "write numbers with units: INTERVAL '1 hour 30 minutes'");
    }
    if (datum.interval.months != 0) {
        return refuse_months(parser, string->place);
    }
    Int128 span_ns = interval_span(datum.interval) * MICROSECOND_NS;
    if (span_ns < 0) {
        return refuse_negative(parser, string->place);
    }
    duration->kind = AST_DURATION_NANOSECONDS;
    return set_amount(parser, duration, span_ns);
}

bool parse_duration(Parser *parser, AstDuration *duration)
{
    *duration = (AstDuration){.place = parser_place(parser)};
    if (parser_accept(parser, "UNBOUNDED")) {
        duration->kind = AST_DURATION_UNBOUNDED;
        return true;
    }
    if (parser_at(parser, "number")) {
        return parse_number_and_unit(parser, duration);
    }
    if (parser_at(parser, "INTERVAL")) {
        return parse_interval(parser, duration);
    }
    if (parser_at(parser, "- number")) {
        return refuse_negative(parser, duration->place);
    }
    parser_expected(parser, "a duration");
    return parser_hint(parser, "write 30 SECONDS, INTERVAL '1 hour', or a number of ticks");
}

bool parse_positive_duration(Parser *parser, AstDuration *duration)
{
    if (!parse_duration(parser, duration)) {
        return false;
    }
    return duration->amount > 0 ||
           refuse(parser, duration->place, "this duration cannot be zero or unbounded",
                  "give a length such as 1 SECOND, or leave the clause out");
}

bool parser_at_bare_interval(const Parser *parser)
{
    return parser_at(parser, "number") && token_is_time_unit(parser->next);
}

AstExpr *parse_bare_interval(Parser *parser)
{
    AstName number;
    AstName unit;
    if (!parser_take(parser, &number) || !parser_take(parser, &unit)) {
        return NULL;
    }
    const char *text = arena_format(parser->arena, "%s %s", number.text, unit.text);
    AstExpr *string = text == NULL ? NULL : node_leaf(parser, AST_STRING, number.place, text);
    return node_cast(parser, number.place, string, type_of(TYPE_INTERVAL));
}

bool parse_epoch_unit(Parser *parser, int64_t *unit_ns)
{
    *unit_ns = unit_length_ns(parser->token);
    if (*unit_ns == 0 || *unit_ns > SECOND_NS) {
        return parser_expected(parser, "SECONDS, MILLISECONDS, MICROSECONDS or NANOSECONDS");
    }
    parser_advance(parser);
    return true;
}
