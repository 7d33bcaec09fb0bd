/* Sources, windows, expressions and weir.h, with each allocation failing in turn. */
#include <string.h>

#include "support/sweep.h"

static const char AGGREGATES[] =
    STREAM_S " LATENESS 1 FROM 's.csv';"
             "SELECT count(DISTINCT k), sum(x), avg(v)::integer, min(k), max(v) FROM s [RANGE 3]";

static void aggregates_over_a_range(void **state)
{
    sweep(*state,
          (Workload){.script = AGGREGATES, .ending = "7,1,2,6,50,a key of some length,60\n"});
}

static void jsonb_and_arrays(void **state)
{
    const char *script =
        "SELECT jsonb_set(note, '{sun}', to_jsonb(string_to_array(shop, 't'))) ->> 'sun',"
        " (('{1,2}'::int[] || sold)::text[] @> '{3}')::text || note, '{\"[1]\",2}'::jsonb[] AS a"
        " FROM 'sales.jsonl' WHERE note ? 'rain'";
    sweep(*state, (Workload){.script = script, .ending = "[true]}\",\"{[1],2}\"\n"});
}

static void a_file_parsed_by_workers(void **state)
{
    sweep(*state, (Workload){"threads", "2", AGGREGATES, .ending = "a key of some length,60\n"});
}

static void a_subquery_on_its_own_clock(void **state)
{
    const char *script = STREAM_S " LATENESS 1 FROM 's.csv'; CREATE STREAM live (i INTERVAL);"
                                  "SELECT RSTREAM(n) FROM s [NOW], (SELECT count(*) AS n FROM "
                                  "(SELECT DISTINCT i FROM live [RANGE 1 DAY]));"
                                  "INSERT INTO live VALUES ('1 day'), ('24 hours'), ('1 month')";
    sweep(*state, (Workload){.script = script, .ending = "7,2\n"});
}

static const char JOIN[] =
    STREAM_S " SLACK 1 PER (k) FROM 's.csv';"
             "CREATE TABLE r (_time BIGINT, k TEXT PRIMARY KEY, name TEXT) FROM 'r.jsonl';"
             "SELECT ISTREAM(upper(name) || '!', a.v / (a.v - 20))"
             " FROM s [PARTITION BY k ROWS 1 RANGE 5] a JOIN r USING (k)"
             " JOIN s [NOW] b ON a.v <= b.v AND b.k LIKE 'b%'";

static void joins_with_a_changelog(void **state)
{
    sweep(*state, (Workload){.script = JOIN, .ending = "6,THE SECOND NAME!,2\n"});
}

static void joins_that_are_saved_and_loaded(void **state)
{
    sweep(*state, (Workload){"reload_state", "true", JOIN, .ending = "6,THE SECOND NAME!,2\n"});
}

static const char NESTED[] = STREAM_S
    "; CREATE VIEW gone AS DSTREAM(SELECT DISTINCT k FROM s [ROWS 2 SLIDE 2]);"
    "SUBSCRIBE WITH kept AS (SELECT k FROM s EXCEPT ALL SELECT k FROM gone [ROWS 1]),"
    " seen AS (SELECT k FROM kept INTERSECT SELECT k FROM s UNION SELECT k FROM gone)"
    " SELECT RSTREAM(count(*), max(k)) FROM (ISTREAM(SELECT * FROM seen)) [RANGE 8 SLIDE 2];"
    "INSERT INTO s (t, k) VALUES (1, 'a key of some length'), (2, 'b'), (3, 'c');"
    "HEARTBEAT s AT 3; INSERT INTO s (t, k) VALUES (5, 'c')";

static void set_operations_and_nested_streams(void **state)
{
    sweep(*state, (Workload){.script = NESTED, .ending = "6,3,c\n"});
}

static void nested_streams_without_rewrites(void **state)
{
    sweep(*state, (Workload){"disabled_rules", "all", NESTED, .ending = "6,3,c\n"});
}

static void nested_streams_that_are_saved_and_loaded(void **state)
{
    sweep(*state, (Workload){"reload_state", "true", NESTED, .ending = "6,3,c\n"});
}

static void aggregates_that_are_saved_and_loaded(void **state)
{
    const char *script = STREAM_S
        " LATENESS 1 FROM 's.csv'; SELECT ISTREAM(stddev(x) > 0, corr(x, v) > 0, median(v),"
        " mode() WITHIN GROUP (ORDER BY k), approx_count_distinct(v), last(k),"
        " jsonb_object_agg(k, x) IS NULL, array_agg(k) IS NULL, string_agg(DISTINCT k, '+'))"
        " FROM s [RANGE 5]";
    sweep(*state, (Workload){"reload_state", "true", script, .ending = "a key of some length+b\n"});
}

