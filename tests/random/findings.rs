//! What the examination of workflows found, and how it is printed.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde_json::Value as Json;

/// How many failures of each kind are printed in full, and how many more by their seed.
const SHOWN_IN_FULL: usize = 1;
const SEEDS_SHOWN: usize = 12;

pub struct Failure {
    pub seed: u64,
    pub format: &'static str,
    /// What went wrong, in words that many failures share.
    pub kind: &'static str,
    pub verdict: String,
    /// The case that contradicts the verdict, or null.
    pub case: Json,
    pub files: Vec<(String, String)>,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    /// A witness, a conflict, or a mutant that some case would kill.
    pub found: usize,
    /// Holds, infeasible or equivalent.
    pub proved: usize,
    pub unknown: usize,
}

impl Counts {
    fn add(&mut self, other: &Self) {
        self.found += other.found;
        self.proved += other.proved;
        self.unknown += other.unknown;
    }

    fn total(&self) -> usize {
        self.found + self.proved + self.unknown
    }

    fn unknown_percent(&self) -> f64 {
        100.0 * self.unknown as f64 / self.total().max(1) as f64
    }
}

/// How often something happened, and the lowest seed with which it did.
pub struct Occurrences {
    count: usize,
    seed: u64,
}

#[derive(Default)]
pub struct Findings {
    pub workflows: usize,
    pub runs: usize,
    pub failures: Vec<Failure>,
    /// By format, and by what the verdicts are about.
    pub verdicts: BTreeMap<(&'static str, &'static str), Counts>,
    /// Why verdicts are unknown or cases are in error, by format.
    pub reasons: BTreeMap<(&'static str, String), Occurrences>,
    /// Rules that are unknown only because no run puts them to the test.
    pub untested_rules: usize,
    /// Rules that name a field or a state which their workflow lacks.
    pub unfit_rules: usize,
    pub unsound_cases: usize,
    /// How long each seed took.
    pub times: Vec<(Duration, u64)>,
}

impl Findings {
    pub fn note_reason(&mut self, format: &'static str, reason: String, seed: u64) {
        self.reasons.entry((format, reason)).or_insert(Occurrences { count: 0, seed }).count += 1;
    }

    fn all_verdicts(&self) -> Counts {
        let mut all = Counts::default();
        self.verdicts.values().for_each(|counts| all.add(counts));
        all
    }

    pub fn unknown_percent(&self) -> f64 {
        self.all_verdicts().unknown_percent()
    }

    fn failures_by_kind(&self) -> BTreeMap<(&str, &str), Vec<&Failure>> {
        let mut groups = BTreeMap::<_, Vec<&Failure>>::new();
        for failure in &self.failures {
            groups.entry((failure.kind, failure.format)).or_default().push(failure);
        }
        groups.values_mut().for_each(|group| group.sort_by_key(|failure| failure.seed));
        groups
    }
}

impl std::iter::Sum for Findings {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.workflows += part.workflows;
            all.runs += part.runs;
            all.untested_rules += part.untested_rules;
            all.unfit_rules += part.unfit_rules;
            all.unsound_cases += part.unsound_cases;
            all.failures.extend(part.failures);
            all.times.extend(part.times);
            part.verdicts.iter().for_each(|(key, counts)| all.verdicts.entry(*key).or_default().add(counts));
            for (key, Occurrences { count, seed }) in part.reasons {
                let known = all.reasons.entry(key).or_insert(Occurrences { count: 0, seed });
                *known = Occurrences { count: known.count + count, seed: known.seed.min(seed) };
            }
        }
        all
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "=== seed {}: {}\nverdict: {}", self.seed, self.kind, self.verdict)?;
        if !self.case.is_null() {
            writeln!(f, "case: {}", self.case)?;
        }
        self.files.iter().try_for_each(|(name, text)| write!(f, "--- {name}\n{text}"))
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let groups = self.failures_by_kind();
        let shown = if self.workflows == 1 { usize::MAX } else { SHOWN_IN_FULL };
        for failure in groups.values().flat_map(|group| group.iter().take(shown)) {
            writeln!(f, "{failure}")?;
        }
        writeln!(f, "{:<16}{:<12}{:>8}{:>8}{:>8}", "format", "verdicts on", "found", "proved", "unknown")?;
        for ((format, topic), counts @ Counts { found, proved, unknown }) in &self.verdicts {
            writeln!(f, "{format:<16}{topic:<12}{found:>8}{proved:>8}{unknown:>8}{:>7.1}%", counts.unknown_percent())?;
        }
        writeln!(f)?;
        for ((format, reason), Occurrences { count, seed }) in &self.reasons {
            writeln!(f, "{count:>6}  {format}, {reason} (as with seed {seed})")?;
        }
        writeln!(f)?;
        for ((kind, format), group) in &groups {
            let mut seeds: Vec<_> = group.iter().map(|failure| failure.seed).collect();
            seeds.dedup();
            seeds.truncate(SEEDS_SHOWN);
            writeln!(f, "{:>6}  {format}: {kind}, as with the seeds {seeds:?}", group.len())?;
        }
        if !groups.is_empty() {
            writeln!(f, "Run one alone and keep its files with: EVERYPATH_SEEDS=SEED cargo test --test random\n")?;
        }
        let mut times = self.times.clone();
        times.sort();
        let slowest = times.iter().rev().take(SEEDS_SHOWN).map(|(time, seed)| format!("{seed} ({time:.1?})"));
        writeln!(f, "The slowest seeds: {}", slowest.collect::<Vec<_>>().join(", "))?;
        let all = self.all_verdicts();
        writeln!(
            f,
            "{} workflows, {} concrete runs, {} cases in error",
            self.workflows, self.runs, self.unsound_cases
        )?;
        writeln!(
            f,
            "{} rules that no run puts to the test, and {} that do not fit their workflow",
            self.untested_rules, self.unfit_rules
        )?;
        write!(
            f,
            "{} verdicts: {} unknown ({:.2}%), {} failures",
            all.total(),
            all.unknown,
            all.unknown_percent(),
            self.failures.len()
        )
    }
}
