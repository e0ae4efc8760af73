//! The text of every source file that the build compiled, tests included.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::constants;
use crate::java::project::JavaCompilation;
use crate::model::byte_pattern;

/// A project's source files, in the order of their compilations.
pub struct JavaSources(Vec<JavaSourceFile>);

/// One source file as the build compiled it.
pub struct JavaSourceFile {
    /// The index of its compilation.
    pub compilation: usize,
    pub path: PathBuf,
    pub text: Vec<u8>,
}

impl JavaSources {
    /// Reads the files below the source roots of these compilations.
    pub fn read(compilations: &[JavaCompilation]) -> Self {
        let mut files = Vec::new();
        for (compilation, roots) in compilations.iter().map(|it| &it.source_roots).enumerate() {
            let walk = |root| ignore::WalkBuilder::new(root).standard_filters(false).build().flatten();
            let paths = roots.iter().flat_map(walk).map(ignore::DirEntry::into_path);
            let read = |path| Some(JavaSourceFile { compilation, text: std::fs::read(&path).ok()?, path });
            files.extend(paths.filter(|path| path.extension() == Some("java".as_ref())).filter_map(read));
        }
        Self(files)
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
