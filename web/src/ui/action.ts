import { useState } from "preact/hooks";

import { type Problem, problemOf } from "../api/http";

/** Something that the user asks of the server, and that may take a moment or fail. */
export interface Action {
  isBusy: boolean;
  problem: Problem | null;
  perform: (work: () => Promise<unknown>) => void;
}

export function useAction(): Action {
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState<Problem | null>(null);
  function perform(work: () => Promise<unknown>): void {
    if (isBusy) {
      return;
    }
    setBusy(true);
    setProblem(null);
    work()
      .catch((error: unknown) => setProblem(problemOf(error)))
      .finally(() => setBusy(false));
  }
  return { isBusy, problem, perform };
}

/** For `onSubmit`. No form is ever sent by the browser. */
export function submitting(handle: () => void): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    handle();
  };
}
