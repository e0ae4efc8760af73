//! Tests of the report formats.

mod edges;
mod examples;
mod findings;
mod output;
mod recognition;
