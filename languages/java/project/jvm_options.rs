//! Options that polymut gives to the JVMs that it starts.

use crate::adapter::WorkerEnv;

/// Returns options for a JVM that lives too briefly to gain from the optimising compiler or a concurrent collector.
/// A JVM refuses two collectors, so none is chosen if the user's options or variables may choose one.
pub fn quick_start(env: &WorkerEnv, user_options: &str) -> Vec<&'static str> {
    let inherited = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"].map(|name| env.variable(name));
    let has_collector =
        user_options.contains("GC") || inherited.iter().flatten().any(|it| it.to_string_lossy().contains("GC"));
    ["-XX:TieredStopAtLevel=1"].into_iter().chain((!has_collector).then_some("-XX:+UseSerialGC")).collect()
}

/// Returns the option that points a JVM at the sandbox's private home folder, since a JVM ignores `HOME`.
pub fn private_home(env: &WorkerEnv) -> Option<String> {
    env.sandbox.private_home().map(|home| format!("-Duser.home={}", home.display()))
}
