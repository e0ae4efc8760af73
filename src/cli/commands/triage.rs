//! `polymut triage`: records decisions on survivors, from arguments or interactively.

use std::io::IsTerminal;
use std::path::Path;

use anyhow::{Result, ensure};
use console::{Key, Term, style};

use crate::cli::arguments::OutArguments;
use crate::cli::exit::Exit;
use crate::cli::streams::warn;
use crate::discovery::{Languages, repository_root};
use crate::model::{MutantResult, TriageClass, TriageDecision};
use crate::report::text::counted;
use crate::report::{self, brief, printable};
use crate::results::file_of_mutant;
use crate::results::output::OutFolder;
use crate::results::triage::{TRIAGE_FILE, record_decision, remove_stale_decisions, with_current_decisions};

const KEYS: [(char, TriageClass); 5] = [
    ('a', TriageClass::Actionable),
    ('e', TriageClass::Equivalent),
    ('n', TriageClass::NotActionable),
    ('d', TriageClass::DeadCode),
    ('u', TriageClass::Undecided),
];
const MENU: &str = "[a]ctionable  [e]quivalent  [n]ot-actionable  [d]ead-code  [u]ndecided  [s]kip  [q]uit";

/// The arguments of `polymut triage`.
#[derive(clap::Args)]
pub struct TriageArguments {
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

/// Records one decision, prunes the stale ones, or asks about each survivor in turn.
pub fn execute(
    TriageArguments { id, class, reason, prune, out }: TriageArguments,
    languages: Languages,
) -> Result<Exit> {
    let (root, out) = (repository_root()?, OutFolder::from(out));
    if let Some(((id, class), reason)) = id.zip(class).zip(reason) {
        let file = file_of_mutant(&id, &out, languages, warn)?;
        let mutant = record_decision(&root, &file, &id, decision(class, reason), languages)?;
        let effect = if class.excludes() { "The next run takes it out of the score" } else { "It stays in the score" };
        let place = printable(&format!("{file}:{}", mutant.line()));
        errln!("{} at {place} is recorded as {} in {TRIAGE_FILE}. {effect}.", mutant.id, class.name());
    } else if prune {
        errln!("Removed {}.", counted(remove_stale_decisions(&root, languages)?, "stale decision"));
    } else {
        ask_about_each_survivor(&root, &out, languages)?;
    }
    Ok(Exit::Complete)
}

fn decision(class: TriageClass, reason: String) -> TriageDecision {
    TriageDecision { class, reason: reason.trim().to_owned(), proposed: None, awaits_review: false }
}

fn ask_about_each_survivor(root: &Path, out: &OutFolder, languages: Languages) -> Result<()> {
    let terminal = Term::stdout();
    ensure!(
        terminal.is_term() && std::io::stdin().is_terminal(),
        "with no ID, triage needs a terminal. Give `polymut triage ID --as CLASS --reason TEXT`."
    );
    let results = with_current_decisions(out.last_run()?, root, languages)?;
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
            TriageAnswer::Class(class) => class,
            TriageAnswer::Skip => continue,
            TriageAnswer::Quit => break,
        };
        let offer = mutant.decision.as_ref().map_or(&last_reason, |proposal| &proposal.reason).clone();
        let hint = if offer.is_empty() { String::new() } else { format!(" (Enter for \"{}\")", printable(&offer)) };
        terminal.write_str(&format!("Why is it {}{hint}? ", class.name()))?;
        let typed = terminal.read_line()?;
        last_reason = if typed.trim().is_empty() { offer } else { typed };
        match record_decision(root, &mutant.source.path, &mutant.id, decision(class, last_reason.clone()), languages) {
            Ok(_) => decided += 1,
            Err(error) => warn(&format!("not recorded: {error:#}")),
        }
    }
    errln!("\nRecorded {} in {TRIAGE_FILE}, of {} that were open.", counted(decided, "decision"), open.len());
    Ok(())
}

enum TriageAnswer {
    Class(TriageClass),
    Skip,
    Quit,
}

fn ask_class(terminal: &Term) -> Result<TriageAnswer> {
    loop {
        match terminal.read_key()? {
            Key::Char('q') | Key::Escape | Key::CtrlC => return Ok(TriageAnswer::Quit),
            Key::Char('s' | ' ') => return Ok(TriageAnswer::Skip),
            Key::Char(key) if let Some((_, class)) = KEYS.iter().find(|(own, _)| *own == key) => {
                return Ok(TriageAnswer::Class(*class));
            }
            _ => {}
        }
    }
}
