//! The text of every source file that the build compiled, tests included.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::constants;
use crate::java::project::JavaBuildInfo;
use crate::java::syntax::tree;
use crate::model::byte_pattern;

/// A project's source files, in the order of their compilations.
pub struct JavaSources(Vec<JavaSourceFile>);

/// One source file as the build compiled it.
pub struct JavaSourceFile {
    /// The index of its compilation.
    pub compilation: usize,
    pub path: PathBuf,
    pub text: Vec<u8>,
    is_run_by_build: bool,
}

impl JavaSources {
    /// Reads the files of a build's compilations.
    pub fn read(build: &JavaBuildInfo) -> Self {
        let has_run = |class: &String| {
            let mut from_it = build.classes_run_by_build.range(class.clone()..).map_while(|it| it.strip_prefix(class));
            from_it.any(|rest| rest.is_empty() || rest.starts_with('$'))
        };
        let read = |compilation: usize, path: &PathBuf| {
            let text = std::fs::read(path).ok()?;
            let is_run_by_build = !build.classes_run_by_build.is_empty()
                && tree::top_level_classes(&String::from_utf8_lossy(&text)).iter().any(has_run);
            Some(JavaSourceFile { compilation, path: path.clone(), text, is_run_by_build })
        };
        let compilations = build.compilations.iter().enumerate();
        Self(compilations.flat_map(|(index, it)| it.files.iter().filter_map(move |path| read(index, path))).collect())
    }

    /// Returns whether the build itself runs a class of the file with this full path.
    pub fn is_run_by_build(&self, path: &Path) -> bool {
        self.0.iter().any(|file| file.is_run_by_build && file.path == path)
    }

    /// Returns whether a constant may be compiled into a class that the build itself runs.
    pub fn is_constant_used_by_build(&self, constant: &str) -> bool {
        self.0.iter().any(|file| file.is_run_by_build) && self.using_constant(constant).any(|it| it.is_run_by_build)
    }

    /// Returns the file of a top-level class, which is given by its full name.
    pub fn of_class(&self, class: &str) -> Option<&JavaSourceFile> {
        let ending = format!("{}.java", class.replace('.', "/"));
        self.0.iter().find(|file| file.path.ends_with(&ending))
    }

    /// Returns the files that name this constant or one that is computed from it, in the order of their compilations.
    pub fn using_constant(&self, constant: &str) -> impl Iterator<Item = &JavaSourceFile> {
        let (mut names, mut unsearched) = (BTreeSet::from([constant.to_owned()]), vec![constant.to_owned()]);
        let mut users = BTreeSet::new();
        while let Some(name) = unsearched.pop() {
            let word = byte_pattern(&format!(r"(?-u:^|\W){}(?-u:\W|$)", regex::escape(&name)));
            for (index, file) in self.0.iter().enumerate().filter(|(_, file)| word.is_match(&file.text)) {
                users.insert(index);
                let derived = constants::with_value_matching(&String::from_utf8_lossy(&file.text), &word);
                unsearched.extend(derived.into_iter().filter(|name| names.insert(name.clone())));
            }
        }
        users.into_iter().map(|index| &self.0[index])
    }
}
