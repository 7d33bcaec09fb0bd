import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";

import { count } from "../format";
import { Rates } from "../live/rates";
import { keepAsking, overview } from "../live/server";
import { addressOf, route } from "../shell/route";
import { Checkbox, TextField } from "../ui/controls";
import { Empty, Loading } from "../ui/messages";
import { Canvas } from "./canvas";
import { type Operator, buildGraph, idOfName } from "./graph";
import { Panel } from "./panel";

/** Null until the first answer. */
function useOperators(): Operator[] | null {
  const [operators, setOperators] = useState<Operator[] | null>(null);
  useEffect(() => {
    const rates = new Rates();
    return keepAsking({
      sql: "SELECT * FROM pg_catalog.weir_operators ORDER BY view, id",
      answer: (rows) =>
        setOperators(
          rates.measure(rows as Operator[], (row) => [`${row.id} ${row.view}`, row.rows_out]),
        ),
    });
  }, []);
  return operators;
}

function Legend(): JSX.Element {
  return (
    <ul class="legend" aria-label="Legend">
      <li class="stream">stream or table</li>
      <li class="operator">operator</li>
      <li class="view">view</li>
      <li class="sink">sink or rule</li>
    </ul>
  );
}

export function NetworkPage(): JSX.Element {
  const operators = useOperators();
  const [filter, setFilter] = useState("");
  const [showsOperators, setShowsOperators] = useState(true);
  const [selected, setSelected] = useState<string | null>(null);
  const { subject } = route.value;
  const known = overview.value;
  const graph = useMemo(
    () => buildGraph(known, operators ?? [], { filter, showsOperators }),
    [known, operators, filter, showsOperators],
  );

  // The address may name a box, also one that there is no room for among all the others.
  const isCrowded = graph.omittedCount > 0;
  const isLoaded = operators !== null;
  useEffect(() => {
    if (subject !== null && isLoaded && selected !== idOfName(subject)) {
      setSelected(idOfName(subject));
      setFilter(isCrowded ? subject : "");
    }
  }, [subject, isLoaded]);

  function select(id: string): void {
    const chosen = graph.boxes.get(id);
    setSelected(id);
    location.replace(addressOf("network", chosen?.kind === "operator" ? undefined : chosen?.name));
  }

  function close(): void {
    document.querySelector<HTMLElement>(".box[aria-pressed=true]")?.focus();
    setSelected(null);
    location.replace(addressOf("network"));
  }

  if (operators === null) {
    return <Loading what="Loading the network…" />;
  }
  if (known.inputs.length + known.views.length === 0) {
    return (
      <Empty title="Nothing is running">
        Streams, tables, materialized views, sinks and rules are drawn here.{" "}
        <a href={addressOf("start")}>Drop in a file, or start the demo.</a>
      </Empty>
    );
  }
  const box = graph.boxes.get(selected ?? "");
  return (
    <div
      class="network-page"
      onKeyDown={(event) => {
        if (event.key === "Escape" && box && !document.querySelector("dialog")) {
          close();
        }
      }}
    >
      <h1 class="unseen">Network</h1>
      <div class="network">
        <div class="toolbar">
          <TextField label="Find" value={filter} onChange={setFilter} placeholder="a name" />
          <Checkbox label="Operators" value={showsOperators} onChange={setShowsOperators} />
          <Legend />
        </div>
        {graph.boxes.size === 0 ? (
          <Empty title="Nothing has such a name" />
        ) : (
          <Canvas
            key={`${filter} ${String(showsOperators)}`}
            graph={graph}
            selected={box?.id ?? null}
            onSelect={select}
          />
        )}
        {isCrowded && (
          <p class="thinning">
            Thinned for display: {count(graph.omittedCount)} more views and inputs are not drawn.
            Find them by name, or hide the operators.
          </p>
        )}
      </div>
      {box && <Panel key={box.id} graph={graph} box={box} onClose={close} />}
    </div>
  );
}
