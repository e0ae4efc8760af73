//! What people and tools read, held to the files in `fixtures/reports`. Read their diff before you update them.

use clap::ValueEnum;

use super::examples::{ending, eventful, with_edit, written};
use crate::expected::{assert_file_holds, read};
use crate::model::*;
use crate::report::comparison::{ComparisonFormat, ComparisonUnit, ReportComparison};
use crate::report::diff::patch;
use crate::report::finding::{detail, finding, surroundings};
use crate::report::format::Format;
use crate::report::timings::timings;
use crate::report::{brief, comparison, json, page, test_value, text, wording};

fn assert_shows(name: &str, parts: impl IntoIterator<Item = (String, String)>) {
    let text: String = parts.into_iter().map(|(title, text)| format!("=== {title}\n{text}\n")).collect();
    let text = console::strip_ansi_codes(&text).replace(concat!('"', env!("CARGO_PKG_VERSION"), '"'), "\"VERSION\"");
    assert_file_holds(&format!("fixtures/reports/{name}.txt"), &text);
}

fn in_formats(results: &Results, formats: &[Format]) -> Vec<(String, String)> {
    formats.iter().map(|format| (format!("{format:?}"), written(|out| format.write(results, out)))).collect()
}

#[test]
fn a_whole_run() {
    let mut results = example_results::results();
    let till = &mut results.projects[1].timings;
    (till.phases, till.checks) = ([(Phase::Copy, 0.5), (Phase::Baseline, 2.0)].into(), 0.25);
    till.floor = 1.5;
    till.slowest_tests.push(TestTime { name: "test_price".to_owned(), seconds: 1.5 });
    let formats = [Format::Text, Format::Markdown, Format::Github, Format::Sonar];
    let more = [ending(&results), ("timings".to_owned(), timings(&results))];
    assert_shows("whole", in_formats(&results, &formats).into_iter().chain(more));
}

#[test]
fn a_pull_request() {
    let results = eventful();
    let formats = [Format::Markdown, Format::Github, Format::Sarif, Format::Gitlab, Format::Junit];
    assert_shows("pull-request", [ending(&results)].into_iter().chain(in_formats(&results, &formats)));
}

#[test]
fn parts_of_a_run() {
    let [mut shard, mut change, mut recheck, mut unmeasured] = std::array::from_fn(|_| example_results::results());
    shard.run_scope.shard = Some(ShardIdentity { number: 2, count: 3, code: String::new(), settings: String::new() });
    change.run_scope.since = Some("main".to_owned());
    change.exclusions = Exclusions { added: vec!["a marker".to_owned()], accepted: true, ..Exclusions::default() };
    change.mutant_mut("door3").change = Some(Change::Unchanged);
    recheck.run_scope.rechecked = Some(["door1", "door3", "till3", "till9"].map(String::from).into());
    (unmeasured.gates.max_crap, unmeasured.gates.min_score) = (Some(5.0), Some(50.0));
    unmeasured.projects.iter_mut().for_each(|project| project.files[0].lines = None);
    unmeasured.projects[0].coverage_from.push("lcov.info".to_owned());
    let parts = [("shard", shard), ("change", change), ("recheck", recheck), ("unmeasured", unmeasured)];
    let nothing = in_formats(&Results::default(), &[Format::Markdown]);
    assert_shows("parts", parts.map(|(name, it)| (name.to_owned(), text::summary(&it))).into_iter().chain(nothing));
}

#[test]
fn single_mutants() {
    let mut results = eventful();
    results.mutant_mut("door3").verdict.reaching_tests = 4;
    let shown = |mutant: &MutantResult| {
        (
            mutant.id.clone(),
            [detail(mutant), surroundings(mutant), String::from_utf8(patch(mutant)).unwrap()].join("\n"),
        )
    };
    let ids = ["door1", "door3", "door4", "till4", "till5", "till9", "till10"];
    assert_shows("mutants", results.mutants().filter(|mutant| ids.contains(&&*mutant.id)).map(shown));
}

