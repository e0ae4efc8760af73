// Plots score against coverage. The further a point lies below the diagonal, the more coverage overrates its tests.

import { html, percent, svg } from "./dom.js";

/**
 * @typedef {object} Point
 * @property {string} name
 * @property {string} language
 * @property {number | null} lineCoverage
 * @property {number | null} score
 * @property {boolean} [isMinor] Small, and without a label.
 * @property {boolean} [isHollow]
 * @property {string} [link]
 * @property {{ lineCoverage: number | null, score: number | null }[]} [trend]
 */

const [WIDTH, HEIGHT, TOP, BOTTOM, RIGHT, AXIS, UNKNOWN_COLUMN] = [540, 400, 16, 354, 520, 52, 56];
const LABEL = { letter: 7.4, height: 14, longest: 26 };
/** @type {Record<string, string>} */
const SHAPES = {
  rust: "M-.9,-.9h1.8v1.8h-1.8z",
  python: "M-1,0a1,1 0 1,0 2,0a1,1 0 1,0 -2,0",
  typescript: "M0,-1.25L1.25,0L0,1.25L-1.25,0z",
  java: "M0,-1.2L1.2,.9H-1.2z",
  other: "M0,1.2L1.2,-.9H-1.2z",
};

/** @param {Pick<Point, "language" | "isMinor" | "isHollow">} point @param {number} x @param {number} y */
function marker({ language, isMinor, isHollow }, x, y) {
  const kind = Object.hasOwn(SHAPES, language) ? language : "other";
  const classes = `marker ${kind}${isMinor ? " minor" : ""}${isHollow ? " hollow" : ""}`;
  return svg("path", { d: SHAPES[kind], class: classes, transform: `translate(${x} ${y}) scale(${isMinor ? 4 : 7})` });
}

/** Gives each label the first free place around its point, and none if there is no room. @param {number[][]} taken */
function labeller(taken) {
  return (/** @type {string} */ name, /** @type {number} */ x, /** @type {number} */ y) => {
    const text = name.length > LABEL.longest ? `…${name.slice(1 - LABEL.longest)}` : name;
    const width = text.length * LABEL.letter;
    const sides = [0, 1, -1, 2, -2].flatMap((row) =>
      [x + 11, x - 11 - width].map((left) => [left, y + row * LABEL.height]),
    );
    const isFree = (/** @type {number[]} */ [left, middle]) =>
      left > AXIS &&
      left + width < WIDTH &&
      middle > 8 &&
      middle < BOTTOM - 4 &&
      taken.every(([start, end, row]) => left > end || left + width < start || Math.abs(row - middle) >= LABEL.height);
    const place = sides.find(isFree);
    if (place) taken.push([place[0], place[0] + width, place[1]]);
    // The width is a guess, so the end that is next to the point is the one to fix.
    const anchor = place && place[0] < x ? { x: x - 11, "text-anchor": "end" } : { x: x + 11 };
    return place && svg("text", { class: "label", y: place[1] + 4, ...anchor }, text);
  };
}

/** Returns the plot of these points, with its legend. @param {Point[]} all @param {string} caption */
export function plot(all, caption) {
  const shown = all.filter((point) => point.score !== null);
  const runs = shown.flatMap((point) => [point, ...(point.trend ?? [])]);
  const lowest = runs.reduce((least, run) => Math.min(least, run.score ?? 100, run.lineCoverage ?? 100), 55);
  const least = Math.max(0, Math.floor((lowest - 5) / 10) * 10);
  const hasUnknownCoverage = shown.some((point) => point.lineCoverage === null);
  const left = AXIS + (hasUnknownCoverage ? UNKNOWN_COLUMN : 0);
  const xOf = (/** @type {number | null} */ share) =>
    share === null ? AXIS + UNKNOWN_COLUMN / 2 - 6 : left + ((share - least) / (100 - least)) * (RIGHT - left);
  const yOf = (/** @type {number | null} */ share) =>
    BOTTOM - (((share ?? 0) - least) / (100 - least)) * (BOTTOM - TOP);

  const ticks = Array.from({ length: 11 }, (_, step) => step * 10).filter(
    (it) => it >= least && (least || it % 20 === 0),
  );
  const grid = ticks.flatMap((tick) => [
    svg("path", { class: "grid", d: `M${xOf(tick)},${TOP}V${BOTTOM}M${AXIS},${yOf(tick)}H${RIGHT}` }),
    svg("text", { x: xOf(tick), y: BOTTOM + 20, "text-anchor": "middle" }, `${tick}%`),
    svg("text", { x: AXIS - 8, y: yOf(tick) + 4, "text-anchor": "end" }, `${tick}%`),
  ]);
  const frame = [
    svg("path", { class: "lax", d: `M${xOf(least + 20)},${BOTTOM}H${RIGHT}V${yOf(80)}z` }),
    ...grid,
    svg("path", { class: "diagonal", d: `M${left},${BOTTOM}L${RIGHT},${TOP}` }),
    svg("text", { class: "zone", x: RIGHT - 10, y: BOTTOM - 10, "text-anchor": "end" }, "gap of 20 points or more"),
    svg("text", { x: (left + RIGHT) / 2, y: HEIGHT - 4, "text-anchor": "middle" }, "lines covered"),
    svg("text", { transform: `translate(10 ${BOTTOM / 2}) rotate(-90)`, "text-anchor": "middle" }, "faults noticed"),
    hasUnknownCoverage && svg("text", { x: xOf(null), y: BOTTOM + 20, "text-anchor": "middle" }, "n/a"),
  ];

  const major = shown.filter((point) => !point.isMinor);
  const label = labeller(major.map((it) => [xOf(it.lineCoverage) - 7, xOf(it.lineCoverage) + 7, yOf(it.score)]));
  const draw = (/** @type {Point} */ point) => {
    const [x, y] = [xOf(point.lineCoverage), yOf(point.score)];
    const earlier = (point.trend ?? []).filter((run) => run.score !== null);
    const trail = earlier.map((run) => `${xOf(run.lineCoverage)},${yOf(run.score)}`).join(" ");
    return svg(
      point.link ? "a" : "g",
      { href: point.link, tabindex: point.isMinor && -1 },
      svg("title", {}, `${point.name}\n${percent(point.lineCoverage)} covered, ${percent(point.score)} noticed`),
      trail && svg("polyline", { class: "trail", points: trail }),
      marker(point, x, y),
      !point.isMinor && label(point.name, x, y),
    );
  };
  const dots = [...shown.filter((point) => point.isMinor), ...major].map(draw);
  const key = (/** @type {string} */ language) =>
    html("span", {}, svg("svg", { viewBox: "-9 -9 18 18", class: "key" }, marker({ language }, 0, 0)), language);
  return html(
    "figure",
    { class: "plot" },
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-label": "Line coverage against mutation score" },
      frame,
      dots,
    ),
    html("figcaption", {}, [...new Set(shown.map((point) => point.language))].map(key), caption),
  );
}
