//! Line coverage and mutation score side by side, for a function, a file or a project.

use std::iter::Sum;

use serde::Serialize;

use super::file::{FileResult, FunctionResult};
use super::mutant_result::MutantResult;
use super::operator::Operator;
use super::results::{ProjectResult, Results};
use super::status_counts::StatusCounts;
use super::verdict::Status;

/// The number of survivors below which no [`RiskPattern`] is inferred from them.
const MIN_SURVIVORS_FOR_PATTERN: usize = 2;

/// The counts from which the coverage and the score of some code are computed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Metrics {
    pub counts: StatusCounts,
    /// The number of executable lines that were measured.
    pub lines: usize,
    pub covered_lines: usize,
    pub survivors_on_error_paths: usize,
}

/// A typical weakness in the tests of a function, a file or a project.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RiskPattern {
    /// Tests run the function, but still pass when its body is removed.
    PseudoTested,
    /// At least a third of the mutants that tests reach survive.
    CoveredButUnchecked,
    /// At least two thirds of the survivors are in code that raises or handles errors.
    ErrorPaths,
    /// Tests run less than half of the code.
    Untested,
}

/// One file with its mutants and its metrics, in total and by function.
pub struct FileMetrics<'a> {
    pub file: &'a FileResult,
    pub mutants: &'a [MutantResult],
    pub metrics: Metrics,
    /// The metrics of each function, followed by those of the code outside all functions.
    pub by_function: Vec<FunctionMetrics<'a>>,
}

/// The mutants and metrics of one function or, with no `function`, of a file's code outside all functions.
pub struct FunctionMetrics<'a> {
    pub file: &'a FileResult,
    pub function: Option<&'a FunctionResult>,
    pub mutants: Vec<&'a MutantResult>,
    pub metrics: Metrics,
}

impl Metrics {
    /// Returns the line coverage from 0 to 100, or `None` if no line was measured.
    pub fn coverage(&self) -> Option<f64> {
        (self.lines > 0).then(|| 100.0 * self.covered_lines as f64 / self.lines as f64)
    }

    /// Returns coverage minus score, in percentage points.
    pub fn gap(&self) -> Option<f64> {
        Some(self.coverage()? - self.counts.score()?)
    }

    /// Returns the weakness that these counts show, if any.
    pub fn pattern(&self) -> Option<RiskPattern> {
        let (survivors, survived) = (self.counts.survivors(), self.counts.of(Status::Survived));
        let is_mostly_unreached = self.counts.of(Status::NoCoverage) > survived + self.counts.detected();
        let on_error_paths = self.survivors_on_error_paths;
        if survivors > 0 && self.coverage().map_or(is_mostly_unreached, |coverage| coverage < 50.0) {
            Some(RiskPattern::Untested)
        } else if on_error_paths >= MIN_SURVIVORS_FOR_PATTERN && 3 * on_error_paths >= 2 * survivors {
            Some(RiskPattern::ErrorPaths)
        } else {
            let is_unchecked = survived >= MIN_SURVIVORS_FOR_PATTERN && 2 * survived >= self.counts.detected();
            is_unchecked.then_some(RiskPattern::CoveredButUnchecked)
        }
    }
}

impl Sum for Metrics {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, next| Self {
            counts: sum.counts + next.counts,
            lines: sum.lines + next.lines,
            covered_lines: sum.covered_lines + next.covered_lines,
            survivors_on_error_paths: sum.survivors_on_error_paths + next.survivors_on_error_paths,
        })
    }
}

/// Returns the CRAP (Change Risk Anti-Patterns) score for a cyclomatic complexity and a coverage from 0 to 100.
pub fn crap(complexity: usize, coverage: f64) -> f64 {
    let complexity = complexity as f64;
    complexity.powi(2) * (1.0 - coverage / 100.0).powi(3) + complexity
}

impl<'a> FunctionMetrics<'a> {
    /// Returns the function's CRAP score, or `None` if its coverage is unknown.
    pub fn crap(&self) -> Option<f64> {
        Some(crap(self.function?.complexity, self.metrics.coverage()?))
    }

    /// Returns the weakness that the function's mutants and coverage show, if any.
    pub fn pattern(&self) -> Option<RiskPattern> {
        let mut body_mutants =
            self.body_mutants().filter(|body| body.verdict.status != Status::CompileError).peekable();
        let is_pseudo_tested =
            body_mutants.peek().is_some() && body_mutants.all(|body| body.verdict.status == Status::Survived);
        is_pseudo_tested.then_some(RiskPattern::PseudoTested).or_else(|| self.metrics.pattern())
    }

