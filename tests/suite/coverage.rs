//! Line coverage, measured and imported, and what it shows beside the score.

use serde_json::{Value, json};

use crate::support::samples::{DOOR_CHECK, FEW};
use crate::support::{Repo, Run};

fn lines<'a>(run: &'a Run, file: &str) -> &'a Value {
    &run.report["files"][file]["lines"]
}

fn coverage(run: &Run) -> Option<f64> {
    run.report["polymut"]["projects"][0]["lineCoverage"].as_f64()
}

const RUST: &str = "pub fn zone(stop: u8) -> Option<u8> {
    let first = stop.checked_sub(1)?;
    match first {
        0 => Some(first),
        _ => None,
    }
}
#[cfg(windows)]
pub fn left_out() {}
#[test]
fn the_first_stop() {
    assert_eq!(zone(1), Some(0));
}
";
const PYTHON: &str = r#""""Zones."""
import os


def zone(stop):
    try:
        return int(
            stop
        )
    except TypeError:
        pass
    os.abort()  # pragma: no cover
"#;
const TYPESCRIPT: &str = "export type Stop = number;
export const zone = (stop: Stop) =>
  stop;
export function name(stop: Stop) {
  if (stop)
    return stop
  else
    throw stop
}
";
const JAVA: &str = "package bikes;
class Zone {
  static final Object LOCK = new Object();
  static int of(int stop) {
    return switch (stop) {
      case 1 -> stop;
      default -> Math.abs(stop);
    };
  }
}
";

