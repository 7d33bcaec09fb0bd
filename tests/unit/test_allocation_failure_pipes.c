/* Pipes, DEMUX and samples, with each allocation failing in turn. */
#include "support/sweep.h"

#define TABLE_R                                                                                    \
    "CREATE TABLE r (id INTEGER PRIMARY KEY, k TEXT, v INTEGER);"                                  \
    "INSERT INTO r VALUES (1, 'a', 10), (2, 'b', 20), (3, 'b', 30);"

static void steps_that_change_columns(void **state)
{
    const char *script =
        TABLE_R "FROM r TABLESAMPLE BERNOULLI (100) |> EXTEND v + 1 AS w |> SET v = -v |> DROP id"
                " |> RENAME w AS u |> AS x |> JOIN r USING (k) |> DISTINCT"
                " |> WHERE rank() OVER (ORDER BY u) < 3 |> ORDER BY x.v |> SELECT u |> LIMIT 2";
    sweep(*state, (Workload){.script = script, .ending = "21\n21\n"});
}

static void steps_inside_demux(void **state)
{
    const char *script =
        TABLE_R "FROM r |> DEMUX BY k |> SELECT v |> UNION ALL (SELECT 1), (SELECT v, k FROM r)"
                " |> ORDER BY v DESC |> LIMIT 3 |> AGGREGATE sum(v) AS total DESC |> MUX"
                " |> ORDER BY k";
    sweep(*state, (Workload){.script = script, .ending = "a,21\nb,80\n"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HARNESS_TEST(steps_that_change_columns),
        HARNESS_TEST(steps_inside_demux),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
