/* weir.h: a client's statements, with their parameters, cursors and variables. */
#include <stdio.h>
#include <string.h>

#include "support/sweep.h"

#define TABLE_T                                                                                    \
    "CREATE TABLE t (k INTEGER PRIMARY KEY, v TEXT, d NUMERIC(9, 2), ts TIMESTAMPTZ);"             \
    "INSERT INTO t (k, v) VALUES (1, 'a'), (2, 'b'), (3, 'c');"

typedef struct Client {
    Harness *harness;
    weir_session *session;
    weir_statement *statement; /* the latest */
} Client;

static Client connect_to(Harness *harness, const char *script)
{
    Client client = {.harness = harness};
    harness_execute(harness, script);
    assert_int_equal(weir_session_open(harness->engine, &client.session), WEIR_OK);
    return client;
}

static weir_statement *prepare(Client *client, const char *sql)
{
    size_t offset = 0;
    assert_int_equal(
        weir_session_prepare(client->session, sql, strlen(sql), &offset, &client->statement),
        WEIR_OK);
    return client->statement;
}

/* Steps until there are no more rows, and returns the status that said so. */
static weir_status fetch(Client *client)
{
    weir_rows *rows;
    weir_status status;
    while ((status = weir_step(client->statement, &rows)) == WEIR_ROWS || status == WEIR_WORK) {
        if (status == WEIR_WORK) {
            weir_work(client->statement);
        } else {
            recording_add_rows(&client->harness->output, rows);
        }
    }
    return status;
}

/* Up to the first statement that does not give WEIR_DONE. */
static weir_status send(Client *client, const char *sql)
{
    weir_status status = WEIR_DONE;
    for (size_t offset = 0; status == WEIR_DONE && offset < strlen(sql);) {
        status =
            weir_session_prepare(client->session, sql, strlen(sql), &offset, &client->statement);
        status = status == WEIR_OK ? fetch(client) : status;
    }
    return status;
}

static void expect(Client *client, const char *sql, const char *csv)
{
    if (send(client, sql) != WEIR_DONE) {
        fail_msg("%s", weir_last_error(client->harness->engine)->report);
    }
    harness_assert_output(client->harness, csv);
}

static void expect_error(Client *client, const char *sql, const char *sqlstate)
{
    harness_assert_error(client->harness, send(client, sql), sqlstate);
}

static void expect_tag(Client *client, const char *sql, const char *tag)
{
    char text[64];
    assert_int_equal(send(client, sql), WEIR_DONE);
    snprintf(text, sizeof text, "%s %d", weir_statement_command(client->statement),
             (int)weir_statement_row_count(client->statement));
    assert_string_equal(text, tag);
}

/* `oids` has those of the parameters, a bar, and those of the columns. */
static void expect_types(Client *client, const char *sql, const char *oids)
{
    char text[256];
    size_t length = 0;
    weir_statement *statement = prepare(client, sql);
    if (weir_describe(statement) != WEIR_OK) {
        fail_msg("%s", weir_last_error(client->harness->engine)->report);
    }
    for (size_t i = 1; i <= weir_parameter_count(statement); i++) {
        length += (size_t)sprintf(text + length, "%u ", weir_parameter_oid(statement, i));
    }
    length += (size_t)sprintf(text + length, "|");
    const weir_result *result = weir_statement_result(statement);
    for (size_t i = 0; result != NULL && i < weir_result_column_count(result); i++) {
        length += (size_t)sprintf(text + length, " %u", weir_result_column_oid(result, i));
    }
    assert_string_equal(text, oids);
}

static void each_statement_has_a_tag_and_a_count(void **state)
{
    Client client = connect_to(*state, TABLE_T);
    expect_tag(&client, "INSERT INTO t (k) VALUES (4), (5)", "INSERT 2");
    expect_tag(&client, "INSERT INTO t (k) VALUES (5), (6) ON CONFLICT DO NOTHING", "INSERT 1");
    expect_tag(&client, "UPDATE t SET v = 'x' WHERE k > 3 RETURNING k", "UPDATE 3");
    expect_tag(&client, "DELETE FROM t WHERE k > 2", "DELETE 4");
    expect_tag(&client, "SELECT * FROM t", "SELECT 2");
    expect_tag(&client, "CREATE STREAM s (v INTEGER)", "CREATE STREAM 0");
    expect_tag(&client, "DROP STREAM s", "DROP STREAM 0");
    expect_tag(&client, "PREPARE p AS DELETE FROM t; EXECUTE p", "DELETE 2");
    expect_error(&client, "BEGIN; SELECT nothing", "42703");
    expect_tag(&client, "COMMIT", "ROLLBACK 0");
}

