//! The types for a row as the generators see it: for each parameter, the index of one of its choices.

/// The index of a choice in its parameter's list of choices.
pub type Level = u16;
/// One combination of choices: for each parameter, the index of its choice.
pub type Row = Vec<Level>;
/// The index of a parameter, and the index of the choice that it is set to.
pub type Pin = (usize, Level);

/// Marks an empty cell of a row: the parameter has not been given a choice.
pub const FREE: Level = Level::MAX;
pub const MAX_ROWS: usize = 60_000;
