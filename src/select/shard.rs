//! `--shard`: splits one run over several machines, in the same way on each.

/// The cost of building and tracing a project, in trials of the fast engine.
const SET_UP_COST: u64 = 30;
/// The cost of one plain trial, in trials of the fast engine.
const PLAIN_COST: u64 = 20;

/// One of several equal shares of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// The share's number, from 1.
    pub number: usize,
    pub count: usize,
}

/// A project's amount of work, as far as the code alone shows it. Measured times would differ between machines.
#[derive(Clone, Copy)]
pub struct ProjectLoad {
    pub mutants: usize,
    pub is_plain: bool,
}

impl Shard {
    /// Returns, for each project, the indexes of the mutants that this shard judges.
    pub fn share(self, loads: &[ProjectLoad]) -> Vec<Vec<usize>> {
        let (mut low, mut high) = (0, loads.iter().map(|load| SET_UP_COST + PLAIN_COST * load.mutants as u64).sum());
        while low < high {
            let middle = u64::midpoint(low, high);
            (low, high) = if fill(loads, middle, self.count).is_some() { (low, middle) } else { (middle + 1, high) };
        }
        let portions = fill(loads, high, self.count).unwrap_or_default();
        portions.iter().map(|portions| indexes_of(portions, self.number)).collect()
    }
}

/// A shard's number, and how many of one project's mutants it takes.
type ShardPortion = (usize, usize);

/// Fills one shard after another up to `capacity`, so that few projects are built by two. Returns each project's
/// portions, or `None` if the work does not fit.
fn fill(loads: &[ProjectLoad], capacity: u64, shards: usize) -> Option<Vec<Vec<ShardPortion>>> {
    let (mut shard, mut used) = (1, 0);
    let portions_of = |load: &ProjectLoad| {
        let (mut portions, mut left, each) = (Vec::new(), load.mutants, if load.is_plain { PLAIN_COST } else { 1 });
        while left > 0 {
            let taken = left.min((capacity.saturating_sub(used + SET_UP_COST) / each) as usize);
            if taken > 0 {
                portions.push((shard, taken));
                (left, used) = (left - taken, used + SET_UP_COST + each * taken as u64);
            } else if shard < shards {
                (shard, used) = (shard + 1, 0);
            } else {
                return None;
            }
        }
        Some(portions)
    };
    loads.iter().map(portions_of).collect()
}

/// Returns the mutants of shard `own`. Each portion is spread evenly over the project, since slow mutants cluster.
fn indexes_of(portions: &[ShardPortion], own: usize) -> Vec<usize> {
    let turns = |&(shard, size): &ShardPortion| (0..size).map(move |turn| ((turn as f64 + 0.5) / size as f64, shard));
    let mut turns: Vec<(f64, usize)> = portions.iter().flat_map(turns).collect();
    turns.sort_by(|one, other| one.0.total_cmp(&other.0));
    (0..turns.len()).filter(|&place| turns[place].1 == own).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_take_every_mutant_once_evenly_and_share_few_projects() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut load = |_| ProjectLoad { mutants: random.usize(..400), is_plain: random.u8(..4) == 0 };
            let loads: Vec<ProjectLoad> = (0..4).map(&mut load).collect();
            let count = random.usize(1..9);
            let shares: Vec<_> = (1..=count).map(|number| Shard { number, count }.share(&loads)).collect();
            for (project, load) in loads.iter().enumerate() {
                let mut taken: Vec<usize> = shares.iter().flat_map(|share| share[project].clone()).collect();
                taken.sort_unstable();
                assert_eq!(taken, Vec::from_iter(0..load.mutants));
            }
            assert!(shares.iter().flatten().filter(|indexes_of| !indexes_of.is_empty()).count() < loads.len() + count);
            let cost = |(indexes_of, load): (&Vec<usize>, &ProjectLoad)| match indexes_of.len() as u64 {
                0 => 0,
                taken => SET_UP_COST + taken * if load.is_plain { PLAIN_COST } else { 1 },
            };
            let costs: Vec<u64> = shares.iter().map(|share| share.iter().zip(&loads).map(cost).sum()).collect();
            let mean = costs.iter().sum::<u64>() / count as u64;
            assert!(costs.iter().all(|cost| *cost <= mean + SET_UP_COST + PLAIN_COST), "{costs:?}");
        }
    }
}
