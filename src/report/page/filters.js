// The filters and the search, which decide which mutants the list and the source view show.

import { mutants, rangeOf, STATUSES, SURVIVING, statusBadge } from "./data.js";
import { html } from "./dom.js";

/** @typedef {import("./data.js").Mutant} Mutant */

/** @type {Record<string, (mutant: Mutant) => string | undefined>} */
const FACETS = {
  project: (mutant) => mutant.file.project,
  diagnosis: (mutant) => mutant.diagnosis,
  operator: (mutant) => mutant.mutatorName,
  decision: (mutant) => mutant.triage?.class,
  change: (mutant) => mutant.change,
};
const SEARCHED_LETTERS = 200;

const shownStatuses = new Set(SURVIVING);
/** @type {Map<string, string>} */
const choices = new Map();
/** @type {string[]} */
let searchWords = [];
/** The searchable text of each mutant, by its index. @type {string[]} */
const searchTexts = [];

/**
 * Sets the search. Operators and short names stay with their neighbours, so that `n + 1` finds that code.
 * @param {string} text
 */
export function searchFor(text) {
  const words = text.toLowerCase().trim();
  searchWords = words ? words.split(/(?<=\S{3})\s+(?=\S{3})/) : [];
}

/** @param {Mutant} mutant */
function searchText(mutant) {
  const [start, end] = rangeOf(mutant);
  const code = mutant.file.source.slice(start, Math.min(end, start + SEARCHED_LETTERS));
  const place = `${mutant.file.path}:${mutant.location.start.line}`;
  return `${mutant.id} ${place} ${mutant.function ?? ""} ${code} ${mutant.replacement}`.toLowerCase();
}

/** Returns whether a mutant passes the menus and the search, whatever its status. @param {Mutant} mutant */
export function matchesSearch(mutant) {
  for (const [facet, choice] of choices) if (FACETS[facet](mutant) !== choice) return false;
  if (searchWords.length > 0) searchTexts[mutant.index] ??= searchText(mutant);
  return searchWords.every((word) => searchTexts[mutant.index].includes(word));
}

/** Returns whether a mutant passes all filters. @param {Mutant} mutant */
export function isShown(mutant) {
  return shownStatuses.has(mutant.status) && matchesSearch(mutant);
}

const facetValues = Object.entries(FACETS).map(([facet, read]) => ({
  facet,
  values: [...new Set(mutants.map(read))].filter((value) => value !== undefined).sort(),
}));

/**
 * Returns the bar of filters, with the counts of these mutants by status.
 * @param {Mutant[]} subset @param {() => void} redraw
 */
export function filterBar(subset, redraw) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const mutant of subset)
    counts.set(mutant.status, (counts.get(mutant.status) ?? 0) + Number(matchesSearch(mutant)));
  const redrawAround = (/** @type {string} */ id) => {
    redraw();
    document.getElementById(id)?.focus();
  };
  const toggle = (/** @type {string} */ status) => {
    const click = () => {
      if (!shownStatuses.delete(status)) shownStatuses.add(status);
      redrawAround(`show-${status}`);
    };
    const badge = statusBadge(status, `${STATUSES[status][1]} ${counts.get(status)?.toLocaleString("en")}`);
    return html("button", { id: `show-${status}`, "aria-pressed": String(shownStatuses.has(status)), click }, badge);
  };
  const menu = (/** @type {{ facet: string, values: string[] }} */ { facet, values }) => {
    const change = (/** @type {{ target: HTMLSelectElement }} */ { target }) => {
      if (target.value) choices.set(facet, target.value);
      else choices.delete(facet);
      redrawAround(target.id);
    };
    const options = values.map((value) => html("option", { value, selected: choices.get(facet) === value }, value));
    const any = html("option", { value: "" }, `any ${facet}`);
    return html("select", { id: `choose-${facet}`, "aria-label": facet, change }, any, options);
  };
  const present = Object.keys(STATUSES).filter((status) => counts.has(status));
  const menus = facetValues.filter(({ values }) => values.length > 1).map(menu);
  return html("div", { class: "filters", role: "group", "aria-label": "Filters" }, present.map(toggle), menus);
}
