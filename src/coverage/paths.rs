//! Matches the paths in a coverage file, which may be those of another machine, to the repository's files.

use std::collections::{BTreeSet, HashMap};

use super::CoverageRecord;
use crate::model::{is_inside, join};

/// An index of every code file in the repository, tests included, by file name.
pub struct SourceIndex<'a>(HashMap<&'a str, Vec<CandidateSource<'a>>>);

struct CandidateSource<'a> {
    path: &'a str,
    /// The nearest folder above the file that has a manifest.
    project: &'a str,
}

/// The repository's files that one coverage record may mean.
#[derive(Debug, PartialEq)]
pub struct PathMatch<'a> {
    /// The files that fit the record's path best. If there are several, the path is ambiguous.
    pub fitting: Vec<&'a str>,
    /// The file that the record means: the only one that fits, or the only one that no other record means.
    pub file: Option<&'a str>,
}

impl<'a> SourceIndex<'a> {
    /// Indexes these files. `projects` are the folders that have a manifest.
    pub fn new(files: impl Iterator<Item = &'a str>, projects: &[&'a str]) -> Self {
        let mut by_name: HashMap<&str, Vec<CandidateSource>> = HashMap::new();
        for path in files {
            let around = projects.iter().copied().filter(|project| is_inside(path, project));
            let project = around.max_by_key(|project| components_from_end(project).count()).unwrap_or(".");
            by_name
                .entry(components_from_end(path).next().unwrap_or(path))
                .or_default()
                .push(CandidateSource { path, project });
        }
        Self(by_name)
    }

    /// Returns one match for each record. `coverage_file` is relative to the root, and `None` if it lies outside.
    pub fn matches(&self, records: &[CoverageRecord], coverage_file: Option<&str>) -> Vec<PathMatch<'a>> {
        let of_record = |record: &CoverageRecord| {
            let from = |root: &str| self.best(&join(root, &record.path), &record.path, coverage_file);
            let rooted: BTreeSet<(usize, &str)> = record.roots.iter().flat_map(|root| from(root)).collect();
            // A root that leads to the file counts for more than a name that merely fits.
            let is_led_to = |(shared, _): &(usize, &str)| *shared > components_from_end(&record.path).count();
            let has_lead = rooted.iter().any(is_led_to);
            let fitting = if rooted.is_empty() { from(".") } else { Vec::from_iter(rooted) };
            let fitting = fitting.into_iter().filter(|fit| !has_lead || is_led_to(fit)).map(|(_, path)| path);
            Vec::from_iter(fitting.collect::<BTreeSet<_>>())
        };
        let all: Vec<Vec<&str>> = records.iter().map(of_record).collect();
        let taken: BTreeSet<&str> = all.iter().filter(|fitting| fitting.len() == 1).map(|fitting| fitting[0]).collect();
        let settle = |(fitting, record): (&Vec<&'a str>, &CoverageRecord)| {
            let free =
                Vec::from_iter(fitting.iter().copied().filter(|file| fitting.len() == 1 || !taken.contains(file)));
            let is_unique = || records.iter().filter(|other| other.path == record.path).count() == 1;
            let file = free.first().copied().filter(|_| free.len() == 1 && (fitting.len() == 1 || is_unique()));
            PathMatch { fitting: fitting.clone(), file }
        };
        all.iter().zip(records).map(settle).collect()
    }

    /// Returns the files whose paths end most like `full`, each with the number of components that they share.
    fn best(&self, full: &str, written: &str, coverage_file: Option<&str>) -> Vec<(usize, &'a str)> {
        let installed = written.rsplit_once("site-packages/").map_or(written, |(_, inside)| inside);
        let rank = |candidate: &CandidateSource<'a>| {
            let shared = components_from_end(full)
                .zip(components_from_end(candidate.path))
                .take_while(|(one, other)| one == other)
                .count();
            let length = components_from_end(candidate.path).count();
            let inside = length - components_from_end(candidate.project).count();
            let is_whole = shared >= inside.min(components_from_end(installed).count());
            let is_near = coverage_file.is_some_and(|coverage_file| is_inside(coverage_file, candidate.project));
            let nearness = is_near.then(|| components_from_end(candidate.project).count());
            // A match of the file's whole path, from its project or from the root, beats a partial one.
            is_whole.then_some(((shared, shared == inside || shared == length, nearness), candidate.path))
        };
        let ranked: Vec<_> = components_from_end(full)
            .next()
            .and_then(|name| self.0.get(name))
            .into_iter()
            .flatten()
            .filter_map(rank)
            .collect();
        let best = ranked.iter().map(|(rank, _)| *rank).max();
        ranked.into_iter().filter(|(rank, _)| Some(*rank) == best).map(|(rank, path)| (rank.0, path)).collect()
    }
}

