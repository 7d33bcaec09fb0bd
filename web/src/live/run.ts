// SQL that is running on the server, and what it has to show.
import { batch, signal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";

import { type Notice, type Problem, isOutage, isRefusedSecret, problemOf } from "../api/http";
import { type Done, type WatchEvent, type WatchOptions, watch } from "../api/watch";
import { type Picture, advance, emptyPicture } from "./picture";
import { Rate } from "./rates";
import { link, overview, refresh } from "./server";
import { takeSlot } from "./slots";

export type Phase =
  | "starting"
  | "live"
  | "done"
  | "stopped"
  | "failed"
  | "reconnecting"
  /** It has given its connection to a later query. */
  | "displaced";

const STARTED_AFRESH: Notice = {
  kind: "notice",
  message: "the query has started afresh",
  hint: "of a stream it has only what RETAIN kept; a materialized view would have kept its windows",
};

const STATE_LOST: Notice = {
  kind: "notice",
  message: "what the query reads is no longer there",
  hint: "if the server was restarted: weir serve --data DIR keeps its state",
};

const MOST_NOTICES = 20;

export class Run {
  readonly phase = signal<Phase>("starting");
  readonly picture = signal<Picture | null>(null);
  readonly problem = signal<Problem | null>(null);
  readonly statements = signal<Done[]>([]);
  readonly notices = signal<Notice[]>([]);
  readonly noticeCount = signal(0);

  /** Of its changes. */
  readonly rate = new Rate();

  /** Whether it has gone on with its last statement alone, which positions then count from. */
  hasResumed = false;

  /** Ends the connection, or the wait for one. */
  private release: (() => void) | null = null;

  constructor(
    readonly sql: string,
    private readonly options: WatchOptions,
  ) {}

  get isActive(): boolean {
    return ["starting", "live", "reconnecting"].includes(this.phase.value);
  }

  /** Settles when its first connection ends. */
  start(): Promise<void> {
    return this.follow(this.sql);
  }

  stop(): void {
    if (this.isActive) {
      this.enter("stopped");
    }
  }

  /** Runs only the query again, and never the writes that came before it. */
  resume(): void {
    const query = this.liveQuery();
    if (query !== null) {
      this.hasResumed = true;
      this.statements.value = [];
      this.notices.value = [];
      this.noticeCount.value = 0;
      void this.follow(query);
    }
  }

  liveQuery(): string | null {
    const head = this.picture.peek()?.head;
    return head?.kind === "relation" || head?.kind === "stream" ? head.sql : null;
  }

  private enter(phase: Phase): void {
    this.release?.();
    this.release = null;
    this.phase.value = phase;
  }

  private async follow(sql: string): Promise<void> {
    this.enter("starting");
    this.problem.value = null;
    const controller = new AbortController();
    const freeSlot = takeSlot(() => {
      if (this.phase.peek() === "live") {
        this.enter("displaced");
      }
    });
    const leave = (): void => this.enter("displaced");
    window.addEventListener("pagehide", leave);
    this.release = () => {
      controller.abort();
      freeSlot();
      window.removeEventListener("pagehide", leave);
    };
    try {
      for await (const event of watch(sql, this.options, controller.signal)) {
        controller.signal.throwIfAborted();
        try {
          batch(() => this.take(event));
        } catch (cause) {
          throw new Error("a result could not be shown", { cause });
        }
      }
      controller.signal.throwIfAborted();
      this.enter("done");
    } catch (error) {
      if (!controller.signal.aborted) {
        this.fail(problemOf(error));
      }
    }
  }

  private take({ name, data }: WatchEvent): void {
    if (name === "result") {
      this.picture.value = emptyPicture(data);
      this.addNotices(this.hasResumed ? [STARTED_AFRESH] : []);
      this.phase.value = this.liveQuery() === null ? "starting" : "live";
    } else if (name === "frame" && this.picture.value !== null) {
      this.picture.value = advance(this.picture.value, data);
      this.rate.note(data.change_count);
    } else if (name === "notices") {
      this.addNotices(data.notices ?? [], data.notice_count);
    } else if (name === "done") {
      this.statements.value = this.statements.value.concat(data);
    }
  }

  private addNotices(notices: Notice[], count = notices.length): void {
    this.notices.value = this.notices.value.concat(notices).slice(0, MOST_NOTICES);
    this.noticeCount.value += count;
  }

  private fail(problem: Problem): void {
    const isPassing = isOutage(problem) || isRefusedSecret(problem);
    if (isPassing && this.liveQuery() !== null) {
      this.awaitServer();
    } else {
      this.problem.value = problem;
      this.addNotices(this.hasResumed && problem.sqlstate === "42P01" ? [STATE_LOST] : []);
      this.enter("failed");
    }
    if (isPassing && link.peek() === "online") {
      window.setTimeout(() => void refresh(), 250);
    }
  }

  /** It tries again after the next poll that succeeds. */
  private awaitServer(): void {
    this.enter("reconnecting");
    const stale = overview.peek();
    this.release = overview.subscribe((fresh) => {
      if (fresh !== stale) {
        this.resume();
      }
    });
  }
}

/** A run that lasts as long as its component has this SQL. */
export function useRun(sql: string, rows: number): Run {
  const run = useMemo(() => new Run(sql, { rows }), [sql, rows]);
  useEffect(() => {
    void run.start();
    return () => run.stop();
  }, [run]);
  return run;
}
