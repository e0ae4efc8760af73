//! The commands that are found for whole repositories.

use super::{PythonTestCommand, PythonTestTool, choose};
use crate::model::{LanguageName, Project, ProjectSettings};
use crate::python::project::discovery::tests::layouts;

const CASE: &str = "=import unittest\nclass A(unittest.TestCase): pass";
const FUNCTION: &str = "=def test(): pass";
const MANAGE: &str = "=import django\nsetdefault('DJANGO_SETTINGS_MODULE', 'site')";

/// Describes each project's command as `folder$ VARIABLE=value Tool arguments`.
fn found_with(files: &[&str], settings: &ProjectSettings, has_pytest: bool) -> Vec<String> {
    let shown = layouts(files).into_iter().map(|layout| {
        let (language, settings) = (LanguageName("python"), settings.clone());
        let project = Project { path: layout.path, language, sources: Vec::new(), settings };
        let command = choose(&layout.test_commands, &project, |tool| has_pytest || tool != PythonTestTool::Pytest);
        let shown = |command: &PythonTestCommand| {
            let variables: String = command.variables.iter().map(|(name, value)| format!("{name}={value} ")).collect();
            let arguments = command.arguments(&project, &[]).join(" ");
            format!("{}$ {variables}{:?} {arguments}", command.start_folder(&project), command.tool).trim().to_owned()
        };
        Vec::from_iter([&command].into_iter().chain(&command.followed_by).map(shown)).join("; ")
    });
    shown.collect()
}

fn found(files: &[&str]) -> Vec<String> {
    found_with(files, &ProjectSettings::default(), true)
}

/// Returns the command of a project with one source, these files of tests, and other files.
fn of_project(tests: &[&str], kind: &str, others: &[&str]) -> String {
    let tests = Vec::from_iter(tests.iter().map(|file| format!("{file}{kind}")));
    let files = tests.iter().map(String::as_str).chain(["app.py", "setup.py"]).chain(others.iter().copied());
    found(&Vec::from_iter(files)).concat()
}

#[test]
fn a_lone_test_py_runs_under_unittest_unless_pytest_is_told_of_it() {
    let of = |others: &[&str]| of_project(&["test.py"], "=class A(TestCase):\n    def test_a(self): pass", others);
    assert_eq!(of(&[]), ".$ Unittest -m unittest discover");
    assert_eq!(of(&["requirements.txt=pytest"]), ".$ Unittest -m unittest discover");
    assert_eq!(of(&["pytest.ini=[pytest]\ntestpaths = test.py"]), ".$ Pytest");
    assert_eq!(of(&[&format!("tests/test_a.py{CASE}")]), ".$ Unittest -m unittest discover -s tests");
}

#[test]
fn unittest_runs_the_tests_that_it_can_find_unless_the_project_uses_pytest() {
    let of = |tests: &[&str], others: &[&str]| of_project(tests, CASE, others);
    assert_eq!(of(&["tests/test_a.py"], &["tests/__init__.py"]), ".$ Unittest -m unittest discover");
    assert_eq!(of(&["tests/a_test.py"], &[]), ".$ Unittest -m unittest discover -s tests -p *_test.py");
    assert_eq!(of(&["tests/a/test_a.py", "tests/b/test_b.py"], &[]), ".$ Pytest");
    for sign in ["pytest.ini=[pytest]", "conftest.py", "requirements/dev.txt=pytest-cov>=4", "test_b.py=def test(): 1"]
    {
        assert_eq!(of(&["test_a.py"], &[sign]), ".$ Pytest", "{sign}");
    }
    let files = ["app.py", "conftest.py", &format!("test_a.py{CASE}")];
    assert_eq!(found_with(&files, &ProjectSettings::default(), false), [".$ Unittest -m unittest discover"]);
}

#[test]
fn django_runs_a_site_unless_pytest_is_set_up_for_it() {
    let manage = format!("site/manage.py{MANAGE}");
    let of = |other| of_project(&["site/shop/tests.py"], CASE, &[&manage, other]);
    assert_eq!(of("pytest.ini=[pytest]"), "site$ Django manage.py test");
    assert_eq!(of("pytest.ini=[pytest]\nDJANGO_SETTINGS_MODULE = site"), ".$ Pytest");
    let of_app = |other| of_project(&["tests/test_a.py"], CASE, &[other]);
    assert_eq!(of_app("runtests.py=import django"), ".$ Django runtests.py");
    assert_eq!(of_app("tests/settings.py=INSTALLED_APPS = []"), ".$ Django -m django test --settings=tests.settings");
}

