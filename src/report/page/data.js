// The report, with its files and mutants linked to each other.

import { embeddedData, html } from "./dom.js";

/** @typedef {{ line: number, column: number }} Position */
/** @typedef {{ lines: number, covered: number, detected: number, survived: number, survivors: number }} Counts */

/**
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {string} language
 * @property {string} project
 * @property {string} source
 * @property {{ covered: number[], missed: number[] } | null} lines
 * @property {any[]} functions
 * @property {Mutant[]} mutants
 * @property {string | null} pattern
 * @property {Counts} counts
 * @property {number[]} [lineStarts]
 */

/**
 * @typedef {object} Mutant
 * @property {string} id
 * @property {string} mutatorName
 * @property {{ start: Position, end: Position }} location
 * @property {string} replacement
 * @property {string} status
 * @property {string} engine
 * @property {number} reachingTests
 * @property {string} [function]
 * @property {string} [diagnosis]
 * @property {string} [description]
 * @property {string} [statusReason]
 * @property {string} [change]
 * @property {{ class: string, reason: string }} [triage]
 * @property {string[]} [killedBy]
 * @property {string[]} [coveredBy]
 * @property {SourceFile} file
 * @property {number} index Its position among all mutants.
 */

/**
 * The symbol and the label of each status, so that colour is not the only difference.
 * @type {Record<string, string[]>}
 */
export const STATUSES = {
  Survived: ["✗", "survived"],
  NoCoverage: ["○", "not reached"],
  Killed: ["✓", "killed"],
  Timeout: ["◷", "timeout"],
  CompileError: ["⊘", "unviable"],
  RuntimeError: ["?", "undecided"],
  Ignored: ["–", "ignored"],
  Pending: ["…", "pending"],
};
export const SURVIVING = ["Survived", "NoCoverage"];

export const { report, messages } = embeddedData();
/** @type {SourceFile[]} */
export const files = Object.entries(report.files).map(([path, file]) => Object.assign(file, { path }));
export const mutants = files.flatMap((file) => file.mutants);
export const filesByPath = new Map(files.map((file) => [file.path, file]));
/** @type {Map<string, Mutant>} */
export const mutantsById = new Map();
/** @type {Map<string, { name: string, file: string }>} */
export const testsById = new Map();

for (const [file, { tests }] of Object.entries(report.testFiles)) {
  for (const { id, name } of tests) testsById.set(id, { name, file });
}
for (const file of files) {
  const count = (/** @type {string[]} */ ...statuses) =>
    file.mutants.filter((it) => statuses.includes(it.status)).length;
  const covered = file.lines?.covered.length ?? 0;
  const [detected, survived, survivors] = [count("Killed", "Timeout"), count("Survived"), count(...SURVIVING)];
  file.counts = { lines: covered + (file.lines?.missed.length ?? 0), covered, detected, survived, survivors };
  for (const mutant of file.mutants) {
    mutant.file = file;
    mutant.index = mutantsById.size;
    mutantsById.set(mutant.id, mutant);
  }
}

/** Returns the coverage and the scores of these files together. @param {SourceFile[]} subset */
export function figuresOf(subset) {
  const sum = (/** @type {keyof Counts} */ name) => subset.reduce((total, file) => total + file.counts[name], 0);
  const share = (/** @type {number} */ part, /** @type {number} */ whole) => (whole ? (100 * part) / whole : null);
  const [detected, survivors] = [sum("detected"), sum("survivors")];
  const [lineCoverage, score] = [share(sum("covered"), sum("lines")), share(detected, detected + survivors)];
  const gap = lineCoverage === null || score === null ? null : lineCoverage - score;
  return { lineCoverage, score, coveredScore: share(detected, detected + sum("survived")), gap, detected, survivors };
}

/** Returns the offset at which each line of a file starts. @param {SourceFile} file */
export function lineStartsOf(file) {
  file.lineStarts ??= [0, ...Array.from(file.source.matchAll(/\n/g), (found) => found.index + 1)];
  return file.lineStarts;
}

/** Returns the start and end offsets of the text that a mutant replaces. @param {Mutant} mutant */
export function rangeOf({ file, location }) {
  return [location.start, location.end].map(({ line, column }) => lineStartsOf(file)[line - 1] + column - 1);
}

/** @param {Mutant} mutant */
export function linkToMutant(mutant) {
  return `#mutant=${encodeURIComponent(mutant.id)}`;
}

/** @param {string} path @param {number} [line] */
export function linkToFile(path, line) {
  return `#file=${encodeURIComponent(path)}${line ? `&line=${line}` : ""}`;
}

/** Returns a badge with the symbol and colour of a status. @param {string} status @param {string} [text] */
export function statusBadge(status, text = STATUSES[status][1]) {
  return html("span", { class: `status ${status}` }, `${STATUSES[status][0]} ${text}`);
}

/** @param {string | null} key @returns {{ key: string, label: string, advice: string } | undefined} */
export function patternOf(key) {
  return messages.patterns.find((/** @type {{ key: string }} */ pattern) => pattern.key === key);
}

/** Returns the badge for a risk pattern, if there is one. @param {string | null} key */
export function patternBadge(key) {
  const pattern = patternOf(key);
  return pattern && html("span", { class: "pattern", title: pattern.advice }, pattern.label);
}
