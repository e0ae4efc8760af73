//! Takes over the verdicts of earlier runs that an edit has left true, and keeps what helps to judge the others.

use std::collections::HashMap;
use std::sync::Arc;

use super::engine::{FastEngine, FastOutcome};
use crate::adapter::WorkerEnv;
use crate::engine::plan::unfiltered;
use crate::model::{BaselineRecord, Engine, FailurePlace, Footprint, Route, Status, TestId, Trace, Verdict};
use crate::reuse::{BaselineComparison, FootprintRecorder, LastVerdict, Rerun, ReuseHistory, stable_name};

impl FastEngine {
    /// Sets the baseline beside the project's earlier runs. Returns the record to which new footprints refer.
    pub fn compare_with(&mut self, history: Arc<ReuseHistory>, env: &mut WorkerEnv) -> Arc<BaselineRecord> {
        let trace = self.trace.read().unwrap();
        let recorder = FootprintRecorder::new(history.clone(), std::mem::take(&mut self.function_hits), &trace);
        let compare = |run| BaselineComparison::new(run, &recorder, &trace, &self.inputs);
        let comparisons = Vec::from_iter(history.runs.iter().map(compare));
        let names = trace.tests.iter().enumerate().filter(|(_, test)| !test.flaky);
        let by_name: HashMap<&str, TestId> = names.map(|(id, test)| (stable_name(&test.name), id)).collect();

        let (mut reused, mut reruns) = (HashMap::new(), HashMap::new());
        for (index, mutant) in self.mutants.iter().enumerate() {
            let Some(last) = history.verdicts.get(&mutant.id) else { continue };
            let result = match (self.judge_by_route(index), &last.run) {
                (_, Err(reason)) => Err(reason.clone().into()),
                (Some(FastOutcome::Decided(verdict)), _) if verdict.status == last.verdict.status => Ok(verdict),
                (Some(FastOutcome::Decided(_)), _) => Err("the baseline has changed".to_owned().into()),
                (_, &Ok(run)) => {
                    self.check(index, last, &trace, &comparisons[run], &history.runs[run].flaky_tests, env)
                }
            };
            match result {
                Ok(verdict) => _ = reused.insert(index, Verdict { reused: true, ..verdict }),
                Err(rerun) => {
                    let killer = last.verdict.killed_by.as_ref().and_then(|it| by_name.get(stable_name(&it.name)));
                    tracing::debug!(mutant = mutant.id, reason = rerun.reason, "its last verdict is not reused");
                    let has_survived = last.verdict.status == Status::Survived;
                    reruns.insert(index, Rerun { last_killer: killer.copied(), has_survived, ..*rerun });
                }
            }
        }
        drop(comparisons);
        drop(trace);
        let record = recorder.record.clone();
        (self.recorder, self.reused, self.reruns) = (Some(recorder), reused, reruns);
        record
    }

    /// Returns why a mutant's last verdict was not reused, if it had one.
    pub fn rerun_reason(&self, mutant: usize) -> Option<String> {
        self.reruns.get(&mutant).map(|rerun| rerun.reason.clone())
    }

    /// Returns a mutant's last verdict in the present baseline's terms, if it is still true.
    fn check(
        &self,
        mutant: usize,
        LastVerdict { verdict: last, .. }: &LastVerdict,
        trace: &Trace,
        comparison: &BaselineComparison,
        flaky_tests: &[String],
        env: &mut WorkerEnv,
    ) -> Result<Verdict, Box<Rerun>> {
        let refusal = |reason: &str| Box::<Rerun>::from(reason.to_owned());
        let reach = if let Route::Fast(reach) = &self.routes[mutant] { Some(reach) } else { None };
        let is_plain = last.engine == Engine::Plain;
        let footprint = match &last.footprint {
            _ if last.status == Status::NoCoverage => return Err(refusal("a test reaches it now")),
            Some(footprint) if is_plain && trace.untraced.is_none() || !is_plain && reach.is_some() => footprint,
            _ => return Err(refusal("it is not known what its verdict depends on")),
        };
        let is_flaky =
            |name: &String| flaky_tests.contains(name) || self.reliability.are_flaky(std::slice::from_ref(name));
        let has_flaky_tests = || !flaky_tests.is_empty() || !self.reliability.flaky_tests().is_empty();
        let may_be_by_chance =
            last.killed_by.as_ref().map_or_else(|| is_plain && has_flaky_tests(), |it| is_flaky(&it.name));
        if last.status == Status::Killed && may_be_by_chance {
            return Err(refusal("a flaky test may have killed it"));
        } else if last.status == Status::Survived && trace.untraced.is_some() {
            return Err(refusal("some of its tests cannot be traced"));
        }

        let judges = (last.status == Status::Survived).then(|| {
            let Some(reach) = reach else { return Vec::new() };
            let mut tests = unfiltered::tests_for(trace, &self.mutants[mutant], reach)
                .unwrap_or_else(|| reach.required_tests.as_ref().unwrap_or(&reach.tests).clone());
            tests.extend(&reach.inspecting_tests);
            tests.retain(|&test| !trace.tests[test].flaky);
            tests
        });
        let footprint = comparison.check(&self.mutants[mutant], footprint, judges.as_deref())?;
        if matches!(footprint.failure, Some(FailurePlace::Test(killer)) if !self.kills_alone(trace, mutant, killer)) {
            return Err(refusal("its killer depends on other tests now"));
        } else if last.status != Status::CompileError
            && comparison.has_differences()
            && self.code.checks_types_of_each_mutant()
            && !matches!(self.code.route_if_unreached(env, mutant), Ok(None))
        {
            return Err(refusal("it may no longer compile"));
        }
        Ok(Verdict { footprint: Some(Arc::new(footprint.clone())), ..self.restated(mutant, last, &footprint) })
    }

    /// Returns an earlier verdict with the tests and the diagnosis of the present baseline.
    fn restated(&self, mutant: usize, last: &Verdict, footprint: &Footprint) -> Verdict {
        let last = Verdict { rerun_reason: None, ..last.clone() };
        if last.engine == Engine::Plain {
            return Verdict { fallback: last.fallback.clone(), ..self.diagnose(mutant, last) };
        }
        let (reach, epoch) = (self.reach_of(mutant), self.reliability.epoch());
        let verdict = match (last.status, footprint.failure) {
            (Status::Survived, _) => {
                let mut survivor = self.survivor_with(mutant, reach);
                self.add_evidence(mutant, &mut survivor, last.evidence);
                return survivor;
            }
            (Status::Killed, Some(FailurePlace::Test(killer) | FailurePlace::TestInOrder(killer))) => {
                self.record_killer(mutant, &[], killer);
                self.kill(mutant, Some(killer), epoch)
            }
            (Status::Killed, _) => self.kill(mutant, None, epoch),
            (Status::Timeout, _) => {
                self.reliability.record_timeout(mutant, epoch);
                last
            }
            _ => last,
        };
        self.with_reaching_tests(verdict, reach)
    }
}
