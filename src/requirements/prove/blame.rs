//! Where the workflow is at fault. The run is a fact, but this is a good guess: the turn that it should have taken.

use super::compass::{Compass, holds, names, written_arms};
use super::exception::wanted_steps;
use super::meaning::Facts;
use super::record::{part_of, shows};
use super::{Finished, Rulebook};
use crate::case::Setting;
use crate::engine::{self, Event};
use crate::expr::Value;
use crate::requirements::rule::{Effect, FieldName, StepState};
use crate::requirements::vocabulary::Home;
use crate::source::Line;
use crate::workflow::{Action, Graph, Mockable, NodeId, RunStatus, Status, StepId};

/// The most mocks that a conflict's draft gets for nodes that its run does not call.
const MAX_SPARE: usize = 12;

pub(super) struct Fault {
    pub step: StepId,
    pub node: Option<NodeId>,
    pub line: Line,
    pub text: String,
}

/// A concrete run, step by step.
pub(super) struct Trail<'a> {
    book: &'a Rulebook<'a>,
    /// Each step, with the values that it stored.
    steps: Vec<(StepId, Vec<Value>)>,
    events: Vec<Event>,
}

impl<'a> Trail<'a> {
    pub fn of(book: &'a Rulebook<'a>, setting: &Setting) -> Self {
        let mut steps: Vec<(StepId, Vec<Value>)> = Vec::new();
        let (events, _) = engine::follow(book.workflow, setting, |machine| {
            if let Some((step, stored)) = steps.last_mut().filter(|(_, stored)| stored.is_empty()) {
                let slots = book.workflow[*step].action.writes().into_iter();
                stored.extend(slots.map(|slot| machine.slots()[slot.0 as usize].clone()));
            }
            steps.extend(machine.next_step().map(|step| (step, Vec::new())));
        });
        Self { book, steps, events }
    }

    fn endings(&self) -> impl DoubleEndedIterator<Item = (NodeId, Status)> {
        self.events.iter().filter_map(|event| match event {
            Event::Left { visit, status, .. } if let Event::Entered { node, .. } = self.events[*visit] => {
                Some((node, *status))
            }
            _ => None,
        })
    }

    pub fn mishaps(&self) -> Vec<(NodeId, Status)> {
        let mut mishaps: Vec<_> =
            self.endings().filter(|(node, status)| self.book.ways.is_mishap(*node, *status)).collect();
        for (host, _) in self.visits().filter_map(|(_, node)| self.book.workflow[node].time_limit_of) {
            mishaps.retain(|mishap| *mishap != (host, Status::Cancelled));
            mishaps.push((host, Status::TimedOut));
        }
        mishaps
    }

    pub fn automatic(&self) -> Vec<NodeId> {
        self.endings().filter(|(_, status)| *status == Status::AutoApproved).map(|(node, _)| node).collect()
    }

    /// Each visit, with the step that began it.
    fn visits(&self) -> impl DoubleEndedIterator<Item = (StepId, NodeId)> {
        let workflow = self.book.workflow;
        self.steps.iter().filter_map(|(step, _)| match workflow[*step].action {
            Action::Enter { node, .. } if !workflow[node].borrowed => Some((*step, node)),
            _ => None,
        })
    }

    pub fn last_node(&self) -> Option<NodeId> {
        self.visits().next_back().map(|(_, node)| node)
    }

    pub fn fault(&self, demand: usize, run: &Finished) -> Fault {
        let compass = Compass::of(self.book, demand);
        let of_a_value = match &self.book.demands[demand].effect {
            Effect::Waits { step, .. } => {
                self.book.workflow.find(step).and_then(|node| self.at_node(node, "has another time"))
            }
            Effect::Sets(field, ..) => self.source_of(&run.0.field(field)),
            _ => None,
        };
        let whole = || Fault { step: self.book.workflow.start, node: None, line: 0, text: String::new() };
        of_a_value
            .or_else(|| self.handler(demand, &compass))
            .or_else(|| self.wrong_turn(&compass))
            .or_else(|| self.wrong_wire(&compass))
            .or_else(|| self.at_node(self.last_node()?, "is where the run ends"))
            .unwrap_or_else(whole)
    }

    /// The input that the decision at fault, or the last before the fault, went by.
    pub fn inputs_behind(&self, fault: &Fault, input: &Value) -> Vec<(&'a FieldName, Value)> {
        let workflow = self.book.workflow;
        let end = self.steps.iter().position(|(step, _)| *step == fault.step).map_or(0, |at| at + 2);
        let decisions = self.steps[..end.min(self.steps.len())].windows(2).rev();
        let mut arms = decisions.filter_map(|pair| Some((written_arms(&workflow[pair[0].0].action)?, pair[1].0)));
        let taken = arms.next().and_then(|(arms, went)| arms.iter().find(|arm| arm.next == went));
        let inputs = self.book.vocabulary.fields.iter().filter(|field| field.home == Home::Input);
        let named = inputs.filter(|field| taken.is_some_and(|arm| names(arm, &field.name)));
        named.map(|field| (&field.name, part_of(input, field))).collect()
    }

    fn at_node(&self, node: NodeId, words: &str) -> Option<Fault> {
        let own = &self.book.workflow[node];
        let step = *self.book.ways.entries([own.id.as_str()]).first()?;
        Some(Fault { step, node: Some(node), line: own.line, text: format!("\"{}\" {words}", own.name) })
    }

