//! What each test is worth, for a terminal.

use console::style;

use super::finding::label_in;
use super::printable;
use super::table::layout;
use super::text::{counted, shortened};
use crate::model::{Funnel, Smell, Worth};

const NAMED_IN_A_LIST: usize = 15;

pub fn render(worths: &[Worth]) -> String {
    let row = |it: &Worth| {
        [it.reaches, it.kills, it.sole_kills].map(|count| count.to_string()).into_iter().chain([label(it)]).collect()
    };
    let table = layout(&["reaches", "kills", "alone", "test"], worths.iter().map(row).collect(), |column| column == 3);
    let repeats =
        |it: &Worth| it.repeated_by.as_ref().map(|other| format!(" (all by {})", printable(other))).unwrap_or_default();
    let lists = [
        list(
            "Others repeat all their kills. Any one may go, but not all at once, and each may still state a requirement",
            worths.iter().filter(|it| it.kills > 0 && it.sole_kills == 0).map(|it| label(it) + &repeats(it)).collect(),
        ),
        list(
            "They reach code and kill nothing. Assert on what that code gives",
            worths.iter().filter(|it| it.reaches > 0 && it.kills == 0 && !it.flaky).map(label).collect(),
        ),
        list("They are flaky, so they kill nothing", worths.iter().filter(|it| it.flaky).map(label).collect()),
        smells(worths),
    ];
    let indispensable = worths.iter().filter(|it| it.sole_kills > 0).count();
    format!(
        "{table}{}\nOf {}, {indispensable} alone kill some mutant.\n",
        lists.concat(),
        counted(worths.len(), "test")
    )
}

/// For the tests that a change adds.
pub fn funnel(worths: &[Worth]) -> String {
    let new = || worths.iter().filter_map(|worth| Some((worth, worth.funnel.as_ref()?)));
    let answer = |holds: Option<bool>| holds.map_or("-", |holds| if holds { "yes" } else { "no" }).to_owned();
    let row = |(worth, funnel): (&Worth, &Funnel)| {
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
    let is_stable = |it: &Funnel| it.passes && it.stable != Some(false);
    let count = |holds: &dyn Fn(&Funnel) -> bool| new().filter(|(_, funnel)| holds(funnel)).count();
    format!(
        "{table}{}\n{}. Passing: {}. Stable over five runs: {}. Of those, covering something new: {}; killing what no older test kills: {}.\n",
        smells(worths),
        counted(worths.len(), "new test"),
        count(&|it| it.passes),
        count(&is_stable),
        count(&|it| is_stable(it) && it.new_reaches > 0),
        count(&|it| is_stable(it) && it.new_kills > 0),
    )
}

fn verdict(funnel: &Funnel) -> &'static str {
    match funnel {
        Funnel { passes: false, .. } => "fails",
        Funnel { stable: Some(false), .. } => "flaky",
        Funnel { new_kills: 1.., .. } => "keep it",
        Funnel { new_reaches: 1.., .. } => "checks nothing new",
        _ => "adds nothing",
    }
}

fn smells(worths: &[Worth]) -> String {
    let headings = [
        (Smell::AssertsNothing, "Lax: they assert nothing, so only a crash fails them"),
        (Smell::AssertsOnlyExistence, "Lax: they assert only that a value exists. Assert which it is"),
        (
            Smell::ChangeDetector,
            "Likely change detectors: they assert only on spies, call counts or snapshots. Assert on a result",
        ),
    ];
    let of = |(smell, heading)| list(heading, worths.iter().filter(|it| it.smell == Some(smell)).map(label).collect());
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

fn label(worth: &Worth) -> String {
    label_in(&worth.name.replace('\n', " "), Some(&worth.file))
}
