// A result as a chart, with the choice of what goes on its axes.
import type { Signal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useMemo } from "preact/hooks";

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

/** What can be on the x axis, besides a column. */
function otherXs({ head }: Picture, kind: ChartKind): Option<number>[] {
  if (kind === "bar") {
    return head.kind === "stream" ? [] : [[EACH_ROW, "each row"]];
  }
  return head.kind === "relation" ? [[AS_IT_CHANGES, "time"]] : [];
}

interface ChartProps {
  picture: Picture;
  kind: ChartKind;
  /** Null until they are settled, by the first rows or by the user. Later rows do not move them. */
  axes: Signal<Axes | null>;
}

export function Chart({ picture, kind, axes }: ChartProps): JSX.Element {
  const { x, y, split } = axes.value ?? usualAxes(picture, kind);
  const hasRows = picture.lines.length > 0;
  useEffect(() => {
    axes.value ??= hasRows ? { x, y, split } : null;
  }, [hasRows]);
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
  const yName = y === ALL_NUMBERS ? "all numbers" : (picture.head.columns[y]?.name ?? "");
  return (
    <div class="chart">
      <div class="chart-controls">
        <Select
          label="X"
          value={x}
          options={[...otherXs(picture, kind), ...columns]}
          onChange={(column) => (axes.value = usualAxes(picture, kind, column))}
        />
        <Select
          label="Y"
          value={y}
          options={[[ALL_NUMBERS, "all numbers"], ...columns.filter(([i]) => numbers.includes(i))]}
          onChange={(column) => (axes.value = { x, y: column, split })}
        />
        <Select
          label="Series"
          value={split}
          options={[
            [NO_COLUMN, "one"],
            ...(x === AS_IT_CHANGES ? [[EACH_ROW, "each row"] as const] : []),
            ...columns.map(([i, name]): Option<number> => [i, `by ${name}`]),
          ]}
          onChange={(column) => (axes.value = { x, y, split: column })}
        />
        {data.omissions.length > 0 && <p>{data.omissions.join(" ")}</p>}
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
