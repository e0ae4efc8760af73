//! Runs polymut for an agent in a child process, so that cancelling it ends its tests and not the server.

use anyhow::Result;
use rmcp::RoleServer;
use rmcp::model::{CallToolResult, ContentBlock, ProgressNotificationParam};
use rmcp::service::RequestContext;
use tokio::sync::mpsc;

use crate::cli::exit::Exit;
use crate::cli::progress::COUNT_PREFIX;
use crate::system::ChildRun;

/// The endings that the agent gets as an error.
const FAILURES: [Exit; 3] = [Exit::BadInput, Exit::CannotJudge, Exit::InternalError];

/// Runs polymut with these arguments, sends its progress to the client, and returns all that it printed.
pub(super) async fn run_in_child(arguments: &[String], context: &RequestContext<RoleServer>) -> Result<CallToolResult> {
    anyhow::ensure!(!context.ct.is_cancelled(), "the run was cancelled");
    let (run, input) = ChildRun::start(arguments)?;
    let (sender, mut lines) = mpsc::unbounded_channel();
    let ending = tokio::task::spawn_blocking(move || run.finish(|line| _ = sender.send(line)));
    let (mut input, mut messages, mut count) = (Some(input), String::new(), ProgressCount::default());
    loop {
        let line = tokio::select! {
            () = context.ct.cancelled(), if input.is_some() => {
                input = None;
                continue;
            }
            line = lines.recv() => line,
        };
        let Some(line) = line else { break };
        let is_count = count.advance(&line);
        if !is_count {
            messages.extend([&line, "\n"]);
        }
        // Counts that have piled up are sent as one.
        if let Some(token) =
            context.meta.get_progress_token().filter(|_| input.is_some() && (!is_count || lines.is_empty()))
        {
            let progress = ProgressNotificationParam::new(token, count.steps as f64);
            let progress = match count.left {
                Some(left) if is_count => {
                    progress.with_total((count.steps + left) as f64).with_message(format!("{left} mutants to go"))
                }
                _ => progress.with_message(line),
            };
            // A client that has gone cancels the run.
            let _ = context.peer.notify_progress(progress).await;
        }
    }
    let (code, findings) = ending.await??;
    let content = vec![ContentBlock::text(messages + &findings)];
    Ok(if code.is_none_or(|code| FAILURES.iter().any(|exit| i32::from(exit.code()) == code)) {
        CallToolResult::error(content)
    } else {
        CallToolResult::success(content)
    })
}

/// The progress that is sent to the client. MCP requires it to rise, so every line is a step.
#[derive(Default)]
struct ProgressCount {
    steps: usize,
    left: Option<usize>,
}

impl ProgressCount {
    /// Counts a line of the run's stderr, and returns whether it is a count of mutants.
    fn advance(&mut self, line: &str) -> bool {
        let numbers = line.strip_prefix(COUNT_PREFIX).and_then(|numbers| numbers.split_once(' '));
        self.steps += 1;
        self.left = numbers.and_then(|(done, all)| all.parse::<usize>().ok()?.checked_sub(done.parse().ok()?));
        numbers.is_some()
    }
}
