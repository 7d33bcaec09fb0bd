#include "sql/schemas.h"

#include <string.h>

#include "sql/node.h"
#include "sql/qualified.h"
#include "sql/unsupported.h"

static const char SYSTEM_SCRIPT_NAME[] = "built-in";

static const struct {
    const char *name;
    const char *keyword;
} SCHEMAS[SCHEMA_COUNT] = {
    [SCHEMA_CATALOG] = {"pg_catalog", "PG_CATALOG"},
    [SCHEMA_INFORMATION] = {"information_schema", "INFORMATION_SCHEMA"},
    [SCHEMA_PUBLIC] = {"public", "PUBLIC"},
};

const char *schema_name(Schema schema)
{
    return SCHEMAS[schema].name;
}

Schema schema_take_prefix(const char **name)
{
    for (Schema schema = 0; schema < SCHEMA_PUBLIC; schema++) {
        size_t length = strlen(SCHEMAS[schema].name);
        if (strncmp(*name, SCHEMAS[schema].name, length) == 0 && (*name)[length] == '.') {
            *name += length + 1;
            return schema;
        }
    }
    return SCHEMA_PUBLIC;
}

Script system_script(const char *text)
{
    return (Script){SYSTEM_SCRIPT_NAME, text, strlen(text), .first_line = 1};
}

bool script_is_system(const Script *script)
{
    return script != NULL && script->name == SYSTEM_SCRIPT_NAME;
}

size_t sql_offset_after_as(const Script *script, size_t offset)
{
    Parser parser = {.script = script};
    parser_start(&parser, script->bytes + offset, script->bytes + script->length);
    while (parser.token.kind != TOKEN_END && !parser_accept(&parser, "AS")) {
        parser_advance(&parser);
    }
    return parser_place(&parser).offset;
}

bool call_is_built_in(const AstExpr *call)
{
    return call->qualifier != NULL || script_is_system(call->place.script);
}

bool parser_at_schema(const Parser *parser, Schema schema)
{
    return token_is(parser->next, ".") && (parser_at(parser, SCHEMAS[schema].keyword) ||
                                           parser_at_quoted(parser, SCHEMAS[schema].name));
}

Schema parser_accept_schema(Parser *parser)
{
    for (Schema schema = 0; schema < SCHEMA_COUNT; schema++) {
        if (parser_at_schema(parser, schema)) {
            parser_accept(parser, "name .");
            return schema;
        }
    }
    return SCHEMA_COUNT;
}

bool refuse_unknown_schema(Parser *parser)
{
    return report_unsupported(parser, "a schema other than public", "leave the schema out");
}

void skip_qualified_collation(Parser *parser)
{
    Parser ahead = *parser;
    if (!parser_accept(&ahead, "COLLATE")) {
        return;
    }
    bool has_schema = parser_accept_schema(&ahead) == SCHEMA_CATALOG;
    if (parser_at(&ahead, "DEFAULT") || parser_at_quoted(&ahead, "default") ||
        (has_schema && (parser_at_quoted(&ahead, "C") || parser_at_quoted(&ahead, "POSIX")))) {
        parser_advance(&ahead);
        *parser = ahead;
    }
}

/* The function that the keyword at the token stands for, or NULL. */
static const char *session_function_at(const Parser *parser)
{
    static const char *const keywords[][2] = {
        {"CURRENT_CATALOG", "current_database"}, {"CURRENT_ROLE", "current_user"},
        {"CURRENT_SCHEMA", "current_schema"},    {"CURRENT_USER", "current_user"},
        {"SESSION_USER", "session_user"},        {"USER", "current_user"},
    };
    for (size_t i = 0; i < sizeof keywords / sizeof *keywords; i++) {
        if (token_is(parser->token, keywords[i][0])) {
            return keywords[i][1];
        }
    }
    return NULL;
}

bool parser_at_session_value(const Parser *parser)
{
    return session_function_at(parser) != NULL;
}

AstExpr *parse_session_value(Parser *parser)
{
    const char *function = session_function_at(parser);
    AstName keyword;
    AstExpr *call =
        parser_take(parser, &keyword) ? node_leaf(parser, AST_CALL, keyword.place, function) : NULL;
    if (call != NULL) {
        call->label = keyword.text;
        call->qualifier = schema_name(SCHEMA_CATALOG);
        parser_accept(parser, "( )");
    }
    return call;
}
