//! Tests of how survivors are grouped into findings, and of the findings' order.

use std::sync::Arc;

use super::examples::eventful;
use crate::model::Diagnosis::{NeverInfected, NotReached, Unnoticed};
use crate::model::Operator::{Arithmetic, Boundary, Condition, Literal, Statement};
use crate::model::*;
use crate::report::group_kind::GroupKind;
use crate::report::text::SurvivorShortlist;
use crate::report::{Format, groups, is_own_output, ranking};

/// A mutant's code and operator, and a survivor's diagnosis and number of reaching tests. Others are killed.
type Row<'a> = (&'a str, Operator, Option<(Diagnosis, usize)>);

/// Returns the findings of a file without functions, each as the code of its survivors.
fn findings_in(path: &str, text: &str, has_run: bool, rows: &[Row]) -> Vec<String> {
    replacements(&results_of(path, text, has_run, rows))
}

/// Returns the results of one file without functions, in which each mutant's replacement is its own code.
fn results_of(path: &str, text: &str, has_run: bool, rows: &[Row]) -> Results {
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
fn a_files_minor_survivors_are_one_finding_that_comes_late() {
    let lives = Some((Unnoticed, 1));
    let rows = [
        ("'Show the version'", Literal, lives),
        ("48", Literal, lives),
        ("file.close()", Statement, lives),
        ("user != null", Condition, Some((NeverInfected, 1))),
        ("jobs.isEmpty()", Condition, lives),
        ("!cached", Condition, lives),
        ("a + b", Arithmetic, lives),
        ("debug()", Statement, lives),
        ("skipped()", Statement, lives),
    ];
    let text = "'Show the version'\n48\nfile.close()\nuser != null\njobs.isEmpty()\n!cached\n\
        cached = load()\nthis.logger.info(\n  a + b)\nif c:  # pragma: no cover\n  debug()\n/* v8 ignore next */\nskipped()\n";
    let with_another = [&rows[..], &[("save()", Statement, lives)]].concat();
    let found = findings_in("door/a.ts", &format!("{text}save()\n"), true, &with_another);
    assert_eq!((found.len(), &*found[0]), (2, "save()"), "{found:?}");
}

#[test]
fn limits_flags_and_cases_that_no_test_has_are_not_minor() {
    let lives = Some((Unnoticed, 1));
    let rows = [
        ("age > 18", Boundary, None),
        ("18", Literal, lives),
        ("True", Literal, lives),
        ("jobs.isEmpty()", Condition, Some((NeverInfected, 1))),
        ("!allowed", Condition, lives),
        ("7", Literal, lives),
    ];
    let found = findings_in("door/a.ts", "age > 18\nTrue\njobs.isEmpty()\n!allowed\n7\n", true, &rows);
    assert_eq!((found.len(), &*found[4]), (5, "7"), "{found:?}");
}

#[test]
fn a_constant_that_changes_a_tests_own_result_is_not_minor() {
    let kind_with = |evidence: Option<Evidence>| {
        let mut results = results_of("door/a.ts", "7\n", true, &[("7", Literal, Some((Unnoticed, 1)))]);
        results.projects[0].mutants[0].verdict.evidence = evidence.map(Into::into);
        groups::findings(&results)[0].kind
    };
    let values = Some(["7", "8"].map(str::to_owned));
    let wrong = Evidence { values, call_line: Some(1), ..Evidence::default() };
    assert_eq!([kind_with(None), kind_with(Some(wrong))], [GroupKind::Minor, GroupKind::OneTest]);
}

#[test]
fn a_removed_null_check_is_minor_and_another_operand_is_not() {
    let kind_of = |code: &str, kept: &str| {
        let mut results = results_of("door/a.ts", code, true, &[(code, Operator::Operand, Some((Unnoticed, 1)))]);
        results.projects[0].mutants[0].replacement = kept.to_owned();
        groups::findings(&results)[0].kind
    };
    assert_eq!(kind_of("order is not None and order.paid", "order.paid"), GroupKind::Minor);
    assert_eq!(kind_of("a || b == null", "a"), GroupKind::Minor);
    assert_eq!(kind_of("order is not None and order.paid", "order is not None"), GroupKind::OneTest);
}

/// Returns the kind of the finding of one survivor in a function's body.
fn kind_in_function(name: &str, body: &str, row: Row) -> GroupKind {
    let (mut results, span) = (results_of("door/a.ts", body, false, &[row]), Span::new(0, body.len()));
    results.projects[0].files[0].functions =
        vec![FunctionResult { name: name.into(), span, body: span, complexity: 1 }];
    groups::findings(&results)[0].kind
}

#[test]
fn an_accessor_that_no_test_calls_is_minor() {
    let kind_of = |body, diagnosis| kind_in_function("size", body, ("count", Operator::Return, Some((diagnosis, 0))));
    assert_eq!(kind_of("{\n  return count;\n}", NotReached), GroupKind::Minor);
    assert_eq!(kind_of("return self._count", NotReached), GroupKind::Minor);
    assert_eq!(kind_of("return self._count", Unnoticed), GroupKind::OneTest);
    assert_eq!(kind_of("{ return count + 1; }", NotReached), GroupKind::OneTest);
}

#[test]
fn a_throw_is_minor_if_it_only_refuses_a_null_or_wraps_another_exception() {
    let kind_of = |code| kind_in_function("f", code, (code, Statement, Some((NotReached, 0))));
    assert_eq!(kind_of("throw new NullPointerException(\"name\");"), GroupKind::Minor);
    assert_eq!(kind_of("throw new UncheckedIOException(e);"), GroupKind::Minor);
    assert_eq!(kind_of("throw new IllegalStateException(text);"), GroupKind::OneTest);
    assert_eq!(kind_of("throw new IllegalStateException(\"closed\");"), GroupKind::OneTest);
}

#[test]
fn a_field_that_is_set_to_nothing_is_minor_only_in_a_constructor() {
    let code = "self.token = None";
    let kinds =
        ["__init__", "log_out"].map(|name| kind_in_function(name, code, (code, Statement, Some((Unnoticed, 1)))));
    assert_eq!(kinds, [GroupKind::Minor, GroupKind::OneTest]);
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
fn a_script_that_no_test_runs_is_one_finding_and_comes_last() {
    let in_folder = |folder: &str, is_run: bool| {
        let mut results = example_results::results();
        let till = &mut results.projects[1];
        let source = Arc::new(Source::new(format!("till/{folder}/till.py"), &till.files[0].source.text));
        till.files[0].source = source.clone();
        till.files[0].lines = Some([(2, is_run)].into_iter().collect());
        for mutant in &mut till.mutants {
            (mutant.source, mutant.verdict.status) = (source.clone(), Status::NoCoverage);
        }
        Vec::from_iter(groups::findings(&results).iter().map(|it| it.project.path == "till"))
    };
    let count = |findings: &[bool]| findings.iter().filter(|is_of_script| **is_of_script).count();
    let findings = in_folder("scripts", false);
    assert_eq!((count(&findings), findings.last()), (1, Some(&true)));
    assert_eq!([in_folder("scripts", true), in_folder("src/scripts", false)].map(|it| count(&it)), [4, 4]);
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

#[test]
fn every_output_says_why_minor_survivors_are_together() {
    let rows = ["17", "48"].map(|code| (code, Literal, Some((Unnoticed, 1))));
    let results = results_of("door/a.ts", "a = 17\nb = 48\n", true, &rows);
    for format in [Format::Text, Format::Markdown, Format::Github, Format::Sonar] {
        let mut output = Vec::new();
        format.write(&results, &mut output).unwrap();
        assert!(is_own_output(&*output).unwrap(), "{format:?}");
        let output = String::from_utf8(output).unwrap();
        assert!(output.contains("Also minor in this file") && !output.contains("same test"), "{output}");
    }
    assert_eq!(groups::stable_findings(&results).len(), 2);
}

#[test]
fn a_minor_survivor_is_printed_as_it_is_found_only_in_a_small_run() {
    let results = results_of(
        "door/a.ts",
        "17\nsave()",
        true,
        &[("17", Literal, Some((Unnoticed, 1))), ("save()", Statement, Some((Unnoticed, 1)))],
    );
    let mut shortlist = SurvivorShortlist::default();
    assert_eq!(Vec::from_iter(results.mutants().map(|it| shortlist.admit(it))), [false, true]);
    shortlist.shows_all = true;
    assert!(shortlist.admit(&results.projects[0].mutants[0]));
}

#[test]
fn a_coverage_comment_before_code_on_its_line_covers_that_line() {
    let rows = ["skipped()", "charge()"].map(|code| (code, Statement, Some((Unnoticed, 1))));
    let text = "/* istanbul ignore next */ skipped()\r\ncharge()\r\n// c8 ignore next";
    assert_eq!(findings_in("door/a.ts", text, true, &rows), ["charge()", "skipped()"]);
}
