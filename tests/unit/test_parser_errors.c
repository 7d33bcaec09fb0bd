/* What invalid SQL is told. In each text, § marks where the caret belongs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/parsing.h"

static void bad_tokens_are_explained(void **state)
{
    (void)state;
    assert_syntax_error("SELECT §'abc", "never closed", "written twice");
    assert_syntax_error("SELECT §E'abc\\'", "never closed", "written twice");
    assert_syntax_error("SELECT §$a$ x $b$", "never closed", "as it began");
    assert_syntax_error("SELECT 1 §/* a /* b */", "comment is never closed", "nest");
    assert_syntax_error("SELECT §\"\"", "cannot be empty", "single quotes");
    assert_syntax_error("SELECT §`a`", "kind of quote", "double quotes");
    assert_syntax_error("SELECT §‘a’", "kind of quote", "single quotes");
    assert_syntax_error("SELECT §\\", "no meaning", "remove it");
    assert_syntax_error("SELECT §0x10", "neither a number nor a name", "double quotes");
    assert_syntax_error("SELECT §E'\\uD83D'", "Unicode escape", "uXXXX");
}

static void newcomers_get_the_cure(void **state)
{
    (void)state;
    assert_syntax_error("SELECT * FROM s §RANGE 1 HOUR", "square brackets", "[RANGE 1 HOUR]");
    assert_syntax_error("SELECT * FROM s §(ROWS 5)", "square brackets", "[ROWS 10]");
    assert_syntax_error("SELECT * FROM s WHERE a §[NOW]", "found \"[\"", "follows a stream");
    assert_syntax_error("SELECT a, §FROM s", "expected an expression", "remove the comma");
    assert_syntax_error("CREATE TABLE t (a INT, §)", "expected a column name", "remove the comma");
    assert_syntax_error("SELECT * FROM §\"a b.csv\"", "single quotes", "FROM 'a b.csv'");
    assert_syntax_error("SELECT * FROM §data/2025-01.csv [NOW]", "single quotes",
                        "FROM 'data/2025-01.csv'");
    assert_syntax_error("CREATE STREAM s FROM §./feed;", "single quotes", "FROM './feed'");
    assert_syntax_error("SELECT * FROM s [RANGE 1 §HUOR]", "not a unit", "HOURS");
    assert_syntax_error("SELECT * FROM s WHERE t > now() - 1 §HOUR", "found \"HOUR\"",
                        "INTERVAL '1 HOUR'");
    assert_syntax_error("SELECT INTERVAL §1 HOUR", "expected a string", "INTERVAL '1 hour'");
    assert_syntax_error("SELECT a FORM §s", "found \"s\"", "stands for FROM");
    assert_syntax_error("§SELCT 1", "expected a statement", "stands for SELECT");
    assert_syntax_error("SELECT a, §End FROM s", "expected an expression", "written \"end\"");
    assert_syntax_error("SELECT a AS §'b'", "expected a column name", "double quotes");
    assert_syntax_error("SELECT a §day FROM s", "found \"day\"", "after AS");
    assert_syntax_error("SELECT a §== 1", "no ==", "single =");
    assert_syntax_error("SELECT 1 < a §< 3", "cannot be chained", "AND");
    assert_syntax_error("SELECT 1 §SELECT 2", "the end of the statement", "semicolon");
    assert_syntax_error("SELECT (1 + 2§ \n\n", "the text ends here", "needs a \")\"");
    assert_syntax_error("SELECT ISTREAM(avg(v)) §AS mean FROM s", "inside the parentheses",
                        "AS mean)");
    assert_syntax_error("SELECT k, §ISTREAM(v) FROM s", "a whole query", "ISTREAM(a, b)");
}

static void a_broken_rule_shows_its_form(void **state)
{
    (void)state;
    assert_syntax_error("SELECT CAST(a§)", "expected AS, but found \")\"", "CAST(value AS type)");
    assert_syntax_error("SELECT CASE WHEN a THEN b §FROM s", "expected END", "CASE [value]");
    assert_syntax_error("SELECT * FROM a JOIN orders§", "expected ON or USING", "CROSS JOIN");
    assert_syntax_error("SELECT * FROM s [§5]", "RANGE, ROWS or NOW", "[NOW]");
    assert_syntax_error("SELECT * FROM s [ROWS 5 §SECONDS]", "not time", "RANGE");
    assert_syntax_error("SELECT * FROM s [ROWS 5 RANGE 9 §SLIDE 1]", "slide by time",
                        "slide by rows");
    assert_syntax_error("SELECT * FROM s [NOW] a §[NOW]", "one window", "both limits");
    assert_syntax_error("VALUES (1, 2), §(3)", "1 value, but the first has 2", "NULL");
    assert_syntax_error("CREATE STREAM s (t INT) §LATENESS 5", "found \"LATENESS\"", "TIME BY");
    assert_syntax_error("CREATE STREAM s TIME BY t IN §HOURS", "expected SECONDS", "TIME BY");
    assert_syntax_error("CREATE TABLE t (a INT NULL §NOT NULL)", "both NULL and NOT NULL",
                        "keep one");
}