    /// Returns the mutants that replace the function's own body, not that of a closure inside it.
    pub fn body_mutants(&self) -> impl Iterator<Item = &'a MutantResult> {
        let is_own = |mutant: &&MutantResult| {
            let (Some(FunctionResult { body, .. }), text) = (self.function, &self.file.source.text) else {
                return false;
            };
            // Where a body has no braces and one statement, deleting that is the same mutant.
            let before = text.get(body.start..mutant.span.start).map(str::trim);
            let stands_alone = before
                .is_some_and(|before| before.is_empty() || before.starts_with("\"\"\"") && before.ends_with("\"\"\""));
            let is_whole = mutant.operator == Operator::Body || mutant.operator == Operator::Statement && stands_alone;
            is_whole && mutant.span.end >= text[..body.end].trim_end().len()
        };
        self.mutants.iter().copied().filter(is_own)
    }

    /// Returns the function's survivors, in source order.
    pub fn survivors(&self) -> impl Iterator<Item = &'a MutantResult> {
        self.mutants.iter().copied().filter(|mutant| mutant.verdict.status.is_survivor())
    }

    /// Returns the line on which the function starts. For code outside functions, it is that of the first survivor.
    pub fn line(&self) -> usize {
        let of_function = self.function.map(|function| self.file.source.line_of(function.span.start));
        of_function.or_else(|| self.survivors().next().map(MutantResult::line)).unwrap_or(1)
    }
}

impl<'a> FileMetrics<'a> {
    fn new(file: &'a FileResult, mutants: &'a [MutantResult]) -> Self {
        let part = |function| FunctionMetrics { file, function, mutants: Vec::new(), metrics: Metrics::default() };
        let mut by_function: Vec<FunctionMetrics> = file.functions.iter().map(Some).chain([None]).map(part).collect();
        let outside = file.functions.len();
        for mutant in mutants {
            let FunctionMetrics { mutants, metrics, .. } =
                &mut by_function[file.function_at(mutant.span).unwrap_or(outside)];
            let is_on_error_path = || file.error_paths.iter().any(|path| path.contains(mutant.span));
            mutants.push(mutant);
            metrics.counts.count(mutant.verdict.status);
            metrics.survivors_on_error_paths += usize::from(mutant.verdict.status.is_survivor() && is_on_error_path());
        }
        let function_of_line = file.functions_by_line();
        for (line, has_run) in file.lines.iter().flat_map(|lines| lines.iter()) {
            let metrics = &mut by_function[*function_of_line.get(&line).unwrap_or(&outside)].metrics;
            metrics.lines += 1;
            metrics.covered_lines += usize::from(has_run);
        }
        let metrics = by_function.iter().map(|part| part.metrics).sum();
        for FunctionMetrics { metrics, mutants, .. } in &mut by_function[..outside] {
            // A function of one line shares it with its definition.
            let is_unreached = metrics.counts.of(Status::NoCoverage) == mutants.len();
            if metrics.lines == 1 && !mutants.is_empty() && is_unreached {
                metrics.covered_lines = 0;
            }
        }
        Self { file, mutants, metrics, by_function }
    }
}

impl ProjectResult {
    /// Returns the metrics of each of the project's files.
    pub fn file_metrics(&self) -> impl Iterator<Item = FileMetrics<'_>> {
        let mutants = MutantResult::by_file(&self.mutants);
        self.files.iter().map(move |file| FileMetrics::new(file, mutants.get(&*file.source.path).unwrap_or(&&[][..])))
    }

    /// Returns the metrics of the whole project.
    pub fn metrics(&self) -> Metrics {
        self.file_metrics().map(|file| file.metrics).sum()
    }
}

impl Results {
    /// Returns the metrics of all projects together.
    pub fn metrics(&self) -> Metrics {
        self.projects.iter().map(ProjectResult::metrics).sum()
    }

    /// Returns the metrics of every function, and of each file's code outside its functions.
    pub fn function_metrics(&self) -> impl Iterator<Item = FunctionMetrics<'_>> {
        self.projects.iter().flat_map(ProjectResult::file_metrics).flat_map(|file| file.by_function)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(covered_lines: usize, statuses: &[(Status, usize)], on_error_paths: usize) -> Option<RiskPattern> {
        let counts = statuses.iter().flat_map(|&(status, count)| vec![status; count]).collect();
        Metrics { counts, lines: 10, covered_lines, survivors_on_error_paths: on_error_paths }.pattern()
    }

    #[test]
    fn crap_has_its_published_values() {
        assert_eq!([crap(5, 0.0), crap(10, 50.0), crap(30, 100.0)], [30.0, 22.5, 30.0]);
    }

    #[test]
    fn each_pattern_starts_at_its_threshold() {
        use Status::{Killed, NoCoverage, Survived};
        assert_eq!(pattern(4, &[(Killed, 9), (NoCoverage, 1)], 0), Some(RiskPattern::Untested));
        assert_eq!(pattern(5, &[(Killed, 9), (NoCoverage, 1)], 0), None);
        assert_eq!(pattern(9, &[(Killed, 4), (Survived, 2)], 0), Some(RiskPattern::CoveredButUnchecked));
        assert_eq!(pattern(9, &[(Killed, 5), (Survived, 2)], 0), None);
        assert_eq!(pattern(9, &[(Survived, 1)], 1), None);
        assert_eq!(pattern(9, &[(Killed, 9), (NoCoverage, 3)], 2), Some(RiskPattern::ErrorPaths));
        assert_eq!(pattern(9, &[(Killed, 9), (NoCoverage, 4)], 2), None);
    }
}
