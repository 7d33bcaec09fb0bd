#include "support/syntax_text.h"

#include <inttypes.h>

static void write_query(Buffer *out, const AstQuery *query);

static void write_flag(Buffer *out, bool is_set, const char *text)
{
    if (is_set) {
        buffer_append_text(out, text);
    }
}

static void write_name(Buffer *out, const char *before, AstName name)
{
    if (name.text != NULL) {
        buffer_format(out, "%s%s", before, name.text);
    }
}

static void write_names(Buffer *out, const char *before, AstNames names)
{
    for (size_t i = 0; i < names.count; i++) {
        write_name(out, i == 0 ? before : ",", names.items[i]);
    }
}

static void write_clause(Buffer *out, const char *before, const AstExpr *expr)
{
    if (expr != NULL) {
        buffer_append_text(out, before);
        syntax_write_expr(out, expr);
    }
}

static void write_exprs(Buffer *out, const char *before, AstExprs exprs)
{
    for (size_t i = 0; i < exprs.count; i++) {
        write_clause(out, i == 0 ? before : " ", exprs.items[i]);
    }
}

static void write_operation(Buffer *out, const AstExpr *expr)
{
    static const char *const names[] = {
        [AST_AND] = "AND",         [AST_OR] = "OR",     [AST_NOT] = "NOT",
        [AST_IS_NULL] = "ISNULL",  [AST_IN] = "IN",     [AST_DISTINCT] = "DISTINCT",
        [AST_BETWEEN] = "BETWEEN", [AST_CASE] = "CASE",
    };
    if (expr->kind == AST_CAST) {
        buffer_format(out, "(::%s", type_name(expr->type).text);
    } else {
        buffer_format(out, "(%s", expr->kind == AST_CALL ? expr->text : names[expr->kind]);
    }
    write_flag(out, expr->has_star, " *");
    write_flag(out, expr->is_distinct, " DISTINCT");
    write_clause(out, " OF ", expr->subject);
    write_exprs(out, " ", expr->operands);
    buffer_append_text(out, ")");
}

void syntax_write_expr(Buffer *out, const AstExpr *expr)
{
    if (expr->qualifier != NULL) {
        buffer_format(out, "%s.", expr->qualifier);
    }
    switch (expr->kind) {
    case AST_NULL:
        buffer_append_text(out, "NULL");
        break;
    case AST_BOOLEAN:
    case AST_NUMBER:
    case AST_COLUMN:
        buffer_append_text(out, expr->text);
        break;
    case AST_STRING:
        buffer_format(out, "'%s'", expr->text);
        break;
    case AST_PARAMETER:
        buffer_format(out, "$%zu", expr->parameter);
        break;
    case AST_STAR:
        buffer_append_text(out, "*");
        break;
    default:
        write_operation(out, expr);
    }
}

static void write_duration(Buffer *out, const char *before, AstDuration duration)
{
    if (duration.kind == AST_DURATION_UNBOUNDED) {
        buffer_format(out, "%sUNBOUNDED", before);
    } else if (duration.kind != AST_DURATION_ABSENT) {
        buffer_format(out, "%s%" PRId64, before, duration.amount);
        write_flag(out, duration.kind == AST_DURATION_NANOSECONDS, "ns");
    }
}

static void write_window(Buffer *out, const AstWindow *window)
{
    buffer_append_text(out, "[");
    write_exprs(out, " BY ", window->partition);
    if (window->has_rows) {
        buffer_format(out, " ROWS %" PRId64 "/%" PRId64, window->rows, window->row_slide);
    }
    write_duration(out, " RANGE ", window->range);
    write_flag(out, window->is_inclusive, " INCLUSIVE");
    write_duration(out, " SLIDE ", window->slide);
    buffer_append_text(out, " ]");
}

static void write_from(Buffer *out, const AstFrom *from)
{
    if (from->kind == AST_FROM_JOIN) {
        buffer_append_text(out, "(");
        write_from(out, from->left);
        buffer_append_text(out, from->is_natural ? " NATURAL " : " JOIN ");
        write_from(out, from->right);
        write_clause(out, " ON ", from->on);
        write_names(out, " USING ", from->using_columns);
        buffer_append_text(out, ")");
    } else if (from->kind == AST_FROM_QUERY) {
        write_query(out, from->query);
    } else {
        write_name(out, from->kind == AST_FROM_FILE ? "FILE " : "", from->name);
    }
    if (from->window != NULL) {
        write_window(out, from->window);
    }
    write_name(out, " AS ", from->alias);
    write_names(out, ":", from->column_aliases);
}

