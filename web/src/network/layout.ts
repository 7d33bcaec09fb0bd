// Where the boxes go, by dagre's layered layout. Rows flow from the top down.
import {
  type EdgeLabel,
  Graph as Dagre,
  type GraphLabel,
  type NodeLabel,
  layout,
} from "@dagrejs/dagre";

import type { Arrow, Box, Graph } from "./graph";

export interface Rectangle {
  left: number;
  top: number;
  width: number;
  height: number;
}

export interface Layout {
  width: number;
  height: number;
  /** In reading order. */
  places: Map<string, Rectangle>;
  /** Each with its line, as an SVG path. */
  arrows: (Arrow & { path: string })[];
}

interface Point {
  x: number;
  y: number;
}

const ARROWHEAD_PX = 6;

function sizeOf(box: Box): { width: number; height: number } {
  if (box.kind !== "operator") {
    return { width: 190, height: 64 };
  }
  return { width: 190, height: box.operator.detail === box.operator.operator ? 28 : 46 };
}

/** It leaves each point straight down, and so reaches the next. */
function curveThrough(points: Point[]): string {
  return points
    .map(({ x, y }, i) => {
      const last = points[i - 1];
      if (last === undefined) {
        return `M${x},${y}`;
      }
      const middle = (last.y + y) / 2;
      return `C${last.x},${middle} ${x},${middle} ${x},${y}`;
    })
    .join("");
}

function middleOf(place: Rectangle): Point {
  return { x: place.left + place.width / 2, y: place.top + place.height / 2 };
}

/**
 * It goes sideways only between two levels, whose boxes may be higher than its own two. Of dagre's
 * points it keeps those that lead past other boxes.
 */
function pathBetween(
  from: Rectangle,
  to: Rectangle,
  points: Point[],
  levelHeights: Map<number, number>,
): string {
  const start = middleOf(from);
  const target = middleOf(to);
  const reach = (y: number): number => (levelHeights.get(y) ?? 0) / 2;
  const beside = points.filter(({ y }) => y > start.y && y < target.y && levelHeights.has(y));
  const pull = ((beside.at(-1) ?? start).x - target.x) / 6;
  const x = target.x + Math.max(-to.width / 4, Math.min(pull, to.width / 4));
  return curveThrough([
    { x: start.x, y: from.top + from.height },
    { x: start.x, y: start.y + reach(start.y) },
    ...beside.flatMap((point) =>
      [-1, 1].map((side) => ({ x: point.x, y: point.y + side * reach(point.y) })),
    ),
    { x, y: target.y - reach(target.y) - ARROWHEAD_PX },
    { x, y: to.top - ARROWHEAD_PX },
  ]);
}

/** A text that is the same for all graphs that have the same layout. */
export function shapeOf(graph: Graph): string {
  return JSON.stringify([[...graph.boxes.keys()], graph.arrows]);
}

/** dagre knows the boxes by number, so that no name can mean anything to it. */
export function layOut(graph: Graph): Layout {
  const boxes = [...graph.boxes.values()];
  const numbers = new Map(boxes.map((box, i) => [box.id, String(i)]));
  const numberOf = (id: string): string => numbers.get(id) ?? "";
  const dagre = new Dagre<GraphLabel, NodeLabel, EdgeLabel>();
  dagre.setGraph({ rankdir: "TB", nodesep: 22, ranksep: 28, marginx: 20, marginy: 20 });
  boxes.forEach((box) => dagre.setNode(numberOf(box.id), sizeOf(box)));
  graph.arrows.forEach(({ from, to }) => dagre.setEdge(numberOf(from), numberOf(to), {}));
  layout(dagre);

  function placeOf(id: string): Rectangle {
    const { x = 0, y = 0, width, height } = dagre.node(numberOf(id));
    return { left: x - width / 2, top: y - height / 2, width, height };
  }
  const places = boxes.map((box) => [box.id, placeOf(box.id)] as const);
  places.sort(([, a], [, b]) => a.top + a.height / 2 - (b.top + b.height / 2) || a.left - b.left);
  const levelHeights = new Map<number, number>();
  for (const [, place] of places) {
    const { y } = middleOf(place);
    levelHeights.set(y, Math.max(levelHeights.get(y) ?? 0, place.height));
  }
  const { width = 0, height = 0 } = dagre.graph();
  return {
    width,
    height,
    places: new Map(places),
    arrows: graph.arrows.map(({ from, to }) => {
      const { points = [] } = dagre.edge(numberOf(from), numberOf(to));
      return { from, to, path: pathBetween(placeOf(from), placeOf(to), points, levelHeights) };
    }),
  };
}
