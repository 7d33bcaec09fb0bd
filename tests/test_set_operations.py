"""Generated SQL chains more set operations than a case file can show."""

from command import CommandTest


class Chains(CommandTest):
    def run_script(self, script, **expected):
        self.write("query.sql", script)
        return self.weir("run", "query.sql", **expected)

    def test_a_thousand_unions_of_constants(self):
        arms = [f"SELECT {number} AS n" for number in range(999)] + ["SELECT NULL"] * 2
        chain = " UNION ALL ".join(arms)
        output, _ = self.run_script(
            f"SELECT count(*), sum(n) FROM ({chain}) WHERE n > 1 OR n IS NULL")
        self.assertEqual(output, f"count,sum\n999,{sum(range(2, 999))}\n")

    def test_a_thousand_unions_follow_a_table(self):
        chain = " UNION ALL ".join(f"SELECT v + {number} AS n FROM r" for number in range(1001))
        output, _ = self.run_script(
            f"CREATE TABLE r (v INTEGER); CREATE MATERIALIZED VIEW m AS {chain};"
            "INSERT INTO r VALUES (1), (5); DELETE FROM r WHERE v = 1;"
            "SELECT count(*), min(n), max(n) FROM m")
        self.assertEqual(output, "count,min,max\n1001,5,1005\n")

    def test_chains_add_up_through_views(self):
        tail = " UNION ALL SELECT 1" * 600
        _, said = self.run_script(f"CREATE VIEW v AS SELECT 1 {tail}; TABLE v {tail}", status=1)
        self.assertIn("more than 1000 set operations", said)
