/* Whole jobs on the host of support/cluster.h: what is refused, fed rows, and failing memory. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "support/cluster.h"
#include "support/sweep.h"

#define FED_S "CREATE STREAM s (t BIGINT, k TEXT, v INTEGER) TIME BY t;"
#define FED_R "CREATE TABLE r (_time BIGINT, k TEXT PRIMARY KEY, name TEXT);"

enum {
    SEED_COUNT = 12,
    CRASH_COUNT = 3,
};

typedef struct Refusal {
    const char *sql; /* after FED_S */
    const char *partitioned;
    const char *cause;
} Refusal;

static const Refusal REFUSALS[] = {
    {"SELECT v FROM s [ROWS 2]", "s", "depends on the order in which the rows of \"s\" arrive"},
    {"SELECT _seq FROM s", "s", "depends on the order"},
    {"SELECT lag(v) OVER (PARTITION BY k ORDER BY t) FROM s", "s", "depends on the order"},
    {FED_R "SELECT * FROM r", "r", "must come in one order"},
    {"SELECT random() FROM s", "", "volatile function"},
    {"CREATE STREAM a (v INTEGER); SELECT * FROM a", "a", "take their times from their arrival"},
    {"CREATE STREAM a (t BIGINT) TIME BY t; SELECT * FROM a", "", "neither from finite files"},
    {"CREATE STREAM a (t BIGINT) TIME BY t FROM '-'; SELECT * FROM a", "", "reads only files"},
    {"CREATE TABLE u (x FLOAT); INSERT INTO u VALUES (random())", "", "volatile function"},
    {"CREATE TABLE u (x FLOAT); UPDATE u SET x = 1 WHERE random() < x", "", "volatile function"},
    {"CREATE TABLE u (k INT, x FLOAT DEFAULT random()); INSERT INTO u VALUES (1)", "",
     "volatile function"},
    {"CREATE STREAM a (t TIMESTAMP) TIME BY t; CREATE MATERIALIZED VIEW m AS SELECT * FROM a;"
     "SELECT RSTREAM(count(*)) FROM m",
     "a", "at the instants of \"m\""},
    {"CREATE MATERIALIZED VIEW m AS SELECT v FROM s [RANGE 9 SLIDE 3];"
     "SELECT * FROM m REFRESH EVERY 2",
     "", "\"m\" end at another instant"},
    {"SELECT 1", "", "must read a stream or a table"},
    {"SELECT * FROM weir_incidents", "", "cannot read weir_incidents"},
    {"", "", "must have a query or a sink"},
    {"INSERT INTO s VALUES (1, 'a', 1); SELECT * FROM s", "", "INSERT for this input"},
    {"CREATE TABLE u (v INTEGER); SELECT * FROM s; INSERT INTO u VALUES (1)", "", "after a query"},
    {"CREATE VIEW w AS SELECT * FROM s; DROP VIEW w", "", "cannot have DROP VIEW"},
    {FED_R "SELECT name FROM s JOIN r(ORIGINAL) USING (k)", "s", "ORIGINAL table \"r\""},
};

static void what_a_host_cannot_repeat_is_refused_with_its_cause_and_a_cure(void **state)
{
    Harness *harness = *state;
    for (size_t i = 0; i < sizeof REFUSALS / sizeof *REFUSALS; i++) {
        const Refusal *refusal = &REFUSALS[i];
        char sql[TRANSCRIPT_BYTES];
        snprintf(sql, sizeof sql, FED_S "%s", refusal->sql);
        harness_close(harness);
        assert_true(harness_open(harness));
        harness_set(harness, "fed_inputs", strstr(sql, FED_R) != NULL ? "s, r" : "s");
        harness_set(harness, "partitioned_inputs", refusal->partitioned);
        const weir_job *job;
        weir_status status = weir_plan_job(harness->engine, sql, &job);
        const weir_error *error = weir_last_error(harness->engine);
        if (status != WEIR_ERROR || strstr(error->message, refusal->cause) == NULL) {
            fail_msg("%s\n%s", sql, status == WEIR_ERROR ? error->report : "is accepted");
        }
        assert_string_equal(error->sqlstate, "0A000");
        assert_string_not_equal(error->hint, "");
    }
}

