//! The MCP server and its tools. The tools' doc comments become the descriptions that an agent reads.

use std::path::PathBuf;

use anyhow::Result;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolResult, ContentBlock, Implementation, ServerCapabilities, ServerConfig};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use serde_json::json;

use super::child_run::run_in_child;
use super::requests::{BriefRequest, CheckRequest, McpRunRequest, PageRequest, Proposal};
use crate::cli::commands::brief::DEFAULT_LIMIT;
use crate::cli::exit::Exit;
use crate::cli::streams::warn;
use crate::discovery::{Languages, repository_root};
use crate::model::{MutantResult, Results, TriageClass, TriageDecision};
use crate::report::brief::{self, RULES};
use crate::report::unjudged;
use crate::results::output::OutFolder;
use crate::results::triage::{record_decision, with_current_decisions};
use crate::results::{SurvivorFilter, file_of_mutant};

const DEFAULT_PAGE: usize = 25;
const LARGEST_PAGE: usize = 200;

/// Serves on stdin and stdout until the client closes them.
pub fn execute(languages: Languages) -> Result<Exit> {
    let root = repository_root()?;
    // The tools' paths start at the root.
    std::env::set_current_dir(&root)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let server = McpServer { root, languages, run_lock: tokio::sync::Mutex::default() };
        server.serve(rmcp::transport::stdio()).await?.waiting().await?;
        anyhow::Ok(())
    })?;
    // A run that is under way stops as its input closes.
    runtime.shutdown_background();
    Ok(Exit::Complete)
}

struct McpServer {
    root: PathBuf,
    languages: Languages,
    /// Held during a run. Even a cancelled one must end before the next begins.
    run_lock: tokio::sync::Mutex<()>,
}

#[tool_router]
impl McpServer {
    /// Step 1. Plant faults in the code and run the tests against each. Gives the score and where to look first.
    /// It can take minutes, so name the files that you work on.
    #[tool]
    async fn run(
        &self,
        Parameters(request): Parameters<McpRunRequest>,
        context: RequestContext<RoleServer>,
    ) -> CallToolResult {
        self.start_run(request.flags(), request.paths, context).await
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
        self.start_run(request.flags(), request.paths, context).await
    }

    /// Step 5. Tell a person that a survivor needs no test. It is recorded as undecided, and stays in the score.
    #[tool]
    fn propose(&self, Parameters(proposal): Parameters<Proposal>) -> CallToolResult {
        answer(self.record(proposal))
    }
}

#[tool_handler]
impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("polymut", env!("CARGO_PKG_VERSION")))
            .with_instructions(format!(
                "Find missing tests with run, brief and check_again. Paths start at the repository's root.\n{RULES}"
            ))
    }
}

impl McpServer {
    /// The run itself refuses a path outside the root.
    async fn start_run(
        &self,
        flags: Vec<String>,
        paths: Vec<String>,
        context: RequestContext<RoleServer>,
    ) -> CallToolResult {
        let _lock = self.run_lock.lock().await;
        let arguments =
            [vec!["run".to_owned(), "--supervised".to_owned()], flags, vec!["--".to_owned()], paths].concat();
        answer(run_in_child(&arguments, &context).await)
    }

    fn last_run(&self) -> Result<Results> {
        with_current_decisions(OutFolder::default().last_run()?, &self.root, self.languages)
    }

    fn page(&self, request: PageRequest) -> Result<CallToolResult> {
        let results = self.last_run()?;
        let filter = SurvivorFilter::new(&self.root, &results, request.paths, &[])?;
        let causes = brief::causes(&results, |mutant| filter.contains(mutant));
        let all: Vec<&MutantResult> = causes.into_iter().flat_map(|cause| cause.survivors).collect();
        let size = request.limit.unwrap_or(DEFAULT_PAGE).clamp(1, LARGEST_PAGE);
        let page: Vec<_> =
            all.iter().skip(request.offset).take(size).map(|mutant| brief::SurvivorDetails::new(mutant)).collect();
        let next = Some(request.offset.saturating_add(size)).filter(|next| *next < all.len());
        let warning = filter.warning(&self.root, &results, self.languages);
        Ok(CallToolResult::structured(
            json!({ "total": all.len(), "survivors": page, "nextOffset": next, "warning": warning, "unjudged": unjudged::count(&results.unjudged) }),
        ))
    }

    fn write_brief(&self, request: BriefRequest) -> Result<CallToolResult> {
        let results = self.last_run()?;
        let filter = SurvivorFilter::new(&self.root, &results, request.paths, &request.ids)?;
        let (briefs, all) =
            filter.briefs(&results, request.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, LARGEST_PAGE), self.languages);
        let notes = [filter.warning(&self.root, &results, self.languages), unjudged::count(&results.unjudged)];
        let notes: String = notes.iter().flatten().map(|note| format!("Note: {note}\n")).collect();
        Ok(text(brief::render(&briefs, all, "check_again") + &notes))
    }

    fn record(&self, Proposal { id, class, reason }: Proposal) -> Result<CallToolResult> {
        let file = file_of_mutant(&id, &OutFolder::default(), self.languages, warn)?;
        let proposed = Some(class.into());
        let decision = TriageDecision {
            class: TriageClass::Undecided,
            reason: reason.trim().to_owned(),
            proposed,
            awaits_review: false,
        };
        let mutant = record_decision(&self.root, &file, &id, decision, self.languages)?;
        Ok(text(format!(
            "{} is recorded as undecided, and stays in the score. A person decides with `polymut triage`.",
            mutant.id
        )))
    }
}

fn text(text: String) -> CallToolResult {
    CallToolResult::success(vec![ContentBlock::text(text)])
}

/// Turns an error into a result for the agent, which can then correct its request.
fn answer(result: Result<CallToolResult>) -> CallToolResult {
    result.unwrap_or_else(|error| CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]))
}
