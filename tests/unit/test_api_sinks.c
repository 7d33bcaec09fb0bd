/* weir.h: what sinks send to the handler and to files. */
#include "support/sending.h"
#include "support/sweep.h"

static void sends_to_the_handler(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, "CREATE STREAM s (v INTEGER);"
                             "CREATE SINK k TO stdout AS SELECT v FROM s;"
                             "INSERT INTO s VALUES (1)");
    harness_assert_output(harness, "1\n");
    assert_true(weir_result_is_continuous(harness->output.result));
    harness_execute(harness, "DROP SINK k");
    assert_int_equal(harness->output.closed_count, 1);

    harness_execute(harness, "CREATE SINK k TO stdout AS SELECT v FROM s");
    harness_close(harness);
    assert_int_equal(harness->output.closed_count, 1);
}

static void prepares_a_sink_only_to_a_file(void **state)
{
    Harness *harness = *state;
    weir *engine = harness->engine;
    weir_statement *statement;
    harness_execute(harness, "CREATE STREAM s (v INTEGER)");
    harness_assert_error(
        harness, weir_prepare(engine, "CREATE SINK k TO stdout AS SELECT v FROM s", &statement),
        "0A000");
    harness_assert_error(harness,
                         weir_prepare(engine,
                                      "CREATE RULE r IF SELECT v FROM s [ROWS 1] PER (v) "
                                      "THEN SEND TO 'a.csv' ON CLEAR SEND TO '-'",
                                      &statement),
                         "0A000");

    assert_int_equal(
        weir_prepare(engine, "CREATE SINK k TO 'a.csv' AS SELECT v FROM s", &statement), WEIR_OK);
    assert_int_equal(weir_step(statement, &(weir_rows *){NULL}), WEIR_DONE);
    weir_finalize(statement);
    harness_execute(harness, "INSERT INTO s VALUES (1)");
    assert_string_equal(sending_read(harness, "a.csv"), "v\n1\n");
}

static void survives_running_out_of_memory(void **state)
{
    sweep(*state, (Workload){.script = "CREATE STREAM s (v INTEGER);"
                                       "CREATE SINK a TO 'a.csv' AS SELECT v FROM s;"
                                       "CREATE SINK b TO 'b.csv' WITH (partition_by = v) AS "
                                       "SELECT v FROM s;"
                                       "CREATE SINK c TO stdout AS SELECT v FROM s;"
                                       "INSERT INTO s VALUES (1), (2)",
                             .ending = "1\n2\n"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SENDING_TEST(sends_to_the_handler),
        SENDING_TEST(prepares_a_sink_only_to_a_file),
        SENDING_TEST(survives_running_out_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
