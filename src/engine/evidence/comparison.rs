//! Compares the calls that one test makes with and without a mutant.

use super::volatile::{self, UNKNOWN, differing};
use crate::adapter::{MAX_RECORDED_CALLS, RecordedCall};
use crate::model::Evidence;

/// Returns what two runs of the same code agree on. No part is kept of a varying value that has a secret, since the
/// secret could be cut so that it is no longer recognised.
pub fn repeated(
    first: &[RecordedCall],
    second: &[RecordedCall],
    has_secret: impl Fn(&str) -> bool,
) -> Vec<RecordedCall> {
    let common = |one: &str, other: &str| match one != other && (has_secret(one) || has_secret(other)) {
        true => UNKNOWN.to_owned(),
        false => volatile::common(one, other),
    };
    let pairs = first.iter().zip(second).take_while(|(one, other)| is_same_function(one, other));
    let agreed = |(one, other): (&RecordedCall, &RecordedCall)| RecordedCall {
        arguments: one.arguments.as_ref().zip(other.arguments.as_ref()).map(|(one, other)| common(one, other)),
        result: common(&one.result, &other.result),
        objects: one.objects.iter().zip(&other.objects).map(|(one, other)| common(one, other)).collect(),
        ..one.clone()
    };
    pairs.map(agreed).collect()
}

/// Returns whether a test makes one of its calls with other arguments in two runs. Those may hold
/// a part that always varies, which only a second pair of runs can show.
pub fn may_have_volatile_arguments(original: &[RecordedCall], mutated: &[RecordedCall]) -> bool {
    let [old, new] = [original, mutated].map(|calls| calls.iter().filter(|call| call.depth == 0));
    old.zip(new).take_while(|(old, new)| is_same_function(old, new)).any(|(old, new)| old.arguments != new.arguments)
}

/// Returns how far the fault has got in a test, if its calls show that.
pub fn compare(test: &str, original: &[RecordedCall], mutated: &[RecordedCall]) -> Option<Evidence> {
    let [old, new] = [original, mutated].map(|calls| Vec::from_iter(calls.split_inclusive(|call| call.depth == 0)));
    let is_same_call = |(old, new): &(&&[RecordedCall], &&[RecordedCall])| {
        let (old, new) = (outermost(old), outermost(new));
        old.depth == 0 && is_same_function(old, new) && !have_other_arguments(old, new)
    };
    let pairs = Vec::from_iter(old.iter().zip(&new).take_while(is_same_call));
    let differences = pairs.iter().enumerate().filter_map(|(at, (old, new))| {
        let evidence = difference(outermost(old), outermost(new))?;
        let earlier_calls = pairs[..at].iter().filter(|(earlier, _)| is_same_call(&(earlier, old))).count();
        Some(Evidence { earlier_calls, ..evidence })
    });
    let is_whole_test = pairs.len() == old.len().max(new.len()) && pairs.len() < MAX_RECORDED_CALLS;
    let lost = || match pairs.iter().find(|(old, new)| old != new && first_inner_difference(old, new).is_some()) {
        Some((old, new)) => lost_on_the_way(old, new),
        None => lost_at_once(original, mutated, original.len() - pairs.len()),
    };
    let evidence = differences.min_by_key(|it| it.is_of_object).or_else(|| is_whole_test.then(lost).flatten())?;
    Some(Evidence { test: test.to_owned(), ..evidence })
}

/// Returns a key by which the evidence that helps a reader most is the greatest.
pub fn usefulness(evidence: &Evidence) -> (bool, bool, bool) {
    (evidence.lost_in.is_none(), evidence.values.is_some(), !evidence.is_of_object)
}

fn outermost(calls: &[RecordedCall]) -> &RecordedCall {
    &calls[calls.len() - 1]
}

fn is_same_function(one: &RecordedCall, other: &RecordedCall) -> bool {
    (one.depth, &one.function) == (other.depth, &other.function)
}

fn have_other_arguments(one: &RecordedCall, other: &RecordedCall) -> bool {
    one.arguments.as_ref().zip(other.arguments.as_ref()).is_some_and(|(one, other)| differing(one, other).is_some())
}

/// Describes how two calls of one function differ in their results, or else in their objects.
fn difference(old: &RecordedCall, new: &RecordedCall) -> Option<Evidence> {
    let results = differing(&old.result, &new.result);
    Some(Evidence {
        function: old.function.clone(),
        arguments: old.arguments.clone().filter(|it| it != UNKNOWN),
        is_of_object: results.is_none(),
        values: Some(
            results.or_else(|| old.objects.iter().zip(&new.objects).find_map(|(old, new)| differing(old, new)))?,
        ),
        ..Evidence::default()
    })
}

/// Returns the positions of the first two calls that differ at the least depth, among those inside one outermost call.
/// A position is `None` if that run has made fewer calls.
fn first_inner_difference(old: &[RecordedCall], new: &[RecordedCall]) -> Option<[Option<usize>; 2]> {
    let deepest = old.iter().chain(new).map(|call| call.depth).max()?;
    (1..=deepest).find_map(|depth| {
        let [old_at, new_at] = [old, new].map(|it| Vec::from_iter((0..it.len()).filter(|&at| it[at].depth == depth)));
        let mut pairs =
            (0..old_at.len().max(new_at.len())).map(|it| [old_at.get(it).copied(), new_at.get(it).copied()]);
        pairs.find(|pair| match *pair {
            [Some(one), Some(other)] => {
                !is_same_function(&old[one], &new[other]) || difference(&old[one], &new[other]).is_some()
            }
            _ => true,
        })
    })
}

/// Names the caller that gives the same, although a call inside it differs.
fn lost_on_the_way(old: &[RecordedCall], new: &[RecordedCall]) -> Option<Evidence> {
    let [in_old, in_new] = first_inner_difference(old, new)?;
    let (calls, inner) = in_old.map(|at| (old, at)).or(in_new.map(|at| (new, at)))?;
    let is_known = |caller: &RecordedCall| {
        old.iter().chain(new).filter(|call| is_same_function(call, caller)).all(RecordedCall::is_complete)
    };
    let caller = calls[inner..].iter().find(|call| call.depth < calls[inner].depth && is_known(call))?;
    let pair = in_old.zip(in_new).map(|(one, other)| (&old[one], &new[other]));
    let shown =
        pair.filter(|(one, other)| is_same_function(one, other)).and_then(|(one, other)| difference(one, other));
    let shown = shown.unwrap_or(Evidence { function: calls[inner].function.clone(), ..Evidence::default() });
    Some(Evidence { lost_in: Some(caller.function.clone()), ..shown })
}

/// Names the mutant's own function, if all of its calls are known and have given the same.
fn lost_at_once(original: &[RecordedCall], mutated: &[RecordedCall], inner_calls: usize) -> Option<Evidence> {
    let own = Vec::from_iter(original.iter().chain(mutated).filter(|call| call.is_watched));
    let function = &own.first()?.function;
    let is_known = inner_calls < MAX_RECORDED_CALLS && own.iter().all(|call| call.is_complete());
    is_known.then(|| Evidence { function: function.clone(), lost_in: Some(function.clone()), ..Evidence::default() })
}