    /// The first step that came up with a wrong value.
    fn source_of(&self, value: &Value) -> Option<Fault> {
        let workflow = self.book.workflow;
        let (step, _) = self.steps.iter().find(|(_, stored)| stored.iter().any(|whole| holds(whole, value)))?;
        let fault = self.at_node(workflow[*step].node?, &format!("gives {value}"))?;
        let fired = self.events.iter().find_map(|event| match (event, &workflow[*step].action) {
            (Event::Fired(fired), Action::Table { table, .. }) if fired.table == *table => {
                Some(&workflow[*table].rules[fired.matches.first()?.0])
            }
            _ => None,
        });
        Some(match fired {
            Some(rule) => Fault { line: rule.when.line, text: format!("rule {} of {}", rule.id, fault.text), ..fault },
            None => fault,
        })
    }

    /// What follows the mishap that sets the rule off or befalls a step that it needs, unless that is a decision which could have put it right.
    fn handler(&self, demand: usize, compass: &Compass) -> Option<Fault> {
        let (book, clause) = (self.book, self.book.clause_of(demand));
        let is_trigger = |(node, status): &(NodeId, Status)| {
            let sets_off =
                |(own, state): &(Option<NodeId>, StepState)| own.is_none_or(|it| it == *node) && shows(*status, *state);
            clause.triggers.iter().any(sets_off)
                || wanted_steps(compass.effect).contains(&book.workflow[*node].id.as_str())
        };
        let (node, _) = self.mishaps().into_iter().rfind(is_trigger)?;
        let decides = |fault: Fault| {
            let arms = written_arms(&book.workflow[fault.step].action).unwrap_or_default();
            arms.iter().any(|arm| compass.mentions(arm).is_some_and(|count| count > 0))
        };
        self.wire_from(node).filter(|_| !self.wrong_turn(compass).is_some_and(decides))
    }

    fn wrong_turn(&self, compass: &Compass) -> Option<Fault> {
        let went = self.steps.iter().skip(1).map(|(step, _)| Some(*step)).chain([None]);
        let turns =
            self.steps.iter().zip(went).filter_map(|((step, _), went)| Some((*step, compass.culprit(*step, went)?)));
        let (step, (_, arm)) = turns.max_by_key(|(_, ((mentions, _), _))| *mentions)?;
        let text = arm.when.text.as_deref()?.split_whitespace().collect::<Vec<_>>().join(" ");
        Some(Fault { step, node: self.book.workflow[step].node, line: arm.when.line, text })
    }

    /// The connection by which the run comes to what it should avoid, or gets past what it should go through.
    fn wrong_wire(&self, compass: &Compass) -> Option<Fault> {
        let ways = &self.book.ways;
        let beyond = ways.graph.distances_from(compass.targets.iter().copied(), |_| true);
        let visits: Vec<_> = self.visits().collect();
        let is_past = |step: StepId| beyond[step.0] != Graph::UNREACHABLE;
        let pair = visits.windows(2).find(|pair| !is_past(pair[0].0) && is_past(pair[1].0))?;
        self.wire_from(pair[0].1)
    }

    /// Where the node's last visit led.
    fn wire_from(&self, node: NodeId) -> Option<Fault> {
        let workflow = self.book.workflow;
        let next = self.visits().rev().take_while(|(_, own)| *own != node).last();
        let leads = next.map_or("ends the run".to_owned(), |(_, next)| format!("leads to \"{}\"", workflow[next].name));
        let outcome = self.events.iter().rev().find_map(|event| match event {
            Event::Took { outcome, .. } if workflow[*outcome].node == node => Some(&workflow[*outcome]),
            _ => None,
        });
        let fault = self.at_node(node, &leads)?;
        Some(match outcome.filter(|outcome| !outcome.usual) {
            Some(outcome) => Fault { line: outcome.line, text: format!("\"{}\" {leads}", outcome.words), ..fault },
            None => fault,
        })
    }

    /// The outside nodes that the run does not call, and may once the workflow is mended; the nearest first.
    pub fn spare_nodes(&self, demand: usize, fault: StepId) -> Vec<NodeId> {
        let (book, ways, workflow) = (self.book, &self.book.ways, self.book.workflow);
        let effect = &book.demands[demand].effect;
        let supplies = effect.fields().into_iter().filter_map(|name| match &book.vocabulary.field(name)?.home {
            Home::OutputOf(step) => Some(step.as_str()),
            _ => None,
        });
        let mut sources = ways.entries(wanted_steps(effect).into_iter().chain(supplies));
        let is_refusal = match effect {
            Effect::Ends(status) => *status != RunStatus::Success,
            Effect::NeverEnds(status) => *status == RunStatus::Success,
            _ => false,
        };
        let (wanted, mishaps) = (wanted_steps(effect), self.mishaps());
        let goes_so = |step: StepId| ways.mishap_at(step).is_none_or(|(node, _)| mishaps.iter().any(|it| it.0 == node));
        let beyond = ways.graph.distances_from(sources.iter().copied(), goes_so);
        let is_on_the_way = |step: StepId| {
            wanted.is_empty() || beyond[step.0] != Graph::UNREACHABLE || wanted.iter().any(|id| ways.leads_to(step, id))
        };
        sources.push(fault);
        let distances = ways.graph.distances_from(sources, |step| goes_so(step) && is_on_the_way(step));
        let distance = |node: &NodeId| ways.steps_of(*node).iter().map(|step| distances[step.0]).min();
        let mut is_called = vec![false; workflow.nodes.len()];
        for event in &self.events {
            if let Event::Called(call) = event {
                is_called[call.node.0] = true;
            }
        }
        let mut nodes: Vec<NodeId> = workflow
            .node_ids()
            .filter(|node| !is_called[node.0] && matches!(workflow[*node].mock, Mockable::Required(_)))
            .filter(|node| distance(node).is_some_and(|distance| distance != Graph::UNREACHABLE))
            .filter(|node| !is_refusal || ways.successes_after(*node).is_empty())
            .collect();
        nodes.sort_by_key(distance);
        nodes.truncate(MAX_SPARE);
        nodes
    }
}
