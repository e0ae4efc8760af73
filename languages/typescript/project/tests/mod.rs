//! Tests of discovery on small trees.

mod scripts;

use super::discovery::discover;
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
fn examples_and_benchmarks_are_no_product_unless_the_product_depends_on_them() {
    let private = r#"{ "private": true, "scripts": { "test": "ava" } }"#;
    let found = discover(
        &listing_of(&[
            (
                "package.json",
                r#"{ "workspaces": ["apps/*", "sample/*"], "scripts": { "test": "vitest && node tools/a.js" } }"#,
            ),
            ("apps/bench/a.ts", ""),
            ("apps/bench/package.json", private),
            ("apps/lab/a.ts", ""),
            ("apps/lab/package.json", r#"{ "dependencies": { "samples": "*" } }"#),
            ("apps/samples/a.ts", ""),
            ("apps/samples/package.json", r#"{ "name": "samples", "private": true }"#),
            ("demos/web/package.json", VITEST),
            ("demos/web/src/a.vue", ""),
            ("sample/dogs/package.json", r#"{ "main": "a.ts" }"#),
            ("sample/dogs/a.ts", ""),
            ("tools/a.js", ""),
        ])
        .0,
    );
    assert_eq!(Vec::from_iter(found.iter().flat_map(|it| &it.sources)), ["apps/lab/a.ts", "apps/samples/a.ts"]);
    let listed = found[0].other_code.iter().filter(|(_, omission)| matches!(omission, Omission::NotProduct(_)));
    assert_eq!(
        Vec::from_iter(listed.map(|(file, _)| file)),
        ["apps/bench/a.ts", "demos/web/src/a.vue", "sample/dogs/a.ts"]
    );

    let only_examples = [("package.json", "{}"), ("examples/a/package.json", VITEST), ("examples/a/a.ts", "")];
    assert_eq!(projects(&only_examples), [". (none): ", "examples/a (vitest): examples/a/a.ts"]);
}

#[test]
fn migrations_set_up_files_and_packages_of_end_to_end_tests_are_not_sources() {
    let files = [
        ("package.json", VITEST),
        ("apps/shop-e2e/src/login.ts", ""),
        ("db/migrations/1.js", "exports.up = (knex) => 1\nexports.down = (knex) => 2"),
        ("db/migrations/2.js", "module.exports = {\n  async up(query) {},\n  down: (query) => {},\n}"),
        ("src/db/first.ts", "import 'typeorm'\nexport class First1 implements MigrationInterface {}"),
        ("src/db/source.ts", "import './first'"),
        ("src/lift.ts", "export function up() {}\nexport function down() {}"),
        ("src/migrations/birds.ts", "export class Swift extends Migration {}"),
        ("src/test-setup.ts", ""),
    ];
    assert_eq!(projects(&files), [". (vitest): src/db/source.ts src/lift.ts src/migrations/birds.ts"]);
}
