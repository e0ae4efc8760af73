//! The sources and checks that the tests of Jest, mocha and `node --test` share.

use crate::support::Repo;
use crate::support::samples::ARITHMETIC;

pub const CONDITION: &str = "--operator=condition";
pub const ARITHMETIC_AND_BOUNDARIES: &[&str] = &[ARITHMETIC, "--operator=boundary"];
/// Its tests check `toll(3)`, and only the sign of `rebate(9)`.
pub const TOLLS: &str = "export const toll = (axles: number): number => axles * 4 // is: all-detected
export const rebate = (euros: number): number => euros - 1 // is: all-undetected
";
/// Forcing either condition loses the narrowing of a type. No test calls the second function.
pub const SIGNS: &str = "export const width = (text?: string) => (text !== undefined ? text.length : 0) // is: unviable
export const height = (rows?: string[]) => (rows !== undefined ? rows.length : 0) // is: unviable
";
pub const SIGNS_IMPORT: &str = "import { width } from './signs'\ndeclare const test: any, it: any, expect: any\n";
pub const STRICT: &str =
    r#"{ "compilerOptions": { "strict": true, "types": [], "lib": ["es2020"], "noEmitOnError": true } }"#;

/// Checks that a project with failing tests is refused, and is judged fast with the `args` that the message gives.
pub fn follow_advice(repo: &Repo) {
    let refusal = repo.polymut(&["run", "--jobs=1", ARITHMETIC]);
    let printed = format!("{}{}", refusal.assert_exit(3).stdout, refusal.stderr);
    let arguments = printed.lines().find(|line| line.trim().starts_with("args = ")).expect(&printed);
    repo.write("polymut.toml", format!("[[project]]\npath = \".\"\n{arguments}\n"));
    repo.judge_fast(&[ARITHMETIC]);
}
