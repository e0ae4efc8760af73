//! All that is needed to compile a project's files as its build tool does.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::file_changes::FileChanges;
use super::guest::JavaGuest;
use super::guest_jvm::join_paths;
use super::sources::JavaSources;
use crate::adapter::WorkerEnv;
use crate::java::project::{JavaBuildInfo, JavaCompilation, files_below};
use crate::system;

/// For some of the build's class folders, the folders that take their place on a path.
pub type ReplacedFolders = BTreeMap<PathBuf, Vec<PathBuf>>;

/// A project's compilations and sources. Every path leads into the baseline's sandbox, which all workers can read.
pub struct JavacContext {
    pub build: JavaBuildInfo,
    pub guest: JavaGuest,
    pub sources: JavaSources,
    /// The root of the baseline's sandbox.
    pub tree: PathBuf,
    /// For each class folder, a copy of what the build tool put there. The folders themselves are changed.
    originals: BTreeMap<PathBuf, PathBuf>,
}

impl JavacContext {
    /// Installs the guest in this sandbox, and reads the sources and classes that the build has compiled there.
    pub fn new(env: &WorkerEnv, build: JavaBuildInfo) -> Result<Self> {
        let (guest, sources) = (JavaGuest::install(env, &build.java_home)?, JavaSources::read(&build));
        let copies = env.sandbox.scratch().join("original-classes");
        system::remove_all(&copies)?;
        let numbered = build.compilations.iter().enumerate();
        let originals = BTreeMap::from_iter(numbered.map(|(at, it)| (it.output.clone(), copies.join(at.to_string()))));
        for (folder, copy) in originals.iter().filter(|(folder, _)| folder.exists()) {
            system::copy_with_times(folder, copy)?;
        }
        Ok(Self { build, guest, sources, tree: env.sandbox.tree().to_owned(), originals })
    }

    /// Returns the index of the compilation that holds a file, which is relative to the root.
    pub fn compilation_of(&self, path: &str) -> Option<usize> {
        self.build.compilation_of(&self.tree.join(path))
    }

    /// Returns the folder that holds the build tool's own output of a compilation.
    pub fn original_classes(&self, compilation: usize) -> &Path {
        &self.originals[&self.build.compilations[compilation].output]
    }

    /// Returns a compilation that reads the build tool's own classes, apart from the `replaced` ones.
    pub fn compilation_with(&self, index: usize, replaced: &ReplacedFolders) -> Result<JavaCompilation> {
        let folders_for = |entry: PathBuf| {
            let original = || self.originals.get(&entry).map(|copy| vec![copy.clone()]);
            replaced.get(&entry).cloned().or_else(original).unwrap_or_else(|| vec![entry.clone()])
        };
        let option = |option: &String| {
            let is_path = std::env::split_paths(option).any(|entry| self.originals.contains_key(&entry));
            if is_path { join_paths(std::env::split_paths(option).flat_map(folders_for)) } else { Ok(option.clone()) }
        };
        let own = &self.build.compilations[index];
        Ok(JavaCompilation {
            output: self.original_classes(index).to_owned(),
            class_path: own.class_path.iter().cloned().flat_map(folders_for).collect(),
            options: own.options.iter().map(option).collect::<Result<_>>()?,
            ..own.clone()
        })
    }

    /// Does as [`Self::compilation_with`], but as if for the first time: its output is `folder`, which is made to hold
    /// only what was there before javac ran. A class that a processor generates must not be found from the last time.
    pub fn first_compilation(
        &self,
        index: usize,
        replaced: &ReplacedFolders,
        folder: &Path,
    ) -> Result<JavaCompilation> {
        let (own, mut replaced) = (&self.build.compilations[index], replaced.clone());
        system::remove_all(folder)?;
        fs::create_dir_all(folder)?;
        for file in &own.earlier_files {
            let original = self.original_classes(index).join(file);
            if original.exists() {
                system::copy_with_times(&original, &folder.join(file))?;
            }
        }
        replaced.insert(own.output.clone(), vec![folder.to_owned()]);
        Ok(JavaCompilation { output: folder.to_owned(), ..self.compilation_with(index, &replaced)? })
    }

    /// Returns the changes that give the class folders of these compilations the build tool's own files again.
    pub fn changes_to_originals(&self, compilations: impl Iterator<Item = usize>) -> Result<FileChanges> {
        let mut changes = FileChanges::new();
        for compilation in compilations {
            let folder = &self.build.compilations[compilation].output;
            for file in files_below(folder) {
                let original = self.original_classes(compilation).join(file.strip_prefix(folder)?);
                if fs::read(&original).ok() != Some(fs::read(&file)?) {
                    changes.insert(file, original.exists().then_some(original));
                }
            }
        }
        Ok(changes)
    }
}
