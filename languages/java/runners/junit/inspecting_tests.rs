//! Finds the tests that look at the project's classes and do not just run them, as ArchUnit's do.
//!
//! Such a test sees the instrumentation, and not the mutant that is on. So it judges each mutant on classes that were
//! compiled for that mutant alone. It may still run on the instrumented ones, where its failure is excused.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use anyhow::Result;
use regex::bytes::Regex;

use super::baseline_runs::ClassResults;
use super::launcher::{JvmTuning, TestJvmLauncher};
use super::protocol::{JUnitRun, JUnitTestResult};
use crate::adapter::WorkerEnv;
use crate::java::instrument::{FileChanges, InstrumentedClasses, NO_FIELDS};
use crate::java::project::set_aside_archives;
use crate::model::byte_pattern;
use crate::system::Limits;

/// Matches the source of a test that reads code in a way which its class loader does not see: from another test's
/// import, by reflection, or by a path.
static READS_CODE: LazyLock<Regex> = LazyLock::new(|| {
    byte_pattern(
        r#"com\.tngtech\.archunit|getDeclaredMethods\(|\.class"|"[^"\n]*((target|build)["/, ]+classes|src["/, ]+main["/, ]+java)"#,
    )
});

/// What is known of the inspecting tests of one process.
#[derive(Clone, Default)]
pub struct InspectingTests {
    /// The classes that have such a test.
    pub classes: HashSet<String>,
    /// The tests that pass only with no instrumentation, by class and id, each with its result there.
    excused: HashMap<(String, String), JUnitTestResult>,
    /// The tests whose failure has been examined.
    examined: HashSet<(String, String)>,
    /// Whether one of them needs the archives that the build has packaged.
    pub needs_archives: bool,
    /// Whether one of them passes only in a run of the whole process.
    pub needs_other_tests: bool,
}

/// The tests of one process, as the baseline can run them again.
#[derive(Clone, Copy)]
pub struct ProcessUnderTrace<'a> {
    pub code: &'a InstrumentedClasses,
    pub launcher: &'a TestJvmLauncher,
}

impl InspectingTests {
    /// Examines a usual run: which of its classes read code, and which failures are due to the instrumentation.
    pub fn examine(&mut self, env: &mut WorkerEnv, process: ProcessUnderTrace, results: &ClassResults) -> Result<()> {
        for (class, run) in &results.runs {
            let source = process.code.context.sources.of_class(class);
            if run.tests.iter().any(|test| test.reads_classes) || source.is_some_and(|it| READS_CODE.is_match(&it.text))
            {
                self.classes.insert(class.clone());
            }
        }
        let failed = results_by_test(results).filter(|(_, test)| test.has_failed).map(|(key, _)| key);
        let mut failed = HashSet::<_>::from_iter(failed.filter(|key| self.examined.insert(key.clone())));
        let has_archives = || !set_aside_archives(&process.code.context.build).is_empty();
        for with_archives in [false, true] {
            if failed.is_empty() || with_archives && !has_archives() {
                break;
            }
            let classes = HashSet::from_iter(failed.iter().map(|(class, _)| class.clone()));
            let original = process.run_uninstrumented(env, &classes, with_archives)?;
            let mut passing = HashMap::<_, _>::from_iter(results_by_test(&original).filter(|(_, it)| has_passed(it)));
            if !failed.iter().any(|key| passing.contains_key(key)) {
                continue;
            }
            // A test that fails by chance, or only after others, is not excused.
            for (key, again) in results_by_test(&process.run_in_new_jvm(env, &classes)?) {
                let is_worse = |original: &&JUnitTestResult| again.has_failed || again.cases < original.cases;
                if let Some(original) = passing.remove(&key).filter(is_worse) {
                    failed.remove(&key);
                    self.needs_archives |= with_archives && !self.excused.contains_key(&key);
                    self.classes.insert(key.0.clone());
                    self.excused.insert(key, original.clone());
                }
            }
        }
        Ok(())
    }