#[test]
fn every_kind_of_task_file_can_declare_the_command() {
    let manage = format!("manage.py{MANAGE}");
    for declaration in [
        "Makefile=PY ?= python\r\nRUN := $(PY) manage.py\r\ntest: lint unit\r\nunit:\r\n\t@$(RUN) test \\\r\n\t --settings=s -v 2 $(ARGS)",
        "justfile=test *args:\n    uv run manage.py test --parallel auto --settings s {{ args }}",
        "tox.ini=[tox]\n[testenv]\ncommands =\n  pip install pytest\n  dj5: coverage run {toxinidir}/manage.py test --settings={env:S:s} {posargs}",
        "pyproject.toml=[tool.tox.env_run_base]\ncommands = [['python', 'manage.py', 'test', '--settings=s', {replace = 'posargs'}]]",
        "pyproject.toml=[tool.poe.tasks]\ne2e = 'pytest'\ntest = 'python manage.py test --noinput --settings=s'",
        "package.json={\"scripts\": {\"test\": \"eslint . && python manage.py test --settings=s > log\"}}",
        "scripts/test.sh=cd \"$(dirname \"$0\")/..\"\n./manage.py test --settings=${S:-s} \"$@\"",
        "noxfile.py=def tests(session):\n session.install('pytest')\n session.run('python', 'manage.py', 'test', '--settings=s')",
        "gulpfile.js=function test() { spawn(\"pipenv\", [\"run\", \"manage.py\",\n \"test\", \"--settings=s\"]); es(\"manage.py test a\" + b) }",
        ".github/workflows/ci.yml=jobs:\n  a:\n    steps:\n      - name: pytest\n        run: |\n          python manage.py test --settings=s",
    ] {
        let command = of_project(&["shop/tests.py"], CASE, &[&manage, declaration]);
        assert_eq!(command, ".$ Django manage.py test --settings=s", "{declaration}");
    }
}

#[test]
fn a_workflow_gives_the_folder_and_the_settings_unless_it_needs_a_server() {
    let workflow = |more: &str| {
        format!(
            ".github/workflows/ci.yml=env: {{DJANGO_SETTINGS_MODULE: ci, DATABASE_URL: x}}\njobs:\n  a:\n    {more}\n    \
            defaults: {{run: {{working-directory: src}}}}\n    steps: [{{run: python manage.py test shop}}]"
        )
    };
    let of = |more| of_project(&["src/shop/tests.py"], CASE, &[&format!("src/manage.py{MANAGE}"), &workflow(more)]);
    assert_eq!(of(""), "src$ DJANGO_SETTINGS_MODULE=ci Django manage.py test shop");
    assert_eq!(of("services: {}"), "src$ Django manage.py test");
}

#[test]
fn a_tasks_commands_stay_apart_jobs_are_joined_and_a_job_for_a_few_tests_is_passed_over() {
    let of = |declaration| of_project(&["a/test_a.py", "b/test_b.py", "c/test_c.py"], FUNCTION, &[declaration]);
    let makefile =
        "Makefile=test:\n\tMODE=x pytest --cov app.py -n 2 a -m 'not (e2e or slow)'\n\tpytest b\n\tpytest -v b";
    assert_eq!(of(makefile), ".$ MODE=x Pytest -m not (e2e or slow) a; .$ Pytest b");
    assert_eq!(of(".gitlab-ci.yml=a: {script: [pytest c]}"), ".$ Pytest");
    assert_eq!(of(".gitlab-ci.yml=a: {script: [pytest -m e2e]}"), ".$ Pytest");
    assert_eq!(of(".gitlab-ci.yml=a: {script: [pytest a]}\nb: {script: [pytest b]}"), ".$ Pytest a b");
}

#[test]
fn a_command_whose_tests_a_program_computes_stands_for_those_that_the_others_leave_out() {
    let task = "gulpfile.js=function test() { es('manage.py test --exclude-tag alone'); es('manage.py test ' + name) }";
    let command = of_project(&["shop/tests.py"], CASE, &[&format!("manage.py{MANAGE}"), task]);
    assert_eq!(command, ".$ Django manage.py test --exclude-tag=alone; .$ Django manage.py test --tag=alone");
}

#[test]
fn members_start_where_the_repository_runs_their_tests() {
    let of = |others: &[&str]| {
        let test = format!("libs/a/tests/test_a.py{FUNCTION}");
        found(&[&["libs/a/setup.py", "libs/a/a.py", &test], others].concat()).concat()
    };
    let named = "pytest.ini=[pytest]\ntestpaths = libs/*/tests";
    let stale = "libs/a/Makefile=test:\n\tpytest -k old";
    assert_eq!(of(&[named, stale, "libs/a/pytest.ini=[pytest]"]), ".$ Pytest -c pytest.ini libs/a/tests");
    assert_eq!(of(&["pytest.ini=[pytest]"]), ".$ Pytest -c pytest.ini libs/a");
    assert_eq!(of(&["Makefile=test:\n\tpytest libs"]), ".$ Pytest libs/a");
    for own in [
        &["pytest.ini=[pytest]\ntestpaths = other"][..],
        &["pytest.ini=[pytest]", "libs/a/pytest.ini=[pytest]"],
        &["pytest.ini=[pytest]", "Makefile=test:\n\tfor p in libs/*; do (cd $$p && pytest); done"],
        &[named, "libs/a/.venv/pyvenv.cfg"],
    ] {
        assert_eq!(of(own), "libs/a$ Pytest", "{own:?}");
    }
}