static void a_schema_and_a_time_inferred_from_csv(void **state)
{
    const char *script = "SELECT ISTREAM(avg(celsius)) FROM 'room.csv' [RANGE 1 MINUTE]";
    sweep(*state, (Workload){.script = script, .ending = "2024-03-01 10:00:30,21.25\n"});
}

static void a_final_answer_inferred_from_json_lines(void **state)
{
    const char *script = "SELECT shop, sum(sold) FROM 'sales.jsonl' GROUP BY shop ORDER BY 2";
    sweep(*state, (Workload){"emit", "auto", script, .ending = "uptown,3\nby the old harbour,6\n"});
}

static void a_pattern_of_files_in_wrappings(void **state)
{
    const char *script = "SELECT _file, day, café FROM 'part-?'";
    sweep(*state, (Workload){.script = script, .ending = "part-2,2024-02-02,\n"});
}

static void lines_under_a_regex(void **state)
{
    const char *script = "CREATE STREAM s (day DATE) FROM 'part-1' WITH (regex = '^([0-9/]+)|');"
                         "SELECT * FROM s WHERE day IS NOT NULL";
    sweep(*state, (Workload){"with", "date_order=dmy", script, .ending = "2024-02-03\n"});
}

static bool read_what_is_there(Harness *harness)
{
    for (int i = 0; i < 3; i++) {
        if (weir_poll(harness->engine, 0) == WEIR_ERROR) {
            return false;
        }
    }
    return weir_finish(harness->engine) != WEIR_ERROR;
}

static void a_followed_file(void **state)
{
    const char *script = "SELECT celsius FROM 'room.*'";
    sweep(*state, (Workload){"follow", "true", script, read_what_is_there, "22.5\n20\n"});
}

static void a_table_on_system_time(void **state)
{
    const char *script =
        STREAM_S "; CREATE TABLE r (k TEXT PRIMARY KEY, price DECIMAL(6, 2));"
                 "INSERT INTO r VALUES ('a key of some length', 1.5), ('b', 2);"
                 "SUBSCRIBE SELECT v * price FROM s [ROWS 1] JOIN r USING (k);"
                 "INSERT INTO s VALUES (1, 'c', 2, 0); INSERT INTO r SELECT 'c', 4;"
                 "HEARTBEAT s AT 1; SELECT k FROM r WHERE price IN (1.5, 2) ORDER BY k DESC";
    sweep(*state, (Workload){.script = script, .ending = "1,1,8.00\nb\na key of some length\n"});
}

static void patterns_zones_and_templates(void **state)
{
    const char *script =
        "CREATE TABLE p (pattern TEXT, zone TEXT, template TEXT);"
        "INSERT INTO p VALUES ('(a|ab)', 'Japan', 'FMHH24');"
        "SELECT regexp_match('abc', pattern), regexp_replace(zone, '[a-n]+?', '-', 'g'),"
        " substring(zone SIMILAR 'J#\"%#\"n' ESCAPE '#'), format('%5L', pattern),"
        " to_char(timezone(zone, to_timestamp('3', template)), template),"
        " to_number(to_char(length(zone), '9.9'), '9.9') FROM p";
    sweep(*state, (Workload){.script = script, .ending = "{ab},J-p--,apa,'(a|ab)',12,5\n"});
}

static void a_plan_as_text(void **state)
{
    const char *script = STREAM_S "; EXPLAIN SELECT a.k, max(b.v) FROM s [RANGE 4 SLIDE 2] a"
                                  " JOIN s b USING (k) WHERE a.v > 1 GROUP BY a.k";
    sweep(*state, (Workload){.script = script, .ending = "\n"});
}

static weir_status fetch(Harness *harness, weir_statement *statement)
{
    weir_rows *rows = NULL;
    weir_status status = weir_step(statement, &rows);
    while (status == WEIR_ROWS) {
        recording_add_rows(&harness->output, rows);
        status = weir_step(statement, &rows);
    }
    return status;
}

static bool append_row(weir *engine, const char *text)
{
    weir_appender *appender = NULL;
    return weir_appender_open(engine, "s", &appender) == WEIR_OK &&
           weir_append_int64(appender, 1) == WEIR_OK &&
           weir_append_text(appender, text, strlen(text)) == WEIR_OK &&
           weir_append_null(appender) == WEIR_OK && weir_append_double(appender, 0.5) == WEIR_OK &&
           weir_appender_commit(appender) == WEIR_OK;
}

