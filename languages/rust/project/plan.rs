//! Plans the builds that hold one workspace's code: its own tests, those of the workspaces that depend on it, and the
//! native extensions that the tests of other languages load.

use std::sync::{Arc, LazyLock, OnceLock};

use regex::Regex;

use super::cargo::{self, MANIFEST};
use super::discovery::{CargoRepository, WorkspaceFiles};
use super::job::{CargoJob, ExtensionCrate, ExtensionMember, JobKind, LeftOutReason, OptionalMembers};
use super::nextest::NextestUse;
use super::scripts::CargoScripts;
use crate::adapter::{FileListing, HostSuite, NativeExtension, WorkerEnv, has_own_test_command};
use crate::model::{is_inside, name_of, parent, pattern};

/// Matches what may be a test: an attribute, or a macro or a module with that word in its name.
static TEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"#\[[^\]]*(test|bench|quickcheck)|test\w*!|\bmod test"));
/// Matches what may be a doctest.
static DOCTEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"```|~~~|(?m)^\s*//[/!] {5}|doc\s*=\s*include_str"));
/// The extensions of the files that hold what a test expects a program to print.
const EXPECTED_OUTPUT: &[&str] = &["snap", "stderr", "stdout", "trycmd"];

/// All that is built and run for one project.
pub struct WorkspacePlan {
    /// The project's own tests come first.
    pub jobs: Vec<Arc<CargoJob>>,
    pub hosts: Vec<Arc<HostPlan>>,
    /// The main files of the project's libraries and programs, relative to the root.
    pub crate_roots: Vec<String>,
    /// The Rust files and the expected output of all workspaces whose tests run, relative to the root.
    pub tested_files: Vec<String>,
}

/// A suite of another language, with the jobs that build what it loads.
pub struct HostPlan {
    pub suite: Arc<HostSuite>,
    pub jobs: Vec<Arc<CargoJob>>,
    /// `None` if the project has no other tests.
    pub left_out: Option<LeftOutReason>,
}

impl HostPlan {
    /// Returns whether the suite runs.
    pub fn is_active(&self) -> bool {
        self.jobs[0].is_active()
    }
}

impl WorkspacePlan {
    /// Plans the workspace in this folder.
    pub fn new(repository: &CargoRepository, workspace: &str, hosts: &[Arc<HostSuite>]) -> Self {
        let planner = WorkspacePlanner { repository, listing: repository.manifests.listing, workspace };
        let dependents = planner.dependents();
        let loaded =
            |host: &Arc<HostSuite>| Vec::from_iter(host.extensions.iter().filter_map(|it| planner.extension(host, it)));
        let loaded = Vec::from_iter(hosts.iter().map(|host| (host, loaded(host))).filter(|(_, own)| !own.is_empty()));
        let is_only_suite =
            loaded.len() == 1 && dependents.is_empty() && !planner.members(workspace).any(|it| planner.has_tests(it));
        let host = |(suite, extensions): (&Arc<HostSuite>, Vec<ExtensionCrate>)| {
            let left_out = (!is_only_suite).then(LeftOutReason::default);
            let job = |extension: ExtensionCrate| {
                let workspace = repository.manifests.workspace_of(parent(&extension.declared.manifest));
                let (kind, left_out) = (JobKind::Extension(extension), left_out.clone());
                Arc::new(CargoJob { workspace, kind, left_out, nextest: NextestUse::default(), uses_one_thread: false })
            };
            Arc::new(HostPlan { suite: suite.clone(), jobs: extensions.into_iter().map(job).collect(), left_out })
        };
        let hosts = Vec::from_iter(loaded.into_iter().map(host));
        let extensions = Vec::from_iter(hosts.iter().flat_map(|host| &host.jobs).cloned());

        let mut jobs = vec![planner.tests_job(workspace, planner.own_tests(&extensions))];
        jobs.extend(dependents.iter().map(|other| planner.tests_job(other, JobKind::DependentTests(OnceLock::new()))));
        let mut tested_files = Vec::new();
        for job in &jobs {
            let outputs =
                planner.listing.with_extension(EXPECTED_OUTPUT).filter(|file| is_inside(file, &job.workspace));
            tested_files.extend(planner.files_of(&job.workspace).map(String::as_str).chain(outputs).map(str::to_owned));
        }
        jobs.extend(extensions);
        Self { jobs, hosts, crate_roots: repository.workspaces[workspace].crate_roots.clone(), tested_files }
    }

    /// Returns the job of the project's own tests.
    pub fn own(&self) -> &Arc<CargoJob> {
        &self.jobs[0]
    }

    /// Returns the jobs that have something to build.
    pub fn active_jobs(&self) -> impl Iterator<Item = &Arc<CargoJob>> {
        self.jobs.iter().filter(|job| job.is_active())
    }

