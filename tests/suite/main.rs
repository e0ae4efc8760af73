//! Runs the built polymut as a user would, against the real cargo, pytest, vitest and maven.

mod bounded;
mod cache;
mod commands;
mod configuration;
mod example;
mod gates;
mod input;
mod layers;
mod markers;
mod outputs;
mod projects;
mod resuming;
mod shards;
mod since;
mod stopping;
mod support;
mod unsteady;

mod java;

mod python;

mod rust;

mod typescript;
