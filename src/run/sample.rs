//! Draws a sample of the mutants.

use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sample {
    Count(usize),
    Percent(f64),
}

impl FromStr for Sample {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let sample = match text.strip_suffix('%') {
            Some(share) => share.parse().ok().filter(|share| *share > 0.0 && *share <= 100.0).map(Self::Percent),
            None => text.parse().ok().filter(|count| *count > 0).map(Self::Count),
        };
        sample.ok_or("give a number of mutants, such as 200, or a share up to 100%, such as 10%")
    }
}

impl Sample {
    /// One item from each of as many equal stretches, so that mutants in source order are drawn from every file.
    pub fn draw<T: Copy>(self, items: &[T], seed: u64) -> Vec<T> {
        let size = match self {
            Self::Count(count) => count.min(items.len()),
            Self::Percent(share) => (items.len() as f64 * share / 100.0).ceil() as usize,
        };
        let mut random = fastrand::Rng::with_seed(seed);
        let edge = |stretch: usize| stretch * items.len() / size;
        (0..size).map(|stretch| items[random.usize(edge(stretch)..edge(stretch + 1))]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_is_spread_and_repeats_with_its_seed() {
        let items: Vec<usize> = (0..100).collect();
        let drawn = Sample::Percent(10.0).draw(&items, 7);
        assert_eq!(drawn.iter().map(|item| item / 10).collect::<Vec<_>>(), items[..10]);
        assert_eq!(drawn, Sample::Count(10).draw(&items, 7));
        assert_ne!(drawn, Sample::Count(10).draw(&items, 8));
        assert_eq!(Sample::Count(500).draw(&items, 7), items);
    }
}
