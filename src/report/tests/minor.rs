//! Tests of which survivors are minor, and of how they are shown.

use super::findings::{Row, findings_in, joined, results_of};
use crate::model::Diagnosis::{NeverInfected, NotReached, Unnoticed};
use crate::model::Operator::{Arithmetic, Boundary, Condition, Literal, Statement};
use crate::model::*;
use crate::report::group_kind::GroupKind;
use crate::report::text::{self, SurvivorShortlist};
use crate::report::{Format, groups, is_own_output};

#[test]
fn minor_survivors_are_one_finding_that_comes_late() {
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

/// Returns whether the one survivor of a line is minor.
fn is_minor(line: &str, row: Row, replacement: &str) -> bool {
    let mut results = results_of("door/a.ts", line, true, &[row]);
    results.projects[0].mutants[0].replacement = replacement.to_owned();
    groups::findings(&results)[0].kind == GroupKind::Minor
}

#[test]
fn a_removed_guard_or_fallback_is_minor_and_another_operand_is_not() {
    for (code, kept, expected) in [
        ("order is not None and order.paid", "order.paid", true),
        ("a || b == null", "a", true),
        ("key && camelCase(key)", "camelCase(key)", true),
        ("order and order.paid", "order.paid", true),
        ("options.env || {}", "options.env", true),
        ("name or ''", "name", true),
        ("order is not None and order.paid", "order is not None", false),
        ("order and ordered", "ordered", false),
        ("paid && order.paid", "order.paid", false),
        ("name or ''", "''", false),
        ("admin and role == 'admin'", "role == 'admin'", false),
        ("force or check(force)", "check(force)", false),
        ("retries || 3", "retries", false),
    ] {
        assert_eq!(is_minor(code, (code, Operator::Operand, Some((Unnoticed, 1))), kept), expected, "{code} -> {kept}");
    }
}

#[test]
fn a_guard_of_a_field_access_is_minor() {
    let with = |line| is_minor(line, ("user", Condition, Some((NeverInfected, 1))), "true");
    assert_eq!(["user ? user.name : null", "user ? users.name : null"].map(with), [true, false]);
    let with = |replacement| is_minor("a?.b && c", ("a?.b && c", Operator::Logical, Some((Unnoticed, 1))), replacement);
    assert_eq!(["a.b && c", "a?.b || c"].map(with), [true, false]);
}

#[test]
fn separators_white_space_and_colours_are_minor_and_printed_data_is_not() {
    for (code, operator, expected) in [
        ("println!();", Statement, true),
        ("print('----')", Statement, true),
        ("print('Access denied')", Statement, false),
        ("writeln!(self.out)?;", Statement, true),
        ("out.write('\\n')", Statement, true),
        ("name.trim()", Operator::Method, true),
        ("[('error', 'light red', '')]", Literal, true),
        ("{ ok: '#0f0', bold: true }", Literal, true),
        ("['red', 'stop', 'wait', 'go']", Literal, false),
        ("['tired', 'blueprint']", Literal, false),
        ("name.trim().toLowerCase()", Operator::Method, false),
        ("println!(\"{total}\");", Statement, false),
        ("print(f'{total}')", Statement, false),
        ("print('Total', total)", Statement, false),
        ("out.write('end')", Statement, false),
    ] {
        assert_eq!(is_minor(code, (code, operator, Some((Unnoticed, 1))), ""), expected, "{code}");
    }
}

#[test]
fn logic_in_a_table_of_colours_is_not_minor() {
    let rows = [("{'red': a + b}", Literal, None), ("a + b", Arithmetic, Some((Unnoticed, 1)))];
    assert_eq!(groups::findings(&results_of("door/a.ts", rows[0].0, true, &rows))[0].kind, GroupKind::OneTest);
}

#[test]
fn a_colour_that_is_compared_is_not_minor() {
    let rows = [("light == 'red'", Operator::Comparison, None), ("'red'", Literal, Some((Unnoticed, 1)))];
    assert_eq!(groups::findings(&results_of("door/a.ts", "light == 'red'", true, &rows))[0].kind, GroupKind::OneTest);
}

#[test]
fn a_minor_survivor_does_not_lead_a_finding_unless_it_guards_the_others() {
    let rows = [("name.trim()", Operator::Method, Some((Unnoticed, 1))), ("True", Literal, Some((Unnoticed, 1)))];
    assert_eq!(findings_in("door/a.ts", "f(name.trim(), True)", true, &rows), ["True name.trim()"]);
    let rows = [("user != null", Condition, Some((NeverInfected, 1))), ("greet()", Statement, Some((NotReached, 0)))];
    assert_eq!(findings_in("door/a.ts", "if (user != null) greet()", true, &rows), ["user != null greet()"]);
}

/// Returns the kind of the finding of one survivor in a function's body.
fn kind_in_function(name: &str, body: &str, row: Row) -> GroupKind {
    kind_in_function_of("door/A.java", name, body, row)
}

fn kind_in_function_of(path: &str, name: &str, body: &str, row: Row) -> GroupKind {
    let (mut results, span) = (results_of(path, body, false, &[row]), Span::new(0, body.len()));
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
    let answer = ("true", Literal, Some((NotReached, 0)));
    assert_eq!(kind_in_function("isOpen", "{ return true; }", answer), GroupKind::OneTest);
}

#[test]
fn a_conventional_method_is_minor_until_a_test_calls_it_and_a_size_hint_always_is() {
    let cases = [("equals", NotReached), ("size_hint", Unnoticed), ("equals", Unnoticed), ("matches", NotReached)];
    let kinds = cases.map(|(name, it)| kind_in_function(name, "{ a + b }", ("a + b", Arithmetic, Some((it, 0)))));
    assert_eq!(kinds, [GroupKind::Minor, GroupKind::Minor, GroupKind::OneTest, GroupKind::OneTest]);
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
fn every_output_says_why_minor_survivors_are_together() {
    let rows = ["17", "48"].map(|code| (code, Literal, Some((Unnoticed, 1))));
    let results = results_of("door/a.ts", "a = 17\nb = 48\n", true, &rows);
    for format in [Format::Text, Format::Markdown, Format::Github, Format::Sonar] {
        let mut output = Vec::new();
        format.write(&results, &mut output).unwrap();
        assert!(is_own_output(&*output).unwrap(), "{format:?}");
        let output = String::from_utf8(output).unwrap();
        assert!(output.contains("Also minor in this project") && !output.contains("same test"), "{output}");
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

#[test]
fn the_minor_survivors_of_a_projects_files_are_one_finding_that_names_each_file() {
    let files = [("door/a.ts", "17"), ("door/b.ts", "48")];
    let results =
        joined(files.map(|(path, code)| results_of(path, code, true, &[(code, Literal, Some((Unnoticed, 1)))])));
    assert_eq!(groups::findings(&results).len(), 1);
    assert!(text::full(&results).contains("Also minor in this project:\n    door3, door/b.ts:1: "));
}

#[test]
fn verbose_output_and_the_building_of_an_exception_are_minor_and_its_throw_is_not() {
    for (text, code, operator, expected) in [
        ("if self.verbose:\n  print(a)\nsave()", "self.verbose", Condition, true),
        ("if self.verbose:\n  print(a)\nsave()", "print(a)", Statement, true),
        ("if self.verbose:\n  print(a)\nsave()", "save()", Statement, false),
        ("if (verbose) {\n  save()\n}", "save()", Statement, false),
        ("throw new Late(\n  a + b);", "a + b", Arithmetic, true),
        ("if (a + b) throw new Late(c);", "a + b", Arithmetic, false),
        ("raise Late(a)", "raise Late(a)", Statement, false),
    ] {
        assert_eq!(is_minor(text, (code, operator, Some((Unnoticed, 1))), ""), expected, "{code} in {text}");
    }
}

#[test]
fn code_for_another_platform_or_a_missing_module_is_minor_where_no_test_reaches_it() {
    let text = "if windows:\n  a()\nelse:\n  b()\nc()\ntry:\n  d()\nexcept ImportError:\n  e()\n";
    let kind_of = |code, diagnosis| {
        let rows = [("windows", Condition, None), (code, Statement, Some((diagnosis, 0)))];
        let mut results = results_of("door/a.ts", text, true, &rows);
        results.projects[0].mutants[0].verdict =
            Verdict::new(Status::Ignored, Engine::Fast).because(Skip::Arid("platform").to_string());
        groups::findings(&results)[0].kind
    };
    let minor = ["a()", "b()", "c()", "d()", "e()"].map(|code| kind_of(code, NotReached) == GroupKind::Minor);
    assert_eq!(minor, [true, true, false, false, true]);
    assert_eq!(kind_of("a()", Unnoticed), GroupKind::OneTest);
}

#[test]
fn a_field_that_gets_its_default_is_minor_only_in_a_java_constructor() {
    let code = "this.open = false;";
    let kinds = [("door/Door.java", "Door"), ("door/Door.java", "close"), ("door/door.js", "Door")]
        .map(|(path, name)| kind_in_function_of(path, name, code, (code, Statement, Some((Unnoticed, 1)))));
    assert_eq!(kinds, [GroupKind::Minor, GroupKind::OneTest, GroupKind::OneTest]);
}
