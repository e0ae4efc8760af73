//! The command-line options of pytest, unittest and Django's test command.

/// The frameworks that polymut can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PythonTestTool {
    Pytest,
    Unittest,
    Django,
}

/// What an option means for the tests that run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PythonOptionRole {
    /// It decides how tests are found or set up.
    SetsUp,
    /// It chooses among the tests that are found.
    Selects,
    /// It only changes the output, the order or the processes, or is unknown.
    Other,
}

/// Options without a value. Any other long option is taken to have one.
const SETUP_FLAGS: &str = "--doctest-modules --nomigrations --no-migrations --reuse-db --keepdb --debug-mode";
const OTHER_FLAGS: &str = "--verbose --quiet --failfast --buffer --catch --locals --noinput --no-input --no-color \
    --force-color --reverse --timing --debug-sql --traceback --no-faulthandler --exitfirst --strict-markers \
    --strict-config --cov-branch --cov-append --no-cov --showlocals --disable-warnings --create-db --no-header";
const PYTEST_ALONE: &str = "-m -o -x -n -W --ignore --ignore-glob --ds --maxfail --tb --import-mode --rootdir \
    --doctest-modules --no-cov --reuse-db --nomigrations";

impl PythonTestTool {
    /// Returns the role of an option, and whether a value follows it.
    pub fn option(self, flag: &str) -> (PythonOptionRole, bool) {
        let (sets_up, selects, other) = match self {
            Self::Pytest => (
                "-c -p -W --ds --dc --import-mode --rootdir --doctest-glob --asyncio-mode",
                "-m -k -o --ignore --ignore-glob --deselect",
                "-n -r",
            ),
            Self::Unittest => ("-s -t -p", "-k", ""),
            Self::Django => {
                ("--settings --configuration --pythonpath --testrunner -t -p", "-k --tag --exclude-tag", "-v")
            }
        };
        match flag {
            _ if is_among(flag, sets_up) => (PythonOptionRole::SetsUp, true),
            _ if is_among(flag, selects) => (PythonOptionRole::Selects, true),
            _ if is_among(flag, SETUP_FLAGS) => (PythonOptionRole::SetsUp, false),
            _ if flag.starts_with("--") => (PythonOptionRole::Other, !is_among(flag, OTHER_FLAGS)),
            _ => (PythonOptionRole::Other, is_among(flag, other)),
        }
    }

    /// Splits arguments into options, each with its value if it has one, and operands.
    pub fn split(self, arguments: &[String]) -> (Vec<(&str, Option<&str>)>, Vec<&str>) {
        let (mut options, mut operands) = (Vec::new(), Vec::new());
        let mut words = arguments.iter().map(String::as_str).peekable();
        while let Some(word) = words.next() {
            match word.split_once('=').filter(|_| word.starts_with("--")) {
                Some((flag, value)) => options.push((short_form(flag), Some(value))),
                // A short option's value may be attached, as in `-Werror`.
                None if word.len() > 2 && word.get(..2).is_some_and(|flag| flag != "--" && self.option(flag).1) => {
                    options.push((&word[..2], Some(word[2..].trim_start_matches('='))));
                }
                None if word.starts_with('-') => {
                    let flag = short_form(word);
                    options.push((flag, words.next_if(|next| self.option(flag).1 && !next.starts_with('-'))));
                }
                None => operands.push(word),
            }
        }
        (options, operands)
    }

    /// Returns whether arguments that were meant for this tool can only be pytest's.
    pub fn are_pytest_arguments(self, arguments: &[String]) -> bool {
        let (options, operands) = self.split(arguments);
        let is_pytests = |&(flag, value): &(&str, Option<&str>)| match (flag, value.unwrap_or_default()) {
            ("-k", expression) => expression.contains(' '),
            ("--deselect", test) => test.contains("::") || test.contains('/'),
            _ => is_among(flag, PYTEST_ALONE),
        };
        // unittest takes no folder.
        let is_path = |operand: &&str| self == Self::Unittest && operand.contains('/') && !operand.ends_with(".py");
        options.iter().any(is_pytests) || operands.iter().any(|it| it.contains("::") || is_path(it))
    }
}

fn short_form(flag: &str) -> &str {
    match flag {
        "--start-directory" => "-s",
        "--top-level-directory" => "-t",
        "--pattern" => "-p",
        "--config-file" => "-c",
        "--override-ini" => "-o",
        "--pythonwarnings" => "-W",
        _ => flag,
    }
}

fn is_among(flag: &str, flags: &str) -> bool {
    flags.split_whitespace().any(|other| other == flag)
}
