//! Native extensions, judged by the tests of the languages that load them.

use super::MANIFEST;
use crate::support::samples::ARITHMETIC;
use crate::support::{Repo, tools};

#[test]
fn pytest_judges_a_core_crate_and_its_bindings_beside_their_own_tests() {
    let repo = Repo::fixture("rust/forge");
    let run = repo.judge(&["--language=rust", ARITHMETIC, "--operator=boundary"]);
    assert!(run.mutants().iter().all(|it| it.engine == "fast" && !it.file.starts_with("examples")), "{}", run.stderr);
    assert!(run.mutant("degrees >= 1500").advice.contains("degrees was 900"));
    let mutants = run.report["files"]["heat/src/lib.rs"]["mutants"].as_array().unwrap();
    let reach = |text: &str| &mutants.iter().find(|it| it["replacement"] == text).unwrap()["coveredBy"];
    assert_eq!(["degrees + 40", "degrees * 8"].map(|text| reach(text).as_array().unwrap().len()), [2, 1]);
    run.assert_agrees_with(repo.polymut(&["run", "--engine=plain", "heat/src/lib.rs:4", ARITHMETIC]).assert_exit(0));
}

#[test]
#[ignore = "slow"]
fn rust_tests_that_need_the_interpreter_to_link_are_left_out() {
    let repo = Repo::fixture("rust/forge");
    repo.write("bindings/src/lib.rs", repo.read("bindings/src/lib.rs") + "#[test] fn loads() { PyInit__native(); }");
    let arguments = ["--language=rust", ARITHMETIC, "--operator=boundary"];
    repo.judge_fast(&arguments).assert_says("the Rust tests of `bindings` cannot be linked");
    let plain = repo.polymut(&["run", "--engine=plain", "heat/src/lib.rs:4", ARITHMETIC]);
    assert_eq!(plain.assert_exit(0).statuses_of("degrees + 40"), ["Killed"]);
}

#[test]
#[ignore = "slow"]
fn unittest_judges_an_extension_as_one_test() {
    let repo = Repo::fixture("rust/forge");
    let test = "import unittest, forge\nclass Forge(unittest.TestCase):\n    def test_cooling(self):
        self.assertEqual(forge.work('c', 100), 60)\n";
    repo.write("tests/test_forge.py", test);
    repo.write("Makefile", "test:\n\tpython -m unittest discover -s tests\n");
    let run = repo.polymut(&["run", "heat/src/lib.rs:4-12", ARITHMETIC]);
    assert!(run.assert_exit(0).mutants().iter().all(|mutant| mutant.engine == "fast"), "{}", run.stderr);
    assert_eq!(["degrees + 40", "degrees * 8"].map(|text| run.mutant(text).status), ["Killed", "NoCoverage"]);
    assert!(run.report.to_string().contains("unittest in ."), "{}", run.report);
}

#[test]
fn tests_that_never_import_the_extension_judge_nothing() {
    let repo = Repo::with_files(&[
        ("Cargo.toml", &format!("{MANIFEST}[lib]\ncrate-type = ['cdylib']\n")),
        ("src/lib.rs", "pub fn net(gross: i32) -> i32 { gross - 2 }"),
        ("pyproject.toml", "[tool.maturin]\n[tool.pytest.ini_options]"),
        ("tests/test_scales.py", "def test_nothing():\n    assert True\n"),
    ]);
    repo.polymut(&["run", ARITHMETIC]).assert_exit(3).assert_says("pass without loading `scales.scales`");
}

/// The functions of an extension. `@` stands for the attribute that exports one.
const WEIGHTS: &str = "@ pub fn net(gross: i32) -> i32 { gross - 2 } // is: all-killed
    @ pub fn tare(gross: i32) -> i32 { gross + 3 } // is: all-undetected
";
const PYTEST: &str = "def test_weights():\n    assert scales.net(10) == 8\n    assert scales.tare(10) > 0\n";

