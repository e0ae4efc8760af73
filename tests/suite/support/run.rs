//! What one command printed and reported.
//!
//! A fixture states its known answers in comments: `is: WORD, WORD` after code speaks of the mutants that start
//! on that line. `detected`, `undetected`, `unviable`, `timeout` and each diagnosis hold if one mutant is so, and with
//! `all-` in front if every viable one is. `plain` holds if that engine judged one, and `none` if none is judged.

use std::process::Output;

use serde_json::Value;

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// `.polymut/report.json`, or null.
    pub report: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mutant {
    pub id: String,
    pub file: String,
    pub line: usize,
    pub operator: String,
    pub replacement: String,
    pub status: String,
    pub engine: String,
    /// Empty unless it is undetected.
    pub diagnosis: String,
    pub advice: String,
    pub reason: String,
    pub reused: bool,
    /// Empty unless it was compared with a baseline or the merge base.
    pub change: String,
}

impl Mutant {
    /// `detected`, `undetected`, `unviable`, or else the status.
    pub fn fate(&self) -> &str {
        match self.status.as_str() {
            "Killed" | "Timeout" => "detected",
            "Survived" | "NoCoverage" => "undetected",
            "CompileError" => "unviable",
            other => other,
        }
    }

    fn is(&self, word: &str) -> bool {
        [self.fate(), &self.diagnosis, &self.status.to_lowercase(), &self.engine].contains(&word)
    }
}

impl Run {
    pub fn new(output: Output, report: Option<Vec<u8>>) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
            report: report.and_then(|report| serde_json::from_slice(&report).ok()).unwrap_or_default(),
        }
    }

    #[track_caller]
    pub fn assert_exit(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn assert_says(&self, text: &str) -> &Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no `{text}` in:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Vec<Value> {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stdout, self.stderr))
    }

    pub fn mutants(&self) -> Vec<Mutant> {
        let mut mutants = Vec::new();
        for (file, entry) in self.report["files"].as_object().unwrap() {
            for mutant in entry["mutants"].as_array().unwrap() {
                let text = |key: &str| mutant[key].as_str().unwrap_or_default().to_owned();
                mutants.push(Mutant {
                    id: text("id"),
                    file: file.clone(),
                    line: mutant["location"]["start"]["line"].as_u64().unwrap() as usize,
                    operator: text("mutatorName"),
                    replacement: text("replacement"),
                    status: text("status"),
                    engine: text("engine"),
                    diagnosis: text("diagnosis"),
                    advice: text("description"),
                    reason: text("statusReason"),
                    reused: mutant["reused"].as_bool().unwrap(),
                    change: text("change"),
                });
            }
        }
        mutants
    }

    /// The statuses of the mutants with this replacement, in source order.
    pub fn statuses_of(&self, replacement: &str) -> Vec<String> {
        let matching = self.mutants().into_iter().filter(|mutant| mutant.replacement == replacement);
        matching.map(|mutant| mutant.status).collect()
    }

    /// The one mutant with this replacement.
    #[track_caller]
    pub fn mutant(&self, replacement: &str) -> Mutant {
        let mut matching = self.mutants();
        matching.retain(|mutant| mutant.replacement == replacement);
        assert_eq!(matching.len(), 1, "mutants that become `{replacement}`: {matching:#?}");
        matching.remove(0)
    }

    /// Whether any reported file states a known answer.
    pub fn has_marks(&self) -> bool {
        let mut files = self.report["files"].as_object().unwrap().values();
        files.any(|file| file["source"].as_str().unwrap().lines().any(|line| mark_on(line).is_some()))
    }

    /// Checks the marks of every reported file, of which there must be some.
    /// Lines that a sample has thinned out are passed over.
    #[track_caller]
    pub fn assert_marks(&self) {
        let mutants = self.mutants();
        let is_plain_run = mutants.iter().all(|mutant| mutant.engine == "plain");
        let (mut faults, mut checked) = (Vec::new(), 0);
        for (file, entry) in self.report["files"].as_object().unwrap() {
            for (index, line) in entry["source"].as_str().unwrap().lines().enumerate() {
                let Some(words) = mark_on(line) else { continue };
                let here: Vec<&Mutant> = mutants
                    .iter()
                    .filter(|m| (&m.file, m.line) == (file, index + 1) && m.status != "Ignored")
                    .collect();
                let is_untraced = here.iter().any(|mutant| mutant.diagnosis == "unknown");
                for word in
                    words.split(',').map(str::trim).filter(|_| here.iter().all(|mutant| mutant.status != "Pending"))
                {
                    let (needs_all, state) = word.strip_prefix("all-").map_or((false, word), |state| (true, state));
                    let is_diagnosis = ["not-reached", "never-infected", "unnoticed"].contains(&state);
                    let state = if is_diagnosis && is_untraced && is_plain_run { "undetected" } else { state };
                    let all_are = here.iter().all(|mutant| mutant.is(state) || mutant.is("unviable"));
                    let holds = if word == "none" {
                        here.is_empty()
                    } else {
                        here.iter().any(|mutant| mutant.is(state)) && (all_are || !needs_all)
                    };
                    checked += 1;
                    if !holds {
                        faults.push(format!("{file}:{} should be {word}: {here:#?}", index + 1));
                    }
                }
            }
        }
        assert!(faults.is_empty(), "{}\n{}", faults.join("\n"), self.stderr);
        assert!(checked > 0, "no judged line has an `is:` mark, so this run proves nothing");
    }

    /// Every mutant that both runs decided has the same fate in both.
    #[track_caller]
    pub fn assert_agrees_with(&self, other: &Run) {
        let theirs = other.mutants();
        let mut compared = 0;
        for ours in self.mutants().iter().filter(|mutant| mutant.status != "Pending") {
            for theirs in theirs.iter().filter(|theirs| theirs.id == ours.id && theirs.status != "Pending") {
                assert_eq!(ours.fate(), theirs.fate(), "{ours:#?} against {theirs:#?}");
                compared += 1;
            }
        }
        assert!(compared > 0, "the runs share no mutant");
    }
}

fn mark_on(line: &str) -> Option<&str> {
    Some(line.split_once("// is: ").or(line.split_once("# is: "))?.1)
}
