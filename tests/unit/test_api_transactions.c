/* weir.h: what fails changes nothing and leaves the engine usable; appenders and transactions. */
#include "support/harness.h"

#include <string.h>

typedef struct Refusal {
    const char *sql;
    const char *sqlstate;
} Refusal;

/* Each goes wrong only after it has done part of its work. */
static const Refusal BAD_WRITES[] = {
    {"INSERT INTO t VALUES (4, 4), (1, 5)", "23505"},
    {"INSERT INTO t VALUES (4, 4), (5, NULL)", "23502"},
    {"INSERT INTO t VALUES (4, 4), (5, 0)", "22012"},
    {"INSERT INTO t SELECT 4, v FROM t", "23505"},
    {"INSERT INTO t VALUES (4, 4), (5, 5) RETURNING 1 / (v - 5)", "22012"},
    {"INSERT INTO t VALUES (4, 4), (1, 5), (1, 6) ON CONFLICT (id) DO UPDATE SET v = 9", "21000"},
    {"INSERT INTO t VALUES (4, 4), (1, 5) ON CONFLICT (id) DO UPDATE SET v = NULL", "23502"},
    {"UPDATE t SET id = least(id + 10, 12)", "23505"},
    {"UPDATE t SET v = nullif(v + 1, 31)", "23502"},
    {"UPDATE t SET v = v * 100000000", "22003"},
    {"UPDATE t SET v = (SELECT v FROM t)", "21000"},
    {"DELETE FROM t RETURNING 1 / (v - 30)", "22012"},
    {"TRUNCATE t, missing", "42P01"},
};

static const Refusal BAD_DEFINITIONS[] = {
    {"DROP TABLE t", "2BP01"},
    {"DROP TABLE t, missing CASCADE", "42P01"},
    {"DROP MATERIALIZED VIEW total", "2BP01"},
    {"CREATE OR REPLACE VIEW plain AS SELECT id FROM t", "42703"},
    {"CREATE OR REPLACE VIEW plain AS SELECT v::float AS v FROM t", "42P16"},
    {"CREATE OR REPLACE VIEW plain AS SELECT v::integer FROM total", "42P16"},
    {"CREATE OR REPLACE MATERIALIZED VIEW total AS SELECT 'none' AS v", "42P16"},
    {"CREATE OR REPLACE MATERIALIZED VIEW total AS SELECT missing FROM t", "42703"},
    {"CREATE INDEX by_v ON t (id)", "42P07"},
};

static void assert_refused(Harness *harness, const char *sql, const char *sqlstate)
{
    weir_status status = weir_execute(harness->engine, sql, NULL);
    const weir_error *error = weir_last_error(harness->engine);
    if (status != WEIR_ERROR || strcmp(error->sqlstate, sqlstate) != 0) {
        fail_msg("%s: %s %s", sql, error->sqlstate, error->message);
    }
}

static void set_up_objects(Harness *harness)
{
    harness_execute(harness,
                    "CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER NOT NULL, q AS 60 / v);"
                    "CREATE INDEX by_v ON t (v); INSERT INTO t VALUES (1, 10), (2, 20), (3, 30);"
                    "CREATE VIEW plain AS SELECT v FROM t;"
                    "CREATE MATERIALIZED VIEW total AS SELECT sum(v) AS v FROM plain;"
                    "SUBSCRIBE ISTREAM(SELECT v FROM total)");
    harness_assert_output(harness, "60\n");
}

/* The subscriber writes to the same output, so it has been silent too. */
static void assert_unchanged(Harness *harness)
{
    harness_execute(harness, "SELECT * FROM t ORDER BY id; SELECT id FROM t WHERE v = 10;"
                             "SELECT id FROM t WHERE v = 4; SELECT * FROM total;"
                             "SELECT max(v) FROM plain");
    harness_assert_output(harness, "1,10,6\n2,20,3\n3,30,2\n1\n60\n30\n");
}

