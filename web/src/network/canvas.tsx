// The drawing: a button for each box, over an SVG of the arrows.
import type { JSX, TargetedPointerEvent } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";

import { useSize } from "../ui/size";
import { BoxContent, kindOf } from "./box";
import { type Graph, rateOf } from "./graph";
import { type Layout, layOut, shapeOf } from "./layout";

interface CanvasProps {
  graph: Graph;
  selected: string | null;
  onSelect: (id: string) => void;
}

const SMALLEST_FITTED_SCALE = 0.7;
const ZOOM_STEP = 1.25;

/** Up and down follow the arrows; left and right go by reading order. */
function neighbourOf(layout: Layout, id: string, key: string): string | undefined {
  const ids = [...layout.places.keys()];
  switch (key) {
    case "ArrowUp":
      return layout.arrows.find((arrow) => arrow.to === id)?.from;
    case "ArrowDown":
      return layout.arrows.find((arrow) => arrow.from === id)?.to;
    case "ArrowLeft":
      return ids[ids.indexOf(id) - 1];
    case "ArrowRight":
      return ids[ids.indexOf(id) + 1];
    default:
      return undefined;
  }
}

/** The box with the most arrows out of it. A drawing that does not fit is first shown from there. */
function hubOf(layout: Layout): string {
  const counts = new Map<string, number>();
  layout.arrows.forEach(({ from }) => counts.set(from, (counts.get(from) ?? 0) + 1));
  const most = Math.max(...counts.values());
  return [...layout.places.keys()].find((id) => counts.get(id) === most) ?? "";
}

/** A mouse drags the drawing. A finger scrolls it anyway. */
function drag(event: TargetedPointerEvent<HTMLElement>): void {
  if (event.pointerType === "mouse" && event.buttons === 1) {
    event.currentTarget.scrollBy(-event.movementX, -event.movementY);
  }
}

function Arrows({ graph, layout, selected }: CanvasProps & { layout: Layout }): JSX.Element {
  return (
    <svg width={layout.width} height={layout.height} aria-hidden>
      <marker
        id="head"
        viewBox="0 0 8 8"
        refX="2"
        refY="4"
        markerWidth="8"
        markerHeight="8"
        markerUnits="userSpaceOnUse"
        orient="90"
      >
        <path d="M0,0L8,4L0,8z" />
      </marker>
      {layout.arrows.map(({ from, to, path }) => {
        const flows = (rateOf(graph.boxes.get(from)) ?? rateOf(graph.boxes.get(to)) ?? 0) > 0;
        const classes = [
          "arrow",
          flows && "flowing",
          [from, to].includes(selected ?? "") && "near",
        ];
        return (
          <path
            key={`${from}\n${to}`}
            class={classes.filter(Boolean).join(" ")}
            d={path}
            marker-end="url(#head)"
          />
        );
      })}
    </svg>
  );
}

export function Canvas(props: CanvasProps): JSX.Element {
  const { graph, selected, onSelect } = props;
  const layout = useMemo(() => layOut(graph), [shapeOf(graph)]);
  const scroller = useRef<HTMLDivElement>(null);
  const buttons = useRef(new Map<string, HTMLElement | null>());
  const { width } = useSize(scroller);
  const [zoom, setZoom] = useState<number | null>(null);
  const [visited, setVisited] = useState("");

  const scale = zoom ?? Math.max(Math.min(width / layout.width, 1), SMALLEST_FITTED_SCALE);

  // Tab stops at one box only, so that it is one step to the panel.
  const stop = [visited, selected ?? "", ...layout.places.keys()].find((id) =>
    layout.places.has(id),
  );

  const isMeasured = width > 0;
  useLayoutEffect(() => {
    buttons.current.get(hubOf(layout))?.scrollIntoView({ block: "start", inline: "center" });
  }, [isMeasured]);

  useEffect(() => {
    buttons.current.get(selected ?? "")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [selected, layout, scale]);

  function move(event: KeyboardEvent, id: string): void {
    const next = buttons.current.get(neighbourOf(layout, id, event.key) ?? "");
    if (next) {
      event.preventDefault();
      next.focus();
    }
  }

  return (
    <div class="canvas">
      <div class="canvas-scroller" ref={scroller} onPointerMove={drag}>
        <div
          class="canvas-extent"
          style={{ width: layout.width * scale, height: layout.height * scale }}
        >
          <div
            class="drawing"
            role="group"
            aria-label="Boxes. The arrow keys move between them."
            style={{ transform: `scale(${scale})` }}
          >
            <Arrows {...props} layout={layout} />
            {[...layout.places].map(([id, place]) => {
              const box = graph.boxes.get(id);
              return (
                box && (
                  <button
                    key={id}
                    ref={(button) => void buttons.current.set(id, button)}
                    class={`box ${kindOf(box)}`}
                    style={{ ...place }}
                    tabIndex={id === stop ? 0 : -1}
                    aria-pressed={id === selected}
                    onClick={() => onSelect(id)}
                    onFocus={() => setVisited(id)}
                    onKeyDown={(event) => move(event, id)}
                  >
                    <BoxContent box={box} />
                  </button>
                )
              );
            })}
          </div>
        </div>
      </div>
      <div class="switch zoom" role="group" aria-label="Zoom">
        <button aria-label="Zoom out" onClick={() => setZoom(Math.max(scale / ZOOM_STEP, 0.1))}>
          −
        </button>
        <button
          onClick={() => {
            const height = scroller.current?.clientHeight ?? 0;
            setZoom(Math.min(width / layout.width, height / layout.height, 1));
          }}
        >
          Fit
        </button>
        <button aria-label="Zoom in" onClick={() => setZoom(Math.min(scale * ZOOM_STEP, 2))}>
          +
        </button>
      </div>
    </div>
  );
}
