//! Options that polymut gives to the JVMs that it starts.

use crate::adapter::WorkerEnv;

/// Returns options for a JVM that lives too briefly to gain from the optimising compiler or a concurrent collector.
pub fn quick_start(env: &WorkerEnv, user_options: &str) -> Vec<&'static str> {
    ["-XX:TieredStopAtLevel=1"].into_iter().chain(serial_collector(env, user_options)).collect()
}

/// Returns the option for the collector that starts fastest and uses no other core.
/// A JVM refuses two collectors, so none is chosen if the user's options or variables may choose one.
pub fn serial_collector(env: &WorkerEnv, user_options: &str) -> Option<&'static str> {
    (!is_mentioned("GC", env, user_options)).then_some("-XX:+UseSerialGC")
}

/// Returns the stack size for a build tool without the optimising compiler, unless the user has chosen one. Its frames
/// are larger, so `javac` could otherwise overflow on a long expression that the user's own build compiles.
pub fn build_stack(env: &WorkerEnv, user_options: &str) -> Option<&'static str> {
    ["-Xss", "ThreadStackSize"].iter().all(|word| !is_mentioned(word, env, user_options)).then_some("-Xss4m")
}

/// Returns whether a word is in the user's options, or in the variables from which every JVM takes more.
fn is_mentioned(word: &str, env: &WorkerEnv, user_options: &str) -> bool {
    let inherited = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"].map(|name| env.variable(name));
    user_options.contains(word) || inherited.iter().flatten().any(|it| it.to_string_lossy().contains(word))
}

/// Returns the option that a JVM needs if it outlives a trial. On Windows it would otherwise hold a file of counters
/// open in the temporary folder, which could then not be emptied.
pub fn no_open_temporary_file() -> Option<&'static str> {
    cfg!(windows).then_some("-XX:-UsePerfData")
}

/// Returns the option for thread stacks that hold many times as many frames as with the user's options.
pub fn large_stack(user_options: &[String]) -> String {
    let megabytes = |size: &str| {
        let (number, unit) = size.split_at(size.find(char::is_alphabetic).unwrap_or(size.len()));
        let shift = 10 * ["", "k", "m", "g"].iter().position(|it| it.eq_ignore_ascii_case(unit))?;
        Some((number.parse::<u64>().ok()? << shift) >> 20)
    };
    let own = user_options.iter().rev().find_map(|option| megabytes(option.strip_prefix("-Xss")?));
    // A JVM refuses more than a gigabyte.
    format!("-Xss{}m", (own.unwrap_or_default() * 8).clamp(16, 1024))
}

/// Returns the option that points a JVM at the sandbox's private home folder, since a JVM ignores `HOME`.
pub fn private_home(env: &WorkerEnv) -> Option<String> {
    env.sandbox.private_home().map(|home| format!("-Duser.home={}", home.display()))
}