/// Returns a PyO3 crate with a module of this name, and a virtual environment with the packaging tools.
fn pyo3_crate(module: &str, pyproject: &str) -> Repo {
    let functions = WEIGHTS.replace('@', "#[pyo3::pyfunction]");
    let repo = Repo::with_files(&[
        (".gitignore", ".venv\ntarget\nbuild\n*.so\n*.egg-info\n"),
        ("Cargo.toml", &format!("{MANIFEST}[lib]\ncrate-type = ['cdylib']\n[dependencies]\npyo3 = '=0.30.1'\n")),
        ("src/lib.rs", &format!("#[pyo3::pymodule] mod {module} {{\n{functions}}}")),
        ("pyproject.toml", &format!("[project]\nname = 'scales'\nversion = '1'\n{pyproject}")),
    ]);
    let packages = tools("rust-hosts/venv/lib");
    repo.shell(&format!(
        "python3 -m venv --without-pip .venv && echo '{}'/*/site-packages >$(echo .venv/lib/*/site-packages)/tools.pth",
        packages.display()
    ));
    repo
}

/// Installs the repository's package into its environment, with an unoptimised build.
fn install(repo: &Repo, options: &str) {
    let [programs, target] = [tools("rust-hosts/venv/bin"), tools("rust-hosts").join("target")];
    repo.shell(&format!(
        "PATH='{}':$PATH CARGO_TARGET_DIR='{}' MATURIN_PEP517_ARGS=--profile=dev SETUPTOOLS_RUST_CARGO_PROFILE=dev \
         .venv/bin/python -m pip install --quiet --no-build-isolation --no-index {options} .",
        programs.display(),
        target.display()
    ));
}

const MATURIN: &str = "[build-system]\nrequires = ['maturin']\nbuild-backend = 'maturin'\n";

#[test]
#[ignore = "slow"]
fn a_pyo3_crate_that_maturin_has_installed_is_judged_alike_by_both_engines() {
    let repo = pyo3_crate("scales", MATURIN);
    repo.write("tests/test_scales.py", format!("import scales\n{PYTEST}"));
    install(&repo, "--editable");
    repo.assert_engines_agree(&[ARITHMETIC]);
}

#[test]
#[ignore = "slow"]
fn a_child_that_ignores_its_environment_loads_the_mutant() {
    let repo = pyo3_crate("scales", MATURIN);
    let test = "import subprocess, sys
def test_weights():
    for words in ['-I', 'tests/weigh.py', '8'], ['-Ec', 'import scales; scales.tare(1)'], ['-Imtimeit', '-n1', 'import scales']:
        subprocess.run([sys.executable, *words], check=True)\n";
    repo.write("tests/test_scales.py", test);
    repo.write(
        "tests/weigh.py",
        "import scales, sys\nassert sys.flags.isolated and scales.net(10) == int(sys.argv[1])\n",
    );
    install(&repo, "");
    assert_eq!(repo.judge_fast(&[ARITHMETIC]).mutant("gross - 3").status, "Survived");
}

#[test]
#[ignore = "slow"]
fn a_python_test_that_sees_line_numbers_kills_only_the_mutants_that_change_them() {
    let repo = pyo3_crate("scales", MATURIN);
    let library = "#[pyo3::pymodule] mod scales { #[pyo3::pyfunction] fn report(mut notes: Vec<u32>) -> u32 {
            notes.push(1); // is: plain, all-survived
            notes.push( // is: plain, all-killed
                2,
            );
            line!()
        } }";
    repo.write("src/lib.rs", library);
    repo.write("tests/test_scales.py", "import scales\ndef test_report():\n    assert scales.report([]) == 6\n");
    install(&repo, "");
    repo.judge(&["--jobs=1", "--operator=statement"]);
}

