// What is wrong with a view or an input, in words, and what to do about it.
import { computed } from "@preact/signals";
import type { JSX } from "preact";

import { counted, duration } from "../format";
import { type Input, type View, overview } from "../live/server";
import { quoteName } from "../sql";
import { Hint } from "../ui/messages";

export interface Trouble {
  tone: "warn" | "bad";
  label: string;
  cause: string;
  cure: string | null;
}

/** An input that has had no row for so long is what its views wait for. */
const SILENT_SECONDS = 5;

/** A clock that is no further behind the wall clock is keeping up, rows or none. */
const CURRENT_SECONDS = 5;

const inputsByName = computed(
  () => new Map(overview.value.inputs.map((input) => [input.name, input])),
);

/** For each view that has stopped, and each that lies downstream of one: the one that has. */
const stoppedUpstream = computed(() => {
  const { views } = overview.value;
  const causes = new Map(
    views.flatMap(({ name, status }) => (status === "stopped" ? [[name, name] as const] : [])),
  );
  for (const [name, cause] of causes) {
    for (const reader of views.filter(
      (view) => view.reads.includes(name) && !causes.has(view.name),
    )) {
      causes.set(reader.name, cause);
    }
  }
  return causes;
});

/** For a view or a query that reads these. */
export function troubleOfReading(names: string[]): Trouble | null {
  const [stopped] = names.flatMap((name) => stoppedUpstream.value.get(name) ?? []);
  return stopped === undefined
    ? null
    : {
        tone: "warn",
        label: "waiting",
        cause: `It depends on ${stopped}, which has stopped, and so changes no more.`,
        cure: `ALTER MATERIALIZED VIEW ${quoteName(stopped)} RESTART starts that afresh`,
      };
}

function troubleOfConnection(end: Input | View, peer: string): Trouble | null {
  if (end.connection_error === null && end.connection !== "failed") {
    return null;
  }
  const unsent = "unsent_messages" in end ? (end.unsent_messages ?? 0) : 0;
  const backlog = unsent > 0 ? ` It has ${counted(unsent, "message")} to send.` : "";
  const hasFailed = end.connection === "failed";
  return {
    tone: hasFailed ? "bad" : "warn",
    label: end.connection ?? "down",
    cause: `Its ${peer} is down: ${end.connection_error ?? "it has failed"}.${backlog}`,
    cure: hasFailed ? "the incidents say more" : "Weir keeps trying, and goes on when it is back",
  };
}

export function troubleOfInput(input: Input): Trouble | null {
  return troubleOfConnection(input, "source");
}

function describeSilence(input: Input): string | null {
  if (input.connection === "loading") {
    return "is still loading its first rows";
  }
  if (input.silent_seconds === null) {
    return input.watermark === null ? "has had no row yet" : "has had no row lately";
  }
  return input.silent_seconds < SILENT_SECONDS
    ? null
    : `has had no row for ${duration(input.silent_seconds)}`;
}

function troubleOfWaiting(view: View): Trouble | null {
  const input = inputsByName.value.get(view.held_back_by ?? "");
  if (input === undefined || Math.abs(view.lag_seconds ?? Infinity) < CURRENT_SECONDS) {
    return null;
  }
  const down = troubleOfInput(input);
  if (down !== null) {
    return {
      ...down,
      tone: "warn",
      label: "waiting",
      cause: `It waits for ${input.name}. ${down.cause}`,
    };
  }
  const silence = describeSilence(input);
  const held =
    input.waiting_rows > 0
      ? ` Its watermark has yet to reach ${counted(input.waiting_rows, "row")} of its own.`
      : "";
  return silence === null
    ? null
    : {
        tone: "warn",
        label: "waiting",
        cause: `It waits for ${input.name}, which ${silence}.${held}`,
        cure:
          input.connection === "loading"
            ? null
            : `a later row moves its clock, and so does HEARTBEAT ${quoteName(input.name)} AT a time; ` +
              "with IDLE TIMEOUT, time runs on by itself",
      };
}

export function troubleOfView(view: View): Trouble | null {
  if (view.status === "stopped") {
    return {
      tone: "bad",
      label: "stopped",
      cause: `It has stopped: ${view.reason ?? "something that it reads has"}.`,
      cure:
        view.kind === "materialized view"
          ? `ALTER MATERIALIZED VIEW ${quoteName(view.name)} RESTART starts it afresh`
          : "create it again",
    };
  }
  return view.status === "ended"
    ? null
    : (troubleOfReading(view.reads) ??
        troubleOfConnection(view, "target") ??
        troubleOfWaiting(view));
}

export function TroubleBox({ trouble }: { trouble: Trouble | null }): JSX.Element | null {
  return (
    trouble && (
      <div class={`message ${trouble.tone}`}>
        <p>{trouble.cause}</p>
        <Hint text={trouble.cure} />
      </div>
    )
  );
}