static void an_error_is_placed_in_the_whole_text(void **state)
{
    Client client = connect_to(*state, "");
    expect_error(&client, "SELECT 1;\nSELECT 2; SELECT nothing", "42703");
    const weir_error *error = weir_last_error(client.harness->engine);
    assert_int_equal(error->line, 2);
    assert_int_equal(error->column, 18);
    assert_null(prepare(&client, " ; -- nothing"));
}

static void parameters_take_their_types_from_their_contexts(void **state)
{
    Client client = connect_to(*state, TABLE_T);
    expect_types(&client, "SELECT v, $2 FROM t WHERE k = $1 LIMIT $3", "23 25 20 | 25 25");
    expect_types(&client, "SELECT 1 FROM t WHERE $1 IS NULL OR ts > $1", "1184 | 23");
    expect_types(&client, "SELECT k FROM t WHERE k = ANY($1) AND k IN ($2, $3)", "1007 23 23 | 23");
    expect_types(&client, "SELECT $1::int8, $1, d * $2, NOT $3 FROM t",
                 "20 1700 16 | 20 20 1700 16");
    expect_types(&client, "INSERT INTO t VALUES ($1, $2, $3, $4)", "23 25 1700 1184 |");
    expect_types(&client, "INSERT INTO t (k) SELECT $1", "23 |");
    expect_types(&client, "INSERT INTO t VALUES (7) ON CONFLICT (k) DO UPDATE SET d = $1",
                 "1700 |");
    expect_types(&client, "UPDATE t SET ts = $1 WHERE k BETWEEN $2 AND 5 RETURNING d",
                 "1184 23 | 1700");
    expect_types(&client, "DELETE FROM t", "|");
    expect_types(&client, "SUBSCRIBE SELECT v FROM t WHERE k > $1", "23 | 1184 20 25");
    expect_types(&client, "DECLARE c CURSOR FOR SELECT v FROM t WHERE k > $1", "23 |");
    expect_types(&client, "DROP TABLE t", "|");
    expect(&client, "SELECT count(*) FROM t", "3\n");
}

static void a_declared_parameter_is_read_in_its_type(void **state)
{
    Client client = connect_to(*state, TABLE_T);
    weir_statement *statement = prepare(&client, "SELECT $1 / 2, $2, v FROM t WHERE k = $3");
    assert_int_equal(weir_declare_parameter(statement, 1, 701), WEIR_OK);
    assert_int_equal(weir_declare_parameter(statement, 2, 1700), WEIR_OK);
    harness_assert_error(client.harness, weir_declare_parameter(statement, 3, 600), "0A000");
    harness_assert_error(client.harness, weir_bind_text(statement, 1, "x", 1), "22P02");
    assert_int_equal(weir_bind_text(statement, 1, "3", 1), WEIR_OK);
    assert_int_equal(weir_bind_text(statement, 2, "1.50", 4), WEIR_OK);
    harness_assert_error(client.harness, weir_bind_binary(statement, 3, 21, "\2", 1), "22P03");
    assert_int_equal(weir_bind_binary(statement, 3, 21, "\0\2", 2), WEIR_OK);
    assert_int_equal(fetch(&client), WEIR_DONE);
    harness_assert_output(client.harness, "1.5,1.50,b\n");
    assert_int_equal(weir_bind_text(statement, 2, "1E-20", 5), WEIR_OK);
    assert_int_equal(fetch(&client), WEIR_DONE);
    harness_assert_output(client.harness, "1.5,0.00000000000000000001,b\n");
}

static void a_statement_that_is_kept_follows_the_catalog(void **state)
{
    Client client = connect_to(*state, TABLE_T);
    weir_statement *view = prepare(&client, "CREATE MATERIALIZED VIEW m AS SELECT max(v) FROM t");
    assert_int_equal(fetch(&client), WEIR_DONE);
    weir_finalize(view);
    expect(&client, "INSERT INTO t VALUES (4, 'd'); SELECT * FROM m", "d\n");
    harness_execute(client.harness, "DROP MATERIALIZED VIEW m; CREATE VIEW m AS SELECT 1, 2 AS b");
    assert_int_equal(fetch(&client), WEIR_DONE);
    harness_assert_output(client.harness, "1,2\n");
}