/// Returns a path's components, from the last to the first.
fn components_from_end(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit('/').filter(|part| !matches!(*part, "" | "." | ".."))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILES: [&str; 6] = [
        "api/src/tram/stop.py",
        "api/src/tram/night/stop.py",
        "app/src/index.ts",
        "site/src/index.ts",
        "site/src/old/src/index.ts",
        "depot/src/main/java/tram/Stop.java",
    ];

    fn matches(roots: &[&str], paths: &[&str], coverage_file: Option<&str>) -> Vec<PathMatch<'static>> {
        let roots: Vec<String> = roots.iter().map(|root| (*root).to_owned()).collect();
        let record =
            |path: &&str| CoverageRecord { path: (*path).to_owned(), roots: roots.clone(), lines: Default::default() };
        let sources = SourceIndex::new(FILES.into_iter(), &["api", "app", "site", "depot"]);
        sources.matches(&Vec::from_iter(paths.iter().map(record)), coverage_file)
    }

    #[test]
    fn paths_of_other_machines_and_folders_resolve() {
        let cases: [(&[&str], _, _, _); 8] = [
            (&["/ci/api/src"], "tram/stop.py", None, FILES[0]),
            (&["C:/work/src/tram/night"], "stop.py", None, FILES[1]),
            (&[], "/container/src/tram/stop.py", None, FILES[0]),
            (&[], "/env/site-packages/tram/stop.py", None, FILES[0]),
            (&[], "/ci/site/src/index.ts", Some("app/lcov.info"), FILES[3]),
            (&[], "src/index.ts", Some("site/coverage/lcov.info"), FILES[3]),
            (&[], "../app/src/index.ts", None, FILES[2]),
            (&[], "tram/Stop.java", None, FILES[5]),
        ];
        for (roots, path, coverage_file, file) in cases {
            assert_eq!(matches(roots, &[path], coverage_file), [PathMatch { fitting: vec![file], file: Some(file) }]);
        }
    }

    #[test]
    fn a_root_that_leads_to_a_file_outweighs_one_that_does_not() {
        assert_eq!(matches(&["/ci/other", "/ci/site"], &["src/index.ts"], None)[0].file, Some(FILES[3]));
    }

    #[test]
    fn a_file_belongs_to_the_nearest_project_above_it() {
        let sources = SourceIndex::new(["web/app/src/a.ts"].into_iter(), &["web", "web/app"]);
        let record = CoverageRecord { path: "/ci/src/a.ts".to_owned(), roots: Vec::new(), lines: Default::default() };
        assert_eq!(sources.matches(&[record], None)[0].file, Some("web/app/src/a.ts"));
    }

    #[test]
    fn two_records_of_one_ambiguous_path_settle_nothing() {
        let files = |paths: &[&str]| Vec::from_iter(matches(&[], paths, None).into_iter().map(|it| it.file));
        assert_eq!(files(&["src/index.ts", "src/index.ts", "app/src/index.ts"]), [None, None, Some(FILES[2])]);
        assert_eq!(files(&["tram/Stop.java", "tram/./Stop.java", "tram/Stop.java"]), [Some(FILES[5]); 3]);
    }

    #[test]
    fn a_shared_name_is_no_match() {
        assert_eq!(matches(&[], &["/ci/api/src/bus/stop.py"], None), [PathMatch { fitting: vec![], file: None }]);
    }

    #[test]
    fn an_ambiguous_path_is_settled_only_where_the_other_files_have_records_of_their_own() {
        assert_eq!(
            matches(&[], &["src/index.ts"], None),
            [PathMatch { fitting: vec![FILES[2], FILES[3]], file: None }]
        );
        let nested = ["/ci/api/src/tram", "/ci/api/src/tram/night"];
        let both = vec![FILES[1], FILES[0]];
        assert_eq!(matches(&nested, &["stop.py"], None)[0], PathMatch { fitting: both.clone(), file: None });
        assert_eq!(
            matches(&nested, &["stop.py", "night/stop.py"], None)[0],
            PathMatch { fitting: both, file: Some(FILES[0]) }
        );
    }
}
