//! Runs the built polymut as a user would, against the real cargo, pytest, vitest and maven.

mod commands;
mod configuration;
mod example;
mod input;
mod layers;
mod markers;
mod projects;
mod resuming;
mod stopping;
mod support;
mod unsteady;

mod java;

mod python;

mod rust;

mod typescript;
