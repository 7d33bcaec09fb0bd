import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

import { bytes, count, rate } from "../format";
import { overview } from "../live/server";
import { route } from "../shell/route";
import type { Tone } from "../ui/messages";
import { Incidents } from "./incidents";
import { Memory, totalBytes } from "./memory";
import { Inputs, Views } from "./tables";
import { troubleOfView } from "./trouble";

function Tile(props: { label: string; figure: string; note: string; tone?: Tone }): JSX.Element {
  return (
    <div class={`card tile ${props.tone ?? ""}`}>
      <dt>{props.label}</dt>
      <dd class="figure">{props.figure}</dd>
      <dd class="note">{props.note}</dd>
    </div>
  );
}

function Tiles(): JSX.Element {
  const { views, inputs, incidentCount } = overview.value;
  const troubles = views.flatMap((view) => troubleOfView(view) ?? []);
  const tally = [...new Set(troubles.map((trouble) => trouble.label))].map(
    (label) => `${count(troubles.filter((trouble) => trouble.label === label).length)} ${label}`,
  );
  const worst = troubles.find((trouble) => trouble.tone === "bad") ?? troubles[0];
  const inflow = inputs.reduce((sum, input) => sum + (input.rate ?? 0), 0);
  return (
    <dl class="tiles">
      <Tile
        label="Views and sinks"
        figure={count(views.length)}
        note={tally.join(", ") || "none is held up"}
        tone={worst?.tone}
      />
      <Tile
        label="Rows arriving"
        figure={rate(inflow)}
        note={`in ${count(inputs.length)} streams and tables`}
      />
      <Tile
        label="Incidents"
        figure={count(incidentCount)}
        note={incidentCount === 0 ? "nothing was left out" : "the latest are explained below"}
        tone={incidentCount === 0 ? undefined : "warn"}
      />
      <Tile
        label="Memory"
        figure={bytes(totalBytes([...views, ...inputs]))}
        note={`${bytes(totalBytes(views))} of it in views`}
      />
    </dl>
  );
}

export function HealthPage(): JSX.Element {
  const [object, setObject] = useState<string | null>(null);
  const incidents = useRef<HTMLElement>(null);

  function showIncidentsOf(name: string): void {
    setObject(name);
    incidents.current?.focus();
    incidents.current?.scrollIntoView();
  }

  const { subject } = route.value;
  useEffect(() => {
    if (subject !== null) {
      showIncidentsOf(subject);
    }
  }, [subject]);

  return (
    <div class="health-page">
      <h1 class="unseen">Health</h1>
      <Tiles />
      <section class="card views">
        <h2>Views</h2>
        <Views />
      </section>
      <section class="card">
        <h2>Memory by view</h2>
        <Memory />
      </section>
      <section class="card wide">
        <h2>Inputs</h2>
        <Inputs onChoose={showIncidentsOf} />
      </section>
      <section class="card wide" ref={incidents} tabIndex={-1}>
        <h2>Incidents</h2>
        <Incidents object={object} onChooseObject={setObject} />
      </section>
    </div>
  );
}