static void a_setting_that_names_no_input_is_an_error(void **state)
{
    Harness *harness = *state;
    const weir_job *job;
    harness_set(harness, "fed_inputs", "s");
    harness_set(harness, "small_tables", "prices");
    harness_assert_error(harness, weir_plan_job(harness->engine, FED_S "SELECT * FROM s", &job),
                         "42P01");
}

/* Whatever the interleaving, the crashes and the numbers of tasks. */
static void assert_job(ClusterPlan plan, const char *output, const char *incident)
{
    plan.crash_count = CRASH_COUNT;
    for (plan.seed = 1; plan.seed <= SEED_COUNT; plan.seed++) {
        ClusterOutcome outcome;
        cluster_run(&plan, &outcome);
        assert_string_equal(buffer_text(&outcome.error), "");
        assert_string_equal(buffer_text(&outcome.output), output);
        const char *incidents = buffer_text(&outcome.incidents);
        if (incident == NULL ? *incidents != '\0' : strstr(incidents, incident) == NULL) {
            fail_msg("the incidents are:\n%s", incidents);
        }
        cluster_outcome_release(&outcome);
    }
}

static const Setting FED_IN_ORDER[] = {
    {"fed_inputs", "s, r"}, {"ordered_output", "true"}, {"emit", "changes"}};

static ClusterPlan fed_job(const char *sql, const FedInput *inputs)
{
    return (ClusterPlan){sql, FED_IN_ORDER, 3, inputs, .input_count = 2};
}

static void a_fed_table_replaces_and_removes_by_its_key(void **state)
{
    (void)state;
    FedInput inputs[] = {{"s", "0\t0\t+\t1\ta\t10\n"},
                         {"r", "0\t0\t+\t1\ta\tfirst\n"
                               "0\t1\t+\t2\ta\tsecond\n"
                               "0\t2\t-\t3\ta\t\\N\n"}};
    assert_job(fed_job(FED_S FED_R "SELECT v, name FROM s [RANGE 9] JOIN r USING (k)", inputs),
               "_time,_diff,v,name\n1,1,10,first\n2,-1,10,first\n2,1,10,second\n3,-1,10,second\n",
               NULL);
}

static void a_row_behind_the_hosts_watermark_is_late(void **state)
{
    (void)state;
    FedInput inputs[] = {{"s", "0\t2\t+\t7\ta\t1\n"
                               "0\t5\t+\t3\ta\t2\n"
                               "0\t5\t+\t5\ta\t4\n"},
                         {"r", ""}};
    assert_job(fed_job(FED_S FED_R "SELECT v FROM s", inputs), "_time,v\n3,2\n7,1\n", "late");
}

static void a_fed_row_with_a_bad_value_costs_only_itself(void **state)
{
    (void)state;
    FedInput inputs[] = {{"s", "0\t0\t+\t1\ta\t1\n"
                               "0\t1\t+\t2\ta\tmany\n"
                               "0\t2\t+\t\\N\ta\t2\n"
                               "0\t2\t+\t3\ta\t3\n"},
                         {"r", ""}};
    assert_job(fed_job(FED_S FED_R "SELECT v FROM s", inputs), "_time,v\n1,1\n3,3\n", "many");
}