static void assert_usable(Harness *harness)
{
    harness_execute(harness, "INSERT INTO t VALUES (4, 4)");
    harness_assert_output(harness, "64\n");
    assert_int_equal(weir_incident_count(harness->engine), 0);
}

static void a_failed_write_changes_nothing(void **state)
{
    Harness *harness = *state;
    set_up_objects(harness);
    for (size_t i = 0; i < sizeof BAD_WRITES / sizeof *BAD_WRITES; i++) {
        assert_refused(harness, BAD_WRITES[i].sql, BAD_WRITES[i].sqlstate);
        assert_unchanged(harness);
    }
    assert_usable(harness);
}

static void a_failed_definition_changes_nothing(void **state)
{
    Harness *harness = *state;
    set_up_objects(harness);
    for (size_t i = 0; i < sizeof BAD_DEFINITIONS / sizeof *BAD_DEFINITIONS; i++) {
        assert_refused(harness, BAD_DEFINITIONS[i].sql, BAD_DEFINITIONS[i].sqlstate);
        assert_unchanged(harness);
    }
    assert_usable(harness);
}

static void a_failed_write_dooms_its_transaction(void **state)
{
    Harness *harness = *state;
    set_up_objects(harness);
    for (size_t i = 0; i < sizeof BAD_WRITES / sizeof *BAD_WRITES; i++) {
        harness_execute(harness, "BEGIN; INSERT INTO t VALUES (7, 7); CREATE TABLE u (v INTEGER)");
        assert_refused(harness, BAD_WRITES[i].sql, BAD_WRITES[i].sqlstate);
        assert_refused(harness, "SELECT 1", "25P02");
        harness_execute(harness, i % 2 == 0 ? "COMMIT" : "ROLLBACK");
        assert_refused(harness, "SELECT * FROM u", "42P01");
        assert_unchanged(harness);
    }
    assert_non_null(strstr(harness->notices.text, "is rolled back"));
    assert_usable(harness);
}

static void a_syntax_error_dooms_a_transaction(void **state)
{
    Harness *harness = *state;
    set_up_objects(harness);
    assert_refused(harness, "BEGIN; DELETE FROM t; INSERT t", "42601");
    harness_execute(harness, "COMMIT");
    assert_unchanged(harness);
}

static void a_failed_create_leaves_its_name_free(void **state)
{
    Harness *harness = *state;
    set_up_objects(harness);
    assert_refused(harness, "CREATE TABLE u (v INTEGER, w AS missing)", "42703");
    assert_refused(harness, "CREATE MATERIALIZED VIEW u AS SELECT now() FROM t", "0A000");
    assert_refused(harness, "CREATE INDEX u ON t (missing)", "42703");
    harness_execute(harness, "CREATE VIEW u AS SELECT 5 AS v; SELECT * FROM u");
    harness_assert_output(harness, "5\n");
}

static void a_rollback_ends_the_subscribers_of_its_tables(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, "BEGIN; CREATE TABLE u (v INTEGER); SUBSCRIBE u;"
                             "INSERT INTO u VALUES (1); ROLLBACK");
    harness_assert_output(harness, "");
    assert_int_equal(harness->output.closed_count, 1);
}

static weir_appender *open_appender(Harness *harness, const char *input)
{
    weir_appender *appender;
    assert_int_equal(weir_appender_open(harness->engine, input, &appender), WEIR_OK);
    return appender;
}

static void append_pair(weir_appender *appender, int64_t first, int64_t second)
{
    assert_int_equal(weir_append_int64(appender, first), WEIR_OK);
    assert_int_equal(weir_append_int64(appender, second), WEIR_OK);
}

static void an_appender_passes_over_computed_columns(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, "CREATE STREAM s (t AS a * 10, a BIGINT, sum AS a + b, b BIGINT)"
                             " TIME BY t; SUBSCRIBE SELECT a, sum, b FROM s");
    weir_appender *appender = open_appender(harness, "s");
    append_pair(appender, 1, 2);
    append_pair(appender, 3, 4);
    assert_int_equal(weir_appender_commit(appender), WEIR_OK);
    harness_assert_output(harness, "10,1,3,2\n30,3,7,4\n");
}

