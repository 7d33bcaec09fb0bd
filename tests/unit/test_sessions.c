/* Several sessions on one engine: who waits for whom, batches, and long work. */
#include "support/harness.h"

#include <string.h>

static weir_session *open_session(const Harness *harness)
{
    weir_session *session;
    assert_int_equal(weir_session_open(harness->engine, &session), WEIR_OK);
    return session;
}

static weir_statement *prepare(weir_session *session, const char *sql)
{
    weir_statement *statement;
    size_t offset = 0;
    assert_int_equal(weir_session_prepare(session, sql, strlen(sql), &offset, &statement), WEIR_OK);
    return statement;
}

/* Steps for as long as there are rows, which go to the harness's output. */
static weir_status step(Harness *harness, weir_statement *statement)
{
    weir_rows *rows;
    weir_status status;
    while ((status = weir_step(statement, &rows)) == WEIR_ROWS) {
        recording_add_rows(&harness->output, rows);
    }
    return status;
}

static weir_status attempt(Harness *harness, weir_session *session, const char *sql)
{
    weir_statement *statement = prepare(session, sql);
    weir_status status = step(harness, statement);
    weir_finalize(statement);
    return status;
}

static void run(Harness *harness, weir_session *session, const char *sql)
{
    assert_int_equal(attempt(harness, session, sql), WEIR_DONE);
}

static void a_writer_holds_back_tables_but_not_streams_or_reads(void **state)
{
    Harness *harness = *state;
    weir_session *first = open_session(harness);
    weir_session *second = open_session(harness);
    harness_execute(harness, "CREATE TABLE t (x INT); CREATE STREAM s (x INT) RETAIN 9 ROWS");
    run(harness, first, "BEGIN");
    run(harness, first, "INSERT INTO t VALUES (1)");
    run(harness, first, "INSERT INTO s VALUES (1)");
    run(harness, second, "INSERT INTO s VALUES (2)");
    run(harness, second, "SELECT (SELECT count(*) FROM t), (SELECT sum(x) FROM s)");
    harness_assert_output(harness, "0,2\n");

    weir_statement *update = prepare(second, "UPDATE t SET x = x + 1 RETURNING x");
    assert_int_equal(step(harness, update), WEIR_BUSY);
    harness_assert_error(harness, weir_execute(harness->engine, "DROP STREAM s", NULL), "55P03");
    assert_true(weir_session_is_writer(first));
    run(harness, first, "COMMIT");
    assert_int_equal(step(harness, update), WEIR_DONE);
    harness_assert_output(harness, "2\n");
}

static void nobody_commits_rows_to_what_a_rollback_would_drop(void **state)
{
    Harness *harness = *state;
    weir_session *first = open_session(harness);
    weir_session *second = open_session(harness);
    run(harness, first, "BEGIN");
    run(harness, first, "CREATE STREAM s (x INT)");
    assert_int_equal(attempt(harness, second, "INSERT INTO s VALUES (1)"), WEIR_BUSY);
    weir_session_close(first);
    assert_int_equal(attempt(harness, second, "INSERT INTO s VALUES (1)"), WEIR_ERROR);
}

static void a_stream_is_not_dropped_under_uncommitted_rows(void **state)
{
    Harness *harness = *state;
    weir_session *first = open_session(harness);
    weir_session *second = open_session(harness);
    run(harness, first, "CREATE STREAM s (x INT)");
    run(harness, first, "BEGIN");
    run(harness, first, "INSERT INTO s VALUES (1)");
    assert_int_equal(attempt(harness, second, "DROP STREAM s"), WEIR_BUSY);
    assert_int_equal(attempt(harness, second, "ALTER STREAM s ADD y INT"), WEIR_BUSY);
    run(harness, first, "COMMIT");
    run(harness, second, "DROP STREAM s");
}

static void a_batch_is_one_transaction_until_it_reads_a_view(void **state)
{
    Harness *harness = *state;
    weir_session *session = open_session(harness);
    harness_execute(harness, "CREATE TABLE t (x INT); CREATE MATERIALIZED VIEW v AS TABLE t");
    weir_session_begin_batch(session);
    run(harness, session, "INSERT INTO t VALUES (1)");
    run(harness, session, "TABLE v");
    run(harness, session, "INSERT INTO t VALUES (2)");
    assert_int_equal(attempt(harness, session, "SELECT 1 / 0"), WEIR_ERROR);
    assert_int_equal(weir_session_end_batch(session), WEIR_OK);
    run(harness, session, "TABLE t");
    harness_assert_output(harness, "1\n1\n");
}