static void a_task_that_passes_its_memory_limit_fails(void **state)
{
    (void)state;
    Setting settings[] = {{"fed_inputs", "s"}, {"memory", "1MB"}};
    FedInput input = {"s", "0\t1\t+\t1\ta\t2000000\n"};
    ClusterPlan plan = {
        FED_S "SELECT max(repeat(k, v)) FROM s [RANGE 5]", settings, 2, &input, 1, .seed = 1};
    ClusterOutcome outcome;
    assert_false(cluster_run(&plan, &outcome));
    assert_string_equal(outcome.sqlstate, "53200");
    assert_non_null(strstr(buffer_text(&outcome.error), "memory limit"));
    cluster_outcome_release(&outcome);
}

/* False if the job ended before it came to that allocation. */
static bool run_with_failure(Harness *harness, const ClusterPlan *plan, const char *answer,
                             long number)
{
    harness->allocation_count = 0;
    harness->first_failing_allocation = number;
    harness->last_failing_allocation = number % 2 == 0 ? number : LONG_MAX;
    ClusterOutcome outcome;
    bool is_right = cluster_run(plan, &outcome) ? strcmp(buffer_text(&outcome.output), answer) == 0
                                                : strcmp(outcome.sqlstate, "53200") == 0 ||
                                                      strstr(buffer_text(&outcome.error),
                                                             "has not taken the result") != NULL;
    if (!is_right || harness->live_block_count != 0) {
        fail_msg("allocation %ld: %ld blocks leaked, and it gave\n%s%s", number,
                 (long)harness->live_block_count, buffer_text(&outcome.output),
                 buffer_text(&outcome.error));
    }
    cluster_outcome_release(&outcome);
    return harness->allocation_count >= number;
}

static void a_job_gives_its_answer_or_says_that_memory_ran_out(void **state)
{
    Harness *harness = *state;
    harness_write_file(harness, "r.csv", "_time,k,name\n0,a,a name of some length\n2,b,bee\n");
    harness_close(harness);
    weir_host host = harness_host(harness);
    Setting settings[] = {{"partitioned_inputs", "s"},
                          {"ordered_output", "true"},
                          {"emit", "changes"},
                          {"directory", harness->folder}};
    FedInput input = {"s", "0\t0\t+\t2\ta\t1\n1\t0\t+\t1\tb\t2\n0\t2\t+\t3\tb\tx\n"
                           "1\t3\t+\t4\ta\t4\n0\t5\t+\t6\tb\t8\n"};
    ClusterPlan plan = {FED_S "CREATE TABLE r (_time BIGINT, k TEXT, name TEXT) FROM 'r.csv';"
                              "SELECT sum(v), max(name) FROM s [RANGE 3] JOIN r USING (k)",
                        settings,
                        4,
                        &input,
                        1,
                        .seed = 5,
                        .task_count = 2,
                        .crash_count = 1,
                        .host = &host};
    const char *answer = "_time,_diff,sum,max\n0,1,,\n2,-1,,\n2,1,3,bee\n4,-1,3,bee\n"
                         "4,1,5,a name of some length\n5,-1,5,a name of some length\n"
                         "5,1,4,a name of some length\n6,-1,4,a name of some length\n6,1,12,bee\n";
    ClusterOutcome outcome;
    assert_true(cluster_run(&plan, &outcome));
    assert_string_equal(buffer_text(&outcome.output), answer);
    assert_true(outcome.loaded_bytes > 0);
    cluster_outcome_release(&outcome);

    long number = 1;
    while (run_with_failure(harness, &plan, answer, number)) {
        number += sweep_stride();
    }
    assert_true(number > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(what_a_host_cannot_repeat_is_refused_with_its_cause_and_a_cure),
        HARNESS_TEST(a_setting_that_names_no_input_is_an_error),
        cmocka_unit_test(a_fed_table_replaces_and_removes_by_its_key),
        cmocka_unit_test(a_row_behind_the_hosts_watermark_is_late),
        cmocka_unit_test(a_fed_row_with_a_bad_value_costs_only_itself),
        cmocka_unit_test(a_task_that_passes_its_memory_limit_fails),
        HARNESS_TEST(a_job_gives_its_answer_or_says_that_memory_ran_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
