/* The names of types, and literals that start with one. */
#include "sql/grammar.h"

#include <string.h>

#include "data/type_alias.h"
#include "sql/keywords.h"
#include "sql/node.h"
#include "sql/qualified.h"
#include "sql/unsupported.h"

enum {
    REAL_BITS = 24,
    DOUBLE_BITS = 53,
    LONGEST_VARCHAR = 10485760, /* as in PostgreSQL */
    MOST_SECOND_DIGITS = 9,
};

typedef struct Spelling {
    const char *phrase;
    TypeKind kind;
    bool (*parse_modifiers)(Parser *parser, Type *type); /* in parentheses; NULL if it takes none */
    uint32_t length;
} Spelling;

static bool parse_length(Parser *parser, Type *type)
{
    int64_t length;
    if (!parser_take_integer(parser, "a length", 1, LONGEST_VARCHAR, &length)) {
        return false;
    }
    type->length = (uint32_t)length;
    return true;
}

static bool parse_digits(Parser *parser, Type *type)
{
    int64_t precision;
    int64_t scale = 0;
    if (!parser_take_integer(parser, "a precision", 1, DECIMAL_MAX_DIGITS, &precision)) {
        return false;
    }
    if (parser_accept(parser, ",") &&
        !parser_take_integer(parser, "a scale", 0, precision, &scale)) {
        return false;
    }
    *type = type_decimal((int)precision, (int)scale);
    return true;
}

static bool parse_bits(Parser *parser, Type *type)
{
    int64_t bits;
    if (!parser_take_integer(parser, "a precision in bits", 1, DOUBLE_BITS, &bits)) {
        return false;
    }
    type->kind = bits <= REAL_BITS ? TYPE_REAL : TYPE_DOUBLE;
    return true;
}

/* As in PostgreSQL, a precision finer than microseconds means microseconds. */
static bool parse_second_digits(Parser *parser, Type *type)
{
    int64_t digits;
    if (!parser_take_integer(parser, "a precision", 0, MOST_SECOND_DIGITS, &digits)) {
        return false;
    }
    type->length = digits < SECOND_DIGITS ? (uint32_t)(SECOND_DIGITS - digits) : 0;
    return true;
}

/* A phrase comes before any that it starts with. */
static const Spelling spellings[] = {
    {"BOOLEAN", TYPE_BOOLEAN, NULL, 0},
    {"BOOL", TYPE_BOOLEAN, NULL, 0},
    {"SMALLINT", TYPE_SMALLINT, NULL, 0},
    {"INT2", TYPE_SMALLINT, NULL, 0},
    {"INTEGER", TYPE_INTEGER, NULL, 0},
    {"INT", TYPE_INTEGER, NULL, 0},
    {"INT4", TYPE_INTEGER, NULL, 0},
    {"BIGINT", TYPE_BIGINT, NULL, 0},
    {"INT8", TYPE_BIGINT, NULL, 0},
    {"NUMERIC", TYPE_DECIMAL, parse_digits, 0},
    {"DECIMAL", TYPE_DECIMAL, parse_digits, 0},
    {"DEC", TYPE_DECIMAL, parse_digits, 0},
    {"REAL", TYPE_REAL, NULL, 0},
    {"FLOAT4", TYPE_REAL, NULL, 0},
    {"DOUBLE PRECISION", TYPE_DOUBLE, NULL, 0},
    {"FLOAT8", TYPE_DOUBLE, NULL, 0},
    {"FLOAT", TYPE_DOUBLE, parse_bits, 0},
    {"TEXT", TYPE_TEXT, NULL, 0},
    {"VARCHAR", TYPE_TEXT, parse_length, 0},
    {"CHARACTER VARYING", TYPE_TEXT, parse_length, 0},
    {"CHAR VARYING", TYPE_TEXT, parse_length, 0},
    {"BPCHAR", TYPE_TEXT, parse_length, 0},
    {"CHARACTER", TYPE_TEXT, parse_length, 1},
    {"CHAR", TYPE_TEXT, parse_length, 1},
    {"BYTEA", TYPE_BYTEA, NULL, 0},
    {"DATE", TYPE_DATE, NULL, 0},
    {"TIMESTAMP", TYPE_TIMESTAMP, parse_second_digits, 0},
    {"TIMESTAMPTZ", TYPE_TIMESTAMPTZ, parse_second_digits, 0},
    {"INTERVAL", TYPE_INTERVAL, parse_second_digits, 0},
    {"JSONB", TYPE_JSONB, NULL, 0},
    {"JSON", TYPE_JSONB, NULL, 0},
};

