/* DROP and TRUNCATE. */
#include "sql/grammar.h"

#include "sql/unsupported.h"

bool accept_object_kind(Parser *parser, AstObjectKind *kind)
{
    static const char *const phrases[] = {
        [AST_OBJECT_STREAM] = "STREAM",       [AST_OBJECT_TABLE] = "TABLE",
        [AST_OBJECT_VIEW] = "VIEW",           [AST_OBJECT_MATERIALIZED_VIEW] = "MATERIALIZED VIEW",
        [AST_OBJECT_INDEX] = "INDEX",         [AST_OBJECT_FUNCTION] = "FUNCTION",
        [AST_OBJECT_AGGREGATE] = "AGGREGATE", [AST_OBJECT_SINK] = "SINK",
        [AST_OBJECT_RULE] = "RULE",
    };
    for (size_t i = 0; i < sizeof phrases / sizeof phrases[0]; i++) {
        if (parser_accept(parser, phrases[i])) {
            *kind = (AstObjectKind)i;
            return true;
        }
    }
    return false;
}

bool parse_name_of(Parser *parser, AstObjectKind kind, AstName *name)
{
    return kind == AST_OBJECT_RULE ? parse_rule_name(parser, name)
                                   : parse_object_name(parser, "a name", name);
}

static bool parse_objects(Parser *parser, AstStatement *statement)
{
    AstNames *objects = &statement->objects;
    AstObjectKind kind = statement->object_kind;
    do {
        AstName name;
        if (!parse_name_of(parser, kind, &name) ||
            !arena_append(parser->arena, &objects->items, &objects->count, &name, sizeof name)) {
            return false;
        }
        AstFunction ignored = {0};
        if ((kind == AST_OBJECT_FUNCTION || kind == AST_OBJECT_AGGREGATE) &&
            parser_at(parser, "(") && !parse_function_parameters(parser, &ignored)) {
            return false;
        }
    } while (parser_accept(parser, ","));
    statement->cascades = !parser_accept(parser, "RESTRICT") && parser_accept(parser, "CASCADE");
    return true;
}

bool parse_drop(Parser *parser, AstStatement *statement)
{
    if (!accept_object_kind(parser, &statement->object_kind)) {
        return refuse_unsupported(parser, AT_DROPPED_KIND) && parser_expected(parser, OBJECT_KINDS);
    }
    statement->if_exists = parser_accept(parser, "IF EXISTS");
    return parse_objects(parser, statement);
}

bool parse_truncate(Parser *parser, AstStatement *statement)
{
    statement->object_kind = AST_OBJECT_TABLE;
    parser_accept(parser, "TABLE");
    return parse_objects(parser, statement);
}
