//! Decides from the baseline how each mutant is judged.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::baseline::Baseline;
use super::host::Module;
use super::outline::{Form, Site};
use super::recompiling::Recipe;
use crate::model::{Infection, Mutant, Operator, Reach, RequiredIsolation, Route, TestId};

pub struct Router<'a> {
    pub mutants: &'a [Mutant],
    pub baseline: &'a Baseline,
    pub modules: &'a [Module],
    pub recipe: &'a Recipe,
    /// The mutants that were reached in a JVM that a test started.
    pub in_other_jvms: HashSet<usize>,
    pub compiles_other_languages: bool,
}

impl Router<'_> {
    /// `neighbours` are the sites of its file. `compile` gives javac's refusal of the mutant, if any.
    pub fn route(
        &self,
        site: &Site,
        neighbours: &[Site],
        compilation: usize,
        compile: impl FnOnce(&Mutant) -> Result<Option<String>>,
    ) -> Result<Route> {
        let (mutant, classes) = (&self.mutants[site.mutant], &self.recipe.compilations[compilation].output);
        let sees = |test: TestId| self.modules[self.baseline.units[test].module].sees(classes);
        let reach = reach(site, mutant, neighbours, self.baseline, sees);
        let is_recompiled = site.form == Form::Recompiled;
        let is_in_other_jvm =
            self.in_other_jvms.contains(&site.mutant) || site.anchor.is_none() && !self.in_other_jvms.is_empty();
        Ok(if site.form == Form::Plain {
            Route::Plain("no switch compiles there".to_owned())
        } else if is_recompiled && is_in_other_jvm {
            Route::Plain("it has no switch, and tests start JVMs of their own".to_owned())
        } else if site.constant.is_some() && self.compiles_other_languages {
            Route::Plain("its constant may be compiled into another language's classes".to_owned())
        } else if !reach.is_reached() && (is_recompiled || site.may_orphan_catch) {
            compile(mutant)?.map_or(Route::Fast(reach), Route::CompileError)
        } else {
            Route::Fast(reach)
        })
    }
}

/// `sees` says whether a test can load the mutant's class.
fn reach(
    site: &Site,
    mutant: &Mutant,
    neighbours: &[Site],
    baseline: &Baseline,
    sees: impl Fn(TestId) -> bool,
) -> Reach {
    let is_recompiled = site.form == Form::Recompiled;
    let is_untraced = is_recompiled && site.anchor.is_none();
    let mut tests = baseline.reach[site.mutant].clone();
    if is_untraced {
        tests = BTreeSet::from_iter(neighbours.iter().flat_map(|other| &baseline.reach[other.mutant]).copied())
            .into_iter()
            .collect();
    }
    // The test that runs such code may not be the one that checks it.
    let runs_once = is_untraced || baseline.once_only.contains(&site.mutant);
    let needs_all = runs_once || !tests.is_empty() && names_unsteady_field(mutant, baseline);
    let all = || -> Vec<TestId> { (0..baseline.tests.len()).filter(|&test| sees(test)).collect() };
    Reach {
        tests,
        guesses: Vec::new(),
        required_tests: needs_all.then(all).filter(|all| !all.is_empty()),
        isolation: if runs_once || is_recompiled {
            RequiredIsolation::Fresh
        } else {
            RequiredIsolation::FreshToSurvive
        },
        infection: if is_recompiled { Infection::Possible } else { infection(site, mutant, baseline) },
    }
}

fn names_unsteady_field(mutant: &Mutant, baseline: &Baseline) -> bool {
    let code = mutant.functions().last().map_or(mutant.original(), |function| mutant.source.slice(function.body));
    let mut words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.any(|word| baseline.unsteady_fields.contains(word))
}

fn infection(site: &Site, mutant: &Mutant, baseline: &Baseline) -> Infection {
    let harmless_outcome = mutant.operator == Operator::Condition && mutant.replacement.trim() == "true";
    match baseline.constant_outcomes.get(&site.mutant) {
        Some(&Some((outcome, operands))) if outcome == harmless_outcome => Infection::Never(operands),
        _ => Infection::Possible,
    }
}
