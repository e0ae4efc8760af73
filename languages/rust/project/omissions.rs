//! Explains why the compiler has left code out: it is for tests or another platform, a feature is off, or nothing
//! includes it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;
use cargo_metadata::{Artifact, Metadata, Package, Target};

use super::cargo::{self, MANIFEST};
use super::module_tree::{self, ModuleInclusion, TargetRole, TargetRoot};
use crate::adapter::WorkerEnv;
use crate::model::{Omission, join, parent, parent_folders};
use crate::rust::syntax::MacroDefinitions;
use crate::rust::syntax::conditions::{CfgPredicate, is_test_setting};
use crate::system;

/// The `cfg` names that only a documentation, lint or verification tool sets.
const TOOL_SETTINGS: &[&str] = &["clippy", "doc", "docsrs", "fuzzing", "kani", "miri", "rustfmt"];

/// What cargo and rustc say about one build of a workspace.
pub struct BuildConfiguration<'a> {
    env: &'a WorkerEnv,
    /// The workspace's members, by folder.
    packages: BTreeMap<String, BuiltPackage>,
    inclusions: BTreeMap<String, Vec<ModuleInclusion>>,
    /// The lines of `rustc --print cfg`, such as `target_os="linux"`.
    platform: HashSet<String>,
}

struct BuiltPackage {
    name: String,
    /// The features that are on, or `None` if the build has left the package out.
    features: Option<BTreeSet<String>>,
}

impl<'a> BuildConfiguration<'a> {
    /// Asks the tools about the build that has made these artifacts.
    pub fn ask(env: &'a WorkerEnv, artifacts: &[Artifact], definitions: &MacroDefinitions) -> Result<Self> {
        let mut question = env.command("cargo");
        question.args(["metadata", "--no-deps", "--format-version=1"]);
        let metadata: Metadata = serde_json::from_str(&system::stdout_of(question)?)?;
        let (mut packages, mut targets) = (BTreeMap::new(), Vec::new());
        for package in &metadata.packages {
            let Some(manifest) = env.relative(package.manifest_path.as_std_path()) else { continue };
            targets.extend(package.targets.iter().filter_map(|target| target_root(env, target, parent(&manifest))));
            packages.insert(parent(&manifest).to_owned(), BuiltPackage::new(package, artifacts));
        }
        let mut question = cargo::rustc(env);
        question.arg("--print=cfg").args(cargo::target_platform(env).map(|target| format!("--target={target}")));
        let platform = system::stdout_of(question)?.lines().map(str::to_owned).collect();
        // The sandbox's files may be instrumented, which makes them far slower to parse.
        Ok(Self { env, packages, inclusions: module_tree::inclusions(&env.root, targets, definitions), platform })
    }

    /// Returns why the build has not compiled a marker with these conditions in this file, outside tests.
    /// Returns `None` if the code is compiled all the same, as an expression that `include!` pastes is.
    pub fn explain(&self, file: &str, conditions: &[String], is_compiled_for_tests: bool) -> Option<Omission> {
        let Some(inclusions) = self.inclusions.get(file) else {
            return is_compiled_for_tests
                .then_some(Omission::TestCode)
                .or_else(|| self.explain_by_purpose(conditions))
                .or_else(|| Some(Omission::NotBuilt(self.explain_stray_file(file))));
        };
        let explain = |inclusion: &ModuleInclusion| {
            let conditions = [&inclusion.conditions, conditions].concat();
            (inclusion.role.omission().or_else(|| self.explain_by_purpose(&conditions)))
                .or_else(|| self.explain_by_settings(inclusion, &conditions).map(Omission::NotBuilt))
        };
        let urgency = |omission: &Option<Omission>| match omission {
            Some(Omission::TestCode) => 0,
            Some(Omission::NotProduct(_) | Omission::Marked(_)) => 1,
            Some(Omission::OtherPlatform(_)) => 2,
            Some(Omission::NotBuilt(_)) => 3,
            None => 4,
        };
        inclusions.iter().map(explain).max_by_key(urgency)?
    }

    /// Explains code that no setting of polymut could bring into a build of the product on this platform.
    fn explain_by_purpose(&self, conditions: &[String]) -> Option<Omission> {
        let predicate = CfgPredicate::parse(conditions);
        let shown = shown(&unmet(conditions, &|name, value| self.fixed_setting(name, value)));
        if predicate.is_only_for_tests() {
            Some(Omission::TestCode)
        } else if predicate.holds(&|name, _| is_outside_product(name).then_some(false)) == Some(false) {
            Some(Omission::NotProduct(format!("no build of the product has {shown}")))
        } else {
            let is_impossible = predicate.holds(&|name, value| self.fixed_setting(name, value)) == Some(false);
            is_impossible.then(|| Omission::OtherPlatform(format!("it is for another platform: {shown}")))
        }
    }

