//! A row as the generators see it: the number of a choice for each parameter.

/// The number of one choice of a parameter.
pub type Level = u16;
/// A level for each parameter.
pub type Row = Vec<Level>;
/// A parameter at a level.
pub type Pin = (usize, Level);

/// Stands in a row for a parameter that has no level.
pub const FREE: Level = Level::MAX;
pub const MAX_ROWS: usize = 60_000;
