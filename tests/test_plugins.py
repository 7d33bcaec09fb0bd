"""Plug-ins: the example, what is refused at CREATE, and aggregates in C against built-in ones."""

import random
import shutil
import subprocess

from command import ROOT, WEIR, CommandTest, variants_to_run

BUILD = WEIR.parent
CELSIUS = "CREATE FUNCTION celsius(float8) RETURNS float8 LANGUAGE C AS 'atmosphere.so', 'celsius';"
WIND = ("CREATE AGGREGATE prevailing_wind(int) RETURNS text"
        " LANGUAGE C AS 'atmosphere.so', 'prevailing_wind';")
FROST = ("CREATE FUNCTION warn_of_frost(text, float8) RETURNS void"
         " LANGUAGE C AS 'atmosphere.so', 'warn_of_frost';")


class PluginTest(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        shutil.copy(BUILD / "examples" / "plugin" / "atmosphere.so", self.folder)
        for library in (BUILD / "tests" / "plugins").glob("*.so"):
            shutil.copy(library, self.folder)


class Example(PluginTest):
    def test_a_library_is_found_from_the_folder_of_its_script(self) -> None:
        shutil.copytree(ROOT / "examples" / "plugin", self.folder / "it's ü", dirs_exist_ok=True)
        shutil.move(self.folder / "atmosphere.so", self.folder / "it's ü" / "atmosphere.so")
        output, _ = self.weir("run", "it's ü/atmosphere.sql")
        self.assertEqual(output, "_time,station,lowest,rise,wind\n4,ridge,1.0,0.0,N\n"
                                 "4,valley,5.5,1.5,E\n8,ridge,-1.0,3.5,W\n8,valley,7.0,4.0,E\n")

    def test_it_loads_into_a_program_that_links_either_library(self) -> None:
        for host in ("static_host", "shared_host"):
            done = subprocess.run([BUILD / "tests" / host, CELSIUS + "SELECT celsius(273.15)"],
                                  cwd=self.folder, capture_output=True, text=True)
            self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "0\n", ""))

    def test_the_suffix_and_the_symbol_may_be_left_out(self) -> None:
        output, _ = self.weir("run", "-c", "CREATE FUNCTION celsius(float8) RETURNS float8"
                                           " LANGUAGE C AS 'atmosphere'; SELECT celsius(273.15)")
        self.assertEqual(output, "celsius\n0\n")

    def test_a_bad_row_is_an_incident_and_the_others_go_on(self) -> None:
        self.write("s.csv", "t,kelvin,bearing\n1,273.15,90\n2,-1,999\n3,273.15,90\n")
        output, errors = self.weir("run", "-c", CELSIUS + WIND + """
            CREATE STREAM s (t bigint, kelvin float8, bearing int) TIME BY t FROM 's.csv';
            SELECT celsius(kelvin), prevailing_wind(bearing) OVER (ORDER BY t) FROM s""", status=3)
        self.assertEqual(output, "_time,celsius,prevailing_wind\n1,0,E\n2,,E\n3,0,E\n")
        self.assertIn("celsius: the temperature is below absolute zero", errors)
        self.assertIn("prevailing_wind: a bearing is from 0 to 360 degrees", errors)

    def test_a_rule_acts_once_for_each_row_and_goes_on_after_a_failure(self) -> None:
        self.write("s.csv", "t,c\n1,-1\n1,-1\n2,\n3,-2\n")
        _, errors = self.weir("run", "-c", FROST + """
            CREATE STREAM s (t bigint, c float8) TIME BY t FROM 's.csv';
            CREATE RULE r IF SELECT c FROM s [NOW] THEN CALL warn_of_frost('a', c)""", status=3)
        self.assertEqual([line for line in errors.splitlines() if line.startswith("frost")],
                         ["frost at a: -1.0 C", "frost at a: -1.0 C", "frost at a: -2.0 C"])
        self.assertIn("warn_of_frost: there is no temperature to warn of", errors)

    def test_a_rule_follows_a_replaced_action_and_goes_with_a_dropped_one(self) -> None:
        replacement = FROST.replace("CREATE", "CREATE OR REPLACE")
        _, errors = self.weir("run", "-c", f"""{FROST} CREATE STREAM s (c float8);
            CREATE RULE r IF SELECT c FROM s THEN CALL warn_of_frost('a', c);
            {replacement} {CELSIUS} INSERT INTO s VALUES (1);
            DROP FUNCTION warn_of_frost CASCADE; INSERT INTO s VALUES (2)""")
        self.assertEqual([line for line in errors.splitlines() if line.startswith("frost")],
                         ["frost at a: 1.0 C"])
        self.assertIn('rule "r" is dropped too', errors)

    def test_explain_names_the_routines(self) -> None:
        output, _ = self.weir("run", "-c", WIND + """
            CREATE STREAM s (t bigint, bearing int) TIME BY t;
            EXPLAIN SELECT prevailing_wind(bearing) FROM s [RANGE 100 SLIDE 10]""")
        self.assertRegex(output, r"Slice.* prevailing_wind\(bearing\)")


