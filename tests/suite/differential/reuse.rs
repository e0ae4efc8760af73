//! After each of a series of random edits, a run that reuses verdicts must equal one that does not.

use std::ops::Range;

use fastrand::Rng;

use super::dialect::Dialect;
use super::languages;
use super::program::Program;
use crate::support::Repo;

/// Edits each program this many times.
pub fn compare(dialect: &Dialect, seeds: Range<u64>, edits: usize, install: impl Fn(&Repo)) {
    let (mut compared, mut reused, mut faults) = (0, 0, Vec::new());
    for seed in seeds.clone() {
        let (mut program, mut rng) = (Program::generate(seed, dialect.isolates_files), Rng::with_seed(!seed));
        let [warm, cold] = [(); 2].map(|()| dialect.write(&program));
        [&warm, &cold].into_iter().for_each(&install);
        warm.judge(&["--jobs=1", dialect.source.0]);
        for number in 1..=edits {
            let edit = program.edit(&mut rng);
            [&warm, &cold].iter().for_each(|repo| dialect.rewrite(&program, repo));
            let found = warm.judge(&["--jobs=1", dialect.source.0]).mutants();
            let expected = cold.judge(&["--jobs=1", "--no-cache", dialect.source.0]).mutants();
            assert_eq!(found.len(), expected.len());
            for (found, expected) in found.iter().zip(&expected).filter(|(one, other)| one.status != other.status) {
                let (line, replacement) = (found.line, &found.replacement);
                let statuses =
                    format!("{} (reused: {}), but {} from cold", found.status, found.reused, expected.status);
                faults.push(format!("seed {seed}, edit {number} ({edit}), line {line}, `{replacement}`: {statuses}"));
            }
            compared += found.len();
            reused += found.iter().filter(|mutant| mutant.reused).count();
        }
    }
    let edits = edits * seeds.clone().count();
    println!("{}: seeds {seeds:?}, {edits} edits, {compared} verdicts, {reused} reused", dialect.source.0);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(10 * reused > compared, "only {reused} of {compared} verdicts were reused");
}

#[test]
fn reuse_changes_no_verdict_of_a_python_program() {
    compare(&languages::PYTHON, 0..1, 3, |_| {});
}