#[test]
fn settings_move_the_start_and_replace_the_targets() {
    let of = |files: &[&str], folder: Option<&str>, args: &[&str]| {
        let args = args.iter().map(|it| (*it).to_owned()).collect();
        let settings = ProjectSettings { working_directory: folder.map(str::to_owned), args, ..Default::default() };
        found_with(&[&["a/setup.py", "a/a.py"], files].concat(), &settings, true).concat()
    };
    let (function, case) = (format!("a/tests/test_a.py{FUNCTION}"), format!("a/test_a.py{CASE}"));
    assert_eq!(of(&[&function], Some("."), &[]), ".$ Pytest a");
    assert_eq!(of(&[&function, "a/Makefile=test:\n\tpytest tests"], Some("b"), &[]), "b$ Pytest ../a/tests");
    assert_eq!(of(&[&function, "a/Makefile=test:\n\tpytest tests"], None, &["x.py"]), "a$ Pytest x.py");
    assert_eq!(of(&[&case], Some("."), &["-k", "x"]), ".$ Unittest -m unittest discover -s a -k x");
    assert_eq!(of(&[&case], None, &["test_a.A"]), "a$ Unittest -m unittest test_a.A");
    assert_eq!(of(&[&case], None, &["-m", "slow"]), "a$ Pytest -m slow");
    assert_eq!(of(&[&case, &format!("a/manage.py{MANAGE}")], Some("."), &[]), ".$ Django a/manage.py test a");
}

#[test]
fn a_task_may_start_several_tools_and_args_go_to_the_one_that_has_them() {
    let of = |recipe: &str, args: &[&str]| {
        let own = [format!("manage.py{MANAGE}"), format!("shop/tests.py{CASE}"), format!("Makefile=test:\n\t{recipe}")];
        let files = ["setup.py", "app.py", "api/test_api.py=import pytest", &own[0], &own[1], &own[2]];
        let args = args.iter().map(|it| (*it).to_owned()).collect();
        found_with(&files, &ProjectSettings { args, ..Default::default() }, true).concat()
    };
    assert_eq!(of("pytest && ./manage.py test", &["-x"]), ".$ Pytest -x; .$ Django manage.py test");
    let both = "./manage.py test && pytest api";
    assert_eq!(of(both, &[]), ".$ Django manage.py test; .$ Pytest api");
    assert_eq!(of(both, &["-m", "fast"]), ".$ Django manage.py test; .$ Pytest api -m fast");
    assert_eq!(
        of(both, &["--keepdb", "--deselect=a::b"]),
        ".$ Django manage.py test --keepdb --deselect=a::b; .$ Pytest api --deselect=a::b"
    );
}

#[test]
fn a_task_keeps_the_projects_own_options_and_no_option_hides_a_target() {
    let conftest = "conftest.py=parser.addoption(\n '--slow', action='store_true')\nparser.addoption('-D', '--db')";
    let of = |declaration: &str| of_project(&["a/test_a.py", "b/test_b.py"], FUNCTION, &[conftest, declaration]);
    let of_task = |recipe: &str| of(&format!("Makefile=test:\n\t{recipe}"));
    assert_eq!(of_task("pytest --db lite --slow a"), ".$ Pytest --db=lite --slow a");
    assert_eq!(of(".gitlab-ci.yml=a: {script: [pytest --slow]}"), ".$ Pytest");
    assert_eq!(of_task("pytest b/test_*.py a/test_a.py::test_one"), ".$ Pytest b/test_b.py a/test_a.py::test_one");
    assert_eq!(of_task("pytest --unknown a b"), ".$ Pytest b a");
    assert_eq!(of_task("pytest --cov a --unknown=a --html out b"), ".$ Pytest b");
    assert_eq!(of_task("pytest -Werror -n4 -m='not e2e'"), ".$ Pytest -W error -m not e2e");
    assert_eq!(of_task("pytest a && pytest b --benchmark-only"), ".$ Pytest a");
}

#[test]
fn a_test_task_keeps_the_variables_that_it_always_sets() {
    for declaration in [
        "scripts/test.sh=export MODE='test' URL=${URL:-x} KEY=$K\nif [ $CI ]; then\n  export DB=pg\nfi\npytest\nexport B=1",
        "tox.ini=[testenv]\nsetenv =\n  MODE = test\n  pg: DB = pg\n  URL = {env:URL:x}\n  COVERAGE_FILE = c\ncommands = pytest",
        "pyproject.toml=[tool.hatch.envs.default]\nenv-vars = {MODE = 'test'}\nscripts = {test = 'pytest'}",
    ] {
        assert_eq!(of_project(&["test_a.py"], FUNCTION, &[declaration]), ".$ MODE=test Pytest", "{declaration}");
    }
}
