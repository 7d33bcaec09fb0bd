/* Writes, materialized views and their operators, with each allocation failing in turn. */
#include "support/sweep.h"

#define TABLE_R                                                                                    \
    "CREATE TABLE r (id INTEGER PRIMARY KEY, k TEXT DEFAULT 'a key of some length', v INTEGER,"    \
    " loud AS upper(k));"                                                                          \
    "INSERT INTO r VALUES (1, DEFAULT, 10), (2, 'b', 20), (3, 'b', NULL);"

static void writes_of_every_kind(void **state)
{
    const char *script = TABLE_R
        "CREATE INDEX ON r (k); BEGIN; UPDATE r SET id = 3 - id WHERE id < 3;"
        "INSERT INTO r (id, v) VALUES (1, 1), (4, 4) ON CONFLICT (id)"
        " DO UPDATE SET v = r.v + excluded.v;"
        "DELETE FROM r USING (VALUES (3)) AS d (id) WHERE r.id = d.id RETURNING loud; COMMIT;"
        "BEGIN; CREATE TABLE u (v INTEGER); TRUNCATE r; ROLLBACK;"
        "SELECT id, v FROM r WHERE k = 'b'; DROP TABLE r";
    sweep(*state, (Workload){.script = script, .ending = "B\n1,21\n"});
}

static void views_that_are_replaced_and_dropped(void **state)
{
    const char *script =
        TABLE_R "CREATE FUNCTION f(x INTEGER) RETURNS INTEGER RETURN x + 1;"
                "CREATE VIEW plain AS SELECT k, f(v) AS v FROM r;"
                "CREATE MATERIALIZED VIEW m AS SELECT k, max(v) AS v FROM plain GROUP BY k;"
                "CREATE INDEX ON m (k); SUBSCRIBE ISTREAM(SELECT sum(v) FROM m);"
                "CREATE OR REPLACE FUNCTION f(x INTEGER) RETURNS INTEGER RETURN x * 2;"
                "CREATE OR REPLACE MATERIALIZED VIEW m AS SELECT k, v FROM r;"
                "SELECT v FROM m WHERE k = 'a key of some length'; DROP TABLE r CASCADE";
    sweep(*state, (Workload){.script = script, .ending = "32\n60\n30\n10\n"});
}

static void system_tables_and_their_functions(void **state)
{
    const char *script =
        TABLE_R "CREATE FUNCTION f(x INTEGER) RETURNS INTEGER RETURN x;"
                "CREATE MATERIALIZED VIEW m AS SELECT id, 'tcp://a:b@c' AS uri FROM r;"
                "SELECT name FROM weir_inputs; DESCRIBE r; EXPLAIN m;"
                "SELECT (SELECT count(*) FROM weir_operators, weir_views, weir_functions,"
                " weir_definitions, weir_operator_queries),"
                " pg_get_viewdef('m')";
    sweep(*state, (Workload){.script = script, .ending = "'tcp://***@c' AS uri FROM r;\"\n"});
}

static const char SUBQUERIES[] =
    TABLE_R "CREATE MATERIALIZED VIEW m AS SELECT a.id, b.id AS next,"
            " (SELECT max(k) FROM r WHERE v < a.v) AS below"
            " FROM r a FULL JOIN r b ON a.k = b.k AND a.id < b.id"
            " WHERE a.id NOT IN (SELECT v FROM r) AND a.v > (SELECT min(v) FROM r);"
            "UPDATE r SET v = 5 WHERE id = 3; SELECT * FROM m ORDER BY id";

static void outer_joins_and_subqueries(void **state)
{
    sweep(*state, (Workload){.script = SUBQUERIES, .ending = "1,,b\n2,3,b\n"});
}

static const char ORDERS[] =
    TABLE_R "CREATE MATERIALIZED VIEW m AS SELECT id, rank() OVER w AS place, lag(k) OVER w,"
            " sum(v) OVER (ORDER BY id RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING)"
            " FROM r WINDOW w AS (ORDER BY v) ORDER BY id DESC LIMIT 2 OFFSET 1;"
            "BEGIN; DELETE FROM r WHERE id = 3; INSERT INTO r VALUES (0, 'c', 15); COMMIT;"
            "SELECT * FROM m ORDER BY id";

