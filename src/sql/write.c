/* INSERT, UPDATE and DELETE. */
#include "sql/grammar.h"

#include "sql/node.h"
#include "sql/unsupported.h"

static bool add_assignment(Parser *parser, AstWrite *write, AstName column, AstExpr *value)
{
    AstAssignment assignment = {column, value};
    return value != NULL && arena_append(parser->arena, &write->assignments,
                                         &write->assignment_count, &assignment, sizeof assignment);
}

static bool at_parenthesized_query(const Parser *parser)
{
    Parser inside = *parser;
    return parser_accept(&inside, "(") && parser_at_query(&inside);
}

/* (a, b) = (x, y) */
static bool parse_row_assignment(Parser *parser, AstWrite *write)
{
    AstNames columns = {0};
    if (!parser_take_column_names(parser, &columns) || !parser_expect(parser, "=")) {
        return false;
    }
    if (at_parenthesized_query(parser)) {
        return report_unsupported(parser, "setting a list of columns from a subquery",
                                  "give each column its own subquery, or use UPDATE ... FROM");
    }
    Place place = parser_place(parser);
    AstExprs values = {0};
    parser_accept(parser, "ROW");
    if (!parse_cells(parser, &values)) {
        return false;
    }
    if (values.count != columns.count) {
        error_at(parser->error, place, SQLSTATE_SYNTAX_ERROR,
                 "the number of values is %zu, but the number of columns is %zu", values.count,
                 columns.count);
        return parser_hint(parser, "give each column one value: SET (a, b) = (1, 2)");
    }
    for (size_t i = 0; i < columns.count; i++) {
        if (!add_assignment(parser, write, columns.items[i], values.items[i])) {
            return false;
        }
    }
    return true;
}

static bool parse_assignment(Parser *parser, AstWrite *write)
{
    if (parser_at(parser, "(")) {
        return parse_row_assignment(parser, write);
    }
    if (parser_at(parser, "name .")) {
        return parser_fail(parser, "SET takes a column's name alone", "leave the table's name out");
    }
    if (parser_at(parser, "name [")) {
        return report_unsupported(parser, "setting a part of a column", "set the whole value");
    }
    AstName column;
    return parser_take_name(parser, "a column name", &column) && parser_expect(parser, "=") &&
           add_assignment(parser, write, column, parse_cell(parser));
}

static bool parse_assignments(Parser *parser, AstWrite *write)
{
    if (!parser_expect(parser, "SET")) {
        return false;
    }
    do {
        if (!parse_assignment(parser, write)) {
            return false;
        }
    } while (parser_accept(parser, ","));
    return true;
}

static bool parse_returning(Parser *parser, AstWrite *write)
{
    return !parser_accept(parser, "RETURNING") ||
           parse_select_items(parser, &write->returning, &write->returning_count);
}

static bool parse_conflict_action(Parser *parser, AstWrite *write)
{
    if (!refuse_unsupported(parser, AT_CONFLICT_ACTION) || !parser_expect(parser, "DO")) {
        return false;
    }
    if (parser_accept(parser, "NOTHING")) {
        write->on_conflict = AST_CONFLICT_SKIPS;
        return true;
    }
    if (!parser_at(parser, "UPDATE")) {
        return parser_expected(parser, "NOTHING or UPDATE");
    }
    if (write->conflict_columns.count == 0) {
        return parser_fail(parser, "DO UPDATE needs the columns of the key",
                           "write ON CONFLICT (k) DO UPDATE");
    }
    parser_advance(parser);
    write->on_conflict = AST_CONFLICT_UPDATES;
    return parse_assignments(parser, write) &&
           parse_condition(parser, "WHERE", &write->conflict_condition);
}

static bool parse_on_conflict(Parser *parser, AstWrite *write)
{
    if (!parser_at(parser, "ON")) {
        return true;
    }
    write->conflict_place = parser_place(parser);
    if (!parser_expect(parser, "ON CONFLICT") ||
        (parser_at(parser, "(") && !parser_take_column_names(parser, &write->conflict_columns)) ||
        !parse_conflict_action(parser, write)) {
        return parser_hint(parser, "the forms are: ON CONFLICT DO NOTHING, and ON CONFLICT (k) DO "
                                   "UPDATE SET v = excluded.v");
    }
    return true;
}

static AstQuery *parse_inserted_rows(Parser *parser, const AstStatement *statement)
{
    Place place = parser_place(parser);
    if (statement->columns.count > 0 || !parser_accept(parser, "DEFAULT VALUES")) {
        return parse_query(parser);
    }
    AstQuery *values = node_query(parser, AST_VALUES, place);
    AstExprs row = {0};
    if (values == NULL ||
        !arena_append(parser->arena, &values->rows, &values->row_count, &row, sizeof row)) {
        return NULL;
    }
    return values;
}

bool parse_insert(Parser *parser, AstStatement *statement)
{
    AstWrite *write = &statement->write;
    if (!parser_expect(parser, "INTO") ||
        !parse_object_name(parser, "a stream or a table", &statement->name) ||
        (parser_accept(parser, "AS") && !parser_take_name(parser, "an alias", &write->alias))) {
        return false;
    }
    bool has_columns =
        parser_at(parser, "(") && !parser_at(parser, "( (") && !at_parenthesized_query(parser);
    if (has_columns && !parser_take_column_names(parser, &statement->columns)) {
        return false;
    }
    statement->query = parse_inserted_rows(parser, statement);
    return statement->query != NULL && parse_on_conflict(parser, write) &&
           parse_returning(parser, write);
}

/* Starts the statement's query as SELECT target.* FROM target. */
static bool parse_target(Parser *parser, AstStatement *statement)
{
    AstName *alias = &statement->write.alias;
    if (!parse_object_name(parser, "a table", &statement->name)) {
        return false;
    }
    bool has_alias =
        parser_accept(parser, "AS") || (parser_at(parser, "name") && !parser_at(parser, "SET"));
    if (has_alias && !parser_take_name(parser, "an alias", alias)) {
        return false;
    }
    AstFrom *target = node_from(parser, AST_FROM_NAME, statement->name.place);
    statement->query = node_select_all(parser, target);
    if (statement->query == NULL) {
        return false;
    }
    target->name = statement->name;
    target->alias = *alias;
    statement->query->select.items[0].expr->qualifier = has_alias ? alias->text : target->name.text;
    return true;
}

/* `keyword` brings in the other inputs. */
static bool parse_affected_rows(Parser *parser, const char *keyword, AstStatement *statement)
{
    AstSelect *select = &statement->query->select;
    select->from = parse_more_from(parser, select->from, keyword);
    return select->from != NULL && parse_condition(parser, "WHERE", &select->where) &&
           parse_returning(parser, &statement->write);
}

bool parse_update(Parser *parser, AstStatement *statement)
{
    AstWrite *write = &statement->write;
    if (!parse_target(parser, statement) || !parse_assignments(parser, write)) {
        return false;
    }
    AstSelect *select = &statement->query->select;
    for (size_t i = 0; i < write->assignment_count; i++) {
        AstSelectItem item = {.expr = write->assignments[i].value};
        if (!arena_append(parser->arena, &select->items, &select->item_count, &item, sizeof item)) {
            return false;
        }
    }
    return parse_affected_rows(parser, "FROM", statement);
}

bool parse_delete(Parser *parser, AstStatement *statement)
{
    return parser_expect(parser, "FROM") && parse_target(parser, statement) &&
           parse_affected_rows(parser, "USING", statement);
}
