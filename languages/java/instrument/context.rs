//! All that is needed to compile a project's files as its build tool does.

use std::path::PathBuf;

use anyhow::Result;

use super::guest::JavaGuest;
use super::sources::JavaSources;
use crate::adapter::WorkerEnv;
use crate::java::project::JavaBuildInfo;

/// A project's compilations and sources. Every path leads into the baseline's sandbox, which all workers can read.
pub struct JavacContext {
    pub build: JavaBuildInfo,
    pub guest: JavaGuest,
    pub sources: JavaSources,
    /// The root of the baseline's sandbox.
    pub tree: PathBuf,
}

impl JavacContext {
    /// Installs the guest in this sandbox, and reads the sources that the build has compiled there.
    pub fn new(env: &WorkerEnv, build: JavaBuildInfo) -> Result<Self> {
        let (guest, sources) = (JavaGuest::install(env, &build.java_home)?, JavaSources::read(&build));
        Ok(Self { build, guest, sources, tree: env.sandbox.tree().to_owned() })
    }

    /// Returns the index of the compilation that holds a file, which is relative to the root.
    pub fn compilation_of(&self, path: &str) -> Option<usize> {
        self.build.compilation_of(&self.tree.join(path))
    }
}
