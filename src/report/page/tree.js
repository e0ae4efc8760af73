// The tree of folders, files and functions, each with its figures.

import { figuresOf, linkToFile, patternBadge } from "./data.js";
import { html } from "./dom.js";
import { FIGURE_COLUMNS, sortableTable } from "./table.js";

/** @typedef {import("./data.js").SourceFile} SourceFile */

/** With at most this many files, every folder starts open. */
const FEW_FILES = 60;

/** @param {string} title @returns {import("./table.js").Column[]} */
function treeColumns(title) {
  return [
    {
      title,
      kind: "text",
      value: (row) => row.name,
      show: (row) => (row.link ? html("a", { href: row.link, class: row.complexity && "code" }, row.name) : row.name),
    },
    ...FIGURE_COLUMNS,
    {
      title: "Complexity",
      kind: "wide",
      hint: "The number of paths through a function (cyclomatic complexity)",
      value: (row) => row.complexity,
    },
    {
      title: "CRAP",
      kind: "wide",
      hint: "Complexity² × (1 − coverage)³ + complexity. For a file or a folder, its worst function's",
      value: (row) => row.crap,
      show: (row) => row.crap?.toFixed(1),
    },
    { title: "Pattern", kind: "text wide", value: (row) => row.pattern, show: (row) => patternBadge(row.pattern) },
  ];
}

/** @param {SourceFile} file */
function functionRows(file) {
  return file.functions.map((each) => ({ ...each, link: linkToFile(file.path, each.location.start.line) }));
}

/** @param {{ crap: number | null }[]} rows */
function worstCrap(rows) {
  return rows.reduce((worst, row) => Math.max(worst, row.crap ?? 0), 0) || null;
}

/**
 * Returns the rows for the files in one folder. A folder with only one entry shares a row with it.
 * @param {SourceFile[]} files @param {number} shared The length of the folder that they lie in. @param {boolean} isOpen
 * @returns {any[]}
 */
function rowsBelow(files, shared, isOpen) {
  const groups = Map.groupBy(files, (file) => file.path.slice(shared).split("/")[0]);
  return Array.from(groups, ([name, inside]) => {
    const [file] = inside;
    if (inside.length === 1) {
      const [children, link, pattern] = [functionRows(file), linkToFile(file.path), file.pattern];
      return {
        ...figuresOf(inside),
        name: file.path.slice(shared),
        link,
        pattern,
        crap: worstCrap(children),
        children,
      };
    }
    const children = rowsBelow(inside, shared + name.length + 1, isOpen);
    if (children.length === 1) return { ...children[0], name: `${name}/${children[0].name}` };
    return { ...figuresOf(inside), name: `${name}/`, crap: worstCrap(children), children, isOpen };
  });
}

/** Returns the table of these files, as a tree. @param {SourceFile[]} files */
export function fileTree(files) {
  const rows = rowsBelow(files, 0, files.length <= FEW_FILES);
  if (rows.length === 1) rows[0].isOpen = true;
  return sortableTable(treeColumns("File"), rows, "Survivors");
}

/** Returns the table of a file's functions. @param {SourceFile} file */
export function functionTable(file) {
  return sortableTable(treeColumns("Function"), functionRows(file), "Survivors");
}
