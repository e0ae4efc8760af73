//! Runs test classes with no mutant, and gives the result of each class apart.

use std::time::Duration;

use super::launcher::TestJvmLauncher;
use super::protocol::{JUnitRequest, JUnitRun, JUnitSelector, LoopLimit};
use crate::java::instrument::GuestJvm;
use crate::system::{ChannelError, Limits};

/// The runs of some test classes in a JVM's current class loader.
#[derive(Default)]
pub struct ClassResults {
    /// The full name and the run of each class that got to its end, in order.
    pub runs: Vec<(String, JUnitRun)>,
    /// What was running when the JVM ended or was given up, and which of the two it was.
    pub interruption: Option<(String, ChannelError)>,
}

impl ClassResults {
    /// Runs all tests of a process.
    pub fn of_all(jvm: &mut GuestJvm, launcher: &TestJvmLauncher) -> Self {
        if launcher.runs_classes_together() {
            let classes = Vec::from_iter(launcher.classes_of_whole_run().iter().map(String::as_str));
            return Self::together(jvm, &classes, Limits::SETUP.time);
        }
        let classes = launcher.spec.test_classes.iter().map(|class| (class.as_str(), Limits::SETUP.time));
        Self::of(jvm, launcher, &Vec::from_iter(classes))
    }

    /// Runs these classes, each of which comes with its time limit.
    pub fn of(jvm: &mut GuestJvm, launcher: &TestJvmLauncher, classes: &[(&str, Duration)]) -> Self {
        let mut results = Self::default();
        if launcher.runs_classes_together() && !classes.is_empty() {
            let (names, limits): (Vec<&str>, Vec<Duration>) = classes.iter().copied().unzip();
            results = Self::together(jvm, &names, limits.iter().sum::<Duration>().min(Limits::SETUP.time));
            // Tests of other classes may have run as dependencies.
            results.runs.retain(|(class, _)| names.contains(&class.as_str()));
            return results;
        }
        for &(class, time_limit) in classes {
            match request(jvm, &[class], time_limit) {
                Ok(run) => results.runs.push((class.to_owned(), run)),
                Err(error) => return Self { interruption: Some((class.to_owned(), error)), ..results },
            }
        }
        results
    }

    fn together(jvm: &mut GuestJvm, classes: &[&str], time_limit: Duration) -> Self {
        match request(jvm, classes, time_limit) {
            Ok(run) => Self { runs: run.split_by_class(), interruption: None },
            Err(error) => Self { runs: Vec::new(), interruption: Some(("a test".to_owned(), error)) },
        }
    }
}

fn request(jvm: &mut GuestJvm, classes: &[&str], time_limit: Duration) -> Result<JUnitRun, ChannelError> {
    let selectors = &Vec::from_iter(classes.iter().map(|class| JUnitSelector::whole(class)));
    let request = JUnitRequest { mutants: &[], loop_limit: LoopLimit::NONE, time_limit, selectors };
    let (run, ending) = request.run_until(jvm, |_| false);
    ending.map(|()| run)
}
