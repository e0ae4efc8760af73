//! Tests of discovery on small trees, and of how `test` scripts are read.

use std::collections::BTreeMap;

use super::discovery::discover;
use super::package_json::NpmPackage;
use super::test_script::{self, NodeInvocation, PackageTestCommand, TestScript};
use super::workspace_builds;
use crate::adapter::FileListing;
use crate::model::Omission;

const VITEST: &str = r#"{ "scripts": { "test": "vitest" } }"#;

/// Writes these files into a folder that lasts as long as the result.
fn listing_of(files: &[(&str, &str)]) -> (FileListing, tempfile::TempDir) {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in files {
        std::fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
        std::fs::write(root.path().join(path), text).unwrap();
    }
    let mut files: Vec<String> = files.iter().map(|(path, _)| (*path).to_owned()).collect();
    files.sort();
    (FileListing { root: root.path().to_owned(), files }, root)
}

/// Describes each project that is found among these files as `folder (runner): sources`.
fn projects(files: &[(&str, &str)]) -> Vec<String> {
    let found = discover(&listing_of(files).0);
    found
        .iter()
        .map(|found| format!("{} ({}): {}", found.path, found.tools.runner_name(), found.sources.join(" ")))
        .collect()
}

fn script(scripts: &[(&str, &str)], has_members: bool) -> TestScript {
    let scripts = scripts.iter().map(|(name, line)| ((*name).to_owned(), (*line).to_owned()));
    test_script::read(&scripts.collect::<BTreeMap<_, _>>(), has_members)
}

fn read(scripts: &[(&str, &str)]) -> Option<PackageTestCommand> {
    script(scripts, false).command
}

fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(str::to_owned).collect()
}

#[test]
fn tests_declarations_and_configuration_are_not_sources() {
    let names = "src/a.ts src/b.jsx src/contest.mjs src/a.test.ts src/a.spec.tsx src/a.d.ts src/__mocks__/a.ts \
        src/a.stories.tsx test/helper.js vitest.config.ts .eslintrc.cjs examples/demo/src/a.jsx docs/src/a.ts";
    let files: Vec<_> = names.split_whitespace().map(|name| (name, "")).chain([("package.json", VITEST)]).collect();
    assert_eq!(projects(&files), [". (vitest): src/a.ts src/b.jsx src/contest.mjs"]);
}

#[test]
fn a_name_that_only_resembles_a_test_is_one_only_to_other_runners() {
    let names = ["src/ab-test.ts", "src/next.handler.ts", "src/spec/parser.ts", "src/test-runner.ts", "spec/a.js"];
    let under = |manifest| projects(&[&names.map(|name| (name, ""))[..], &[("package.json", manifest)]].concat());
    assert_eq!(under(VITEST), [format!(". (vitest): {}", names[..4].join(" "))]);
    assert_eq!(
        under(&VITEST.replace("vitest", "node --test")),
        [format!(". (node --test): {}", names[1..3].join(" "))]
    );
}

