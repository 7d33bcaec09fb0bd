// The demo of examples/server/demo.sql: one rate table, read in two modes, side by side.
import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";

import { runSql } from "../api/http";
import { type Row, textOf } from "../api/frames";
import { noteChange, ownRelations } from "../live/catalog";
import type { Picture } from "../live/picture";
import { useRun } from "../live/run";
import { overview, refresh } from "../live/server";
import { openQuery } from "../query/state";
import { addressOf, goTo } from "../shell/route";
import { type Action, submitting, useAction } from "../ui/action";
import { Loading, ProblemBox } from "../ui/messages";
import { Plot } from "../ui/plot";
import { Interruption, PhaseBadge } from "../ui/result";
import { AS_IT_CHANGES, type ChartData, chartOf } from "../ui/series";

// One query, so that both sides are always of the same instant.
const COSTS_SQL = `
  SELECT rates.zone, cents_per_kwh, r.cents, a.cents
  FROM rates
    LEFT JOIN cost_retroactive r ON r.zone = rates.zone
    LEFT JOIN cost_actual a ON a.zone = rates.zone
  ORDER BY rates.zone`;

const ZONE = 0;
const RATE = 1;

const SIDES = [
  {
    mode: "RETROACTIVE",
    view: "cost_retroactive",
    column: 2,
    meaning: "A new rate applies to past readings too, so the cost jumps.",
  },
  {
    mode: "ACTUAL",
    view: "cost_actual",
    column: 3,
    meaning: "Each reading keeps the rate that it met, so the cost drifts.",
  },
] as const;

const SHOWN_SECONDS = 90;

export const hasDemo = computed(() =>
  ["meters", "rates", "readings", ...SIDES.map((side) => side.view)].every((name) =>
    ownRelations.value.some((relation) => relation.name === name),
  ),
);

/** It is one transaction, so a name that is taken leaves nothing behind. */
export async function startDemo(): Promise<void> {
  const script = await fetch("console/demo.sql");
  await runSql(await script.text());
  await noteChange();
}

function RateForm({ row, action }: { row: Row; action: Action }): JSX.Element {
  const zone = textOf(row[ZONE]) ?? "";
  const stored = textOf(row[RATE]) ?? "";
  const [typed, setTyped] = useState<string | null>(null);
  const { isReadOnly } = overview.value;

  function change(assignment: string, ...values: string[]): void {
    action.perform(async () => {
      await runSql(`UPDATE rates SET cents_per_kwh = ${assignment} WHERE zone = $1`, [
        zone,
        ...values,
      ]);
      setTyped(null);
    });
  }

  return (
    <form class="rate" onSubmit={submitting(() => change("$2", typed ?? stored))}>
      <label>
        <span>{zone}</span>
        <input
          aria-label={`Rate of ${zone}`}
          inputMode="decimal"
          value={typed ?? stored}
          disabled={isReadOnly}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </label>
      {typed === null ? (
        <div class="switch">
          <button
            type="button"
            aria-label={`÷2 for ${zone}`}
            disabled={isReadOnly}
            onClick={() => change("cents_per_kwh / 2")}
          >
            ÷2
          </button>
          <button
            type="button"
            aria-label={`×2 for ${zone}`}
            disabled={isReadOnly}
            onClick={() => change("cents_per_kwh * 2")}
          >
            ×2
          </button>
        </div>
      ) : (
        <button class="primary">Set</button>
      )}
    </form>
  );
}

function recentCosts(picture: Picture, column: number): ChartData {
  const data = chartOf(picture, "line", { x: AS_IT_CHANGES, y: column, split: ZONE });
  const start = data.xs.findIndex((x) => x >= (data.xs.at(-1) ?? 0) - SHOWN_SECONDS);
  return {
    ...data,
    xs: data.xs.slice(start),
    series: data.series.map(({ label, values }) => ({ label, values: values.slice(start) })),
  };
}

function Sides({ picture }: { picture: Picture }): JSX.Element {
  const charts = useMemo(() => SIDES.map((side) => recentCosts(picture, side.column)), [picture]);
  const values = charts.flatMap((chart) => chart.series.flatMap((series) => series.values));
  const lowest = values.reduce<number>((least, value) => Math.min(least, value ?? 0), 0);
  const highest = values.reduce<number>((most, value) => Math.max(most, value ?? 0), 1);
  return (
    <div class="sides">
      {SIDES.map(({ mode, view, column, meaning }, i) => (
        <section class="card side" key={mode} aria-label={mode}>
          <div class="heading">
            <h2>
              <code>rates({mode})</code>
            </h2>
            <a href={addressOf("network", view)}>See its plan</a>
          </div>
          <p class="quiet">{meaning}</p>
          <dl class="costs">
            {picture.lines.slice(0, 8).map(({ id, values: row }, position) => (
              <div key={id} style={{ "--series": `var(--series-${position})` }}>
                <dt>{textOf(row[ZONE])}</dt>
                <dd>{textOf(row[column]) ?? "–"} ¢</dd>
              </div>
            ))}
          </dl>
          {charts[i]?.xs.length ? (
            <Plot
              label={`The cost of each zone under ${mode}`}
              kind="line"
              data={charts[i]}
              range={[lowest * 1.1, highest * 1.1]}
              isStepped
            />
          ) : (
            <Loading what="Waiting for the first reading…" />
          )}
        </section>
      ))}
    </div>
  );
}

async function sendLateReading(): Promise<void> {
  await runSql(`INSERT INTO readings
    VALUES (date_trunc('second', now()) - INTERVAL '1 minute', 'ferry', 'harbour', 31)`);
  await refresh();
  goTo("health", "readings");
}

export function Demo(): JSX.Element {
  const run = useRun(COSTS_SQL, 100);
  const change = useAction();
  const late = useAction();
  const picture = run.picture.value;
  return (
    <>
      <div>
        <div class="heading">
          <h1>What did the last 30 seconds cost?</h1>
          <PhaseBadge run={run} />
        </div>
        <p class="lead">
          Six power meters report twice a second. Two views join their readings to a table of rates,
          and differ in one word. Change a rate, and watch what it means for past readings.
        </p>
      </div>
      <ProblemBox problem={run.problem.value} />
      <Interruption run={run} />
      {picture === null ? (
        run.isActive && <Loading what="Starting…" />
      ) : (
        <>
          <section class="card rates">
            <h2>
              Rates <small>in cents a kWh</small>
            </h2>
            {picture.lines.map((line) => (
              <RateForm key={textOf(line.values[ZONE])} row={line.values} action={change} />
            ))}
          </section>
          <ProblemBox problem={change.problem} />
          <Sides picture={picture} />
        </>
      )}
      <div class="suggestions">
        <button onClick={() => openQuery("SELECT * FROM readings")}>Tail the readings</button>
        <button
          onClick={() =>
            openQuery(
              "SELECT meter, avg(wh)\nFROM readings [RANGE 5 SECONDS]\nGROUP BY meter",
              "line",
            )
          }
        >
          Chart a moving average
        </button>
        <button disabled={overview.value.isReadOnly} onClick={() => late.perform(sendLateReading)}>
          Send a late reading
        </button>
      </div>
      <ProblemBox problem={late.problem} />
    </>
  );
}
