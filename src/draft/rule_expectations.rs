//! A rule's effects as a case's expectations. Of the run it reads only what the case itself sets, and which steps were reached.

use everypath_core::case::{self, Expect, NodeState};
use everypath_core::expr::{Op, Relation, Value, apply};
use everypath_core::workflow::{Mockable, RunStatus};
use everypath_requirements::prove::{CompiledRules, Example, FinishedRun, Side};
use everypath_requirements::rule::{Condition, Effect, FieldName, Operand, VisitState};
use everypath_requirements::vocabulary::{FieldSource, NamedField, NodeKind};

/// What the rule demands of a run to which it applies.
pub(super) fn demanded_by(book: &CompiledRules, example: &Example, run: &FinishedRun) -> Expect {
    let mut writer = Writer::new(book, run, example.side);
    example.effects.iter().for_each(|effect| writer.demand(effect));
    writer.expect
}

/// That a run just outside the rule goes without what it demands, which is what makes the threshold one.
pub(super) fn contrary_of(book: &CompiledRules, example: &Example, run: &FinishedRun) -> Expect {
    let mut writer = Writer::new(book, run, example.side);
    example.effects.iter().for_each(|effect| writer.deny(effect));
    writer.expect
}

struct Writer<'a> {
    book: &'a CompiledRules<'a>,
    run: &'a FinishedRun<'a>,
    side: Side,
    expect: Expect,
}

impl<'a> Writer<'a> {
    /// Any ending will do, until an effect speaks of it.
    fn new(book: &'a CompiledRules<'a>, run: &'a FinishedRun<'a>, side: Side) -> Self {
        Self { book, run, side, expect: Expect { status: book.vocabulary.statuses.clone(), ..Expect::default() } }
    }

    fn demand(&mut self, effect: &Effect) {
        match effect {
            Effect::Needs { what, before } => self.needs(what, before),
            Effect::Does { steps, after } => {
                self.reaches(steps);
                if let (Some(step), Some(earlier)) = (self.first_reached(steps), self.first_reached(after)) {
                    self.expect.conditions.push(format!("max({}) > max({})", places(step), places(earlier)));
                }
            }
            Effect::Never(steps) => steps.iter().for_each(|step| self.node(step, NodeState::Skipped)),
            Effect::ApprovesAutomatically(step) => self.node(step, NodeState::AutoApproved),
            Effect::NeverAutomatically(step) => {
                self.automatic(step).iter().for_each(|automatic| self.require(&not(automatic.clone())))
            }
            Effect::Ends(status) => self.expect.status = vec![*status],
            Effect::NeverEnds(status) => self.never_ends(*status),
            Effect::EndsWith(field, value) => self.sets(field, Relation::Equal, value),
            Effect::Sets(field, comparison, value) => self.sets(field, *comparison, value),
            Effect::AtMost { step, times } => {
                self.expect.conditions.push(format!("count({}) <= {times}", places(step)))
            }
            Effect::Waits { step, .. } => self.node(step, NodeState::Executed),
        }
    }

    fn deny(&mut self, effect: &Effect) {
        match effect {
            Effect::Needs { what, before } => {
                self.reaches(before);
                if self.run.truth(what) == Value::FALSE {
                    self.require(&not(self.left_open(what)));
                }
            }
            Effect::Does { steps, .. } => self.demand(&Effect::Never(steps.clone())),
            Effect::Never(steps) => self.reaches(steps),
            Effect::ApprovesAutomatically(step) => {
                self.node(step, NodeState::Executed);
                self.demand(&Effect::NeverAutomatically(Some(step.clone())));
            }
            Effect::NeverAutomatically(step) => self.require(&Condition::Any(self.automatic(step))),
            Effect::Ends(status) => self.never_ends(*status),
            Effect::NeverEnds(status) => self.expect.status = vec![*status],
            Effect::EndsWith(field, value) => self.sets(field, Relation::NotEqual, value),
            Effect::Sets(field, comparison, value) => self.sets(field, comparison.negated(), value),
            Effect::AtMost { step, times } => self.expect.conditions.push(format!("count({}) > {times}", places(step))),
            Effect::Waits { .. } => self.demand(effect),
        }
    }

    fn needs(&mut self, what: &Condition, before: &[String]) {
        let open = self.left_open(what);
        // A step that has gone wrong goes wrong again on the mended workflow, which then has to stop.
        let has_gone_wrong =
            |step: &&str| self.was(step, VisitState::Reached) && !self.was(step, VisitState::Completed);
        let is_refused =
            open.steps().iter().any(|step| has_gone_wrong(step) && !self.was(step, VisitState::AutoApproved));
        match (self.side, &open) {
            (Side::Breaks, Condition::Any(parts)) if parts.is_empty() => match before {
                [] => self.never_ends(RunStatus::Success),
                _ => self.demand(&Effect::Never(before.to_vec())),
            },
            (Side::Breaks, _) if is_refused || !open.fields().is_empty() => {
                self.require(&Condition::Any(vec![not(passing(before)), open.clone()]))
            }
            (Side::Breaks, _) => self.require(&open),
            _ => {
                self.require(&open);
                self.reaches(before);
            }
        }
        let done = open.steps().into_iter().find(|step| self.was(step, VisitState::Completed));
        if let (Some(step), Some(guarded)) = (done, self.first_reached(before)) {
            self.expect.conditions.push(format!("min({}) < min({})", places(step), places(guarded)));
        }
    }

