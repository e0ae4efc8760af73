//! The results and helpers that the tests of the reports share.

use crate::model::*;
use crate::report::text;

/// Returns the text that `write` produces.
pub(super) fn written(write: impl FnOnce(&mut dyn std::io::Write) -> anyhow::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// Returns a title, and what a run with these results prints as it goes and at its end.
pub(super) fn ending(results: &Results) -> (String, String) {
    let mut shortlist = text::SurvivorShortlist::default();
    let found: String =
        results.mutants().filter(|it| shortlist.admit(it)).map(|it| format!("shown: {}\n", it.id)).collect();
    ("a run".to_owned(), found + &text::final_summary(results, &shortlist, "polymut report"))
}

/// Returns an accepted triage decision.
pub(super) fn decision(class: TriageClass, reason: &str) -> Option<TriageDecision> {
    Some(TriageDecision { class, reason: reason.to_owned(), proposed: None, awaits_review: false })
}

/// Returns the results of a pull request in which everything has happened.
pub(super) fn eventful() -> Results {
    let mut results = example_results::results();
    results.run_scope.since = Some("main".to_owned());
    results.run_scope.notes.push("A helper has changed, so all of till is in scope.".to_owned());
    results.run_scope.is_sample = true;
    results.gates = Gates { min_score: Some(90.0), fail_on_new_survivors: true, max_crap: Some(5.0) };
    results.baseline = Some(BaselineSummary { score: Some(50.0), seconds: 300.0, gone: 2, exclusions: Some(3) });
    let (added, stale) = (vec!["polymut.toml: `exclude` has gained old".to_owned()], vec!["a1 in gone".to_owned()]);
    let description = "polymut.toml: `command` of `till` has changed".to_owned();
    let commands = vec![AlteredCommand { project: Some("till".to_owned()), description }];
    results.exclusions = Exclusions { added, stale, commands, accepted: false };
    let unparsed = Unjudged::new("till/till.py", UnjudgedKind::Unparsed, "polymut cannot parse this code");
    let kotlin = Unjudged::new("app/src", UnjudgedKind::UnsupportedLanguage, "polymut does not support Kotlin");
    results.unjudged = vec![
        Unjudged { lines: vec![[3, 3], [8, 9]], ..unparsed.with_remedy("Rewrite it.").in_project("till", "python") },
        Unjudged { files: 40, language: Some("Kotlin".to_owned()), ..kotlin },
    ];
    results.verified = 2;
    results.disagreements.push(Disagreement { id: "till4".to_owned(), fast: Status::Killed, plain: Status::Survived });
    for (id, change) in
        [("till7", Change::New), ("till13", Change::New), ("door3", Change::Unchanged), ("door1", Change::Fixed)]
    {
        results.mutant_mut(id).change = Some(change);
    }
    results.mutant_mut("door2").decision = decision(TriageClass::Equivalent, "nobody comes early");
    results.mutant_mut("door3").decision = decision(TriageClass::DeadCode, "it never closes, says <b>@ana</b>");
    results.mutant_mut("door1").verdict.reused = true;
    results.mutant_mut("till9").decision = decision(TriageClass::NotActionable, "only wording");
    results.mutant_mut("till3").verdict = Verdict::new(Status::RuntimeError, Engine::Fast).because("the disk is full");
    results.mutant_mut("till10").verdict = Verdict::new(Status::Pending, Engine::Fast);
    results.projects[0].coverage_from.push("lcov.info".to_owned());
    results.projects[1].min_score = Some(80.0);
    let error = Some(ProjectError::new("`mvn` is missing.\nIt was not on the PATH.", "Install Maven."));
    results.projects.push(ProjectResult { path: "yard".into(), language: "java".into(), error, ..Default::default() });
    results
}

/// Returns the sample results, in which `door3` is an edit of `old` in a function that has this text.
pub(super) fn with_edit(text: &str, old: &str, new: &str) -> Results {
    let mut results = example_results::results();
    let source = std::sync::Arc::new(Source::new("door/door.ts", text));
    let whole = Span::new(0, text.trim_end().len());
    let functions = vec![FunctionResult { name: "isOpen".to_owned(), span: whole, body: whole, complexity: 1 }];
    let start = text.find(old).unwrap();
    let mutant = MutantResult {
        source: source.clone(),
        span: Span::new(start, start + old.len()),
        replacement: new.to_owned(),
        ..results.mutant_mut("door3").clone()
    };
    results.projects.truncate(1);
    results.projects[0].files = vec![FileResult { functions, ..FileResult::from_source(&source) }];
    results.projects[0].mutants = vec![mutant];
    results
}
