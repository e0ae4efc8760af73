//! Reports at their edges: none or one of a thing, too many, and text that a format could take for its own.

use std::sync::Arc;

use super::examples::{decision, ending, with_edit, written};
use crate::model::*;
use crate::report::comparison::{ComparisonFormat, ComparisonUnit, ReportComparison};
use crate::report::escaping::printable;
use crate::report::format::Format;
use crate::report::timings::timings;
use crate::report::{brief, comparison, diff, exclusions, json, summary, table, text};

fn shown(format: Format, results: &Results) -> String {
    console::strip_ansi_codes(&written(|out| format.write(results, out))).into_owned()
}

fn compared(format: ComparisonFormat, runs: &[Results]) -> String {
    let reports = runs.iter().map(|run| comparison::read(&format!("\n{}", shown(Format::Json, run))).unwrap());
    written(|out| format.write(&ReportComparison::new(reports.collect(), ComparisonUnit::Project), out))
}

fn door_alone() -> Results {
    let mut results = example_results::results();
    results.projects.truncate(1);
    results
}

fn baseline(exclusions: usize, gone: usize) -> Option<BaselineSummary> {
    Some(BaselineSummary { score: None, seconds: 1.0, gone, exclusions: Some(exclusions) })
}

#[test]
fn a_file_s_name_cannot_end_an_annotation_or_its_properties() {
    let mut results = door_alone();
    let project = &mut results.projects[0];
    let source = Arc::new(Source::new("a,b:c\r.ts", &*project.files[0].source.text));
    project.mutants.iter_mut().for_each(|mutant| mutant.source = source.clone());
    project.files[0].source = source;
    assert!(shown(Format::Github, &results).contains("::warning file=a%2Cb%3Ac%0D.ts,line=2,"));
}

#[test]
fn text_stays_text_in_junit_xml() {
    let mut results = with_edit("a = '</failure>]]>&amp;'\n", "a", "b");
    results.mutant_mut("door3").function = Some("\"a\"\t<b>\u{1b}[0m\0\u{ffff}é".to_owned());
    results.seconds = -1.0;
    let xml = written(|out| Format::Junit.write(&results, out));
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let element = |name| xml.descendants().find(|node| node.has_tag_name(name)).unwrap();
    let name = "door3 boundary in \"a\" <b>\u{fffd}[0m\u{fffd}\u{fffd}é";
    assert_eq!(
        ["name", "file", "line"].map(|it| element("testcase").attribute(it).unwrap()),
        [name, "door/door.ts", "1"]
    );
    assert!(element("failure").text().unwrap().contains("\n- a = '</failure>]]>&amp;'\n+ b = "));
}

#[test]
fn code_cannot_close_its_fence() {
    let comment = shown(Format::Markdown, &with_edit("a = '````'\n", "a", "b"));
    assert!(comment.contains("\n`````diff\n"), "{comment}");
}

#[test]
fn a_repository_s_name_stays_in_its_cell() {
    let mut results = door_alone();
    results.origin.repository = Some(" =a\nb".to_owned());
    let runs = [results];
    assert!(compared(ComparisonFormat::Text, &runs).contains("=a b"));
    assert!(compared(ComparisonFormat::Csv, &runs).contains("' =a"));
}

#[test]
fn a_diff_has_no_empty_new_line_no_tab_and_no_shared_indent() {
    let lines = |text, old, new| diff::changed_lines(with_edit(text, old, new).mutants().next().unwrap());
    assert_eq!(lines("a\n\tb() \nc\n", "b()", ""), (vec!["b()".to_owned()], Vec::new()));
    assert_eq!(lines("\tif a:\n\n\t\tb\nc\n", "if a:\n\n\t\tb", "d").0, ["if a:", "", "    b"]);
}

#[test]
fn exclusions_are_counted_while_there_are_any_or_were() {
    let mut results = door_alone();
    results.baseline = baseline(0, 0);
    assert_eq!(exclusions::count(&results), None);
    results.baseline = baseline(1, 0);
    assert!(exclusions::count(&results).unwrap().ends_with("The baseline had 1 (-1)."));
    results.baseline = None;
    results.mutant_mut("door3").verdict =
        Verdict::new(Status::Ignored, Engine::Fast).because(format!("{SKIPPED_PREFIX}: a"));
    assert_eq!(exclusions::count(&results).unwrap(), "Exclusions: 1 mutant, 0 by triage and 1 by markers or globs.");
}

#[test]
fn a_remark_counts_one_thing_but_not_none() {
    let remarks = |results: &Results| summary::run_remarks(results).join("\n");
    let mut results = door_alone();
    results.run_scope.since = Some("main".to_owned());
    assert_eq!(remarks(&results), "Since main: 0 new survivors.");
    results.baseline = baseline(0, 0);
    assert!(!remarks(&results).contains("gone") && remarks(&results).contains("no verdict on 1 survivor,"));
    results.baseline = baseline(0, 1);
    assert!(remarks(&results).contains("0 fixed, 1 gone with their code"));
    (results.gates.max_crap, results.projects[0].files[0].lines) = (Some(5.0), None);
    results.projects[0].coverage_from = vec!["a.info".to_owned(), "b.xml".to_owned()];
    assert!(remarks(&results).contains("the coverage of 1 function") && remarks(&results).contains("a.info, b.xml"));
    results.projects[0].error = Some(ProjectError::new("It is broken.", "Fix it."));
    assert!(!remarks(&results).contains("a.info"));
}