static bool subscribe_and_append(Harness *harness)
{
    const char *sql = "SUBSCRIBE SELECT k || $1, x FROM s [RANGE 2]";
    weir_statement *statement = NULL;
    return weir_prepare(harness->engine, sql, &statement) == WEIR_OK &&
           weir_bind_text(statement, 1, ", and some more", 15) == WEIR_OK &&
           fetch(harness, statement) == WEIR_WAIT &&
           append_row(harness->engine, "a key of some length") &&
           weir_heartbeat(harness->engine, "s", 3) == WEIR_OK &&
           fetch(harness, statement) == WEIR_WAIT;
}

static void a_prepared_statement_and_an_appender(void **state)
{
    sweep(*state, (Workload){.script = STREAM_S,
                             .drive = subscribe_and_append,
                             .ending = "3,-1,\"a key of some length, and some more\",0.5\n"});
}

static bool start_watch(weir *engine, const char *sql, weir_statement **statement)
{
    size_t offset = 0;
    weir_rows *rows;
    return weir_session_prepare(weir_own_session(engine), sql, strlen(sql), &offset, statement) ==
               WEIR_OK &&
           weir_watch(*statement, &(weir_watching){.most_rows = 3, .most_values = 99}) == WEIR_OK &&
           weir_step(*statement, &rows) != WEIR_ERROR;
}

static bool show_frame(Harness *harness, weir_statement *statement)
{
    weir_rows *rows;
    weir_frame frame;
    return weir_step(statement, &rows) != WEIR_ERROR &&
           weir_take_frame(statement, &frame) == WEIR_OK &&
           recording_add_rows(&harness->output, frame.rows);
}

static bool watch_both_kinds(Harness *harness)
{
    weir *engine = harness->engine;
    weir_statement *relation = NULL;
    weir_statement *stream = NULL;
    const char *rows = "INSERT INTO s SELECT t, 'a key of some length', t, 0"
                       " FROM generate_series(1, 6) t";
    return start_watch(engine, "SELECT k, v FROM s [RANGE 4] ORDER BY t DESC", &relation) &&
           start_watch(engine, "SELECT k FROM s", &stream) &&
           weir_execute(engine, rows, NULL) == WEIR_OK && show_frame(harness, relation) &&
           show_frame(harness, stream);
}

static void watches_and_their_frames(void **state)
{
    sweep(*state,
          (Workload){.script = STREAM_S,
                     .drive = watch_both_kinds,
                     .ending = "length,4\n1,a key of some length\n6,a key of some length\n"});
}

static void parts_that_are_shared_kept_and_narrowed(void **state)
{
    const char *script =
        "CREATE STREAM s (t BIGINT, k INT) TIME BY t;"
        "CREATE MATERIALIZED VIEW a AS SELECT k, count(*) FROM s [RANGE 3] GROUP BY k;"
        "CREATE MATERIALIZED VIEW b AS SELECT count(*) FROM s [RANGE 3];"
        "CREATE MATERIALIZED VIEW c AS SELECT sum(k) FROM s [ROWS 2];"
        "INSERT INTO s VALUES (1, 1), (2, 2); DROP MATERIALIZED VIEW a;"
        "CREATE OR REPLACE MATERIALIZED VIEW c AS SELECT max(k) FROM s [ROWS 2];"
        "INSERT INTO s VALUES (3, 9); INSERT INTO s VALUES (7, 4); INSERT INTO s VALUES (8, 5);"
        "SELECT * FROM b, c";
    sweep(*state, (Workload){"sharing", "always", script, .ending = "2,5\n"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(aggregates_over_a_range),
        HARNESS_TEST(jsonb_and_arrays),
        HARNESS_TEST(a_file_parsed_by_workers),
        HARNESS_TEST(a_subquery_on_its_own_clock),
        HARNESS_TEST(joins_with_a_changelog),
        HARNESS_TEST(joins_that_are_saved_and_loaded),
        HARNESS_TEST(set_operations_and_nested_streams),
        HARNESS_TEST(nested_streams_without_rewrites),
        HARNESS_TEST(nested_streams_that_are_saved_and_loaded),
        HARNESS_TEST(aggregates_that_are_saved_and_loaded),
        HARNESS_TEST(a_schema_and_a_time_inferred_from_csv),
        HARNESS_TEST(a_pattern_of_files_in_wrappings),
        HARNESS_TEST(lines_under_a_regex),
        HARNESS_TEST(a_followed_file),
        HARNESS_TEST(a_final_answer_inferred_from_json_lines),
        HARNESS_TEST(a_table_on_system_time),
        HARNESS_TEST(patterns_zones_and_templates),
        HARNESS_TEST(a_plan_as_text),
        HARNESS_TEST(parts_that_are_shared_kept_and_narrowed),
        HARNESS_TEST(a_prepared_statement_and_an_appender),
        HARNESS_TEST(watches_and_their_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
