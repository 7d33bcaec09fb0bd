/* One SELECT, up to its WINDOW clause. */
#include "sql/grammar.h"

#include "sql/keywords.h"
#include "sql/node.h"
#include "sql/unsupported.h"

static AstExpr *parse_star(Parser *parser)
{
    AstExpr *star = node_leaf(parser, AST_STAR, parser_place(parser), NULL);
    AstName qualifier = {0};
    if (star == NULL || (!parser_at(parser, "*") && !parser_take(parser, &qualifier))) {
        return NULL;
    }
    star->qualifier = qualifier.text;
    return parser_expect(parser, qualifier.text == NULL ? "*" : ". *") ? star : NULL;
}

bool parse_label(Parser *parser, AstName *label)
{
    if (parser_accept(parser, "AS")) {
        return parser->token.kind == TOKEN_WORD ? parser_take(parser, label)
                                                : parser_take_name(parser, "a column name", label);
    }
    if (!refuse_unsupported(parser, AT_CLAUSE)) {
        return false;
    }
    if (!parser_at_alias(parser)) {
        return true;
    }
    if (token_is_bare_label(parser->token)) {
        return parser_take(parser, label);
    }
    parser_expected(parser, "AS, \",\" or FROM");
    return parser_hint(parser, "this word can name a column only after AS");
}

static bool parse_item(Parser *parser, AstSelectItem *item)
{
    if (parser_at(parser, "*") || parser_at(parser, "name . *")) {
        item->expr = parse_star(parser);
        return item->expr != NULL;
    }
    item->expr = parse_expression(parser);
    return item->expr != NULL && parse_label(parser, &item->alias);
}

bool parse_select_items(Parser *parser, AstSelectItem **items, size_t *count)
{
    do {
        AstSelectItem item = {0};
        if (!parse_item(parser, &item) ||
            !arena_append(parser->arena, items, count, &item, sizeof item)) {
            return false;
        }
    } while (parser_accept(parser, ","));
    return true;
}

static bool parse_items(Parser *parser, AstSelect *select)
{
    bool may_be_empty =
        parser->exists_start != NULL && parser->previous.start == parser->exists_start;
    return (may_be_empty && parser_at(parser, "FROM")) ||
           parse_select_items(parser, &select->items, &select->item_count);
}

bool parse_quantifier(Parser *parser, AstSelect *select)
{
    bool is_repeated = select->is_distinct || select->distinct_on.count > 0;
    if (is_repeated && parser_at(parser, "DISTINCT")) {
        return parser_fail(parser, "a SELECT takes one DISTINCT", "keep one");
    }
    if (parser_accept(parser, "DISTINCT ON")) {
        return (parser_expect(parser, "(") && parse_expression_list(parser, &select->distinct_on) &&
                parser_end_list(parser)) ||
               parser_hint(parser, "the form is: SELECT DISTINCT ON (k) k, v FROM t ORDER BY k, v");
    }
    if (!parser_accept(parser, "ALL") && parser_accept(parser, "DISTINCT")) {
        select->is_distinct = true;
    }
    return true;
}

/* ISTREAM([DISTINCT] list), or one of its kin. */
static bool parse_wrapped_items(Parser *parser, AstSelect *select)
{
    parser_advance(parser);
    if (!parser_expect(parser, "(")) {
        return false;
    }
    if (parser_at_query(parser)) {
        return parser_fail(parser, "after SELECT, this operator takes a select list, not a query",
                           "leave out the first SELECT: ISTREAM(SELECT a FROM s)");
    }
    if (!parse_quantifier(parser, select) || !parse_items(parser, select) ||
        !parser_end_list(parser)) {
        return parser_hint(parser, "the form is: SELECT ISTREAM(a, b) FROM s");
    }
    if (parser_at(parser, ",") || parser_at(parser, "AS") || parser_at(parser, "name FROM")) {
        return parser_fail(parser, "the whole select list belongs inside the parentheses",
                           "write SELECT ISTREAM(k, avg(v) AS mean) FROM s");
    }
    return true;
}

bool parse_condition(Parser *parser, const char *keyword, AstExpr **condition)
{
    if (!parser_accept(parser, keyword)) {
        return true;
    }
    *condition = parse_expression(parser);
    return *condition != NULL;
}

static bool parse_clauses(Parser *parser, AstSelect *select)
{
    if (parser_accept(parser, "FROM")) {
        select->from = parse_from_list(parser);
        if (select->from == NULL) {
            return false;
        }
    }
    return parse_condition(parser, "WHERE", &select->where) && parse_group_by(parser, select) &&
           parse_condition(parser, "HAVING", &select->having);
}

AstQuery *parse_select(Parser *parser)
{
    const WrittenWindow *mark = parser->unresolved_windows;
    AstQuery *query = node_query(parser, AST_SELECT, parser_place(parser));
    if (query == NULL || !parser_expect(parser, "SELECT") ||
        !parse_quantifier(parser, &query->select)) {
        return NULL;
    }
    AstSelect *select = &query->select;
    Place place = parser_place(parser);
    AstQueryKind kind;
    bool is_wrapped = parser_at_to_stream(parser, &kind);
    bool has_items = is_wrapped ? parse_wrapped_items(parser, select) : parse_items(parser, select);
    WrittenWindow *windows = NULL;
    if (!has_items || !parse_clauses(parser, select) || !parse_window_clause(parser, &windows) ||
        !resolve_windows(parser, mark, windows)) {
        parser_hint(parser, SELECT_FORM);
        return NULL;
    }
    parser->last_select = query;
    parser->last_windows = windows;
    return is_wrapped ? node_query_over(parser, kind, place, query) : query;
}
