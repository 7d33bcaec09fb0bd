// The parts that show a run: its state, its size, what was thinned, and its rows.
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

import { textOf } from "../api/frames";
import { count, counted, rate } from "../format";
import type { Picture } from "../live/picture";
import type { Phase, Run } from "../live/run";
import { link } from "../live/server";
import { Grid, MOST_SHOWN_COLUMNS } from "./grid";
import { Badge, Empty, type Tone } from "./messages";

const PHASES: Record<Phase, [Tone, string]> = {
  starting: ["plain", "Running"],
  live: ["good", "Live"],
  done: ["plain", "Done"],
  stopped: ["plain", "Stopped"],
  failed: ["bad", "Failed"],
  reconnecting: ["warn", "Reconnecting"],
  displaced: ["warn", "On hold"],
};

export function PhaseBadge({ run, isPaused }: { run: Run; isPaused?: boolean }): JSX.Element {
  const isUnheard = run.phase.value === "live" && link.value === "offline";
  const phase = isUnheard ? "reconnecting" : run.phase.value;
  const [tone, label] =
    phase === "live" && isPaused ? (["warn", "Paused"] as const) : PHASES[phase];
  return (
    <span role="status">
      <Badge tone={tone}>{label}</Badge>
    </span>
  );
}

/** It falls to 0 when no frames come. */
function useChangeRate(run: Run): number | null {
  const [perSecond, setPerSecond] = useState<number | null>(null);
  useEffect(() => {
    const timer = window.setInterval(() => {
      run.rate.note(run.picture.peek()?.changeCount ?? 0);
      setPerSecond(run.rate.perSecond());
    }, 1000);
    return () => window.clearInterval(timer);
  }, [run]);
  return run.phase.value === "live" ? perSecond : null;
}

export function Summary({ run, picture }: { run: Run; picture: Picture }): JSX.Element {
  const { head, rowCount, lines } = picture;
  const perSecond = useChangeRate(run);
  const rows = rowCount === null ? `over ${count(lines.length)} rows` : counted(rowCount, "row");
  const parts = {
    relation: ["Relation", rows, perSecond === null ? "" : `changes ${rate(perSecond)}`],
    stream: ["Stream", `${rows} so far`, perSecond === null ? "" : rate(perSecond)],
    answer: ["Answered once", rows],
    text: [],
  }[head.kind];
  return <span class="summary">{parts.filter(Boolean).join(" · ")}</span>;
}

function describeThinning({ head, lines, rowCount, stride }: Picture): string[] {
  const sentences = [];
  if (head.kind !== "stream" && lines.length !== rowCount) {
    sentences.push(
      `Thinned for display: the first ${count(lines.length)} rows` +
        `${rowCount === null ? "" : ` of ${count(rowCount)}`}. ORDER BY or WHERE picks others.`,
    );
  }
  const span = (lines[0]?.number ?? 0) - (lines.at(-1)?.number ?? 0) + 1;
  if (head.kind === "stream" && lines.length > 0 && span > lines.length) {
    sentences.push(
      `Thinned for display: ${stride > 1 ? `1 row in ${count(stride)} is` : "some rows were not"} ` +
        "shown. The query sees them all.",
    );
  } else if (head.kind === "stream" && lines.length !== rowCount) {
    sentences.push(`The latest ${count(lines.length)} rows are kept for display.`);
  }
  if (head.columns.length > MOST_SHOWN_COLUMNS) {
    sentences.push(
      `The table has the first ${MOST_SHOWN_COLUMNS} of ${head.columns.length} columns.`,
    );
  }
  return sentences;
}

export function Thinning({ picture }: { picture: Picture }): JSX.Element | null {
  const sentences = describeThinning(picture);
  return sentences.length === 0 ? null : <p class="thinning">{sentences.join(" ")}</p>;
}

/** Says why a live result stands still, if it does. */
export function Interruption({ run }: { run: Run }): JSX.Element | null {
  const phase = run.phase.value;
  const again = (
    <button class="link" onClick={() => run.resume()}>
      Start it again
    </button>
  );
  if (phase === "failed" && run.liveQuery() !== null) {
    return <p>{again}</p>;
  }
  if (phase !== "displaced") {
    return null;
  }
  return (
    <div class="message warn" role="status">
      <p>This query is on hold, since a browser can keep only a few open to one server. {again}</p>
    </div>
  );
}

function NoRows({ picture }: { picture: Picture }): JSX.Element {
  if (picture.head.kind === "stream") {
    return (
      <Empty title="No rows yet">
        A query sees a stream from its own start on, and what <code>RETAIN</code> has kept.
      </Empty>
    );
  }
  return (
    <Empty title="No rows">
      {picture.head.kind === "relation" && "They will appear here when the answer has any."}
    </Empty>
  );
}

export function Rows({ picture, label }: { picture: Picture; label: string }): JSX.Element {
  const { head, lines } = picture;
  if (head.kind === "text") {
    return (
      <pre class="plan" tabIndex={0} role="region" aria-label={label}>
        {lines.map((line) => textOf(line.values[0])).join("\n")}
      </pre>
    );
  }
  const repeatsTime = picture.timeColumns.length > 0 && lines.length > 0;
  return (
    <div class={lines.length === 0 ? "rows none" : "rows"}>
      <Grid label={label} columns={head.columns} lines={lines} start={repeatsTime ? 1 : 0} />
      {lines.length === 0 && <NoRows picture={picture} />}
    </div>
  );
}
