//! Evidence from call logs that are written out here.

use std::borrow::Cow;

use super::*;
use crate::adapter::{RecordedCall, parse_calls};
use crate::model::Evidence;

/// Reads a log in which `;` ends a line and `|` stands for a tab.
fn calls(log: &str) -> Vec<RecordedCall> {
    parse_calls(&log.replace(';', "\n").replace('|', "\t")).into_iter().map(|(_, call)| call).collect()
}

fn between(original: &str, mutated: &str) -> Option<Evidence> {
    compare("test", &calls(original), &calls(mutated))
}

fn values(old: &str, new: &str) -> Option<[String; 2]> {
    Some([old.to_owned(), new.to_owned()])
}

#[test]
fn a_result_that_differs_is_preferred_to_an_earlier_object() {
    let log = |count, fee| format!("object|Cart({count});ends|0|0|add|;argument|5;returns|0|1|fee|{fee}");
    let evidence = between(&log(1, 45), &log(2, -15)).unwrap();
    assert_eq!((evidence.function.as_str(), evidence.arguments.as_deref()), ("fee", Some("5")));
    assert_eq!((evidence.values, evidence.lost_in), (values("45", "-15"), None));
    assert!(between(&log(1, 45), &log(2, 45)).unwrap().is_of_object);
}

#[test]
fn a_repeated_call_is_told_from_the_earlier_ones() {
    let log =
        |last| format!("argument|5;returns|0|1|set|5;argument|6;returns|0|1|set|6;argument|5;returns|0|1|set|{last}");
    assert_eq!(between(&log(5), &log(0)).unwrap().earlier_calls, 1);
}

#[test]
fn an_exception_that_is_not_raised_is_a_difference() {
    let evidence = between("throws|0|1|check|ValueError()", "ends|0|1|check|").unwrap();
    assert_eq!(evidence.values, values("exception ValueError()", "nothing"));
}

#[test]
fn a_difference_is_lost_in_the_innermost_caller_that_gives_the_same() {
    let log = |fee| format!("returns|2|1|fee|{fee};returns|1|0|is_due|true;returns|0|0|bill|1");
    let evidence = between(&log(45), &log(15)).unwrap();
    assert_eq!((evidence.values_in_test(), evidence.lost_in.as_deref()), (None, Some("is_due")));
    assert_eq!(between(&log(45), &log(45)).unwrap().lost_in.as_deref(), Some("fee"));
}

#[test]
fn nothing_is_called_lost_where_a_part_of_the_outcome_is_unknown() {
    for log in ["returns|0|1|fee|[1, …]", "ends|0|1|fee|None", "outputs|0|1|fee|1", "returns|0|0|other|1"] {
        assert_eq!(between(log, log), None, "{log}");
    }
    assert_eq!(between("returns|0|1|fee|1", "returns|0|1|fee|1;returns|0|0|other|1"), None);
}

#[test]
fn a_value_that_does_not_repeat_is_no_evidence() {
    let twice = |one: u8, other: u8| {
        repeated(&calls(&format!("returns|0|1|now|{one}")), &calls(&format!("returns|0|1|now|{other}")), |_| false)
    };
    assert_eq!(compare("test", &twice(1, 3), &twice(2, 2)), None);
    assert_eq!(compare("test", &twice(1, 1), &twice(2, 2)).unwrap().values, values("1", "2"));
}

/// Returns the evidence from two runs with a mutant and two without, in whose logs `N` stands for the run's number.
fn over_four_runs(original: &str, mutated: &str) -> Option<Evidence> {
    let twice = |log: &str, runs: [&str; 2]| {
        let [first, second] = runs.map(|run| calls(&log.replace('N', run)));
        repeated(&first, &second, |text| text.contains("sk-key"))
    };
    compare("test", &twice(original, ["1", "3"]), &twice(mutated, ["2", "4"]))
}

#[test]
fn a_value_is_shown_without_its_parts_that_vary() {
    let log = |total| format!("argument|'/tmp/aN/x.txt';returns|0|1|load|Bill(at=12:00:0N, total={total})");
    let evidence = over_four_runs(&log(45), &log(15)).unwrap();
    assert_eq!(evidence.arguments.as_deref(), Some("'…/x.txt'"));
    assert_eq!(evidence.values, values("Bill(at=…, total=45)", "Bill(at=…, total=15)"));
    assert_eq!(over_four_runs(&log(45), &log(45)), None);
}

