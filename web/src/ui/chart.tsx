// A result as a chart, with the choice of what goes on its axes.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";

import { counted } from "../format";
import type { Picture } from "../live/picture";
import { type Option, Select } from "./controls";
import { Empty } from "./messages";
import { Plot } from "./plot";
import {
  ALL_NUMBERS,
  AS_IT_CHANGES,
  type Axes,
  type ChartKind,
  EACH_ROW,
  NO_COLUMN,
  chartOf,
  numericColumns,
  usualAxes,
} from "./series";

export function Chart({ picture, kind }: { picture: Picture; kind: ChartKind }): JSX.Element {
  const [chosen, setChosen] = useState<Partial<Axes>>({});
  const { x, y, split } = { ...usualAxes(picture, kind, chosen.x), ...chosen };
  const data = useMemo(() => chartOf(picture, kind, { x, y, split }), [picture, kind, x, y, split]);

  const numbers = numericColumns(picture);
  if (numbers.length === 0) {
    return (
      <Empty title="There is no number to chart">
        Select a numeric column, or an aggregate such as <code>count(*)</code>.
      </Empty>
    );
  }
  const columns = picture.head.columns.map((column, i): Option<number> => [i, column.name]);
  const canFollow = picture.head.kind === "relation" && kind === "line";
  const yName = y === ALL_NUMBERS ? "all numbers" : (picture.head.columns[y]?.name ?? "");
  return (
    <div class="chart">
      <div class="chart-controls">
        <Select
          label="X"
          value={x}
          options={canFollow ? [[AS_IT_CHANGES, "time, as it changes"], ...columns] : columns}
          onChange={(column) => setChosen({ x: column })}
        />
        <Select
          label="Y"
          value={y}
          options={[[ALL_NUMBERS, "all numbers"], ...columns.filter(([i]) => numbers.includes(i))]}
          onChange={(column) => setChosen({ ...chosen, y: column })}
        />
        <Select
          label="Series"
          value={split}
          options={[
            [NO_COLUMN, "one"],
            ...(x === AS_IT_CHANGES ? [[EACH_ROW, "each row"] as const] : []),
            ...columns.map(([i, name]): Option<number> => [i, `by ${name}`]),
          ]}
          onChange={(column) => setChosen({ ...chosen, split: column })}
        />
        <p class="quiet">{data.omissions.join(" ")}</p>
      </div>
      {data.xs.length === 0 || data.series.length === 0 ? (
        <Empty title="No points yet" />
      ) : (
        <Plot
          label={`A ${kind} chart of ${yName}, with ${counted(data.xs.length, "point")}`}
          kind={kind}
          data={data}
          isStepped={x === AS_IT_CHANGES}
        />
      )}
    </div>
  );
}