#[test]
fn each_fast_engine_measures_every_executable_line_also_in_files_with_no_mutant() {
    let repo = Repo::example();
    let files = [
        ("fares/src/zone.rs", RUST, json!({ "covered": [1, 2, 3, 4, 7], "missed": [5] })),
        ("fleet/src/fleet/zone.py", PYTHON, json!({ "covered": [2, 5, 6, 7], "missed": [10, 11] })),
        ("booking/src/zone.ts", TYPESCRIPT, json!({ "covered": [2, 5, 6], "missed": [3, 8] })),
        ("members/src/main/java/bikes/Zone.java", JAVA, json!({ "covered": [3, 5, 6], "missed": [7] })),
    ];
    files.iter().for_each(|(file, text, _)| repo.write(file, text));
    repo.write("fares/src/lib.rs", repo.read("fares/src/lib.rs") + "pub mod zone;\n");
    repo.write("fleet/tests/test_zone.py", "from fleet.zone import zone\n\ndef test_it():\n    zone('1')\n");
    repo.write("fleet/src/fleet/unused.py", "import os\n");
    repo.write(
        "booking/src/zone.test.ts",
        "import { it } from 'vitest'; import { name } from './zone'; it('', () => name(1));",
    );
    let java_test = "package bikes; class ZoneTest { @org.junit.jupiter.api.Test void one() { Zone.of(1); } }";
    repo.write("members/src/test/java/bikes/ZoneTest.java", java_test);

    let run = repo.judge(&["--operator=boundary"]);
    for (file, _, expected) in &files {
        assert_eq!(lines(&run, file), expected, "{file}\n{}", run.stderr);
    }
    assert_eq!(lines(&run, "fleet/src/fleet/unused.py"), &json!({ "covered": [], "missed": [1] }));
    let complexities = files.each_ref().map(|(file, ..)| {
        run.report["files"][file]["functions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["complexity"].as_u64().unwrap())
            .max()
    });
    assert_eq!(complexities, [Some(2); 4]);

    let again = repo.judge(&["--operator=boundary"]);
    assert!(!again.started_a_runner() && files.iter().all(|(file, _, expected)| lines(&again, file) == expected));
}

#[test]
fn each_function_gets_its_figures_and_its_pattern() {
    let repo = Repo::till();
    let run = repo.judge(&[]);
    let functions = run.report["files"]["till.py"]["functions"].as_array().unwrap();
    let figures = |it: &Value| {
        json!([it["name"], it["lineCoverage"], it["complexity"], it["crap"].as_f64().map(f64::round), it["pattern"]])
    };
    assert_eq!(
        Vec::from_iter(functions.iter().map(figures)),
        [
            json!(["price", 100.0, 2, 2.0, "covered-but-unchecked"]),
            json!(["notify", 100.0, 1, 1.0, "pseudo-tested"]),
            json!(["parse", 60.0, 3, 4.0, "error-paths"]),
            json!(["refund", 0.0, 3, 12.0, "untested"]),
        ]
    );
    assert_eq!(coverage(&run), Some(100.0 * 12.0 / 17.0));
    run.assert_says("70.5% of lines covered, ")
        .assert_says("Where to look first\n  till.py:8  in notify  pseudo-tested: ");
    run.assert_says("Provoke each error");
}

#[test]
fn the_limit_of_crap_gates_the_functions_in_scope() {
    let repo = Repo::till();
    repo.polymut(&["run", FEW, "--max-crap=11"]).assert_exit(1).assert_says("12.0  till.py:20  in refund");
    repo.judge(&[FEW, "--max-crap=12"]);
    assert_eq!(coverage(&repo.judge(&["till.py:12-17", "--max-crap=11"])), Some(60.0));
    repo.write("polymut.toml", "max-crap = 11");
    repo.polymut(&["run", FEW]).assert_exit(1);
    repo.polymut(&["run", FEW, "--engine=plain"]).assert_exit(4).assert_says("needs the coverage of 2 functions");
}

const LCOV: &str = "SF:C:\\ci\\shop\\door.py\nDA:1,1\nDA:2,0\nDA:5,1\nDA:6,3\nend_of_record\n";

#[test]
fn imported_figures_are_merged_and_used() {
    let repo = Repo::door_judged_by(DOOR_CHECK);
    assert_eq!(coverage(repo.judge(&[FEW]).assert_says("--coverage FILE imports it")), None);
    repo.write("unit.info", format!("{LCOV}SF:gone.py\nDA:1,1\nend_of_record\n"));
    let run = repo.judge(&[FEW, "--coverage=unit.info"]);
    assert_eq!(coverage(run.assert_says("no file here fits gone.py")), Some(75.0));
    repo.write("more", r#"<coverage><class filename="door.py"><line number="2" hits="1"/></class></coverage>"#);
    assert_eq!(coverage(&repo.judge(&[FEW, "--coverage=unit.info", "--coverage=more"])), Some(100.0));
}

#[test]
fn imported_lines_of_tests_do_not_count() {
    let repo =
        Repo::with_files(&[("lib.rs", RUST), ("lcov", "SF:lib.rs\nDA:4,1\nDA:5,0\nDA:11,1\nDA:12,1\nend_of_record")]);
    repo.configure_command("grep -q 'Some(first)' lib.rs");
    assert_eq!(coverage(&repo.judge(&["--operator=body", "--coverage=lcov"])), Some(50.0));
}

#[test]
fn a_coverage_file_that_cannot_be_used_stops_the_run_and_says_why() {
    let repo = Repo::door_judged_by(DOOR_CHECK);
    for (text, cause) in [
        (LCOV[..40].to_owned(), "it is cut short"),
        (LCOV.replace("door", "gate"), "it matches no source"),
        (LCOV.replace("DA:6", "DA:7"), "it is out of date: it has coverage for line 7 of door.py"),
        (LCOV.replace("DA:5", "DA:4"), "line 4 of door.py, which holds no code"),
    ] {
        repo.write("lcov.info", text);
        assert!(!repo.polymut(&["run", "--coverage=lcov.info"]).assert_exit(2).assert_says(cause).started_a_runner());
    }
}

#[test]
fn the_limit_of_crap_rests_only_on_figures_that_fit_the_present_code() {
    let repo = Repo::door_judged_by(DOOR_CHECK);
    let gated = || repo.polymut(&["run", "--operator=boundary", "--coverage=../lcov.info", "--max-crap=1.5"]);
    repo.write("test_door.py", "");
    repo.branch_off();
    repo.write("../lcov.info", LCOV.replace("DA:2,0", "DA:2,1"));
    // A checkout gives the sources a later time than the coverage of the same commit.
    repo.shell("touch -d '1 hour' door.py");
    gated().assert_exit(0);

    repo.shell("rm test_door.py && touch -d '1 hour' .");
    gated().assert_exit(4).assert_says("test_door.py has changed after it was measured");
    repo.edit("door.py", "def is_late", "def is_too_late");
    repo.shell("touch -d '1 hour' door.py");
    gated().assert_exit(4).assert_says("since door.py has changed after it was measured");

    // A download gives old coverage a later time than the sources.
    repo.write("door.py", repo.read("door.py") + "\n\ndef is_noon(hour):\n    return hour == 12\n");
    repo.shell("touch -d '2 hours' ../lcov.info");
    gated().assert_exit(4).assert_says("it does not list the statement at door.py:10");
}
