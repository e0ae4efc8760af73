//! Runs JUnit 4 and JUnit 5 tests for the fast engine, in JVMs of its own and without the build tool.
//!
//! Each module has one JVM, which runs `guest/TestHost.java`. The project's classes live in a class loader there. Warm
//! trials share one such loader, and each fresh trial gets a new one.

mod child_jvms;
mod class_runs;
mod findings;
mod launcher;
mod protocol;
mod suite;
mod tracer;
mod trials;

pub use tracer::JUnitTracer;
