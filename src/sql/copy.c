/* COPY, with its options in both of PostgreSQL's spellings. */
#include "sql/grammar.h"

#include "sql/mistakes.h"
#include "sql/node.h"
#include "sql/unsupported.h"

static bool add_option(Parser *parser, AstCopy *copy, AstName name, AstName value)
{
    AstOption option = {name, value};
    return arena_append(parser->arena, &copy->options, &copy->option_count, &option, sizeof option);
}

static bool take_value(Parser *parser, AstCopy *copy, AstName name)
{
    AstName value;
    return parser_take(parser, &value) && add_option(parser, copy, name, value);
}

static bool parse_option_columns(Parser *parser, AstCopy *copy, AstName name)
{
    if (parser_at(parser, "*")) {
        return take_value(parser, copy, name);
    }
    do {
        AstName column;
        if (!parser_take_name(parser, "a column name", &column) ||
            !add_option(parser, copy, name, column)) {
            return false;
        }
    } while (parser_accept(parser, ","));
    return true;
}

/* FORMAT csv, or HEADER, or FORCE_QUOTE (a, b). As in CREATE STREAM, "=" may follow the name. */
static bool parse_option(Parser *parser, AstCopy *copy)
{
    AstName name;
    if (parser->token.kind != TOKEN_WORD && parser->token.kind != TOKEN_QUOTED_NAME) {
        return parser_expected(parser, "an option's name");
    }
    if (!parser_take(parser, &name)) {
        return false;
    }
    if (parser_at(parser, ",") || parser_at(parser, ")")) {
        return add_option(parser, copy, name, (AstName){"true", name.place});
    }
    parser_accept(parser, "=");
    if (parser_accept(parser, "(")) {
        return parse_option_columns(parser, copy, name) && parser_end_list(parser);
    }
    TokenKind kind = parser->token.kind;
    if (kind != TOKEN_WORD && kind != TOKEN_QUOTED_NAME && kind != TOKEN_STRING &&
        kind != TOKEN_NUMBER && !parser_at(parser, "*")) {
        return parser_expected(parser, "a 'string', a number or a word");
    }
    return take_value(parser, copy, name);
}

/* Without a value of its own, it is followed by a string or by columns. */
typedef struct OldOption {
    const char *phrase;
    const char *name;
    const char *value;
    bool takes_columns;
} OldOption;

static const OldOption old_options[] = {
    {"BINARY", "format", "binary", false},
    {"CSV", "format", "csv", false},
    {"FREEZE", "freeze", "true", false},
    {"HEADER", "header", "true", false},
    {"DELIMITER", "delimiter", NULL, false},
    {"USING DELIMITERS", "delimiter", NULL, false},
    {"DELIMITERS", "delimiter", NULL, false},
    {"ENCODING", "encoding", NULL, false},
    {"ESCAPE", "escape", NULL, false},
    {"NULL", "null", NULL, false},
    {"QUOTE", "quote", NULL, false},
    {"FORCE QUOTE", "force_quote", NULL, true},
    {"FORCE NOT NULL", "force_not_null", NULL, true},
    {"FORCE NULL", "force_null", NULL, true},
};

static const OldOption *old_option_at(const Parser *parser)
{
    for (size_t i = 0; i < sizeof old_options / sizeof old_options[0]; i++) {
        if (parser_at(parser, old_options[i].phrase)) {
            return &old_options[i];
        }
    }
    return NULL;
}

static bool parse_old_option(Parser *parser, const OldOption *option, AstCopy *copy)
{
    AstName name = {option->name, parser_place(parser)};
    parser_accept(parser, option->phrase);
    if (option->value != NULL) {
        return add_option(parser, copy, name, (AstName){option->value, name.place});
    }
    if (option->takes_columns) {
        return parse_option_columns(parser, copy, name);
    }
    parser_accept(parser, "AS");
    return parser_at(parser, "string") ? take_value(parser, copy, name)
                                       : parser_expected(parser, "a 'string'");
}