static const char *const interval_fields[] = {
    "YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", NULL,
};

static const Spelling *accept_spelling(Parser *parser)
{
    for (size_t i = 0; i < sizeof spellings / sizeof spellings[0]; i++) {
        if (parser_accept(parser, spellings[i].phrase)) {
            return &spellings[i];
        }
    }
    return NULL;
}

static TypeKind accept_zone(Parser *parser)
{
    if (parser_accept(parser, "WITH TIME ZONE")) {
        return TYPE_TIMESTAMPTZ;
    }
    parser_accept(parser, "WITHOUT TIME ZONE");
    return TYPE_TIMESTAMP;
}

static bool report_unknown_type(Parser *parser)
{
    static const char *const foreign_names[][2] = {
        {"DOUBLE", "DOUBLE PRECISION"},
        {"STRING", "TEXT"},
        {"DATETIME", "TIMESTAMP"},
        {"TINYINT", "SMALLINT"},
        {"LONG", "BIGINT"},
        {"NUMBER", "NUMERIC"},
        {"BLOB", "BYTEA"},
    };
    if (!token_is_name(parser->token)) {
        parser_expected(parser, "a type");
    } else if (refuse_unsupported(parser, AT_TYPE)) {
        error_at(parser->error, parser_place(parser), SQLSTATE_UNDEFINED_OBJECT,
                 "there is no type called \"%s\"", token_excerpt(parser->token).text);
    }
    for (size_t i = 0; i < sizeof foreign_names / sizeof foreign_names[0]; i++) {
        if (parser_at(parser, foreign_names[i][0])) {
            return error_hint(parser->error, "write %s", foreign_names[i][1]);
        }
    }
    return parser_hint(parser, "the types are BOOLEAN, SMALLINT, INTEGER, BIGINT, NUMERIC, REAL, "
                               "DOUBLE PRECISION, TEXT, BYTEA, DATE, TIMESTAMP, TIMESTAMPTZ, "
                               "INTERVAL, JSONB, and arrays such as TEXT[]");
}

bool refuse_dimensions(Parser *parser)
{
    return report_unsupported(parser, "an array of more than one dimension",
                              "JSONB can hold nested arrays");
}

/* As in PostgreSQL, a length between the brackets means nothing. */
static bool accept_dimension(Parser *parser)
{
    bool has_keyword = parser_accept(parser, "ARRAY");
    return parser_accept(parser, "[ ]") || parser_accept(parser, "[ number ]") || has_keyword;
}

static bool parse_dimensions(Parser *parser, Type *type)
{
    if (!accept_dimension(parser)) {
        return true;
    }
    *type = type_array_of(*type);
    Parser ahead = *parser;
    return !accept_dimension(&ahead) || refuse_dimensions(parser);
}

/* Those of PostgreSQL's catalogs. */
static bool accept_catalog_type(Parser *parser, Type *type)
{
    static const struct {
        const char *word;
        Type type;
    } types[] = {
        {"NAME", {.kind = TYPE_TEXT}},
        {"OID", {TYPE_INTEGER, .length = ALIAS_OID}},
        {"REGCLASS", {TYPE_INTEGER, .length = ALIAS_REGCLASS}},
        {"REGNAMESPACE", {TYPE_INTEGER, .length = ALIAS_REGNAMESPACE}},
        {"REGPROC", {TYPE_INTEGER, .length = ALIAS_REGPROC}},
        {"REGTYPE", {TYPE_INTEGER, .length = ALIAS_REGTYPE}},
        {"INT2VECTOR", {TYPE_ARRAY, .element = TYPE_SMALLINT, .length = ALIAS_VECTOR}},
        {"OIDVECTOR", {TYPE_ARRAY, .element = TYPE_INTEGER, .length = ALIAS_VECTOR}},
        {"SQL_IDENTIFIER", {.kind = TYPE_TEXT}},
        {"CHARACTER_DATA", {.kind = TYPE_TEXT}},
        {"CARDINAL_NUMBER", {.kind = TYPE_INTEGER}},
    };
    if (parser_at_quoted(parser, "char")) {
        parser_advance(parser);
        *type = type_internal_char();
        return true;
    }
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (parser_accept(parser, types[i].word)) {
            *type = types[i].type;
            return true;
        }
    }
    return false;
}

