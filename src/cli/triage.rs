//! `polymut triage`.

use std::io::IsTerminal;
use std::path::Path;

use anyhow::{Result, ensure};
use console::{Key, Term, style};

use super::out::OutArguments;
use super::{Exit, ledger, repository};
use crate::model::{MutantResult, TriageClass, TriageDecision};
use crate::report::text::counted;
use crate::report::{self, brief, printable};
use crate::run::{Decisions, Languages};
use crate::triage::FILE_NAME;

const KEYS: [(char, TriageClass); 5] = [
    ('a', TriageClass::Actionable),
    ('e', TriageClass::Equivalent),
    ('n', TriageClass::NotActionable),
    ('d', TriageClass::DeadCode),
    ('u', TriageClass::Undecided),
];
const MENU: &str = "[a]ctionable  [e]quivalent  [n]ot-actionable  [d]ead-code  [u]ndecided  [s]kip  [q]uit";

#[derive(clap::Args)]
pub struct Arguments {
    /// The mutant's id, or the start of it. With none, a terminal walks through the last run's survivors
    #[arg(value_name = "ID", requires_all = ["class", "reason"])]
    id: Option<String>,
    /// What the survivor is
    #[arg(long = "as", value_name = "CLASS", requires = "id")]
    class: Option<TriageClass>,
    /// Why, for whoever reviews the decision
    #[arg(long, value_name = "TEXT", requires = "id", allow_hyphen_values = true)]
    reason: Option<String>,
    /// Remove the decisions whose code has changed
    #[arg(long, conflicts_with = "id")]
    prune: bool,
    #[command(flatten)]
    out: OutArguments,
}

pub fn perform(Arguments { id, class, reason, prune, out }: Arguments, languages: Languages) -> Result<Exit> {
    let root = repository::root()?;
    if let Some(((id, class), reason)) = id.zip(class).zip(reason) {
        let file = ledger::file_of(&id, &root, &out, languages)?;
        let mutant = ledger::decide(&root, &file, &id, decision(class, reason), languages)?;
        let effect = if class.excludes() { "The next run takes it out of the score" } else { "It stays in the score" };
        let place = printable(&format!("{file}:{}", mutant.line()));
        errln!("{} at {place} is recorded as {} in {FILE_NAME}. {effect}.", mutant.id, class.name());
    } else if prune {
        remove_stale(&root, languages)?;
    } else {
        walk(&root, &out, languages)?;
    }
    Ok(Exit::Complete)
}

fn decision(class: TriageClass, reason: String) -> TriageDecision {
    TriageDecision { class, reason: reason.trim().to_owned(), proposed: None, is_held_back: false }
}

fn remove_stale(root: &Path, languages: Languages) -> Result<()> {
    let stale = Decisions::find(&ledger::load(root)?, root, languages, |_| true, |_| false).stale;
    if !stale.is_empty() {
        ledger::edit(root, |ledger| {
            stale.iter().for_each(|key| ledger.remove(key));
            Ok(())
        })?;
    }
    errln!("Removed {}.", counted(stale.len(), "stale decision"));
    Ok(())
}

fn walk(root: &Path, out: &OutArguments, languages: Languages) -> Result<()> {
    let terminal = Term::stdout();
    ensure!(
        terminal.is_term() && std::io::stdin().is_terminal(),
        "with no ID, triage needs a terminal. Give `polymut triage ID --as CLASS --reason TEXT`."
    );
    let results = ledger::last_run(root, out, languages)?;
    let is_open = |mutant: &MutantResult| mutant.decision.as_ref().is_none_or(|it| it.class == TriageClass::Undecided);
    let open: Vec<&MutantResult> =
        brief::causes(&results, is_open).into_iter().flat_map(|cause| cause.survivors).collect();
    let (mut decided, mut last_reason) = (0, String::new());
    for (mutant, number) in open.iter().zip(1..) {
        let count = style(format!("{number} of {}", open.len())).dim();
        terminal.write_line(&format!(
            "\n{count}\n{}\n{}{MENU}",
            report::surroundings(mutant),
            report::finding(mutant)
        ))?;
        let class = match ask_class(&terminal)? {
            Answer::TriageClass(class) => class,
            Answer::Skip => continue,
            Answer::Quit => break,
        };
        let offer = mutant.decision.as_ref().map_or(&last_reason, |proposal| &proposal.reason).clone();
        let hint = if offer.is_empty() { String::new() } else { format!(" (Enter for \"{}\")", printable(&offer)) };
        terminal.write_str(&format!("Why is it {}{hint}? ", class.name()))?;
        let typed = terminal.read_line()?;
        last_reason = if typed.trim().is_empty() { offer } else { typed };
        match ledger::decide(root, &mutant.source.path, &mutant.id, decision(class, last_reason.clone()), languages) {
            Ok(_) => decided += 1,
            Err(error) => errln!("{}", super::warning(&format!("not recorded: {error:#}"))),
        }
    }
    errln!("\nRecorded {} in {FILE_NAME}, of {} that were open.", counted(decided, "decision"), open.len());
    Ok(())
}

enum Answer {
    TriageClass(TriageClass),
    Skip,
    Quit,
}

fn ask_class(terminal: &Term) -> Result<Answer> {
    loop {
        match terminal.read_key()? {
            Key::Char('q') | Key::Escape | Key::CtrlC => return Ok(Answer::Quit),
            Key::Char('s' | ' ') => return Ok(Answer::Skip),
            Key::Char(key) if let Some((_, class)) = KEYS.iter().find(|(own, _)| *own == key) => {
                return Ok(Answer::TriageClass(*class));
            }
            _ => {}
        }
    }
}
