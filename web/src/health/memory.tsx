import type { JSX } from "preact";

import { bytes, counted } from "../format";
import { overview } from "../live/server";
import { Empty } from "../ui/messages";

const MOST_BARS = 12;

export function totalBytes(holders: { state_bytes: number }[]): number {
  return holders.reduce((sum, holder) => sum + holder.state_bytes, 0);
}

/** A bar for each of the largest views. */
export function Memory(): JSX.Element {
  const views = [...overview.value.views].sort((a, b) => b.state_bytes - a.state_bytes);
  const largest = Math.max(views[0]?.state_bytes ?? 0, 1);
  const rest = views.slice(MOST_BARS);
  if (views.length === 0) {
    return <Empty title="No view holds any" />;
  }
  return (
    <ul class="bars" aria-label="Memory by view">
      {views.slice(0, MOST_BARS).map(({ name, state_bytes: size }) => (
        <li key={name}>
          <span class="bar-name">{name}</span>
          <span>{bytes(size)}</span>
          <span class="bar" style={{ width: `${(100 * size) / largest}%` }} />
        </li>
      ))}
      {rest.length > 0 && (
        <li class="quiet">
          <span>{counted(rest.length, "other")}</span>
          <span>{bytes(totalBytes(rest))}</span>
        </li>
      )}
    </ul>
  );
}
