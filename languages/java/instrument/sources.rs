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
    build_use: BuildUse,
}

/// Whether the build itself runs a class. The later one counts where both apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum BuildUse {
    #[default]
    None,
    /// It runs only inside javac, as an annotation processor does.
    InJavac,
    /// It runs in a step that only the build tool can repeat.
    Elsewhere,
}

impl JavaSources {
    /// Reads the files of a build's compilations.
    pub fn read(build: &JavaBuildInfo) -> Self {
        let use_of = |class: &String| {
            let from_it = build.classes_run_by_build.range(class.clone()..).take_while(|it| it.starts_with(class));
            let own = from_it.filter(|it| *it == class || it[class.len()..].starts_with('$'));
            let is_in_javac = own.map(|it| build.classes_run_only_by_javac.contains(it));
            is_in_javac.map(|it| if it { BuildUse::InJavac } else { BuildUse::Elsewhere }).max()
        };
        let read = |compilation: usize, path: &PathBuf| {
            let text = std::fs::read(path).ok()?;
            let may_run = !build.classes_run_by_build.is_empty();
            let classes = may_run.then(|| tree::top_level_classes(&String::from_utf8_lossy(&text)));
            let build_use = classes.iter().flatten().filter_map(use_of).max().unwrap_or_default();
            Some(JavaSourceFile { compilation, path: path.clone(), text, build_use })
        };
        let compilations = build.compilations.iter().enumerate();
        Self(compilations.flat_map(|(index, it)| it.files.iter().filter_map(move |path| read(index, path))).collect())
    }

    /// Returns how the build runs the classes of the file with this full path.
    pub fn build_use(&self, path: &Path) -> BuildUse {
        self.run_by_build().find(|file| file.path == path).map_or(BuildUse::None, |file| file.build_use)
    }

    /// Returns how the build runs the classes into which a constant may be compiled.
    pub fn build_use_of_constant(&self, constant: &str) -> BuildUse {
        let users = self.run_by_build().next().into_iter().flat_map(|_| self.using_constant(constant));
        users.map(|file| file.build_use).max().unwrap_or_default()
    }

    /// Returns the files with a class that the build itself runs.
    pub fn run_by_build(&self) -> impl Iterator<Item = &JavaSourceFile> {
        self.0.iter().filter(|file| file.build_use != BuildUse::None)
    }

    /// Returns the files of the compilation with this index.
    pub fn of_compilation(&self, index: usize) -> impl Iterator<Item = &JavaSourceFile> {
        self.0.iter().filter(move |file| file.compilation == index)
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
