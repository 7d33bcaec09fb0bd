// The views and the inputs, a row each, with those in trouble first.
// Where several have the same trouble, it is explained once.
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";

import { bytes, clock, count, duration, rate } from "../format";
import { type Input, type View, overview } from "../live/server";
import { addressOf } from "../shell/route";
import { Badge, Empty } from "../ui/messages";
import { type Trouble, TroubleBox, troubleOfInput, troubleOfView } from "./trouble";

const PAGE_ROWS = 50;

interface Field<Item> {
  title: string;
  isNumber?: boolean;
  show: (item: Item) => ComponentChildren;
}

interface ListingProps<Item> {
  label: string;
  items: Item[];
  fields: Field<Item>[];
  troubleOf: (item: Item) => Trouble | null;
}

function NameLink({ name }: { name: string }): JSX.Element {
  return <a href={addressOf("network", name)}>{name}</a>;
}

function Time({ time, lag }: { time: string | null; lag: number | null }): JSX.Element {
  const isBehind = lag !== null && lag >= 2;
  return (
    <>
      {time === null ? "–" : clock(time)}
      {isBehind && <small> {duration(lag)} behind</small>}
    </>
  );
}

function showRate({ rate: perSecond }: Input | View): string {
  return perSecond === null ? "–" : rate(perSecond);
}

function Listing<Item extends Input | View>(props: ListingProps<Item>): JSX.Element {
  const { label, items, fields, troubleOf } = props;
  const [most, setMost] = useState(PAGE_ROWS);
  const weight = (trouble: Trouble | null): number =>
    trouble === null ? 0 : trouble.tone === "bad" ? 2 : 1;
  const rows = items.map((item) => ({ item, trouble: troubleOf(item) }));
  const causeOf = (i: number): string => rows[i]?.trouble?.cause ?? "";
  rows.sort(
    ({ trouble: left }, { trouble: right }) =>
      weight(right) - weight(left) || (left?.cause ?? "").localeCompare(right?.cause ?? ""),
  );
  return (
    <>
      <table class="listing" aria-label={label}>
        <thead>
          <tr>
            <th>Name</th>
            <th>Status</th>
            {fields.map(({ title, isNumber }) => (
              <th key={title} class={isNumber ? "number" : ""}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        {rows.slice(0, most).map(({ item, trouble }, i) => (
          <tbody key={item.name}>
            <tr>
              <th scope="row">
                <NameLink name={item.name} />{" "}
                <small>{item.kind.replace("materialized ", "")}</small>
              </th>
              <td class="status">
                <Badge tone={trouble?.tone ?? (item.status === "ended" ? "plain" : "good")}>
                  {trouble?.label ?? item.status}
                </Badge>
              </td>
              {fields.map(({ title, isNumber, show }) => (
                <td key={title} class={isNumber ? "number" : ""} data-title={title}>
                  {show(item)}
                </td>
              ))}
            </tr>
            {trouble && (i === 0 || causeOf(i) !== causeOf(i - 1)) && (
              <tr class="explanation">
                <td colSpan={fields.length + 2}>
                  <TroubleBox trouble={trouble} />
                </td>
              </tr>
            )}
          </tbody>
        ))}
      </table>
      {rows.length > most && (
        <button class="more" onClick={() => setMost(most + 4 * PAGE_ROWS)}>
          Show more of {count(rows.length)}
        </button>
      )}
    </>
  );
}

const VIEW_FIELDS: Field<View>[] = [
  { title: "Clock", show: (view) => <Time time={view.clock} lag={view.lag_seconds} /> },
  {
    title: "Held back by",
    show: (view) => (view.held_back_by === null ? "–" : <NameLink name={view.held_back_by} />),
  },
  { title: "Output", isNumber: true, show: showRate },
  { title: "Distinct rows", isNumber: true, show: (view) => count(view.stored_rows) },
];

export function Views(): JSX.Element {
  const { views } = overview.value;
  return views.length === 0 ? (
    <Empty title="No views are running">
      Run a <a href={addressOf("query")}>query</a>, and save it as a view.
    </Empty>
  ) : (
    <Listing label="Views" items={views} fields={VIEW_FIELDS} troubleOf={troubleOfView} />
  );
}

/** `onChoose` shows an input's incidents. */
export function Inputs({ onChoose }: { onChoose: (name: string) => void }): JSX.Element {
  const { inputs } = overview.value;
  const lost = (title: string, countOf: (input: Input) => number): Field<Input> => ({
    title,
    isNumber: true,
    show: (input) =>
      countOf(input) === 0 ? (
        "0"
      ) : (
        <button
          class="link lost"
          aria-label={`${count(countOf(input))} ${title.toLowerCase()} in ${input.name}: show why`}
          onClick={() => onChoose(input.name)}
        >
          {count(countOf(input))}
        </button>
      ),
  });
  const fields: Field<Input>[] = [
    {
      title: "Watermark",
      show: (input) => <Time time={input.watermark} lag={input.lag_seconds} />,
    },
    { title: "Rate", isNumber: true, show: showRate },
    { title: "Arrived", isNumber: true, show: (input) => count(input.rows) },
    { title: "Waiting", isNumber: true, show: (input) => count(input.waiting_rows) },
    lost("Late", (input) => input.late_rows),
    lost("Malformed", (input) => input.malformed_rows),
    ...(inputs.some((input) => input.shed_rows > 0)
      ? [lost("Shed", (input) => input.shed_rows)]
      : []),
    { title: "Memory", isNumber: true, show: (input) => bytes(input.state_bytes) },
  ];
  return inputs.length === 0 ? (
    <Empty title="There are no streams or tables" />
  ) : (
    <Listing label="Inputs" items={inputs} fields={fields} troubleOf={troubleOfInput} />
  );
}
