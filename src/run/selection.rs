//! Chooses the mutants that a run gives trials to: by the change, the sample and the shard.

use std::collections::HashSet;

use super::evidence::{Evidence, Standing};
use super::gather::{Place, Run};
use super::inventory::Inventory;
use super::shard::Load;
use super::{Shard, Since, grounds};
use crate::model::{Engine, ShardMark, name_of};
use crate::system::{self, digest};

impl Run<'_> {
    /// Takes out what no changed test can reach. With `can_wait`, what only a new trace can tell stays in until then.
    pub(super) fn narrow_by_traces(
        &mut self,
        open: &mut Vec<Place>,
        since: &Since,
        inventory: &Inventory,
        can_wait: bool,
    ) {
        for (index, project) in self.projects.iter_mut().enumerate() {
            let Some(changes) = since.changed_tests(&project.found) else { continue };
            let traces = self.store.traces(&project.found.key());
            let (now, mut before): (Vec<_>, Vec<_>) = traces.into_iter().partition(|it| it.basis == project.basis);
            before
                .retain(|trace| since.is_merge_base(&trace.grounds, &project.found, inventory, &self.options.digester));
            let evidence = Evidence::new(changes, before, now, self.options.snapshot.tree());
            let mut is_widened = false;
            for &(_, mutant) in open.iter().filter(|(own, _)| *own == index) {
                match evidence.standing(&project.mutants[mutant].id) {
                    _ if since.touches(&project.mutants[mutant]) => {}
                    Standing::Reached => {}
                    Standing::Unknown => is_widened = true,
                    Standing::Open if can_wait => _ = project.waiting.insert(mutant),
                    Standing::Open | Standing::Apart => _ = project.dropped.insert(mutant),
                }
            }
            project.changed_tests = evidence.tests;
            if is_widened {
                let file = changes.iter().flat_map(|change| change.names()).next().map_or("", String::as_str);
                let others = if changes.len() > 1 { format!(" and {} more", changes.len() - 1) } else { String::new() };
                let note = format!(
                    "The scope is widened in `{}`, since no trace of the merge base shows what {file}{others} used to reach.",
                    project.found.project.path
                );
                self.observer.noted(&note);
                self.results.extent.notes.push(note);
            }
        }
        open.retain(|(project, mutant)| !self.projects[*project].dropped.contains(mutant));
    }

    pub(super) fn take_shard(&mut self, open: &mut Vec<Place>, shard: Shard, inventory: &Inventory) {
        let options = self.options;
        let tracked: HashSet<String> = system::tracked(&options.root).into_iter().collect();
        let is_code = |path: &str| {
            self.projects
                .iter()
                .any(|it| it.found.language.is_code(path) || it.found.language.manifest() == name_of(path))
        };
        // What else lies in a checkout, such as logs and installed packages, may differ from machine to machine.
        let code =
            inventory.get_all(inventory.paths().filter(|path| tracked.contains(*path) || is_code(path))).into_iter();
        let code = digest(format!("{:?}", code.map(|(path, item)| (path, &item.digest)).collect::<Vec<_>>()));
        let settings: Vec<String> = self.projects.iter().map(|it| grounds::settings(&it.found, options)).collect();
        let ids: Vec<&String> =
            open.iter().map(|&(project, mutant)| &self.projects[project].mutants[mutant].id).collect();
        let settings = digest(format!("{settings:?} {ids:?} {}", self.results.mutants().count()));
        self.results.extent.shard = Some(ShardMark { number: shard.number, count: shard.count, code, settings });

        let by_project: Vec<&[Place]> = open.chunk_by(|one, next| one.0 == next.0).collect();
        let load = |places: &&[Place]| Load {
            mutants: places.len(),
            is_plain: options.engine == Engine::Plain || self.projects[places[0].0].found.tools.fast_support().is_err(),
        };
        let share = shard.share(&by_project.iter().map(load).collect::<Vec<_>>());
        *open = by_project.iter().zip(share).flat_map(|(places, own)| own.into_iter().map(|at| places[at])).collect();
    }
}