#[test]
#[ignore = "slow"]
fn a_mixed_package_from_a_wheel_is_judged_in_both_languages_and_by_another_project() {
    let settings = "[tool.maturin]\nmodule-name = 'scales._native'\npython-source = 'python'\n";
    let repo = pyo3_crate("_native", &format!("{MATURIN}{settings}"));
    let wrapper = "from ._native import net, tare\ndef both(load):\n    return load * 2  # is: all-killed\n";
    repo.write("python/scales/__init__.py", wrapper);
    repo.write("tests/test_scales.py", "import scales\ndef test_both():\n    assert scales.both(4) == 8\n");
    repo.write("shop/pyproject.toml", "[tool.pytest.ini_options]");
    repo.write("shop/test_shop.py", format!("import scales\n{PYTEST}"));
    install(&repo, "");
    let run = repo.judge_fast(&[ARITHMETIC]);
    assert_eq!([run.mutant("load / 2").status, run.mutant("gross + 2").status], ["Killed"; 2]);
}

#[test]
#[ignore = "slow"]
fn a_pyo3_crate_that_setuptools_rust_has_installed_is_judged() {
    let settings = "[build-system]\nrequires = ['setuptools', 'setuptools-rust']\n[tool.setuptools]\npackages = []
        [[tool.setuptools-rust.ext-modules]]\ntarget = 'scales'\n";
    let repo = pyo3_crate("scales", settings);
    repo.write("tests/test_scales.py", format!("import scales\n{PYTEST}"));
    install(&repo, "");
    repo.judge_fast(&[ARITHMETIC]);
}

/// Judges a napi-rs crate with two test files, under a runner from `target/tools`.
fn judge_addon(tool: &str, scripts: &str, is_built: bool) {
    let dependencies = "[dependencies]\nnapi = '=3.18.0'\nnapi-derive = '3'\n[build-dependencies]\nnapi-build = '2'\n";
    let test = |check: &str| format!("const scales = require('../index.js');\ntest('weighs', () => {{ {check} }});\n");
    let repo = Repo::with_files(&[
        (".gitignore", "node_modules\ntarget\n*.node\nindex.*\n"),
        ("Cargo.toml", &format!("{MANIFEST}[lib]\ncrate-type = ['cdylib']\n{dependencies}")),
        ("build.rs", "fn main() { napi_build::setup() }"),
        ("src/lib.rs", &WEIGHTS.replace('@', "#[napi_derive::napi]")),
        ("test/net.test.js", &test("expect(scales.net(10)).toBe(8)")),
        ("test/tare.test.js", &test("expect(scales.tare(10)).toBeGreaterThan(0)")),
    ]);
    let napi = tools("rust-hosts/node_modules/.bin/napi");
    let scripts = scripts.replace("napi", napi.to_str().unwrap());
    repo.write(
        "package.json",
        format!(
            r#"{{ "name": "scales", "version": "1.0.0", "napi": {{ "binaryName": "scales" }}, "scripts": {scripts} }}"#
        ),
    );
    repo.install_node_modules(".", tool);
    if is_built {
        repo.shell(&format!("CARGO_TARGET_DIR='{}' npm run build", tools("rust-hosts").join("target").display()));
    }
    let run = repo.judge_fast(&[ARITHMETIC]);
    assert!(run.mutant("gross - 3").advice.contains("1 test"), "{:?}", run.mutants());
    if is_built {
        run.assert_agrees_with(&repo.judge_plain(&[ARITHMETIC]));
    }
}

#[test]
#[ignore = "slow"]
fn vitest_judges_a_napi_crate_file_by_file() {
    judge_addon("vitest4", r#"{ "build": "napi build --platform", "test": "vitest run --globals" }"#, true);
}

#[test]
#[ignore = "slow"]
fn jest_judges_a_napi_crate_that_only_its_test_script_builds() {
    judge_addon("jest", r#"{ "pretest": "napi build --platform", "test": "jest" }"#, false);
}
