// The page of one run: its top bar, its keyboard shortcuts, and the view that the URL selects.

import { filesByPath, linkToMutant, mutants, mutantsById, report, SURVIVING } from "./data.js";
import { html } from "./dom.js";
import { matchesSearch, searchFor } from "./filters.js";
import { mutantList } from "./list.js";
import { overview } from "./overview.js";
import { SourceView } from "./source.js";
import { themeButton } from "./theme.js";

const repository = report.polymut.repository ?? "polymut";
const main = html("main");
const search = html("input", { type: "search", placeholder: "Search mutants  /", "aria-label": "Search mutants" });
const tabs = [html("a", { href: "#overview" }, "Overview"), html("a", { href: "#mutants" }, "Mutants")];
/** The name of the open file, in the top bar. */
const openFile = html("span", { class: "open-file wide" });
/** The overview is kept, so that its sort order and open folders are too. @type {HTMLElement | undefined} */
let overviewElement;
/** @type {SourceView | undefined} */
let sourceView;

function address() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const mutant = mutantsById.get(wanted.get("mutant") ?? "");
  const file = mutant?.file ?? filesByPath.get(wanted.get("file") ?? "");
  return { wanted, mutant, file, line: mutant?.location.start.line ?? Number(wanted.get("line")) };
}

function redraw() {
  sourceView = undefined;
  showView();
}

function showView() {
  const { wanted, mutant, file, line } = address();
  tabs[0].ariaCurrent = file || wanted.has("mutants") ? null : "page";
  tabs[1].ariaCurrent = wanted.has("mutants") ? "page" : null;
  openFile.textContent = file?.path.split("/").at(-1) ?? "";
  document.title = `${file?.path ?? repository} · polymut`;
  if (file && sourceView?.file === file) return sourceView.select(line, mutant);
  sourceView = file && new SourceView(file, redraw);
  if (sourceView) {
    main.replaceChildren(sourceView.element);
  } else if (wanted.has("mutants")) {
    main.replaceChildren(mutantList(redraw));
  } else {
    overviewElement ??= overview();
    main.replaceChildren(overviewElement);
    const missing = wanted.get("mutant") ?? wanted.get("file");
    if (missing) main.prepend(html("p", { class: "alert" }, `This report does not have ${missing}.`));
  }
  scrollTo(0, 0);
  sourceView?.select(line, mutant);
}

/** Opens the next or the previous survivor, and wraps around at the ends. @param {1 | -1} direction */
function goToSurvivor(direction) {
  const { mutant, file, line } = address();
  const next =
    file?.mutants.find((each) => each.location.start.line >= line)?.index ?? file?.mutants.at(-1)?.index ?? 0;
  const from = mutant?.index ?? next - 0.5;
  const survivors = mutants.filter((each) => SURVIVING.includes(each.status) && matchesSearch(each));
  if (direction < 0) survivors.reverse();
  const target = survivors.find((each) => (each.index - from) * direction > 0) ?? survivors[0];
  if (target) location.hash = linkToMutant(target);
}

/** @type {Record<string, () => unknown>} */
const KEYS = {
  n: () => goToSurvivor(1),
  p: () => goToSurvivor(-1),
  "/": () => search.focus(),
  Escape: () => address().mutant && sourceView?.select(address().line),
};

addEventListener("keydown", (event) => {
  const isTyping = event.target === search || event.target instanceof HTMLSelectElement;
  if (isTyping && ["Escape", "Enter"].includes(event.key)) search.blur();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
});
addEventListener("hashchange", showView);
// A link to the current URL fires no `hashchange`.
main.addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest("a")?.hash === location.hash) showView();
});
search.addEventListener("input", () => {
  searchFor(search.value);
  if (address().wanted.has("mutants")) redraw();
  else location.hash = "#mutants";
});

const stepper = (/** @type {string} */ key, /** @type {string} */ label) =>
  html("button", { id: `key-${key}`, click: KEYS[key] }, label, html("kbd", {}, key));
const steppers = [stepper("p", "Previous"), stepper("n", "Next survivor")];
const bar = html("nav", {}, html("b", {}, repository), tabs, openFile, search, steppers, themeButton());
document.body.append(html("header", { class: "bar" }, bar), main);
showView();
