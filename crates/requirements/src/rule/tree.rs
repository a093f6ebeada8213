//! The parts of a rule, and what each means.

use everypath_core::expr::Relation;
use everypath_core::workflow::RunStatus;
use rust_decimal::Decimal;

/// `IF when UNLESS unless THEN effects`.
///
/// A rule *applies* to a run in which `when` is true and `unless` is not, both judged on the finished run.
/// The run *breaks* the rule if it breaks one of the effects; each effect says of which runs it speaks.
/// Steps are named by their node ids.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    /// `None` applies to every run.
    pub when: Option<Condition>,
    pub unless: Option<Condition>,
    pub effects: Vec<Effect>,
}

/// A statement about one run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// `amount > 5000`, `category is travel`. False, whatever the comparison, if a side has no value, as the
    /// output of a step that did not run has none. Texts that are ISO dates are ordered as dates.
    Compare(Operand, Relation, Operand),
    /// `category is one of (meals, gifts)`. The terms are constants.
    OneOf(FieldName, Vec<Operand>),
    /// `trip_ref is given`: the field is there and not null.
    Given(FieldName),
    /// `tags contains urgent`: a list has this member, or a text has this part. The term is a constant.
    Contains(FieldName, Operand),
    /// `pay failed`: some visit of the step was in this state.
    Step(String, VisitState),
    /// `any step rejected`.
    AnyStep(VisitState),
    /// `run ends rejected`.
    RunEnds(RunStatus),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

/// What a rule demands of the runs to which it applies.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    /// `needs cfo before pay`, `needs days <= balance.remaining before book`, `needs manager or head`.
    ///
    /// With no step in `before`, it speaks of runs that end in success, and `what` must be true at their end.
    /// Otherwise it speaks of runs that reach one of those steps, and `what` must be true on first entering
    /// one. A run that stops earlier, as when a manager rejects, does not break it.
    Needs { what: Condition, before: Vec<String> },
    /// `does ticket`, `does erase after card_refund or store_credit`: the run reaches one of `steps`. If it
    /// reached a step in `after`, it reaches one of `steps` later than that.
    ///
    /// Speaks of runs in which the steps after the trigger go well: none fails, is rejected, times out or is
    /// withdrawn. The trigger is the last visit that the rule's conditions ask about, else the start. Up to and
    /// including the trigger anything may have happened.
    Does { steps: Vec<String>, after: Vec<String> },
    /// `never pay`, `never card_refund or store_credit`: none of the steps is reached. Speaks of all runs.
    Never(Vec<String>),
    /// `approves automatically at manager`. Speaks of runs that reach the step.
    ApprovesAutomatically(String),
    /// `never approves automatically at manager`, or with no step, at any. Speaks of all runs.
    NeverAutomatically(Option<String>),
    /// `ends rejected`. Speaks of the same runs as [`Effect::Does`].
    Ends(RunStatus),
    /// `never ends success`. Speaks of all runs.
    NeverEnds(RunStatus),
    /// `ends with output.reason = "LATE"`: at the end the field has this value; having none breaks the rule.
    /// Speaks of the same runs as [`Effect::Does`].
    EndsWith(FieldName, Operand),
    /// `sets output.refund = total - 6.50`, `sets pay.input.amount <= 500`: a price, a rate, a value sent to
    /// a step. Speaks of the runs in which the field has a value at the end.
    Sets(FieldName, Relation, Operand),
    /// `does rework at most 1 time`: the step is entered no more often. Speaks of all runs.
    AtMost { step: String, times: u32 },
    /// `waits 3 days at manager`: the step's time limit, or a delay's length, is exactly this. Speaks of runs
    /// that reach the step. A step whose limit is not a known constant does not break it.
    Waits { step: String, seconds: u64 },
}

/// A value in a comparison.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Number(Decimal),
    Text(String),
    Boolean(bool),
    /// The field's value; of a step's field, that of the latest visit.
    Field(FieldName),
    /// `count(items)`: the length of a list.
    Count(FieldName),
    Arithmetic(Box<Operand>, Operator, Box<Operand>),
}

/// A field's name in the vocabulary, in parts: `amount`, `screen.match`, `pay.input.amount`, `output.reason`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FieldName(pub Vec<String>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

/// What became of a visit to a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VisitState {
    /// Entered, whatever came of it: a failed attempt and an automatic approval count.
    Reached,
    /// Succeeded, or approved by a person. An automatic approval does not count. A step's bare name means this.
    Completed,
    AutoApproved,
    Rejected,
    Failed,
    TimedOut,
    /// Cancelled, as when the request is withdrawn there.
    Withdrawn,
}

