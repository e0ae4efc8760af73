//! Says what a step of a script is for, by its program, and what a script is for, by its name.

use std::sync::LazyLock;

use regex::Regex;

use super::shell_line;
use super::wrappers::{self, program_name};
use crate::model::pattern;

/// The runners whose tests run in a browser or another runtime, where no probe is defined.
const OTHER_RUNTIMES: &str =
    "karma|(playwright|bun|deno|ng) test|cypress run|wtr|web-test-runner|vue-cli-service test:e2e";

/// Returns whether a step only lints, checks types, enforces a coverage threshold, clears Jest's cache or prints.
pub(super) fn only_checks(step: &str) -> bool {
    static CHECK: LazyLock<Regex> = LazyLock::new(|| {
        let tools = "eslint|tslint|oxlint|oxfmt|xo|standard|semistandard|ts-standard|jshint|biome|prettier|dprint\
            |stylelint|markdownlint|markdownlint-cli2|remark|cspell|tsd|tstyche|attw|publint|knip|depcheck|madge\
            |size-limit|bundlesize|vue-tsc|svelte-check|flow|(next|ng|gts|vue-cli-service) lint|(npm|pnpm|yarn) audit";
        let others = r"(tsc|tsgo)\b.*--noEmit\b|(c8|nyc) (check-coverage|report)\b|vitest\b.*--typecheck\.only";
        pattern(&format!(r"^(({tools})(\s|$)|{others}|jest --clearCache$|echo( [^>|]*)?$|(exit 0|true)$)"))
    });
    CHECK.is_match(&command_of(step))
}

/// Returns whether a step starts a known test runner, or a script that is named like a test.
pub(super) fn runs_tests(step: &str) -> bool {
    static TESTS: LazyLock<Regex> = LazyLock::new(|| {
        let runners = "vitest|jest|_?mocha|ts-mocha|ava|tape?|uvu|jasmine|--test\
            |(react-scripts|craco|react-app-rewired) test|vue-cli-service test:unit";
        let script = r"^(node|tsx|ts-node)\s.*\b(test|spec|smoke)s?(\.\w+|/[\w.-]+)?(\s|$)";
        pattern(&format!(r"(^|[\s/])({runners}|{OTHER_RUNTIMES})(\.m?js)?([\s)]|$)|{script}"))
    });
    static PREPARATION: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(node|tsx|ts-node) \S*/(build|generate|prepare|seed|set-?up)[^/ ]*$"));
    let command = command_of(step);
    TESTS.is_match(&command) && !PREPARATION.is_match(&command) && !cleans_up(step)
}

/// Returns whether a step runs tests outside Node.
pub(super) fn leaves_node(step: &str) -> bool {
    static RUNNER: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"\b({OTHER_RUNTIMES})\b")));
    RUNNER.is_match(step)
}

/// Returns whether a step starts a known compiler or bundler, or a script that is named like a build.
pub(super) fn builds(step: &str) -> bool {
    static BUILD: LazyLock<Regex> = LazyLock::new(|| {
        let tools = "tsc|tsgo|esbuild|rollup|rolldown|tsup|tsdown|babel|swc|webpack|unbuild|svelte-package";
        pattern(&format!(r"^\(?({tools})(\s[^|]*)?$|(^|[\s/])(tsc|build)(\.\w+)?(\s-[^|]*)?$"))
    });
    BUILD.is_match(&command_of(step))
}

/// Returns whether a step removes files or publishes coverage, so that after the tests it cannot fail a mutant.
pub(super) fn cleans_up(step: &str) -> bool {
    static CLEAN_UP: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(rm|rimraf|del-cli|shx rm)\s|\b(codecov|coveralls|lcov\.info|istanbul[ -](check|report|badges))")
    });
    CLEAN_UP.is_match(&command_of(step))
}

/// Returns whether a step stops a service, such as a database that the tests have used.
pub(super) fn stops_service(step: &str) -> bool {
    static STOP: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\S+\s+)+(down|stop|kill)(\s|$)|^(p?kill|killall)\s"));
    STOP.is_match(&command_of(step)) && !runs_tests(step)
}

/// Returns whether a script of this name is for tests.
pub(super) fn is_test_task(name: &str) -> bool {
    static TASK: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(tests?|spec|unit|e2e|vitest|jest|coverage)([:_-]|$)"));
    TASK.is_match(name)
}

/// Returns whether a script of this name lints or checks types.
pub(super) fn is_check_task(name: &str) -> bool {
    static TASK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(test[:-])?((es)?lint|format|prettier|spellcheck|type-?check)([:_-]|$)|^(test|check)[:-]types$")
    });
    TASK.is_match(name)
}

/// Returns a step without its wrappers, and without the folder of its program.
pub(super) fn command_of(step: &str) -> String {
    let words = shell_line::words(step);
    let Some((program, arguments)) = words[wrappers::read(&words).length..].split_first() else { return String::new() };
    [&[program_name(program)], arguments].concat().join(" ")
}
