/* Bad arrays and JSONB give PostgreSQL's SQLSTATE, and what Weir lacks gives its own. */
#include <stdio.h>
#include <string.h>

#include "support/harness.h"

static const struct {
    const char *expression;
    const char *sqlstate;
} MISTAKES[] = {
    {"'{1,}'::int[]", "22P02"},
    {"'{,1}'::int[]", "22P02"},
    {"'{1'::int[]", "22P02"},
    {"'1}'::int[]", "22P02"},
    {"'{1} x'::int[]", "22P02"},
    {"'{\"a\"b}'::text[]", "22P02"},
    {"'{a\"b\"}'::text[]", "22P02"},
    {"'{\"a\" \"b\"}'::text[]", "22P02"},
    {"'{a,{b}}'::text[]", "22P02"},
    {"'{\"a}'::text[]", "22P02"},
    {"'{a\\'::text[]", "22P02"},
    {"''::text[]", "22P02"},
    {"'{x}'::int[]", "22P02"},
    {"'{99999999999}'::int[]", "22003"},
    {"'{1 2}'::int[]", "22P02"},
    {"'{2020-13-01}'::date[]", "22008"},
    {"'{\"{a\"}'::jsonb[]", "22P02"},
    {"'{1,x}'::text[]::int[]", "22P02"},
    {"'{1,70000}'::int[]::smallint[]", "22003"},
    {"'{1}'::int[]::date[]", "42846"},
    {"'{1}'::int[]::int", "42846"},
    {"1::int[]", "42846"},
    {"'{1}'::int[]::jsonb", "42846"},
    {"'{1}'::int[] = 1", "42883"},
    {"'{1}'::int[] = '{1}'::text[]", "42883"},
    {"'{a}'::text[] || 'b'", "22P02"},
    {"'x'::text || '{1}'::int[]", "42883"},
    {"array_position('{a}'::text[], 'a', NULL)", "22004"},
    {"trim_array('{1,2,3}'::int[], 4)", "2202E"},
    {"trim_array('{1,2,3}'::int[], -1)", "2202E"},
    {"''::jsonb", "22P02"},
    {"'01'::jsonb", "22P02"},
    {"'1.'::jsonb", "22P02"},
    {"'.5'::jsonb", "22P02"},
    {"'+1'::jsonb", "22P02"},
    {"'[1,]'::jsonb", "22P02"},
    {"'{\"a\":1,}'::jsonb", "22P02"},
    {"'{a:1}'::jsonb", "22P02"},
    {"'tru'::jsonb", "22P02"},
    {"'truex'::jsonb", "22P02"},
    {"'NaN'::jsonb", "22P02"},
    {"'1 2'::jsonb", "22P02"},
    {"'\"\\u0000\"'::jsonb", "22P05"},
    {"'\"\\ud83d\"'::jsonb", "22P02"},
    {"'\"\\ude00\"'::jsonb", "22P02"},
    {"'\"\\x\"'::jsonb", "22P02"},
    {"'\"\\u12\"'::jsonb", "22P02"},
    {"'1e131072'::jsonb", "22003"},
    {"'1e-16384'::jsonb", "22003"},
    {"'1e99999999999999999999'::jsonb", "22003"},
    {"'1e10'::jsonb::int", "22003"},
    {"'1e50'::jsonb::bigint", "22003"},
    {"'1e400'::jsonb::float8", "22003"},
    {"'\"1\"'::jsonb::int", "22023"},
    {"'null'::jsonb::int", "22023"},
    {"'1'::jsonb::boolean", "22023"},
    {"'1'::jsonb::date", "42846"},
    {"1::jsonb", "42846"},
    {"'[5]'::jsonb #> '{0}'::int[]", "42883"},
    {"'{\"a\":1}'::jsonb - 0", "22023"},
    {"'1'::jsonb - 'a'", "22023"},
    {"'{\"a\":[1,2]}'::jsonb #- '{a,x}'", "22P02"},
    {"'{\"a\":1}'::jsonb #- '{a,NULL}'", "22004"},
    {"'1'::jsonb #- '{}'", "22023"},
    {"jsonb_set('[1]', '{NULL}', '3')", "22004"},
    {"jsonb_set('[1]', '{99999999999}', '3')", "22P02"},
    {"jsonb_set('1', '{a}', '3')", "22023"},
    {"jsonb_insert('{\"a\":1}', '{a}', '9')", "22023"},
    {"jsonb_array_length('{}')", "22023"},
    {"jsonb_array_length('1')", "22023"},
    {"jsonb_build_object('a')", "22023"},
    {"jsonb_build_object(NULL, 1)", "22023"},
    {"jsonb_build_object('{1}'::int[], 1)", "22023"},
    {"'{{1},{2}}'::int[]", "0A000"},
    {"'[0:1]={1,2}'::int[]", "0A000"},
    {"jsonb_build_array((repeat('[', 512) || repeat(']', 512))::jsonb)", "54001"},
    {"jsonb_set('[1]', '{0}', (repeat('[', 512) || repeat(']', 512))::jsonb)", "54001"},
};

static void each_mistake_has_its_sqlstate(void **state)
{
    Harness *harness = *state;
    for (size_t i = 0; i < sizeof MISTAKES / sizeof *MISTAKES; i++) {
        char sql[200];
        snprintf(sql, sizeof sql, "SELECT %s AS x", MISTAKES[i].expression);
        bool has_failed = weir_execute(harness->engine, sql, NULL) == WEIR_ERROR;
        const char *sqlstate = has_failed ? weir_last_error(harness->engine)->sqlstate : "no error";
        if (strcmp(sqlstate, MISTAKES[i].sqlstate) != 0) {
            fail_msg("%s gave %s", sql, sqlstate);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {HARNESS_TEST(each_mistake_has_its_sqlstate)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