#[test]
fn a_project_that_was_not_judged_has_no_figures() {
    let mut results = door_alone();
    (results.projects[0].error, results.run_scope.is_sample) =
        (Some(ProjectError::new("It is broken.", "Fix it.")), true);
    let report: serde_json::Value = serde_json::from_str(&shown(Format::Json, &results)).unwrap();
    assert!(report["polymut"]["projects"][0]["score"].is_null());
    assert!(!table::of_projects(&results).contains('%') && !compared(ComparisonFormat::Text, &[results]).contains('%'));
}

#[test]
fn a_table_has_no_sum_of_one_project_and_no_function_without_a_survivor() {
    let mut results = door_alone();
    assert_eq!(table::of_projects(&results).lines().count(), 2);
    assert!(table::of_files(&results).contains("isOpen"));
    results.mutant_mut("door3").verdict.status = Status::Killed;
    assert!(!table::of_files(&results).contains("isOpen"));
}

#[test]
fn a_run_is_unfinished_unless_a_sample_or_a_shard_explains_what_it_left() {
    let is_unfinished = |status, run_scope| {
        let mut results = Results { run_scope, ..door_alone() };
        results.mutant_mut("door1").verdict.status = status;
        compared(ComparisonFormat::Text, &[results]).contains("unfinished")
    };
    let sample = RunScope { is_sample: true, ..RunScope::default() };
    let shard = Some(ShardIdentity { number: 1, count: 2, code: String::new(), settings: String::new() });
    assert!(is_unfinished(Status::RuntimeError, sample.clone()) && is_unfinished(Status::Pending, RunScope::default()));
    assert!(is_unfinished(Status::Pending, RunScope { is_cut_short: true, ..sample.clone() }));
    assert!(!is_unfinished(Status::Pending, sample));
    assert!(!is_unfinished(Status::Pending, RunScope { shard, ..RunScope::default() }));
}

#[test]
fn a_comparison_has_trends_only_of_several_runs_and_those_in_order() {
    let on = |day: &str| {
        let mut results = door_alone();
        results.origin.finished_at = Some(day.to_owned());
        results
    };
    let one = compared(ComparisonFormat::Text, &[on("monday")]);
    assert!(!one.contains("Trends") && !one.contains("other faults"), "{one}");
    let runs = ["day3", "day1", "day2"].map(on);
    assert!(!compared(ComparisonFormat::Text, &runs).contains("sampled"));
    let sheet = compared(ComparisonFormat::Csv, &runs);
    assert!(["day1", "day2", "day3"].map(|day| sheet.find(day).unwrap()).is_sorted(), "{sheet}");
}

#[test]
fn two_projects_of_one_language_get_their_own_files_back() {
    let mut results = example_results::results();
    results.projects[0].language = "python".to_owned();
    let read = json::read(&shown(Format::Json, &results)).unwrap();
    assert_eq!(Vec::from_iter(read.projects.iter().map(|project| project.mutants.len())), [4, 13]);
}

#[test]
fn a_brief_has_only_the_survivors_that_are_asked_for_and_still_open() {
    let mut results = example_results::results();
    results.mutant_mut("till2").decision = decision(TriageClass::Equivalent, "all are members");
    let causes = brief::causes(&results, |mutant| ["door3", "till2"].contains(&&*mutant.id));
    assert_eq!(Vec::from_iter(causes.iter().flat_map(|cause| &cause.survivors).map(|it| &it.id)), ["door3"]);
}

#[test]
fn a_comment_has_room_for_so_many_remarks_and_projects() {
    let mut results = door_alone();
    results.run_scope.notes = vec!["A note.".to_owned(); 30];
    results.projects.resize_with(60, || ProjectResult { language: "cobol".to_owned(), ..ProjectResult::default() });
    let comment = shown(Format::Markdown, &results);
    assert_eq!(["A note", "cobol"].map(|word| comment.matches(word).count()), [20, 49]);
}

#[test]
fn an_ending_points_to_more_survivors_only_if_there_are_any() {
    let mut results = door_alone();
    assert!(ending(&results).1.contains("of faults noticed") && !ending(&results).1.contains("not shown"));
    results.mutant_mut("door1").verdict.status = Status::NoCoverage;
    assert!(ending(&results).1.contains("1 more survivor not shown"));
    assert!(!text::summary(&results).contains("plain engine"));
}

#[test]
fn timings_have_no_lists_of_trials_where_there_were_none() {
    let mut results = door_alone();
    let with_trials = timings(&results).lines().count();
    results.projects[0].mutants.clear();
    assert!(with_trials > 5 && !timings(&results).to_lowercase().contains("mutants"), "{}", timings(&results));
}

#[test]
fn text_cannot_start_a_command_in_a_job_s_log() {
    assert_eq!(printable("::error::a ##[group]"), ":\u{2060}:error::a #\u{2060}#[group]");
}

#[test]
fn a_page_may_load_nothing() {
    assert!(shown(Format::Html, &door_alone()).contains("default-src 'none'"));
}

#[test]
fn only_a_sample_s_score_has_an_interval() {
    let has_interval = |is_sample| {
        let mut results = Results { run_scope: RunScope { is_sample, ..RunScope::default() }, ..door_alone() };
        results.mutant_mut("door1").verdict.status = Status::Pending;
        let report: serde_json::Value = serde_json::from_str(&shown(Format::Json, &results)).unwrap();
        report["polymut"]["projects"][0]["scoreInterval"].is_array()
    };
    assert_eq!([true, false].map(has_interval), [true, false]);
}