class Refusals(PluginTest):
    def check(self, script: str, *texts: str) -> None:
        self.write("text.so", "not a library, though long enough to have the header of one " * 2)
        _, errors = self.weir("run", "-c", script, status=1)
        for text in (*texts, "--> query:1:", "hint: "):
            self.assertIn(text, errors)


def function(signature: str, library: str, symbol: str) -> str:
    return f"CREATE FUNCTION f{signature} LANGUAGE C AS '{library}', '{symbol}';"


FLOAT = "(float8) RETURNS float8"
REFUSALS = {
    "no_file": (function(FLOAT, "nowhere", "f"), 'no library "nowhere"', "./nowhere.so"),
    "no_file_with_suffix": (function(FLOAT, "nowhere.so", "f"), '"./nowhere.so" is not a file'),
    "no_search": (function(FLOAT, "libm.so.6", "sin"), 'no library "libm.so.6"'),
    "a_folder": (function(FLOAT, ".", "f"), 'no library "."'),
    "no_library": (function(FLOAT, "text.so", "f"), "cannot be loaded", "cc -shared"),
    "no_symbol": (function(FLOAT, "mistakes", "f"), 'no symbol "f"', "WEIR_EXPORT"),
    "a_c_function": (function(FLOAT, "mistakes", "plain_function"), "is no weir_routine"),
    "a_symbol_of_libc": (function(FLOAT, "atmosphere", "strlen"), "is no weir_routine"),
    "small_data": (function(FLOAT, "mistakes", "small_data"), "is no weir_routine"),
    "just_a_version": (function(FLOAT, "mistakes", "just_a_version"), "is no weir_routine"),
    "no_version": (function(FLOAT, "mistakes", "no_version"), "WEIR_ROUTINE_VERSION"),
    "later_version": (function(FLOAT, "mistakes", "later_version"), "compile it again"),
    "an_aggregate": (function(FLOAT, "atmosphere", "steepest_rise"), "has an aggregate",
                     "CREATE AGGREGATE f(double precision) RETURNS double precision"),
    "a_function": (function(FLOAT, "atmosphere", "celsius").replace("FUNCTION", "AGGREGATE"),
                   "has a function"),
    "an_action": (function("(text, float8) RETURNS int", "atmosphere", "warn_of_frost"),
                  "has an action", "RETURNS void"),
    "argument_count": (function("() RETURNS float8", "atmosphere", "celsius"), "but takes 1"),
    "argument_type": (function("(float8[]) RETURNS float8", "atmosphere", "celsius"),
                      "argument 1 of f is declared as double precision[]"),
    "result_type": (function("(float8) RETURNS real", "atmosphere", "celsius"), "to return real"),
    "not_immutable": (function(FLOAT + " IMMUTABLE", "mistakes", "changeable"), "is volatile"),
    "volatile_by_its_library": (function(FLOAT, "mistakes", "changeable") +
                                "CREATE TABLE t (x int); SUBSCRIBE SELECT f(x) FROM t",
                                "f is volatile"),
    "volatile_by_sql": (function(FLOAT + " VOLATILE", "atmosphere", "celsius") +
                        "CREATE TABLE t (x int); SUBSCRIBE SELECT f(x) FROM t", "f is volatile"),
    "an_action_as_a_value": (FROST + "SELECT warn_of_frost('a', 1)", "is an action", "THEN CALL"),
    "a_call_with_too_much": (CELSIUS + "SELECT celsius(1, 2)", "celsius(double precision)"),
    "a_call_on_text": (CELSIUS + "SELECT celsius('a'::text)", "of type text"),
    "a_function_with_over": (CELSIUS + "SELECT celsius(1) OVER ()", "takes no OVER"),
    "an_aggregate_of_star": (WIND + "SELECT prevailing_wind(*)", "takes 1 argument, not 0"),
    "an_aggregate_in_where": (WIND + "SELECT 1 WHERE prevailing_wind(1) = 'N'", "HAVING"),
    "a_built_in_name": (WIND.replace("AGGREGATE prevailing_wind", "AGGREGATE sum"), "built in"),
    "a_second_create": (CELSIUS + CELSIUS, "already exists"),
    "drop_of_the_wrong_kind": (WIND + "DROP FUNCTION prevailing_wind", "as the aggregate"),
    "drop_of_what_is_used": (WIND + "CREATE VIEW v AS SELECT prevailing_wind(1);"
                             "DROP AGGREGATE prevailing_wind(int)", 'view "v" depends on it'),
}
for name, arguments in REFUSALS.items():
    Refusals.add_test(name, Refusals.check, *arguments)


