/* ALTER: RESTART, and ADD COLUMN. */
#include "sql/grammar.h"

#include "sql/unsupported.h"

static bool refuse_form(Parser *parser)
{
    return report_unsupported(parser, "this form of ALTER",
                              "ALTER can RESTART a MATERIALIZED VIEW, a RULE or a SINK, and ADD a "
                              "COLUMN to a TABLE or a STREAM");
}

static bool parse_restart(Parser *parser, AstStatement *statement)
{
    if (!parse_name_of(parser, statement->object_kind, &statement->name)) {
        return false;
    }
    if (!parser_at(parser, "RESTART") && !parser_at_statement_end(parser)) {
        return refuse_form(parser);
    }
    return parser_expect(parser, "RESTART");
}

static bool parse_addition(Parser *parser, AstStatement *statement)
{
    static const char *const constraints[] = {"CONSTRAINT", "PRIMARY", "UNIQUE",
                                              "CHECK",      "FOREIGN", NULL};
    if (!parser_accept(parser, "ADD")) {
        return parser_at_statement_end(parser) ? parser_expected(parser, "ADD")
                                               : refuse_form(parser);
    }
    if (parser_at_any(parser, constraints)) {
        return refuse_form(parser);
    }
    parser_accept(parser, "COLUMN");
    AstCreateInput *input = &statement->input;
    size_t count = input->column_count;
    AstAddition addition = {.if_not_exists = parser_accept(parser, "IF NOT EXISTS")};
    addition.start = parser_place(parser).offset;
    if (!parse_column_definition(parser, input)) {
        return false;
    }
    if (input->primary_key.count > 0) {
        error_at(parser->error, input->primary_key.items[0].place, SQLSTATE_NOT_SUPPORTED,
                 "an added column cannot be a primary key");
        return parser_hint(parser, "create a table with that key, and copy the rows into it");
    }
    addition.end = (size_t)(token_end(parser->previous) - parser->script->bytes);
    return arena_append(parser->arena, &statement->additions, &count, &addition, sizeof addition);
}

static bool parse_additions(Parser *parser, AstStatement *statement)
{
    statement->kind = AST_ADD_COLUMNS;
    statement->input.is_table = statement->object_kind == AST_OBJECT_TABLE;
    statement->if_exists = parser_accept(parser, "IF EXISTS");
    parser_accept(parser, "ONLY");
    if (!parse_object_name(parser, "a name", &statement->name)) {
        return false;
    }
    do {
        if (!parse_addition(parser, statement)) {
            return false;
        }
    } while (parser_accept(parser, ","));
    return true;
}

bool parse_alter(Parser *parser, AstStatement *statement)
{
    static const char *const running[] = {"MATERIALIZED VIEW", "RULE", "SINK", NULL};
    static const char *const inputs[] = {"TABLE", "STREAM", NULL};
    bool is_input = parser_at_any(parser, inputs);
    if (!is_input && !parser_at_any(parser, running)) {
        return refuse_form(parser);
    }
    accept_object_kind(parser, &statement->object_kind);
    return is_input ? parse_additions(parser, statement) : parse_restart(parser, statement);
}
