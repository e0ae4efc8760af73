//! What traced JVMs report when their runs are over: line coverage, the values of conditions, and static state.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;

use super::child_jvms;
use super::launcher::TestJvmLauncher;
use super::protocol::JUnitRun;
use crate::adapter::{ProbeId, SiteFindings, SuiteFindings, WorkerEnv};
use crate::java::instrument::{GuestJvm, InstrumentedClasses, JavaSite, NO_FIELDS};
use crate::model::{Infection, Mutant, Operands, Operator, ProcessReuse};
use crate::system::Limits;

/// `TraceData.java` reports each value that a probe has seen in a test as a hit of a probe from this number on.
const FIRST_VALUE_PROBE: ProbeId = 1 << 30;

/// The findings of all traced JVMs together.
#[derive(Default)]
pub struct JvmFindings {
    /// The probes that were hit by static initialisers, or by a class in which JUnit found no test.
    pub load_hits: HashSet<ProbeId>,
    /// The probes that tests have hit.
    pub test_hits: HashSet<ProbeId>,
    /// The probes for line coverage that were hit.
    line_hits: HashSet<ProbeId>,
    /// The probes that were hit in a JVM that a test started.
    child_jvm_hits: HashSet<ProbeId>,
    /// The values seen by each probe on a condition or a comparison.
    values: HashMap<ProbeId, ProbedValues>,
    /// The [`StaticFieldStates::changed`] fields of all processes.
    changed_fields: HashSet<String>,
}

/// The static fields of the classes that one JVM's tests have used, each as `CLASS#FIELD`.
#[derive(Default)]
pub struct StaticFieldStates {
    /// The fields that no test changes, each with the digest of its value.
    pub stable: BTreeMap<String, String>,
    /// The fields that tests change, or whose state cannot be read.
    pub changed: HashSet<String>,
}

/// The values that one probe has seen. For a comparison, the value is whether its operands were equal.
#[derive(Clone, Copy)]
enum ProbedValues {
    /// Always this value. A comparison also has the ranges of its operands.
    Always(bool, Option<Operands>),
    Both,
}

impl ProbedValues {
    fn joined(self, other: Self) -> Self {
        match (self, other) {
            (Self::Always(value, one), Self::Always(other_value, other)) if value == other_value => {
                Self::Always(value, one.zip(other).map(|(one, other)| one.joined(other)))
            }
            _ => Self::Both,
        }
    }
}

impl JvmFindings {
    /// Starts with what the project's annotation processors have shown inside javac.
    pub fn new(code: &InstrumentedClasses) -> Self {
        let mut findings = Self::default();
        for (kind, fields) in code.processors.iter().flat_map(|trace| &trace.probe_messages) {
            findings.add_probe_message(kind, fields);
        }
        findings
    }

    /// Returns the mutants with no switch that may run in a JVM which a test has started, or in a single-use one.
    pub fn needing_files(&self, code: &InstrumentedClasses, launchers: &[TestJvmLauncher]) -> HashSet<usize> {
        let has_single_use_jvm = launchers.iter().any(|launcher| launcher.is_single_use);
        let any_mutant = self.child_jvm_hits.iter().any(|&probe| probe < code.mutants.len());
        let is_such = |index: usize, site: JavaSite| {
            let runs_in_child = if site.has_probe() { self.child_jvm_hits.contains(&index) } else { any_mutant };
            site.is_recompiled() && (runs_in_child || has_single_use_jvm)
        };
        code.sites()
            .into_iter()
            .enumerate()
            .filter_map(|(index, site)| is_such(index, site?).then_some(index))
            .collect()
    }

