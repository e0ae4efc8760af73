//! `polymut tests`: judges the mutants with the whole matrix, and sets each test's code beside its kills.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::conduct::inventory_for;
use super::gather::Run;
use super::lines::LineMap;
use super::{Collected, ConfiguredProject, Decisions, Observer, Options, Pass, Since};
use crate::adapter::test_style::WrittenTests;
use crate::model::{NewTestCheck, Project, ProjectResult, Results, Source, TestName, TestValue};
use crate::store::Store;

pub struct Appraisal {
    pub results: Results,
    /// With `--since`, only the new tests.
    pub test_values: Vec<TestValue>,
}

pub fn appraise(
    collected: Collected,
    options: &Options,
    since: Option<&Since>,
    decisions: &Decisions,
    store: &mut Store,
    observer: &mut dyn Observer,
) -> Result<Appraisal> {
    let inventory = inventory_for(&collected, options)?;
    let mut run = Run::new(collected, &inventory, options, store, observer);
    decisions.label(&mut run.results);
    let mut open = run.unskipped();
    open.retain(|&(project, mutant)| !run.results.projects[project].mutants[mutant].is_triaged_out());
    if let Some(since) = since {
        for project in &mut run.projects {
            project.changed_tests = since.changed_files().cloned().collect();
            project.waiting = (0..project.mutants.len()).collect();
        }
    }
    let waiting: Vec<_> = run.projects.iter().map(|project| project.waiting.clone()).collect();
    run.decide(&open, Pass::Main, false, None)?;

    let mut test_values = Vec::new();
    for (index, waiting) in waiting.into_iter().enumerate().filter(|_| since.is_some()) {
        let Some(failing) = leave_out_failing_tests(&mut run, index) else { continue };
        test_values.extend(failing.into_iter().map(|name| TestValue {
            name: options.secrets.mask(&name).into(),
            funnel: Some(NewTestCheck::default()),
            ..TestValue::default()
        }));
        run.projects[index].waiting = waiting;
        run.pass(&Vec::from_iter(open.iter().copied().filter(|place| place.0 == index)), Pass::Main)?;
    }
    for (project, result) in run.projects.iter().zip(&mut run.results.projects) {
        test_values.extend(of_project(&project.found, result, options, since)?);
    }
    Ok(Appraisal { results: run.finish(), test_values })
}

/// So that a new test that fails does not keep the others from their turn. Gives their names.
fn leave_out_failing_tests(run: &mut Run, index: usize) -> Option<Vec<String>> {
    let (project, result) = (&mut run.projects[index], &mut run.results.projects[index]);
    let failing = result.obstacle.as_ref().map(|it| it.failing_tests.clone()).filter(|tests| !tests.is_empty())?;
    let mut settings = project.found.project.settings.clone();
    settings.args = settings.args_with(project.found.tools.suites.first()?.args_to_leave_out(&failing)?);
    project.found = project.found.changed_to(Project { settings, ..(*project.found.project).clone() });
    // Verdicts of a smaller suite are not the project's.
    run.store.close();
    result.obstacle = None;
    Some(failing)
}

/// One test file, now and at the merge base.
struct TestFile {
    tests: WrittenTests,
    before: Option<(WrittenTests, LineMap)>,
}

fn of_project(
    found: &ConfiguredProject,
    result: &mut ProjectResult,
    options: &Options,
    since: Option<&Since>,
) -> Result<Vec<TestValue>> {
    let matrix = &mut result.matrix;
    let read = |path: &str, text: &str| {
        WrittenTests::read(found.language.test_style(), found.language.syntax(), &Source::new(path, text))
    };
    let mut files = HashMap::new();
    for path in matrix.tests.iter().filter_map(|test| test.file.clone()).collect::<BTreeSet<_>>() {
        let text = std::fs::read_to_string(options.snapshot.tree().join(&path)).unwrap_or_default();
        let old = since.map(|since| since.old_text(&path)).transpose()?.flatten();
        let file = TestFile {
            tests: read(&path, &text),
            before: old.map(|old| (read(&path, &old), LineMap::new(&old, &text))),
        };
        files.insert(path, file);
    }
    let file_of = |test: &TestName| files.get(test.file.as_ref()?);
    let tests = || matrix.tests.iter().enumerate();
    let new = tests()
        .filter(|(_, test)| file_of(test).is_some_and(|file| file.has_added(&test.name)))
        .map(|(id, _)| id)
        .collect();
    let flaky: Vec<_> = tests().filter(|(_, test)| result.flaky_tests.contains(&test.name)).map(|(id, _)| id).collect();
    matrix.unsteady.extend(flaky);
    let mut test_values = matrix.test_values(&new);
    for (worth, test) in test_values.iter_mut().zip(&matrix.tests) {
        let written = file_of(test).and_then(|file| file.tests.find(&test.name));
        (worth.line, worth.smell) = (written.map(|it| it.line), written.and_then(|it| it.smell));
    }
    test_values.retain(|worth| since.is_none() || worth.funnel.is_some());
    Ok(test_values)
}

impl TestFile {
    fn has_added(&self, name: &str) -> bool {
        let Some((before, lines)) = &self.before else { return false };
        // An example in documentation is named after its line.
        let line = || name.strip_suffix(')')?.rsplit_once("(line ")?.1.parse().ok().filter(|line| *line > 0);
        match self.tests.find(name) {
            Some(test) => !before.holds(test),
            None => line().map_or(lines.is_all_new(), |line| lines.old_line(line).is_none()),
        }
    }
}
