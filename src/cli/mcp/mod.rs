//! `polymut mcp`: the loop from survivor to test, for a coding agent. No tool of it can exclude a mutant.

mod requests;
mod running;

use std::path::PathBuf;

use anyhow::Result;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolResult, ContentBlock, Implementation, ServerCapabilities, ServerConfig};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use serde_json::json;

use super::brief::{Choice, USUAL_LIMIT};
use super::out::OutArguments;
use super::{Exit, ledger, repository};
use crate::model::{MutantResult, Results, TriageClass, TriageDecision};
use crate::report::brief::{self, RULES};
use crate::run::Languages;
use requests::{BriefRequest, CheckRequest, PageRequest, Proposal, RunRequest};

const USUAL_PAGE: usize = 25;
const LARGEST_PAGE: usize = 200;

pub fn perform(languages: Languages) -> Result<Exit> {
    let root = repository::root()?;
    // The tools' paths start at the root.
    std::env::set_current_dir(&root)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let server = Server { root, languages, turn: tokio::sync::Mutex::default() };
        server.serve(rmcp::transport::stdio()).await?.waiting().await?;
        anyhow::Ok(())
    })?;
    // A run that is under way stops as its input closes.
    runtime.shutdown_background();
    Ok(Exit::Complete)
}

struct Server {
    root: PathBuf,
    languages: Languages,
    /// One run at a time, and a cancelled one must end before the next begins.
    turn: tokio::sync::Mutex<()>,
}

#[tool_router]
impl Server {
    /// Step 1. Plant faults in the code and run the tests against each. Gives the score and where to look first.
    /// It can take minutes, so name the files that you work on.
    #[tool]
    async fn run(
        &self,
        Parameters(request): Parameters<RunRequest>,
        context: RequestContext<RoleServer>,
    ) -> CallToolResult {
        self.supervise(request.flags(), request.paths, context).await
    }

    /// Step 2. One page of the last run's survivors, the faults that no test noticed, with the most useful first.
    #[tool(annotations(read_only_hint = true))]
    fn survivors(&self, Parameters(request): Parameters<PageRequest>) -> CallToolResult {
        answer(self.page(request))
    }

    /// Step 3. All that is needed to write the next tests: the rules, and for each cause its code, diagnosis and test file.
    #[tool(annotations(read_only_hint = true))]
    fn brief(&self, Parameters(request): Parameters<BriefRequest>) -> CallToolResult {
        answer(self.write_brief(request))
    }

    /// Step 4. After adding tests, judge the last run's survivors again. Says which died, and by which test.
    #[tool]
    async fn check_again(
        &self,
        Parameters(request): Parameters<CheckRequest>,
        context: RequestContext<RoleServer>,
    ) -> CallToolResult {
        self.supervise(request.flags(), request.paths, context).await
    }

    /// Step 5. Tell a person that a survivor needs no test. It is recorded as undecided, and stays in the score.
    #[tool]
    fn propose(&self, Parameters(proposal): Parameters<Proposal>) -> CallToolResult {
        answer(self.record(proposal))
    }
}

#[tool_handler]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("polymut", env!("CARGO_PKG_VERSION")))
            .with_instructions(format!(
                "Find missing tests with run, brief and check_again. Paths start at the repository's root.\n{RULES}"
            ))
    }
}

impl Server {
    fn last_run(&self) -> Result<Results> {
        ledger::last_run(&self.root, &OutArguments::default(), self.languages)
    }

    fn page(&self, request: PageRequest) -> Result<CallToolResult> {
        let results = self.last_run()?;
        let choice = Choice::new(&self.root, &results, request.paths, &[])?;
        let causes = brief::causes(&results, |mutant| choice.holds(mutant));
        let all: Vec<&MutantResult> = causes.into_iter().flat_map(|cause| cause.survivors).collect();
        let size = request.limit.unwrap_or(USUAL_PAGE).clamp(1, LARGEST_PAGE);
        let page: Vec<_> =
            all.iter().skip(request.offset).take(size).map(|mutant| brief::Change::new(mutant)).collect();
        let next = Some(request.offset.saturating_add(size)).filter(|next| *next < all.len());
        let warning = choice.outdated(&self.root, &results);
        Ok(CallToolResult::structured(
            json!({ "total": all.len(), "survivors": page, "nextOffset": next, "warning": warning }),
        ))
    }

    fn write_brief(&self, request: BriefRequest) -> Result<CallToolResult> {
        let results = self.last_run()?;
        let choice = Choice::new(&self.root, &results, request.paths, &request.ids)?;
        let (briefs, all) =
            choice.briefs(&results, request.limit.unwrap_or(USUAL_LIMIT).clamp(1, LARGEST_PAGE), self.languages);
        let warning = choice.outdated(&self.root, &results).map(|warning| format!("Note: {warning}\n"));
        Ok(text(brief::render(&briefs, all, "check_again") + &warning.unwrap_or_default()))
    }

    fn record(&self, Proposal { id, class, reason }: Proposal) -> Result<CallToolResult> {
        let file = ledger::file_of(&id, &self.root, &OutArguments::default(), self.languages)?;
        let proposed = Some(class.into());
        let decision = TriageDecision {
            class: TriageClass::Undecided,
            reason: reason.trim().to_owned(),
            proposed,
            is_held_back: false,
        };
        let mutant = ledger::decide(&self.root, &file, &id, decision, self.languages)?;
        Ok(text(format!(
            "{} is recorded as undecided, and stays in the score. A person decides with `polymut triage`.",
            mutant.id
        )))
    }
}

fn text(text: String) -> CallToolResult {
    CallToolResult::success(vec![ContentBlock::text(text)])
}

/// An error goes to the agent, which can mend its request.
fn answer(result: Result<CallToolResult>) -> CallToolResult {
    result.unwrap_or_else(|error| CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]))
}
