//! Tests of how survivors are grouped into findings, and of the findings' order.

use std::sync::Arc;

use super::examples::eventful;
use crate::model::Diagnosis::{NeverInfected, NotReached, Unnoticed};
use crate::model::Operator::{Arithmetic, Condition, Literal, Statement};
use crate::model::*;
use crate::report::{groups, ranking};

/// A mutant's code and operator, and a survivor's diagnosis and number of reaching tests. Others are killed.
pub(super) type Row<'a> = (&'a str, Operator, Option<(Diagnosis, usize)>);

/// Returns the findings of a file without functions, each as the code of its survivors.
pub(super) fn findings_in(path: &str, text: &str, has_run: bool, rows: &[Row]) -> Vec<String> {
    replacements(&results_of(path, text, has_run, rows))
}

/// Returns the results of one file without functions, in which each mutant's replacement is its own code.
pub(super) fn results_of(path: &str, text: &str, has_run: bool, rows: &[Row]) -> Results {
    let (mut results, source) = (example_results::results(), Arc::new(Source::new(path, text)));
    let template = results.mutant_mut("door3").clone();
    let mutant = |&(code, operator, survivor): &Row| {
        let status = match survivor {
            None => Status::Killed,
            Some((NotReached, _)) => Status::NoCoverage,
            Some(_) => Status::Survived,
        };
        let (diagnosis, reaching_tests) = (survivor.map(|it| it.0), survivor.map_or(1, |it| it.1));
        let start = text.find(code).unwrap();
        MutantResult {
            source: source.clone(),
            operator,
            span: Span::new(start, start + code.len()),
            replacement: code.to_owned(),
            verdict: Verdict { diagnosis, reaching_tests, ..Verdict::new(status, Engine::Fast) },
            ..template.clone()
        }
    };
    results.projects.truncate(1);
    let lines = Some((1..=text.lines().count()).map(|line| (line, has_run)).collect());
    results.projects[0].files = vec![FileResult { lines, ..FileResult::from_source(&source) }];
    results.projects[0].mutants = rows.iter().map(mutant).collect();
    results
}

/// Returns the results of one project that has the files of all of these.
pub(super) fn joined(parts: impl IntoIterator<Item = Results>) -> Results {
    let join = |mut all: Results, mut part: Results| {
        all.projects[0].files.append(&mut part.projects[0].files);
        all.projects[0].mutants.append(&mut part.projects[0].mutants);
        all
    };
    parts.into_iter().reduce(join).unwrap()
}

fn replacements(results: &Results) -> Vec<String> {
    let code_of =
        |group: &groups::SurvivorGroup| Vec::from_iter(group.survivors.iter().map(|it| &*it.replacement)).join(" ");
    groups::findings(results).iter().map(code_of).collect()
}

#[test]
fn the_entries_of_one_table_are_one_finding() {
    let lives = Some((Unnoticed, 1));
    let rows = [
        ("[\nON,\nOFF]", Literal, None),
        ("ON", Literal, lives),
        ("OFF", Literal, lives),
        ("[\nUP]", Literal, None),
        ("UP", Literal, lives),
    ];
    assert_eq!(findings_in("door/a.ts", "a = [\nON,\nOFF]\nb = [\nUP]\n", true, &rows), ["ON OFF", "UP"]);
}

#[test]
fn a_branch_whose_loss_no_test_notices_is_one_finding() {
    let with = |second| {
        let lives = Some((Unnoticed, 1));
        let rows = [
            ("late", Condition, lives),
            ("a()", Statement, lives),
            ("b()", Statement, second),
            ("c()", Statement, lives),
        ];
        let mut results = results_of("door/a.ts", "if late:\n  a()\n\n  b()\nc()\n", true, &rows);
        results.projects[0].mutants[0].replacement = "False".to_owned();
        replacements(&results)
    };
    assert_eq!(with(Some((Unnoticed, 1))), ["a() b() False", "c()"]);
    assert_eq!(with(None), ["a()", "c()", "False"]);
}

