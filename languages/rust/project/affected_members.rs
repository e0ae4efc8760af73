//! Finds the members of a workspace that cannot depend on the files in scope, and so need not be built or tested.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use cargo_metadata::{MetadataCommand, Package};
use regex::bytes::Regex;

use super::job::CargoJob;
use super::plan::WorkspacePlan;
use crate::adapter::WorkerEnv;
use crate::model::byte_pattern;
use crate::system;

/// Matches code that may start a program of another member, on which cargo lets nothing depend.
static STARTS_A_PROGRAM: LazyLock<Regex> =
    LazyLock::new(|| byte_pattern(r#"cargo_bin|escargot|current_exe|trycmd|"cargo"|"CARGO"|CARGO_TARGET|"target\b"#));

/// Returns the names of the members to leave out. Each package that is built without them has the same features as in
/// a build of all members, since other features could give other verdicts.
pub fn to_leave_out(env: &WorkerEnv, plan: &WorkspacePlan) -> Result<Vec<String>> {
    let job = plan.own();
    let members = MetadataCommand::parse(system::stdout_of(job.metadata(env))?)?.packages;
    let member_of = |file: &String| {
        let (path, folder) = (env.path(file), |member: &Package| member.manifest_path.with_file_name(""));
        members.iter().filter(|it| path.starts_with(folder(it))).max_by_key(|it| folder(it).as_str().len())
    };
    let own = env.module_files.iter().map(|file| member_of(file).with_context(|| format!("{file} is in no member")));
    let with_users = |used: &[&Package]| -> Result<Vec<&Package>> {
        let users =
            packages_in_tree(env, job, BTreeSet::from_iter(used.iter().map(|it| format!("--invert={}", it.id))))?;
        let is_user = |member: &&Package| users.iter().any(|line| line.split(' ').next() == Some(member.name.as_str()));
        Ok(members.iter().filter(is_user).collect())
    };
    let mut affected = with_users(&own.collect::<Result<Vec<_>>>()?)?;
    if affected.iter().flat_map(|member| &member.targets).any(|it| it.is_bin() || it.is_cdylib() || it.is_example()) {
        let may_start_one =
            |file: &&String| std::fs::read(env.path(file)).is_ok_and(|it| STARTS_A_PROGRAM.is_match(&it));
        affected.extend(plan.tested_files.iter().filter(may_start_one).filter_map(member_of));
        affected = with_users(&affected)?;
    }

    let others = members.iter().filter(|member| affected.iter().all(|it| it.id != member.id));
    let whole = packages_in_tree(env, job, [])?;
    Ok(largest_exclusion(&Vec::from_iter(others.map(|member| member.name.to_string())), |names| {
        let narrowed = packages_in_tree(env, job, names.iter().map(|name| format!("--exclude={name}")));
        narrowed.is_ok_and(|narrowed| narrowed.is_subset(&whole))
    }))
}

/// Returns as many of `names` as can be left out together, by halving.
fn largest_exclusion(names: &[String], can_leave_out: impl Fn(&[String]) -> bool) -> Vec<String> {
    let (mut excluded, mut untried) = (Vec::new(), vec![names]);
    while let Some(group) = untried.pop().filter(|group| !group.is_empty()) {
        if can_leave_out(&[&excluded, group].concat()) {
            excluded.extend_from_slice(group);
        } else if group.len() > 1 {
            untried.extend(group.chunks(group.len().div_ceil(2)));
        }
    }
    excluded
}

/// Returns each package that `cargo tree` lists with these options, by its name, version and features.
fn packages_in_tree(
    env: &WorkerEnv,
    job: &CargoJob,
    options: impl IntoIterator<Item = String>,
) -> Result<BTreeSet<String>> {
    let mut tree = job.tree(env);
    tree.args(["--prefix=none", "--format={p} [{f}]"]).args(options);
    Ok(system::stdout_of(tree)?.lines().map(|line| line.trim_end_matches(" (*)").to_owned()).collect())
}