SUMS = ["sum_of_rows", "sum_in_any_order", "sum_with_inverse", "sum_of_parts", "sum_with_both"]
DECLARATIONS = "".join(
    f"CREATE AGGREGATE {name}{signature} LANGUAGE C AS 'aggregates', '{name}';"
    for name, signature in [*((name, "(int) RETURNS bigint") for name in SUMS),
                            ("weighed", "(int, text) RETURNS bigint"),
                            ("joined", "(text) RETURNS text")])
INPUTS = """CREATE STREAM s (t bigint, k int, v int, w text) TIME BY t FROM 's.csv';
            CREATE TABLE r (_time bigint, k int, v int, w text) FROM 'r.csv';"""

# Each is a call in C, and what it must equal. Only those with `merge` can be sliced.
MERGING = [("sum_of_parts(v)", "sum(v)"), ("sum_with_both(v)", "sum(v)"),
           ("weighed(v, w)", "sum(coalesce(v, 7) * length(coalesce(w, '')))")]
PLAIN = [*((f"{name}(v)", "sum(v)") for name in SUMS), MERGING[2],
         ("joined(w)", "string_agg(w, '')")]
FILTERED = [(f"{own} FILTER (WHERE v > 1)", f"{known} FILTER (WHERE v > 1)")
            for own, known in PLAIN]
DISTINCT = [*((f"{name}(DISTINCT v)", "sum(DISTINCT v)") for name in SUMS),
            ("joined(DISTINCT w)", "string_agg(DISTINCT w, '')"),
            ("joined(w ORDER BY v DESC)", "string_agg(w, '' ORDER BY v DESC)")]
GROUPED = PLAIN + FILTERED + DISTINCT
FRAMED = [(f"{own} OVER o", f"{known} OVER o") for own, known in PLAIN + FILTERED]

