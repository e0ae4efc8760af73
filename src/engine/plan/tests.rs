//! Plans for a suite of forty tests.

use std::sync::Arc;

use super::*;
use crate::model::Test;
use crate::model::{Footprint, Function, Operator, Shape, Source, Span};

/// Test 2 needs order, and test 3 is flaky.
fn trace() -> Trace {
    let test =
        |id| Test { duration: Duration::from_millis(8), needs_order: id == 2, flaky: id == 3, ..Test::default() };
    let (warm_budget, suite_time) = (Some(Duration::from_millis(20)), Duration::MAX);
    Trace { tests: (0..40).map(test).collect(), warm_budget, suite_time, ..Trace::default() }
}

fn plan(
    start_state: RequiredStartState,
    required_tests: Option<Vec<TestId>>,
    likeliest: &[TestId],
) -> Vec<(Vec<TestId>, StartState, bool)> {
    let reach = Reach { start_state, required_tests, ..Reach::default() };
    steps(&trace(), &reach, likeliest).into_iter().map(|step| (step.tests, step.start_state, step.conclusive)).collect()
}

#[test]
fn a_warm_try_is_short_and_never_makes_a_survivor() {
    let expected = [(vec![5, 1], StartState::Warm, false), (vec![5, 1, 0], StartState::Fresh, true)];
    assert_eq!(plan(RequiredStartState::FreshToSurvive, None, &[5, 1, 0]), expected);
}

#[test]
fn a_test_that_needs_order_puts_all_in_order() {
    let expected = [(vec![4], StartState::Warm, false), (vec![2, 4], StartState::Fresh, true)];
    assert_eq!(plan(RequiredStartState::FreshToSurvive, None, &[4, 2]), expected);
}

#[test]
fn required_tests_decide_after_one_guess_and_flaky_ones_are_left_out() {
    let expected = [(vec![4], StartState::Fresh, false), (vec![1, 2, 4], StartState::Fresh, true)];
    assert_eq!(plan(RequiredStartState::Fresh, Some(vec![1, 2, 3, 4]), &[2, 4, 1]), expected);
}

#[test]
fn before_many_required_tests_the_likeliest_few_are_tried_in_their_own_order() {
    let steps = plan(RequiredStartState::Fresh, Some((4..40).collect()), &[30, 7, 21, 5, 9, 8]);
    let tries = [(vec![30], StartState::Fresh, false), (vec![5, 7, 21, 30], StartState::Fresh, false)];
    assert_eq!((&steps[..2], steps.len()), (&tries[..], 3));
}

#[test]
fn nothing_runs_for_a_mutant_that_no_test_reaches() {
    assert_eq!(plan(RequiredStartState::Warm, None, &[]), []);
}

#[test]
fn a_runner_that_resets_all_state_needs_no_fresh_trial_for_a_survivor() {
    assert_eq!(plan(RequiredStartState::Warm, None, &[5, 1])[0], (vec![5, 1], StartState::Warm, true));
    assert_eq!(plan(RequiredStartState::Fresh, None, &[5, 1]), [(vec![5, 1], StartState::Fresh, true)]);
    assert_eq!(plan(RequiredStartState::Fresh, Some(vec![5]), &[5]), [(vec![5], StartState::Fresh, true)]);
}

#[test]
fn a_warm_try_grows_to_an_eighth_of_the_cost() {
    assert_eq!(plan(RequiredStartState::FreshToSurvive, None, &Vec::from_iter(8..40))[0].0, [8, 9, 10, 11]);
}

#[test]
fn the_whole_suite_is_every_steady_test_and_costs_no_more_than_the_baseline() {
    let PlanStep { tests, start_state, conclusive } = whole_suite(&trace());
    assert_eq!((&tests[..4], tests.len(), start_state, conclusive), (&[0, 1, 2, 4][..], 39, StartState::Fresh, true));
    let timed = Trace { start_time: Duration::from_millis(1), suite_time: Duration::from_millis(100), ..trace() };
    assert_eq!([&tests[..2], &tests].map(|tests| duration(&timed, tests).as_millis()), [17, 101]);
}

/// A file has two functions of two lines each.
fn mutant(file: &str, line: usize) -> Mutant {
    let (start, whole) = (2 * (line - 1), Span::new((line - 1) / 2 * 4, 8));
    Mutant {
        id: String::new(),
        source: Arc::new(Source::new(file, "a\nb\nc\nd\n")),
        operator: Operator::Literal,
        span: Span::new(start, start + 1),
        replacement: String::new(),
        shape: Shape::Expression,
        function: Some(Arc::new(Function {
            name: String::new(),
            span: whole,
            body: whole,
            outer: None,
            container: None,
        })),
        comparison: None,
        skip: None,
    }
}