#[test]
fn a_part_that_varies_in_one_pair_of_runs_is_no_difference_in_the_other() {
    let log = |id, total| format!("returns|0|1|load|[{id}, {total}]");
    assert_eq!(over_four_runs(&log("N", 45), &log("7", 45)), None);
    assert_eq!(over_four_runs(&log("7", 45), &log("N", 15)).unwrap().values, values("[…, 45]", "[…, 15]"));
}

#[test]
fn a_difference_can_be_lost_in_a_call_whose_arguments_vary_but_not_in_one_whose_objects_do() {
    let log = "argument|'http://host:800N/a';returns|0|1|is_local|true";
    assert!(may_have_volatile_arguments(&calls(&log.replace('N', "1")), &calls(&log.replace('N', "2"))));
    assert!(!may_have_volatile_arguments(&calls(log), &calls(log)));
    assert_eq!(over_four_runs(log, log).unwrap().lost_in.as_deref(), Some("is_local"));
    let log = "object|Cart(N);ends|0|1|add|";
    assert_eq!(over_four_runs(log, log), None);
}

#[test]
fn nothing_is_called_lost_where_only_the_mutant_gives_a_value_that_varies() {
    assert_eq!(over_four_runs("returns|0|1|token|7", "returns|0|1|token|N"), None);
    let log = |seed, token| format!("returns|1|1|seed|{seed};returns|0|0|token|{token}");
    assert_eq!(over_four_runs(&log(1, "7"), &log(0, "N")), None);
}

#[test]
fn no_part_is_shown_of_a_varying_value_that_has_a_secret() {
    let with = |text| ["46", "47"].map(|code| format!("returns|0|1|header|['N{text}', {code}]"));
    let ([secret, mutated_secret], [plain, mutated_plain]) = (with("sk-key"), with("no-key"));
    assert_eq!(over_four_runs(&secret, &mutated_secret), None);
    assert_eq!(over_four_runs(&plain, &mutated_plain).unwrap().values, values("['…-key', 46]", "['…-key', 47]"));
}

#[test]
fn calls_with_other_arguments_are_not_compared() {
    let log = |amount| format!("argument|N;argument|{amount};returns|0|1|fee|{amount}");
    assert_eq!(over_four_runs(&log(5), &log(6)), None);
}

#[test]
fn a_long_exception_keeps_its_whole_type() {
    let long = |text| format!("exception UnknownFunctionOrVariableException(\"{text} {}\")", "at pos 1 ".repeat(9));
    let evidence = Evidence { values: values(&long("Unknown"), &long("")), ..Evidence::default() };
    let [old, _] = shown(evidence, false, |text| text.into()).values.unwrap();
    assert!(old.starts_with("exception UnknownFunctionOrVariableException(\"Unknown at"), "{old}");
}

#[test]
fn a_secret_is_recognised_when_it_is_escaped() {
    let evidence = Evidence { values: values(r"'a\\b\'c'", "''"), ..Evidence::default() };
    let hidden =
        shown(evidence, false, |text| if text.contains(r"a\b'c") { "***".to_owned().into() } else { text.into() });
    assert_eq!(hidden.values, None);
}

#[test]
fn long_values_are_cut_around_their_difference_unless_they_hold_a_secret() {
    let long = |last| format!("Cart({}, é: {last}", "a: 0, ".repeat(20));
    let evidence = Evidence { values: values(&long(1), &long(2)), ..Evidence::default() };
    let [old, new] = shown(evidence.clone(), false, |text| text.into()).values.unwrap();
    assert!(old.starts_with("Cart(…") && old.ends_with("é: 1") && new.ends_with("é: 2") && old.len() < 55, "{old}");
    assert_eq!(shown(evidence.clone(), true, |text| text.into()).values, None);
    assert_eq!(shown(evidence, false, |_| Cow::Owned("***".to_owned())).values, None);
}