static void a_large_answer_comes_a_batch_at_a_time(void **state)
{
    Client client = connect_to(*state, TABLE_T);
    weir_rows *rows;
    harness_set(client.harness, "batch_rows", "2");
    weir_statement *statement = prepare(&client, "SELECT v FROM t ORDER BY -k");
    assert_int_equal(weir_step(statement, &rows), WEIR_ROWS);
    assert_int_equal(weir_rows_count(rows), 2);
    weir_reset(statement);
    assert_int_equal(fetch(&client), WEIR_DONE);
    harness_assert_output(client.harness, "c\nb\na\n");
    expect(&client, "SELECT 7 FROM t GROUP BY k ORDER BY 1", "7\n7\n7\n");
}

static void select_answers_once_and_istream_goes_on(void **state)
{
    Harness *harness = *state;
    harness_write_file(harness, "r.csv", "v\n1\n2\n");
    Client client = connect_to(harness, "CREATE TABLE r (v INTEGER) FROM 'r.csv';" STREAM_S);
    expect(&client, "SELECT count(*) FROM s", "0\n");
    assert_int_equal(send(&client, "SELECT sum(v) FROM 'r.csv'"), WEIR_WAIT);
    harness_settle(harness);
    assert_int_equal(fetch(&client), WEIR_DONE);
    harness_assert_output(harness, "3\n");

    assert_int_equal(send(&client, "SELECT ISTREAM(v) FROM s [NOW]"), WEIR_WAIT);
    harness_execute(harness, "INSERT INTO s VALUES (1, 'a', 5); HEARTBEAT s AT 1");
    assert_true(weir_statement_backlog(client.statement) > 0);
    assert_int_equal(fetch(&client), WEIR_WAIT);
    assert_int_equal(weir_session_backlog(client.session), 0);
    harness_assert_output(harness, "1,5\n");
}

static void a_cursor_moves_forward_within_its_transaction(void **state)
{
    Client client = connect_to(*state, TABLE_T);
    expect_error(&client, "DECLARE c CURSOR FOR TABLE t", "25P01");
    weir_session_begin_batch(client.session);
    expect_error(&client, "DECLARE b CURSOR FOR TABLE t; DECLARE c CURSOR FOR TABLE t;", "25P01");
    assert_int_equal(weir_session_end_batch(client.session), WEIR_OK);
    expect(&client, "BEGIN; DECLARE c CURSOR FOR SELECT k FROM t ORDER BY k; DELETE FROM t", "");
    expect_types(&client, "FETCH 0 FROM c", "| 23");
    expect(&client, "FETCH 0 c; FETCH c", "1\n");
    expect_tag(&client, "MOVE 1 IN c", "MOVE 1");
    expect(&client, "FETCH ALL FROM c; FETCH c", "3\n");
    expect(&client, "DECLARE h CURSOR WITH HOLD FOR VALUES (1), (2); COMMIT; FETCH h", "1\n");
    expect_error(&client, "FETCH c", "34000");
    expect_error(&client, "DECLARE h CURSOR WITH HOLD FOR SELECT 1", "42P03");
    expect(&client, "BEGIN; DECLARE g CURSOR WITH HOLD FOR SELECT 1; ROLLBACK; FETCH h", "2\n");
    expect_error(&client, "CLOSE g", "34000");
    expect_error(&client, "CLOSE ALL; FETCH h", "34000");
}

static void fetch_waits_for_a_continuous_query(void **state)
{
    Client client = connect_to(*state, "CREATE STREAM s (v INTEGER)");
    assert_int_equal(send(&client, "BEGIN; DECLARE c CURSOR FOR SUBSCRIBE s; FETCH 2 c"),
                     WEIR_WAIT);
    const weir_result *result = weir_statement_result(client.statement);
    assert_int_equal(weir_result_column_count(result), 1);
    harness_execute(client.harness, "INSERT INTO s VALUES (1), (2), (3)");
    assert_int_equal(fetch(&client), WEIR_DONE);
    assert_ptr_equal(weir_statement_result(client.statement), result);
    harness_assert_output(client.harness, "1\n2\n");
    harness_execute(client.harness, "INSERT INTO s VALUES (4)");
    expect(&client, "FETCH 5 c; COMMIT", "3\n4\n");
    expect(&client, "DROP STREAM s", "");
}

static void a_forgotten_cursor_is_cut_off(void **state)
{
    Client client = connect_to(*state, "CREATE STREAM s (v INTEGER)");
    expect(&client, "DECLARE c CURSOR WITH HOLD FOR SUBSCRIBE SELECT repeat('x', v) FROM s", "");
    for (int i = 0; i < 10; i++) {
        harness_execute(client.harness,
                        "INSERT INTO s SELECT generate_series(900, 8900) / 9000 + 1000");
    }
    assert_int_equal(weir_session_backlog(client.session), 0);
    expect_error(&client, "FETCH c", "54000");
}

