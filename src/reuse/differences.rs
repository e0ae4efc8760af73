//! Compares a project's code with an earlier version, and follows each changed name to the code that uses it.

use std::collections::{BTreeSet, HashMap, HashSet};

use aho_corasick::AhoCorasick;
use regex::Regex;

use super::outline::{CodeOutline, OutlinedFile, OutlinedSource};
use super::outliner::{TEST_TOP_LEVEL, TOP_LEVEL};
use crate::adapter::Language;
use crate::model::{BaselineRecord, CodePart, NameScope, PartKind, Source, Test, TestId, Trace, name_of};

/// What an edit has changed, directly or through a name.
#[derive(Default)]
pub(super) struct CodeDifferences {
    /// The key of each part of the product code that is new, gone or may behave differently, with the cause in words.
    pub parts: HashMap<u64, String>,
    /// The present tests whose own code or whose helpers have changed.
    pub tests: HashSet<TestId>,
    /// The file whose change may affect every test, if there is one.
    pub shared_test_file: Option<String>,
}

/// Finds the [`CodeDifferences`] between an earlier baseline's code and the present one's.
pub(super) struct DifferenceFinder<'a> {
    code: &'a CodeOutline,
    trace: &'a Trace,
    is_named_by_packages: &'a dyn Fn(&str) -> bool,
    /// The present tests of each file that has or had any.
    tests_by_file: HashMap<&'a str, Vec<TestId>>,
    found: CodeDifferences,
    /// The keys of the parts that have been handled.
    seen: HashSet<u64>,
    /// The files all of whose tests count as changed.
    whole_files: HashSet<&'a str>,
    /// The changed parts that have yet to be handled.
    unhandled: Vec<PartChange<'a>>,
}

/// A part that is new, gone, edited, or uses something that is.
struct PartChange<'a> {
    part: &'a CodePart,
    path: &'a str,
    /// Its index in the present outline, unless it is gone.
    present: Option<usize>,
    is_new: bool,
    /// What the user has changed.
    cause: String,
}

impl<'a> DifferenceFinder<'a> {
    /// Compares the code and the tests of `earlier` with the present ones.
    pub fn compare(
        earlier: &'a BaselineRecord,
        code: &'a CodeOutline,
        trace: &'a Trace,
        is_named_by_packages: &'a dyn Fn(&str) -> bool,
    ) -> CodeDifferences {
        let mut tests_by_file: HashMap<&str, Vec<TestId>> = HashMap::new();
        for (id, test) in trace.tests.iter().enumerate() {
            tests_by_file.entry(test.file.as_deref().unwrap_or_default()).or_default().push(id);
        }
        let had_tests = earlier.tests.iter().filter_map(|test| test.file).map(|file| &*earlier.files[file].path);
        had_tests
            .filter(|path| code.file_index(path).is_none())
            .for_each(|it| _ = tests_by_file.insert(it, Vec::new()));
        let (found, seen, whole_files) = Default::default();
        let unhandled = direct_changes(earlier, code);
        let mut finder = Self { code, trace, is_named_by_packages, tests_by_file, found, seen, whole_files, unhandled };

        // A file of code may be data for a test, and then its comments and its layout matter too.
        let with_changed_parts: HashSet<&str> = finder.unhandled.iter().map(|change| change.path).collect();
        for file in earlier.files.iter().filter(|file| !with_changed_parts.contains(&*file.path)) {
            let present = code.file_index(&file.path).map(|index| &code.files[index]);
            if present.is_some_and(|it| !it.is_source && it.digest() != file.digest) && !finder.has_tests(&file.path) {
                finder.found.shared_test_file = Some(file.path.clone());
            }
        }
        finder.follow()
    }

    fn follow(mut self) -> CodeDifferences {
        let mut next = 0;
        // The queue is taken in order, so that each part gets the nearest cause.
        while next < self.unhandled.len() && self.found.shared_test_file.is_none() {
            let change = PartChange { cause: self.unhandled[next].cause.clone(), ..self.unhandled[next] };
            next += 1;
            if !self.seen.insert(change.part.key) {
                continue;
            } else if change.part.is_test_code {
                self.handle_test_code(&change);
            } else {
                self.found.parts.insert(change.part.key, change.cause.clone());
                self.follow_declaration(&change);
            }
        }
        self.found
    }