QUERIES = {
    "a_stream": ("SELECT k, {} FROM s GROUP BY k", GROUPED),
    "a_range": ("SELECT k, {} FROM s [RANGE 7] GROUP BY k", GROUPED),
    "a_range_without_keys": ("SELECT {} FROM s [RANGE 2]", GROUPED),
    "rows": ("SELECT k, {} FROM s [PARTITION BY k ROWS 3] GROUP BY k", GROUPED),
    "a_changing_table": ("SELECT k, {} FROM r GROUP BY ROLLUP (k)", GROUPED),
    "a_join": ("SELECT k, {} FROM s [RANGE 5] JOIN (SELECT k FROM r) USING (k) GROUP BY k", PLAIN),
    "a_subquery": ("SELECT v, x.* FROM s [NOW] a, LATERAL (SELECT {} FROM r WHERE k < a.k) x",
                   PLAIN),
    "a_slide": ("SELECT k, {} FROM s [RANGE 9 SLIDE 4] GROUP BY k", GROUPED),
    "slices": ("SELECT k, {} FROM s [RANGE 9 SLIDE 4] GROUP BY k", MERGING),
    "hops": ("SELECT window_end, {} FROM HOP(s, t, 3, 9) GROUP BY 1 EMIT ON WINDOW CLOSE", MERGING),
    "tumbles": ("SELECT window_end, {} FROM TUMBLE(s, t, 3) GROUP BY 1", GROUPED),
    "a_running_frame": ("SELECT {} FROM s WINDOW o AS (PARTITION BY k ORDER BY t)", FRAMED),
    "a_moving_frame": ("SELECT {} FROM s WINDOW o AS (ORDER BY t ROWS 3 PRECEDING)", FRAMED),
    "a_frame_under_deletes": ("SELECT {} FROM r WINDOW o AS (PARTITION BY k ORDER BY v"
                              " ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING)", FRAMED),
}
SETTINGS = [[], ["--batch-rows", "1"], ["--set", "disabled_rules=all"],
            ["--batch-rows", "3", "--set", "reload_state=true"]]


class Aggregates(PluginTest):
    def write_history(self) -> None:
        chance = random.Random(1)
        words = ["", "a", "bb", "a word that is long", "another that is longer"]
        stream, changes, present, time = ["t,k,v,w"], ["_time,_diff,k,v,w"], [], 1
        for _ in range(300):
            time += chance.choice([0, 0, 0, 1, 1, 4])
            row = f"{chance.randrange(3)},{chance.choice(['', *range(5)])},{chance.choice(words)}"
            stream.append(f"{time},{row}")
            if present and chance.random() < 0.48:
                changes.append(f"{time},-1,{present.pop(chance.randrange(len(present)))}")
            else:
                present.append(row)
                changes.append(f"{time},1,{row}")
        self.write("s.csv", "\n".join(stream) + "\n")
        self.write("r.csv", "\n".join(changes) + "\n")

    def answer(self, query: str, calls: list[str], settings: list[str]) -> list[str]:
        items = ", ".join(f"{call} AS c{number}" for number, call in enumerate(calls))
        script = DECLARATIONS + INPUTS + query.format(items)
        return self.weir("run", "-c", script, *settings)[0].splitlines()

    def check(self, query: str, pairs: list[tuple[str, str]]) -> None:
        self.write_history()
        expected = self.answer(query, [known for _, known in pairs], [])
        self.assertGreater(len(expected), 50)
        for settings in variants_to_run(SETTINGS, query):
            with self.subTest(settings):
                self.assert_same_items(self.answer(query, [own for own, _ in pairs], settings),
                                       expected)

    def test_rows_are_kept_only_where_a_state_would_not_be_exact(self) -> None:
        self.write("s.csv", "t,v\n" + "".join(f"{row // 5000},{row}\n" for row in range(100000)))
        stream = "CREATE STREAM s (t bigint, v int) TIME BY t FROM 's.csv';"
        for name, status in (("sum_in_any_order", 0), ("sum_of_rows", 3)):
            self.weir("run", "--memory", "2MB", "-c",
                      f"{DECLARATIONS}{stream} SELECT {name}(v) FROM s", status=status)


for name, arguments in QUERIES.items():
    Aggregates.add_test(name, Aggregates.check, *arguments)
