//! Tests of the report formats.

mod edges;
mod examples;
mod output;
mod recognition;
