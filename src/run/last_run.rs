//! `--survivors`: what is kept of the last run, and what is judged again.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::gather::{Place, Run};
use super::lines::LineMap;
use super::{Collected, Recheck};
use crate::model::{Change, Mutant, MutantResult, Results, Span, Verdict};

/// Keeps the mutants that the last run has, and counts the others that stand on lines written since.
pub fn narrow_to_last_run(collected: &mut Collected, last_run: &Results) -> usize {
    let ids: HashSet<&String> = last_run.mutants().map(|mutant| &mutant.id).collect();
    let operators: HashSet<_> = last_run.mutants().map(|mutant| mutant.operator).collect();
    let texts: HashMap<&String, &str> = last_run.mutants().map(|it| (&it.source.path, &*it.source.text)).collect();
    let mut lines = HashMap::new();
    let mut is_new = |mutant: &Mutant| {
        let source = &mutant.source;
        let compare = || LineMap::new(texts.get(&source.path).unwrap_or(&""), &source.text);
        lines.entry(source.path.clone()).or_insert_with(compare).touches(mutant)
    };
    let mutants = collected.projects.iter_mut().map(|(_, mutants)| mutants);
    let others = mutants.flat_map(|mutants| mutants.extract_if(.., |mutant| !ids.contains(&mutant.id)));
    others.filter(|mutant| mutant.skip.is_none() && operators.contains(&mutant.operator) && is_new(mutant)).count()
}

impl Run<'_> {
    /// Takes over the last run's verdicts. The survivors in `scope` stay open, and so does changed code.
    pub(super) fn keep_last_verdicts(&mut self, open: &mut Vec<Place>, Recheck { last_run, scope, ids }: Recheck) {
        let last: HashMap<&str, &MutantResult> =
            last_run.mutants().map(|mutant| (mutant.id.as_str(), mutant)).collect();
        let (mut same_code, mut rechecked) = (BTreeMap::new(), Vec::new());
        open.retain(|&(project, index)| {
            let mutant = &self.projects[project].mutants[index];
            let (before, judged) = (last[mutant.id.as_str()], &mut self.results.projects[project].mutants[index]);
            // A test may have been added to its file.
            let code = code_around(mutant);
            let is_there = || before.source.text.contains(mutant.source.slice(code));
            let is_same = *same_code.entry((&mutant.source.path, code)).or_insert_with(is_there);
            let is_asked_for = scope.holds_language(self.projects[project].found.project.language.0)
                && scope.holds_mutant(mutant)
                && (ids.is_empty() || ids.contains(&mutant.id));
            let status = before.verdict.status;
            // The report lacks the verdict of a mutant that a decision has excluded.
            if before.is_triaged_out() {
                return true;
            }
            rechecked.extend((status.is_survivor() && is_asked_for).then(|| mutant.id.clone()));
            // A survivor keeps its verdict until it has a new one, so that a run that is stopped can be repeated.
            if is_same || !status.is_decided() {
                judged.verdict = Verdict { reused: status.is_decided(), ..before.verdict.clone() };
            }
            judged.change = before.change.filter(|change| *change != Change::Fixed);
            status.is_survivor() && is_asked_for || status.is_decided() && !is_same
        });
        self.results.extent.rechecked = Some(rechecked);
    }
}

/// Its outermost function, or else its lines.
fn code_around(mutant: &Mutant) -> Span {
    let line = |offset| mutant.source.line_span(mutant.source.line_of(offset));
    let lines = Span::new(line(mutant.span.start).start, line(mutant.span.end).end);
    mutant.functions().last().map_or(lines, |function| function.span)
}
