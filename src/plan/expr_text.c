/* An expression as SQL that gives the same expression again. */
#include "plan/sql_text.h"

#include <ctype.h>

#include "expr/functions/quoting.h"
#include "sql/parser.h"

enum {
    LARGEST_EXPR = 2000, /* in nodes */
};

typedef struct Writer {
    Buffer *text;
    const char *const *names;
    bool is_explicit; /* it leaves no cast to the binder */
} Writer;

static void write_expr(const Writer *writer, const Expr *expr);

static void write_quoted(Buffer *text, const Expr *constant)
{
    Buffer plain;
    buffer_init(&plain, text->memory);
    value_format(&plain, constant->type, &constant->constant.as);
    const char *value = buffer_text(&plain);
    text->failed |= value == NULL;
    append_quoted_literal(text, value != NULL ? value : "");
    buffer_release(&plain);
}

static void write_constant(const Writer *writer, const Expr *expr)
{
    Buffer *text = writer->text;
    bool is_bare = type_is_numeric(expr->type) || expr->type.kind == TYPE_BOOLEAN;
    if (expr->constant.is_null) {
        buffer_append_text(text, "NULL");
    } else if (is_bare && !writer->is_explicit) {
        value_format(text, expr->type, &expr->constant.as);
    } else {
        write_quoted(text, expr);
    }
    if (writer->is_explicit) {
        buffer_format(text, "::%s", type_name(expr->type).text);
    }
}

static const Expr *without_widening(const Writer *writer, const Expr *expr)
{
    while (!writer->is_explicit && expr_is_call(expr, "cast") && !expr->function.can_fail &&
           type_is_numeric(expr->type) && type_is_numeric(expr->operands[0]->type)) {
        expr = expr->operands[0];
    }
    return expr;
}

static void write_operand(const Writer *writer, const Expr *expr)
{
    expr = without_widening(writer, expr);
    bool is_simple = expr->operand_count == 0;
    buffer_append_text(writer->text, is_simple ? "" : "(");
    write_expr(writer, expr);
    buffer_append_text(writer->text, is_simple ? "" : ")");
}

static void write_operands(const Writer *writer, const Expr *expr, size_t first,
                           const char *between)
{
    for (size_t i = first; i < expr->operand_count; i++) {
        if (i > first) {
            buffer_format(writer->text, "%s%s ", between[0] == ',' ? "" : " ", between);
        }
        write_operand(writer, expr->operands[i]);
    }
}

static void write_list(const Writer *writer, const char *before, const Expr *expr, size_t first)
{
    buffer_format(writer->text, "%s(", before);
    write_operands(writer, expr, first, ",");
    buffer_append_byte(writer->text, ')');
}

/* NULL if the function is written with parentheses. */
static const char *operator_of(const Expr *call)
{
    static const char *const WORDS[][2] = {{"not", "NOT"},
                                           {"like", "LIKE"},
                                           {"ilike", "ILIKE"},
                                           {"is_identical", "IS NOT DISTINCT FROM"}};
    const char *name = call->function.name;
    for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++) {
        if (strcmp(name, WORDS[i][0]) == 0) {
            return WORDS[i][1];
        }
    }
    return isalpha((unsigned char)name[0]) ? NULL : name;
}

static void write_call(const Writer *writer, const Expr *call)
{
    const char *symbol = operator_of(call);
    if (expr_is_call(call, "cast")) {
        write_operand(writer, call->operands[0]);
        buffer_format(writer->text, "::%s", type_name(call->type).text);
    } else if (expr_is_call(call, "is_null")) {
        write_operand(writer, call->operands[0]);
        buffer_append_text(writer->text, " IS NULL");
    } else if (expr_is_call(call, "extract") && call->operand_count == 2) {
        buffer_append_text(writer->text, "extract(");
        write_expr(&(Writer){writer->text, .names = writer->names}, call->operands[0]);
        buffer_append_text(writer->text, " FROM ");
        write_operand(writer, call->operands[1]);
        buffer_append_byte(writer->text, ')');
    } else if (symbol == NULL) {
        write_list(writer, call->function.name, call, 0);
    } else {
        if (call->operand_count == 1) {
            buffer_format(writer->text, "%s ", symbol);
        }
        write_operands(writer, call, 0, symbol);
    }
}

