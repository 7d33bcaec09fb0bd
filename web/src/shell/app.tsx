import type { JSX } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";

import { UNREACHABLE } from "../api/http";
import { HealthPage } from "../health/page";
import { catalog, ownRelations } from "../live/catalog";
import { link, outage } from "../live/server";
import { NetworkPage } from "../network/page";
import { QueryPage } from "../query/page";
import { hasDemo } from "../start/demo";
import { StartPage } from "../start/page";
import { DropTarget } from "../start/upload";
import { Empty, Loading } from "../ui/messages";
import { Header, TITLES } from "./header";
import { type Page, addressOf, route } from "./route";
import { SignIn } from "./sign-in";

const CONTENTS: Record<Page, () => JSX.Element> = {
  start: StartPage,
  query: QueryPage,
  network: NetworkPage,
  health: HealthPage,
};

function Disconnected(): JSX.Element {
  const problem = outage.value;
  return (
    <p class="outage" role="alert">
      <b>The server does not answer.</b>{" "}
      {problem !== null &&
        problem.message !== UNREACHABLE.message &&
        `It said: ${problem.message}. `}
      What is shown may be out of date. The console keeps trying, and goes on when it is back.
    </p>
  );
}

/** A fault in one page leaves the others usable. */
function Content({ page }: { page: Page }): JSX.Element {
  const [fault] = useErrorBoundary(console.error) as [unknown, unknown];
  const Shown = CONTENTS[page];
  return fault === undefined ? (
    <Shown />
  ) : (
    <Empty title="This page has failed">Reload it. The browser's log has the cause.</Empty>
  );
}

export function App(): JSX.Element {
  const isLocked = link.value === "locked";
  const isReady = catalog.value !== null && !isLocked;
  const named = route.value.page;
  const usual = hasDemo.value || ownRelations.value.length === 0 ? "start" : "query";
  const page = isReady ? (named ?? usual) : null;

  useEffect(() => {
    document.title = page === null ? "Weir" : `${TITLES[page]} · Weir`;
    if (page !== null && named === null) {
      location.replace(addressOf(page));
    }
  }, [page, named]);

  return (
    <>
      <Header page={page} />
      {link.value === "offline" && <Disconnected />}
      <main key={page} class={link.value === "offline" ? "stale" : ""}>
        {isLocked && <SignIn />}
        {!isLocked && page === null && <Loading what="Connecting to the server…" />}
        {page !== null && <Content page={page} />}
      </main>
      {page !== null && <DropTarget />}
    </>
  );
}