#[test]
fn a_runner_is_known_by_its_script_its_configuration_or_its_package() {
    let runner = |manifest: &str, other: &str| projects(&[("package.json", manifest), (other, "")]).remove(0);
    assert_eq!(runner("\u{feff}{ \"scripts\": { \"test\": \"jest\" } }", "vitest.config.ts"), ". (jest): ");
    assert_eq!(runner("{}", "vitest.config.mts"), ". (vitest): ");
    assert_eq!(runner(r#"{ "devDependencies": { "jest": "29" } }"#, "README"), ". (jest): ");
    assert_eq!(runner(r#"{ "scripts": { "test": "node --test" } }"#, "README"), ". (node --test): ");
    assert_eq!(
        runner(r#"{ "scripts": { "test": "echo \"Error: no test specified\" && exit 1" } }"#, "README"),
        ". (none): "
    );
}

#[test]
fn a_workspace_of_npm_yarn_or_pnpm_is_one_project() {
    let members = [
        ("libs/a/package.json", VITEST),
        ("libs/a/a.ts", ""),
        ("libs/a/a.test.ts", ""),
        ("libs/b/package.json", "{}"),
        ("libs/b/b.ts", ""),
        ("site/package.json", VITEST),
        ("site/c.ts", ""),
    ];
    let tops: [&[(&str, &str)]; 4] = [
        &[("package.json", r#"{ "workspaces": ["libs/*"], "scripts": { "test": "npm test --workspaces" } }"#)],
        &[("package.json", r#"{ "workspaces": { "packages": ["./libs/*"] } }"#)],
        &[
            ("package.json", "{}"),
            ("pnpm-workspace.yaml", "packages:\r\n  # all\r\n  - '**'\r\n  - \"!site\"\r\nlinker: x\r\n"),
        ],
        &[("package.json", VITEST), ("vitest.config.ts", "export default { test: { projects: ['libs/*'] } }")],
    ];
    for top in tops {
        let expected = [". (vitest): libs/a/a.ts libs/b/b.ts", "site (vitest): site/c.ts"];
        assert_eq!(projects(&[top, &members].concat()), expected, "{top:?}");
    }
}

#[test]
fn a_member_whose_only_test_is_named_spec_keeps_its_jest_suite() {
    let files = [
        ("package.json", r#"{ "workspaces": ["libs/*"] }"#),
        ("libs/a/package.json", r#"{ "scripts": { "test": "jest" } }"#),
        ("libs/a/a.js", ""),
        ("libs/a/spec.js", ""),
    ];
    assert_eq!(projects(&files), [". (jest): libs/a/a.js"]);
}

#[test]
fn the_runner_is_called_without_the_checks_around_it() {
    let scripts = [
        ("pretest", "eslint ."),
        ("test", "tsc --noEmit && npm run unit -- --dir 'my src' && prettier --check ."),
        ("unit", "cross-env TZ=UTC node --expose-gc node_modules/.bin/vitest run"),
    ];
    let call = NodeInvocation {
        variables: vec![("TZ".to_owned(), "UTC".to_owned())],
        node_flags: words("--expose-gc"),
        arguments: [words("run --dir"), vec!["my src".to_owned()]].concat(),
        ..NodeInvocation::default()
    };
    assert_eq!(read(&scripts), Some(PackageTestCommand::Vitest(call)));
}

#[test]
fn mocha_and_the_runner_of_node_keep_their_globs() {
    let call = |arguments, globs| NodeInvocation {
        arguments: words(arguments),
        shell_globs: words(globs),
        ..NodeInvocation::default()
    };
    assert_eq!(
        read(&[("test", "mocha a/*.js 'b/**'")]),
        Some(PackageTestCommand::Mocha(call("a/*.js b/**", "a/*.js")))
    );
    assert_eq!(
        read(&[("test", "node --import tsx --test a.ts")]),
        Some(PackageTestCommand::NodeTest(call("--import tsx a.ts", "")))
    );
}

#[test]
fn scripts_are_found_by_name_glob_or_pattern() {
    let vitest =
        Some(PackageTestCommand::Vitest(NodeInvocation { arguments: words("run"), ..NodeInvocation::default() }));
    for line in ["run-s test:lint test:spec", "npm-run-all --parallel 'test:*'", r#"pnpm run "/^test/""#] {
        assert_eq!(read(&[("test", line), ("test:lint", "eslint ."), ("test:spec", "vitest run")]), vitest, "{line}");
    }
}

#[test]
fn any_other_script_goes_to_the_shell_without_its_coverage_threshold() {
    for (line, expected) in [
        ("xo && c8 --100 mocha", "c8 --check-coverage=false mocha"),
        ("vitest run --coverage && node smoke.js", "vitest run --coverage.enabled=false && node smoke.js"),
        ("dotenv -- jest", "dotenv -- jest --coverage=false"),
        ("node -e 'a && b'", "node -e 'a && b'"),
    ] {
        assert_eq!(read(&[("test", line)]), Some(PackageTestCommand::Script(expected.to_owned())));
    }
}

#[test]
fn scripts_that_call_each_other_in_a_cycle_are_expanded_finitely() {
    assert_eq!(read(&[("test", "npm run test")]), Some(PackageTestCommand::Script("npm run test".to_owned())));
}

#[test]
fn what_the_product_imports_or_offers_is_a_source_whatever_its_name() {
    let manifest = r#"{ "scripts": { "test": "vitest" }, "exports": { "./kit": "./dist/test-utils/kit.js" } }"#;
    let main = "import './test/runner.js'\nimport app from '../app.config'\nconst a = require('@/api.spec')
        import('../examples/hello')\nimport type { Row } from '../test/rows'";
    let sources = [
        ("app.config.ts", ""),
        ("examples/hello.ts", ""),
        ("src/api.spec.ts", ""),
        ("src/app/test/page.tsx", ""),
        ("src/main.ts", main),
        ("src/test-utils/kit.ts", "import 'vitest'"),
        ("src/test/deep.ts", ""),
        ("src/test/grader.ts", ""),
        ("src/test/runner.ts", "export * from './deep'"),
    ];
    let tests = [
        ("boot.ts", "import './test/server'"),
        ("src/mount.ts", "import { vi } from 'vitest'"),
        ("src/test/factory.ts", ""),
        ("test/grader.test.ts", "import '../src/test/grader'\nimport '../src/test/factory'\nimport '../src/mount'"),
        ("test/rows.ts", ""),
        ("test/server.ts", ""),
    ];
    let tools = [("examples/unused.ts", ""), ("vitest.config.ts", "export default { test: { setupFiles: './boot' } }")];
    let found =
        discover(&listing_of(&[&sources[..], &tests, &tools, &[("package.json", manifest)]].concat()).0).remove(0);
    let others = |is_test: bool| {
        let matching = found.other_code.iter().filter(|(_, omission)| (*omission == Omission::TestCode) == is_test);
        Vec::from_iter(matching.map(|(file, _)| file.as_str()))
    };
    assert_eq!(found.sources, sources.map(|(file, _)| file));
    assert_eq!(others(true), tests.map(|(file, _)| file));
    assert_eq!(others(false), tools.map(|(file, _)| file));
}

#[test]
fn the_steps_before_the_runner_are_its_build() {
    let others = [("build", "tsc -b && eslint ."), ("postbuild", "cp a b"), ("inner", "cd a && make")];
    for (line, build) in [
        ("npm run build && vitest run", "tsc -b && cp a b"),
        ("tsc --noEmit && npm run inner && vitest", "(cd a && make)"),
        ("npm run build -w test-kit && vitest", "npm run build -w test-kit"),
        ("pnpm -r lint && pnpm -r build && pnpm -r test && vitest", "pnpm -r build"),
    ] {
        let found = script(&[&others[..], &[("test", line)]].concat(), true);
        assert_eq!(found.build.as_deref(), Some(build), "{line}");
        assert!(matches!(found.command, Some(PackageTestCommand::Vitest(_))), "{line}");
    }
    assert_eq!(script(&[("pretest", "tsup"), ("test", "jest")], false).build.as_deref(), Some("tsup"));
}

#[test]
fn tests_before_or_after_the_runner_are_kept() {
    let whole = |line: &str| Some(PackageTestCommand::Script(line.to_owned()));
    assert_eq!(read(&[("test", "node --test && jest")]), whole("node --test && jest --coverage=false"));
    assert_eq!(read(&[("test", "mocha"), ("posttest", "codecov && tape a.js")]), whole("mocha && tape a.js"));
    assert_eq!(script(&[("test", "npm run build -ws && mocha")], true).command, whole("npm run build -ws && mocha"));
}

#[test]
fn a_workspace_builds_its_top_and_then_each_member_after_its_dependencies() {
    let (listing, _root) = listing_of(&[
        ("package.json", r#"{ "workspaces": ["*"], "scripts": { "test": "make && turbo run test" } }"#),
        ("turbo.json", r#"{ "tasks": { "test": { "dependsOn": ["^build", "lint"] } } }"#),
        (
            "app/package.json",
            r#"{ "dependencies": { "ui": "*" }, "scripts": { "build": "next", "test": "gen && jest" } }"#,
        ),
        ("ui/package.json", r#"{ "name": "ui", "dependencies": { "core": "*" }, "scripts": { "build": "tsup" } }"#),
        ("core/package.json", r#"{ "name": "core", "scripts": { "build": "tsc", "lint": "ruff" } }"#),
    ]);
    let [top, app, ui, core] = [".", "app", "ui", "core"].map(|folder| NpmPackage::read(&listing, folder).unwrap());
    let steps = workspace_builds::steps(&listing, &top, &[&app, &ui, &core], &[&app]);
    let steps = Vec::from_iter(steps.iter().map(|step| format!("{}: {}", step.folder, step.line)));
    assert_eq!(steps, [".: make", "core: tsc", "ui: tsup", "app: gen"]);
}
