//! What the fast engine needs from a build tool.

use std::collections::BTreeSet;

use anyhow::Result;

use super::build_info::JavaBuildInfo;
use crate::adapter::WorkerEnv;

/// A build that can show how it compiles a project and starts its tests.
pub trait JavaBuild: Send + Sync {
    /// Builds and tests the project once from scratch. Returns what that has shown, and the names of the failed tests.
    fn inspect(&self, env: &mut WorkerEnv) -> Result<(JavaBuildInfo, Vec<String>)>;

    /// Returns the sources that lie in no folder which is known to hold main code.
    fn undeclared(&self) -> &BTreeSet<String>;
}
