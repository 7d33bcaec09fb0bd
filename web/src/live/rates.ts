const SPAN_MS = 4000;

/** How fast a counter has grown over the last few seconds. */
export class Rate {
  private readings: { at: number; total: number }[] = [];

  /** A counter that falls has started afresh. */
  note(total: number, at = performance.now()): void {
    const hasFallen = total < (this.readings.at(-1)?.total ?? 0);
    this.readings = hasFallen ? [] : this.readings;
    this.readings.push({ at, total });
    while ((this.readings[1]?.at ?? at) < at - SPAN_MS) {
      this.readings.shift();
    }
  }

  /** Null until there have been two readings. */
  perSecond(): number | null {
    const first = this.readings[0];
    const last = this.readings.at(-1);
    if (first === undefined || last === undefined || last.at === first.at) {
      return null;
    }
    return ((last.total - first.total) * 1000) / (last.at - first.at);
  }
}

/** The rates of a changing set of counters. */
export class Rates {
  private rates = new Map<string, Rate>();

  /** Gives each item its rate, and forgets the counters that are not among them. */
  measure<Item>(
    items: Item[],
    counterOf: (item: Item) => [name: string, total: number],
  ): (Item & { rate: number | null })[] {
    const earlier = this.rates;
    const now = performance.now();
    this.rates = new Map();
    return items.map((item) => {
      const [name, total] = counterOf(item);
      const rate = earlier.get(name) ?? new Rate();
      this.rates.set(name, rate);
      rate.note(total, now);
      return { ...item, rate: rate.perSecond() };
    });
  }
}
