// The page and the object that the address names: #/network/orders. It never holds SQL, so no link
// can run any.
import { signal } from "@preact/signals";

export const PAGES = ["start", "query", "network", "health"] as const;
export type Page = (typeof PAGES)[number];

interface Route {
  page: Page | null;
  subject: string | null;
}

function decoded(text: string | undefined): string | null {
  try {
    return text ? decodeURIComponent(text) : null;
  } catch {
    return null;
  }
}

function readRoute(): Route {
  const [, name, subject] = location.hash.split("/");
  return { page: PAGES.find((page) => page === name) ?? null, subject: decoded(subject) };
}

export const route = signal(readRoute());

window.addEventListener("hashchange", () => {
  route.value = readRoute();
});

export function addressOf(page: Page, subject?: string): string {
  return subject === undefined ? `#/${page}` : `#/${page}/${encodeURIComponent(subject)}`;
}

export function goTo(page: Page, subject?: string): void {
  location.hash = addressOf(page, subject);
}
