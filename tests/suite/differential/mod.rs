//! Both engines must agree on random programs whose tests share state. `reuse.rs` edits such programs.
//!
//! The long runs are ignored by default. `SEEDS=20..40 tests/run.sh differential -- --ignored --nocapture` chooses
//! their programs, and prints what was compared.

mod dialect;
mod edits;
mod languages;
mod program;
mod reuse;

use std::ops::Range;

use dialect::Dialect;
use program::Program;

use crate::support::Repo;

/// Judges each program with both engines, and fails with every mutant on which they differ.
fn compare(dialect: &Dialect, seeds: Range<u64>, install: impl Fn(&Repo)) {
    let (mut compared, mut by_fast, mut faults) = (0, 0, Vec::new());
    for seed in seeds.clone() {
        let repo = dialect.write(&Program::generate(seed, dialect.isolates_files));
        install(&repo);
        let [fast, plain] =
            ["--engine=fast", "--engine=plain"].map(|it| repo.judge(&["--jobs=1", it, dialect.source.0]));
        let (fast, plain) = (fast.mutants(), plain.mutants());
        assert_eq!(fast.len(), plain.len());
        for (fast, plain) in fast.iter().zip(&plain).filter(|(fast, plain)| fast.fate() != plain.fate()) {
            let (line, replacement) = (fast.line, &fast.replacement);
            faults
                .push(format!("seed {seed}, line {line}, `{replacement}`: {} but plain {}", fast.status, plain.status));
        }
        compared += fast.len();
        by_fast += fast.iter().filter(|mutant| mutant.engine == "fast").count();
    }
    println!("{}: seeds {seeds:?}, {compared} mutants, {by_fast} decided by the fast engine", dialect.source.0);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(2 * by_fast > compared, "the fast engine decided only {by_fast} of {compared} mutants");
}

fn long_run() -> Range<u64> {
    let seeds = std::env::var("SEEDS").unwrap_or("0..20".to_owned());
    let (first, end) = seeds.split_once("..").expect("SEEDS is a range such as 0..20");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn the_engines_agree_on_a_python_program() {
    compare(&languages::PYTHON, 0..1, |_| {});
}

/// Defines the long runs of both comparisons for each runner.
macro_rules! long_runs {
    ($($runner:ident: $dialect:ident $(with $packages:literal)?,)*) => {$(
        mod $runner {
            use super::*;

            fn install(_repo: &Repo) {
                $(_repo.install_node_modules(".", $packages);)?
            }

            #[test]
            #[ignore = "takes minutes"]
            fn the_engines_agree_on_many_programs() {
                compare(&languages::$dialect, long_run(), install);
            }

            #[test]
            #[ignore = "takes minutes"]
            fn reuse_changes_no_verdict_of_many_programs() {
                reuse::compare(&languages::$dialect, long_run(), 10, install);
            }
        }
    )*};
}

long_runs! {
    pytest: PYTHON,
    slow_fixture: PYTHON_WITH_SLOW_FIXTURE,
    unittest: UNITTEST,
    mocha: MOCHA with "mocha",
    vitest: TYPESCRIPT with "vitest4",
    isolated_vitest: ISOLATED_VITEST with "vitest4",
    jest: JEST with "jest",
    cargo: RUST,
    maven: JAVA,
}
