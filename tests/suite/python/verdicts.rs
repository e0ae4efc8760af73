//! Verdicts on ordinary code, and on code where the tests that reach a mutant are not the only ones that can kill it.

use super::{ARITHMETIC, SCALES, SCALES_TEST, scales};
use crate::support::Repo;

#[test]
fn every_kind_of_function_and_test_is_judged_alike_by_both_engines_and_any_workers() {
    let repo = Repo::fixture("python/bakery");
    let run = repo.judge_fast(&[]);
    assert!(run.mutant("loaves > 20").advice.contains("loaves == 20 (loaves was 3 to 50)"));

    let parallel = repo.judge(&["--jobs=3", "--no-cache"]);
    assert_eq!(parallel.reused(), 0);
    run.assert_agrees_with(&parallel);

    let plain = repo.polymut(&["run", "--engine=plain", "--sample=10", "--no-cache"]);
    assert_eq!(plain.assert_exit(0).reused(), 0);
    assert!(plain.mutants().iter().all(|mutant| mutant.engine == "plain"), "{}", plain.stdout);
    run.assert_agrees_with(&plain);
}

#[test]
fn imports_caches_fixtures_and_leftovers_hide_no_kill() {
    let repo = Repo::fixture("python/ferry");
    let operators = "--operator=arithmetic,condition";
    repo.assert_engines_agree(&[operators]);

    // With no test that depends on order, fewer tests judge each mutant.
    std::fs::remove_file(repo.root.join("tests/test_boarding.py")).unwrap();
    repo.write("src/ferry.py", repo.read("src/ferry.py").replace("4)  # is: all-detected", "4)  # is: not-reached"));
    repo.judge_fast(&[operators]);
}

#[test]
fn child_processes_run_the_mutant() {
    Repo::fixture("python/kiosk").assert_engines_agree(&[ARITHMETIC]);
}

#[test]
fn a_mutant_that_breaks_the_import_is_killed() {
    let source = format!("{SCALES}\nUNIT = 'k' + 'g'  # is: all-killed\n");
    scales(&[("src/scales.py", &source), ("conftest.py", "import scales\n")]).assert_engines_agree(&[ARITHMETIC]);
}

#[test]
fn odd_text_in_an_odd_folder_is_judged_as_clean_text_is() {
    let repo = Repo::named("l'été \"1\" [a]");
    let odd = SCALES.replace("    return", "\t'😀'; return").replace("gross", "größe").replace('\n', "\r\n");
    repo.write("src/scales.py", format!("\u{feff}{}", odd.trim_end()));
    repo.write("tests/it's [here]/test_scales.py", SCALES_TEST);
    repo.write("pytest.ini", "");
    repo.assert_engines_agree(&[ARITHMETIC]);
}

#[test]
fn a_test_that_reads_the_source_sees_the_mutant() {
    let test = "import inspect, scales\n\n\ndef test_text():\n    assert 'gross - 2' in inspect.getsource(scales)\n";
    scales(&[("tests/test_scales.py", test)]).assert_engines_agree(&[ARITHMETIC]);
}

#[test]
fn code_that_only_an_import_runs_is_not_said_to_be_reached_by_a_test() {
    let code = "def cases():\n    return [1 + 1]\n\n\ndef other():\n    return 3\n";
    let test = "from made import cases, other\n\nCASES = cases()\n\n\ndef test_other():\n    assert other() == 3\n";
    let repo = Repo::with_files(&[("made.py", code), ("test_made.py", test), ("pytest.ini", "")]);
    let advice = repo.judge(&[ARITHMETIC]).mutant("1 - 1").advice;
    assert!(advice.starts_with("This runs before the tests"), "{advice}");
}

#[test]
fn only_the_file_whose_probes_fail_a_test_goes_to_the_plain_engine() {
    let test = format!(
        "import lengths\n{SCALES_TEST}    assert scales.net.__code__.co_names == ()\n    assert lengths.double(3) == 6\n"
    );
    let lengths = "def double(length):\n    return length * 3 - length  # is: all-detected\n";
    let run = scales(&[("src/lengths.py", lengths), ("tests/test_scales.py", &test)]).judge(&[ARITHMETIC, "--jobs=1"]);
    let engines = Vec::from_iter(run.mutants().iter().map(|mutant| format!("{} {}", mutant.file, mutant.engine)));
    assert_eq!(engines, ["src/lengths.py fast", "src/lengths.py fast", "src/scales.py plain", "src/scales.py plain"]);
}

#[test]
fn a_comparison_that_raises_counts_as_infected() {
    let tests = "import pytest, scales\n\n\ndef test_a():\n    scales.is_light(1)\n\n\ndef test_b():
    with pytest.raises(TypeError, match=\"'<' not\"):\n        scales.is_light('a')\n";
    let code = "def is_light(load):\n    return load < 5  # is: all-killed\n";
    Repo::with_files(&[("scales.py", code), ("test_scales.py", tests), ("pytest.ini", "")])
        .judge_fast(&["--operator=boundary"]);
}
