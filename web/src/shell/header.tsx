import type { JSX } from "preact";

import { authorization, setAuthorization } from "../api/http";
import { short } from "../format";
import { type Link, link, overview } from "../live/server";
import { Badge, type Tone } from "../ui/messages";
import { PAGES, type Page, addressOf } from "./route";
import { theme, toggleTheme } from "./theme";

export const TITLES: Record<Page, string> = {
  start: "Start",
  query: "Query",
  network: "Network",
  health: "Health",
};

const LINKS: Record<Link, [Tone, string]> = {
  connecting: ["plain", "Connecting"],
  online: ["good", "Connected"],
  offline: ["bad", "Disconnected"],
  locked: ["plain", "Signed out"],
};

/** A new page has none of the rows that the last one was shown. */
function signOut(): void {
  setAuthorization(null);
  sessionStorage.clear();
  location.reload();
}

function ThemeButton(): JSX.Element {
  const isDark = theme.value === "dark";
  const label = `Switch to the ${isDark ? "light" : "dark"} theme`;
  return (
    <button class="icon" aria-label={label} title={label} onClick={toggleTheme}>
      <svg viewBox="0 0 20 20" width="18" height="18" aria-hidden>
        <circle cx="10" cy="10" r="7.2" fill="none" stroke="currentColor" stroke-width="1.6" />
        <path d="M10 3a7 7 0 0 1 0 14z" fill="currentColor" />
      </svg>
    </button>
  );
}

function Tab({ page, isCurrent }: { page: Page; isCurrent: boolean }): JSX.Element {
  const incidents = page === "health" ? overview.value.incidentCount : 0;
  return (
    <a href={addressOf(page)} aria-current={isCurrent ? "page" : undefined}>
      {TITLES[page]}
      {incidents > 0 && (
        <span class="tally" title="Incidents">
          {short(incidents)}
        </span>
      )}
    </a>
  );
}

/** It has no tabs while there is no page. */
export function Header({ page }: { page: Page | null }): JSX.Element {
  const [tone, label] = LINKS[link.value];
  return (
    <header class="top">
      <span class="brand">
        <img src="console/icon.svg" alt="" width="24" height="24" />
        Weir
      </span>
      {page !== null && (
        <nav aria-label="Pages">
          {PAGES.map((each) => (
            <Tab key={each} page={each} isCurrent={each === page} />
          ))}
        </nav>
      )}
      <div class="top-end">
        {overview.value.isReadOnly && <Badge tone="plain">Read only</Badge>}
        <span role="status" aria-label="Connection">
          <Badge tone={tone}>{label}</Badge>
        </span>
        <ThemeButton />
        {authorization.value !== null && page !== null && (
          <button onClick={signOut}>Sign out</button>
        )}
      </div>
    </header>
  );
}
