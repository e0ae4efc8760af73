//! Adds to the account of unjudged code what only a run shows: code that is not built, and failed projects.

use crate::model::{MutantResult, ProjectResult, Results, Unjudged, UnjudgedKind};

/// Returns the entries that the verdicts give. `is_in_scope` says whether a mutant counts.
pub fn unjudged_by_verdicts(results: &Results, is_in_scope: impl Fn(&MutantResult) -> bool) -> Vec<Unjudged> {
    let mut entries = Vec::new();
    for project in &results.projects {
        let parts =
            MutantResult::by_file(&project.mutants).into_values().flat_map(|own| omitted_parts(own, &is_in_scope));
        let own = parts.chain(failure_of(project));
        entries.extend(own.map(|entry| entry.in_project(&project.path, &project.language)));
    }
    entries
}

/// Returns an entry for each stretch of a file's mutants that the build leaves out for one reason.
fn omitted_parts(mutants: &[MutantResult], is_in_scope: &impl Fn(&MutantResult) -> bool) -> Vec<Unjudged> {
    let are_alike = |one: &MutantResult, next: &MutantResult| {
        one.verdict.omission == next.verdict.omission && is_in_scope(one) == is_in_scope(next)
    };
    let entry_of = |stretch: &[MutantResult]| {
        let first = stretch.first().filter(|first| is_in_scope(first))?;
        let entry = Unjudged::omitted(&first.source.path, first.verdict.omission.as_ref()?)?;
        let end = stretch.iter().map(|mutant| mutant.span.end).max()?;
        Some(Unjudged { lines: vec![[first.line(), first.source.line_of(end)]], ..entry })
    };
    mutants.chunk_by(are_alike).filter_map(entry_of).collect()
}

fn failure_of(project: &ProjectResult) -> Option<Unjudged> {
    let problem = project.error.as_ref()?.problem.lines().next().unwrap_or_default();
    let entry = Unjudged::new(&project.path, UnjudgedKind::ProjectFailed, "the project cannot be judged");
    Some(Unjudged { files: MutantResult::by_file(&project.mutants).len().max(1), ..entry.with_remedy(problem) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Engine, Omission, ProjectError, Verdict, example_results};

    #[test]
    fn code_that_is_not_built_and_a_failed_project_are_listed_and_test_code_is_not() {
        let mut results = example_results::results();
        let off = Omission::NotBuilt("a feature is off".to_owned());
        for (id, omission) in [("door1", Omission::TestCode), ("door3", off.clone()), ("till3", off)] {
            results.mutant_mut(id).verdict = Verdict::omitted(omission, Engine::Fast);
        }
        results.projects[1].error = Some(ProjectError::new("It does not build.\nThe compiler said so.", "Fix it."));
        let line = results.mutant_mut("door3").line();
        let entries = unjudged_by_verdicts(&results, |mutant| mutant.id != "till3");
        assert_eq!(
            Vec::from_iter(entries.iter().map(|it| (&*it.path, it.kind, it.lines.clone()))),
            [
                ("door/door.ts", UnjudgedKind::NotBuilt, vec![[line, line]]),
                ("till", UnjudgedKind::ProjectFailed, vec![])
            ]
        );
    }
}
