//! The pytest runner.
//!
//! [`runner`] is a project's own suite, and [`dependent_runner`] that of another project which uses its code.
//! [`plain_runs`] runs pytest's own command for the plain engine. For the fast engine, [`tracer`] observes the baseline
//! through a [`trace_server`], and [`trials`] runs each mutant in a fork from one of the [`fork_servers`].
//! Both servers are Python programs in `guest/`, and [`protocol`] holds their messages.

mod activation;
mod dependent_runner;
mod findings;
mod fork_servers;
mod invocation;
mod plain_runs;
mod protocol;
mod runner;
mod suite;
mod trace_server;
mod tracer;
mod trials;

pub use dependent_runner::DependentPytestRunner;
pub use runner::PytestRunner;
