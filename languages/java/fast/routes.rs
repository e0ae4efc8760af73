//! Decides from the baseline how each mutant is judged.

use std::collections::BTreeSet;

use super::baseline::Baseline;
use super::outline::{Form, Site};
use crate::model::{Infection, Mutant, Operator, Reach, TestId, Warmth};

/// `sees` says whether a test can load the mutant's class. `neighbours` are the mutants of its file.
pub fn reach(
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
    let all: Vec<TestId> = (0..baseline.tests.len()).filter(|&test| sees(test)).collect();
    Reach {
        tests,
        witnesses: (needs_all && !all.is_empty()).then_some(all),
        warmth: if runs_once || is_recompiled { Warmth::Nothing } else { Warmth::KillsOnly },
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
