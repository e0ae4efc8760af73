//! Traces the classes in a build's archives back to the folders into which they were compiled.
//!
//! Only those folders get instrumented classes. So on a class path they take an archive's place, followed by a folder
//! with the rest of its files.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::source_sets::files_below;

/// The class folders and the archives of one build.
pub struct BuiltClasses {
    tree: PathBuf,
    /// The folders of all compilers.
    folders: Vec<PathBuf>,
    /// The folders of javac that hold each class file, by its relative path.
    java_classes: HashMap<PathBuf, Vec<PathBuf>>,
    archives: BTreeMap<PathBuf, TracedArchive>,
}

/// What stands for one archive on a class path.
struct TracedArchive {
    entries: Vec<PathBuf>,
    /// A class of the project that it seems to hold in a changed form, such as moved to another package.
    changed_class: Option<PathBuf>,
}

impl BuiltClasses {
    /// Traces the archives, each of which has been unpacked into a folder. The files that are found in a class folder
    /// are removed from there.
    pub fn new(
        tree: &Path,
        java_folders: &[PathBuf],
        other_folders: &[PathBuf],
        unpacked: &BTreeMap<PathBuf, PathBuf>,
    ) -> Result<Self> {
        let mut java_classes: HashMap<_, Vec<_>> = HashMap::new();
        for folder in java_folders {
            classes_below(folder).for_each(|class| java_classes.entry(class).or_default().push(folder.clone()));
        }
        let folders = [java_folders, other_folders].concat();
        let mut built = Self { tree: tree.to_owned(), folders, java_classes, archives: BTreeMap::new() };
        for (archive, folder) in unpacked {
            built.archives.insert(archive.clone(), built.trace(archive, folder)?);
        }
        Ok(built)
    }

    /// Returns a class path with folders in place of the build's archives.
    pub fn resolve(&self, class_path: &[PathBuf]) -> Vec<PathBuf> {
        let entries_for = |entry| self.archives.get(entry).map_or(std::slice::from_ref(entry), |it| &it.entries);
        let mut seen = HashSet::new();
        class_path.iter().flat_map(entries_for).filter(|entry| seen.insert(*entry)).cloned().collect()
    }

    /// Does as [`Self::resolve`], but fails if the class path holds a class of the project that is not javac's own file.
    pub fn resolve_for_tests(&self, class_path: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let resolved = self.resolve(class_path);
        for entry in class_path {
            let is_copy = |class: &PathBuf| {
                self.java_classes.get(class).is_some_and(|folders| !folders.iter().any(|it| resolved.contains(it)))
            };
            let changed = match self.archives.get(entry) {
                Some(archive) => archive.changed_class.clone(),
                None if self.folders.contains(entry) || !entry.starts_with(&self.tree) => None,
                None => classes_below(entry).find(is_copy),
            };
            if let Some(class) = changed {
                let entry = entry.strip_prefix(&self.tree).unwrap_or(entry).display();
                bail!("its tests load classes that the build rewrites or copies\n{} in {entry}", class.display());
            }
        }
        Ok(resolved)
    }

    fn trace(&self, archive: &Path, unpacked: &Path) -> Result<TracedArchive> {
        // Two subprojects may have an equal class, so the folder that is nearest to the archive comes first.
        let mut folders = Vec::from_iter(&self.folders);
        let shared_depth = |folder: &Path| folder.iter().zip(archive).take_while(|(one, other)| one == other).count();
        folders.sort_by_key(|folder| std::cmp::Reverse(shared_depth(folder)));
        let holds = |folder: &Path, file: &Path| {
            fs::read(folder.join(file)).is_ok_and(|own| fs::read(unpacked.join(file)).is_ok_and(|packed| packed == own))
        };

        let (mut entries, mut traced, mut unknown_names) = (Vec::<PathBuf>::new(), HashSet::new(), BTreeSet::new());
        for class in classes_below(unpacked) {
            match folders.iter().find(|folder| holds(folder, &class)) {
                Some(&folder) => {
                    entries.extend((!entries.contains(folder)).then(|| folder.clone()));
                    traced.insert(class);
                }
                None => unknown_names.extend(class.file_name().map(ToOwned::to_owned)),
            }
        }
        for file in Vec::from_iter(relative_files(unpacked)) {
            if traced.contains(&file) || entries.iter().any(|folder| holds(folder, &file)) {
                fs::remove_file(unpacked.join(file))?;
            }
        }
        entries.push(unpacked.to_owned());
        let is_changed = |(class, folders): &(&PathBuf, &Vec<PathBuf>)| {
            let is_whole = traced.contains(*class) && folders.iter().all(|folder| entries.contains(folder));
            !is_whole && class.file_name().is_some_and(|name| unknown_names.contains(name))
        };
        let changed_class = self.java_classes.iter().filter(is_changed).map(|(class, _)| class.clone()).min();
        Ok(TracedArchive { entries, changed_class })
    }
}

/// Returns the class files below a folder that can hold code, relative to it.
pub fn classes_below(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_class = |file: &PathBuf| file.extension() == Some("class".as_ref());
    let is_descriptor = |file: &PathBuf| file.ends_with("module-info.class") || file.ends_with("package-info.class");
    relative_files(folder).filter(move |file| is_class(file) && !is_descriptor(file))
}

fn relative_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    files_below(folder).filter_map(move |file| Some(file.strip_prefix(folder).ok()?.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the tests' class path for `b/b.jar` with these files, where `a` and `b` have an equal class.
    fn class_path(entry: &str, files: &[(&str, &str)]) -> Result<Vec<String>> {
        let tree = tempfile::tempdir()?;
        let compiled = [("a/classes/p/A.class", "a"), ("b/classes/p/A.class", "a"), ("b/classes/p/B.class", "b")];
        for (file, content) in compiled.iter().chain(files) {
            fs::create_dir_all(tree.path().join(file).with_file_name(""))?;
            fs::write(tree.path().join(file), content)?;
        }
        let path = |relative: &str| tree.path().join(relative);
        let unpacked = [(path("b/b.jar"), path("rest"))].into();
        let built = BuiltClasses::new(tree.path(), &["a/classes", "b/classes"].map(path), &[], &unpacked)?;
        let entries = built.resolve_for_tests(&[path(entry)])?;
        let shown = entries.into_iter().chain(files_below(&path("rest")));
        Ok(shown.map(|it| crate::system::with_slashes(it.strip_prefix(tree.path()).unwrap())).collect())
    }

    #[test]
    fn an_archive_gives_way_to_its_own_class_folder_and_its_other_files() {
        let files = [("rest/p/A.class", "a"), ("rest/p/B.class", "b"), ("rest/lib/Other.class", "o")];
        assert_eq!(class_path("b/b.jar", &files).unwrap(), ["b/classes", "rest", "rest/lib/Other.class"]);
    }

    #[test]
    fn a_class_that_is_rewritten_moved_or_copied_is_an_error() {
        for (entry, file, content) in [
            ("b/b.jar", "rest/p/B.class", "woven"),
            ("b/b.jar", "rest/shaded/p/B.class", "moved"),
            ("copy", "copy/p/B.class", "b"),
        ] {
            let error = class_path(entry, &[(file, content)]).unwrap_err().to_string();
            assert!(error.ends_with(&format!("B.class in {entry}")), "{error}");
        }
    }
}
