//! The fast engine's side of every runner that Node starts.
//!
//! A *driver* knows a suite's configuration, and a *worker* is a process or thread in which it runs tests. A worker runs
//! one whole test file at a time with the project's modules reloaded, and stays alive if its runner allows that.
//! [`tracer`] and [`trials`] both run files through a [`session`], which owns the [`driver`].
//! Files that share a process under the project's own command run as a *sequence*, with no reset in between.
//! Where more than a worker can notice a mutant, its survival is left to a [`whole_run`] of the suite's own command.

mod baseline;
pub(super) mod driver;
pub(super) mod own_worker;
pub(super) mod protocol;
pub(super) mod session;
pub(super) mod tracer;
mod trials;
mod whole_run;
