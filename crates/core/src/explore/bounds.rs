//! The bounds within which a search runs, and the record of what a search has left out because of them.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use crate::solve::Obstacle;

/// A set of unusual things that a search is allowed to try, such as an empty list or another order of parallel work. A
/// run that needs none of them is called a *usual* run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Freedoms(u16);

impl Freedoms {
    pub const NONE: Self = Self(0);
    /// Lets a search try lists of any length, and let their later items take other branches. Without this, it tries
    /// only one length, which is one item if possible.
    pub const LISTS: Self = Self(1);
    /// Lets a search try parallel branches finishing in other orders than the default one.
    pub const ORDERS: Self = Self(1 << 1);
    /// Lets a search start a run at a date and time other than the default.
    pub const CLOCK: Self = Self(1 << 2);
    /// Lets a search try data of a kind that an expression does not normally get, data that makes an expression raise
    /// an error which the workflow catches, and retries whose reply differs from that of the first attempt.
    pub const ODD_DATA: Self = Self(1 << 3);
    /// Lets a search try mocks that tests seldom need, such as one that fires several events on one task.
    /// [`AllowedData::Rare`] lists them.
    pub const RARE_MOCKS: Self = Self(1 << 4);
    /// Lets a search mock the result of a function that the engine would otherwise compute.
    pub const MOCKED_CODE: Self = Self(1 << 5);
    /// Lets a search try data outside a guessed schema, which is one that was inferred from the workflow and not
    /// declared by the user.
    pub const UNGUESSED: Self = Self(1 << 6);
    pub const ALL: Self = Self((1 << 7) - 1);
    /// Marks that a search came to a list length outside its fixed set of lengths, and so tried only one of many
    /// possible lengths. This flag grants nothing: it is only used in `LeftOut`, where it prevents a proof.
    pub(super) const LONG_LISTS: Self = Self(1 << 7);
    /// Marks that a run was ended by its time limit, so the search has not seen what it would have done later. No
    /// search can lift that limit; this flag is only used in `LeftOut`.
    pub(super) const MORE_TIME: Self = Self(1 << 8);

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether the two sets have at least one flag in common.
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(super) fn count(self) -> u32 {
        self.0.count_ones()
    }

    /// Which inputs and mocks a search may make up when it has these permissions.
    pub fn data(self) -> AllowedData {
        AllowedData::STEPS.into_iter().rfind(|(_, step)| self.has(*step)).map_or(AllowedData::Usual, |(data, _)| data)
    }
}

impl BitOr for Freedoms {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.with(other)
    }
}

impl BitOrAssign for Freedoms {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for Freedoms {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Freedoms {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// How unusual the inputs and mocks that a search makes up may be. Each level allows everything that the levels before
/// it allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AllowedData {
    Usual,
    /// Also allows mocks that tests seldom need: one that fires an event attached to the subprocess around a task, one
    /// that fires several events on one task, and one with keys that only a certain workflow format has, such as
    /// `actual: true`.
    Rare,
    /// Also allows a mock to replace the result of a function that the engine would otherwise compute.
    MockedCode,
    /// Also allows any data that a case may hold, even if it does not fit the schemas that were inferred from the
    /// workflow.
    Unguessed,
}

impl AllowedData {
    /// Each level of `AllowedData` above `Usual`, with the flag of `Freedoms` that lets a search use it.
    pub(super) const STEPS: [(Self, Freedoms); 3] = [
        (Self::Rare, Freedoms::RARE_MOCKS),
        (Self::MockedCode, Freedoms::MOCKED_CODE),
        (Self::Unguessed, Freedoms::UNGUESSED),
    ];
}

/// The limits of one search.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub freedoms: Freedoms,
    /// How often a run may visit one node.
    pub passes: u32,
    /// Whether the search covers more runs than there really are: a list has any number of items, a value that changes
    /// in a loop may be anything, and a timer may end at any time. Such a search can give a proof, but never a witness.
    pub is_approximate: bool,
}

impl Bounds {
    pub const APPROXIMATE: Self = Self { is_approximate: true, ..Self::new(Freedoms::ALL, 48) };

