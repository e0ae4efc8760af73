//! `--survivors`: which verdicts of the last run are kept, and which mutants are judged again.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::position::MutantPosition;
use crate::changes::LineMap;
use crate::discovery::{MutantScope, MutantSet};
use crate::model::{Change, Mutant, MutantResult, Results, Span, Verdict};

/// The last run, and the part of it whose survivors are judged again.
pub struct SurvivorRecheck {
    pub last_run: Results,
    pub scope: Arc<MutantScope>,
    /// The survivors to judge again. An empty list stands for all in the scope.
    pub ids: Vec<String>,
}

impl SurvivorRecheck {
    /// Removes the mutants that the last run did not have. Returns how many of those are on lines written since.
    pub fn remove_new_mutants(&self, mutant_set: &mut MutantSet) -> usize {
        let ids: HashSet<&String> = self.last_run.mutants().map(|mutant| &mutant.id).collect();
        let operators: HashSet<_> = self.last_run.mutants().map(|mutant| mutant.operator).collect();
        let old_texts: HashMap<&String, &str> =
            self.last_run.mutants().map(|it| (&it.source.path, &*it.source.text)).collect();
        let mut line_maps = HashMap::new();
        let mut is_new = |mutant: &Mutant| {
            let source = &mutant.source;
            let compare = || LineMap::new(old_texts.get(&source.path).unwrap_or(&""), &source.text);
            line_maps.entry(source.path.clone()).or_insert_with(compare).touches(mutant)
        };
        let mutants = mutant_set.projects.iter_mut().map(|(_, mutants)| mutants);
        let removed = mutants.flat_map(|mutants| mutants.extract_if(.., |mutant| !ids.contains(&mutant.id)));
        removed.filter(|mutant| mutant.skip.is_none() && operators.contains(&mutant.operator) && is_new(mutant)).count()
    }

    /// Copies the last run's verdicts into `results`. Only the requested survivors, and mutants whose code has changed,
    /// stay in `selected`.
    pub fn keep_last_verdicts<'a>(
        &self,
        selected: &mut Vec<MutantPosition>,
        results: &mut Results,
        mutant_at: impl Fn(MutantPosition) -> &'a Mutant,
    ) {
        let last: HashMap<&str, &MutantResult> = self.last_run.mutants().map(|it| (it.id.as_str(), it)).collect();
        let (mut unchanged_code, mut rechecked) = (BTreeMap::new(), Vec::new());
        selected.retain(|&position| {
            let (mutant, project) = (mutant_at(position), &mut results.projects[position.project]);
            let (before, judged) = (last[mutant.id.as_str()], &mut project.mutants[position.mutant]);
            // The whole file is not compared, since a test may have been added to it.
            let code = code_around(mutant);
            let was_there = || before.source.text.contains(mutant.source.slice(code));
            let is_unchanged = *unchanged_code.entry((&mutant.source.path, code)).or_insert_with(was_there);
            let is_requested = self.scope.contains_language(&project.language)
                && self.scope.contains_mutant(mutant)
                && (self.ids.is_empty() || self.ids.contains(&mutant.id));
            let status = before.verdict.status;
            // The report does not hold the verdict of a mutant that a triage decision has excluded.
            if before.is_triaged_out() {
                return true;
            }
            rechecked.extend((status.is_survivor() && is_requested).then(|| mutant.id.clone()));
            // A survivor keeps its verdict until it has a new one, so that a stopped run can be repeated.
            if is_unchanged || !status.is_decided() {
                judged.verdict = Verdict { reused: status.is_decided(), rerun_reason: None, ..before.verdict.clone() };
            }
            judged.change = before.change.filter(|change| *change != Change::Fixed);
            status.is_survivor() && is_requested || status.is_decided() && !is_unchanged
        });
        results.run_scope.rechecked = Some(rechecked);
    }
}

/// Returns the span of the outermost function around a mutant, or else of its lines.
fn code_around(mutant: &Mutant) -> Span {
    let line = |offset| mutant.source.line_span(mutant.source.line_of(offset));
    let lines = Span::new(line(mutant.span.start).start, line(mutant.span.end).end);
    mutant.functions().last().map_or(lines, |function| function.span)
}