#[test]
fn a_branch_is_found_however_its_header_is_laid_out() {
    let lives = Some((Unnoticed, 1));
    let rows = [("late", Condition, lives), ("a()", Statement, lives), ("c()", Statement, lives)];
    for header in ["if (late) {", "if (late)\n{", "if (\n  late\n) {", "if (\r\n  late\r\n):\r"] {
        let mut results = results_of("door/a.ts", &format!("{header}\n  a()\n}}\nc()\n"), true, &rows);
        results.projects[0].mutants[0].replacement = "false".to_owned();
        assert_eq!(replacements(&results), ["a() false", "c()"], "{header}");
    }
}

#[test]
fn a_branch_that_many_tests_miss_comes_after_one_that_few_do() {
    let with = |tests| {
        let rows = [
            ("d + e", Arithmetic, Some((Unnoticed, 1))),
            ("late", Condition, Some((NeverInfected, tests))),
            ("a()", Statement, Some((NotReached, 0))),
        ];
        let mut results = results_of("door/a.ts", "d + e\nif late:\n  a()\n", true, &rows);
        results.projects[0].mutants[1].replacement = "False".to_owned();
        replacements(&results)
    };
    assert_eq!([with(3), with(4)], [["False a()", "d + e"], ["d + e", "False a()"]]);
}

#[test]
fn wording_comes_after_the_other_survivors_of_its_finding() {
    let lives = Some((Unnoticed, 1));
    let rows = [("'Is it late' == a", Condition, None), ("'Is it late'", Literal, lives), ("b", Condition, lives)];
    assert_eq!(findings_in("door/a.ts", "'Is it late' == a && b", true, &rows), ["b 'Is it late'"]);
}

#[test]
fn code_that_no_test_reaches_joins_the_condition_that_is_never_false() {
    let with = |run_lines: &[usize]| {
        let rows = [
            ("late", Condition, Some((NeverInfected, 1))),
            ("a()", Statement, None),
            ("c()", Statement, Some((NotReached, 0))),
        ];
        let mut results = results_of("door/a.ts", "if late:\n  a()\nwhile b:\n  c()\n", true, &rows);
        results.projects[0].mutants[0].replacement = "True".to_owned();
        results.projects[0].files[0].lines = Some((1..=4).map(|line| (line, run_lines.contains(&line))).collect());
        replacements(&results)
    };
    assert_eq!(with(&[1, 2]), ["True c()"]);
    assert_eq!(with(&[1, 2, 3]), ["c()", "True"]);
    assert_eq!(with(&[1, 2, 4]), ["c()", "True"]);
}

#[test]
fn a_series_of_like_calls_is_one_finding() {
    let lives = Some((Unnoticed, 1));
    let rows = [("m.put(a)", lives), ("m.put(b)", None), ("m.put(c)", lives), ("n.put(d)", lives)];
    let (text, rows) = (rows.map(|row| row.0).join("\n"), rows.map(|(code, fate)| (code, Statement, fate)));
    assert_eq!(findings_in("door/a.ts", &text, true, &rows), ["m.put(a) m.put(c)", "n.put(d)"]);
    let rows = ["s = s.cut(a)", "s = s.cut(b)", "t = s.cut(c)"].map(|code| (code, Statement, lives));
    assert_eq!(findings_in("door/a.ts", &rows.map(|row| row.0).join("\n"), true, &rows).len(), 2);
}

#[test]
fn the_top_level_of_a_file_that_no_test_loads_is_one_finding() {
    let rows = ["a()", "b()"].map(|code| (code, Statement, Some((NotReached, 0))));
    assert_eq!(findings_in("door/a.ts", "a()\nb()\n", false, &rows), ["a() b()"]);
    assert_eq!(findings_in("door/a.ts", "a()\nb()\n", true, &rows), ["a()", "b()"]);
}

#[test]
fn a_top_folder_that_no_test_runs_is_one_late_finding_unless_it_is_asked_about() {
    let unreached = |path, code| results_of(path, code, false, &[(code, Statement, Some((NotReached, 0)))]);
    let mut results = joined([
        unreached("door/demo/a.ts", "a()"),
        unreached("door/demo/b.ts", "b()"),
        unreached("door/main.ts", "main()"),
        unreached("door/src/c.ts", "c()"),
        results_of("door/src/d.ts", "d()", true, &[("d()", Statement, Some((Unnoticed, 1)))]),
    ]);
    assert_eq!(replacements(&results), ["main()", "c()", "d()", "a() b()"]);
    assert_eq!(groups::causes(&results, |it| it.source.path.contains("demo")).len(), 2);
    assert_eq!(groups::stable_findings(&results).len(), 5);

    for tested in &mut results.projects[0].mutants[2..] {
        tested.verdict.status = Status::Killed;
    }
    assert_eq!(replacements(&results), ["a() b()"]);
    results.run_scope.since = Some("main".to_owned());
    assert_eq!(replacements(&results), ["a()", "b()"]);
}

