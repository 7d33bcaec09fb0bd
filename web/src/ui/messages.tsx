// Errors, notices, and what stands where there is nothing to show.
import type { ComponentChildren, JSX } from "preact";

import type { Notice, Problem } from "../api/http";
import { count } from "../format";

export function Hint({ text }: { text?: string | null }): JSX.Element | null {
  return text ? (
    <p class="hint">
      <b>Cure:</b> {text}
    </p>
  ) : null;
}

export function ProblemBox(props: {
  problem: Problem | null;
  children?: ComponentChildren;
}): JSX.Element | null {
  const { problem, children } = props;
  return (
    problem && (
      <div class="message bad" role="alert">
        <p>
          <b>Error:</b> {problem.message} {children}
        </p>
        {problem.detail && <p>{problem.detail}</p>}
        <Hint text={problem.hint} />
      </div>
    )
  );
}

/** An expression that fails for many rows says the same each time, but for the time. */
function gistOf({ message }: Notice): string {
  return message.replace(/ at time [^a-z]*$/, "");
}

/** `total` counts those that were not sent too. */
export function Notices(props: { notices?: Notice[]; total?: number }): JSX.Element | null {
  const { notices = [], total = 0 } = props;
  const distinct = [...new Map(notices.map((notice) => [gistOf(notice), notice])).values()];
  return notices.length === 0 ? null : (
    <div class="notices" role="status" tabIndex={distinct.length > 1 ? 0 : undefined}>
      {distinct.map((notice, i) => (
        <div key={i} class={`message ${notice.kind === "incident" ? "warn" : "info"}`}>
          <p>
            <b>{notice.kind === "incident" ? "Incident:" : "Notice:"}</b> {notice.message}
          </p>
          <Hint text={notice.hint} />
        </div>
      ))}
      {total > distinct.length && <p class="quiet">And {count(total - distinct.length)} more.</p>}
    </div>
  );
}

export function Empty(props: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <p class="empty-title">{props.title}</p>
      {props.children && <p>{props.children}</p>}
    </div>
  );
}

export function Loading({ what }: { what: string }): JSX.Element {
  return (
    <div class="empty" role="status">
      <span class="spinner" />
      <p>{what}</p>
    </div>
  );
}

export type Tone = "good" | "warn" | "bad" | "plain";

export function Badge(props: { tone: Tone; children: ComponentChildren }): JSX.Element {
  return <span class={`badge ${props.tone}`}>{props.children}</span>;
}