static void limits_and_frames(void **state)
{
    sweep(*state, (Workload){.script = ORDERS, .ending = "0,2,a key of some length,25\n1,1,,45\n"});
}

static void limits_and_frames_that_are_saved_and_loaded(void **state)
{
    sweep(*state, (Workload){"reload_state", "true", ORDERS, .ending = "1,1,,45\n"});
}

static void grouping_sets_and_functions_that_give_rows(void **state)
{
    const char *script =
        TABLE_R "CREATE MATERIALIZED VIEW m AS SELECT word, count(*) FILTER (WHERE n > 1) AS c"
                " FROM r, unnest(string_to_array(k, ' ')) AS word, generate_series(1, id) AS n"
                " GROUP BY ROLLUP (word);"
                "DELETE FROM r WHERE id = 1; SELECT * FROM m ORDER BY word";
    sweep(*state, (Workload){.script = script, .ending = "b,3\n,3\n"});
}

static void the_clock_in_a_condition(void **state)
{
    const char *script =
        STREAM_S " LATENESS 1 FROM 's.csv'; SELECT ISTREAM(sum(v) + now()) FROM s, TICK(2) [ROWS 1]"
                 " WHERE t > now() - 3 AND t < now() REFRESH EVERY 4";
    sweep(*state, (Workload){.script = script, .ending = "4,54\n8,108\n"});
}

static const char WINDOWS[] =
    STREAM_S " LATENESS 1 FROM 's.csv'; CREATE MATERIALIZED VIEW visits AS"
             " SELECT k, sum(v) AS v FROM SESSION(s PARTITION BY k, t, 2)"
             " GROUP BY k, window_end EMIT ON WINDOW CLOSE;"
             "SELECT sum(v) FROM HOP(visits, _time, 5, 10) GROUP BY window_end"
             " EMIT ON WINDOW CLOSE";

static void windows_that_close(void **state)
{
    sweep(*state, (Workload){.script = WINDOWS, .ending = "5,40\n10,160\n15,120\n"});
}

static void windows_that_are_saved_and_loaded(void **state)
{
    sweep(*state, (Workload){"reload_state", "true", WINDOWS, .ending = "15,120\n"});
}

static void a_band_join_and_a_frame_that_looks_back(void **state)
{
    const char *script =
        STREAM_S " LATENESS 1 FROM 's.csv'; SELECT a.recent + b.v FROM"
                 " (SELECT t, sum(v) OVER (ORDER BY t ROWS 1 PRECEDING) AS recent FROM s) a"
                 " JOIN s b ON b.t > a.t AND b.t <= a.t + 1";
    sweep(*state, (Workload){"reload_state", "true", script, .ending = "2,40\n3,60\n7,120\n"});
}

static void snapshots_and_incidents(void **state)
{
    const char *script = "CREATE TABLE r (t BIGINT, k TEXT, v INTEGER, twice AS v * 2)"
                         " TIME BY t LATENESS 1 FROM 's.csv' WITH (snapshots = true);"
                         "CREATE MATERIALIZED VIEW trouble AS SELECT record FROM weir_incidents;"
                         "SELECT DSTREAM(k, twice) FROM r";
    sweep(*state, (Workload){.script = script, .ending = "6,b,40\n7,b,80\n"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(writes_of_every_kind),
        HARNESS_TEST(views_that_are_replaced_and_dropped),
        HARNESS_TEST(system_tables_and_their_functions),
        HARNESS_TEST(outer_joins_and_subqueries),
        HARNESS_TEST(limits_and_frames),
        HARNESS_TEST(limits_and_frames_that_are_saved_and_loaded),
        HARNESS_TEST(grouping_sets_and_functions_that_give_rows),
        HARNESS_TEST(the_clock_in_a_condition),
        HARNESS_TEST(windows_that_close),
        HARNESS_TEST(windows_that_are_saved_and_loaded),
        HARNESS_TEST(a_band_join_and_a_frame_that_looks_back),
        HARNESS_TEST(snapshots_and_incidents),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
