/*
 * The step AGGREGATE:
 *
 *   AGGREGATE [aggregate [[AS] name] [direction], ...]
 *     [GROUP [AND ORDER] BY key [[AS] name] [direction], ...]
 *
 * It is a SELECT whose list has the keys and then the aggregates, and is ordered likewise.
 */
#include "sql/pipe.h"

#include "sql/node.h"

typedef struct Columns {
    AstSelectItem *items;
    size_t count;
    AstOrder *order;
    size_t order_count;
    bool orders_by_all;
} Columns;

/* Takes the name and the direction that may follow `expr`. */
static bool add_column(Parser *parser, AstExpr *expr, Columns *columns)
{
    AstSelectItem item = {.expr = expr};
    if (expr == NULL || !parse_label(parser, &item.alias) ||
        !arena_append(parser->arena, &columns->items, &columns->count, &item, sizeof item)) {
        return false;
    }
    if (!columns->orders_by_all && !parser_at(parser, "ASC") && !parser_at(parser, "DESC")) {
        return true;
    }
    AstName alias = item.alias;
    AstOrder order = {
        .expr = alias.text == NULL ? expr : node_leaf(parser, AST_COLUMN, alias.place, alias.text)};
    return order.expr != NULL && parse_direction(parser, &order) &&
           arena_append(parser->arena, &columns->order, &columns->order_count, &order,
                        sizeof order);
}

static bool add_key_column(Parser *parser, AstExpr *key, void *columns)
{
    if (key->kind == AST_NUMBER) {
        error_at(parser->error, key->place, SQLSTATE_SYNTAX_ERROR,
                 "in a pipe, GROUP BY takes no position");
        return parser_hint(parser, "write the key itself; it becomes a column of the result");
    }
    return add_column(parser, key, columns);
}

static bool parse_keys(Parser *parser, AstSelect *select, Columns *keys)
{
    if (!parser_accept(parser, "GROUP")) {
        return true;
    }
    keys->orders_by_all = parser_accept(parser, "AND ORDER");
    return parse_group_keys(parser, select, (KeyVisitor){add_key_column, keys});
}

static bool append_columns(Parser *parser, Columns *columns, const Columns *more)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < more->count; i++) {
        is_done = arena_append(parser->arena, &columns->items, &columns->count, &more->items[i],
                               sizeof *more->items);
    }
    for (size_t i = 0; is_done && i < more->order_count; i++) {
        is_done = arena_append(parser->arena, &columns->order, &columns->order_count,
                               &more->order[i], sizeof *more->order);
    }
    return is_done;
}

bool parse_aggregate_step(Pipe *pipe)
{
    if (!pipe_begin_step(pipe, AST_STEP_AGGREGATE)) {
        return false;
    }
    Parser *parser = pipe->parser;
    AstQuery *query = pipe->query;
    query->step.keeps_order = false;
    Columns aggregates = {0};
    bool has_more = !parser_at(parser, "GROUP");
    while (has_more) {
        if (!add_column(parser, parse_expression(parser), &aggregates)) {
            return false;
        }
        has_more = parser_accept(parser, ",");
    }
    Columns all = {0};
    if (!parse_keys(parser, &query->select, &all) || !append_columns(parser, &all, &aggregates)) {
        return false;
    }
    query->select.items = all.items;
    query->select.item_count = all.count;
    query->order = all.order;
    query->order_count = all.order_count;
    return true;
}