static void a_subscriber_learns_why_it_was_stopped(void **state)
{
    Client client = connect_to(*state, "CREATE STREAM s (v INTEGER)");
    harness_set(client.harness, "memory", "100kB");
    assert_int_equal(send(&client, "SUBSCRIBE SELECT count(DISTINCT v) FROM s"), WEIR_WAIT);
    harness_execute(client.harness, "INSERT INTO s SELECT generate_series(1, 9000)");
    harness_assert_error(client.harness, fetch(&client), "55000");
    assert_non_null(strstr(weir_last_error(client.harness->engine)->message, "memory limit"));
}

static void prepare_names_a_statement_for_its_session(void **state)
{
    Client client = connect_to(*state, TABLE_T);
    expect(&client, "PREPARE p (int) AS SELECT v || $2 FROM t WHERE k = $1; EXECUTE p (1.6, '!')",
           "b!\n");
    expect_types(&client, "EXECUTE p (1, $1)", "25 | 25");
    expect_error(&client, "EXECUTE p (1)", "42601");
    expect_error(&client, "PREPARE p AS SELECT 1", "42P05");
    expect_error(&client, "PREPARE q AS SELECT nothing", "42703");
    harness_assert_error(client.harness,
                         weir_execute(client.harness->engine, "EXECUTE p (1, '')", NULL), "26000");
    expect_error(&client, "DEALLOCATE p; DEALLOCATE p", "26000");
    expect_error(&client, "PREPARE p AS SELECT 1; DISCARD ALL; EXECUTE p", "26000");
}

static void variables_follow_transactions(void **state)
{
    Client client = connect_to(*state, "");
    assert_int_equal(weir_session_set(client.session, "APPLICATION_NAME", "first"), WEIR_OK);
    expect(&client,
           "SET application_name = a; BEGIN; SET application_name TO b; ROLLBACK; SHOW "
           "application_name",
           "a\n");
    expect(&client, "BEGIN; SET a.x = 1; SET LOCAL a.x = 2; SHOW a.x; COMMIT; SHOW a.x", "2\n1\n");
    expect(&client, "BEGIN; RESET ALL; SHOW application_name; ROLLBACK; SHOW a.x", "first\n1\n");
    expect(&client, "RESET application_name; SHOW application_name", "first\n");
    expect(&client, "SET statement_timeout = 120000; SHOW statement_timeout", "2min\n");
    expect(&client, "SET TIME ZONE 'Etc/UTC'; SHOW TIME ZONE", "UTC\n");
    assert_null(weir_session_get(client.session, "nothing"));
}

static void a_value_that_would_not_be_honoured_is_refused(void **state)
{
    Client client = connect_to(*state, "");
    expect_error(&client, "SET TIME ZONE 'Europe/Paris'", "0A000");
    expect_error(&client, "SET DateStyle = German", "0A000");
    expect_error(&client, "SET NAMES 'LATIN1'", "0A000");
    expect_error(&client, "SET extra_float_digits = -1", "0A000");
    expect_error(&client, "SET standard_conforming_strings = off", "0A000");
    expect_error(&client, "SET search_path = other", "0A000");
    expect_error(&client, "SET statement_timeout = '99999999999999999999d'", "22023");
    expect_error(&client, "SET server_version = 9", "55P02");
    expect_error(&client, "SHOW nothing", "42704");
    expect_error(&client, "BEGIN ISOLATION LEVEL SERIALIZABLE", "0A000");
    assert_int_equal(weir_session_transaction(client.session), WEIR_NO_TRANSACTION);
}

static void a_transaction_can_be_read_only(void **state)
{
    Client client = connect_to(*state, TABLE_T);
    expect_error(&client, "BEGIN READ ONLY; DELETE FROM t", "25006");
    expect_error(&client,
                 "ROLLBACK; SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY; TRUNCATE t",
                 "25006");
    expect_tag(&client, "BEGIN READ WRITE; DELETE FROM t", "DELETE 3");
}

static void sql_cannot_undo_the_read_only_role(void **state)
{
    static const char *const changes[] = {
        "INSERT INTO t VALUES (9)",
        "WITH x AS (SELECT 1) UPDATE t SET v = ''",
        "DROP TABLE t",
        "CREATE VIEW v AS SELECT 1",
        "ALTER TABLE t ADD a INT",
        "COPY t FROM STDIN",
        "COPY t TO 'out.csv'",
        "HEARTBEAT t AT 1",
        "CHECKPOINT",
        "BACKUP TO 'b'",
        "PREPARE p AS DELETE FROM t; EXECUTE p",
        "BEGIN READ WRITE",
        "SET default_transaction_read_only = off",
        "DISCARD ALL; RESET ALL; DELETE FROM t",
    };
    Client client = connect_to(*state, TABLE_T);
    assert_int_equal(weir_session_set(client.session, "read_only", "true"), WEIR_OK);
    for (size_t i = 0; i < sizeof changes / sizeof changes[0]; i++) {
        expect_error(&client, changes[i], "25006");
    }
    expect_error(&client, "SET read_only = false", "42704");
    expect(&client, "SHOW transaction_read_only; SELECT count(*) FROM t", "on\n3\n");
}

