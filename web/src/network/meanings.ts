// The planner's operators, in a user's words.
import type { Operator } from "./graph";

const MEANINGS: Record<string, string> = {
  Scan: "reads a subquery that runs on a clock of its own",
  Values: "gives constant rows",
  Passes: "counts the passes of a loop",
  Tick: "gives a row at each multiple of its period",
  Project: "computes columns",
  Repeat: "gives each row as often as a count says",
  Union: "passes on the rows of all its inputs",
  Join: "pairs the rows of two inputs that match",
  Threshold: "keeps the rows that pass a value which changes",
  Asof: "joins each row to the other input as it was at that row's instant",
  Aggregate: "keeps a result for each group",
  Slice: "sums up the rows of each step of a sliding window",
  Rank: "holds the last rows of a stream, or of each key",
  Recall: "remembers a value for each key",
  Filter: "passes on the rows that meet its condition",
  Expand: "makes several rows of one",
  Top: "keeps the first rows in an order",
  Over: "computes window functions",
  Timer: "lets rows in or out as now() moves",
  Lifetime: "holds each row for a length of time; one tick is [NOW]",
  Net: "sums the changes of an instant or a period, so that those which cancel go no further",
  Istream: "gives a row for each that enters a relation",
  Dstream: "gives a row for each that leaves a relation",
  Rstream: "gives all of a relation's rows, again and again",
  Initial: "gives a table's rows at the query's first instant",
  "Loop window": "holds the rows between the two ends of a loop's pass",
  Restart: "gives the difference when its query starts afresh",
  Alert: "fires when a key appears, and when it goes",
};

export function meaningOf({ operator }: Operator): string | null {
  return MEANINGS[operator] ?? null;
}
