//! Which interpreter runs the tests, and whose copy of the code they import.

use std::os::unix::fs::PermissionsExt;

use super::{ARITHMETIC, scales};
use crate::support::{Repo, tools};

/// Creates a virtual environment with no packages.
fn make_environment(repo: &Repo, folder: &str) {
    repo.shell(&format!("'{}' -m venv --without-pip {folder}", tools("venv/bin/python").display()));
}

#[test]
fn the_interpreter_is_the_projects_then_the_active_one_then_uvs_then_poetrys() {
    let repo = scales(&[("poetry.lock", "")]);
    let folders = [".venv", "../active", "../uv", "../poetry"];
    folders.iter().for_each(|folder| make_environment(&repo, folder));
    repo.write("../bin/poetry", format!("#!/bin/sh\necho '{}'\n", repo.outside("poetry").display()));
    std::fs::set_permissions(repo.outside("bin/poetry"), PermissionsExt::from_mode(0o755)).unwrap();
    for folder in folders {
        let mut doctor = repo.command(&["doctor"]);
        doctor.env_remove("CONDA_PREFIX");
        doctor.env("VIRTUAL_ENV", repo.outside("active")).env("UV_PROJECT_ENVIRONMENT", repo.outside("uv"));
        doctor.env("PATH", format!("{}:{}", repo.outside("bin").display(), std::env::var("PATH").unwrap()));
        let remedy = format!("{}/bin/python -m pip install pytest", folder.trim_start_matches("../"));
        repo.run(doctor).assert_says(&remedy);
        std::fs::remove_dir_all(repo.root.join(folder)).unwrap();
    }
}

#[test]
fn an_editable_install_does_not_lead_back_to_the_original() {
    let repo = scales(&[]);
    make_environment(&repo, ".venv");
    let packages = format!("'{}'/lib/*/site-packages", tools("venv").display());
    repo.shell(&format!("printf '%s\\n' \"$PWD/src\" {packages} >\"$(echo .venv/lib/*/site-packages)/scales.pth\""));
    repo.assert_engines_agree(&[ARITHMETIC]);
}

#[test]
fn no_trial_runs_the_bytecode_of_an_earlier_one_that_was_imported_through_a_link() {
    // Every version of the source gets the same time, as if all were written within one second.
    let conftest = "import os, sys\nos.utime('src/scales.py', (9, 9))\nsys.path.insert(0, os.path.abspath('alias'))\n";
    let repo = scales(&[("conftest.py", conftest)]);
    repo.shell("ln -s src alias");
    repo.judge_plain(&[ARITHMETIC]);
}

#[cfg(target_os = "linux")]
#[test]
fn tests_that_import_the_original_stop_the_project_unless_an_overlay_covers_that() {
    let repo = scales(&[]);
    let usual = repo.judge(&[ARITHMETIC]);
    repo.write("conftest.py", format!("import sys\nsys.path.insert(0, {:?})\n", repo.root.join("src")));
    let run = |level, engine| {
        let mut command = repo.command(&["run", ARITHMETIC, "--no-cache", engine]);
        command.env("POLYMUT_SANDBOX", level);
        repo.run(command)
    };
    run("guarded", "--engine=fast").assert_exit(3).assert_says("not its copy in the sandbox");
    run("guarded", "--engine=plain").assert_exit(3);
    run("overlay", "--engine=fast").assert_exit(0).assert_agrees_with(&usual);
}
