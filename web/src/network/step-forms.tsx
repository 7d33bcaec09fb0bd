// A form for each kind of step. Each hands its step, as SQL, to `children`.
import type { JSX } from "preact";
import { useState } from "preact/hooks";

import type { Column } from "../api/frames";
import { ownRelations } from "../live/catalog";
import { isNumeric } from "../sql";
import { type Option, Select, TextField, named } from "../ui/controls";
import {
  AGGREGATES,
  type AggregateName,
  type Base,
  COMPARISONS,
  type Comparison,
  type Mode,
  type Unit,
  aggregateStep,
  filterStep,
  joinStep,
  windowStep,
} from "./steps";

export interface FormProps {
  base: Base;
  children: (step: string) => JSX.Element;
}

function namesOf(columns: Column[]): Option<string>[] {
  return named(columns.map((column) => column.name));
}

function numbersOf(base: Base): Column[] {
  return base.columns.filter((column) => isNumeric(column.type));
}

/** The column that was chosen, as long as it is among them; else the one to suggest. */
function pick(columns: Column[], chosen: string | null, usual?: Column): Column {
  const found = columns.find((column) => column.name === chosen);
  return found ?? usual ?? columns[0] ?? { name: "", type: "text" };
}

export function FilterForm({ base, children }: FormProps): JSX.Element {
  const [chosen, setChosen] = useState<string | null>(null);
  const column = pick(base.columns, chosen, numbersOf(base).at(-1));
  const [comparison, setComparison] = useState<Comparison>(isNumeric(column.type) ? ">" : "=");
  const [value, setValue] = useState(isNumeric(column.type) ? "0" : "");
  return (
    <>
      <div class="fields">
        <Select
          label="Column"
          value={column.name}
          options={namesOf(base.columns)}
          onChange={setChosen}
        />
        <Select<Comparison>
          label="Test"
          value={comparison}
          options={named(COMPARISONS)}
          onChange={setComparison}
        />
        {!comparison.startsWith("IS") && (
          <TextField label="Value" value={value} onChange={setValue} />
        )}
      </div>
      {children(filterStep(column, comparison, value))}
    </>
  );
}

export function WindowForm({ base, children }: FormProps): JSX.Element {
  const units: Unit[] = base.hasIntegerTime
    ? ["ticks", "rows"]
    : ["SECONDS", "MINUTES", "HOURS", "DAYS", "rows"];
  const [length, setLength] = useState("10");
  const [unit, setUnit] = useState<Unit>(base.hasIntegerTime ? "ticks" : "SECONDS");
  const [per, setPer] = useState<string | null>(null);
  return (
    <>
      <div class="fields">
        <TextField label="The last" value={length} onChange={setLength} />
        <Select<Unit>
          label="Unit"
          value={unit}
          options={units.map((each) => [each, each.toLowerCase()])}
          onChange={setUnit}
        />
        {unit === "rows" && (
          <Select<string | null>
            label="Of each"
            value={per}
            options={[[null, "all together"], ...namesOf(base.columns)]}
            onChange={setPer}
          />
        )}
      </div>
      {children(windowStep(base, length, unit, per))}
    </>
  );
}

export function AggregateForm({ base, children }: FormProps): JSX.Element {
  const [name, setName] = useState<AggregateName>("count");
  const [chosen, setChosen] = useState<string | null>(null);
  const [by, setBy] = useState(base.columns.find((column) => column.type === "text")?.name ?? null);
  const numbers = numbersOf(base);
  const fitting = name === "min" || name === "max" ? base.columns : numbers;
  const of = name === "count" ? null : pick(fitting, chosen, numbers.at(-1)).name;
  const names = AGGREGATES.filter((each) => numbers.length > 0 || /count|min|max/.test(each));
  return (
    <>
      <div class="fields">
        <Select<AggregateName>
          label="Function"
          value={name}
          options={named(names)}
          onChange={setName}
        />
        {of !== null && (
          <Select label="Of" value={of} options={namesOf(fitting)} onChange={setChosen} />
        )}
        <Select<string | null>
          label="For each"
          value={by}
          options={[[null, "all together"], ...namesOf(base.columns)]}
          onChange={setBy}
        />
      </div>
      {children(aggregateStep(name, of, by))}
    </>
  );
}

const MODES: Option<Mode>[] = [
  ["ACTUAL", "to later rows"],
  ["RETROACTIVE", "to all rows"],
];

export function JoinForm({ base, children }: FormProps): JSX.Element {
  const [chosen, setChosen] = useState<string | null>(null);
  const [ownKey, setOwnKey] = useState<string | null>(null);
  const [otherKey, setOtherKey] = useState<string | null>(null);
  const [mode, setMode] = useState<Mode>("ACTUAL");
  const relations = ownRelations.value;
  const isShared = ({ name }: Column): boolean => base.columns.some((own) => own.name === name);
  const other =
    relations.find((each) => each.name === chosen) ??
    relations.find((each) => each.kind === "table" && each.columns.some(isShared)) ??
    relations[0];
  if (other === undefined) {
    return <p class="quiet">There is nothing to join it to.</p>;
  }
  const theirs = pick(other.columns, otherKey, other.columns.find(isShared)).name;
  const ours = pick(base.columns, ownKey ?? theirs).name;
  const hasMode = base.isStream && other.kind === "table";
  return (
    <>
      <div class="fields">
        <Select
          label="With"
          value={other.name}
          options={named(relations.map((each) => each.name))}
          onChange={setChosen}
        />
        <Select
          label="This column"
          value={ours}
          options={namesOf(base.columns)}
          onChange={setOwnKey}
        />
        <Select
          label="Equals its"
          value={theirs}
          options={namesOf(other.columns)}
          onChange={setOtherKey}
        />
        {hasMode && (
          <Select<Mode> label="Its changes apply" value={mode} options={MODES} onChange={setMode} />
        )}
      </div>
      {children(joinStep(base, other, [ours, theirs], hasMode ? mode : null))}
    </>
  );
}
