// What the console knows of the server, from asking it about once a second.
import { batch, signal } from "@preact/signals";

import {
  type Answer,
  type Problem,
  authorization,
  isRefusedSecret,
  problemOf,
  rowsOf,
  runSql,
} from "../api/http";
import { Rates } from "./rates";

/** A row of weir_inputs. docs/monitoring.md says what these columns, and those below, mean. */
export interface Input {
  name: string;
  kind: "stream" | "table";
  status: "open" | "ended";
  source: string | null;
  watermark: string | null;
  lag_seconds: number | null;
  rows: number;
  late_rows: number;
  malformed_rows: number;
  shed_rows: number;
  waiting_rows: number;
  stored_rows: number;
  state_bytes: number;
  connection: string | null;
  connection_error: string | null;
  silent_seconds: number | null;
  rate: number | null;
}

export interface View {
  name: string;
  kind: "materialized view" | "sink" | "rule";
  status: "running" | "ended" | "stopped";
  reason: string | null;
  clock: string | null;
  lag_seconds: number | null;
  held_back_by: string | null;
  rows_out: number | null;
  stored_rows: number;
  state_bytes: number;
  target: string | null;
  connection: string | null;
  connection_error: string | null;
  unsent_messages: number | null;
  inserts_into: string[] | null;
  reads: string[];
  rate: number | null;
}

export interface Overview {
  inputs: Input[];
  views: View[];
  incidentCount: number;
  isReadOnly: boolean;
}

/** A question that a page has asked with each poll, for as long as it is shown. */
export interface Question {
  sql: string;
  answer(rows: unknown[]): void;
}

export type Link = "connecting" | "online" | "offline" | "locked";

export const link = signal<Link>("connecting");
export const outage = signal<Problem | null>(null);
export const overview = signal<Overview>({
  inputs: [],
  views: [],
  incidentCount: 0,
  isReadOnly: false,
});

const PERIOD_MS = 1000;
const HIDDEN_PERIOD_MS = 10000;
const PATIENCE_MS = 5000;

// A server with thousands of views is asked less often.
const PAUSE_PER_WORK = 10;

const OVERVIEW_SQL = [
  `SELECT name, kind, status, source, watermark, lag_seconds, rows, late_rows, malformed_rows,
     shed_rows, waiting_rows, stored_rows, state_bytes, connection, connection_error,
     extract(epoch FROM now() - last_arrival)::float8 AS silent_seconds
   FROM pg_catalog.weir_inputs ORDER BY name`,
  "SELECT * FROM pg_catalog.weir_views ORDER BY name",
  `SELECT coalesce(max(_seq), 0) AS incident_count,
     current_setting('transaction_read_only') = 'on' AS is_read_only
   FROM weir_incidents`,
];

const inputRates = new Rates();
const viewRates = new Rates();
const questions = new Set<Question>();
let timer: number | undefined;
let latestPoll = 0;

function readOverview(answer: Answer): Overview {
  const [rest] = rowsOf<{ incident_count: number; is_read_only: boolean }>(answer, 2);
  return {
    inputs: inputRates.measure(rowsOf<Input>(answer, 0), (input) => [input.name, input.rows]),
    views: viewRates.measure(rowsOf<View>(answer, 1), (view) => [view.name, view.rows_out ?? 0]),
    incidentCount: rest?.incident_count ?? 0,
    isReadOnly: rest?.is_read_only ?? false,
  };
}

/** Gives what is to be done about the outcome. */
async function ask(): Promise<() => void> {
  const asked = [...questions];
  const sql = [...OVERVIEW_SQL, ...asked.map((question) => question.sql)].join(";\n");
  try {
    const answer = await runSql(sql, [], { signal: AbortSignal.timeout(PATIENCE_MS) });
    return () => {
      overview.value = readOverview(answer);
      asked.forEach((question, i) => question.answer(rowsOf(answer, OVERVIEW_SQL.length + i)));
      link.value = "online";
      outage.value = null;
    };
  } catch (error) {
    return () => {
      outage.value = problemOf(error);
      link.value = isRefusedSecret(outage.value) ? "locked" : "offline";
    };
  }
}

/** Asks now, and not only at the next turn. An answer to an earlier poll is then dropped. */
export async function refresh(): Promise<void> {
  const poll = ++latestPoll;
  const start = performance.now();
  window.clearTimeout(timer);
  const conclude = await ask();
  if (poll !== latestPoll) {
    return;
  }
  batch(conclude);
  const work = link.peek() === "online" ? performance.now() - start : 0;
  const period = document.hidden ? HIDDEN_PERIOD_MS : PERIOD_MS;
  const pause = Math.max(period, Math.min(work * PAUSE_PER_WORK, HIDDEN_PERIOD_MS));
  if (link.peek() !== "locked") {
    timer = window.setTimeout(() => void refresh(), pause);
  }
}

/** The result stops it. */
export function keepAsking(question: Question): () => void {
  questions.add(question);
  void refresh();
  return () => questions.delete(question);
}

export function startPolling(): void {
  authorization.subscribe(() => void refresh());
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) {
      void refresh();
    }
  });
}