    /// The condition without its parts that the case's own data settles.
    fn left_open(&self, condition: &Condition) -> Condition {
        let constant = |truth: bool| if truth { Condition::All(Vec::new()) } else { Condition::Any(Vec::new()) };
        let joined = |parts: &[Condition], neutral: bool| {
            let mut parts: Vec<_> = parts.iter().map(|part| self.left_open(part)).collect();
            parts.retain(|part| *part != constant(neutral));
            match (parts.contains(&constant(!neutral)), neutral) {
                (true, _) => constant(!neutral),
                (false, true) => Condition::all(parts).unwrap_or(constant(true)),
                (false, false) => Condition::any(parts).unwrap_or(constant(false)),
            }
        };
        match condition {
            Condition::All(parts) => joined(parts, true),
            Condition::Any(parts) => joined(parts, false),
            Condition::Not(inner) => not(self.left_open(inner)),
            atom if atom.fields().is_empty() || !atom.fields().iter().all(|name| self.is_set(name)) => atom.clone(),
            atom => match atom
                .fields()
                .into_iter()
                .filter_map(|name| self.supplier(name))
                .find(|it| !self.was(it, VisitState::Reached))
            {
                Some(unasked) => Condition::Step(unasked.to_owned(), VisitState::Reached),
                None => constant(self.run.truth(atom).is_true()),
            },
        }
    }

