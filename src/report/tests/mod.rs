//! Tests of the report formats.

mod edges;
mod examples;
mod findings;
mod minor;
mod output;
mod recognition;
