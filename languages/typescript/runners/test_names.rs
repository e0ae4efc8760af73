//! Test names, which have the form `|project| file > suite > test` for every runner.

/// Separates the file, the suites and the title in a test's name.
pub(super) const SEPARATOR: &str = " > ";

/// Returns the prefix that vitest gives the tests of one of its `projects`. An unnamed project has none.
pub(super) fn project_prefix(project: &str) -> String {
    if project.is_empty() { String::new() } else { format!("|{project}| ") }
}

/// Some names, divided into those of whole files and those of single tests.
#[derive(Default)]
pub(super) struct NamedTests<'a> {
    pub files: Vec<&'a str>,
    /// The titles of each test's suites and its own.
    pub titles: Vec<Vec<&'a str>>,
}

impl<'a> NamedTests<'a> {
    pub fn new(names: &'a [String]) -> Self {
        let mut tests = Self::default();
        for name in names {
            let in_project = name.strip_prefix('|').and_then(|rest| Some(rest.split_once("| ")?.1)).unwrap_or(name);
            match in_project.split_once(SEPARATOR) {
                Some((_, titles)) => tests.titles.push(titles.split(SEPARATOR).collect()),
                None => tests.files.push(in_project),
            }
        }
        tests
    }

    /// Returns a regular expression for the tests' titles joined by spaces, if there are any tests.
    pub fn title_pattern(&self) -> Option<String> {
        let titles = Vec::from_iter(self.titles.iter().map(|titles| regex::escape(&titles.join(" "))));
        (!titles.is_empty()).then(|| format!("({})", titles.join("|")))
    }

    /// Returns the argument with which vitest and Jest run all tests but these.
    pub fn name_filter(&self) -> Option<String> {
        self.title_pattern().map(|titles| format!(r"--testNamePattern=^(?!\s*{titles}$)"))
    }
}

/// Returns the arguments that leave these tests out. `exclude_file` spells the argument for a whole file.
pub(super) fn args_to_leave_out(tests: &[String], exclude_file: impl Fn(&str) -> String) -> Vec<String> {
    let tests = NamedTests::new(tests);
    tests.files.iter().map(|file| exclude_file(file)).chain(tests.name_filter()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_left_out_by_path_and_tests_by_title() {
        let tests = ["|web| a.test.ts", "|web| b.test.ts > fare > of 1.5 km", "c.test.ts > rounds"].map(str::to_owned);
        assert_eq!(
            args_to_leave_out(&tests, |file| format!("--exclude={file}")),
            ["--exclude=a.test.ts", r"--testNamePattern=^(?!\s*(fare of 1\.5 km|rounds)$)"]
        );
    }
}
