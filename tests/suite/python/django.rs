//! Django's test command and pytest-django, and the test databases of both.

use std::process::Stdio;

use super::{ARITHMETIC, in_environment};
use crate::support::{Repo, wait_until};

const PYTEST_SETTINGS: &str = "[pytest]\nDJANGO_SETTINGS_MODULE = clinic.checking\npython_files = tests.py\n";

/// Returns the fixture with these settings for its database. Each run of its migration adds a line to `migrated`.
fn clinic(environment: &str, database: &str) -> Repo {
    let repo = in_environment(Repo::fixture("python/clinic"), environment, &format!("CLINIC_DATABASE = '{database}'"));
    let migration = "visits/migrations/0001_initial.py";
    let logged =
        format!("schema_editor):\n    with open({:?}, 'a') as log: print(1, file=log)", repo.shared("migrated"));
    repo.write(migration, repo.read(migration).replace("schema_editor):", &logged));
    repo
}

fn under_pytest(repo: Repo) -> Repo {
    repo.write("Makefile", "test:\n\tpytest\n");
    repo.write("pytest.ini", PYTEST_SETTINGS);
    repo
}

/// Checks that mutants in methods are judged in forks that need no migration: two traced sessions and one server do.
#[track_caller]
fn assert_migrates_once_for_all_trials(repo: &Repo) {
    let run = repo.polymut(&["run", ARITHMETIC, "--jobs=1", "visits/models.py:11-16"]);
    let verdicts = run.assert_exit(0).mutants().into_iter().map(|it| format!("{} {}", it.status, it.engine));
    assert_eq!(Vec::from_iter(verdicts), ["Killed fast"; 2]);
    // The project's own runner has a teardown, so it starts each unfiltered run itself.
    let log = repo.read(".polymut/debug.log");
    let migrations = std::fs::read_to_string(repo.shared("migrated")).unwrap().lines().count();
    assert_eq!(migrations, 3 + log.matches("ran django unfiltered").count(), "{log}");
}

#[test]
fn the_declared_settings_and_the_projects_runner_are_used_and_migrations_are_left_out() {
    let repo = clinic("django", "{}");
    let run = repo.judge_fast(&[ARITHMETIC]);
    assert!(run.report["polymut"]["unjudged"].to_string().contains("it is a database migration"));
}

#[test]
#[ignore = "slow"]
fn both_engines_agree_on_each_version_of_django() {
    for environment in ["django-4", "django-6"] {
        clinic(environment, "{}").assert_engines_agree(&[ARITHMETIC]);
    }
}

#[test]
#[ignore = "slow"]
fn forks_share_one_creation_of_an_sqlite_database() {
    let in_file = r#"{"TEST": {"NAME": "checking.sqlite3"}}"#;
    for database in ["{}", in_file] {
        assert_migrates_once_for_all_trials(&clinic("django-plugins", database));
        assert_migrates_once_for_all_trials(&under_pytest(clinic("django-plugins", database)));
    }
}

#[test]
#[ignore = "slow"]
fn an_sqlite_file_outside_the_repository_is_not_shared() {
    let other = Repo::named("other");
    let file = other.root.join("checking.sqlite3");
    std::fs::write(&file, "kept").unwrap();
    clinic("django", &format!(r#"{{"TEST": {{"NAME": {file:?}}}}}"#)).judge(&[ARITHMETIC, "--jobs=2"]);
    assert_eq!(std::fs::read_to_string(file).unwrap(), "kept");
}

/// A PostgreSQL server on loopback, with a project's real database and a test database that its user has kept.
struct PostgresServer {
    home: Repo,
    port: u16,
}

impl PostgresServer {
    fn start() -> Self {
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = Self { home: Repo::named("postgres"), port };
        server.home.shell("chmod 755 .. && chmod 777 .");
        server.as_owner("initdb --auth=trust --username=clinic --no-sync data");
        server.as_owner(&format!("pg_ctl start -D data -l log -o '-p {port} -h 127.0.0.1 -k \"\" -F'"));
        server.query("postgres", "CREATE DATABASE clinic");
        server.query("postgres", "CREATE DATABASE test_clinic");
        server
    }

    /// Runs one of the server's programs, which refuse to run as root.
    fn as_owner(&self, line: &str) {
        let user = "$([ $(id -u) = 0 ] && echo setpriv --reuid=nobody --regid=nogroup --clear-groups)";
        self.home.shell(&format!("{user} $(ls -d /usr/lib/postgresql/*/bin | tail -1)/{line}"));
    }

    fn query(&self, database: &str, sql: &str) -> String {
        self.home.shell(&format!("psql -XAt -h 127.0.0.1 -p {} -U clinic {database} -c \"{sql}\"", self.port))
    }

    fn clinic(&self) -> Repo {
        let address = format!(r#""HOST": "127.0.0.1", "PORT": {}, "USER": "clinic""#, self.port);
        clinic(
            "django-plugins",
            &format!(r#"{{"ENGINE": "django.db.backends.postgresql", "NAME": "clinic", {address}}}"#),
        )
    }

    fn has_only_its_own_databases(&self) -> bool {
        let names = "SELECT datname FROM pg_database WHERE NOT datistemplate ORDER BY 1";
        self.query("postgres", names) == "clinic\npostgres\ntest_clinic\n"
    }
}

impl Drop for PostgresServer {
    fn drop(&mut self) {
        self.as_owner("pg_ctl stop -D data -m immediate");
    }
}

#[test]
#[ignore = "slow"]
fn each_worker_has_its_own_database_on_a_server_and_none_is_left() {
    let server = PostgresServer::start();
    for repo in [server.clinic(), under_pytest(server.clinic())] {
        assert_migrates_once_for_all_trials(&repo);
        assert!(server.has_only_its_own_databases());
        let run = repo.judge(&[ARITHMETIC, "--jobs=2", "--verify=2", "--no-cache"]);
        assert!(!run.stderr.contains("one at a time") && server.has_only_its_own_databases(), "{}", run.stderr);
    }
    for database in ["clinic", "test_clinic"] {
        assert_eq!(server.query(database, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"), "0\n");
    }
}

#[test]
#[ignore = "slow"]
fn a_run_that_is_killed_leaves_no_database_on_a_server() {
    let server = PostgresServer::start();
    let (repo, tests) = (server.clinic(), "visits/tests.py");
    let waiting = format!("open({:?}, 'w'); __import__('time').sleep(600)", repo.shared("waiting"));
    repo.write(tests, repo.read(tests).replace("self.doctor.overtime()", &waiting));
    let mut run = repo.command(&["run"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("a test waits", || repo.shared("waiting").exists());
    assert!(!server.has_only_its_own_databases());
    run.kill().unwrap();
    run.wait().unwrap();
    wait_until("the databases are dropped", || server.has_only_its_own_databases());
}
