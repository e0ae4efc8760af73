//! Tests of how `test` scripts become builds and suites.

use serde_json::json;

use super::listing_of;
use crate::typescript::project::discovery::read_packages;
use crate::typescript::project::member_suites;
use crate::typescript::project::test_plan::PlannedSuite;
use crate::typescript::project::test_script::PackageTestCommand;

/// Describes the plan of the top package: `folder$ line` for a build, and `folder> command` for a suite.
/// A runner's name stands in brackets, and a suite that gets no `args` ends in ` !`.
fn plan(files: &[(&str, &str)]) -> Vec<String> {
    let (listing, _root) = listing_of(files);
    let packages = read_packages(&listing);
    let plan = member_suites::plan(&listing, &packages[0], &packages);
    let describe = |suite: &PlannedSuite| {
        let command = match (&suite.command, suite.command.runner_call()) {
            (PackageTestCommand::Script(line), _) => line.clone(),
            (_, call) => {
                let (runner, call) = call.unwrap();
                let variables = Vec::from_iter(call.variables.iter().map(|(name, value)| format!("{name}={value}")));
                [&variables[..], &call.launcher, &call.node_flags, &[format!("[{runner}]")], &call.arguments]
                    .concat()
                    .join(" ")
            }
        };
        format!("{}> {command}{}", suite.folder, if suite.takes_args { "" } else { " !" })
    };
    let builds = plan.builds.iter().map(|step| format!("{}$ {}", step.folder, step.line));
    builds.chain(plan.suites.iter().map(describe)).collect()
}

/// Describes the plan of a single package with this `test` script.
fn of_line(line: &str) -> String {
    let scripts = json!({
        "test": line, "unit": "vitest run", "all:lint": "eslint .", "all:spec": "jest", "lint": "node style.js",
        "build": "tsc -b && eslint .", "postbuild": "cp a b", "inner": "cd a && make", "posttest": "codecov",
    });
    plan(&[("package.json", &json!({ "scripts": scripts, "nyc": { "require": "ts" } }).to_string())]).join("; ")
}

