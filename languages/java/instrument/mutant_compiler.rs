//! Compiles one mutant with no switch, as the plain engine would.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::context::{JavacContext, ReplacedFolders};
use super::file_changes::FileChanges;
use super::javac::{Javac, JavacSource};
use super::partial_build::PartialBuild;
use crate::java::project::files_below;
use crate::model::Mutant;
use crate::system;

/// What the build would make of one mutant, with no instrumentation.
#[derive(Clone)]
pub struct MutantBuild {
    /// How that differs from what it makes of the original code.
    pub changes: FileChanges,
    /// Whether the mutant changes what an annotation processor generates.
    pub changes_generated_files: bool,
}

/// The classes that a mutant changes: a folder of them for each compilation that has any, by its index.
pub struct MutantClasses(BTreeMap<usize, PathBuf>);

impl MutantClasses {
    /// Compiles this text of a mutant's file into `output`, with every file that uses the `constant` that it changes.
    /// Returns javac's message if the mutant does not compile.
    pub fn compile(
        context: &JavacContext,
        javac: &mut Javac,
        (mutant, text): (&Mutant, &str),
        constant: Option<&str>,
        output: &Path,
    ) -> Result<Result<Self, String>> {
        system::remove_all(output)?;
        let own = context.compilation_of(&mutant.source.path).context("the build did not compile its file")?;
        let (path, text) = (context.tree.join(&mutant.source.path), mutant.source.encode(text));
        let users = constant.into_iter().flat_map(|constant| context.sources.using_constant(constant));
        let users = users.filter(|file| file.compilation >= own && file.path != path);
        let mut files = vec![(own, JavacSource { path: &path, text: &text })];
        files.extend(users.map(|file| (file.compilation, JavacSource { path: &file.path, text: &file.text })));

        let mut classes = Self(BTreeMap::new());
        for group in files.chunk_by(|one, other| one.0 == other.0) {
            let (index, sources) = (group[0].0, Vec::from_iter(group.iter().map(|(_, source)| *source)));
            let replaced = &classes.replaced_folders(context);
            let mut build = PartialBuild { context, index, replaced, takes_all_files: false };
            let folder = output.join(index.to_string());
            if let Some(error) = build.compile(javac, &sources, &folder)?.errors.first() {
                ensure!(index == own, "a file that uses its constant does not compile");
                return Ok(Err(format!("error: {}", error.message)));
            }
            classes.0.insert(index, folder);
        }
        Ok(Ok(classes))
    }

    /// Returns the folders that must come first on a class path.
    pub fn folders(&self) -> Vec<String> {
        self.0.values().map(|folder| folder.display().to_string()).collect()
    }

    /// Returns what a later compilation reads in place of the build's class folders.
    pub fn replaced_folders(&self, context: &JavacContext) -> ReplacedFolders {
        let mut replaced = ReplacedFolders::new();
        for (&index, folder) in &self.0 {
            let original = || vec![context.original_classes(index).to_owned()];
            let output = context.build.compilations[index].output.clone();
            replaced.entry(output).or_insert_with(original).insert(0, folder.clone());
        }
        replaced
    }

    /// Returns how these classes change the build's own class folders.
    pub fn changes(&self, context: &JavacContext) -> Result<FileChanges> {
        let mut changes = FileChanges::new();
        for (&index, folder) in &self.0 {
            for file in files_below(folder).filter(|file| file.extension() == Some("class".as_ref())) {
                let inside = file.strip_prefix(folder)?;
                let path = context.build.compilations[index].output.join(inside);
                // A mutant can remove an anonymous class.
                let prefix = format!("{}$", inside.file_stem().unwrap_or_default().display());
                let package = context.original_classes(index).join(inside).with_file_name("");
                let names = package.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
                for name in names.filter(|name| name.as_encoded_bytes().starts_with(prefix.as_bytes())) {
                    changes.entry(path.with_file_name(name)).or_insert(None);
                }
                changes.insert(path, Some(file));
            }
        }
        Ok(changes)
    }
}
