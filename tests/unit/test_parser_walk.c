/* The walkers visit one level of a query. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "sql/walk.h"
#include "support/parsing.h"

/* Gathers the names of the columns that it meets, and stops at one called stop. */
static bool note_column(void *context, const AstExpr *expr)
{
    if (expr->kind != AST_COLUMN) {
        return true;
    }
    buffer_append_text(context, expr->text);
    return strcmp(expr->text, "stop") != 0;
}

static void assert_walk(const char *sql, const char *columns, bool reaches_end)
{
    Parsing parsing;
    parsing_accept(&parsing, sql);
    Buffer names;
    buffer_init(&names, &parsing.memory);
    AstVisitor visitor = {note_column, &names};
    assert_int_equal(ast_walk_query(parsing.statement->query, visitor), reaches_end);
    assert_string_equal(buffer_text(&names), columns);
    buffer_release(&names);
    parsing_close(&parsing);
}

static void every_part_of_an_expression_is_visited(void **state)
{
    (void)state;
    assert_walk("SELECT CASE a WHEN b THEN c END, f(d ORDER BY e) FILTER (WHERE f) OVER (PARTITION "
                "BY g ORDER BY h ROWS BETWEEN i PRECEDING AND j FOLLOWING)",
                "abcdefghij", true);
}

static void every_clause_is_visited(void **state)
{
    (void)state;
    assert_walk("SELECT DISTINCT ON (a) b FROM s [PARTITION BY c ROWS 1] JOIN unnest(d) ON e, "
                "SESSION(s PARTITION BY f, g, 1), TUMBLE(s, h, 1, i) WHERE j GROUP BY k HAVING l "
                "ORDER BY m LIMIT n OFFSET o",
                "abcdefghijklmno", true);
    assert_walk("VALUES (a, b), (c, d)", "abcd", true);
}

static void no_other_query_is_entered(void **state)
{
    (void)state;
    assert_walk("WITH w AS (SELECT x) SELECT a IN (SELECT y) FROM (SELECT z)", "a", true);
    assert_walk("SELECT x UNION SELECT y ORDER BY a", "a", true);
}

static void a_visitor_can_end_the_walk(void **state)
{
    (void)state;
    assert_walk("SELECT a + stop + b FROM t WHERE c", "astop", false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_part_of_an_expression_is_visited),
        cmocka_unit_test(every_clause_is_visited),
        cmocka_unit_test(no_other_query_is_entered),
        cmocka_unit_test(a_visitor_can_end_the_walk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