bool parse_cast_type(Parser *parser, Type *type)
{
    parser_accept_schema(parser);
    const Spelling *spelling = accept_spelling(parser);
    if (spelling == NULL) {
        if (!accept_catalog_type(parser, type)) {
            return report_unknown_type(parser);
        }
        return type->kind == TYPE_ARRAY || parse_dimensions(parser, type);
    }
    *type = type_of(spelling->kind);
    type->length = spelling->length;
    if (spelling->parse_modifiers != NULL && parser_accept(parser, "(") &&
        !(spelling->parse_modifiers(parser, type) && parser_expect(parser, ")"))) {
        return false;
    }
    if (type->kind == TYPE_TIMESTAMP) {
        type->kind = accept_zone(parser);
    }
    if (type->kind == TYPE_INTERVAL &&
        (parser_at_any(parser, interval_fields) || type->length > 0)) {
        return report_unsupported(parser, "an INTERVAL type with fields or a precision below 6",
                                  "write INTERVAL alone");
    }
    return parse_dimensions(parser, type);
}

/* The number of an object is not the same after a restart, so a name cannot be stored as one. */
bool parse_type(Parser *parser, Type *type)
{
    Place place = parser_place(parser);
    if (!parse_cast_type(parser, type)) {
        return false;
    }
    TypeAlias alias = type_alias(*type);
    if (alias == ALIAS_NONE || script_is_system(parser->script)) {
        return true;
    }
    if (alias == ALIAS_OID) {
        Type wide = type_of(TYPE_BIGINT);
        *type = type->kind == TYPE_ARRAY ? type_array_of(wide) : wide;
        return true;
    }
    error_at(parser->error, place, SQLSTATE_NOT_SUPPORTED, "the type %s is only for casts",
             type_alias_name(*type));
    return parser_hint(parser, "use TEXT, and write the cast with ::");
}

bool parser_at_name_and_type(const Parser *parser)
{
    Parser ahead = *parser;
    if (accept_spelling(&ahead) == NULL) {
        parser_advance(&ahead);
    }
    accept_zone(&ahead);
    return token_is_name(ahead.token);
}

bool parser_at_typed_literal(const Parser *parser)
{
    if (parser_at(parser, "INTERVAL number")) {
        return true;
    }
    Parser ahead = *parser;
    if (accept_spelling(&ahead) == NULL) {
        return parser->next.kind == TOKEN_STRING && token_is_name(parser->token);
    }
    if (!parser_accept(&ahead, "( number )")) {
        parser_accept(&ahead, "( number , number )");
    }
    accept_zone(&ahead);
    return ahead.token.kind == TOKEN_STRING;
}

static bool is_plain_number(const char *text, bool may_have_fraction)
{
    const char *digits = text + strspn(text, " +-");
    return *digits != '\0' &&
           digits[strspn(digits, may_have_fraction ? "0123456789." : "0123456789")] == '\0';
}

/* INTERVAL '5' MINUTE becomes INTERVAL '5 minute'. PostgreSQL's other uses of a field truncate. */
static bool parse_interval_field(Parser *parser, AstName *value)
{
    /* Only a word of some length is a unit here: INTERVAL '5' m is 5 seconds, called m. */
    bool is_unit = token_is_time_unit(parser->token) && parser->token.length >= strlen("DAYS");
    if (!parser_at_any(parser, interval_fields) &&
        !(is_unit && is_plain_number(value->text, true))) {
        return true;
    }
    if (!is_plain_number(value->text, parser_at(parser, "SECOND")) ||
        token_is(parser->next, "TO") || token_is(parser->next, "(")) {
        return report_unsupported(parser, "this use of an interval field",
                                  "put the units inside the quotes: INTERVAL '1 day 1.5 hours'");
    }
    AstName field;
    if (!parser_take(parser, &field)) {
        return false;
    }
    value->text = arena_format(parser->arena, "%s %s", value->text, field.text);
    return value->text != NULL;
}

AstExpr *parse_typed_literal(Parser *parser)
{
    Place place = parser_place(parser);
    bool is_one_word = parser->next.kind == TOKEN_STRING;
    Type type = {0};
    if (!parse_type(parser, &type)) {
        return NULL;
    }
    if (parser->token.kind != TOKEN_STRING) {
        parser_expected(parser, "a string");
        parser_hint(parser, "the value takes single quotes: INTERVAL '1 hour', DATE '2025-01-31'");
        return NULL;
    }
    AstName value;
    if (!parser_take(parser, &value) ||
        (type.kind == TYPE_INTERVAL && !parse_interval_field(parser, &value))) {
        return NULL;
    }
    /* Unlike a column or a cast, CHAR 'abc' is not CHAR(1). */
    if (is_one_word) {
        type.length = 0;
    }
    return node_cast(parser, place, node_leaf(parser, AST_STRING, value.place, value.text), type);
}
