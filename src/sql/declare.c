/* The statements of cursors and of prepared statements, and DISCARD, which ends both. */
#include "sql/grammar.h"

#include "sql/node.h"
#include "sql/unsupported.h"

static const char forward_only[] = "a cursor moves only forward: FETCH [n | ALL] FROM name";

bool parse_declare(Parser *parser, AstStatement *statement)
{
    if (!parser_take_name(parser, "a name for the cursor", &statement->name)) {
        return false;
    }
    while (!parser_accept(parser, "CURSOR")) {
        if (parser_at(parser, "SCROLL")) {
            return report_unsupported(parser, "SCROLL", forward_only);
        }
        if (parser_at(parser, "BINARY")) {
            return report_unsupported(parser, "a BINARY cursor",
                                      "have the driver ask for the results of FETCH in binary");
        }
        if (!parser_accept(parser, "NO SCROLL") && !parser_accept(parser, "INSENSITIVE") &&
            !parser_accept(parser, "ASENSITIVE")) {
            return parser_expected(parser, "CURSOR");
        }
    }
    statement->cursor.is_held =
        !parser_accept(parser, "WITHOUT HOLD") && parser_accept(parser, "WITH HOLD");
    return parser_expect(parser, "FOR") && parse_inner_query(parser, statement);
}

/* A word that ends the statement is the cursor's name, whatever it spells. */
static bool at_last_token(const Parser *parser)
{
    return parser->next.kind == TOKEN_END || token_is(parser->next, ";");
}

static bool parse_count(Parser *parser, uint64_t *count)
{
    static const char *const jumps[] = {"ABSOLUTE", "BACKWARD", "FIRST", "LAST",
                                        "PRIOR",    "RELATIVE", NULL};
    *count = 1;
    if (at_last_token(parser) || parser_accept(parser, "NEXT")) {
        return true;
    }
    parser_accept(parser, "FORWARD");
    if ((parser_at_any(parser, jumps) && !at_last_token(parser)) || parser_at(parser, "-")) {
        return report_unsupported(parser, "this move of a cursor", forward_only);
    }
    if (parser_accept(parser, "ALL")) {
        *count = UINT64_MAX;
    } else if (parser_at(parser, "number")) {
        int64_t number;
        if (!parser_take_integer(parser, "a number of rows", 0, INT64_MAX, &number)) {
            return false;
        }
        *count = (uint64_t)number;
    }
    return true;
}

bool parse_fetch(Parser *parser, AstStatement *statement)
{
    if (!parse_count(parser, &statement->cursor.count)) {
        return false;
    }
    if (!parser_accept(parser, "FROM")) {
        parser_accept(parser, "IN");
    }
    return parser_take_name(parser, "a cursor", &statement->name);
}

bool parse_close(Parser *parser, AstStatement *statement)
{
    return parser_accept(parser, "ALL") ||
           parser_take_name(parser, "a cursor, or ALL", &statement->name);
}

static bool parse_parameter_types(Parser *parser, AstStatement *statement)
{
    do {
        Type type = type_of(TYPE_UNKNOWN);
        if ((!parser_accept(parser, "UNKNOWN") && !parse_type(parser, &type)) ||
            !arena_append(parser->arena, &statement->parameter_types,
                          &statement->parameter_type_count, &type, sizeof type)) {
            return false;
        }
    } while (parser_accept(parser, ","));
    return parser_end_list(parser);
}

bool parse_prepare(Parser *parser, AstStatement *statement)
{
    if (parser_at(parser, "TRANSACTION string")) {
        return report_unsupported(parser, "a prepared transaction", NULL);
    }
    return parser_take_name(parser, "a name for the statement", &statement->name) &&
           (!parser_accept(parser, "(") || parse_parameter_types(parser, statement)) &&
           parser_expect(parser, "AS") && parse_inner_statement(parser, statement);
}

static bool parse_arguments(Parser *parser, AstStatement *statement)
{
    statement->query = node_query(parser, AST_SELECT, parser_place(parser));
    if (statement->query == NULL) {
        return false;
    }
    AstSelect *select = &statement->query->select;
    do {
        AstSelectItem item = {.expr = parse_expression(parser)};
        if (item.expr == NULL ||
            !arena_append(parser->arena, &select->items, &select->item_count, &item, sizeof item)) {
            return false;
        }
    } while (parser_accept(parser, ","));
    return parser_end_list(parser);
}

bool parse_execute(Parser *parser, AstStatement *statement)
{
    return parser_take_name(parser, "a prepared statement", &statement->name) &&
           (!parser_accept(parser, "(") || parse_arguments(parser, statement));
}

bool parse_deallocate(Parser *parser, AstStatement *statement)
{
    if (!at_last_token(parser)) {
        parser_accept(parser, "PREPARE");
    }
    return parser_accept(parser, "ALL") ||
           parser_take_name(parser, "a prepared statement, or ALL", &statement->name);
}

bool parse_discard(Parser *parser, AstStatement *statement)
{
    static const char *const kinds[] = {"ALL", "PLANS", "SEQUENCES", "TEMP", NULL};
    statement->name = (AstName){"temp", parser_place(parser)};
    if (parser_accept(parser, "TEMPORARY")) {
        return true;
    }
    return parser_at_any(parser, kinds) ? parser_take(parser, &statement->name)
                                        : parser_expected(parser, "ALL, PLANS, SEQUENCES or TEMP");
}
