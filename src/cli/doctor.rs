//! `polymut doctor`.

use anyhow::Result;
use console::style;

use super::Exit;
use super::repository::{Repository, ScopeArguments};
use crate::report::printable;
use crate::report::text::counted;
use crate::run::Languages;
use crate::sandbox::{ChosenLevel, Level};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scope: ScopeArguments,
}

pub fn perform(arguments: Arguments, languages: Languages) -> Result<Exit> {
    let repository = Repository::open(arguments.scope, languages)?;
    let ChosenLevel { level, unavailable, .. } = Level::choose(&repository.root)?;
    let reasons = unavailable.iter().map(|(better, reason)| format!("  not {better}: {}\n", printable(reason)));
    let heading = style("write isolation").bold();
    super::print(format!("{heading}  {level}: {}\n{}\n", level.description(), reasons.collect::<String>()))?;
    let mut exit = Exit::Complete;
    if repository.projects.is_empty() {
        let known = languages.names().collect::<Vec<_>>().join(", ");
        super::print(format!(
            "No project was found here, under the root {}.\npolymut looks for the manifests of: {known}. \
             It passes over dependency, build, vendored, generated and fixture folders unless a PATH names them.\n\
             A folder with no manifest becomes a project when polymut.toml gives it a `command`.\n",
            repository.root.display()
        ))?;
        exit = Exit::CannotJudge;
    }
    for found in &repository.projects {
        let project = &found.project;
        let engine =
            found.tools.fast_support().map_or_else(|reason| format!("plain ({reason})"), |_| "fast".to_owned());
        let (state, tools) = match found.tools.check(&repository.root, project) {
            Ok(tools) => (style("ready").green(), format!("  tools:  {tools}")),
            Err(obstacle) => {
                exit = Exit::CannotJudge;
                (style("not ready").red(), format!("  missing: {}\n  mend it: {}", obstacle.problem, obstacle.remedy))
            }
        };
        let caveat: String = found.tools.caveats().map(|caveat| format!("\n  note:   {caveat}")).collect();
        let facts = format!(
            "{}, {}\n  runner: {}\n  engine: {engine}\n{tools}{caveat}",
            project.language,
            counted(project.sources.len(), "source file"),
            found.tools.runner_name()
        );
        super::print(format!("{}  {state}  {}\n\n", style(printable(&project.path)).bold(), printable(&facts)))?;
    }
    Ok(exit)
}