static void write_case(const Writer *writer, const Expr *expr)
{
    buffer_append_text(writer->text, "CASE");
    for (size_t i = 0; i < expr->operand_count; i++) {
        const char *word = i % 2 == 0 ? " WHEN " : " THEN ";
        buffer_append_text(writer->text, i + 1 == expr->operand_count ? " ELSE " : word);
        write_operand(writer, expr->operands[i]);
    }
    buffer_append_text(writer->text, " END");
}

static void write_expr(const Writer *writer, const Expr *expr)
{
    switch (expr->kind) {
    case EXPR_COLUMN:
        append_quoted_name(writer->text, writer->names[expr->column]);
        break;
    case EXPR_CONSTANT:
        write_constant(writer, expr);
        break;
    case EXPR_CALL:
        write_call(writer, expr);
        break;
    case EXPR_AND:
    case EXPR_OR:
        write_operands(writer, expr, 0, expr->kind == EXPR_AND ? "AND" : "OR");
        break;
    case EXPR_CASE:
        write_case(writer, expr);
        break;
    case EXPR_COALESCE:
        write_list(writer, "coalesce", expr, 0);
        break;
    case EXPR_IN:
        write_operand(writer, expr->operands[0]);
        write_list(writer, " IN ", expr, 1);
        break;
    default:
        break;
    }
}

/* The catalog is empty, so a function of this node's own is not found. */
static bool reads_back(const char *sql, const Expr *expr, const InputSchema *input, Arena *arena)
{
    Error ignored;
    error_clear(&ignored);
    Script script = {"", sql, strlen(sql), .first_line = 1};
    size_t offset = 0;
    AstStatement *statement;
    RowBinder binder;
    row_binder_init(&binder, &(PlanRequest){.catalog = &(Catalog){0}}, arena, &ignored);
    if (!sql_parse_statement(&script, &offset, arena, &statement, &ignored) ||
        statement->query->kind != AST_SELECT || statement->query->select.item_count != 1 ||
        !row_binder_add(&binder, input, input->name, false)) {
        return false;
    }
    Type type = type_of(expr->type.kind == TYPE_BOOLEAN ? TYPE_BOOLEAN : TYPE_UNKNOWN);
    const Expr *again =
        row_binder_bind(&binder, statement->query->select.items[0].expr, "WHERE", type);
    return again != NULL && expr_equals(again, expr);
}

static bool is_exact(Writer writer, const Expr *expr, const InputSchema *input, Arena *arena)
{
    const char **names = arena_allocate(arena, input->column_count * sizeof *names);
    if (names == NULL) {
        return false;
    }
    for (size_t i = 0; i < input->column_count; i++) {
        names[i] = input->columns[i].name;
    }
    Buffer trial;
    buffer_init(&trial, arena->memory);
    writer.text = &trial;
    writer.names = names;
    buffer_append_text(&trial, "SELECT ");
    write_expr(&writer, expr);
    bool is_same = buffer_text(&trial) != NULL && reads_back(trial.bytes, expr, input, arena);
    buffer_release(&trial);
    return is_same;
}

bool expr_write_sql(Buffer *text, const Expr *expr, const InputSchema *input,
                    const char *const *names, Arena *arena)
{
    if (expr->reads_time || expr->reads_clock || expr->is_volatile || expr->size > LARGEST_EXPR) {
        return false;
    }
    Writer writer = {text, names, false};
    writer.is_explicit = !is_exact(writer, expr, input, arena);
    if (writer.is_explicit && !is_exact(writer, expr, input, arena)) {
        return false;
    }
    write_expr(&writer, expr);
    return true;
}

void condition_write(Buffer *text, const Expr *condition, const InputSchema *input,
                     const char *const *names, Arena *arena)
{
    size_t start = text->length;
    bool needs_parentheses = condition->can_fail || condition->kind == EXPR_OR;
    buffer_append_text(text, needs_parentheses ? "(" : "");
    if (!expr_write_sql(text, condition, input, names, arena)) {
        text->length = start;
        return;
    }
    buffer_append_text(text, needs_parentheses ? ")" : "");
    buffer_append_text(text, condition->can_fail ? " IS NOT FALSE" : "");
}
