//! `polymut mcp`, with the official TypeScript client.

use crate::support::Repo;

#[test]
fn an_agent_runs_pages_reads_checks_proposes_and_cancels() {
    Repo::door().drive("mcp.cjs", &[]);
}