    /// The limits of the searches that are tried, one after another, until a witness is found. Each entry gives the
    /// unusual things that the search may try, and how often a run may visit one node. The strictest come first, since
    /// they give the simplest witnesses.
    pub const FOR_WITNESSES: [Self; 10] = [
        Self::new(Freedoms::NONE, 4),
        Self::new(Freedoms::LISTS, 4),
        Self::new(Freedoms::ORDERS.with(Freedoms::CLOCK), 4),
        Self::new(Freedoms::NONE, 16),
        Self::new(Freedoms::RARE_MOCKS, 4),
        Self::new(Freedoms::LISTS.with(Freedoms::ODD_DATA).with(Freedoms::CLOCK), 4),
        Self::new(Freedoms::RARE_MOCKS.with(Freedoms::MOCKED_CODE).with(Freedoms::UNGUESSED), 4),
        Self::new(Freedoms::ALL, 4),
        Self::new(Freedoms::ALL, 16),
        Self::new(Freedoms::NONE, 1_200),
    ];

    pub const fn new(freedoms: Freedoms, passes: u32) -> Self {
        Self { freedoms, passes, is_approximate: false }
    }
}

/// The runs that a search has not seen. Any code that drops an alternative records that here.
#[derive(Clone, Debug, Default)]
pub(super) struct LeftOut {
    pub freedoms: Freedoms,
    /// Set if the search abandoned a run for visiting one node too often. It holds the number of visits that was
    /// allowed.
    pub passes: Option<u32>,
    /// Whether the search ran out of steps, or was stopped by its guide, while it still had options to try.
    pub is_unfinished: bool,
    /// Set if a run on terms may have been what the guide seeks, but no witness confirmed it. It holds the reason, such
    /// as that the solver gave up.
    pub doubt: Option<Obstacle>,
}

impl LeftOut {
    pub fn is_nothing(&self) -> bool {
        self.freedoms.is_empty() && self.passes.is_none() && !self.is_unfinished && self.doubt.is_none()
    }

    pub fn add(&mut self, other: Self) {
        self.freedoms |= other.freedoms;
        self.passes = self.passes.or(other.passes);
        self.is_unfinished |= other.is_unfinished;
        self.doubt = self.doubt.take().or(other.doubt);
    }

    /// This record lists what a search with the limits `own` skipped. Returns whether a search with the limits `next`
    /// could try any of that, and so is worth running.
    pub fn could_be_seen_within(&self, own: Bounds, next: Bounds) -> bool {
        let went_astray = self.is_unfinished && !(own.freedoms - next.freedoms).is_empty();
        went_astray
            || (next.freedoms - own.freedoms).has(self.freedoms)
            || self.passes.is_some() && next.passes > own.passes
    }

    pub fn obstacle(&self) -> Obstacle {
        const WORDS: [(Freedoms, &str); 7] = [
            (Freedoms::LISTS.with(Freedoms::LONG_LISTS), "with the lengths of list that were tried"),
            (Freedoms::ORDERS, "in the orders of parallel work that were tried"),
            (Freedoms::CLOCK, "with the clock at its default"),
            (Freedoms::ODD_DATA, "with data of the usual types"),
            (Freedoms::RARE_MOCKS.with(Freedoms::MOCKED_CODE), "with the usual mocks"),
            (Freedoms::UNGUESSED, "unless a step gives data that it is not known to"),
            (Freedoms::MORE_TIME, "within the time that a run may take"),
        ];
        let within =
            WORDS.iter().find(|(freedoms, _)| self.freedoms.has(*freedoms)).map(|(_, words)| (*words).to_owned());
        let within = self.passes.map(|passes| format!("within {passes} passes of each loop")).or(within);
        match (&self.doubt, within) {
            (Some(doubt), _) => doubt.clone(),
            (None, Some(within)) if !self.is_unfinished => {
                Obstacle::Other(format!("there is no such run {within}").into())
            }
            _ => Obstacle::Budget,
        }
    }
}
