//! Parses `--shard`. For `auto` it reads the variables of the CI service or batch scheduler that started this job.

use super::shard::Shard;

const MAX_SHARDS: usize = 10_000;

/// The variables by which one scheduler tells a parallel job its number.
struct JobScheduler {
    /// A variable that is set in every job of this scheduler that can be a shard.
    marker: &'static str,
    index: &'static str,
    /// The index of the first job.
    first: usize,
    count: Option<&'static str>,
}

/// Batch schedulers come before CI services, since a CI job may start a batch job that inherits its variables.
const SCHEDULERS: &[JobScheduler] = &[
    JobScheduler { marker: "JOB_COMPLETION_INDEX", index: "JOB_COMPLETION_INDEX", first: 0, count: None },
    JobScheduler { marker: "AWS_BATCH_JOB_ARRAY_INDEX", index: "AWS_BATCH_JOB_ARRAY_INDEX", first: 0, count: None },
    JobScheduler { marker: "GITLAB_CI", index: "CI_NODE_INDEX", first: 1, count: Some("CI_NODE_TOTAL") },
    JobScheduler {
        marker: "CIRCLE_NODE_INDEX",
        index: "CIRCLE_NODE_INDEX",
        first: 0,
        count: Some("CIRCLE_NODE_TOTAL"),
    },
    JobScheduler {
        marker: "BUILDKITE_PARALLEL_JOB",
        index: "BUILDKITE_PARALLEL_JOB",
        first: 0,
        count: Some("BUILDKITE_PARALLEL_JOB_COUNT"),
    },
];

type VariableLookup<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Parses `K/N`, `auto` or `auto/N`.
pub fn parse_shard(text: &str) -> Result<Shard, String> {
    read(text, &|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
}

fn read(text: &str, variables: VariableLookup) -> Result<Shard, String> {
    const FORMS: &str = "give K/N, such as 2/4, or auto, or auto/N";
    let (number, count) = text.split_once('/').map_or((text, None), |(number, count)| (number, Some(count)));
    let count = count.map(|count| count.parse().map_err(|_| FORMS)).transpose()?;
    let (number, count) = match number {
        "auto" => from_scheduler(count, variables)?,
        _ => number.parse().ok().zip(count).ok_or(FORMS)?,
    };
    if count > MAX_SHARDS {
        return Err(format!("a run has at most {MAX_SHARDS} shards"));
    }
    (1..=count)
        .contains(&number)
        .then_some(Shard { number, count })
        .ok_or(format!("there is no shard {number} of {count}; they count from 1"))
}

fn from_scheduler(given_count: Option<usize>, variables: VariableLookup) -> Result<(usize, usize), String> {
    let number = |name: &str| -> Result<Option<usize>, String> {
        let parse =
            |text: String| text.parse::<u32>().map_err(|_| format!("{name} is `{text}`, which is not a number"));
        Ok(variables(name).map(parse).transpose()?.map(|number| number as usize))
    };
    if let Some(task) = number("SLURM_ARRAY_TASK_ID")? {
        let [least, most, step, count] =
            ["MIN", "MAX", "STEP", "COUNT"].map(|part| number(&format!("SLURM_ARRAY_TASK_{part}")));
        return from_slurm(task, [least?, most?, step?, count?], given_count);
    }
    let scheduler = SCHEDULERS.iter().find(|scheduler| variables(scheduler.marker).is_some());
    let scheduler = scheduler
        .ok_or("auto works only in a job of GitLab, CircleCI, Buildkite, Kubernetes, AWS Batch or Slurm. Give K/N")?;
    let count = given_count.or(scheduler.count.map(number).transpose()?.flatten());
    let count = count.ok_or("the scheduler does not say how many jobs there are. Give auto/N")?;
    // GitLab gives no index to a job that is not parallel.
    let index = number(scheduler.index)?.or((count == 1).then_some(scheduler.first));
    Ok((index.ok_or(format!("{} is not set. Give K/N", scheduler.index))? + 1 - scheduler.first, count))
}

/// Slurm describes only the tasks that were submitted, which are fewer than all when failed ones are submitted again.
fn from_slurm(task: usize, array: [Option<usize>; 4], given_count: Option<usize>) -> Result<(usize, usize), String> {
    let [least, most, step, count] = array;
    let (least, step) = (least.unwrap_or(task.min(1)), step.unwrap_or(1).max(1));
    if let Some(count) = given_count {
        return Ok((task + usize::from(least == 0), count));
    }
    let is_whole =
        |count: &usize| most.is_none_or(|most| most + step == least + count * step) && (*count > 1 || task <= 1);
    let count = count
        .filter(is_whole)
        .ok_or("this job array seems to be part of a larger one. Number the tasks from 1, and give auto/N")?;
    Ok((task.saturating_sub(least) / step + 1, count))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shard(text: &str, variables: &str) -> String {
        let variables = variables.replace('$', "SLURM_ARRAY_TASK_");
        let value =
            |name: &str| variables.split(' ').find_map(|it| Some(it.strip_prefix(name)?.strip_prefix('=')?.to_owned()));
        read(text, &value).map_or_else(|error| error, |shard| format!("{}/{}", shard.number, shard.count))
    }

    #[test]
    fn each_scheduler_names_the_third_of_four_in_its_own_way() {
        for (text, variables) in [
            ("3/4", ""),
            ("auto", "GITLAB_CI=true CI_NODE_INDEX=3 CI_NODE_TOTAL=4"),
            ("auto", "CIRCLE_NODE_INDEX=2 CIRCLE_NODE_TOTAL=4 CI_NODE_INDEX=0"),
            ("auto", "BUILDKITE_PARALLEL_JOB=2 BUILDKITE_PARALLEL_JOB_COUNT=4"),
            ("auto/4", "JOB_COMPLETION_INDEX=2"),
            ("auto/4", "AWS_BATCH_JOB_ARRAY_INDEX=2"),
            ("auto", "$ID=3 $MIN=1 $MAX=4 $STEP=1 $COUNT=4 GITLAB_CI=true CI_NODE_TOTAL=1"),
            ("auto", "$ID=2 $MIN=0 $MAX=3 $STEP=1 $COUNT=4"),
            ("auto", "$ID=30 $MIN=10 $MAX=40 $STEP=10 $COUNT=4"),
            ("auto/4", "$ID=3 $MIN=3 $MAX=3 $STEP=1 $COUNT=1"),
        ] {
            assert_eq!(shard(text, variables), "3/4", "{variables}");
        }
    }

    #[test]
    fn what_cannot_be_known_is_asked_for() {
        for (text, variables, advice) in [
            ("0/4", "", "count from 1"),
            ("5/4", "", "no shard 5 of 4"),
            ("2", "", "give K/N"),
            ("auto", "CI_NODE_INDEX=1 CI_NODE_TOTAL=2", "only in a job of GitLab"),
            ("auto", "JOB_COMPLETION_INDEX=0", "auto/N"),
            ("auto", "$ID=3 $MIN=3 $MAX=3 $COUNT=1", "auto/N"),
            ("auto", "$ID=1 $MIN=1 $MAX=4 $STEP=1 $COUNT=3", "auto/N"),
        ] {
            assert!(shard(text, variables).contains(advice), "{text} {variables}");
        }
    }
}
