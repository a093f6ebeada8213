//! The minimum coverage that `everypath run --fail-under` demands.

use std::str::FromStr;

use everypath_core::coverage::GoalKind;

use crate::project::Results;

/// A coverage threshold: either `90`, for every goal that is measured, or `branches=90`, for one kind of goal.
#[derive(Clone, Copy, Debug)]
pub(super) struct Threshold {
    pub goal: Option<GoalKind>,
    percent: f64,
}

impl FromStr for Threshold {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (goal, percent) = text.split_once('=').map_or((None, text), |(goal, percent)| (Some(goal), percent));
        let percent =
            percent.trim().trim_end_matches('%').parse().ok().filter(|percent| (0.0..=100.0).contains(percent));
        let percent = percent.ok_or("expected a percentage from 0 to 100, or one for a goal, such as branches=90")?;
        Ok(Self { goal: goal.map(str::parse).transpose()?, percent })
    }
}

impl Threshold {
    /// Returns a message for each kind of goal whose coverage is below the threshold. If there are too many paths to
    /// count, `paths=90` is treated as missed, while a plain `90` ignores paths.
    pub fn missed_by(self, results: &Results) -> Vec<String> {
        let tallies = results.coverage.iter().filter(|(kind, _)| self.goal.is_none_or(|goal| goal == **kind));
        let missed = tallies.filter_map(|(kind, tally)| match tally.complete {
            true if tally.percent() < self.percent => {
                Some(format!("coverage of {kind} is {}, under {}%", percentage(tally.percent()), self.percent))
            }
            false if self.goal.is_some() && self.percent > 0.0 => {
                Some(format!("there are too many {kind} to show that {}% are covered", self.percent))
            }
            _ => None,
        });
        missed.collect()
    }
}

/// Formats a percentage, rounded down so that only full coverage shows as 100%.
pub(super) fn percentage(percent: f64) -> String {
    format!("{}%", (percent * 10.0 + 1e-9).floor() / 10.0)
}