static void long_work_sees_its_own_copy_while_the_engine_goes_on(void **state)
{
    Harness *harness = *state;
    weir_session *session = open_session(harness);
    harness_execute(harness, "CREATE TABLE t (x TEXT); INSERT INTO t VALUES (repeat('x', 5000))");
    weir_statement *read = prepare(session, "SELECT length(x || pg_sleep(0)) FROM t");
    assert_int_equal(step(harness, read), WEIR_WORK);
    harness_execute(harness, "UPDATE t SET x = 'y'");
    weir_work(read);
    assert_int_equal(step(harness, read), WEIR_DONE);
    harness_assert_output(harness, "5000\n");

    assert_int_equal(step(harness, read), WEIR_WORK);
    weir_cancel(read);
    weir_work(read);
    harness_assert_error(harness, step(harness, read), "57014");
}

static void a_long_write_keeps_its_claim_while_it_works(void **state)
{
    Harness *harness = *state;
    weir_session *first = open_session(harness);
    weir_session *second = open_session(harness);
    harness_execute(harness, "CREATE TABLE t (x INT); INSERT INTO t VALUES (1)");
    weir_statement *slow = prepare(first, "UPDATE t SET x = x + 1 WHERE pg_sleep(0) IS NOT NULL");
    assert_int_equal(step(harness, slow), WEIR_WORK);
    assert_int_equal(attempt(harness, second, "UPDATE t SET x = x * 10"), WEIR_BUSY);
    weir_work(slow);
    assert_int_equal(step(harness, slow), WEIR_DONE);
    run(harness, second, "UPDATE t SET x = x * 10 RETURNING x");
    harness_assert_output(harness, "20\n");
}

static void a_read_by_key_gives_what_its_plan_would(void **state)
{
    static const char *const reads[] = {
        "SELECT * FROM t WHERE k = 7 AND name = 'n7'",
        "SELECT x.v AS w, k FROM t x WHERE name = 'n8' AND x.k = '8' AND v = 0",
        "SELECT * FROM t WHERE k = 8 AND name = 'n8' AND v = 1",
        "SELECT * FROM t WHERE k = 7.0 AND name = 'n7'",
        "SELECT * FROM t WHERE k = 99999999999 AND name = 'n7'",
        "SELECT k FROM t WHERE v = 3",
        "SELECT * FROM totals WHERE k = 150",
        "SELECT * FROM totals WHERE k = 500",
    };
    Harness *harness = *state;
    weir_session *session = open_session(harness);
    harness_execute(harness,
                    "CREATE TABLE t (k INT, name TEXT, v INT, PRIMARY KEY (k, name));"
                    "CREATE INDEX ON t (v);"
                    "CREATE MATERIALIZED VIEW totals AS SELECT sum(v), k FROM t GROUP BY k;"
                    "INSERT INTO t SELECT i, 'n' || i, i % 8 FROM generate_series(1, 200) AS i");
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < sizeof reads / sizeof *reads; i++) {
            harness_set(harness, "disabled_rules", "index_lookup");
            run(harness, session, reads[i]);
            Transcript planned = harness->output.csv;
            harness_assert_output(harness, planned.text);
            harness_set(harness, "disabled_rules", "");
            run(harness, session, reads[i]);
            harness_assert_output(harness, planned.text);
        }
        harness_execute(harness,
                        "UPDATE t SET v = v + 1; INSERT INTO t VALUES (500, random()::text, 1)");
    }
    run(harness, session, "EXPLAIN SELECT * FROM totals WHERE k = 150");
    assert_non_null(strstr(harness->output.csv.text, "looks totals up by its key"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(a_writer_holds_back_tables_but_not_streams_or_reads),
        HARNESS_TEST(nobody_commits_rows_to_what_a_rollback_would_drop),
        HARNESS_TEST(a_stream_is_not_dropped_under_uncommitted_rows),
        HARNESS_TEST(a_batch_is_one_transaction_until_it_reads_a_view),
        HARNESS_TEST(long_work_sees_its_own_copy_while_the_engine_goes_on),
        HARNESS_TEST(a_long_write_keeps_its_claim_while_it_works),
        HARNESS_TEST(a_read_by_key_gives_what_its_plan_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
