/* What follows a query's body: ORDER BY, LIMIT and its kin, REFRESH EVERY, EMIT ON WINDOW CLOSE. */
#include "sql/grammar.h"

#include "sql/node.h"
#include "sql/unsupported.h"

static bool parse_order_item(Parser *parser, AstOrder *order)
{
    order->expr = parse_expression(parser);
    if (order->expr == NULL) {
        return false;
    }
    if (parser_at(parser, "USING")) {
        return report_unsupported(parser, "ORDER BY with USING", "write ASC or DESC");
    }
    return parse_direction(parser, order);
}

bool parse_direction(Parser *parser, AstOrder *order)
{
    order->is_descending = !parser_accept(parser, "ASC") && parser_accept(parser, "DESC");
    order->nulls_first = order->is_descending;
    if (!parser_accept(parser, "NULLS")) {
        return true;
    }
    order->nulls_first = parser_accept(parser, "FIRST");
    return order->nulls_first || parser_accept(parser, "LAST") ||
           parser_expected(parser, "FIRST or LAST");
}

bool parse_order_by(Parser *parser, AstOrder **order, size_t *count)
{
    if (!parser_accept(parser, "ORDER")) {
        return true;
    }
    bool is_sound = parser_expect(parser, "BY");
    do {
        AstOrder item = {0};
        is_sound = is_sound && parse_order_item(parser, &item) &&
                   arena_append(parser->arena, order, count, &item, sizeof item);
    } while (is_sound && parser_accept(parser, ","));
    return is_sound || parser_hint(parser, "the form is: ORDER BY a, b DESC NULLS LAST");
}

static bool is_sliced(const AstQuery *query)
{
    return query->limit != NULL || query->offset != NULL;
}

/* Returns the query that took the order: `body`, or a new one around it. */
static AstQuery *parse_query_order(Parser *parser, AstQuery *body)
{
    if (!parser_at(parser, "ORDER")) {
        return body;
    }
    const WrittenWindow *mark = parser->unresolved_windows;
    AstQuery *query = body;
    if (body->order_count > 0 || is_sliced(body)) {
        query = node_query_over(parser, AST_NESTED, body->place, body);
    }
    const WrittenWindow *windows = parser->last_select == query ? parser->last_windows : NULL;
    if (query == NULL || !parse_order_by(parser, &query->order, &query->order_count) ||
        !resolve_windows(parser, mark, windows)) {
        return NULL;
    }
    return query;
}

static bool accept_rows(Parser *parser)
{
    return parser_accept(parser, "ROWS") || parser_accept(parser, "ROW");
}

static bool parse_limit(Parser *parser, AstQuery *query)
{
    if (parser_accept(parser, "ALL")) {
        return true;
    }
    query->limit = parse_expression(parser);
    if (query->limit != NULL && parser_at(parser, ",")) {
        return parser_fail(parser, "LIMIT takes one number", "write LIMIT count OFFSET skipped");
    }
    return query->limit != NULL;
}

static bool parse_fetch_first(Parser *parser, AstQuery *query)
{
    if (!parser_accept(parser, "FIRST") && !parser_accept(parser, "NEXT")) {
        return parser_expected(parser, "FIRST or NEXT");
    }
    bool has_count = !parser_at(parser, "ROW") && !parser_at(parser, "ROWS");
    query->limit = has_count ? parse_expression(parser)
                             : node_leaf(parser, AST_NUMBER, parser_place(parser), "1");
    if (query->limit == NULL || !(accept_rows(parser) || parser_expected(parser, "ROWS"))) {
        return false;
    }
    if (parser_at(parser, "WITH TIES") && query->order_count == 0) {
        return parser_fail(parser, "WITH TIES needs an ORDER BY",
                           "rows tie when ORDER BY finds them equal");
    }
    query->has_ties = parser_accept(parser, "WITH TIES");
    return query->has_ties || parser_accept(parser, "ONLY") ||
           parser_expected(parser, "ONLY or WITH TIES");
}

static bool parse_slice_clause(Parser *parser, AstQuery *query)
{
    bool is_offset = parser_at(parser, "OFFSET");
    if ((is_offset ? query->offset : query->limit) != NULL) {
        return parser_fail(parser, "a query takes one LIMIT or FETCH, and one OFFSET",
                           "to cut its result again, put it in FROM");
    }
    if (parser_accept(parser, "LIMIT")) {
        return parse_limit(parser, query);
    }
    if (parser_accept(parser, "FETCH")) {
        return parse_fetch_first(parser, query);
    }
    parser_advance(parser);
    query->offset = parse_expression(parser);
    accept_rows(parser);
    return query->offset != NULL;
}

bool parse_slice(Parser *parser, AstQuery *query)
{
    static const char *const beginnings[] = {"LIMIT", "OFFSET", "FETCH", NULL};
    while (parser_at_any(parser, beginnings)) {
        if (!parse_slice_clause(parser, query)) {
            return parser_hint(parser, "the forms are: LIMIT 10 OFFSET 20, and FETCH FIRST 10 ROWS "
                                       "ONLY or WITH TIES");
        }
    }
    return true;
}

static AstQuery *parse_refresh(Parser *parser, AstQuery *query)
{
    Place place = parser_place(parser);
    if (query == NULL || !parser_accept(parser, "REFRESH EVERY")) {
        return query;
    }
    AstQuery *refresh = node_query_over(parser, AST_REFRESH, place, query);
    return refresh != NULL && parse_positive_duration(parser, &refresh->period) ? refresh : NULL;
}

static AstQuery *parse_emit(Parser *parser, AstQuery *query)
{
    Place place = parser_place(parser);
    if (query == NULL || !parser_at(parser, "EMIT ON")) {
        return query;
    }
    if (!parser_expect(parser, "EMIT ON WINDOW CLOSE")) {
        parser_hint(parser, "the form is: query EMIT ON WINDOW CLOSE");
        return NULL;
    }
    return node_query_over(parser, AST_EMIT_ON_CLOSE, place, query);
}

AstQuery *parse_timing(Parser *parser, AstQuery *query)
{
    return parse_loop(parser, parse_emit(parser, parse_refresh(parser, query)));
}

bool parser_at_alias(const Parser *parser)
{
    static const char *const clauses[] = {
        "REFRESH EVERY",   "EMIT ON WINDOW", "ASOF JOIN", "ASOF INNER",
        "ASOF LEFT",       "ASOF RIGHT",     "ASOF FULL", "CONTINUE name",
        "CONTINUE string", "CONTINUE (",     NULL,
    };
    static const char *const rule_clauses[] = {"PER (", "AFTER number", "AFTER INTERVAL", NULL};
    return parser_at(parser, "name") && !parser_at_any(parser, clauses) &&
           !(parser->is_in_rule && parser_at_any(parser, rule_clauses));
}

AstQuery *parse_query_tail(Parser *parser, AstQuery *body)
{
    AstQuery *query = parse_query_order(parser, body);
    if (query == NULL || !parse_slice(parser, query)) {
        return NULL;
    }
    query = parse_timing(parser, query);
    return query != NULL && refuse_unsupported(parser, AT_CLAUSE) ? query : NULL;
}
