//! Runs the sessions of any Python test framework, for both engines.
//!
//! [`plain_runs`] runs the framework's own command for the plain engine. For the fast engine, [`tracer`] observes the
//! baseline through a [`trace_server`], and [`trials`] runs each mutant in a fork from one of the [`fork_servers`].
//! Both servers are Python programs, and [`protocol`] holds their messages.

mod activation;
mod entries;
mod findings;
mod fork_servers;
pub mod framework;
pub mod invocation;
pub mod plain_runs;
mod protocol;
mod suite;
mod trace_server;
pub mod tracer;
mod trials;
