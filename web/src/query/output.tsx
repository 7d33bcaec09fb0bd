// What stands under the editor: the run's messages, and its result as a table or a chart.
import type { JSX } from "preact";

import type { Done } from "../api/watch";
import { count, counted } from "../format";
import { TroubleBox, troubleOfReading } from "../health/trouble";
import type { Picture } from "../live/picture";
import type { Run } from "../live/run";
import { namesIn } from "../sql";
import { Chart } from "../ui/chart";
import { Switch } from "../ui/controls";
import { Loading, Notices, ProblemBox } from "../ui/messages";
import { Interruption, PhaseBadge, Rows, Summary, Thinning } from "../ui/result";
import { moveCursorTo } from "./editor";
import { placeOfFailure } from "./mistakes";
import { type Display, type Launch, display, draft } from "./state";

const MOST_LISTED_STATEMENTS = 8;

const DISPLAYS = [
  ["table", "Table"],
  ["line", "Line"],
  ["bar", "Bar"],
] as const;

function describe({ command, row_count: rowCount }: Done): string {
  const countsRows = /^(INSERT|UPDATE|DELETE|COPY)/.test(command) && rowCount !== undefined;
  return countsRows ? `${command}, ${counted(rowCount, "row")}` : command;
}

/** Those that have run, but for the query whose result is shown. */
function Statements({ run }: { run: Run }): JSX.Element | null {
  const hasShownLast = run.picture.value !== null && run.phase.value === "done";
  const all = run.statements.value.slice(0, hasShownLast ? -1 : undefined);
  const listed = all.slice(-MOST_LISTED_STATEMENTS);
  const lastBound = all.findLast(({ command }) => /^(BEGIN|START|COMMIT|ROLLBACK)/.test(command));
  const isUndone = !run.isActive && /^(BEGIN|START)/.test(lastBound?.command ?? "");
  return all.length === 0 ? null : (
    <ul class="statements" aria-label="Statements that have run">
      {all.length > listed.length && <li>{count(all.length - listed.length)} earlier</li>}
      {listed.map((done, i) => (
        <li key={i}>{describe(done)}</li>
      ))}
      {isUndone && <li class="undone">ROLLBACK: all since BEGIN is undone</li>}
    </ul>
  );
}

function Failure({ run }: { run: Run }): JSX.Element {
  const problem = run.problem.value;
  const place = placeOfFailure(draft.value);
  const line = draft.value.slice(0, place ?? 0).split("\n").length;
  return (
    <ProblemBox problem={problem}>
      {place !== null && (
        <button class="link" onClick={() => moveCursorTo(place)}>
          line {line}
        </button>
      )}
    </ProblemBox>
  );
}

function StoppedInput({ run }: { run: Run }): JSX.Element {
  return <TroubleBox trouble={troubleOfReading(namesIn(run.liveQuery() ?? ""))} />;
}

function Body({ picture, launch }: { picture: Picture; launch: Launch }): JSX.Element {
  const shownAs = display.value;
  return shownAs === "table" || picture.head.kind === "text" ? (
    <Rows picture={picture} label="Result" />
  ) : (
    <Chart key={shownAs} picture={picture} kind={shownAs} axes={launch.axes[shownAs]} />
  );
}

export function Output({ launch }: { launch: Launch }): JSX.Element {
  const { run } = launch;
  const frozen = launch.frozen.value;
  const latest = run.picture.value;
  const picture = frozen ?? latest;
  const phase = run.phase.value;
  const missed = (latest?.changeCount ?? 0) - (frozen?.changeCount ?? 0);
  const isStill = ["reconnecting", "displaced", "failed"].includes(phase);
  return (
    <section class="output" aria-label="Output">
      <div class="toolbar">
        <PhaseBadge run={run} isPaused={frozen !== null} />
        {picture && <Summary run={run} picture={picture} />}
        {frozen !== null && missed > 0 && (
          <span class="summary">
            {counted(missed, frozen.head.kind === "stream" ? "new row" : "change")} since
          </span>
        )}
        <div class="toolbar-end">
          {(phase === "live" || frozen !== null) && (
            <button onClick={() => (launch.frozen.value = frozen === null ? latest : null)}>
              {frozen === null ? "Pause" : "Resume"}
            </button>
          )}
          {picture && picture.head.kind !== "text" && (
            <Switch<Display>
              label="Show as"
              value={display.value}
              options={DISPLAYS}
              onChange={(chosen) => (display.value = chosen)}
            />
          )}
        </div>
      </div>
      <div class="output-messages">
        <Statements run={run} />
        <Failure run={run} />
        <Interruption run={run} />
        {phase === "live" && <StoppedInput run={run} />}
        <Notices notices={run.notices.value} total={run.noticeCount.value} />
      </div>
      {picture === null && phase === "starting" && <Loading what="Running…" />}
      {picture && (
        <div class={isStill ? "output-body stale" : "output-body"}>
          <Body picture={picture} launch={launch} />
        </div>
      )}
      {picture && <Thinning picture={picture} />}
    </section>
  );
}