    /// Leaves out the suites of other projects that are known not to run here.
    pub fn leave_out_unusable(&self, env: &WorkerEnv) {
        let with_command = "they have a `command`. To count them, give this project a `command` that runs both";
        for job in self.jobs.iter().filter(|job| job.left_out.is_some() && job.is_active()) {
            let is_for_other_platform = || {
                let platform = |folder| cargo::build_setting(env, folder, "target");
                platform(job.working_directory(env)) != platform(cargo::working_directory(env))
            };
            match &job.kind {
                JobKind::Extension(ExtensionCrate { host, .. }) => match host.check(&env.root) {
                    _ if has_own_test_command(&host.project.settings) => job.leave_out(with_command.to_owned()),
                    Err(error) => job.leave_out(error.problem),
                    Ok(_) => {}
                },
                _ if job.settings(env).is_some_and(has_own_test_command) => job.leave_out(with_command.to_owned()),
                _ if is_for_other_platform() => job.leave_out("they are built for another platform".to_owned()),
                _ => {}
            }
        }
    }
}

/// Answers the questions that the plan of one workspace depends on.
struct WorkspacePlanner<'a> {
    repository: &'a CargoRepository<'a>,
    listing: &'a FileListing,
    workspace: &'a str,
}

impl WorkspacePlanner<'_> {
    fn members(&self, workspace: &str) -> impl Iterator<Item = &str> {
        self.repository.members.get(workspace).into_iter().flatten().map(String::as_str)
    }

    fn files_of(&self, workspace: &str) -> impl Iterator<Item = &String> {
        self.repository.workspaces.get(workspace).into_iter().flat_map(WorkspaceFiles::all)
    }

    fn is_product(&self, package: &str) -> bool {
        self.repository.roles.role_of(package).is_none()
    }

    fn is_own(&self, package: &str) -> bool {
        self.members(self.workspace).any(|member| member == package)
    }

    /// Returns whether `cargo test` may find a test in a package.
    fn has_tests(&self, package: &str) -> bool {
        let manifests = &self.repository.manifests;
        let runs_doctests = manifests.has_rust_library(package);
        let has_test = |text: String| TEST.is_match(&text) || runs_doctests && DOCTEST.is_match(&text);
        let workspace = manifests.workspace_of(package);
        let mut files =
            self.files_of(&workspace).filter(|file| manifests.packages_around(file).next() == Some(package));
        manifests.setting(package, &["test"]).is_some()
            || files.any(|file| self.listing.read(file).is_some_and(has_test))
    }

    /// Returns the other workspaces whose tests can run this one's code.
    fn dependents(&self) -> Vec<&str> {
        let others = self.repository.dependents.get(self.workspace).into_iter().flatten().map(String::as_str);
        others.filter(|other| self.members(other).any(|package| self.has_tests(package))).collect()
    }

    /// Describes a host's extension, if it is a library that holds code of this workspace.
    fn extension(&self, host: &Arc<HostSuite>, declared: &NativeExtension) -> Option<ExtensionCrate> {
        let (manifests, package) = (&self.repository.manifests, parent(&declared.manifest));
        let holds_it = name_of(&declared.manifest) == MANIFEST
            && self.is_product(package)
            && manifests.with_dependencies([package.to_owned()]).iter().any(|it| self.is_own(it));
        let library_name = manifests.library_name(package).filter(|_| holds_it)?;
        let keys = |table| manifests.setting(package, &[table]).and_then(toml::Value::as_table).into_iter().flatten();
        let owners = keys("dependencies").map(|(name, _)| name.as_str()).chain(manifests.package_name(package));
        let features = keys("features").map(|(name, _)| name.clone()).chain(owners.map(|name| format!("{name}/")));
        Some(ExtensionCrate {
            declared: declared.clone(),
            host: host.clone(),
            library_name,
            feature_names: features.collect(),
        })
    }

    fn own_tests(&self, extensions: &[Arc<CargoJob>]) -> JobKind {
        let member = |package: &str| {
            let builds_it = |job: &&Arc<CargoJob>| matches!(&job.kind, JobKind::Extension(it) if parent(&it.declared.manifest) == package);
            let jobs = Vec::from_iter(extensions.iter().filter(builds_it).cloned());
            let name = self.repository.manifests.package_name(package).filter(|_| !jobs.is_empty())?.to_owned();
            Some(ExtensionMember { name, jobs, has_tests: self.has_tests(package), cannot_link: false.into() })
        };
        let extensions = Vec::from_iter(self.members(self.workspace).filter_map(member));
        let has_other_packages = extensions.is_empty() || extensions.len() < self.members(self.workspace).count();
        JobKind::OwnTests { extensions, has_other_packages, optional: self.optional_members() }
    }

    fn optional_members(&self) -> OptionalMembers {
        let (manifests, scripts) = (&self.repository.manifests, CargoScripts::read(self.listing, self.workspace));
        let defaults = manifests.default_members(self.workspace);
        let name_if_optional = |member: &String| {
            let name = manifests.package_name(member)?;
            (!defaults.contains(member) || scripts.excludes(name)).then(|| name.to_owned())
        };
        let names = manifests.members_named(self.workspace, "members").iter().filter_map(name_if_optional).collect();
        OptionalMembers { names, unbuildable: OnceLock::new() }
    }

    fn tests_job(&self, workspace: &str, kind: JobKind) -> Arc<CargoJob> {
        let left_out = (workspace != self.workspace).then(LeftOutReason::default);
        let scripts = CargoScripts::read(self.listing, workspace);
        let (nextest, uses_one_thread) =
            (NextestUse::read(self.listing, workspace, &scripts), scripts.uses_one_thread());
        Arc::new(CargoJob { workspace: workspace.to_owned(), kind, left_out, nextest, uses_one_thread })
    }
}
