//! A run for an agent. It is a process of its own, so that cancelling it ends its tests and not the server.

use anyhow::Result;
use rmcp::RoleServer;
use rmcp::model::{CallToolResult, ContentBlock, ProgressNotificationParam};
use rmcp::service::RequestContext;
use tokio::sync::mpsc;

use super::{Server, answer};
use crate::cli::progress::COUNT_MARK;
use crate::system::Supervised;

/// Bad usage, and a project that cannot be judged.
const FAILURES: [i32; 2] = [2, 3];

impl Server {
    /// The run itself refuses a path outside the root.
    pub(super) async fn supervise(
        &self,
        flags: Vec<String>,
        paths: Vec<String>,
        context: RequestContext<RoleServer>,
    ) -> CallToolResult {
        let _turn = self.turn.lock().await;
        let arguments =
            [vec!["run".to_owned(), "--supervised".to_owned()], flags, vec!["--".to_owned()], paths].concat();
        answer(follow(&arguments, &context).await)
    }
}

async fn follow(arguments: &[String], context: &RequestContext<RoleServer>) -> Result<CallToolResult> {
    anyhow::ensure!(!context.ct.is_cancelled(), "the run was cancelled");
    let (run, leash) = Supervised::start(arguments)?;
    let (sender, mut lines) = mpsc::unbounded_channel();
    let ending = tokio::task::spawn_blocking(move || run.finish(|line| _ = sender.send(line)));
    let (mut leash, mut messages, mut count) = (Some(leash), String::new(), Count::default());
    loop {
        let line = tokio::select! {
            () = context.ct.cancelled(), if leash.is_some() => {
                leash = None;
                continue;
            }
            line = lines.recv() => line,
        };
        let Some(line) = line else { break };
        let is_count = count.advance(&line);
        if !is_count {
            messages.extend([&line, "\n"]);
        }
        // Counts that have piled up are told as one.
        if let Some(token) =
            context.meta.get_progress_token().filter(|_| leash.is_some() && (!is_count || lines.is_empty()))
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
    Ok(if code.is_none_or(|code| FAILURES.contains(&code)) {
        CallToolResult::error(content)
    } else {
        CallToolResult::success(content)
    })
}

/// Progress must always rise, so every line is a step.
#[derive(Default)]
struct Count {
    steps: usize,
    left: Option<usize>,
}

impl Count {
    /// Says whether the line is a count.
    fn advance(&mut self, line: &str) -> bool {
        let numbers = line.strip_prefix(COUNT_MARK).and_then(|numbers| numbers.split_once(' '));
        self.steps += 1;
        self.left = numbers.and_then(|(done, all)| all.parse::<usize>().ok()?.checked_sub(done.parse().ok()?));
        numbers.is_some()
    }
}
