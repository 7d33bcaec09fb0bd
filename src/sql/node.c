#include "sql/node.h"

AstExpr *node_leaf(Parser *parser, AstExprKind kind, Place place, const char *text)
{
    AstExpr *expr = arena_allocate(parser->arena, sizeof *expr);
    if (expr != NULL) {
        *expr = (AstExpr){.kind = kind, .place = place, .text = text};
    }
    return expr;
}

AstExpr *node_operator(Parser *parser, AstExprKind kind, Place place, AstExpr *first)
{
    AstExpr *expr = node_add(parser, node_leaf(parser, kind, place, NULL), first);
    if (expr != NULL) {
        expr->label = "?column?";
    }
    return expr;
}

AstExpr *node_cast(Parser *parser, Place place, AstExpr *operand, Type type)
{
    AstExpr *cast = node_add(parser, node_leaf(parser, AST_CAST, place, NULL), operand);
    if (cast != NULL) {
        cast->type = type;
    }
    return cast;
}

AstExpr *node_add(Parser *parser, AstExpr *expr, AstExpr *operand)
{
    return expr != NULL && node_append(parser, &expr->operands, operand) ? expr : NULL;
}

bool node_append(Parser *parser, AstExprs *list, AstExpr *item)
{
    return item != NULL &&
           arena_append(parser->arena, &list->items, &list->count, &item, sizeof(AstExpr *));
}

AstQuery *node_query(Parser *parser, AstQueryKind kind, Place place)
{
    AstQuery *query = arena_allocate(parser->arena, sizeof *query);
    if (query != NULL) {
        *query = (AstQuery){.kind = kind, .place = place};
    }
    return query;
}

AstQuery *node_query_over(Parser *parser, AstQueryKind kind, Place place, AstQuery *left)
{
    AstQuery *query = left == NULL ? NULL : node_query(parser, kind, place);
    if (query != NULL) {
        query->left = left;
    }
    return query;
}

AstFrom *node_from(Parser *parser, AstFromKind kind, Place place)
{
    AstFrom *from = arena_allocate(parser->arena, sizeof *from);
    if (from != NULL) {
        *from = (AstFrom){.kind = kind, .place = place};
    }
    return from;
}

AstQuery *node_select_all(Parser *parser, AstFrom *from)
{
    if (from == NULL) {
        return NULL;
    }
    AstQuery *query = node_query(parser, AST_SELECT, from->place);
    AstSelectItem star = {.expr = node_leaf(parser, AST_STAR, from->place, NULL)};
    if (query == NULL || star.expr == NULL) {
        return NULL;
    }
    AstSelect *select = &query->select;
    select->from = from;
    if (!arena_append(parser->arena, &select->items, &select->item_count, &star, sizeof star)) {
        return NULL;
    }
    return query;
}