static void bad_values_have_their_own_codes(void **state)
{
    (void)state;
    assert_refused("SELECT §E'\\xFF'", "22021", "UTF-8");
    assert_refused("SELECT §E'a\\000'", "22021", "NUL");
    assert_refused("SELECT §$0", "42P02", "no parameter $0");
    assert_refused("SELECT §$99999999999999999999999", "42P02", "no parameter");
    assert_refused("SELECT a::§string", "42704", "no type called \"string\"");
    assert_refused("SELECT a::numeric(§39)", "22023", "39 is out of range");
    assert_refused("SELECT a::numeric(5, §6)", "22023", "for a scale");
    assert_refused("SELECT * FROM s [RANGE 1 §MONTH]", "22023", "no fixed length");
    assert_refused("SELECT * FROM s [RANGE INTERVAL §'1 year']", "22023", "no fixed length");
    assert_refused("SELECT * FROM s [RANGE INTERVAL §'-1 day']", "22023", "negative");
    assert_refused("SELECT * FROM s [RANGE INTERVAL §'soon']", "22007", "soon");
    assert_refused("SELECT * FROM s [RANGE §-1]", "22023", "negative");
    assert_refused("SELECT * FROM s [RANGE §1.5]", "22023", "whole number");
    assert_refused("SELECT * FROM s [RANGE §0.5 ns]", "22023", "whole number");
    assert_refused("SELECT * FROM s [RANGE §2305843009213693953]", "22008", "too long");
    assert_refused("SELECT * FROM s [RANGE §1e40 WEEKS]", "22008", "too long");
    assert_refused("SELECT * FROM s [RANGE 1 SLIDE §0]", "22023", "zero");
    assert_refused("SELECT * FROM s [ROWS 1 SLIDE §0]", "22023", "out of range");
    assert_refused("SELECT * FROM s [ROWS §99999999999999999999]", "22023", "out of range");
    assert_refused("CREATE STREAM s (k INT §PRIMARY KEY)", "42P16", "a stream cannot");
    assert_refused("CREATE TABLE t (k INT PRIMARY KEY, §PRIMARY KEY (k))", "42P16", "only one");
    assert_refused("CREATE STREAM s (t INT, WATERMARK FOR t AS §u)", "42P16", "its own column");
    assert_refused("CREATE STREAM s (t INT, WATERMARK FOR t AS t) §TIME BY t", "42P16", "already");
    assert_refused("CREATE STREAM s TIME BY t LATENESS 1 §SLACK 2", "42P16", "one SLACK");
}

static void later_statements_are_named(void **state)
{
    (void)state;
    assert_unsupported("ALTER TABLE t §DROP COLUMN a", "this form of ALTER");
    assert_unsupported("§vacuum t", "VACUUM");
    assert_unsupported("EXPLAIN §VERBOSE SELECT 1", "EXPLAIN VERBOSE");
    assert_unsupported("EXPLAIN §UPDATE t SET a = 1", "EXPLAIN UPDATE");
    assert_unsupported("CREATE STREAM s (a §UUID)", "the type UUID");
}

static void later_clauses_are_not_taken_for_aliases(void **state)
{
    (void)state;
    assert_unsupported("SELECT * FROM a LIMIT 1 §FOR UPDATE", "FOR UPDATE");
    assert_unsupported("SELECT * FROM §other.t", "a schema other than public");
    assert_unsupported("SELECT * FROM a JOIN b USING (k) §AS j", "an alias after USING");
    assert_unsupported("SELECT * FROM f(x) AS §t (a int)", "a column definition list");
    assert_unsupported("SELECT * FROM f(x) AS §(a text, b int)", "a column definition list");
    assert_unsupported("SELECT a FROM s GROUP BY §ALL", "GROUP BY ALL");
}

static void later_expressions_are_named(void **state)
{
    (void)state;
    assert_unsupported("SELECT f(a §=> 1)", "a named argument");
    assert_unsupported("SELECT count(t.§*) FROM t", "name.* inside an expression");
    assert_unsupported("SELECT (f(x))§.*", "(value).*");
    assert_unsupported("SELECT a COLLATE §\"en_US\"", "a collation other than \"C\"");
    assert_unsupported("SELECT a::interval(3)§",
                       "an INTERVAL type with fields or a precision below 6");
    assert_unsupported("SELECT §TIME '12:00'", "the type TIME");
    assert_unsupported("SELECT INTERVAL '1.5' §HOUR", "this use of an interval field");
    assert_unsupported("SELECT §x'FF'", "quoting with B, X or U&");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_tokens_are_explained),
        cmocka_unit_test(newcomers_get_the_cure),
        cmocka_unit_test(a_broken_rule_shows_its_form),
        cmocka_unit_test(bad_values_have_their_own_codes),
        cmocka_unit_test(later_statements_are_named),
        cmocka_unit_test(later_clauses_are_not_taken_for_aliases),
        cmocka_unit_test(later_expressions_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
