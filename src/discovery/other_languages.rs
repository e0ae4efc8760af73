//! The programming languages that polymut knows by their extensions, and cannot mutate.

const LANGUAGES: &[(&str, &[&str])] = &[
    ("Astro", &["astro"]),
    ("C", &["c"]),
    ("C#", &["cs"]),
    ("C++", &["cc", "cpp", "cxx", "hh", "hpp", "hxx"]),
    ("C or C++", &["h"]),
    ("Clojure", &["clj", "cljc", "cljs"]),
    ("CoffeeScript", &["coffee"]),
    ("CUDA", &["cu", "cuh"]),
    ("Cython", &["pyx"]),
    ("Dart", &["dart"]),
    ("Elixir", &["ex"]),
    ("Elm", &["elm"]),
    ("Erlang", &["erl"]),
    ("F#", &["fs"]),
    ("Fortran", &["f90", "f95", "f03"]),
    ("Go", &["go"]),
    ("Groovy", &["groovy"]),
    ("Haskell", &["hs"]),
    ("Julia", &["jl"]),
    ("Kotlin", &["kt"]),
    ("Lua", &["lua"]),
    ("Nim", &["nim"]),
    ("Objective-C or MATLAB", &["m", "mm"]),
    ("OCaml", &["ml"]),
    ("Perl", &["pl", "pm"]),
    ("PHP", &["php"]),
    ("R", &["r", "R"]),
    ("ReScript", &["res"]),
    ("Ruby", &["rb"]),
    ("Scala", &["scala"]),
    ("Solidity", &["sol"]),
    ("Swift", &["swift"]),
    ("Visual Basic", &["vb"]),
    ("Zig", &["zig"]),
];

/// Returns the name of the language that has this file's extension.
pub(super) fn other_language_of(file: &str) -> Option<&'static str> {
    let (_, extension) = file.rsplit_once('.')?;
    LANGUAGES.iter().find(|(_, extensions)| extensions.contains(&extension)).map(|(name, _)| *name)
}