/* A bar follows the first statement, if it has an end. */
static void expect_extent(const char *marked, weir_sql_state expected)
{
    char sql[200];
    size_t end = strcspn(marked, "|");
    snprintf(sql, sizeof sql, "%.*s%s", (int)end, marked, marked + end + (marked[end] != '\0'));
    size_t length;
    assert_int_equal(weir_find_statement_end(sql, strlen(sql), &length), expected);
    assert_int_equal(length, end);
}

static void a_semicolon_ends_a_statement_only_outside_all_else(void **state)
{
    (void)state;
    expect_extent(" /* ; */ -- ;", WEIR_SQL_BLANK);
    expect_extent("SELECT ';', \";\", $$;$$ -- ;", WEIR_SQL_UNFINISHED);
    expect_extent("SELECT E'\\';", WEIR_SQL_IN_QUOTES);
    expect_extent("SELECT (`1;| SELECT 2;", WEIR_SQL_COMPLETE);
    expect_extent("TABLE s FOR (t = (9); t > 0; t--) { WindowIs(s, t, t); };| x;",
                  WEIR_SQL_COMPLETE);
    expect_extent("CREATE FUNCTION f() BEGIN ATOMIC SELECT CASE 1 END; END;| x;",
                  WEIR_SQL_COMPLETE);
}

static bool describe_and_fetch(Harness *harness)
{
    const char *sql = "SET a.x = 1; SELECT v || $1 FROM t WHERE k = $2";
    Client client = {.harness = harness};
    size_t offset = 0;
    bool is_done = weir_session_open(harness->engine, &client.session) == WEIR_OK;
    for (int i = 0; is_done && i < 2; i++) {
        is_done = weir_session_prepare(client.session, sql, strlen(sql), &offset,
                                       &client.statement) == WEIR_OK;
    }
    return is_done && weir_describe(client.statement) == WEIR_OK &&
           weir_bind_binary(client.statement, 1, 25, "thirteen long", 13) == WEIR_OK &&
           weir_bind_text(client.statement, 2, "2", 1) == WEIR_OK && fetch(&client) == WEIR_DONE;
}

static void any_allocation_may_fail(void **state)
{
    const char *script =
        "CREATE TABLE t (k INT, v TEXT); PREPARE p AS INSERT INTO t VALUES ($1, 'b');"
        "BEGIN; SET a.x = 1, 2; RESET ALL; EXECUTE p (2); COMMIT;"
        "DECLARE c CURSOR WITH HOLD FOR TABLE t; FETCH c; SHOW DateStyle";
    sweep(*state, (Workload){.script = script,
                             .drive = describe_and_fetch,
                             .ending = "2,b\n\"ISO, MDY\"\nbthirteen long\n"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(each_statement_has_a_tag_and_a_count),
        HARNESS_TEST(an_error_is_placed_in_the_whole_text),
        HARNESS_TEST(parameters_take_their_types_from_their_contexts),
        HARNESS_TEST(a_declared_parameter_is_read_in_its_type),
        HARNESS_TEST(a_statement_that_is_kept_follows_the_catalog),
        HARNESS_TEST(a_large_answer_comes_a_batch_at_a_time),
        HARNESS_TEST(select_answers_once_and_istream_goes_on),
        HARNESS_TEST(a_cursor_moves_forward_within_its_transaction),
        HARNESS_TEST(fetch_waits_for_a_continuous_query),
        HARNESS_TEST(a_forgotten_cursor_is_cut_off),
        HARNESS_TEST(a_subscriber_learns_why_it_was_stopped),
        HARNESS_TEST(prepare_names_a_statement_for_its_session),
        HARNESS_TEST(variables_follow_transactions),
        HARNESS_TEST(a_value_that_would_not_be_honoured_is_refused),
        HARNESS_TEST(a_transaction_can_be_read_only),
        HARNESS_TEST(sql_cannot_undo_the_read_only_role),
        HARNESS_TEST(a_semicolon_ends_a_statement_only_outside_all_else),
        HARNESS_TEST(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
