// Tells the host whether a mutant has a type error, by checking it as the project's own build would.
// The host first sends a `TypeCheckSetUp` of `instrument/type_check.rs`, and then one edited file at a time.

import { createRequire } from "node:module";
import { basename, resolve } from "node:path";
import { Channel } from "./channel.mjs";

const channel = new Channel();
const messages = channel.messages();
const { compiler, files, originals } = (await messages.next()).value;
const ts = createRequire(import.meta.url)(compiler);
/** The text of each instrumented file, which differs from what is on disk. @type {Map<string, string>} */
const texts = new Map(originals.map((/** @type {string[]} */ [file, text]) => [resolve(file), text]));

/** One `tsconfig.json`, whose program is checked again after each edit. Only what the edit affects costs time. */
class CheckedProject {
  /** @type {Map<string, { text: string | undefined, parsed: any }>} */
  #sources = new Map();
  /** @type {any} */
  #builder;
  /** The errors with no mutant, which come from building other packages from instrumented code. @type {Set<string>} */
  #known = new Set();

  /** @param {any} config */
  constructor(config) {
    this.config = config;
    this.host = ts.createIncrementalCompilerHost(config.options, {
      ...ts.sys,
      readFile: (/** @type {string} */ file) => texts.get(resolve(file)) ?? ts.sys.readFile(file),
    });
    const { getSourceFile } = this.host;
    this.host.getSourceFile = (/** @type {string} */ file, /** @type {unknown[]} */ ...others) => {
      const [text, known] = [texts.get(resolve(file)), this.#sources.get(file)];
      if (!known || known.text !== text) this.#sources.set(file, { text, parsed: getSourceFile(file, ...others) });
      return this.#sources.get(file)?.parsed;
    };
    this.#known = new Set(this.newErrors());
    this.files = new Set([...this.#sources.keys()].map((file) => resolve(file)));
  }

  /** Returns the errors that the program has now, and did not have at first. @returns {string[]} */
  newErrors() {
    const { fileNames, options, projectReferences } = this.config;
    const create = ts.createSemanticDiagnosticsBuilderProgram;
    this.#builder = create(fileNames, options, this.host, this.#builder, undefined, projectReferences);
    return [...this.#builder.getSyntacticDiagnostics(), ...this.#builder.getSemanticDiagnostics()]
      .filter(({ category }) => category === ts.DiagnosticCategory.Error)
      .map(({ file, code, messageText }) => {
        const message = ts.flattenDiagnosticMessageText(messageText, "\n").split("\n")[0];
        return `${basename(file?.fileName ?? "")}: error TS${code}: ${message}`;
      })
      .filter((error) => !this.#known.has(error));
  }
}

/** Returns the configurations among the files that the build has read, without those that others only extend. */
function readConfigs() {
  const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic() {} };
  /** @type {any[]} */
  const configs = files
    .filter((/** @type {string} */ file) => /[jt]sconfig.*\.json$/.test(basename(file)))
    .map((/** @type {string} */ file) => ts.getParsedCommandLineOfConfigFile(file, {}, host))
    .filter((/** @type {any} */ config) => config?.fileNames.length > 0);
  const extended = new Set(configs.flatMap(({ options }) => options.configFile?.extendedSourceFiles ?? []));
  return configs.filter(({ options }) => !extended.has(options.configFilePath));
}

const projects = readConfigs().map((config) => new CheckedProject(config));
channel.send(projects.length);

for await (const edit of messages) {
  const file = resolve(edit.file);
  const original = texts.get(file) ?? "";
  texts.set(file, edit.text);
  channel.send(projects.filter((project) => project.files.has(file)).flatMap((it) => it.newErrors())[0] ?? null);
  texts.set(file, original);
}