static void a_failed_append_changes_nothing(void **state)
{
    Harness *harness = *state;
    set_up_objects(harness);
    weir_appender *appender = open_appender(harness, "t");
    append_pair(appender, 5, 5);
    append_pair(appender, 6, 0);
    harness_assert_error(harness, weir_appender_commit(appender), "22012");
    assert_unchanged(harness);

    append_pair(appender, 5, 5);
    assert_int_equal(weir_appender_commit(appender), WEIR_OK);
    harness_assert_output(harness, "65\n");
}

static void appended_rows_belong_to_the_open_transaction(void **state)
{
    Harness *harness = *state;
    set_up_objects(harness);
    weir_appender *appender = open_appender(harness, "t");
    harness_execute(harness, "BEGIN");
    append_pair(appender, 4, 4);
    assert_int_equal(weir_appender_commit(appender), WEIR_OK);
    harness_execute(harness, "SELECT q FROM t WHERE id = 4; ROLLBACK");
    harness_assert_output(harness, "15\n");
    assert_unchanged(harness);

    harness_execute(harness, "BEGIN; DELETE FROM t WHERE id = 1");
    append_pair(appender, 1, 12);
    assert_int_equal(weir_appender_commit(appender), WEIR_OK);
    harness_assert_output(harness, "");
    harness_execute(harness, "COMMIT");
    harness_assert_output(harness, "62\n");
}

static void a_failed_append_dooms_its_transaction(void **state)
{
    Harness *harness = *state;
    set_up_objects(harness);
    weir_appender *appender = open_appender(harness, "t");
    harness_execute(harness, "BEGIN");
    append_pair(appender, 4, 4);
    append_pair(appender, 1, 5);
    harness_assert_error(harness, weir_appender_commit(appender), "23505");
    append_pair(appender, 5, 5);
    harness_assert_error(harness, weir_appender_commit(appender), "25P02");
    harness_execute(harness, "COMMIT");
    assert_unchanged(harness);
}

static void an_appender_does_not_outlive_its_table(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, "CREATE TABLE u (a INTEGER, b INTEGER, c AS a + b)");
    weir_appender *appender = open_appender(harness, "u");
    append_pair(appender, 1, 2);
    harness_execute(harness, "DROP TABLE u; CREATE TABLE u (a INTEGER, b INTEGER)");
    harness_assert_error(harness, weir_appender_commit(appender), "42P01");
    weir_appender_close(appender);

    harness_execute(harness, "SELECT count(*) FROM u");
    harness_assert_output(harness, "0\n");
}

static void an_appender_does_not_outlive_a_rollback_of_its_table(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, "BEGIN; CREATE TABLE u (a INTEGER, b INTEGER)");
    weir_appender *appender = open_appender(harness, "u");
    append_pair(appender, 1, 2);
    assert_int_equal(weir_appender_commit(appender), WEIR_OK);
    append_pair(appender, 3, 4);
    harness_execute(harness, "ROLLBACK");
    harness_assert_error(harness, weir_appender_commit(appender), "42P01");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(a_failed_write_changes_nothing),
        HARNESS_TEST(a_failed_definition_changes_nothing),
        HARNESS_TEST(a_failed_write_dooms_its_transaction),
        HARNESS_TEST(a_syntax_error_dooms_a_transaction),
        HARNESS_TEST(a_failed_create_leaves_its_name_free),
        HARNESS_TEST(a_rollback_ends_the_subscribers_of_its_tables),
        HARNESS_TEST(an_appender_passes_over_computed_columns),
        HARNESS_TEST(a_failed_append_changes_nothing),
        HARNESS_TEST(appended_rows_belong_to_the_open_transaction),
        HARNESS_TEST(a_failed_append_dooms_its_transaction),
        HARNESS_TEST(an_appender_does_not_outlive_its_table),
        HARNESS_TEST(an_appender_does_not_outlive_a_rollback_of_its_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
