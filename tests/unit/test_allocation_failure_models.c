/* Modes, as-of joins, loops and rules, with each allocation failing in turn. */
#include "support/sweep.h"

#define INPUTS                                                                                     \
    "CREATE STREAM s (t BIGINT, k TEXT, v INTEGER) TIME BY t RETAIN 5 ROWS;"                       \
    "CREATE TABLE r (k TEXT PRIMARY KEY, rate INTEGER, price INTEGER, name TEXT);"                 \
    "INSERT INTO r VALUES ('a', 2, 10, 'a name too long to be inlined');"

static void modes_by_column(void **state)
{
    const char *script =
        INPUTS "CREATE MATERIALIZED VIEW m AS SELECT sum(v * rate * price), max(name)"
               " FROM (STREAM(SELECT k, 1 AS v FROM r) CONTINUE s) [ROWS 9]"
               " JOIN r((rate) RETROACTIVE, (price) ACTUAL) USING (k);"
               "INSERT INTO s VALUES (1, 'a', 2); UPDATE r SET rate = 3, price = 100, name = 'b';"
               "INSERT INTO s VALUES (2, 'a', 4); HEARTBEAT s AT 2; SELECT * FROM m";
    sweep(*state, (Workload){.script = script, .ending = "1290,a name too long to be inlined\n"});
}

static void restarts(void **state)
{
    const char *script = INPUTS
        "CREATE MATERIALIZED VIEW m AS SELECT sum(v * rate) FROM s JOIN r(ORIGINAL RESTART) USING "
        "(k);"
        "INSERT INTO s VALUES (1, 'a', 2), (2, 'x', 0); UPDATE r SET rate = 3;"
        "INSERT INTO s VALUES (3, 'a', 4); SELECT * FROM m;"
        "ALTER MATERIALIZED VIEW m RESTART; INSERT INTO s VALUES (4, 'a', 5); SELECT * FROM m";
    sweep(*state, (Workload){.script = script, .ending = "12\n33\n"});
}

static void asof_joins_and_events(void **state)
{
    const char *script =
        INPUTS "CREATE STREAM e (t BIGINT, k TEXT, ends BIGINT) TIME BY t INTERVAL EVENTS PER (k) "
               "UNTIL ends;"
               "SUBSCRIBE SELECT a.v, b.v FROM s a ASOF JOIN s b ON a.k = b.k AND a.t > b.t"
               " JOIN e ON e.k = a.k;"
               "INSERT INTO e VALUES (0, 'a', 3), (9, 'a', NULL);"
               "INSERT INTO s VALUES (1, 'a', 1), (2, 'a', 2), (3, 'a', 3);"
               "SELECT x.rate FROM r x ASOF JOIN r y ON x.price >= y.rate";
    sweep(*state, (Workload){.script = script, .ending = "2,2,1\n2\n"});
}

static void loops_and_ever(void **state)
{
    const char *script =
        INPUTS "SUBSCRIBE EVER(SELECT sum(a.v), count(b.k) FROM s a, s b"
               " FOR (i = 1; i < 4; i++) { WindowIs(a, i - 1, i); WindowIs(b, 4 - i, 4 - i); });"
               "INSERT INTO s VALUES (1, 'a', 1), (2, 'a', 2), (3, 'a', 4); HEARTBEAT s AT 5";
    sweep(*state, (Workload){.script = script, .ending = "3,1,1\n3,3,2\n3,6,2\n"});
}

static void rules_that_are_replaced_and_dropped(void **state)
{
    const char *script = INPUTS
        "CREATE STREAM o (_time BIGINT, k TEXT) RETAIN 10;"
        "CREATE RULE a IF SELECT k FROM s [ROWS 2] PER (k) AFTER 1"
        " THEN INSERT INTO o ON CLEAR SEND TO 'cleared.csv';"
        "INSERT INTO s VALUES (1, 'a', 1), (3, 'b', 2);"
        "CREATE OR REPLACE RULE a IF SELECT k FROM s [ROWS 1] PER (k) AFTER 1 THEN INSERT INTO o;"
        "HEARTBEAT s AT 5; SELECT k FROM o; DROP RULE a";
    sweep(*state, (Workload){.script = script, .ending = "a\nb\n"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(modes_by_column),
        HARNESS_TEST(restarts),
        HARNESS_TEST(asof_joins_and_events),
        HARNESS_TEST(loops_and_ever),
        HARNESS_TEST(rules_that_are_replaced_and_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
