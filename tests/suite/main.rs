//! Runs the built polymut as a user would, against the real cargo, pytest, vitest and maven.

#[cfg(unix)]
mod action;
mod bounded;
mod brief;
mod cache;
mod commands;
mod compare;
mod configuration;
mod coverage;
mod debug_log;
mod differential;
mod evidence;
mod example;
mod flaky;
mod gates;
mod input;
#[cfg(target_os = "linux")]
mod isolation;
mod layers;
mod markers;
mod mcp;
mod modules;
#[cfg(unix)]
mod npm;
mod operators;
mod outputs;
mod overwriting;
mod page;
mod projects;
mod resuming;
mod reuse;
mod review;
mod runner_reports;
mod shards;
mod since;
mod stopping;
mod streams;
mod support;
mod test_value;
mod triage;
mod tutorial;

mod gradle;
mod java;

mod python;

mod rust;

mod typescript;
mod unjudged;
