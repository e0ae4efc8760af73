//! Spreads the mutants of all projects over one pool of worker threads.
//!
//! [`run_jobs`] takes a [`ProjectJob`] for each project. One worker prepares the project, and then any number of them
//! take its mutants from the work queue and hand them to an engine. What they find comes back as events.

mod job;
mod pool;
mod preparation;
mod queue;
mod settings;
mod shared_queue;
#[cfg(test)]
mod tests;
mod withdrawals;
mod work_loop;
mod worker;

pub use job::ProjectJob;
pub use pool::run_jobs;
pub use settings::WorkerSettings;