/// Describes the plan of a workspace with this `test` script, in which `app` needs `ui` and `ui` needs `core`.
fn of_workspace(line: &str, more: &[(&str, &str)]) -> String {
    let top = json!({ "workspaces": ["libs/*", "app"], "scripts": { "test": line } }).to_string();
    let files = [
        ("package.json", &*top),
        ("app/package.json", r#"{ "name": "app", "dependencies": { "@a/ui": "*" }, "scripts": { "test": "mocha" } }"#),
        ("libs/core/package.json", r#"{ "name": "core", "scripts": { "build": "tsc", "lint": "ruff" } }"#),
        ("libs/ui/a.test.js", ""),
        (
            "libs/ui/package.json",
            r#"{ "name": "@a/ui", "dependencies": { "core": "*" }, "scripts": { "build": "tsup", "test": "jest" } }"#,
        ),
    ];
    plan(&[&files, more].concat()).join("; ")
}

#[test]
fn a_runner_is_found_behind_its_wrappers() {
    for (line, expected) in [
        ("cross-env TZ=UTC node --expose-gc node_modules/.bin/vitest run", "TZ=UTC --expose-gc [vitest] run"),
        (r#"NODE_OPTIONS="$NODE_OPTIONS --a" npx -y jest 'my src'"#, "NODE_OPTIONS=$NODE_OPTIONS --a [jest] my src"),
        ("yarn node --experimental-vm-modules $(yarn bin jest)", "--experimental-vm-modules [jest]"),
        ("node -r a --inspect ./node_modules/jest/bin/jest.js", "-r a [jest]"),
        ("dotenv -e .env.test -- npm run unit -- --dir a", "dotenv -e .env.test -- [vitest] run --dir a"),
        ("env-cmd -f a pnpm exec mocha a/*.js", "env-cmd -f a [mocha] a/*.js"),
        ("export A=1 && xo && c8 --100 --reporter lcov bun run unit", "A=1 [vitest] run"),
        ("nyc -i a mocha", "--require=ts --require=a [mocha]"),
        ("node --import tsx --test a.ts", "[node --test] --import tsx a.ts"),
        ("tsc --noEmit && run-s lint 'all:*' && prettier --check .", "[jest]"),
        (r#"concurrently -n a,b "npm:all:*" "yarn eslint""#, "[jest]"),
        (r#"pnpm run "/^all/""#, "[jest]"),
        ("vitest && tsc && cat coverage/lcov.info | coveralls && rimraf tmp", "[vitest]"),
    ] {
        assert_eq!(of_line(line), format!(".> {expected}"), "{line}");
    }
}

#[test]
fn steps_before_the_runner_build_and_later_ones_are_suites_without_the_args() {
    for (line, expected) in [
        ("npm run build && vitest", ".$ tsc -b; .$ cp a b; .> [vitest]"),
        ("npm run inner && (cd web && jest)", "a$ make; web> [jest]"),
        ("vitest && node size.js && node more.js", ".> [vitest]; .> node size.js && node more.js !"),
        ("node test/a.js && jest a && mocha && jest b", ".> node test/a.js !; .> [jest] a; .> [mocha] !; .> [jest] b"),
        ("tsup && c8 --100 ava && node size.js", ".$ tsup; .> c8 --check-coverage=false ava; .> node size.js !"),
        ("jest $FLAGS --coverage", ".> jest $FLAGS --coverage=false"),
        ("db up && mocha && db down", ".> db up && mocha && db down !"),
        (
            "jest && concurrently -rk 'vite preview' 'cypress run'",
            ".> [jest]; .> concurrently -rk 'vite preview' 'cypress run' !",
        ),
        ("node -e 'a && b'", ".> node -e 'a && b'"),
        (". ./env.sh && jest", ".> . ./env.sh && jest"),
        ("npm run test", ".> npm run test"),
    ] {
        assert_eq!(of_line(line), expected, "{line}");
    }
}

#[test]
fn the_members_that_the_top_script_chooses_are_the_suites() {
    let (both, ui) = ("libs/ui> [jest]; app> [mocha]", "libs/ui> [jest]");
    for (line, expected) in [
        ("npm test --workspaces --if-present", both),
        ("pnpm -r lint && pnpm -r --workspace-concurrency 1 test", both),
        ("yarn workspaces run test", both),
        ("bun run --filter '*' test", both),
        ("nx run-many -t lint test --parallel=3", both),
        ("pnpm --filter ...core test", both),
        ("npm run test -w libs/ui -- -i", "libs/ui> [jest] -i"),
        ("pnpm --filter './libs/*' run test", ui),
        ("yarn workspaces foreach -Apt --exclude app run test", ui),
        ("yarn workspace @a/ui test", ui),
        ("lerna run test --scope '@a/*'", ui),
        ("cross-env A=1 pnpm turbo run test --filter=!app", "libs/ui> A=1 [jest]"),
        ("nx test ui", ui),
        ("cd libs/ui && npm test", "libs/ui> [jest]; app> [mocha]"),
        ("pnpm -F ui exec vitest run", "libs/ui> [vitest] run"),
        ("pnpm -r build && vitest", "libs/core$ tsc; libs/ui$ tsup; .> [vitest]"),
    ] {
        assert_eq!(of_workspace(line, &[]), expected, "{line}");
    }
}

#[test]
fn turborepo_and_nx_first_run_what_the_tests_depend_on() {
    let expected = ".$ make; libs/core$ tsc; libs/ui$ tsup; app> [mocha]";
    let turbo = r#"{ // tasks
        "tasks": { "test": { "env": ["A"], "dependsOn": ["^build", "lint"] }, "build": { "dependsOn": ["^build"], } } }"#;
    assert_eq!(of_workspace("make && turbo test -F app", &[("turbo.json", turbo)]), expected);
    let nx =
        r#"{ "targetDefaults": { "test": { "dependsOn": [{ "projects": ["core", "ui"], "target": "build" }] } } }"#;
    assert_eq!(of_workspace("make && nx run app:test", &[("nx.json", nx)]), expected);
}

#[test]
fn a_project_of_nx_needs_no_manifest() {
    let jest = r#"{ "targets": { "test": { "executor": "@nx/jest:jest", "options": { "jestConfig": "{projectRoot}/j.ts" } } } }"#;
    let files = [
        ("package.json", r#"{ "scripts": { "test": "nx affected --target=test" } }"#),
        ("nx.json", "{}"),
        ("a/project.json", jest),
        ("b/project.json", "{}"),
        ("b/vitest.config.ts", ""),
    ];
    assert_eq!(plan(&files), [".> [jest] --config a/j.ts", "b> [vitest]"]);
}

#[test]
fn nx_itself_runs_a_test_target_with_another_executor() {
    let files = [
        ("package.json", r#"{ "scripts": { "test": "nx run-many -t test" } }"#),
        ("nx.json", "{}"),
        ("a/project.json", r#"{ "name": "shop", "targets": { "test": { "executor": "@angular/build:karma" } } }"#),
    ];
    assert_eq!(plan(&files), [r#".> nx run "shop:test" --skip-nx-cache 2>&1"#]);
}

#[test]
fn a_members_script_counts_only_where_the_top_runner_does_not_look() {
    let config = |text| [("vitest.config.ts", text)];
    assert_eq!(of_workspace("vitest", &[]), ".> [vitest]");
    assert_eq!(of_workspace("vitest libs", &[]), ".> [vitest] libs; app> [mocha]");
    assert_eq!(of_workspace("vitest", &config("include: ['libs/*/*.test.js']")), ".> [vitest]; app> [mocha]");
    assert_eq!(of_workspace("vitest", &config("exclude: ['**/a/**', 'app/**']")), ".> [vitest]; app> [mocha]");
    assert_eq!(of_workspace("vitest", &config("projects: ['app']")), ".> [vitest]; libs/ui> [jest]");
    // With packages installed, a runner that is not among them is one that nobody starts.
    assert_eq!(of_workspace("vitest libs", &[("node_modules/vitest/a", "")]), ".> [vitest] libs");
}

#[test]
fn a_program_that_configures_a_runner_is_that_runners_suite() {
    for (line, expected) in [
        ("craco test --silent", "[jest] test --silent"),
        ("react-app-rewired test", "[jest] test"),
        ("c8 ts-mocha -p a.json", "[mocha] -p a.json"),
        ("nyc ts-mocha", "nyc --check-coverage=false --require=ts ts-mocha"),
        ("jest --clearCache && vue-cli-service test:unit", "vue-cli-service test:unit"),
    ] {
        assert_eq!(of_line(line), format!(".> {expected}"), "{line}");
    }
    let vue = json!({
        "scripts": { "test:unit": "vue-cli-service test:unit" },
        "devDependencies": { "@vue/cli-plugin-unit-jest": "5" },
    });
    assert_eq!(plan(&[("package.json", &vue.to_string())]), [".> [jest] test:unit"]);
}

#[test]
fn a_project_to_which_nx_gives_no_test_target_has_no_suite() {
    let target = r#"{ "targets": { "e2e": { "executor": "@nx/jest:jest", "options": { "jestConfig": "a" } } } }"#;
    let plugin = r#"{ "plugins": ["@nx/vite/plugin", { "plugin": "@nx/jest/plugin", "exclude": ["live/**/*"] }] }"#;
    for manifest in ["{}", r#"{ "scripts": { "test": "nx run-many -t test" } }"#] {
        for (nx, live) in [("{}", target), (plugin, "{}")] {
            let files = [
                ("package.json", manifest),
                ("nx.json", nx),
                ("jest.config.ts", "export default { projects: getJestProjects() }"),
                ("api/project.json", "{}"),
                ("api/jest.config.ts", ""),
                ("live/project.json", live),
                ("live/jest.config.ts", ""),
            ];
            assert_eq!(plan(&files), ["api> [jest]"], "{manifest} {nx}");
        }
    }
}