    /// Adds the findings of a JVM whose runs are over, and returns the state of its static fields.
    pub fn collect(&mut self, env: &WorkerEnv, jvm: &mut GuestJvm) -> Result<StaticFieldStates> {
        jvm.request("probes", NO_FIELDS, Limits::SETUP.time, |kind, fields| self.add_probe_message(kind, fields))?;
        let (mut initialisers, mut states) = (JUnitRun::default(), StaticFieldStates::default());
        jvm.request("static-fields", NO_FIELDS, Limits::SETUP.time, |kind, fields| match (kind, fields) {
            ("field", [field, digest]) if digest.is_empty() => _ = states.changed.insert(field.clone()),
            ("field", [field, digest]) => _ = states.stable.insert(field.clone(), digest.clone()),
            _ => initialisers.add_message(kind, fields),
        })?;
        self.load_hits.extend(initialisers.unscoped_hits.into_keys());
        self.child_jvm_hits.extend(child_jvms::hits(env)?);
        self.changed_fields.extend(states.changed.iter().cloned());
        Ok(states)
    }

    /// Returns the findings for the engine. `launchers` has one entry for each of the suite's groups.
    pub fn for_engine(&self, code: &InstrumentedClasses, launchers: &[TestJvmLauncher]) -> SuiteFindings {
        let changed_names: HashSet<&str> = self.changed_fields.iter().filter_map(|it| it.rsplit('#').next()).collect();
        let of_site = |index: usize, site: JavaSite| {
            let mutant = &code.mutants[index];
            let can_load = |&group: &usize| code.class_folders(index).any(|folder| launchers[group].can_load(folder));
            let has_values = !site.is_recompiled() && self.values.contains_key(&index);
            let harmful_value = FIRST_VALUE_PROBE + 2 * index + usize::from(!harmless_value(mutant));
            SiteFindings {
                infection_probes: has_values.then_some(harmful_value).into_iter().collect(),
                infection: if site.is_recompiled() { Infection::Possible } else { self.infection(index, mutant) },
                touches_shared_state: function_names_any(mutant, &changed_names),
                visible_to: Some((0..launchers.len()).filter(can_load).collect()),
                ..SiteFindings::default()
            }
        };
        let sites = code.sites().into_iter().enumerate();
        let in_javac = code.processors.iter().flat_map(|trace| trace.hits());
        SuiteFindings {
            process_reuse: ProcessReuse::KeepsState,
            sites: sites.map(|(index, site)| site.map(|site| of_site(index, site)).unwrap_or_default()).collect(),
            load_hits: self.load_hits.iter().copied().chain(in_javac).collect(),
            other_hits: self.line_hits.clone(),
            changed_globals: self.changed_fields.clone(),
        }
    }

    /// Adds `covered PROBE`, `both PROBE` or `always PROBE VALUE [BOUND…]`.
    fn add_probe_message(&mut self, kind: &str, fields: &[String]) {
        let Some(probe) = fields.first().and_then(|probe| probe.parse().ok()) else { return };
        let seen = match (kind, fields) {
            ("covered", _) => {
                self.line_hits.insert(probe);
                return;
            }
            ("always", [_, value, bounds @ ..]) => {
                let bounds: Vec<f64> = bounds.iter().filter_map(|bound| bound.parse().ok()).collect();
                ProbedValues::Always(value == "true", <[f64; 4]>::try_from(bounds).ok().map(Operands::from))
            }
            _ => ProbedValues::Both,
        };
        self.values.entry(probe).and_modify(|known| *known = known.joined(seen)).or_insert(seen);
    }

    fn infection(&self, probe: ProbeId, mutant: &Mutant) -> Infection {
        match self.values.get(&probe) {
            Some(&ProbedValues::Always(value, operands)) if value == harmless_value(mutant) => {
                Infection::Never(operands)
            }
            _ => Infection::Possible,
        }
    }
}

/// Returns the probed value for which a mutant changes nothing: that to which it forces a condition, or for a moved
/// boundary that the operands are not equal.
fn harmless_value(mutant: &Mutant) -> bool {
    mutant.operator == Operator::Condition && mutant.replacement.trim() == "true"
}

/// Returns whether the function around a mutant, or else its own code, holds one of these identifiers.
fn function_names_any(mutant: &Mutant, names: &HashSet<&str>) -> bool {
    let code = mutant.functions().last().map_or(mutant.original(), |function| mutant.source.slice(function.body));
    let mut words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    !names.is_empty() && words.any(|word| names.contains(word))
}
