//! `--sample`: draws a sample that is spread over all files.

use std::str::FromStr;

/// How many mutants a sample holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SampleSize {
    Count(usize),
    Percent(f64),
}

impl FromStr for SampleSize {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let sample = match text.strip_suffix('%') {
            Some(share) => share.parse().ok().filter(|share| *share > 0.0 && *share <= 100.0).map(Self::Percent),
            None => text.parse().ok().filter(|count| *count > 0).map(Self::Count),
        };
        sample.ok_or("give a number of mutants, such as 200, or a share up to 100%, such as 10%")
    }
}

impl SampleSize {
    /// Splits the items into equal parts and draws one from each, so that mutants in source order come from every file.
    pub fn draw<T: Copy>(self, items: &[T], seed: u64) -> Vec<T> {
        let size = match self {
            Self::Count(count) => count.min(items.len()),
            Self::Percent(share) => (items.len() as f64 * share / 100.0).ceil() as usize,
        };
        let mut random = fastrand::Rng::with_seed(seed);
        let boundary = |stratum: usize| stratum * items.len() / size;
        (0..size).map(|stratum| items[random.usize(boundary(stratum)..boundary(stratum + 1))]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_is_spread_and_repeats_with_its_seed() {
        let items: Vec<usize> = (0..100).collect();
        let drawn = SampleSize::Percent(10.0).draw(&items, 7);
        assert_eq!(drawn.iter().map(|item| item / 10).collect::<Vec<_>>(), items[..10]);
        assert_eq!(drawn, SampleSize::Count(10).draw(&items, 7));
        assert_ne!(drawn, SampleSize::Count(10).draw(&items, 8));
        assert_eq!(SampleSize::Count(500).draw(&items, 7), items);
    }
}