    fn has_tests(&self, path: &str) -> bool {
        self.tests_by_file.contains_key(path)
    }

    fn file(&self, path: &str) -> Option<&'a OutlinedFile> {
        self.code.file_index(path).map(|index| &self.code.files[index])
    }

    /// Returns whether a file is no source, but product code names its module, as it does one that is left unmutated.
    fn is_imported_by_product(&self, path: &str) -> bool {
        let Some(file) = self.file(path).filter(|file| !file.is_source) else { return false };
        let module = AhoCorasick::new([&file.module]).expect("one name is within the limits");
        let mut sources = self.code.files.iter().filter(|other| other.is_source);
        // `fee.test.js` has the module name of `fee.js`.
        let is_meant =
            |other: &OutlinedFile| other.module == file.module && name_of(&other.source.path) != name_of(path);
        let is_product = |part: usize| !self.code.parts[part].part.is_test_code;
        !sources.clone().any(is_meant)
            && sources.any(|other| other.parts_mentioning(&module).into_iter().any(is_product))
    }

    /// Returns whether product code can use what a file defines.
    fn is_visible_to_product(&self, path: &str) -> bool {
        self.file(path).is_some_and(|file| file.is_source) || self.is_imported_by_product(path)
    }

    fn handle_test_code(&mut self, change: &PartChange<'a>) {
        let (path, names) = (change.path, &change.part.names);
        match change.part.kind {
            PartKind::TopLevel if self.is_imported_by_product(path) => {
                self.found.shared_test_file = Some(path.to_owned())
            }
            PartKind::Documentation => {
                let doctests = self.unwritten_tests(path);
                self.found.tests.extend(doctests);
                self.follow_names(change, &self.code.files, true);
            }
            PartKind::TopLevel => {
                self.change_whole_file(path);
                // It runs when the file is loaded, which may be before any test of its process.
                let own = self.tests_by_file.get(path).into_iter().flatten();
                let processes: HashSet<_> = own.filter_map(|&test| self.trace.process_of(test)).collect();
                let shares = |test: &TestId| self.trace.process_of(*test).is_some_and(|it| processes.contains(&it));
                self.found.tests.extend((0..self.trace.tests.len()).filter(shares));
            }
            PartKind::Function => {
                let tests = self.tests_written_in(change);
                let is_test = !tests.is_empty();
                self.found.tests.extend(tests);
                if !is_test {
                    self.change_whole_file(path);
                    self.queue_declarations_around(change);
                }
                // Product code can call a helper that is compiled only for the tests.
                let reaches_product = !is_test && self.is_visible_to_product(path);
                self.follow_names(change, self.code.files.iter(), reaches_product);
            }
            PartKind::Declaration(scope) => {
                let is_only_named = match scope {
                    NameScope::File | NameScope::Importers => true,
                    NameScope::Project => change.is_new && self.has_tests(path),
                    NameScope::Packages => change.is_new && !names.iter().any(|it| (self.is_named_by_packages)(it)),
                    NameScope::Runner | NameScope::Implicit => false,
                };
                if !is_only_named {
                    self.change_whole_file(path);
                }
                self.follow_declaration(change);
            }
        }
    }

    /// Counts as changed the declarations around a helper. An operator can call a method without naming it.
    fn queue_declarations_around(&mut self, change: &PartChange<'a>) {
        let (Some(file), Some(helper), parts) = (self.file(change.path), change.present, &self.code.parts) else {
            return;
        };
        let is_around = |&part: &usize| {
            matches!(parts[part].part.kind, PartKind::Declaration(_)) && parts[part].span.contains(parts[helper].span)
        };
        file.parts.clone().filter(is_around).for_each(|part| self.queue(part, change));
    }

    /// Returns the tests that a part defines. It defines none unless its own file has one of its name.
    fn tests_written_in(&self, change: &PartChange) -> Vec<TestId> {
        let Some(name) = change.present.and_then(|part| self.test_name(part)) else { return Vec::new() };
        let is_named = |test: &TestId| name.is_match(&self.trace.tests[*test].name);
        let own = Vec::from_iter(self.tests_by_file.get(change.path).into_iter().flatten().copied().filter(is_named));
        // Classes in other files may inherit it.
        if own.is_empty() { own } else { (0..self.trace.tests.len()).filter(is_named).collect() }
    }

    fn test_name(&self, part: usize) -> Option<Regex> {
        Regex::new(&format!("(?s){}$", self.code.parts[part].test_pattern.as_ref()?)).ok()
    }

    /// Returns a file's tests that none of its functions defines, such as doctests.
    fn unwritten_tests(&self, path: &str) -> Vec<TestId> {
        let mut tests = self.tests_by_file.get(path).cloned().unwrap_or_default();
        let parts = self.file(path).filter(|_| !tests.is_empty()).into_iter().flat_map(|file| file.parts.clone());
        let written = Vec::from_iter(parts.filter_map(|part| self.test_name(part)));
        let is_written = |test: &Test| written.iter().any(|name| name.is_match(&test.name));
        tests.retain(|&test| !is_written(&self.trace.tests[test]));
        tests
    }

    /// Counts all tests of a file as changed, and those of the files that import it.
    fn change_whole_file(&mut self, path: &'a str) {
        if !self.whole_files.insert(path) {
            return;
        }
        let Some(tests) = self.tests_by_file.get(path) else {
            // The runner or a framework may load such a file for every test.
            self.found.shared_test_file = Some(path.to_owned());
            return;
        };
        self.found.tests.extend(tests);
        let importers = self.file(path).filter(|file| !file.is_source).map(|file| self.importers_of(file));
        importers
            .into_iter()
            .flatten()
            .filter(|it| !it.is_source)
            .for_each(|it| self.change_whole_file(&it.source.path));
    }

    fn importers_of(&self, file: &OutlinedFile) -> Vec<&'a OutlinedFile> {
        let module = AhoCorasick::new([&file.module]).expect("one name is within the limits");
        self.code.files.iter().filter(|other| !other.parts_mentioning(&module).is_empty()).collect()
    }

    /// Counts as changed what lies inside a declaration, and what can use its names.
    fn follow_declaration(&mut self, change: &PartChange<'a>) {
        let (PartKind::Declaration(scope), code) = (change.part.kind, self.code) else { return };
        let own = self.file(change.path);
        let span = change.present.filter(|_| !change.part.names.is_empty()).map(|part| code.parts[part].span);
        let is_affected = |part: &usize| {
            let located = &code.parts[*part];
            let is_function = located.part.kind == PartKind::Function;
            let is_inside = located.part.kind != PartKind::TopLevel && span.is_some_and(|it| it.contains(located.span));
            is_inside && located.part.kind != PartKind::Documentation
                || is_function && scope == NameScope::Implicit && located.part.is_test_code == change.part.is_test_code
        };
        own.into_iter().flat_map(|file| file.parts.clone()).filter(is_affected).for_each(|it| self.queue(it, change));

        let reaches_product = own.is_none() || self.is_visible_to_product(change.path);
        match scope {
            NameScope::File => self.follow_names(change, own, reaches_product),
            // No earlier code can have imported it from here.
            NameScope::Importers | NameScope::Runner if change.is_new => {
                self.follow_names(change, own, reaches_product)
            }
            NameScope::Importers | NameScope::Runner => {
                let importers = own.map_or_else(|| Vec::from_iter(&code.files), |file| self.importers_of(file));
                self.follow_names(change, importers.into_iter().chain(own), reaches_product);
            }
            _ => self.follow_names(change, &code.files, reaches_product),
        }
    }

    /// Counts as changed the parts of these files that mention one of a part's names.
    fn follow_names(
        &mut self,
        change: &PartChange<'a>,
        files: impl IntoIterator<Item = &'a OutlinedFile>,
        reaches_product: bool,
    ) {
        let Some(names) = AhoCorasick::new(&change.part.names).ok().filter(|it| it.patterns_len() > 0) else { return };
        let users: BTreeSet<usize> = files.into_iter().flat_map(|file| file.parts_mentioning(&names)).collect();
        for user in users {
            let part = &self.code.parts[user].part;
            // Two tests of one name do not use each other.
            let is_namesake = part.is_test_code && part.kind == change.part.kind && part.names == change.part.names;
            if (reaches_product || part.is_test_code) && !(is_namesake && part.kind == PartKind::Function) {
                self.queue(user, change);
            }
        }
    }

    fn queue(&mut self, index: usize, origin: &PartChange) {
        let part = &self.code.parts[index].part;
        let (path, cause) = (self.code.files[part.file].source.path.as_str(), origin.cause.clone());
        if !self.seen.contains(&part.key) {
            self.unhandled.push(PartChange { part, path, present: Some(index), is_new: false, cause });
        }
    }
}