static void write_select(Buffer *out, const AstSelect *select)
{
    write_flag(out, select->is_distinct, " DISTINCT");
    for (size_t i = 0; i < select->item_count; i++) {
        write_clause(out, i == 0 ? " " : ", ", select->items[i].expr);
        write_name(out, " AS ", select->items[i].alias);
    }
    if (select->from != NULL) {
        buffer_append_text(out, " FROM ");
        write_from(out, select->from);
    }
    write_clause(out, " WHERE ", select->where);
    write_exprs(out, " GROUP ", select->group_by);
    write_clause(out, " HAVING ", select->having);
}

static void write_arm(Buffer *out, const AstQuery *arm)
{
    if (arm != NULL) {
        buffer_append_text(out, " ");
        write_query(out, arm);
    }
}

static void write_query(Buffer *out, const AstQuery *query)
{
    static const char *const names[] = {
        [AST_SELECT] = "SELECT",   [AST_VALUES] = "VALUES",       [AST_UNION] = "UNION",
        [AST_EXCEPT] = "EXCEPT",   [AST_INTERSECT] = "INTERSECT", [AST_ISTREAM] = "ISTREAM",
        [AST_DSTREAM] = "DSTREAM", [AST_RSTREAM] = "RSTREAM",     [AST_NESTED] = "NESTED",
    };
    buffer_append_text(out, "{");
    for (size_t i = 0; i < query->with_count; i++) {
        write_name(out, "WITH ", query->with[i].name);
        write_names(out, ":", query->with[i].column_aliases);
        write_arm(out, query->with[i].query);
        buffer_append_text(out, " ");
    }
    buffer_append_text(out, names[query->kind]);
    write_flag(out, query->is_all, " ALL");
    write_select(out, &query->select);
    for (size_t i = 0; i < query->row_count; i++) {
        write_exprs(out, i == 0 ? " " : ", ", query->rows[i]);
    }
    write_arm(out, query->left);
    write_arm(out, query->right);
    for (size_t i = 0; i < query->order_count; i++) {
        write_clause(out, i == 0 ? " ORDER " : ", ", query->order[i].expr);
        write_flag(out, query->order[i].is_descending, " DESC");
        write_flag(out, query->order[i].nulls_first, " NULLS FIRST");
    }
    buffer_append_text(out, "}");
}

static void write_time(Buffer *out, const AstTime *time)
{
    write_name(out, " TIME ", time->column);
    if (time->unit_ns != 0) {
        buffer_format(out, " IN %" PRId64 "ns", time->unit_ns);
    }
    write_duration(out, " LATENESS ", time->lateness);
    if (time->has_slack) {
        buffer_format(out, " SLACK %" PRId64, time->slack);
    }
    write_names(out, " PER ", time->per);
    write_duration(out, " IDLE ", time->idle_timeout);
}

static void write_input(Buffer *out, const AstCreateInput *input)
{
    for (size_t i = 0; i < input->column_count; i++) {
        const AstColumn *column = &input->columns[i];
        buffer_format(out, " (%s %s%s)", column->name.text, type_name(column->type).text,
                      column->is_not_null ? " NOT NULL" : "");
    }
    write_names(out, " KEY ", input->primary_key);
    write_time(out, &input->time);
    write_name(out, " FROM ", input->source);
    for (size_t i = 0; i < input->option_count; i++) {
        buffer_format(out, " %s=%s", input->options[i].name.text, input->options[i].value.text);
    }
}

void syntax_write_statement(Buffer *out, const AstStatement *statement)
{
    static const char *const names[] = {
        [AST_SUBSCRIBE] = "SUBSCRIBE", [AST_EXPLAIN] = "EXPLAIN", [AST_CREATE_INPUT] = "STREAM",
        [AST_CREATE_VIEW] = "VIEW",    [AST_INSERT] = "INSERT",   [AST_HEARTBEAT] = "HEARTBEAT",
    };
    if (statement->kind == AST_QUERY) {
        write_query(out, statement->query);
        return;
    }
    buffer_append_text(out, statement->input.is_table ? "TABLE" : names[statement->kind]);
    write_flag(out, statement->or_replace, " OR REPLACE");
    write_flag(out, statement->if_not_exists, " IF NOT EXISTS");
    write_name(out, " ", statement->name);
    write_names(out, ":", statement->columns);
    write_input(out, &statement->input);
    write_clause(out, " AT ", statement->time);
    write_arm(out, statement->query);
}