    /// Finds out whether the inspecting tests pass without the others.
    pub fn check_alone(&mut self, env: &mut WorkerEnv, process: ProcessUnderTrace) -> Result<()> {
        let excused = HashSet::<&String>::from_iter(self.excused.keys().map(|(class, _)| class));
        if self.classes.len() > excused.len() {
            let alone = process.run_uninstrumented(env, &self.classes, self.needs_archives)?;
            self.needs_other_tests =
                alone.interruption.is_some() || alone.runs.iter().any(|(_, run)| run.first_failure.is_some());
        }
        Ok(())
    }

    /// Makes the excused tests of a run on the instrumented code count as passed.
    pub fn excuse(&self, mut results: ClassResults) -> ClassResults {
        results.runs.iter_mut().for_each(|(class, run)| self.excuse_in(class, run));
        results
    }

    /// Returns whether this test's failure on the instrumented code means nothing.
    pub fn is_excused(&self, class: &str, id: &str) -> bool {
        self.classes.contains(class) && self.excused.contains_key(&(class.to_owned(), id.to_owned()))
    }

    fn excuse_in(&self, class: &str, run: &mut JUnitRun) {
        for test in &mut run.tests {
            if let Some(original) = self.excused.get(&(class.to_owned(), test.id.clone())) {
                (test.has_failed, test.cases) = (false, original.cases);
                test.duration = test.duration.max(original.duration);
            }
        }
        if !run.has_unscoped_failure && run.tests.iter().all(|test| !test.has_failed) {
            run.first_failure = None;
        }
    }
}

impl ProcessUnderTrace<'_> {
    fn run_uninstrumented(
        self,
        env: &mut WorkerEnv,
        classes: &HashSet<String>,
        with_archives: bool,
    ) -> Result<ClassResults> {
        let archives = with_archives.then(|| set_aside_archives(&self.code.context.build)).into_iter().flatten();
        let changes = FileChanges::from_iter(archives.map(|(path, file)| (path, Some(file))));
        self.code.without_instrumentation(env, &changes, |env| self.run_in_new_jvm(env, classes))?
    }

    fn run_in_new_jvm(self, env: &WorkerEnv, classes: &HashSet<String>) -> Result<ClassResults> {
        let mut classes = Vec::from_iter(classes.iter().map(|class| (class.as_str(), Limits::SETUP.time)));
        classes.sort_by_key(|(class, _)| self.launcher.spec.test_classes.iter().position(|it| it == class));
        let mut jvm = self.launcher.start(env, JvmTuning::Quick)?;
        jvm.send("fresh", NO_FIELDS)?;
        Ok(ClassResults::of(&mut jvm, self.launcher, &classes))
    }
}

/// Returns the tests of the runs that have not failed as a whole, each with its class and id.
fn results_by_test(results: &ClassResults) -> impl Iterator<Item = ((String, String), &JUnitTestResult)> {
    let runs = results.runs.iter().filter(|(_, run)| !run.has_unscoped_failure);
    runs.flat_map(|(class, run)| run.tests.iter().map(|test| ((class.clone(), test.id.clone()), test)))
}

fn has_passed(test: &JUnitTestResult) -> bool {
    !test.has_failed && test.cases > 0
}

#[cfg(test)]
mod tests {
    use super::READS_CODE;

    #[test]
    fn a_path_to_code_counts_and_a_class_literal_or_a_comment_does_not() {
        let reading = [r#"Path.of("target", "classes")"#, r#"walk("../src/main/java/a")"#, r#"it.endsWith(".class")"#];
        assert!(reading.iter().all(|line| READS_CODE.is_match(line.as_bytes())));
        let others = ["mock(Till.class)", "// see src/main/java", r#"open("src/main/resources/a")"#];
        assert!(!others.iter().any(|line| READS_CODE.is_match(line.as_bytes())));
    }
}