static bool parse_old_options(Parser *parser, AstCopy *copy)
{
    for (const OldOption *option; (option = old_option_at(parser)) != NULL;) {
        if (!parse_old_option(parser, option, copy)) {
            return false;
        }
    }
    return true;
}

static bool parse_copy_options(Parser *parser, AstCopy *copy)
{
    if (!parse_old_options(parser, copy)) {
        return false;
    }
    parser_accept(parser, "WITH");
    if (!parser_accept(parser, "(")) {
        return parse_old_options(parser, copy);
    }
    do {
        if (!parse_option(parser, copy)) {
            return false;
        }
    } while (parser_accept(parser, ","));
    return parser_end_list(parser);
}

/* As in PostgreSQL, STDIN and STDOUT both mean the client, whichever way the rows go. */
static bool parse_path(Parser *parser, AstCopy *copy)
{
    copy->path.place = parser_place(parser);
    if (parser_accept(parser, "STDIN") || parser_accept(parser, "STDOUT")) {
        return true;
    }
    if (parser_at(parser, "PROGRAM")) {
        return report_unsupported(parser, "COPY with a PROGRAM",
                                  "run it on the client's side, as psql's \\copy does");
    }
    if (!refuse_path_without_quotes(parser)) {
        return false;
    }
    if (!parser_at(parser, "string")) {
        return parser_expected(parser, copy->is_from ? "STDIN, or a path in single quotes"
                                                     : "STDOUT, or a path in single quotes");
    }
    return parser_take(parser, &copy->path);
}

static bool select_columns(Parser *parser, AstNames columns, AstSelect *select)
{
    if (columns.count > 0) {
        select->items = NULL;
        select->item_count = 0;
    }
    for (size_t i = 0; i < columns.count; i++) {
        AstName name = columns.items[i];
        AstSelectItem item = {.expr = node_leaf(parser, AST_COLUMN, name.place, name.text)};
        if (item.expr == NULL ||
            !arena_append(parser->arena, &select->items, &select->item_count, &item, sizeof item)) {
            return false;
        }
    }
    return true;
}

static bool add_query_of_table(Parser *parser, AstStatement *statement)
{
    AstStatement *inner = start_inner_statement(parser, statement);
    AstFrom *table = node_from(parser, AST_FROM_NAME, statement->name.place);
    AstQuery *query = node_select_all(parser, table);
    if (inner == NULL || query == NULL) {
        return false;
    }
    table->name = statement->name;
    *inner = (AstStatement){.kind = AST_QUERY, .place = statement->name.place, .query = query};
    return select_columns(parser, statement->columns, &query->select) &&
           finish_statement(parser, inner);
}

static bool parse_copied_rows(Parser *parser, AstStatement *statement)
{
    if (parser_accept(parser, "(")) {
        return parse_inner_query(parser, statement) && parser_expect(parser, ") TO");
    }
    if (parser_at(parser, "BINARY") &&
        !parse_old_option(parser, old_option_at(parser), &statement->copy)) {
        return false;
    }
    if (!parse_object_name(parser, "a stream or a table", &statement->name) ||
        (parser_at(parser, "(") && !parser_take_column_names(parser, &statement->columns))) {
        return false;
    }
    statement->copy.is_from = parser_accept(parser, "FROM");
    if (statement->copy.is_from) {
        return true;
    }
    if (!parser_at(parser, "TO")) {
        return parser_expected(parser, "FROM or TO");
    }
    return add_query_of_table(parser, statement) && parser_expect(parser, "TO");
}

bool parse_copy(Parser *parser, AstStatement *statement)
{
    if (!parse_copied_rows(parser, statement) || !parse_path(parser, &statement->copy) ||
        !parse_copy_options(parser, &statement->copy)) {
        return false;
    }
    return !parser_at(parser, "WHERE") ||
           report_unsupported(parser, "COPY with WHERE",
                              "copy all rows, and filter them in a view");
}
