//! Finds the code that runs only once in a process, such as code that fills a cache.
//!
//! Whichever test comes first reaches such code, and the test that checks its result may be any other.

use std::collections::HashSet;

use super::group::{GroupRuns, by_key};
use crate::adapter::{GroupRun, Hits, ProbeId, SuiteFindings};
use crate::model::ProcessReuse;

/// Returns the probes of a suite whose hits depend on what ran earlier in the process.
pub fn probes(groups: &[GroupRuns], findings: &SuiteFindings) -> HashSet<ProbeId> {
    if findings.process_reuse != ProcessReuse::ReloadsCode {
        return groups.iter().flat_map(|runs| changing_probes(runs, &findings.changed_globals)).collect();
    }
    // The project's own state is lost between runs, so hits that merely differ are due to chance.
    let rounds = || groups.iter().flat_map(|runs| &runs.rounds);
    let repeated: HashSet<ProbeId> = rounds().flat_map(|round| &round.repeats).flat_map(all_probes).collect();
    rounds().flat_map(|round| all_probes(&round.usual)).filter(|probe| !repeated.contains(probe)).collect()
}

fn changing_probes(runs: &GroupRuns, changed_globals: &HashSet<String>) -> HashSet<ProbeId> {
    let round = runs.last_round();
    let [second, third, reversed] =
        [round.repeats.first(), round.repeats.get(1), runs.reversed.first()].map(|run| run.map(by_key));
    let (mut changing, no_hits) = (HashSet::new(), Hits::new());
    for test in round.usual.tests.iter().filter(|test| !runs.flaky.contains(&test.key)) {
        let [again, once_more, in_reverse] =
            [&second, &third, &reversed].map(|run| Some(&run.as_ref()?.get(test.key.as_str())?.hits));
        if again.is_some() || round.repeated_keys.contains(&test.key) {
            let again = again.unwrap_or(&no_hits);
            let keeps_state = test.globals_written.iter().any(|global| changed_globals.contains(global));
            let is_random = once_more.is_some_and(|hits| hits != again) && !keeps_state;
            changing.extend(missing(&test.hits, again));
            if !is_random {
                changing.extend(
                    again.iter().filter(|(probe, count)| test.hits.get(probe) > Some(count)).map(|(probe, _)| probe),
                );
            }
        }
        if reversed.is_some() {
            let in_reverse = in_reverse.unwrap_or(&no_hits);
            changing.extend(missing(&test.hits, in_reverse).chain(missing(in_reverse, &test.hits)));
            // Such a group may start at any test, so code that runs only on state left behind matters too.
            changing.extend(again.into_iter().flat_map(|again| missing(again, &test.hits)));
        }
    }
    // A flaky test's own hits vary, but it may still be the one that fills a cache for the others.
    if let Some(repeat) = round.repeats.first().filter(|_| !runs.flaky.is_empty()) {
        let repeated: HashSet<ProbeId> = all_probes(repeat).collect();
        changing.extend(all_probes(&round.usual).filter(|probe| !repeated.contains(probe)));
    }
    changing
}

/// Returns the probes of `hits` that `other` does not have.
fn missing(hits: &Hits, other: &Hits) -> impl Iterator<Item = ProbeId> {
    hits.keys().copied().filter(|probe| !other.contains_key(probe))
}

fn all_probes(run: &GroupRun) -> impl Iterator<Item = ProbeId> {
    run.tests.iter().flat_map(|test| test.hits.keys().copied())
}
