//! `polymut doctor`: shows the write isolation, and whether each project's tools are installed.

use anyhow::Result;
use console::style;

use crate::cli::arguments::ScopeArguments;
use crate::cli::exit::Exit;
use crate::cli::streams::{print, warn};
use crate::discovery::{Languages, Repository};
use crate::report::printable;
use crate::report::text::counted;
use crate::sandbox::{ChosenLevel, Level};

/// The arguments of `polymut doctor`.
#[derive(clap::Args)]
pub struct DoctorArguments {
    #[command(flatten)]
    scope: ScopeArguments,
}

/// Checks each project's tools, without building or testing.
pub fn execute(arguments: DoctorArguments, languages: Languages) -> Result<Exit> {
    let repository = Repository::open(arguments.scope.into(), languages, warn)?;
    let ChosenLevel { level, unavailable, .. } = Level::choose(&repository.root)?;
    let reasons = unavailable.iter().map(|(better, reason)| format!("  not {better}: {}\n", printable(reason)));
    let heading = style("write isolation").bold();
    print(format!("{heading}  {level}: {}\n{}\n", level.description(), reasons.collect::<String>()))?;
    let mut exit = Exit::Complete;
    if repository.projects.is_empty() {
        let known = languages.listed();
        print(format!(
            "No project was found here, under the root {}.\npolymut looks for the manifests of: {known}. \
             It skips dependency, build, vendored, generated and fixture folders unless a PATH names them.\n\
             A folder with no manifest becomes a project when polymut.toml gives it a `command`.\n",
            repository.root.display()
        ))?;
        exit = Exit::CannotJudge;
    }
    for configured in &repository.projects {
        let project = &configured.project;
        let engine =
            configured.tools.fast_support().map_or_else(|reason| format!("plain ({reason})"), |_| "fast".to_owned());
        let (state, tools) = match configured.tools.check(&repository.root, project) {
            Ok(tools) => (style("ready").green(), format!("  tools:  {tools}")),
            Err(error) => {
                exit = Exit::CannotJudge;
                (style("not ready").red(), format!("  missing: {}\n  to fix:  {}", error.problem, error.remedy))
            }
        };
        let caveat: String = configured.tools.caveats().map(|caveat| format!("\n  note:   {caveat}")).collect();
        let facts = format!(
            "{}, {}\n  runner: {}\n  engine: {engine}\n{tools}{caveat}",
            project.language,
            counted(project.sources.len(), "source file"),
            configured.tools.runner_name()
        );
        print(format!("{}  {state}  {}\n\n", style(printable(&project.path)).bold(), printable(&facts)))?;
    }
    Ok(exit)
}