#[test]
fn briefs() {
    let results = eventful();
    let causes = brief::causes(&results, |_| true);
    let briefs = Vec::from_iter(causes.iter().map(|cause| brief::Brief::new(cause, |_, _| "new.py".to_owned())));
    let parts = [
        ("text", brief::render(&briefs, briefs.len(), "again")),
        ("the first", brief::render(&briefs[..1], 3, "again")),
        ("none", brief::render(&[], 0, "again")),
        ("json", serde_json::to_string_pretty(&briefs[..2]).unwrap()),
    ];
    assert_shows("briefs", parts.map(|(title, text)| (title.to_owned(), text)));
}

#[test]
fn the_value_of_tests() {
    let check = |passes, stable, new_reaches, new_kills| Some(NewTestCheck { passes, stable, new_reaches, new_kills });
    let test = |name: &str, [reaches, kills, sole_kills]: [usize; 3], smell, check| {
        let (name, file) = (name.to_owned(), "tests/fares.rs".to_owned());
        TestValue { name, file, reaches, kills, sole_kills, smell, check, ..TestValue::default() }
    };
    let test_values = [
        test("fares.rs - strong", [9, 5, 2], None, check(true, Some(true), 1, 2)),
        TestValue {
            repeated_by: Some("strong".to_owned()),
            ..test("twin", [4, 1, 0], Some(TestSmell::ChangeDetector), check(true, None, 0, 0))
        },
        test("smoke", [1, 0, 0], Some(TestSmell::AssertsNothing), check(true, Some(true), 1, 0)),
        test("broken", [0, 0, 0], Some(TestSmell::AssertsOnlyExistence), check(false, None, 0, 0)),
        TestValue { flaky: true, ..test("shaky", [3, 0, 0], None, check(true, Some(false), 3, 1)) },
    ];
    assert_shows(
        "tests",
        [
            ("all".to_owned(), test_value::render(&test_values)),
            ("new".to_owned(), test_value::render_new_tests(&test_values)),
        ],
    );
}

#[test]
fn a_comparison() {
    let [mut earlier, mut part] = std::array::from_fn(|_| example_results::results());
    (earlier.origin.finished_at, earlier.run_scope.is_sample) = (Some("2026-01-01".to_owned()), true);
    earlier.mutant_mut("door1").verdict.status = Status::Survived;
    (part.origin.repository, part.run_scope.only) = (Some("=kiosk|".to_owned()), vec!["door".to_owned()]);
    part.run_scope.shard = Some(ShardIdentity { number: 1, count: 2, code: String::new(), settings: String::new() });
    let mut latest = eventful();
    (latest.origin.finished_at, latest.run_scope.is_sample) = (Some("2026-02-01".to_owned()), false);
    let own = [latest, earlier, part].map(|results| written(|out| json::write(&results, out)));
    let stryker = r#"{"projectRoot": "/ci/site/", "files": {"a.js": {"language": "javascript", "mutants": [{"status": "Killed"}, {"status": "Survived"}]}}}"#;
    let statuses =
        ["KILLED", "MEMORY_ERROR", "TIMED_OUT", "SURVIVED", "NO_COVERAGE", "NON_VIABLE", "NOT_STARTED", "RUN_ERROR"];
    let pit =
        format!("\u{feff}<mutations>{}</mutations>", statuses.map(|it| format!("<mutation status='{it}'/>")).concat());
    let reports = own.iter().map(String::as_str).chain([stryker, &pit]);
    let histories =
        ReportComparison::new(reports.map(|text| comparison::read(text).unwrap()).collect(), ComparisonUnit::Project);
    let formats = ComparisonFormat::value_variants().iter().filter(|it| !matches!(it, ComparisonFormat::Html));
    let name = |format: &ComparisonFormat| format.to_possible_value().unwrap().get_name().to_owned();
    assert_shows("comparison", formats.map(|format| (name(format), written(|out| format.write(&histories, out)))));
    assert!(["<project/>", "{}", "[1"].iter().all(|text| comparison::read(text).is_err()));
}

