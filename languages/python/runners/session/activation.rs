//! Works out from the baseline what it takes to turn each mutant on.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::findings::PythonHits;
use crate::adapter::ProbeId;
use crate::model::{Mutant, pattern};
use crate::python::instrument::{InstrumentedPython, PythonFileProbes, PythonSite};

/// A literal that Hypothesis adds to the values it draws. It leaves out small whole numbers.
static DRAWN_LITERAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"-?\s*(?:\d*\.\d|\b\d[\w]{2})[\w.]*|"[^"]+"|'[^']+'"#));

/// What it takes to turn one mutant on, beyond swapping its function's code.
#[derive(Clone, Copy, Default)]
pub struct PythonActivation {
    /// The code runs before the first test or after the last, so the mutant must be in place when its file is imported.
    pub needs_import: bool,
    /// The code keeps results for later tests, so the warm fork may still hold those of the original.
    pub needs_new_fork: bool,
    /// Tests or child processes read the file, so the mutant must also be written to disk.
    pub needs_disk: bool,
}

/// Returns the activation of each mutant. `once_only` holds the probes in code that runs only once in a process.
pub fn activations(
    code: &InstrumentedPython,
    hits: &PythonHits,
    once_only: &HashSet<ProbeId>,
) -> Vec<PythonActivation> {
    let runs_once = |probe: ProbeId| once_only.contains(&probe) || hits.is_in_lingering_child(probe);
    let mut caching_functions = hits.stateful_functions.clone();
    for site in code.file_probes().iter().flat_map(|file| &file.sites) {
        caching_functions.extend(site.function_entry().filter(|&entry| runs_once(entry) || runs_once(site.probe)));
    }
    let activation = |mutant: usize, (file, site): (&PythonFileProbes, &PythonSite)| {
        let runs_at_load = hits.at_load.contains(&site.probe);
        let is_tested_by_property =
            hits.in_property_tests.contains(&site.probe) || runs_at_load && !hits.in_property_tests.is_empty();
        // Hypothesis reads the file when the tests are collected.
        let changes_draws = is_tested_by_property && changes_literals(&code.mutants[mutant]);
        let is_read_as_text = hits.in_tests.contains(&file.use_probe);
        let is_cached =
            runs_once(site.probe) || site.function_entry().is_some_and(|it| caching_functions.contains(&it));
        PythonActivation {
            needs_import: runs_at_load || changes_draws,
            needs_new_fork: is_read_as_text || is_cached,
            needs_disk: is_read_as_text || changes_draws || !hits.in_children.is_empty(),
        }
    };
    (0..code.mutants.len())
        .map(|mutant| code.site(mutant).map(|it| activation(mutant, it)).unwrap_or_default())
        .collect()
}

fn changes_literals(mutant: &Mutant) -> bool {
    let literals =
        |text| DRAWN_LITERAL.find_iter(text).map(|found| found.as_str().trim_start()).collect::<HashSet<_>>();
    literals(&mutant.source.text[mutant.span.range()]) != literals(&mutant.replacement)
}