impl VisitState {
    pub fn word(self) -> &'static str {
        match self {
            Self::Reached => "reached",
            Self::Completed => "completed",
            Self::AutoApproved => "auto_approved",
            Self::Rejected => "rejected",
            Self::Failed => "failed",
            Self::TimedOut => "timed_out",
            Self::Withdrawn => "withdrawn",
        }
    }
}

impl Condition {
    /// The conjunction of `parts`, flattened; `None` if there are none.
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Option<Self> {
        let parts = parts.into_iter().flat_map(|part| if let Self::All(inner) = part { inner } else { vec![part] });
        Self::joined(parts, Self::All)
    }

    /// The disjunction of `parts`, flattened; `None` if there are none.
    pub fn any(parts: impl IntoIterator<Item = Self>) -> Option<Self> {
        let parts = parts.into_iter().flat_map(|part| if let Self::Any(inner) = part { inner } else { vec![part] });
        Self::joined(parts, Self::Any)
    }

    fn joined(parts: impl Iterator<Item = Self>, join: fn(Vec<Self>) -> Self) -> Option<Self> {
        let mut parts: Vec<Self> = parts.collect();
        if parts.len() > 1 { Some(join(parts)) } else { parts.pop() }
    }

    /// The conditions under `not`, `and` and `or`, each with whether an even number of `not`s stands over it.
    pub fn atoms(&self) -> Vec<(&Self, bool)> {
        match self {
            Self::Not(inner) => inner.atoms().into_iter().map(|(atom, positive)| (atom, !positive)).collect(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::atoms).collect(),
            atom => vec![(atom, true)],
        }
    }

    pub fn fields(&self) -> Vec<&FieldName> {
        match self {
            Self::Compare(left, _, right) => [left.fields(), right.fields()].concat(),
            Self::OneOf(field, _) | Self::Given(field) | Self::Contains(field, _) => vec![field],
            Self::Step(..) | Self::AnyStep(_) | Self::RunEnds(_) => Vec::new(),
            Self::Not(inner) => inner.fields(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::fields).collect(),
        }
    }

    /// The steps whose state it asks about.
    pub fn steps(&self) -> Vec<&str> {
        let atoms = self.atoms().into_iter();
        atoms.filter_map(|(atom, _)| if let Self::Step(step, _) = atom { Some(step.as_str()) } else { None }).collect()
    }
}

impl Operand {
    /// The terms under the arithmetic.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Arithmetic(left, _, right) => [left.leaves(), right.leaves()].concat(),
            leaf => vec![leaf],
        }
    }

    pub fn fields(&self) -> Vec<&FieldName> {
        let leaves = self.leaves().into_iter();
        leaves
            .filter_map(|leaf| if let Self::Field(field) | Self::Count(field) = leaf { Some(field) } else { None })
            .collect()
    }
}

impl Effect {
    pub fn steps(&self) -> Vec<&str> {
        fn names(steps: &[String]) -> Vec<&str> {
            steps.iter().map(String::as_str).collect()
        }
        match self {
            Self::Needs { what, before } => [what.steps(), names(before)].concat(),
            Self::Does { steps, after } => [names(steps), names(after)].concat(),
            Self::Never(steps) => names(steps),
            Self::ApprovesAutomatically(step) | Self::AtMost { step, .. } | Self::Waits { step, .. } => vec![step],
            Self::NeverAutomatically(step) => names(step.as_slice()),
            Self::Ends(_) | Self::NeverEnds(_) | Self::EndsWith(..) | Self::Sets(..) => Vec::new(),
        }
    }

    pub fn fields(&self) -> Vec<&FieldName> {
        match self {
            Self::Needs { what, .. } => what.fields(),
            Self::EndsWith(field, value) | Self::Sets(field, _, value) => [vec![field], value.fields()].concat(),
            _ => Vec::new(),
        }
    }
}

impl Rule {
    /// `when` and not `unless`, as one condition; `None` if the rule applies to every run.
    pub fn applies(&self) -> Option<Condition> {
        let unless = self.unless.clone().map(|unless| Condition::Not(Box::new(unless)));
        Condition::all(self.when.clone().into_iter().chain(unless))
    }

    /// Every condition in the rule: `when`, `unless`, and what its effects need.
    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        let needed = self
            .effects
            .iter()
            .filter_map(|effect| if let Effect::Needs { what, .. } = effect { Some(what) } else { None });
        self.when.iter().chain(&self.unless).chain(needed)
    }

    pub fn steps(&self) -> Vec<&str> {
        let asked = self.when.iter().chain(&self.unless).flat_map(Condition::steps);
        asked.chain(self.effects.iter().flat_map(Effect::steps)).collect()
    }

    pub fn fields(&self) -> Vec<&FieldName> {
        let asked = self.when.iter().chain(&self.unless).flat_map(Condition::fields);
        asked.chain(self.effects.iter().flat_map(Effect::fields)).collect()
    }
}
