/* SET, SHOW and RESET, and the modes of a transaction, which are variables too. */
#include "sql/grammar.h"

#include "base/buffer.h"
#include "sql/unsupported.h"

static bool add_variable(Parser *parser, AstStatement *statement, AstOption variable)
{
    AstVariables *variables = &statement->variables;
    return variable.name.text != NULL &&
           arena_append(parser->arena, &variables->items, &variables->count, &variable,
                        sizeof variable);
}

typedef struct Mode {
    const char *phrase;
    const char *variable;
    const char *value;
} Mode;

static const Mode modes[] = {
    {"ISOLATION LEVEL SERIALIZABLE", "transaction_isolation", "serializable"},
    {"ISOLATION LEVEL REPEATABLE READ", "transaction_isolation", "repeatable read"},
    {"ISOLATION LEVEL READ COMMITTED", "transaction_isolation", "read committed"},
    {"ISOLATION LEVEL READ UNCOMMITTED", "transaction_isolation", "read uncommitted"},
    {"READ ONLY", "transaction_read_only", "on"},
    {"READ WRITE", "transaction_read_only", "off"},
    {"DEFERRABLE", "transaction_deferrable", "on"},
    {"NOT DEFERRABLE", "transaction_deferrable", "off"},
};

/* `prefix` goes before the variable's name. */
static bool parse_mode(Parser *parser, const char *prefix, AstStatement *statement)
{
    Place place = parser_place(parser);
    for (size_t i = 0; i < sizeof modes / sizeof modes[0]; i++) {
        if (parser_accept(parser, modes[i].phrase)) {
            AstName name = {arena_format(parser->arena, "%s%s", prefix, modes[i].variable), place};
            return add_variable(parser, statement, (AstOption){name, {modes[i].value, place}});
        }
    }
    if (parser_accept(parser, "ISOLATION LEVEL")) {
        return parser_expected(parser, "READ COMMITTED, REPEATABLE READ or SERIALIZABLE");
    }
    return parser_expected(parser, "ISOLATION LEVEL, READ ONLY or READ WRITE");
}

static bool at_mode(const Parser *parser)
{
    static const char *const beginnings[] = {"ISOLATION", "READ", "DEFERRABLE", "NOT", NULL};
    return parser_at_any(parser, beginnings);
}

static bool parse_modes(Parser *parser, const char *prefix, AstStatement *statement)
{
    do {
        if (!parse_mode(parser, prefix, statement)) {
            return false;
        }
    } while (parser_accept(parser, ",") || at_mode(parser));
    return true;
}

bool parse_transaction_modes(Parser *parser, AstStatement *statement)
{
    statement->variables.is_local = true;
    return !at_mode(parser) || parse_modes(parser, "", statement);
}

/* The SQL standard's names for some variables. SET puts no TO after them. */
static bool accept_standard_name(Parser *parser, AstName *name)
{
    static const struct {
        const char *phrase;
        const char *variable;
    } names[] = {
        {"TIME ZONE", "timezone"},
        {"TRANSACTION ISOLATION LEVEL", "transaction_isolation"},
        {"SESSION AUTHORIZATION", "session_authorization"},
        {"NAMES", "client_encoding"},
        {"SCHEMA", "search_path"},
    };
    Place place = parser_place(parser);
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        if (parser_accept(parser, names[i].phrase)) {
            *name = (AstName){names[i].variable, place};
            return true;
        }
    }
    return false;
}

/* An application's own variables have a dot in their names. */
static bool parse_variable_name(Parser *parser, AstName *name)
{
    if (!parser_take_name(parser, "a variable", name)) {
        return false;
    }
    AstName second;
    if (!parser_accept(parser, ".")) {
        return true;
    }
    if (!parser_take_name(parser, "a name", &second)) {
        return false;
    }
    name->text = arena_format(parser->arena, "%s.%s", name->text, second.text);
    return name->text != NULL;
}

static bool parse_list_item(Parser *parser, Buffer *text)
{
    if (parser_at(parser, "- number")) {
        buffer_format(text, "-");
        parser_advance(parser);
    } else if (parser_at(parser, "+ number")) {
        parser_advance(parser);
    }
    TokenKind kind = parser->token.kind;
    if (kind != TOKEN_WORD && kind != TOKEN_QUOTED_NAME && kind != TOKEN_STRING &&
        kind != TOKEN_NUMBER) {
        return parser_expected(parser, "a 'string', a number or a word");
    }
    AstName item;
    if (!parser_take(parser, &item)) {
        return false;
    }
    buffer_format(text, "%s%s", item.text, parser_at(parser, ",") ? ", " : "");
    return true;
}

static bool parse_value(Parser *parser, AstName *value)
{
    *value = (AstName){.place = parser_place(parser)};
    if (parser_accept(parser, "DEFAULT")) {
        return true;
    }
    Buffer text;
    buffer_init(&text, parser->arena->memory);
    bool is_sound;
    do {
        is_sound = parse_list_item(parser, &text);
    } while (is_sound && parser_accept(parser, ","));
    if (is_sound && !text.failed) {
        value->text =
            arena_copy_text(parser->arena, text.length > 0 ? text.bytes : "", text.length);
    }
    buffer_release(&text);
    return value->text != NULL;
}

static bool parse_assignment(Parser *parser, AstStatement *statement)
{
    AstOption variable = {0};
    bool is_zone = parser_at(parser, "TIME ZONE");
    if (!accept_standard_name(parser, &variable.name)) {
        bool is_role = parser_at(parser, "ROLE");
        if (!parse_variable_name(parser, &variable.name)) {
            return false;
        }
        if (!parser_accept(parser, "TO") && !parser_accept(parser, "=") && !is_role) {
            return parser_expected(parser, "TO or \"=\"");
        }
    }
    if (is_zone && parser_at(parser, "INTERVAL")) {
        return report_unsupported(parser, "an interval as a time zone",
                                  "write SET TIME ZONE 'UTC'");
    }
    bool is_default = is_zone && parser_accept(parser, "LOCAL");
    return (is_default || parse_value(parser, &variable.value)) &&
           add_variable(parser, statement, variable);
}

bool parse_set(Parser *parser, AstStatement *statement)
{
    if (parser_accept(parser, "SESSION CHARACTERISTICS")) {
        return parser_expect(parser, "AS TRANSACTION") &&
               parse_modes(parser, "default_", statement);
    }
    statement->variables.is_local = parser_accept(parser, "LOCAL");
    if (!statement->variables.is_local && !parser_at(parser, "SESSION AUTHORIZATION")) {
        parser_accept(parser, "SESSION");
    }
    if (parser_at(parser, "CONSTRAINTS") || parser_at(parser, "TRANSACTION SNAPSHOT")) {
        return report_unsupported(parser, "this form of SET", NULL);
    }
    if (parser_accept(parser, "TRANSACTION")) {
        statement->variables.is_local = true;
        return parse_modes(parser, "", statement);
    }
    return parse_assignment(parser, statement);
}

bool parse_show(Parser *parser, AstStatement *statement)
{
    return parser_accept(parser, "ALL") || accept_standard_name(parser, &statement->name) ||
           parse_variable_name(parser, &statement->name);
}
