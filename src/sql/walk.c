#include "sql/walk.h"

static bool walk_exprs(AstExprs exprs, AstVisitor visitor)
{
    for (size_t i = 0; i < exprs.count; i++) {
        if (!ast_walk_expr(exprs.items[i], visitor)) {
            return false;
        }
    }
    return true;
}

static bool walk_order(const AstOrder *order, size_t count, AstVisitor visitor)
{
    for (size_t i = 0; i < count; i++) {
        if (!ast_walk_expr(order[i].expr, visitor)) {
            return false;
        }
    }
    return true;
}

static bool walk_over(const AstOver *over, AstVisitor visitor)
{
    if (over == NULL) {
        return true;
    }
    return walk_exprs(over->partition, visitor) &&
           walk_order(over->order, over->order_count, visitor) &&
           ast_walk_expr(over->start.offset, visitor) && ast_walk_expr(over->end.offset, visitor);
}

bool ast_walk_expr(const AstExpr *expr, AstVisitor visitor)
{
    if (expr == NULL) {
        return true;
    }
    return visitor.visit(visitor.context, expr) && ast_walk_expr(expr->subject, visitor) &&
           walk_exprs(expr->operands, visitor) &&
           walk_order(expr->order, expr->order_count, visitor) &&
           ast_walk_expr(expr->filter, visitor) && walk_over(expr->over, visitor);
}

static bool walk_sample(const AstSample *sample, AstVisitor visitor)
{
    return sample == NULL ||
           (ast_walk_expr(sample->percent, visitor) && ast_walk_expr(sample->seed, visitor));
}

static bool walk_from(const AstFrom *from, AstVisitor visitor)
{
    if (from == NULL) {
        return true;
    }
    return walk_from(from->left, visitor) && walk_from(from->right, visitor) &&
           ast_walk_expr(from->on, visitor) && ast_walk_expr(from->call, visitor) &&
           walk_exprs(from->partition, visitor) && ast_walk_expr(from->time, visitor) &&
           ast_walk_expr(from->zone, visitor) && walk_sample(from->sample, visitor) &&
           (from->modes == NULL || ast_walk_expr(from->modes->as_of, visitor)) &&
           (from->window == NULL || walk_exprs(from->window->partition, visitor));
}

static bool walk_select(const AstSelect *select, AstVisitor visitor)
{
    if (!walk_exprs(select->distinct_on, visitor)) {
        return false;
    }
    for (size_t i = 0; i < select->item_count; i++) {
        if (!ast_walk_expr(select->items[i].expr, visitor)) {
            return false;
        }
    }
    return walk_from(select->from, visitor) && ast_walk_expr(select->where, visitor) &&
           walk_exprs(select->group_by, visitor) && ast_walk_expr(select->having, visitor);
}

static bool walk_loop(const AstLoop *loop, AstVisitor visitor)
{
    if (loop == NULL) {
        return true;
    }
    for (size_t i = 0; i < loop->window_count; i++) {
        if (!ast_walk_expr(loop->windows[i].left, visitor) ||
            !ast_walk_expr(loop->windows[i].right, visitor)) {
            return false;
        }
    }
    return ast_walk_expr(loop->start, visitor) && ast_walk_expr(loop->condition, visitor) &&
           ast_walk_expr(loop->step, visitor);
}

bool ast_walk_query(const AstQuery *query, AstVisitor visitor)
{
    for (size_t i = 0; i < query->row_count; i++) {
        if (!walk_exprs(query->rows[i], visitor)) {
            return false;
        }
    }
    return walk_select(&query->select, visitor) &&
           walk_order(query->order, query->order_count, visitor) &&
           ast_walk_expr(query->limit, visitor) && ast_walk_expr(query->offset, visitor) &&
           walk_loop(query->loop, visitor);
}