#[test]
fn a_constructors_fields_rank_below_a_wrong_result() {
    let mut mutant = eventful().mutant_mut("door3").clone();
    let calls = [("fee", "Bill{a=1}"), ("Price", "1"), ("Tariff", "Tariff{a=1}")];
    let [result, number, fields] = calls.map(|(function, value)| {
        let (values, function) = (Some([value, "null"].map(str::to_owned)), function.to_owned());
        mutant.verdict.evidence = Some(Evidence { values, function, call_line: Some(1), ..Evidence::default() }.into());
        ranking::rank(&mutant)
    });
    assert!(result == number && result < fields);
}

#[test]
fn a_case_that_many_tests_miss_and_a_mere_number_come_late() {
    let rows = [
        ("7", Literal, Some((Unnoticed, 1))),
        ("a + b < c", Condition, None),
        ("a + b", Arithmetic, Some((Unnoticed, 50))),
        ("open", Condition, Some((NeverInfected, 2))),
        ("d + e", Arithmetic, Some((Unnoticed, 50))),
        ("g()", Statement, Some((NotReached, 0))),
    ];
    let text = "x = 7\nif (a + b < c) {}\nif (open) {}\ny = d + e\ng()\n";
    assert_eq!(findings_in("door/a.ts", text, true, &rows), ["g()", "d + e", "open", "a + b", "7"]);
}

#[test]
fn the_survivors_that_are_most_often_equivalent_come_last() {
    let mut mutant = eventful().mutant_mut("door3").clone();
    mutant.verdict.diagnosis = Some(Diagnosis::Unnoticed);
    let differing = |values: [&str; 2]| {
        Some(Evidence { values: Some(values.map(str::to_owned)), call_line: Some(1), ..Evidence::default() })
    };
    let ranks = [
        (Operator::Literal, differing(["exception A(1)", "exception B(1)"])),
        (Operator::Body, None),
        (Operator::Arithmetic, None),
        (Operator::Literal, None),
        (Operator::Boundary, None),
        (Operator::Arithmetic, Some(Evidence { lost_in: Some("f".to_owned()), ..Evidence::default() })),
        (Operator::Condition, None),
        (Operator::Literal, differing(["exception A(1)", "exception A(2)"])),
    ]
    .map(|(operator, evidence)| {
        (mutant.operator, mutant.verdict.evidence) = (operator, evidence.map(Into::into));
        ranking::rank(&mutant)
    });
    assert!(ranks.is_sorted_by(|one, next| one < next));
}

#[test]
fn a_finding_spans_a_function_without_kills_or_unreached_code_without_a_covered_line() {
    let together = |results: &Results, ids: [&str; 2]| {
        let has = |group: &groups::SurvivorGroup, id| group.survivors.iter().any(|it| it.id == id);
        groups::findings(results).iter().any(|group| ids.iter().all(|&id| has(group, id)))
    };
    let mut results = example_results::results();
    assert!(!together(&results, ["till2", "till4"]));
    ["till1", "till3"].iter().for_each(|id| results.mutant_mut(id).verdict.status = Status::CompileError);
    assert!(together(&results, ["till2", "till4"]));

    let mut results = example_results::results();
    ["till2", "till3"].iter().for_each(|id| results.mutant_mut(id).verdict.status = Status::CompileError);
    ["till1", "till4"].iter().for_each(|id| results.mutant_mut(id).verdict.status = Status::NoCoverage);
    results.mutant_mut("till2").verdict.status = Status::Pending;
    assert!(!together(&results, ["till1", "till4"]));
    results.projects[1].files[0].lines = Some((2..=5).map(|line| (line, false)).collect());
    assert!(together(&results, ["till1", "till4"]));
}
