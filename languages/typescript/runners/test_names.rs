//! Test names, which have the form `|project| file > suite > test` for both vitest and Jest.

/// Separates the file, the suites and the title in a test's name.
pub(super) const SEPARATOR: &str = " > ";

/// Returns the prefix that vitest gives the tests of one of its `projects`. An unnamed project has none.
pub(super) fn project_prefix(project: &str) -> String {
    if project.is_empty() { String::new() } else { format!("|{project}| ") }
}

/// Returns the arguments that leave these tests out. `exclude_file` spells the argument for a whole file.
pub(super) fn args_to_leave_out(tests: &[String], exclude_file: impl Fn(&str) -> String) -> Vec<String> {
    let (mut arguments, mut titles) = (Vec::new(), Vec::new());
    for name in tests {
        let without_project = name.strip_prefix('|').and_then(|rest| Some(rest.split_once("| ")?.1)).unwrap_or(name);
        match without_project.split_once(SEPARATOR) {
            Some((_, title)) => titles.push(regex::escape(&title.replace(SEPARATOR, " "))),
            None => arguments.push(exclude_file(without_project)),
        }
    }
    if !titles.is_empty() {
        arguments.push(format!(r"--testNamePattern=^(?!\s*({})$)", titles.join("|")));
    }
    arguments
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
