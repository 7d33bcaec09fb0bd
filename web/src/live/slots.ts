// A browser opens six connections to a server, for all its tabs together. Each running query holds
// one, so a seventh request would wait for ever. Tabs therefore tell each other of their queries,
// and the oldest gives way.

const MOST_RUNNING = 4;

interface Announcement {
  id: number;
  isRunning: boolean;
}

/** Calls `giveWay` once too many later queries are running. The result lets go of the slot. */
export function takeSlot(giveWay: () => void): () => void {
  const channel = new BroadcastChannel("weir.queries");
  const id = Math.random();
  const later = new Set<number>();
  channel.onmessage = ({ data }: MessageEvent<Announcement>) => {
    if (data.isRunning) {
      later.add(data.id);
    } else {
      later.delete(data.id);
    }
    if (later.size >= MOST_RUNNING) {
      giveWay();
    }
  };
  channel.postMessage({ id, isRunning: true } satisfies Announcement);
  return () => {
    channel.postMessage({ id, isRunning: false } satisfies Announcement);
    channel.close();
  };
}
