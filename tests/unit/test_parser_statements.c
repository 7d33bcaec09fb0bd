/* Writes, transactions, and the statements that make and drop objects. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/parsing.h"

static void columns_have_defaults_and_computed_values(void **state)
{
    (void)state;
    assert_tree("CREATE TABLE t (a INT DEFAULT 1 + 1 NOT NULL, b TEXT[] DEFAULT NULL)",
                "TABLE t (a integer NOT NULL DEFAULT (+ 1 1)) (b text[] DEFAULT NULL)");
    assert_tree("CREATE STREAM s (a AS -x, b INT AS y, c INT GENERATED ALWAYS AS (z) STORED)",
                "STREAM s (a unknown AS (- x)) (b integer AS y) (c integer AS z)");
    assert_tree("CREATE TABLE t (a INT CONSTRAINT n NOT NULL, CONSTRAINT k PRIMARY KEY (a))",
                "TABLE t (a integer NOT NULL) KEY a");
    assert_syntax_error("CREATE TABLE t (a INT DEFAULT 1 §AS b)", "one DEFAULT", "keep one");
    assert_syntax_error("CREATE TABLE t (a INT CONSTRAINT n§)", "expected a constraint",
                        "columns look like");
    assert_unsupported("CREATE TABLE t (a INT CONSTRAINT c §CHECK (a > 0))", "CHECK");
    assert_unsupported("CREATE TABLE t (a INT NOT NULL §REFERENCES u)", "REFERENCES");
    assert_unsupported("CREATE TABLE t (a INT, CONSTRAINT c §UNIQUE (a))", "UNIQUE");
    assert_unsupported("CREATE TABLE t (a INT §GENERATED ALWAYS AS IDENTITY)",
                       "an identity column");
}

static void views_may_be_materialized(void **state)
{
    (void)state;
    assert_tree("CREATE MATERIALIZED VIEW IF NOT EXISTS v (a) AS SELECT 1 WITH DATA",
                "MATERIALIZED IF NOT EXISTS v:a {SELECT 1}");
    assert_tree("CREATE OR REPLACE MATERIALIZED VIEW v AS TABLE t REFRESH EVERY 5 WITH RESET",
                "MATERIALIZED OR REPLACE v {REFRESH {SELECT * FROM t} EVERY 5} RESET");
    assert_syntax_error("CREATE OR REPLACE MATERIALIZED VIEW §IF NOT EXISTS v AS SELECT 1",
                        "contradict", "keep one");
    assert_syntax_error("CREATE VIEW v AS SELECT 1 §WITH RESET", "no state to reset",
                        "MATERIALIZED");
    assert_unsupported("CREATE MATERIALIZED VIEW v AS SELECT 1 §WITH NO DATA", "WITH NO DATA");
}

static void an_index_is_a_list_of_columns(void **state)
{
    (void)state;
    assert_tree("CREATE INDEX ON t (a)", "INDEX OF t:a");
    assert_tree("CREATE INDEX IF NOT EXISTS i ON t USING btree (a DESC NULLS LAST, b ASC)",
                "INDEX IF NOT EXISTS i OF t:a,b");
    assert_unsupported("CREATE §UNIQUE INDEX ON t (a)", "CREATE UNIQUE INDEX");
    assert_unsupported("CREATE INDEX ON t (§lower(a))", "an index on an expression");
    assert_unsupported("CREATE INDEX ON t (a) §WHERE b", "a partial index");
    assert_unsupported("CREATE INDEX ON t §USING gin (a)", "an index other than btree or hash");
    assert_syntax_error("CREATE OR REPLACE §INDEX ON t (a)", "expected VIEW", "DROP it first");
}

static void a_function_has_three_kinds_of_body(void **state)
{
    (void)state;
    assert_tree("CREATE FUNCTION f(a INT, text) RETURNS INT AS $$ SELECT a + $2; $$ LANGUAGE SQL",
                "FUNCTION f (a integer) (_ text) RETURNS integer {SELECT (+ a $2)}");
    assert_tree("CREATE FUNCTION f() RETURNS TEXT LANGUAGE 'sql' STRICT STABLE AS 'SELECT ''a'''",
                "FUNCTION f RETURNS text STRICT {SELECT 'a'}");
    assert_tree("CREATE OR REPLACE FUNCTION f(IN date DATE) RETURNS INT[] RETURNS NULL ON NULL "
                "INPUT RETURN 1",
                "FUNCTION OR REPLACE f (date date) RETURNS integer[] STRICT {SELECT 1}");
    assert_tree("CREATE FUNCTION f(DOUBLE PRECISION, TIMESTAMP WITHOUT TIME ZONE) RETURNS INT "
                "IMMUTABLE BEGIN ATOMIC SELECT 1; END",
                "FUNCTION f (_ double precision) (_ timestamp) RETURNS integer "
                "{SELECT 1}");
}

static void a_bad_function_is_explained(void **state)
{
    (void)state;
    assert_refused("CREATE FUNCTION §f() RETURN 1", "42P13", "no result type");
    assert_refused("CREATE FUNCTION §f() RETURNS INT", "42P13", "no body");
    assert_refused("CREATE FUNCTION §f() RETURNS INT AS 'SELECT 1'", "42P13", "needs a language");
    assert_refused("CREATE FUNCTION f() RETURNS INT AS 'SELECT 1' §RETURN 1", "42P13",
                   "already has");
    assert_refused("CREATE FUNCTION f(a INT, §a INT) RETURNS INT RETURN 1", "42P13",
                   "two parameters");
    assert_refused("CREATE FUNCTION f(INT) RETURNS INT RETURN §$2", "42P02", "no parameter $2");
    assert_refused("CREATE FUNCTION f() RETURNS INT LANGUAGE SQL AS $$SELECT 1 §2$$", "42601",
                   "the end of the function's body");
    assert_unsupported("CREATE FUNCTION f() RETURNS INT AS $$BEGIN$$ LANGUAGE §plpgsql",
                       "a function in a language other than SQL or C");
    assert_unsupported("CREATE FUNCTION f() RETURNS INT LANGUAGE SQL AS 'SELECT 1; §SELECT 2'",
                       "a function of several statements");
    assert_unsupported("CREATE FUNCTION f() §RETURNS SETOF INT RETURN 1",
                       "a function that returns rows");
    assert_unsupported("CREATE FUNCTION f() §RETURNS TABLE (a INT) RETURN 1",
                       "a function that returns rows");
    assert_unsupported("CREATE FUNCTION f(§OUT a INT) RETURN 1", "an OUT parameter");
    assert_unsupported("CREATE FUNCTION f(a INT §DEFAULT 1) RETURN 1", "a default for a parameter");
}

static void every_kind_of_object_can_be_dropped(void **state)
{
    (void)state;
    assert_tree("DROP STREAM a, b", "DROP STREAM OF a,b");
    assert_tree("DROP TABLE IF EXISTS a CASCADE", "DROP TABLE IF EXISTS OF a CASCADE");
    assert_tree("DROP VIEW a RESTRICT", "DROP VIEW OF a");
    assert_tree("DROP MATERIALIZED VIEW a", "DROP MATERIALIZED OF a");
    assert_tree("DROP INDEX a", "DROP INDEX OF a");
    assert_tree("DROP FUNCTION f(a INT, NUMERIC(3, 1)), g(), h", "DROP FUNCTION OF f,g,h");
    assert_tree("TRUNCATE TABLE a, b", "TRUNCATE OF a,b");
    assert_syntax_error("DROP §a", "expected STREAM, TABLE", "DROP TABLE");
}

static void inserts_take_defaults_and_resolve_conflicts(void **state)
{
    (void)state;
    assert_tree("INSERT INTO t VALUES (1, DEFAULT) RETURNING *, a b",
                "INSERT t {VALUES 1 (DEFAULT)} RETURNING *, a AS b");
    assert_tree("INSERT INTO t DEFAULT VALUES", "INSERT t {VALUES}");
    assert_tree("INSERT INTO t TABLE u ON CONFLICT DO NOTHING", "INSERT t {SELECT * FROM u} SKIP");
    assert_tree("INSERT INTO t AS o (k) SELECT 1 ON CONFLICT (k) DO UPDATE SET a = excluded.a, b = "
                "DEFAULT WHERE c",
                "INSERT t AS o:k {SELECT 1} UPDATE ON k a=excluded.a b=(DEFAULT) WHERE c");
    assert_tree("WITH t AS (SELECT 1) INSERT INTO t TABLE t",
                "INSERT t {WITH t {SELECT 1} SELECT * FROM t}");
    assert_syntax_error("VALUES (§DEFAULT)", "no meaning here", "INSERT");
    assert_syntax_error("INSERT INTO t VALUES (§DEFAULT) UNION SELECT 1", "no meaning here",
                        "INSERT");
    assert_syntax_error("INSERT INTO t VALUES (1 + §DEFAULT)", "expected an expression",
                        "stands alone");
    assert_syntax_error("INSERT INTO t VALUES (1) ON CONFLICT DO §UPDATE SET a = 1",
                        "needs the columns", "ON CONFLICT (k)");
    assert_unsupported("INSERT INTO t VALUES (1) ON CONFLICT §ON CONSTRAINT c DO NOTHING",
                       "ON CONFLICT ON CONSTRAINT");
}

static void updates_and_deletes_are_queries_on_their_target(void **state)
{
    (void)state;
    assert_tree("UPDATE t SET a = 1, b = DEFAULT WHERE c RETURNING d",
                "UPDATE t {SELECT t.*, 1, (DEFAULT) FROM t WHERE c} a=1 b=(DEFAULT) RETURNING d");
    assert_tree("UPDATE t o SET (a, b) = (1, 2), (c) = ROW(3) FROM u, v",
                "UPDATE t AS o {SELECT o.*, 1, 2, 3 FROM ((t AS o JOIN u) JOIN v)} a=1 b=2 c=3");
    assert_tree("DELETE FROM t", "DELETE t {SELECT t.* FROM t}");
    assert_tree(
        "WITH u AS (SELECT 1) DELETE FROM t AS o USING u WHERE a RETURNING b",
        "DELETE t AS o {WITH u {SELECT 1} SELECT o.* FROM (t AS o JOIN u) WHERE a} RETURNING b");
    assert_syntax_error("UPDATE t SET (a, b) = §(1, 2, 3)", "number of values is 3", "one value");
    assert_syntax_error("UPDATE t SET §t.a = 1", "name alone", "leave");
    assert_syntax_error("DELETE §t", "expected FROM", "DELETE FROM name");
    assert_unsupported("UPDATE t SET (a, b) = §(SELECT 1, 2)",
                       "setting a list of columns from a subquery");
    assert_unsupported("UPDATE t SET §a[1] = 2", "setting a part of a column");
    assert_unsupported("WITH w AS (§DELETE FROM t) SELECT 1", "DELETE inside another statement");
    assert_refused("WITH §t AS (SELECT 1) DELETE FROM t", "0A000", "named after the table");
}

static void transactions_have_several_spellings(void **state)
{
    (void)state;
    assert_tree("BEGIN WORK", "BEGIN");
    assert_tree("START TRANSACTION READ WRITE", "BEGIN LOCAL transaction_read_only=off");
    assert_tree("COMMIT", "COMMIT");
    assert_tree("END TRANSACTION", "COMMIT");
    assert_tree("ROLLBACK", "ROLLBACK");
    assert_tree("ABORT", "ROLLBACK");
    assert_unsupported("ROLLBACK §TO s", "a savepoint");
}

static void every_part_of_a_statement_is_surveyed(void **state)
{
    (void)state;
    assert_mentions("CREATE TABLE t (x INT DEFAULT a, y AS b)", "ab", false);
    assert_mentions("CREATE INDEX ON t (a, b)", "ab", false);
    assert_mentions("CREATE FUNCTION f() RETURNS INT RETURN (SELECT a FROM t)", "a", false);
    assert_mentions(
        "INSERT INTO t (a) SELECT b ON CONFLICT (e) DO UPDATE SET c = d WHERE f RETURNING g",
        "abcdefg", false);
    assert_mentions("CREATE MATERIALIZED VIEW v (x) AS SELECT a", "a", true);
    assert_mentions("UPDATE t SET c = a WHERE b", "abc", true);
}

static void a_functions_parameters_are_not_the_statements(void **state)
{
    (void)state;
    Parsing parsing;
    parsing_accept(&parsing, "CREATE FUNCTION f(INT) RETURNS INT BEGIN ATOMIC SELECT $1; END; "
                             "UPDATE t SET a = $1 RETURNING $2");
    assert_int_equal(parsing.statement->parameter_count, 0);
    assert_true(parsing_next(&parsing));
    assert_int_equal(parsing.statement->parameter_count, 2);
    parsing_close(&parsing);
}

static void copy_has_two_spellings_of_its_options(void **state)
{
    (void)state;
    assert_tree("COPY public.t (a) FROM STDIN WITH (FORMAT csv, HEADER, FORCE_NULL (a, b))",
                "COPY t:a FROM format=csv header=true force_null=a force_null=b");
    assert_tree("COPY t (a, b) TO 'f' WITH CSV DELIMITER AS ';' FORCE QUOTE *",
                "COPY t:a,b PATH f format=csv delimiter=; force_quote=* OF {SELECT a, b FROM t}");
    assert_tree("COPY (SUBSCRIBE v) TO STDOUT", "COPY OF SUBSCRIBE {SELECT * FROM v}");
    assert_syntax_error("COPY (SELECT 1) §FROM STDIN", "TO", "COPY (query) TO STDOUT");
    assert_unsupported("COPY t FROM §PROGRAM 'ls'", "COPY with a PROGRAM");
}

static void a_cursor_moves_only_forward(void **state)
{
    (void)state;
    assert_tree("DECLARE c NO SCROLL CURSOR WITH HOLD FOR SELECT $1",
                "DECLARE c HELD OF {SELECT $1}");
    assert_tree("FETCH FORWARD 5 IN c", "FETCH c 5");
    assert_tree("MOVE ALL c", "MOVE c ALL");
    assert_tree("FETCH next", "FETCH next 1");
    assert_unsupported("FETCH §PRIOR FROM c", "this move of a cursor");
    assert_unsupported("DECLARE c §SCROLL CURSOR FOR SELECT 1", "SCROLL");
}

static void every_spelling_of_set_gives_variables_values(void **state)
{
    (void)state;
    assert_tree("SET SESSION search_path TO a, 'b'", "SET search_path=a, b");
    assert_tree("SET LOCAL TIME ZONE LOCAL", "SET LOCAL timezone");
    assert_tree("BEGIN READ ONLY, NOT DEFERRABLE",
                "BEGIN LOCAL transaction_read_only=on transaction_deferrable=off");
    assert_tree("SHOW TRANSACTION ISOLATION LEVEL", "SHOW transaction_isolation");
    assert_unsupported("§SAVEPOINT s", "a savepoint");
}

static void an_added_column_knows_its_text(void **state)
{
    (void)state;
    const char *sql = "ALTER STREAM s ADD a INT, ADD COLUMN IF NOT EXISTS b TEXT DEFAULT 'x' ;";
    Parsing parsing;
    parsing_accept(&parsing, sql);
    AstAddition second = parsing.statement->additions[1];
    assert_true(second.if_not_exists);
    assert_string_equal(sql + second.start, "b TEXT DEFAULT 'x' ;");
    assert_string_equal(sql + second.end, " ;");
    parsing_close(&parsing);
    assert_refused("ALTER TABLE t ADD §k INT PRIMARY KEY", SQLSTATE_NOT_SUPPORTED, "primary key");
    assert_tree("EXPLAIN (ANALYZE, FORMAT TEXT) SELECT 1", "EXPLAIN {SELECT 1} ANALYZE");
}

static void a_fill_factor_is_passed_over(void **state)
{
    (void)state;
    assert_tree("CREATE TABLE t WITH (fillfactor=100) FROM 'f'", "TABLE t FROM f");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_have_defaults_and_computed_values),
        cmocka_unit_test(views_may_be_materialized),
        cmocka_unit_test(an_index_is_a_list_of_columns),
        cmocka_unit_test(a_function_has_three_kinds_of_body),
        cmocka_unit_test(a_bad_function_is_explained),
        cmocka_unit_test(every_kind_of_object_can_be_dropped),
        cmocka_unit_test(inserts_take_defaults_and_resolve_conflicts),
        cmocka_unit_test(updates_and_deletes_are_queries_on_their_target),
        cmocka_unit_test(transactions_have_several_spellings),
        cmocka_unit_test(every_part_of_a_statement_is_surveyed),
        cmocka_unit_test(a_functions_parameters_are_not_the_statements),
        cmocka_unit_test(copy_has_two_spellings_of_its_options),
        cmocka_unit_test(a_cursor_moves_only_forward),
        cmocka_unit_test(every_spelling_of_set_gives_variables_values),
        cmocka_unit_test(an_added_column_knows_its_text),
        cmocka_unit_test(a_fill_factor_is_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
