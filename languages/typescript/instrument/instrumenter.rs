//! Instruments all sources of a project. The runner compiles what it loads, so only a test script's own steps build.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;

use super::code::{InstrumentedSource, TypeScriptCode};
use super::{external_effects, switches};
use crate::adapter::{InstrumentedCode, Instrumenter, LineProbes, Placement, SiteProbes, TestRunner, WorkerEnv};
use crate::model::{Mutant, Source};
use crate::typescript::project::build_steps::SuiteBuild;

/// The [`Instrumenter`] for TypeScript and JavaScript.
pub struct TypeScriptInstrumenter {
    pub build: SuiteBuild,
    /// The project's own code, whether or not it is mutated, relative to the root.
    pub own_files: Arc<HashSet<String>>,
    pub suites: Vec<Arc<dyn TestRunner>>,
}

impl Instrumenter for TypeScriptInstrumenter {
    fn inspect_build(&self, env: &mut WorkerEnv) -> Result<Vec<String>> {
        let is_needed = &self.build.unscripted.is_needed;
        for suite in &self.suites {
            if is_needed.get().is_none() && self.build.is_needed_by(suite.as_ref(), env)? {
                is_needed.get_or_init(|| true);
            }
        }
        is_needed.get_or_init(|| false);
        Ok(Vec::new())
    }

    fn instrument(
        &self,
        env: &mut WorkerEnv,
        mutants: &Arc<[Mutant]>,
        measured: &[Arc<Source>],
    ) -> Result<Arc<dyn InstrumentedCode>> {
        let measured: HashMap<&String, &Arc<Source>> = measured.iter().map(|source| (&source.path, source)).collect();
        let mut by_file: HashMap<&str, Vec<(usize, &Mutant)>> = HashMap::new();
        for (index, mutant) in mutants.iter().enumerate() {
            by_file.entry(&mutant.source.path).or_default().push((index, mutant));
        }
        let mut placements = Vec::from_iter((0..mutants.len()).map(SiteProbes::single).map(Placement::Switched));
        let (mut files, mut line_probes, mut next_probe) = (BTreeMap::new(), LineProbes::new(), mutants.len());
        let mut function_probes = Vec::new();
        for path in &env.project.sources {
            let own_mutants = by_file.remove(path.as_str()).unwrap_or_default();
            let known = own_mutants.first().map(|(_, mutant)| &mutant.source).or(measured.get(path).copied());
            let Some(source) = known.cloned().or_else(|| read_for_external_effects(env, path)) else { continue };
            let first_probe = measured.contains_key(path).then_some(next_probe);
            let is_package = |module: &str| external_effects::is_installed(&env.root, path, module);
            let module = switches::instrument(&source, &own_mutants, first_probe, &is_package);

            next_probe += module.lines.len() + module.entries.len();
            function_probes.extend(module.entries);
            line_probes.extend(first_probe.map(|_| (path.clone(), module.lines)));
            for (mutant, reason) in module.unswitchable {
                placements[mutant] = Placement::Unswitchable(reason.into());
            }
            if module.text != source.text {
                let content = source.encode(&module.text).into_owned();
                files.insert(path.clone(), InstrumentedSource { original: source, content });
            }
        }
        let mut code = TypeScriptCode::new(mutants.clone(), placements, files, line_probes, function_probes);
        code.install_first(env, &self.build, &self.own_files)?;
        Ok(Arc::new(code))
    }
}

/// Reads a file that has no mutants and is not measured, if it may still need probes for external effects.
fn read_for_external_effects(env: &WorkerEnv, path: &str) -> Option<Arc<Source>> {
    let text = std::fs::read_to_string(env.path(path)).ok().filter(|text| external_effects::may_be_in(text))?;
    Some(Arc::new(Source::new(path, text)))
}
