// The list of the mutants, from all files, that pass the filters.

import { diffOf, explanationOf } from "./card.js";
import { linkToMutant, messages, mutants, statusBadge } from "./data.js";
import { counted, html } from "./dom.js";
import { activeFilter, filterBar } from "./filters.js";

const ENTRIES_AT_A_TIME = 50;
const LINES_IN_AN_ENTRY = 3;

/** @typedef {import("./data.js").Mutant} ListedMutant */

/** @typedef {{ introduction: string, members: ListedMutant[] }} ListedGroup */

/** Returns the survivors grouped into findings, the most useful first, and then the other mutants. @param {ListedMutant[]} shown */
function inGroups(shown) {
  const left = new Map(shown.map((mutant) => [mutant.id, mutant]));
  const take = (/** @type {string} */ id) => {
    const mutant = left.get(id);
    left.delete(id);
    return mutant ? [mutant] : [];
  };
  const findings = /** @type {{ introduction: string, ids: string[] }[]} */ (messages.groups);
  const groups = findings.map(({ introduction, ids }) => ({ introduction, members: ids.flatMap(take) }));
  const others = Array.from(left.values(), (mutant) => ({ introduction: "", members: [mutant] }));
  return [...groups.filter((group) => group.members.length > 0), ...others];
}

/** @param {ListedGroup} group */
function othersOfGroup({ introduction, members: [first, ...others] }) {
  const place = (/** @type {ListedMutant} */ { file, location }) =>
    (file === first.file ? "line " : `${file.path}:`) + location.start.line;
  const entry = (/** @type {ListedMutant} */ other) => [
    html("a", { href: linkToMutant(other) }, `${place(other)}, ${other.mutatorName}`),
    diffOf(other, LINES_IN_AN_ENTRY),
  ];
  const summary = html("summary", {}, `${introduction}: ${counted(others.length, "more survivor")}`);
  const toggle = () => details.childElementCount === 1 && details.append(...others.flatMap(entry));
  const details = html("details", { toggle }, summary);
  return details;
}

/** @param {ListedGroup} group */
function listEntry(group) {
  const [mutant] = group.members;
  const link = html("a", { href: linkToMutant(mutant) }, `${mutant.file.path}:${mutant.location.start.line}`);
  const facts = [mutant.function && `in ${mutant.function}`, mutant.mutatorName, mutant.change].filter(Boolean);
  return html(
    "li",
    { class: `card ${mutant.status}` },
    html("header", {}, statusBadge(mutant.status), link, html("span", { class: "faint" }, facts.join(" · "))),
    diffOf(mutant, LINES_IN_AN_ENTRY),
    explanationOf(mutant),
    group.members.length > 1 && othersOfGroup(group),
  );
}

/** Returns the list with its filters. */
export function mutantList() {
  const { shown } = activeFilter();
  const groups = inGroups(shown);
  const list = html("ul", { class: "entries" });
  const addMore = () => {
    const count = list.childElementCount;
    list.append(...groups.slice(count, count + ENTRIES_AT_A_TIME).map(listEntry));
    more.hidden = list.childElementCount === groups.length;
    return list.children[count];
  };
  const more = html("button", { class: "more", click: () => addMore().querySelector("a")?.focus() }, "Show more");
  addMore();
  const count = `${counted(shown.length, "mutant")} of ${mutants.length.toLocaleString("en")}`;
  const rest = shown.length < mutants.length && html("span", { class: "faint" }, " · The filters hide the others.");
  const heading = html("h1", { id: "count" }, count, rest);
  return html("div", {}, heading, filterBar(mutants), list, more);
}
