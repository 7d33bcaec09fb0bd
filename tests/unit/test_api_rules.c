/* weir.h: rules on a system clock that moves only when the test moves it. */
#include "support/harness.h"

#define HOSTS                                                                                      \
    "CREATE TABLE load (host TEXT PRIMARY KEY, cpu INTEGER);"                                      \
    "CREATE STREAM pages (host TEXT, cpu INTEGER);"                                                \
    "CREATE MATERIALIZED VIEW paged AS SELECT * FROM pages;"                                       \
    "CREATE RULE hot IF SELECT * FROM load WHERE cpu > 90 PER (host) AFTER 1 MINUTE"               \
    " THEN INSERT INTO pages ON CLEAR INSERT INTO pages;"

static const int64_t SECOND_NS = 1000000000;

static void assert_paged_after(Harness *harness, int64_t seconds, const char *csv)
{
    harness->now_ns += seconds * SECOND_NS;
    harness_settle(harness);
    harness_execute(harness, "SELECT * FROM paged");
    harness_assert_output(harness, csv);
}

static void an_alert_fires_from_time_alone(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, HOSTS "INSERT INTO load VALUES ('a', 95)");
    assert_paged_after(harness, 59, "");
    harness_execute(harness, "UPDATE load SET cpu = 99");
    assert_paged_after(harness, 2, "a,99\n");
    harness_execute(harness, "UPDATE load SET cpu = 97");
    assert_paged_after(harness, 600, "a,99\n");
    harness_execute(harness, "UPDATE load SET cpu = 10");
    assert_paged_after(harness, 0, "a,99\na,97\n");
}

static void a_key_that_comes_back_waits_anew(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, HOSTS "INSERT INTO load VALUES ('a', 95)");
    assert_paged_after(harness, 50, "");
    harness_execute(harness, "UPDATE load SET cpu = 10; UPDATE load SET cpu = 96");
    assert_paged_after(harness, 50, "");
    assert_paged_after(harness, 11, "a,96\n");
}

static void a_rule_sees_no_half_of_a_transaction(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, HOSTS "INSERT INTO load VALUES ('a', 95)");
    assert_paged_after(harness, 50, "");
    harness_execute(harness, "BEGIN; DELETE FROM load; INSERT INTO load VALUES ('a', 96); COMMIT");
    assert_paged_after(harness, 11, "a,96\n");
}

static void a_replaced_rule_keeps_its_waiting_alerts(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, HOSTS "INSERT INTO load VALUES ('a', 95), ('b', 85)");
    assert_paged_after(harness, 50, "");
    harness_execute(harness, "CREATE OR REPLACE RULE hot IF SELECT * FROM load WHERE cpu > 80"
                             " PER (host) AFTER 1 MINUTE THEN INSERT INTO pages");
    assert_paged_after(harness, 11, "a,95\n");
    assert_paged_after(harness, 50, "a,95\nb,85\n");
}

static void a_refused_replacement_leaves_the_old_rule(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, HOSTS "INSERT INTO load VALUES ('a', 95)");
    assert_int_not_equal(weir_execute(harness->engine,
                                      "CREATE OR REPLACE RULE hot IF SELECT * FROM load"
                                      " THEN SEND TO 'pages.csv' WITH (format = 'none')",
                                      NULL),
                         WEIR_OK);
    assert_paged_after(harness, 61, "a,95\n");
}

static void a_dropped_rule_never_fires(void **state)
{
    Harness *harness = *state;
    harness_execute(harness, HOSTS "INSERT INTO load VALUES ('a', 95); DROP RULE hot");
    assert_paged_after(harness, 600, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(an_alert_fires_from_time_alone),
        HARNESS_TEST(a_key_that_comes_back_waits_anew),
        HARNESS_TEST(a_rule_sees_no_half_of_a_transaction),
        HARNESS_TEST(a_replaced_rule_keeps_its_waiting_alerts),
        HARNESS_TEST(a_refused_replacement_leaves_the_old_rule),
        HARNESS_TEST(a_dropped_rule_never_fires),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
