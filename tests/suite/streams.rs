//! A closed or full stdout or stderr makes no command panic, and costs no run its report.

use std::fs::File;
use std::process::Stdio;

use crate::support::Repo;
use crate::support::samples::{DOOR_CHECK, FEW};

fn closed_pipe() -> Stdio {
    std::io::pipe().unwrap().1.into()
}

fn full_device() -> Stdio {
    File::options().write(true).open("/dev/full").unwrap().into()
}

#[test]
fn every_command_keeps_its_exit_code_when_nobody_reads_its_output() {
    for stderr in [closed_pipe, full_device] {
        let repo = Repo::door_judged_by(DOOR_CHECK);
        let id = repo.polymut(&["list", FEW, "--json"]).json()[0]["id"].as_str().unwrap().to_owned();
        let commands: [(&[&str], i32); 13] = [
            (&["run", FEW, "--shard=1/1", "--report=json", "--report=sarif=../run.sarif"], 0),
            (&["list"], 0),
            (&["show", &id], 0),
            (&["brief"], 0),
            (&["report"], 0),
            (&["merge", ".", "-o", "../merged.json"], 0),
            (&["compare", "."], 0),
            (&["triage", &id, "--as=undecided", "--reason=x"], 0),
            (&["tests"], 3),
            (&["doctor"], 0),
            (&["init"], 2),
            (&["completions", "bash"], 0),
            (&["clean"], 0),
        ];
        for (arguments, code) in commands {
            let status = repo.command(arguments).stdout(closed_pipe()).stderr(stderr()).status().unwrap();
            assert_eq!(status.code(), Some(code), "{arguments:?}");
        }
        assert!(repo.read("../run.sarif").contains("survived"));
    }
}

#[test]
fn a_full_stdout_is_an_error_after_the_reports_are_written() {
    let repo = Repo::door_judged_by(DOOR_CHECK);
    let fail = |arguments: &[&str]| {
        let mut command = repo.command(arguments);
        command.stdout(full_device());
        repo.run(command).assert_exit(2).assert_says("cannot write to stdout").mutants()
    };
    assert_eq!(fail(&["run", FEW, "--shard=1/1"]).len(), 4);
    fail(&["run", FEW, "--shard=1/1", "--report=json", "--report=sarif=../run.sarif"]);
    fail(&["merge", ".", "-o", "../merged.json", "--report=sarif=../merged.sarif"]);
    assert_eq!(repo.read("../run.sarif"), repo.read("../merged.sarif"));
}