/// Returns the parts that are new, gone or edited.
fn direct_changes<'a>(earlier: &'a BaselineRecord, code: &'a CodeOutline) -> Vec<PartChange<'a>> {
    let mut before: HashMap<u64, &CodePart> = earlier.parts.iter().map(|part| (part.key, part)).collect();
    let change = |part: &'a CodePart, path: &'a str, present, is_new| {
        let cause = match part.names.first() {
            Some(name) => format!("{name} in {path} has changed"),
            None => format!("{path} has changed"),
        };
        PartChange { part, path, present, is_new, cause }
    };
    let mut changes = Vec::new();
    for (index, part) in code.parts.iter().map(|located| &located.part).enumerate() {
        let old = before.remove(&part.key);
        if old.map_or(0, |old| old.digest) != part.digest {
            changes.push(change(part, &code.files[part.file].source.path, Some(index), old.is_none()));
        }
    }
    let gone = earlier.parts.iter().filter(|part| part.digest != 0 && before.contains_key(&part.key));
    changes.extend(gone.map(|part| change(part, &earlier.files[part.file].path, None, false)));
    for (file, top_level) in with_changed_imports(earlier, code) {
        changes.push(change(&code.parts[top_level].part, &file.source.path, Some(top_level), false));
    }
    changes
}

