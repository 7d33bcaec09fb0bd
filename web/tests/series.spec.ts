// What a chart draws for a run of frames. These need no browser.
import { expect, test } from "@playwright/test";

import type { Frame, Head } from "../src/api/frames";
import { type Picture, advance, emptyPicture } from "../src/live/picture";
import { type ChartKind, asSteps, chartOf, usualAxes } from "../src/ui/series";

function pictureOf(kind: Head["kind"], columns: Record<string, string>, frames: Partial<Frame>[]) {
  const head = {
    kind,
    sql: "",
    columns: Object.entries(columns).map(([name, type]) => ({ name, type })),
  };
  return frames.reduce<Picture>(
    (last, frame, i) => advance(last, { rows: [], change_count: i + 1, time: String(i), ...frame }),
    emptyPicture(head),
  );
}

function usualChart(picture: Picture, kind: ChartKind) {
  return chartOf(picture, kind, usualAxes(picture, kind));
}

test("a line has a gap while its row is gone", () => {
  const frames = [
    [
      ["a", "100"],
      ["b", "10"],
    ],
    [["b", "11"]],
    [],
    [["a", "5"]],
  ];
  const picture = pictureOf(
    "relation",
    { k: "text", v: "integer" },
    frames.map((rows) => ({ rows })),
  );
  expect(usualChart(picture, "line").series).toEqual([
    { label: "a", values: [100, null, null, 5] },
    { label: "b", values: [10, 11, null, null] },
  ]);
  expect(asSteps(usualChart(picture, "line"))).toMatchObject({
    xs: [0, 1, 1, 2, 2, 3, 3],
    series: [{ values: [100, 100, null, null, null, null, 5] }, {}],
  });
});

test("each row of a relation has a bar, whatever its key", () => {
  const rows = [
    ["north", "a", "1"],
    ["north", "b", "2"],
  ];
  const columns = { zone: "text", meter: "text", sum: "bigint" };
  expect(usualChart(pictureOf("relation", columns, [{ rows, key: [0, 1] }]), "bar")).toMatchObject({
    labels: ["north · a", "north · b"],
    series: [{ label: "sum", values: [1, 2] }],
  });
  const total = pictureOf("relation", { count: "bigint", avg: "real" }, [
    { rows: [["6", "2"]], key: [] },
  ]);
  expect(usualChart(total, "bar").series.map((series) => series.values)).toEqual([[6], [2]]);
});

test("a numeric key is the x of a line", () => {
  const rows = [
    ["2023", "5"],
    ["2024", "NaN"],
    ["2025", "7"],
  ];
  const picture = pictureOf("relation", { year: "integer", sum: "real" }, [{ rows, key: [0] }]);
  expect(usualChart(picture, "line")).toMatchObject({
    xs: [2023, 2024, 2025],
    series: [{ values: [5, null, 7] }],
  });
});

test("a long stream's history is bounded, keeps both its ends, and says so", () => {
  const frames = Array.from({ length: 30 }, (_, frame) => ({
    rows: Array.from({ length: 4000 }, (_, i) => [String(frame * 4000 + i), "1"]),
  }));
  const chart = usualChart(pictureOf("stream", { _time: "bigint", v: "integer" }, frames), "line");
  expect([chart.xs[0], chart.xs.at(-1)]).toEqual([0, 119999]);
  expect(chart.xs.length).toBeLessThan(40000);
  expect(chart.omissions).toEqual(["Thinned: not every row has a point."]);
});

test("a stream's time is no measure, and its numbered sensors are series", () => {
  const rows = [1, 2, 3, 4].map((t) => [t, t, t % 2, 10 * t].map(String));
  const columns = { _time: "bigint", ts: "bigint", sensor: "integer", v: "real" };
  expect(usualChart(pictureOf("stream", columns, [{ rows }]), "line").series).toEqual([
    { label: "1", values: [10, undefined, 30, undefined] },
    { label: "0", values: [undefined, 20, undefined, 40] },
  ]);
});

test("a stream's bars are those that have had a row last", () => {
  const rows = [...Array(70).keys(), 0].map((host, t) => [String(t), `h${host}`, String(2 * t)]);
  const picture = pictureOf("stream", { _time: "bigint", host: "text", v: "real" }, [{ rows }]);
  const { labels, series } = usualChart(picture, "bar");
  expect([labels?.slice(0, 2), series[0]?.values[0], labels?.length]).toEqual([
    ["h0", "h11"],
    140,
    60,
  ]);
});