#[test]
fn a_stored_report_is_read_whole() {
    let pretty = |results: &Results| {
        let report: serde_json::Value = serde_json::from_str(&written(|out| json::write(results, out))).unwrap();
        format!("{report:#}\n").replace(concat!('"', env!("CARGO_PKG_VERSION"), '"'), "\"VERSION\"")
    };
    let file = "fixtures/reports/format-1.json";
    assert_file_holds(file, &pretty(&eventful()));
    assert_eq!(pretty(&json::read(&read(file)).unwrap()), read(file));
    let older = read(file).replace("\"unjudged\"", "\"unknown\"");
    let older = older.replace("\"fileNotes\": []", r#""fileNotes": [{"file": "a.py", "line": 1, "message": "torn"}]"#);
    assert_eq!(json::read(&older).unwrap().unjudged, [Unjudged::new("a.py", UnjudgedKind::Unreadable, "torn")]);
    let refusal = |old: &str, new: &str| json::read(&read(file).replacen(old, new, 1)).unwrap_err().to_string();
    assert!(refusal("\"formatVersion\": 1", "\"formatVersion\": 2").contains("Upgrade polymut"));
    assert!(refusal("\"line\": 3", "\"line\": 0").contains("not a complete polymut report"));
    assert!(json::is_report(&written(|out| json::write(&eventful(), out))) && !json::is_report("{\"schemaVersion\":"));
}

#[test]
fn a_page_holds_its_data_as_text() {
    let html = written(|out| Format::Html.write(&eventful(), out));
    let data = html.split_once("id=\"data\">").unwrap().1.split_once('<').unwrap().0;
    let data: serde_json::Value = serde_json::from_str(data).unwrap();
    assert!(page::is_page(&html) && !page::is_page("<!doctype html>\n<html>") && !html.contains("\nimport "));
    assert_eq!(data["report"]["files"]["door/door.ts"]["mutants"][2]["replacement"], "hour <= 21");
    assert_shows("page", [("messages".to_owned(), format!("{:#}", data["messages"]))]);
}

#[test]
fn long_lists_are_cut_and_say_so() {
    let mut results = example_results::results();
    let text = "x = 1\n".repeat(2000);
    let (source, model) = (std::sync::Arc::new(Source::new("wide.py", text)), results.mutant_mut("door3").clone());
    let copy = |line: usize| MutantResult {
        id: format!("m{line}"),
        source: source.clone(),
        span: Span::new(6 * line + 4, 6 * line + 5),
        function: Some(format!("f{}", line / 5)),
        change: Some(Change::New),
        ..model.clone()
    };
    (results.projects[0].mutants, results.projects[0].files) =
        ((0..2000).map(copy).collect(), vec![FileResult::from_source(&source)]);
    results.exclusions.stale = (0..32).map(|number| number.to_string()).collect();
    let (_, ending) = ending(&results);
    assert_eq!(["shown: m", "survived m", "  new   m"].map(|sign| ending.matches(sign).count()), [20; 3]);
    assert!(ending.contains("shown: m2\nshown: m5\n") && ending.contains("  and 1980 more\n"), "{ending}");
    assert!(ending.contains("  29\n  and 2 more, which report.json lists\n"));
    let comment = written(|out| Format::Markdown.write(&results, out));
    let (open, folded) = comment.split_once("<details>").unwrap();
    assert_eq!((open.matches("```diff").count(), folded.matches("</details>").count()), (10, 1));
    assert!((64_000..65_536).contains(&comment.len()));
}

#[test]
fn figures_are_rounded_for_a_reader() {
    let durations = [9.44, 9.6, 119.0, 149.0, 150.0, 7199.0, 9000.0].map(wording::duration);
    assert_eq!(durations, ["9.4 s", "10 s", "119 s", "2 min", "3 min", "120 min", "2.5 h"]);
    let gaps = [(50.01, 50.02), (88.81, 22.29), (49.0, 50.0)].map(|(one, other)| wording::gap(Some(one), Some(other)));
    assert_eq!((&*wording::percent(99.99), gaps.join(" ")), ("99.9%", "+0.0 +66.6 -1.0".to_owned()));
}

fn first_brief(results: &Results) -> serde_json::Value {
    let causes = brief::causes(results, |_| true);
    serde_json::to_value(brief::Brief::new(&causes[0], |_, _| String::new())).unwrap()
}

#[test]
fn of_a_long_function_a_brief_shows_what_leads_to_the_survivor() {
    let text: String = (1..=100).map(|line| format!("step{line}();\n")).collect();
    let shown = |old| {
        let brief = first_brief(&with_edit(&text, old, ""));
        (brief["firstLine"].as_u64().unwrap(), brief["code"].as_str().unwrap().lines().count())
    };
    assert_eq!(["step3(", "step50(", "step99("].map(shown), [(1, 40), (20, 40), (61, 40)]);
}

#[test]
fn a_brief_names_a_few_tests_and_prefers_the_file_that_is_named_after_the_source() {
    let mut results = with_edit("a();\n", "a()", "");
    let test = |letter| {
        let file = if letter == 'h' { "door/Door.test.ts" } else { "door/all.test.ts" };
        std::sync::Arc::new(TestName { file: Some(file.to_owned()), name: format!("test_{letter}") })
    };
    results.mutant_mut("door3").verdict.reached_by = ('a'..='h').map(test).collect();
    let brief = first_brief(&results);
    assert_eq!(brief["testFile"], "door/Door.test.ts");
    assert_eq!(brief["tests"], serde_json::json!(["test_h", "test_a", "test_b", "test_c", "test_d"]));
}

#[test]
fn wide_tall_and_hostile_edits_stay_readable() {
    let wide = format!("f({}a < b, {})\n", "1, ".repeat(60), "2, ".repeat(60));
    let tall: String = (1..=12).map(|line| format!("{}step{line}()\n", "  ".repeat(1 + line % 2))).collect();
    let mut hostile = with_edit("a = '[x](y) {0} \\'\n", "[x](y) {0} \\", "");
    hostile.mutant_mut("door3").verdict.advice = Some(format!("See www.a.example. {}", "word ".repeat(120)));
    let edits = [("wide", with_edit(&wide, "<", "<=")), ("tall", with_edit(&tall, tall.trim(), "pass"))];
    let found = |(title, results): (&str, Results)| (title.to_owned(), finding(results.mutants().next().unwrap()));
    let hostile = in_formats(&hostile, &[Format::Markdown, Format::Sarif]);
    assert_shows("edits", edits.map(found).into_iter().chain(hostile));
}

#[test]
fn a_summary_gives_the_commonest_reasons_and_the_flaky_tests() {
    let mut results = example_results::results();
    let (model, marked) = (results.mutant_mut("till9").clone(), format!("{SKIPPED_PREFIX}: too slow"));
    let ignored = |reason: &str| MutantResult { verdict: model.verdict.clone().because(reason), ..model.clone() };
    let reasons = ["a", "b", "c", "d", "e", "f", "g", "h", "i", &marked, &marked];
    results.projects[1].mutants.extend(reasons.map(ignored));
    results.projects[1].flaky_tests = vec!["test_a".to_owned(), "test_b".to_owned()];
    let summary = text::summary(&results);
    assert!(summary.contains("12 mutants ignored: skipped or excluded by you (2); a (1); "), "{summary}");
    assert!(
        summary.contains("; and others.\nFlaky tests in till, whose failures do not count as kills: test_a, test_b.\n"),
        "{summary}"
    );
}

#[test]
fn a_second_check_that_kills_nothing_gives_a_hint_and_no_places() {
    let mut results = example_results::results();
    results.run_scope.rechecked = Some(["door3".to_owned()].into());
    let (_, text) = ending(&results);
    assert!(
        text.contains("1 survivor, now 1. If you have added a test, check that your test runner finds it."),
        "{text}"
    );
    assert!(!text.contains("Where to look first"), "{text}");
    results.projects.iter_mut().for_each(|project| project.error = Some(ProjectError::new("It is red.", "Fix it.")));
    assert!(ending(&results).1.contains("now 1. Those of a project that cannot be judged were not tried."));
}

#[test]
fn a_comparison_can_be_a_page() {
    let histories = ReportComparison::new(
        vec![comparison::read(&written(|out| json::write(&example_results::results(), out))).unwrap()],
        ComparisonUnit::Project,
    );
    let html = written(|out| ComparisonFormat::Html.write(&histories, out));
    let data = html.split_once("id=\"data\">").unwrap().1.split_once('<').unwrap().0;
    assert_eq!(serde_json::from_str::<serde_json::Value>(data).unwrap()["rows"][0]["project"], "till");
}
