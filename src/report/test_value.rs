//! The text output of `polymut tests`, which shows what each test contributes.

use console::style;

use super::escaping::printable;
use super::finding::name_with_file;
use super::table::layout;
use super::wording::{counted, shortened};
use crate::model::{NewTestCheck, TestSmell, TestValue};

const NAMED_IN_A_LIST: usize = 15;

/// Returns the table of all tests, with lists of those that are redundant, flaky or weak.
pub fn render(test_values: &[TestValue]) -> String {
    let row = |it: &TestValue| {
        [it.reaches, it.kills, it.sole_kills].map(|count| count.to_string()).into_iter().chain([label(it)]).collect()
    };
    let table =
        layout(&["reaches", "kills", "alone", "test"], test_values.iter().map(row).collect(), |column| column == 3);
    let repeats = |it: &TestValue| {
        it.repeated_by.as_ref().map(|other| format!(" (all by {})", printable(other))).unwrap_or_default()
    };
    let lists = [
        list(
            "Other tests kill every mutant that these do. You could remove any one, but not all at once, and each may still state a requirement",
            test_values
                .iter()
                .filter(|it| it.kills > 0 && it.sole_kills == 0)
                .map(|it| label(it) + &repeats(it))
                .collect(),
        ),
        list(
            "These tests reach mutants but kill none. Assert on the results of the code that they run",
            test_values.iter().filter(|it| it.reaches > 0 && it.kills == 0 && !it.flaky).map(label).collect(),
        ),
        list(
            "These tests are flaky, so their failures do not count as kills",
            test_values.iter().filter(|it| it.flaky).map(label).collect(),
        ),
        smells(test_values),
    ];
    let indispensable = test_values.iter().filter(|it| it.sole_kills > 0).count();
    format!(
        "{table}{}\nTests that kill a mutant which no other test does: {indispensable} of {}.\n",
        lists.concat(),
        test_values.len()
    )
}

/// Returns the table of the tests that a change adds, which shows how far each gets through the checks.
pub fn render_new_tests(test_values: &[TestValue]) -> String {
    let new = || test_values.iter().filter_map(|value| Some((value, value.check.as_ref()?)));
    let answer = |holds: Option<bool>| holds.map_or("-", |holds| if holds { "yes" } else { "no" }).to_owned();
    let row = |(value, check): (&TestValue, &NewTestCheck)| {
        let counts =
            [check.new_reaches, check.new_kills].map(|it| if check.passes { it.to_string() } else { answer(None) });
        [&[answer(Some(check.passes)), answer(check.stable)][..], &counts, &[verdict(check).to_owned(), label(value)]]
            .concat()
    };
    let headings = ["passes", "stable", "covers new", "kills new", "verdict", "test"];
    let table = layout(&headings, new().map(row).collect(), |column| column >= 4);
    let is_stable = |it: &NewTestCheck| it.passes && it.stable != Some(false);
    let count = |holds: &dyn Fn(&NewTestCheck) -> bool| new().filter(|(_, check)| holds(check)).count();
    format!(
        "{table}{}\n{}. Passing: {}. Stable over five runs: {}. Of those, covering something new: {}; killing what no older test kills: {}.\n",
        smells(test_values),
        counted(test_values.len(), "new test"),
        count(&|it| it.passes),
        count(&is_stable),
        count(&|it| is_stable(it) && it.new_reaches > 0),
        count(&|it| is_stable(it) && it.new_kills > 0),
    )
}

fn verdict(check: &NewTestCheck) -> &'static str {
    match check {
        NewTestCheck { passes: false, .. } => "fails",
        NewTestCheck { stable: Some(false), .. } => "flaky",
        NewTestCheck { new_kills: 1.., .. } => "keep it",
        NewTestCheck { new_reaches: 1.., .. } => "checks nothing new",
        _ => "adds nothing",
    }
}

fn smells(test_values: &[TestValue]) -> String {
    let headings = [
        (TestSmell::AssertsNothing, "These tests assert nothing, so only a crash fails them"),
        (TestSmell::AssertsOnlyExistence, "These tests assert only that a value exists. Assert what it is"),
        (
            TestSmell::ChangeDetector,
            "Likely change detectors: they assert only on spies, call counts or snapshots. Assert on a result",
        ),
    ];
    let of =
        |(smell, heading)| list(heading, test_values.iter().filter(|it| it.smell == Some(smell)).map(label).collect());
    headings.map(of).concat()
}

fn list(heading: &str, items: Vec<String>) -> String {
    let items = shortened(items, NAMED_IN_A_LIST, "--json");
    if items.is_empty() {
        String::new()
    } else {
        format!("\n{}\n  {}\n", style(format!("{heading}:")).bold(), items.join("\n  "))
    }
}

fn label(value: &TestValue) -> String {
    name_with_file(&value.name.replace('\n', " "), Some(&value.file))
}
