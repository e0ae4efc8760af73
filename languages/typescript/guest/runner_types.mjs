// Tells the host whether ts-jest or ts-node would reject a mutant, by checking the same files with the same options.
// The host first sends the log of `unchecked_tests.cjs` and the original sources, and then one edited file at a time.

import { createRequire } from "node:module";
import { basename, resolve } from "node:path";
import { Channel } from "./channel.mjs";

const channel = new Channel();
const messages = channel.messages();
const { log, originals } = (await messages.next()).value;
/** The text of each instrumented file, which differs from what is on disk. @type {Map<string, string>} */
const texts = new Map(originals.map((/** @type {string[]} */ [file, text]) => [resolve(file), text]));

/** One program of a runner, which is checked again after each edit. Only what the edit affects costs time. */
class RunnerProgram {
  /** @type {Map<string, { text: string | undefined, parsed: any }>} */
  #parsed = new Map();
  /** @type {any} */
  #builder;

  /** @param {any} program Its entry in the log. @param {Set<string>} checked The files that the runner has compiled. */
  constructor({ compiler, folder, roots, options, ignoreCodes }, checked) {
    const ts = createRequire(import.meta.url)(compiler);
    this.ts = ts;
    this.options = options;
    this.ignoreCodes = ignoreCodes;
    this.checked = checked;
    this.roots = [...new Set([...roots, ...checked])];
    const readFile = (/** @type {string} */ file) => texts.get(resolve(file)) ?? ts.sys.readFile(file);
    const host = ts.createIncrementalCompilerHost(options, { ...ts.sys, readFile, getCurrentDirectory: () => folder });
    const getSourceFile = (/** @type {string} */ file, /** @type {unknown[]} */ ...others) => {
      const text = texts.get(resolve(file));
      if (!this.#parsed.has(file) || this.#parsed.get(file)?.text !== text) {
        this.#parsed.set(file, { text, parsed: host.getSourceFile(file, ...others) });
      }
      return this.#parsed.get(file)?.parsed;
    };
    this.host = { ...host, getSourceFile };
  }

  /** Returns the first error in the files that the runner checks. @returns {string | undefined} */
  firstError() {
    const { ts } = this;
    const builder = ts.createSemanticDiagnosticsBuilderProgram(this.roots, this.options, this.host, this.#builder);
    this.#builder = builder;
    const isUnchecked = (/** @type {any} */ file) => !this.checked.has(resolve(file.fileName));
    while (builder.getSemanticDiagnosticsOfNextAffectedFile(undefined, isUnchecked));
    for (const file of builder.getSourceFiles().filter((/** @type {any} */ it) => !isUnchecked(it))) {
      const found = [...builder.getSyntacticDiagnostics(file), ...builder.getSemanticDiagnostics(file)];
      const error = found.find(
        (it) => it.category === ts.DiagnosticCategory.Error && !this.ignoreCodes.includes(it.code),
      );
      if (!error) continue;
      const [message] = ts.flattenDiagnosticMessageText(error.messageText, "\n").split("\n");
      return `${basename(file.fileName)}: error TS${error.code}: ${message}`;
    }
  }
}

/** @type {{ id: string, program?: unknown, file?: string }[]} */
const entries = log.map(JSON.parse);
const programs = entries.flatMap(({ id, program }) => {
  const checked = new Set(program ? entries.flatMap((entry) => (entry.id === id && entry.file) || []) : []);
  return [...checked].some((file) => texts.has(file)) ? new RunnerProgram(program, checked) : [];
});

/** @param {RunnerProgram[]} affected */
function sendFirstError(affected) {
  channel.send(
    affected.reduce((/** @type {string | undefined} */ error, it) => error ?? it.firstError(), undefined) ?? null,
  );
}

sendFirstError(programs);
for await (const edit of messages) {
  const file = resolve(edit.file);
  const original = texts.get(file) ?? "";
  texts.set(file, edit.text);
  sendFirstError(programs.filter((program) => program.checked.has(file)));
  texts.set(file, original);
}