/// Returns each file that has lost an import or has them in another order, with its top level. Loading a module may do anything.
fn with_changed_imports<'a>(earlier: &BaselineRecord, code: &'a CodeOutline) -> Vec<(&'a OutlinedFile, usize)> {
    let imports = code.parts.iter().map(|located| &located.part).zip(0..).filter(|(part, _)| part.is_import());
    let places: HashMap<u64, usize> = imports.map(|(part, place)| (part.key, place)).collect();
    let earlier_imports = Vec::from_iter(earlier.parts.iter().filter(|part| part.is_import()));
    let if_changed = |imports: &[&CodePart]| {
        let file = &code.files[code.file_index(&earlier.files[imports[0].file].path)?];
        let now: Option<Vec<&usize>> = imports.iter().map(|import| places.get(&import.key)).collect();
        let top_level = file.parts.start + if imports[0].is_test_code { TEST_TOP_LEVEL } else { TOP_LEVEL };
        now.is_none_or(|now| !now.is_sorted()).then_some((file, top_level))
    };
    earlier_imports.chunk_by(|one, next| one.file == next.file).filter_map(if_changed).collect()
}

/// Returns whether an edit to a file of test code has only added fixtures and imports that no earlier code uses.
/// `helpers` are the paths of the other test code. `is_named_elsewhere` says whether any other code, of the repository or an installed package, mentions a name.
pub fn cannot_weaken_tests(
    language: &dyn Language,
    [old, new]: [Source; 2],
    helpers: &[&str],
    is_named_elsewhere: &dyn Fn(&str) -> bool,
) -> bool {
    let outline = |source: Source| {
        let sources = helpers.iter().map(|path| Source::new(*path, "")).chain([source]);
        CodeOutline::new(language, sources.map(|it| OutlinedSource { source: it.into(), is_source: false }).collect())
    };
    let ((files, parts), code) = (outline(old).stored(), outline(new));
    let earlier = BaselineRecord { files, parts, ..BaselineRecord::default() };
    let changes = direct_changes(&earlier, &code);
    let differences = DifferenceFinder::compare(&earlier, &code, &Trace::default(), is_named_elsewhere);
    let is_harmless = |change: &PartChange| match change.part.kind {
        PartKind::Declaration(_) => change.is_new || change.part.is_import(),
        PartKind::Function => change.is_new,
        PartKind::TopLevel | PartKind::Documentation => false,
    };
    changes.iter().all(is_harmless) && differences.shared_test_file.is_none()
}
