//! What each test is worth, for a terminal.

use console::style;

use super::finding::label_in;
use super::printable;
use super::table::layout;
use super::text::{counted, shortened};
use crate::model::{NewTestCheck, TestSmell, TestValue};

const NAMED_IN_A_LIST: usize = 15;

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
            "Others repeat all their kills. Any one may go, but not all at once, and each may still state a requirement",
            test_values
                .iter()
                .filter(|it| it.kills > 0 && it.sole_kills == 0)
                .map(|it| label(it) + &repeats(it))
                .collect(),
        ),
        list(
            "They reach code and kill nothing. Assert on what that code gives",
            test_values.iter().filter(|it| it.reaches > 0 && it.kills == 0 && !it.flaky).map(label).collect(),
        ),
        list("They are flaky, so they kill nothing", test_values.iter().filter(|it| it.flaky).map(label).collect()),
        smells(test_values),
    ];
    let indispensable = test_values.iter().filter(|it| it.sole_kills > 0).count();
    format!(
        "{table}{}\nOf {}, {indispensable} alone kill some mutant.\n",
        lists.concat(),
        counted(test_values.len(), "test")
    )
}

/// For the tests that a change adds.
pub fn funnel(test_values: &[TestValue]) -> String {
    let new = || test_values.iter().filter_map(|worth| Some((worth, worth.funnel.as_ref()?)));
    let answer = |holds: Option<bool>| holds.map_or("-", |holds| if holds { "yes" } else { "no" }).to_owned();
    let row = |(worth, funnel): (&TestValue, &NewTestCheck)| {
        let counts =
            [funnel.new_reaches, funnel.new_kills].map(|it| if funnel.passes { it.to_string() } else { answer(None) });
        [
            &[answer(Some(funnel.passes)), answer(funnel.stable)][..],
            &counts,
            &[verdict(funnel).to_owned(), label(worth)],
        ]
        .concat()
    };
    let headings = ["passes", "stable", "covers new", "kills new", "verdict", "test"];
    let table = layout(&headings, new().map(row).collect(), |column| column >= 4);
    let is_stable = |it: &NewTestCheck| it.passes && it.stable != Some(false);
    let count = |holds: &dyn Fn(&NewTestCheck) -> bool| new().filter(|(_, funnel)| holds(funnel)).count();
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

fn verdict(funnel: &NewTestCheck) -> &'static str {
    match funnel {
        NewTestCheck { passes: false, .. } => "fails",
        NewTestCheck { stable: Some(false), .. } => "flaky",
        NewTestCheck { new_kills: 1.., .. } => "keep it",
        NewTestCheck { new_reaches: 1.., .. } => "checks nothing new",
        _ => "adds nothing",
    }
}

fn smells(test_values: &[TestValue]) -> String {
    let headings = [
        (TestSmell::AssertsNothing, "Lax: they assert nothing, so only a crash fails them"),
        (TestSmell::AssertsOnlyExistence, "Lax: they assert only that a value exists. Assert which it is"),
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

fn label(worth: &TestValue) -> String {
    label_in(&worth.name.replace('\n', " "), Some(&worth.file))
}
