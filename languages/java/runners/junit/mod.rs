//! Runs JUnit and TestNG tests for the fast engine, in JVMs of its own and without the build tool.
//!
//! For each process in which the build tool runs tests there are JVMs that run `guest/TestHost.java`. The project's
//! classes live in a class loader there. Warm trials share one such loader, and each fresh trial gets a new one.

mod attempts;
mod baseline_runs;
mod batch_report;
mod batches;
mod child_jvms;
mod class_runs;
mod findings;
mod inspecting_tests;
mod jvm_pool;
mod launcher;
mod protocol;
mod suite;
mod tracer;
mod trials;

pub use tracer::JUnitTracer;
