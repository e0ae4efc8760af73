// Syntax highlighting. It recognises only tokens, and uses no grammar.

import { html } from "./dom.js";

/** @type {Record<string, string>} */
const KEYWORDS = {
  rust: `as async await break const continue crate dyn else enum extern false fn for if impl in let loop match mod move
    mut pub ref return self Self static struct super trait true type unsafe use where while`,
  python: `and as assert async await break case class continue def del elif else except False finally for from global
    if import in is lambda match None nonlocal not or pass raise return True try while with yield`,
  typescript: `abstract as async await break case catch class const continue default delete do else enum export extends
    false finally for from function if implements import in instanceof interface let namespace new null of private
    protected public readonly return static super switch this throw true try type typeof undefined var void while yield`,
  java: `abstract assert boolean break byte case catch char class continue default do double else enum extends false
    final finally float for if implements import instanceof int interface long new null package private protected public
    record return short static super switch synchronized this throw throws true try var void volatile while yield`,
};
const SLASH_COMMENT = /\/\/.*|\/\*[^\0]*?(?:\*\/|$)/;
const QUOTED = /"(?:\\[^\0]|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/;
const TRIPLE_QUOTED = /"""[^\0]*?(?:"""|$)|'''[^\0]*?(?:'''|$)/;
/** @type {Record<string, { comment: RegExp, strings: RegExp[] }>} */
const TOKENS = {
  rust: { comment: SLASH_COMMENT, strings: [/r#+"[^\0]*?(?:"#+|$)|"(?:\\[^\0]|[^"\\])*"|'(?:\\[^']*|[^'\\])'/] },
  python: { comment: /#.*/, strings: [TRIPLE_QUOTED, QUOTED] },
  typescript: { comment: SLASH_COMMENT, strings: [/`(?:\\[^\0]|[^`\\])*`/, QUOTED] },
  java: { comment: SLASH_COMMENT, strings: [TRIPLE_QUOTED, QUOTED] },
};
const TOKEN_CLASSES = ["", "comment", "string", "number", "keyword"];
/** A flag that is added to a token's class, for the characters that a mutant changes. */
export const CHANGED = 8;

/** Returns the token class of each UTF-16 unit. @param {string} source @param {string} language */
export function classify(source, language) {
  const classes = new Uint8Array(source.length);
  if (!Object.hasOwn(TOKENS, language)) return classes;
  const { comment, strings } = TOKENS[language];
  const keywords = new Set(KEYWORDS[language].split(/\s+/));
  const groups = [comment.source, strings.map((each) => each.source).join("|"), "\\d[\\w.]*", "[\\w$]+"];
  for (const found of source.matchAll(new RegExp(`(${groups.join(")|(")})`, "g"))) {
    const kind = found.findLastIndex((group) => group !== undefined);
    const isName = TOKEN_CLASSES[kind] === "keyword" && !keywords.has(found[0]);
    if (!isName) classes.fill(kind, found.index, found.index + found[0].length);
  }
  return classes;
}

/**
 * Returns a range of the source as highlighted nodes.
 * @param {string} source @param {Uint8Array} classes @param {number} start @param {number} end
 */
export function highlighted(source, classes, start, end) {
  const pieces = [];
  for (let from = start, to = start; from < end; from = to) {
    while (to < end && classes[to] === classes[from]) to++;
    const [kind, text] = [classes[from], source.slice(from, to)];
    pieces.push(kind ? html(kind & CHANGED ? "mark" : "span", { class: TOKEN_CLASSES[kind & ~CHANGED] }, text) : text);
  }
  return pieces;
}

/**
 * Returns the lengths of the common prefix and the common suffix of two texts, without splitting a word.
 * @param {string} one @param {string} other
 */
export function commonAffixes(one, other) {
  const shorter = Math.min(one.length, other.length);
  const isInWord = (/** @type {string} */ text, /** @type {number} */ at) =>
    at > 0 && /^(\w\w|[-+*<>=!&|]{2}|[\ud800-\udbff].)$/.test(text.slice(at - 1, at + 1));
  let [head, tail] = [0, 0];
  while (head < shorter && one[head] === other[head]) head++;
  while (isInWord(one, head) || isInWord(other, head)) head--;
  while (head + tail < shorter && one.at(-1 - tail) === other.at(-1 - tail)) tail++;
  while (isInWord(one, one.length - tail) || isInWord(other, other.length - tail)) tail--;
  return [head, tail];
}
