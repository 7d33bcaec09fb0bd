// The boxes and arrows of all that runs, from the rows of the system tables.
import type { Input, Overview, View } from "../live/server";

/** A row of weir_operators. */
export interface Operator {
  view: string;
  id: number;
  depth: number;
  operator: string;
  detail: string;
  rows_in: number;
  rows_out: number;
  state_rows: number;
  state_bytes: number;
  shared_by: number;
  shared_part: string | null;
  counts_wider: boolean;
  reads: string | null;
  rate: number | null;
}

export type Box = { id: string } & (
  | { kind: "input"; name: string; input: Input | null }
  | { kind: "view"; name: string; view: View }
  | { kind: "operator"; operator: Operator; /** That it runs for. */ views: string[] }
);

export interface Arrow {
  from: string;
  to: string;
}

export interface Graph {
  boxes: Map<string, Box>;
  arrows: Arrow[];
  /** Of the views and inputs that found no room. */
  omittedCount: number;
}

interface Tree {
  operator: Operator;
  inputs: Tree[];
}

/** More are slow to lay out, and nobody could read them. */
const MOST_BOXES = 250;

/** Streams, tables, views, sinks and rules share their names. */
export function idOfName(name: string): string {
  return `name ${name}`;
}

export function rateOf(box: Box | undefined): number | null {
  switch (box?.kind) {
    case "input":
      return box.input?.rate ?? null;
    case "view":
      return box.view.rate;
    case "operator":
      return box.operator.counts_wider ? null : box.operator.rate;
    default:
      return null;
  }
}

/** Each operator comes before its inputs, which are one level deeper. A rule has two trees. */
function treesOf(operators: Operator[]): Tree[] {
  const roots: Tree[] = [];
  const path: Tree[] = [];
  for (const operator of operators) {
    const tree = { operator, inputs: [] };
    (path[operator.depth - 1]?.inputs ?? roots).push(tree);
    path[operator.depth] = tree;
  }
  return roots;
}

function groupByView(operators: Operator[]): Map<string, Operator[]> {
  const groups = new Map<string, Operator[]>();
  for (const operator of operators) {
    const group = groups.get(operator.view) ?? [];
    group.push(operator);
    groups.set(operator.view, group);
  }
  return groups;
}

class Builder {
  readonly boxes = new Map<string, Box>();
  readonly arrows = new Map<string, Arrow>();
  private readonly sharedIds = new Map<string, string>();
  private readonly inputs: Map<string, Input>;
  private readonly views: Map<string, View>;

  constructor(
    overview: Overview,
    private readonly showsOperators: boolean,
  ) {
    this.inputs = new Map(overview.inputs.map((input) => [input.name, input]));
    this.views = new Map(overview.views.map((view) => [view.name, view]));
  }

  /** A file that a query names, or weir_incidents, is an input without figures. */
  addName(name: string): string {
    const id = idOfName(name);
    const view = this.views.get(name);
    const input = this.inputs.get(name) ?? null;
    this.boxes.set(
      id,
      view ? { id, kind: "view", name, view } : { id, kind: "input", name, input },
    );
    return id;
  }

  addView(view: View, operators: Operator[]): void {
    const [root, ruleQuery] = treesOf(operators);
    const id = this.addName(view.name);
    // One that has stopped or ended has no operators.
    const sources =
      root === undefined
        ? view.reads.map((name) => this.addName(name))
        : this.addTree(root, ruleQuery);
    this.connect(sources, id);
    for (const stream of view.inserts_into ?? []) {
      this.connect([id], this.addName(stream));
    }
  }

  private connect(sources: string[], to: string): void {
    for (const from of sources) {
      this.arrows.set(JSON.stringify([from, to]), { from, to });
    }
  }

  /** Gives the boxes that its rows come out of. A scan is just the arrow from what it reads. */
  private addTree({ operator, inputs }: Tree, ruleQuery?: Tree): string[] {
    if (operator.reads === operator.view) {
      return ruleQuery === undefined ? [] : this.addTree(ruleQuery);
    }
    if (operator.reads !== null) {
      return [this.addName(operator.reads)];
    }
    const sources = inputs.flatMap((input) => this.addTree(input, ruleQuery));
    if (!this.showsOperators) {
      return sources;
    }
    const id = this.idOf(operator, sources);
    const known = this.boxes.get(id);
    if (known?.kind !== "operator") {
      this.boxes.set(id, { id, kind: "operator", operator, views: [operator.view] });
    } else if (!known.views.includes(operator.view)) {
      known.views.push(operator.view);
    }
    this.connect(sources, id);
    return [id];
  }

  /** A shared operator is one box, unless its queries see it do different things. */
  private idOf(operator: Operator, sources: string[]): string {
    const own = `operator ${operator.id} ${operator.view}`;
    if (operator.shared_part === null) {
      return own;
    }
    const work = JSON.stringify([operator.shared_part, operator.detail, sources]);
    const id = this.sharedIds.get(work) ?? own;
    this.sharedIds.set(work, id);
    return id;
  }
}

/** With a filter, it has what is so named, and the views that read that. */
export function buildGraph(
  overview: Overview,
  operators: Operator[],
  options: { filter: string; showsOperators: boolean },
): Graph {
  const builder = new Builder(overview, options.showsOperators);
  const byView = groupByView(operators);
  const matches = (name: string): boolean =>
    name.toLowerCase().includes(options.filter.toLowerCase());
  const named = overview.views.filter((view) => matches(view.name));
  const readers = overview.views.filter(({ name, reads }) => !matches(name) && reads.some(matches));

  let omittedCount = 0;
  for (const view of [...named, ...readers]) {
    if (builder.boxes.size < MOST_BOXES) {
      builder.addView(view, byView.get(view.name) ?? []);
    } else {
      omittedCount++;
    }
  }
  for (const { name } of overview.inputs.filter((input) => matches(input.name))) {
    if (builder.boxes.size < 2 * MOST_BOXES) {
      builder.addName(name);
    } else {
      omittedCount++;
    }
  }
  return { boxes: builder.boxes, arrows: [...builder.arrows.values()], omittedCount };
}
