//! Compiles some files of a compilation anew, against the build tool's classes of the others.
//!
//! An annotation processor may need all files: to list what it finds in them, or to read what only a source has.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail};

use super::context::{JavacContext, ReplacedFolders};
use super::javac::{Javac, JavacDiagnostics, JavacSource};
use crate::java::project::files_below;

/// A way to compile some files of one compilation.
pub struct PartialBuild<'a> {
    pub context: &'a JavacContext,
    /// The compilation's index.
    pub index: usize,
    pub replaced: &'a ReplacedFolders,
    /// Whether its other files are compiled too, as they are.
    pub takes_all_files: bool,
}

impl PartialBuild<'_> {
    /// Compiles sources that have their full paths. If a processor fails on those alone, it takes all files from then on.
    pub fn compile(&mut self, javac: &mut Javac, sources: &[JavacSource], output: &Path) -> Result<JavacDiagnostics> {
        let like = if self.takes_all_files {
            self.context.first_compilation(self.index, self.replaced, &javac.folder.join("earlier"))?
        } else {
            self.context.compilation_with(self.index, self.replaced)?
        };
        let given = HashSet::<&Path>::from_iter(sources.iter().map(|source| source.path));
        let others = self.context.sources.of_compilation(self.index).filter(|_| self.takes_all_files);
        let others = others.filter(|file| like.is_input(&file.path) && !given.contains(&*file.path));
        let others = others.map(|file| JavacSource { path: &file.path, text: &file.text });
        let diagnostics = javac.compile(&like, &Vec::from_iter(sources.iter().copied().chain(others)), output)?;
        match &diagnostics.processor_failure {
            Some(_) if !std::mem::replace(&mut self.takes_all_files, true) => self.compile(javac, sources, output),
            Some(message) if diagnostics.errors.is_empty() => bail!("javac fails outside the build\n{message}"),
            _ => Ok(diagnostics),
        }
    }
}

/// Returns whether annotation processors may have generated sources or resources in a compilation.
pub fn has_generated_files(context: &JavacContext, index: usize) -> bool {
    let (compilation, classes) = (&context.build.compilations[index], context.original_classes(index));
    let is_new_resource = |file: &Path| {
        file.extension() != Some("class".as_ref())
            && file.strip_prefix(classes).is_ok_and(|inside| !compilation.earlier_files.contains(inside))
    };
    compilation.generated_sources.iter().any(|folder| files_below(folder).next().is_some())
        || files_below(classes).any(|file| is_new_resource(&file))
}