#[test]
fn a_former_survivor_gets_only_the_trial_that_decides_unless_its_tests_have_changed() {
    let reach = Reach { tests: vec![0, 1], start_state: RequiredStartState::FreshToSurvive, ..Reach::default() };
    let start_states = |has_survived, has_changed_tests| {
        let rerun = Rerun { has_survived, has_changed_tests, ..Rerun::default() };
        let plan = MutantPlan::new(&trace(), &mutant("own", 1), &reach, vec![0, 1], Some(&rerun), true);
        Vec::from_iter(plan.steps.into_iter().map(|step| step.start_state))
    };
    assert_eq!(start_states(true, false), [StartState::Fresh]);
    assert_eq!(start_states(true, true), [StartState::Warm, StartState::Fresh]);
    assert_eq!(start_states(false, false), [StartState::Warm, StartState::Fresh]);
}

#[test]
fn a_former_survivor_that_is_sure_to_pass_every_test_still_gets_one_trial() {
    let reach = Reach { tests: vec![0, 1], ..Reach::default() };
    let tests = (0..2).collect();
    let passed =
        Some(Footprint { baseline: String::new(), site: 0, parts: None, off_baseline: None, tests, failure: None });
    let rerun = Rerun { has_survived: true, passed, ..Rerun::default() };
    let plan = MutantPlan::new(&trace(), &mutant("own", 1), &reach, vec![1, 0], Some(&rerun), true);
    assert_eq!(plan.steps, [PlanStep::conclusive(vec![1])]);
}

#[test]
fn the_last_killer_is_tried_alone_first() {
    let reach = Reach { tests: vec![0, 1], start_state: RequiredStartState::Warm, ..Reach::default() };
    let rerun = Rerun { last_killer: Some(1), ..Rerun::default() };
    let plan = MutantPlan::new(&trace(), &mutant("own", 1), &reach, vec![0, 1], Some(&rerun), true);
    assert_eq!(Vec::from_iter(plan.steps.into_iter().map(|step| step.tests)), [vec![1], vec![1, 0], vec![1, 0]]);
}

#[test]
fn the_nearest_killers_come_first_and_second_cases_last() {
    let (mut trace, mut killers) = (trace(), KillerHistory::default());
    for (test, name) in trace.tests.iter_mut().zip(["a[1]", "a[2]", "b", "c", "d", "e", "f", "g", "h"]) {
        test.name = name.to_owned();
    }
    trace.tests[4].duration = Duration::from_micros(7900);
    for (file, line, killer) in [("other", 1, 5), ("own", 3, 6), ("own", 2, 7), ("own", 1, 8)] {
        killers.record(&mutant(file, line), &[], killer);
    }
    let reach = Reach { tests: (0..9).collect(), ..Reach::default() };
    assert_eq!(killers.rank(&trace, &mutant("own", 1), &reach), [8, 7, 6, 4, 0, 2, 5, 1]);

    let at_import = Reach { guesses: vec![0, 8], ..Reach::default() };
    assert_eq!(killers.rank(&trace, &mutant("own", 1), &at_import), [8, 0]);

    let runs_once = Reach { tests: vec![0, 8], required_tests: Some((0..9).collect()), ..Reach::default() };
    assert_eq!(killers.rank(&trace, &mutant("own", 1), &runs_once), [8, 7, 6, 0]);
}

#[test]
fn a_test_moves_back_if_it_is_much_slower_or_has_missed_its_neighbours() {
    let (mut trace, mut killers) = (trace(), KillerHistory::default());
    trace.tests.iter_mut().enumerate().for_each(|(id, test)| test.name = id.to_string());
    trace.tests[4].duration = Duration::from_secs(1);
    killers.record(&mutant("own", 1), &[0], 4);
    let reach = Reach { tests: vec![0, 1, 4], ..Reach::default() };
    assert_eq!(killers.rank(&trace, &mutant("own", 1), &reach), [1, 0, 4]);
}

#[test]
fn the_only_search_for_a_killer_is_cut_to_a_quarter_of_an_unfiltered_run_that_is_not_shared() {
    let (unfiltered, likeliest) = (Vec::from_iter(0..40), Vec::from_iter((10..40).rev()));
    let search = |is_shared| {
        let mut steps = vec![PlanStep::conclusive(likeliest.clone())];
        unfiltered::lead_up(&trace(), &mut steps, &unfiltered, is_shared);
        steps.remove(0).tests
    };
    assert_eq!([search(false), search(true)], [&likeliest[..10], &likeliest]);
}
