// Tells the host whether a mutant has a type error, by checking it as the project's own build would.
// The host first sends a `TypeCheckSetUp` of `type_check.rs`, and then one edited file at a time.
// Each package's declarations are kept up to date in memory, so that the packages which import them are checked too.

import { createRequire } from "node:module";
import { basename, dirname, resolve, sep } from "node:path";
import callers from "../../guest/callers.cjs";
import { Channel } from "../../guest/channel.mjs";

const DECLARATIONS = /\.d\.[cm]?ts$/;
const channel = new Channel();
const messages = channel.messages();
const { compiler, files, originals } = (await messages.next()).value;
const ts = createRequire(import.meta.url)(compiler);
/** The text of each file that differs from what the instrumented build has left on disk. @type {Map<string, string>} */
const texts = new Map(originals.map((/** @type {string[]} */ [file, text]) => [resolve(file), text]));
/** The parsed declarations of installed packages, which all programs share. @type {Map<string, unknown>} */
const installed = new Map();

/** One `tsconfig.json`, whose program is checked again after each edit. Only what the edit affects costs time. */
class CheckedProject {
  /** The repository's files in the program. @type {Map<string, { text: string | undefined, parsed: any }>} */
  sources = new Map();
  /** The errors that the last update has found. @type {string[]} */
  errors = [];
  /** The errors with no mutant, which come from declarations that a bundler made of instrumented code. */
  knownErrors = new Set();
  /** @type {any} */
  #builder;

  /** @param {any} config */
  constructor(config) {
    this.config = config;
    this.host = ts.createIncrementalCompilerHost(config.options, {
      ...ts.sys,
      readFile: (/** @type {string} */ file) => texts.get(resolve(file)) ?? ts.sys.readFile(file),
    });
    const { getSourceFile } = this.host;
    this.host.getSourceFile = (/** @type {string} */ file, /** @type {unknown[]} */ ...others) => {
      const [path, parse] = [resolve(file), () => getSourceFile(file, ...others)];
      if (DECLARATIONS.test(path) && !callers.isProjectFile(path)) {
        if (!installed.has(path)) installed.set(path, parse());
        return installed.get(path);
      }
      const [text, known] = [texts.get(path), this.sources.get(path)];
      if (!known || known.text !== text) this.sources.set(path, { text, parsed: parse() });
      return this.sources.get(path)?.parsed;
    };
    this.update();
  }

  /** Returns whether one of the program's files has changed since the last update. */
  isOutdated() {
    return [...this.sources].some(([path, { text }]) => text !== texts.get(path));
  }

  /** Checks the program, and stores in `texts` the declarations that its build would write. */
  update() {
    const { fileNames, options, projectReferences } = this.config;
    const create = ts.createEmitAndSemanticDiagnosticsBuilderProgram;
    const settings = { ...options, noEmitOnError: false, declarationMap: false };
    this.#builder = create(fileNames, settings, this.host, this.#builder, undefined, projectReferences);
    const found = [...this.#builder.getSyntacticDiagnostics(), ...this.#builder.getSemanticDiagnostics()];
    if ((options.declaration || options.composite) && !options.noEmit) {
      const store = (/** @type {string} */ file, /** @type {string} */ text) => {
        if (DECLARATIONS.test(file)) texts.set(resolve(file), text);
      };
      found.push(...this.#builder.emit(undefined, store, undefined, true).diagnostics);
    }
    // A file that is no longer imported would keep the program outdated.
    for (const [path, { text }] of this.sources)
      if (text !== texts.get(path) && !this.#has(path)) this.sources.delete(path);
    this.errors = found.filter(({ category }) => category === ts.DiagnosticCategory.Error).map(describe);
  }

  /** Returns the declarations of one of the program's files, whatever its settings. @param {string} path */
  declarationsOf(path) {
    /** @type {string[]} */
    const declarations = [];
    const store = (/** @type {string} */ _, /** @type {string} */ text) => declarations.push(text);
    this.#builder.getProgram().emit(this.sources.get(path)?.parsed, store, undefined, true, undefined, true);
    return declarations.join("");
  }

  /** Returns whether another program reads declarations that a bundler has made of this one. @param {CheckedProject} other */
  isBundledFor(other) {
    const folder = resolve(dirname(this.config.options.configFilePath)) + sep;
    const isBundled = (/** @type {string} */ path) =>
      DECLARATIONS.test(path) && path.startsWith(folder) && !texts.has(path) && !this.sources.has(path);
    const isOutside = !resolve(other.config.options.configFilePath).startsWith(folder);
    return isOutside && [...other.sources.keys()].some(isBundled);
  }

  /** @param {string} path */
  #has(path) {
    return this.#builder.getSourceFile(path) !== undefined;
  }
}

/** @param {any} diagnostic */
function describe({ file, code, messageText }) {
  const message = ts.flattenDiagnosticMessageText(messageText, "\n").split("\n")[0];
  return `${basename(file?.fileName ?? "")}: error TS${code}: ${message}`;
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
  const references = (/** @type {any} */ config) => config.projectReferences?.length ?? 0;
  const own = configs.filter(({ options }) => !extended.has(options.configFilePath));
  // Any order gives the same result, and this one usually needs the fewest updates.
  return own.sort((one, other) => references(one) - references(other));
}

/** Updates projects until each has seen the latest declarations of the others. @param {CheckedProject[]} projects */
function updateAll(projects) {
  const next = () => projects.find((project) => project.isOutdated());
  for (let project = next(); project; project = next()) project.update();
}

/** Returns the first error that the present texts cause in these projects. @param {CheckedProject[]} projects */
function newError(projects) {
  updateAll(projects);
  return projects.flatMap((project) => project.errors.filter((error) => !project.knownErrors.has(error))).at(0);
}

const projects = readConfigs().map((config) => new CheckedProject(config));
updateAll(projects);
for (const project of projects) project.knownErrors = new Set(project.errors);
const bundled = projects.filter((project) => projects.some((other) => project.isBundledFor(other)));
channel.send(projects.length);

// The answers are those of `TypeCheckResult`.
for await (const edit of messages) {
  const file = resolve(edit.file);
  const [original, own] = [texts.get(file) ?? "", projects.filter((project) => project.sources.has(file))];
  const bundledDeclarations = () => {
    const affected = own.filter((project) => bundled.includes(project));
    updateAll(affected);
    return affected.map((project) => project.declarationsOf(file)).join("");
  };
  const before = bundledDeclarations();
  texts.set(file, edit.text);
  const error = newError(projects);
  channel.send(error ? { error } : bundledDeclarations() === before ? "passed" : "unknown");
  texts.set(file, original);
}
