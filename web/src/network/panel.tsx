// All about one box: its figures, its SQL, a sample of its rows, and the step that could follow.
import { useComputed } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import { type Problem, problemOf } from "../api/http";
import { bytes, count, counted, rate } from "../format";
import { TroubleBox, troubleOfInput, troubleOfView } from "../health/trouble";
import { type Run, useRun } from "../live/run";
import { link } from "../live/server";
import { openQuery } from "../query/state";
import { Code } from "../ui/code";
import { Loading, Notices, ProblemBox } from "../ui/messages";
import { Interruption, PhaseBadge, Rows, Thinning } from "../ui/result";
import { kindOf, titleOf } from "./box";
import { type Box, type Graph, rateOf } from "./graph";
import { meaningOf } from "./meanings";
import { NextStep } from "./next-step";
import { type BoxSql, sqlOfBox } from "./sources";

const SAMPLE_ROWS = 50;

/** Anyone may replace the box's view while its panel is open. */
const RELOAD_MS = 5000;

type Fact = [label: string, value: string | null];

function factsOf(box: Box): Fact[] {
  const flow: Fact = ["Rate", rate(rateOf(box) ?? 0)];
  if (box.kind === "operator") {
    const { operator, views } = box;
    const others = operator.shared_by - views.length;
    return [
      ["Does", meaningOf(operator)],
      ["In the plan", operator.detail],
      ["Runs for", views.join(", ") + (others > 0 ? `, and ${count(others)} more` : "")],
      [
        "Counts",
        operator.counts_wider ? "those of a wider operator, which does this work too" : null,
      ],
      ["Rows", `${count(operator.rows_in)} in, ${count(operator.rows_out)} out`],
      ["Rate", rate(operator.rate ?? 0)],
      ["State", `${counted(operator.state_rows, "row")}, ${bytes(operator.state_bytes)}`],
    ];
  }
  if (box.kind === "view") {
    const { view } = box;
    return [
      ["Clock", view.clock],
      ["Held back by", view.held_back_by],
      ["Target", view.target],
      ["Unsent", view.unsent_messages === null ? null : counted(view.unsent_messages, "message")],
      flow,
      [
        "State",
        `${bytes(view.state_bytes)}, with ${counted(view.stored_rows, "distinct row")} of its result`,
      ],
    ];
  }
  const { input } = box;
  return input === null
    ? []
    : [
        ["Source", input.source],
        ["Watermark", input.watermark],
        ["Arrived", counted(input.rows, "row")],
        flow,
        [
          "Stored",
          `${counted(input.stored_rows, input.kind === "table" ? "distinct row" : "row")}, ${bytes(input.state_bytes)}`,
        ],
      ];
}

function Facts({ box }: { box: Box }): JSX.Element {
  return (
    <dl class="facts">
      {factsOf(box)
        .filter(([, value]) => value !== null)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

function Sample({ run, query }: { run: Run; query: string }): JSX.Element {
  const picture = run.picture.value;
  return (
    <section class="form">
      <div class="heading">
        <h3>Sample rows</h3>
        <PhaseBadge run={run} />
        <button class="link" onClick={() => openQuery(query)}>
          Watch in the editor
        </button>
      </div>
      <ProblemBox problem={run.problem.value} />
      <Interruption run={run} />
      <Notices
        notices={run.notices.value.filter((notice) => !notice.message.includes("without bound"))}
      />
      {picture && (
        <div class="sample">
          <Rows picture={picture} label="Sample rows" />
          <Thinning picture={picture} />
        </div>
      )}
    </section>
  );
}

/** The sample tells what a step would follow. A stream's first column is its time. */
function SampleAndStep({ box, query }: { box: Box; query: string }): JSX.Element {
  const run = useRun(query, SAMPLE_ROWS);
  const head = useComputed(() => run.picture.value?.head).value;
  const isStream = head?.kind === "stream";
  const name = box.kind === "operator" ? box.operator.view : box.name;
  return (
    <>
      <Sample run={run} query={query} />
      {box.kind === "operator" && (
        <p class="quiet">
          These come from a new query, which has only what the streams have retained from before.
        </p>
      )}
      {head && (
        <NextStep
          query={query}
          name={name}
          base={{
            columns: head.columns.slice(isStream ? 1 : 0),
            isStream,
            hasIntegerTime: head.integer_time ?? false,
          }}
        />
      )}
    </>
  );
}

function useBoxSql(graph: Graph, box: Box): { sql: BoxSql | null; problem: Problem | null } {
  const [sql, setSql] = useState<BoxSql | null>(null);
  const [problem, setProblem] = useState<Problem | null>(null);
  const isOnline = link.value === "online";
  useEffect(() => {
    function load(): void {
      sqlOfBox(graph, box).then(
        (loaded) => {
          setSql(loaded);
          setProblem(null);
        },
        (error: unknown) => setProblem(problemOf(error)),
      );
    }
    if (!isOnline) {
      return;
    }
    load();
    const timer = window.setInterval(load, RELOAD_MS);
    return () => window.clearInterval(timer);
  }, [isOnline]);
  return { sql, problem };
}

/** It is made anew for each box. */
export function Panel(props: { graph: Graph; box: Box; onClose: () => void }): JSX.Element {
  const { graph, box, onClose } = props;
  const { sql, problem } = useBoxSql(graph, box);
  const trouble =
    box.kind === "view"
      ? troubleOfView(box.view)
      : box.kind === "input" && box.input
        ? troubleOfInput(box.input)
        : null;
  return (
    <aside class="panel" aria-label="The chosen box">
      <div class="heading">
        <h2>{titleOf(box)}</h2>
        <span class="tag">{kindOf(box)}</span>
        <button class="icon" aria-label="Close" onClick={onClose}>
          ✕
        </button>
      </div>
      <TroubleBox trouble={trouble} />
      <Facts box={box} />
      <ProblemBox problem={problem} />
      {sql === null && problem === null && <Loading what="Loading its SQL…" />}
      {sql?.standIn && (
        <p class="quiet">
          SQL has no step that gives just this operator's rows. What follows is of{" "}
          <b>{sql.standIn}</b> as a whole.
        </p>
      )}
      {sql?.shown && <Code sql={sql.shown} label="Its SQL" />}
      {sql?.query && (
        <SampleAndStep
          key={JSON.stringify([sql, box.kind === "view" && box.view.status])}
          box={box}
          query={sql.query}
        />
      )}
      {sql?.query === null && (
        <p class="quiet">There is no sample, since its query names a source of its own.</p>
      )}
    </aside>
  );
}
