#include "support/parsing.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "support/syntax_text.h"

void parsing_open(Parsing *parsing, const char *sql, size_t length)
{
    char *bytes = malloc(length > 0 ? length : 1);
    assert_non_null(bytes);
    memcpy(bytes, sql, length);
    *parsing = (Parsing){.script = {"test", bytes, length, 1, NULL}};
    memory_init_root(&parsing->memory, allocator_of_system());
    arena_init(&parsing->arena, &parsing->memory);
}

bool parsing_next(Parsing *parsing)
{
    return sql_parse_statement(&parsing->script, &parsing->offset, &parsing->arena,
                               &parsing->statement, &parsing->error);
}

void parsing_accept(Parsing *parsing, const char *sql)
{
    parsing_open(parsing, sql, strlen(sql));
    if (!parsing_next(parsing)) {
        fail_msg("%.200s: %s", sql, parsing->error.message);
    }
}

void parsing_close(Parsing *parsing)
{
    arena_release(&parsing->arena);
    assert_int_equal(memory_used_bytes(&parsing->memory), 0);
    free((char *)parsing->script.bytes);
}

void assert_tree(const char *sql, const char *expected)
{
    Parsing parsing;
    parsing_accept(&parsing, sql);
    Buffer tree;
    buffer_init(&tree, &parsing.memory);
    syntax_write_statement(&tree, parsing.statement);
    assert_string_equal(buffer_text(&tree), expected);
    buffer_release(&tree);
    parsing_close(&parsing);
}

static void assert_ending(const char *beginning, const char *ending, const char *expected)
{
    char sql[512];
    char tree[512];
    snprintf(sql, sizeof sql, "%s %s", beginning, ending);
    snprintf(tree, sizeof tree, "{%s %s}", beginning, expected);
    assert_tree(sql, tree);
}

void assert_expr(const char *expr, const char *expected)
{
    assert_ending("SELECT", expr, expected);
}

void assert_from(const char *from, const char *expected)
{
    assert_ending("SELECT * FROM", from, expected);
}

void assert_label(const char *sql, const char *label)
{
    Parsing parsing;
    parsing_accept(&parsing, sql);
    const AstExpr *expr = parsing.statement->query->select.items[0].expr;
    assert_string_equal(expr->label != NULL ? expr->label : expr->text, label);
    parsing_close(&parsing);
}

void assert_mentions(const char *sql, const char *initials, bool mentions_all)
{
    Parsing parsing;
    parsing_accept(&parsing, sql);
    AstNames names = parsing.statement->mentioned_columns;
    assert_int_equal(names.count, strlen(initials));
    for (size_t i = 0; i < names.count; i++) {
        assert_int_equal(names.items[i].text[0], initials[i]);
    }
    assert_int_equal(parsing.statement->mentions_all_columns, mentions_all);
    parsing_close(&parsing);
}

static void assert_contains(const char *sql, const char *text, const char *part)
{
    if (strstr(text, part) == NULL) {
        fail_msg("%s: \"%s\" lacks \"%s\"", sql, text, part);
    }
}

static Error error_of(const char *marked, const char *code)
{
    const char *mark = strstr(marked, "§");
    int column = (int)(mark - marked) + 1;
    char sql[512];
    snprintf(sql, sizeof sql, "%.*s%s", column - 1, marked, mark + strlen("§"));

    Parsing parsing;
    parsing_open(&parsing, sql, strlen(sql));
    bool is_accepted = parsing_next(&parsing);
    parsing_close(&parsing);

    Error error = parsing.error;
    if (is_accepted || strcmp(error.code, code) != 0 || error.line != 1 ||
        error.column != (size_t)column || error.hint[0] == '\0') {
        fail_msg("%s: got %s at column %zu: %s (%s)", marked, error.code, error.column,
                 error.message, error.hint);
    }
    return error;
}

void assert_refused(const char *sql, const char *code, const char *cause)
{
    Error error = error_of(sql, code);
    assert_contains(sql, error.message, cause);
}

void assert_syntax_error(const char *sql, const char *cause, const char *cure)
{
    Error error = error_of(sql, SQLSTATE_SYNTAX_ERROR);
    assert_contains(sql, error.message, cause);
    assert_contains(sql, error.hint, cure);
}

void assert_unsupported(const char *sql, const char *feature)
{
    char message[128];
    snprintf(message, sizeof message, "%s is not supported yet", feature);
    Error error = error_of(sql, SQLSTATE_NOT_SUPPORTED);
    assert_string_equal(error.message, message);
}
