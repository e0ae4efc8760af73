//! Sums up the traced sessions into what is known about the suite and about each mutant's code.

use std::collections::{HashMap, HashSet};

use super::protocol::{PythonExit, PythonPass};
use crate::adapter::{ProbeId, SiteFindings, SuiteFindings};
use crate::model::{Infection, Operands, ProcessReuse};
use crate::python::instrument::{InstrumentedPython, PythonFileProbes, PythonSite};

/// What one traced session has reported.
#[derive(Default)]
pub struct PythonSession {
    /// The passes that were completed, in order.
    pub passes: Vec<PythonPass>,
    /// It is `None` if the process died or ran out of time.
    pub exit: Option<PythonExit>,
}

/// The probes that the baseline has hit, sorted by where they were hit.
pub struct PythonHits {
    /// The probes that were hit before the first test or after the last.
    pub at_load: HashSet<ProbeId>,
    /// The probes that any test hit.
    pub in_tests: HashSet<ProbeId>,
    /// The probes that any child process hit.
    pub in_children: HashSet<ProbeId>,
    /// The entry probes of the functions that use state which outlives a test.
    pub stateful_functions: HashSet<ProbeId>,
    /// The probes that tests of Hypothesis have hit, with values that depend on the sources' constants.
    pub in_property_tests: HashSet<ProbeId>,
    /// The use probes of the files that were imported before the first test.
    imported_files: HashSet<ProbeId>,
    has_lingering_child: bool,
}

impl PythonHits {
    /// Joins the hits of a session in the usual order, whose first pass is `first`, and of the reversed ones.
    pub fn new(code: &InstrumentedPython, usual: &PythonSession, first: &PythonPass, reversed: &[PythonPass]) -> Self {
        let passes = || usual.passes.iter().chain(reversed);
        let imported_files: HashSet<ProbeId> = first.collection.imported.iter().copied().collect();
        // A structural mutant takes effect as soon as its function is defined.
        let imported = code.file_probes().iter().filter(|file| imported_files.contains(&file.use_probe));
        let structural = imported.flat_map(|file| &file.sites).filter(|site| site.is_structural).map(|site| site.probe);
        let at_collection = passes().flat_map(|pass| &pass.collection.hits);
        let at_exit = usual.exit.iter().flat_map(|exit| &exit.hits);
        Self {
            at_load: at_collection.chain(at_exit).copied().chain(structural).collect(),
            in_tests: passes().flat_map(|pass| &pass.tests).flat_map(|test| &test.hits).copied().collect(),
            in_children: passes().flat_map(|pass| &pass.findings.child_hits).copied().collect(),
            stateful_functions: first.findings.stateful.iter().copied().collect(),
            in_property_tests: passes().flat_map(|pass| &pass.findings.property_hits).copied().collect(),
            imported_files,
            has_lingering_child: first.findings.has_lingering_child,
        }
    }

    /// Returns whether a probe may have been hit in a child process that serves several tests.
    /// A child reports each probe only once, so later tests that reach it there are not seen.
    pub fn is_in_lingering_child(&self, probe: ProbeId) -> bool {
        self.has_lingering_child && self.in_children.contains(&probe)
    }

    /// Returns, for each test, whether it may use a child process that imports the project's code for itself.
    pub fn tests_that_start_an_interpreter(&self, code: &InstrumentedPython, first: &PythonPass) -> Vec<bool> {
        let modules = code.file_probes().iter().filter_map(|file| Some(file.entries.first()?.1));
        let imported: HashSet<ProbeId> = modules.filter(|probe| self.in_children.contains(probe)).collect();
        let is_shared = self.has_lingering_child && !imported.is_empty();
        first.tests.iter().map(|test| is_shared || test.hits.iter().any(|probe| imported.contains(probe))).collect()
    }

    /// Returns the findings for the engine. `first` is the first pass in the usual order.
    pub fn suite_findings(&self, code: &InstrumentedPython, first: &PythonPass, can_fork: bool) -> SuiteFindings {
        let operands: HashMap<ProbeId, [f64; 4]> = first.findings.operands.iter().copied().collect();
        let of_site = |(file, site): (&PythonFileProbes, &PythonSite)| SiteFindings {
            infection: self.infection(file, site, &operands),
            infection_probes: site.infection.into_iter().flat_map(|probe| [probe, file.use_probe]).collect(),
            touches_shared_state: self.touches_shared_state(file, site),
            visible_to: None,
            unswitchable: (self.at_load.contains(&file.use_probe))
                .then(|| "its file is read as text or loaded by an import hook before the tests run".into()),
        };
        SuiteFindings {
            process_reuse: if can_fork { ProcessReuse::Forks } else { ProcessReuse::LoadsFewerTests },
            sites: (0..code.mutants.len()).map(|mutant| code.site(mutant).map(of_site).unwrap_or_default()).collect(),
            load_hits: self.at_load.clone(),
            other_hits: first.findings.lines_run.iter().chain(&first.findings.child_hits).copied().collect(),
            changed_globals: HashSet::new(),
        }
    }

    fn touches_shared_state(&self, file: &PythonFileProbes, site: &PythonSite) -> bool {
        site.function_entry().is_some_and(|entry| self.stateful_functions.contains(&entry))
            || self.is_in_lingering_child(site.probe)
            // The guest does not watch the state of a module that is first imported by a test.
            || !self.imported_files.contains(&file.use_probe)
    }

    fn infection(
        &self,
        file: &PythonFileProbes,
        site: &PythonSite,
        operands: &HashMap<ProbeId, [f64; 4]>,
    ) -> Infection {
        let is_hit = |probe: ProbeId| self.at_load.contains(&probe) || self.in_tests.contains(&probe);
        match site.infection {
            // A test that uses the file without its probes may have seen a difference.
            Some(probe) if !is_hit(probe) && !self.in_tests.contains(&file.use_probe) => {
                Infection::Never(operands.get(&probe).copied().map(Operands::from))
            }
            _ => Infection::Possible,
        }
    }
}