    /// The outside step whose mock gives the field.
    fn supplier(&self, name: &FieldName) -> Option<&'a str> {
        let (workflow, FieldSource::OutputOf(step)) = (self.book.workflow, &self.field(name)?.home) else {
            return None;
        };
        matches!(workflow[workflow.find(step)?].mock, Mockable::Required(_)).then_some(step)
    }

    fn is_set(&self, name: &FieldName) -> bool {
        self.supplier(name).is_some() || self.field(name).is_some_and(|field| field.home == FieldSource::Input)
    }

    fn field(&self, name: &FieldName) -> Option<&'a NamedField> {
        self.book.vocabulary.field(name)
    }

    fn was(&self, step: &str, state: VisitState) -> bool {
        self.run.truth(&Condition::Step(step.to_owned(), state)).is_true()
    }

    fn first_reached<'s>(&self, steps: &'s [String]) -> Option<&'s String> {
        steps.iter().find(|step| self.was(step, VisitState::Reached))
    }

    /// That the step, or else each approval of the run, is given automatically.
    fn automatic(&self, step: &Option<String>) -> Vec<Condition> {
        let approvals = self.book.vocabulary.steps.iter().filter(|own| match step {
            Some(step) => own.id == *step,
            None => own.kind == NodeKind::Approval && self.was(&own.id, VisitState::Reached),
        });
        approvals.map(|own| Condition::Step(own.id.clone(), VisitState::AutoApproved)).collect()
    }

    fn reaches(&mut self, steps: &[String]) {
        self.require(&passing(steps));
    }

    fn never_ends(&mut self, status: RunStatus) {
        self.expect.status.retain(|own| *own != status);
    }

    fn node(&mut self, step: &str, state: NodeState) {
        self.expect.nodes.insert(step.into(), state);
    }

    fn sets(&mut self, name: &FieldName, comparison: Relation, value: &Operand) {
        let Some(field) = self.field(name) else { return };
        let is_known = comparison == Relation::Equal && value.fields().iter().all(|name| self.is_set(name));
        let nested = field
            .path
            .iter()
            .rfold(self.run.value(value).as_saved(), |inner, key| Value::object([(key.as_str(), inner)]));
        match &field.home {
            FieldSource::Output if is_known && field.path.len() == 1 => {
                self.expect.output_includes = apply(&Op::Merge, &[self.expect.output_includes.clone(), nested]);
            }
            FieldSource::SentTo(step) if is_known => self.expect.effects.push(case::Effect {
                node: Some(step.into()),
                input_includes: nested,
                ..case::Effect::default()
            }),
            _ => self.require(&Condition::Compare(Operand::Field(name.clone()), comparison, value.clone())),
        }
    }

    /// In the plainest form that the suite file has for it.
    fn require(&mut self, condition: &Condition) {
        match condition {
            Condition::All(parts) => parts.iter().for_each(|part| self.require(part)),
            Condition::Any(parts) if parts.len() == 1 => self.require(&parts[0]),
            Condition::Step(step, state) => self.node(step, self.node_state(step, *state)),
            Condition::RunEnds(status) => self.expect.status = vec![*status],
            Condition::Not(inner) => match &**inner {
                Condition::Any(parts) => parts.iter().for_each(|part| self.require(&not(part.clone()))),
                Condition::Step(step, VisitState::Reached) => self.node(step, NodeState::Skipped),
                Condition::Step(step, _) if self.side == Side::Outside && !self.was(step, VisitState::Reached) => {
                    self.node(step, NodeState::Skipped)
                }
                _ => self.expect.conditions.push(self.feel(condition)),
            },
            _ => self.expect.conditions.push(self.feel(condition)),
        }
    }

    fn node_state(&self, step: &str, state: VisitState) -> NodeState {
        let is_approval = self.book.vocabulary.step(step).is_some_and(|step| step.kind == NodeKind::Approval);
        match state {
            VisitState::Reached => NodeState::Executed,
            VisitState::Completed if is_approval => NodeState::Approved,
            VisitState::Completed => NodeState::Success,
            VisitState::AutoApproved => NodeState::AutoApproved,
            VisitState::Rejected => NodeState::Rejected,
            VisitState::Failed => NodeState::Failed,
            VisitState::TimedOut => NodeState::TimedOut,
            VisitState::Withdrawn => NodeState::Cancelled,
        }
    }

    fn feel(&self, condition: &Condition) -> String {
        let joined = |parts: &[Condition], word: &str, none: &str| {
            let grouped = |part: &Condition| match part {
                Condition::All(inner) | Condition::Any(inner) if inner.len() > 1 => format!("({})", self.feel(part)),
                _ => self.feel(part),
            };
            if parts.is_empty() { none.to_owned() } else { parts.iter().map(grouped).collect::<Vec<_>>().join(word) }
        };
        let field = |name: &FieldName| self.term(&Operand::Field(name.clone()));
        match condition {
            Condition::Compare(left, comparison, right) => {
                format!("{} {} {}", self.term(left), comparison.symbol(), self.term(right))
            }
            Condition::OneOf(name, members) => {
                format!(
                    "{} in [{}]",
                    field(name),
                    members.iter().map(|it| self.term(it)).collect::<Vec<_>>().join(", ")
                )
            }
            Condition::Given(name) => format!("{} != null", field(name)),
            Condition::Contains(name, part) => {
                format!("(list contains({0}, {1}) or contains({0}, {1}))", field(name), self.term(part))
            }
            Condition::Step(step, VisitState::Reached) => format!("nodes.{step}.status != null"),
            Condition::Step(step, state) => format!("nodes.{step}.status = \"{}\"", self.node_state(step, *state)),
            Condition::AnyStep(state) => {
                format!(
                    "(some node in get entries(nodes) satisfies node.value.status = \"{}\")",
                    self.node_state("", *state)
                )
            }
            Condition::RunEnds(status) => format!("status = \"{status}\""),
            Condition::Not(inner) => match &**inner {
                Condition::Step(step, VisitState::Reached) => format!("nodes.{step}.status = null"),
                Condition::Step(step, state) => format!("nodes.{step}.status != \"{}\"", self.node_state(step, *state)),
                Condition::RunEnds(status) => format!("status != \"{status}\""),
                other => format!("not({})", self.feel(other)),
            },
            Condition::All(parts) => joined(parts, " and ", "true"),
            Condition::Any(parts) => joined(parts, " or ", "false"),
        }
    }

    fn term(&self, term: &Operand) -> String {
        if term.fields().iter().all(|name| self.is_set(name)) {
            return match self.run.value(term).as_saved() {
                Value::Missing => "null".to_owned(),
                value => value.to_string(),
            };
        }
        let path = |name: &FieldName| {
            let Some(field) = self.field(name) else { return "null".to_owned() };
            let home = match &field.home {
                FieldSource::Input => "input".to_owned(),
                FieldSource::Output => "output".to_owned(),
                FieldSource::OutputOf(step) => format!("nodes.{step}.output"),
                FieldSource::SentTo(step) => format!("nodes.{step}.input"),
            };
            [home].into_iter().chain(field.path.iter().cloned()).collect::<Vec<_>>().join(".")
        };
        match term {
            Operand::Field(name) => path(name),
            Operand::Count(name) => format!("count({})", path(name)),
            Operand::Arithmetic(left, operator, right) => {
                format!("({} {} {})", self.term(left), operator.symbol(), self.term(right))
            }
            constant => self.run.value(constant).to_string(),
        }
    }
}

/// That the run gets to one of the steps, or with none, to success.
fn passing(steps: &[String]) -> Condition {
    Condition::any(steps.iter().map(|step| Condition::Step(step.clone(), VisitState::Reached)))
        .unwrap_or(Condition::RunEnds(RunStatus::Success))
}

fn not(condition: Condition) -> Condition {
    match condition {
        Condition::All(parts) if parts.is_empty() => Condition::Any(parts),
        Condition::Any(parts) if parts.is_empty() => Condition::All(parts),
        other => Condition::Not(Box::new(other)),
    }
}

/// FEEL for the positions of a step in the trace.
fn places(step: &str) -> String {
    format!("index of(path, {})", Value::from(step))
}