    /// Explains product code that this build leaves out.
    fn explain_by_settings(&self, inclusion: &ModuleInclusion, conditions: &[String]) -> Option<String> {
        let BuiltPackage { name: package, features } = &self.packages[&inclusion.package];
        let Some(enabled) = features else {
            let wanted = CfgPredicate::parse(conditions);
            return Some(self.advise_features(&inclusion.package, &wanted.features(true)).unwrap_or_else(|| {
                format!("the build leaves its package `{package}` out. Check the project's `args` in polymut.toml")
            }));
        };
        let known = |name: &str, value: Option<&str>| match name {
            "feature" => value.map(|feature| enabled.contains(feature)),
            _ => self.fixed_setting(name, value),
        };
        let unmet = unmet(conditions, &known);
        let predicate = CfgPredicate::parse(&unmet);
        let [missing, unwanted] = [true, false].map(|are_on| {
            Vec::from_iter(predicate.features(are_on).into_iter().filter(|it| enabled.contains(*it) != are_on))
        });
        if let Some(advice) = self.advise_features(&inclusion.package, &missing) {
            Some(advice)
        } else if let Some(feature) = unwanted.first() {
            Some(format!(
                "it is compiled only while the feature `{feature}` is off. Change the project's `features` in \
                 polymut.toml, or give it `args = [\"--no-default-features\"]`"
            ))
        } else if unmet.is_empty() {
            (!inclusion.is_pasted).then(|| "this build does not compile it outside tests".to_owned())
        } else {
            Some(format!(
                "this build does not have {}. Set that with the project's `args` or `env` in polymut.toml",
                shown(&unmet)
            ))
        }
    }

    /// Words the advice to turn on features of the package in this folder, if there are any.
    fn advise_features(&self, package: &str, features: &[&str]) -> Option<String> {
        let owner = if package == self.env.project.path { "" } else { &format!("{}/", self.packages[package].name) };
        let features = BTreeSet::from_iter(features);
        let names = Vec::from_iter(features.iter().map(|feature| format!("`{feature}`"))).join(", ");
        let setting = toml::Value::from(Vec::from_iter(features.iter().map(|feature| format!("{owner}{feature}"))));
        let state = if features.len() == 1 { format!("feature {names} is") } else { format!("features {names} are") };
        (!features.is_empty())
            .then(|| format!("the {state} off. Give the project `features = {setting}` in polymut.toml"))
    }

    fn explain_stray_file(&self, file: &str) -> String {
        match parent_folders(file).find(|folder| self.env.path(&join(folder, MANIFEST)).is_file()) {
            Some(package) if !self.packages.contains_key(package) => {
                format!(
                    "its package in {package} is not among the `members` of the workspace. Add it, or exclude it there"
                )
            }
            _ => {
                "no `mod` declaration in this build includes its file. Declare it, delete it, or exclude it".to_owned()
            }
        }
    }

    /// Returns whether a `cfg` setting is on, if it is the same in every build of the product on this platform.
    fn fixed_setting(&self, name: &str, value: Option<&str>) -> Option<bool> {
        if is_outside_product(name) {
            return Some(false);
        }
        let line = value.map_or_else(|| name.to_owned(), |value| format!("{name}=\"{value}\""));
        (name.starts_with("target_") || matches!(name, "unix" | "windows")).then(|| self.platform.contains(&line))
    }
}

impl BuiltPackage {
    fn new(package: &Package, artifacts: &[Artifact]) -> Self {
        let own = Vec::from_iter(artifacts.iter().filter(|artifact| artifact.package_id == package.id));
        let features = own.iter().flat_map(|artifact| &artifact.features).map(ToString::to_string).collect();
        Self { name: package.name.to_string(), features: (!own.is_empty()).then_some(features) }
    }
}

fn target_root(env: &WorkerEnv, target: &Target, package: &str) -> Option<TargetRoot> {
    let roles = [
        (target.is_test(), TargetRole::Test),
        (target.is_bench(), TargetRole::Benchmark),
        (target.is_example(), TargetRole::Example),
        (target.is_custom_build(), TargetRole::BuildScript),
    ];
    Some(TargetRoot {
        file: env.relative(target.src_path.as_std_path())?,
        package: package.to_owned(),
        role: roles.into_iter().find_map(|(applies, role)| applies.then_some(role)).unwrap_or(TargetRole::Product),
        conditions: target.required_features.iter().map(|feature| format!("cfg(feature = \"{feature}\")")).collect(),
    })
}

fn is_outside_product(setting: &str) -> bool {
    is_test_setting(setting) || TOOL_SETTINGS.contains(&setting)
}

/// Returns the conditions that do not hold, or else those that may not.
fn unmet(conditions: &[String], known: &impl Fn(&str, Option<&str>) -> Option<bool>) -> Vec<String> {
    let with_answer = |answer: Option<bool>| {
        let has_answer = |it: &&String| CfgPredicate::parse(std::slice::from_ref(it)).holds(known) == answer;
        Vec::from_iter(conditions.iter().filter(has_answer).cloned())
    };
    Some(with_answer(Some(false))).filter(|failing| !failing.is_empty()).unwrap_or_else(|| with_answer(None))
}

/// Returns conditions as a message shows them.
fn shown(conditions: &[String]) -> String {
    let on_one_line = |condition: &String| format!("`{}`", Vec::from_iter(condition.split_whitespace()).join(" "));
    Vec::from_iter(conditions.iter().map(on_one_line)).join(" and ")
}
