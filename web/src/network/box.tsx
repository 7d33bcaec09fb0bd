// What one box says.
import type { JSX } from "preact";

import { bytes, clock, counted, rate } from "../format";
import { troubleOfInput, troubleOfView } from "../health/trouble";
import { type Box, type Operator, rateOf } from "./graph";

/** Where the planner's name for an operator is not the one that a user of SQL knows. */
const PLAIN_NAMES: Record<string, string> = {
  Lifetime: "Window",
  Rank: "Window",
  Asof: "As-of join",
  Project: "Select",
};

export function titleOf(box: Box): string {
  return box.kind === "operator"
    ? (PLAIN_NAMES[box.operator.operator] ?? box.operator.operator)
    : box.name;
}

export function kindOf(box: Box): string {
  if (box.kind === "input") {
    return box.input?.kind ?? "stream";
  }
  return box.kind === "view" ? box.view.kind.replace("materialized ", "") : "operator";
}

/** Its line of the plan, without the name that its title has. */
function argumentsOf({ operator, detail }: Operator): string {
  return detail.replace(operator === "Asof" ? /^As-of (join)?/ : operator, "").trim();
}

function figuresOf(box: Box): string {
  const perSecond = rateOf(box);
  const holder = box.kind === "input" ? box.input : box.kind === "view" ? box.view : box.operator;
  const isStateless =
    box.kind === "operator" && (box.operator.state_rows === 0 || box.operator.counts_wider);
  const state = holder === null || isStateless ? null : bytes(holder.state_bytes);
  return [perSecond === null ? null : rate(perSecond), state].filter(Boolean).join(" · ");
}

function clockOf(box: Box): string {
  if (box.kind === "view") {
    return box.view.clock === null ? "clock not started" : `clock ${clock(box.view.clock)}`;
  }
  if (box.kind === "operator" || box.input === null) {
    return "";
  }
  const { watermark, kind, rows, stored_rows: storedRows } = box.input;
  if (watermark !== null) {
    return `clock ${clock(watermark)}`;
  }
  return kind === "table"
    ? `${counted(storedRows, "row")} stored`
    : `${counted(rows, "row")} so far`;
}

export function BoxContent({ box }: { box: Box }): JSX.Element {
  if (box.kind === "operator") {
    const sharers = box.operator.shared_by;
    return (
      <>
        <span class="box-line">
          <b>{titleOf(box)}</b>
          {sharers > 1 && (
            <span class="tag shared">
              {box.operator.counts_wider ? "shared, wider" : `shared ×${sharers}`}
            </span>
          )}
          <span class="figures">{figuresOf(box)}</span>
        </span>
        <span class="box-detail">{argumentsOf(box.operator)}</span>
      </>
    );
  }
  const trouble =
    box.kind === "view" ? troubleOfView(box.view) : box.input && troubleOfInput(box.input);
  return (
    <>
      <span class="box-line">
        <b>{box.name}</b>
        <span class="tag">{kindOf(box)}</span>
      </span>
      <span class="box-line">
        <span class="figures">{figuresOf(box)}</span>
        {trouble && <span class={`tag ${trouble.tone}`}>{trouble.label}</span>}
      </span>
      <span class="figures">{clockOf(box)}</span>
    </>
  );
}
