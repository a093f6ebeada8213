//! Describes outcomes in words, using the diagram's own labels.

use everypath_core::expr::{Text, Value};

use super::Lowering;
use crate::bpmn::model::{FlowId, Gateway, Guard, Item, ItemId, SequenceFlow, Timer, Trigger};

/// A flow without a label is described by its condition, if that has at most this many bytes. With a longer condition,
/// it is described by where it leads.
const MAX_SHOWN_CONDITION: usize = 80;

static END: Text = arcstr::literal!("the end");

/// Joins a subject and a detail, as in `Approved? yes` or `Review: timeout`.
fn with_detail(subject: &str, detail: &str) -> String {
    format!("{subject}{} {detail}", if subject.ends_with(['?', ':']) { "" } else { ":" })
}

/// Describes the firing of an event, as in `time runs out` or `message Paid`.
fn event_words(event: &Item) -> String {
    if let Some(name) = &event.name {
        return name.to_string();
    }
    match event.trigger() {
        Trigger::Timer(Timer::Fixed(time)) => {
            format!("{} passes", Value::from(*time).as_saved().as_str().unwrap_or("time"))
        }
        Trigger::Timer(_) => "time runs out".into(),
        Trigger::Error(code) => code.as_ref().map_or("an error".into(), |code| format!("error {code}")),
        Trigger::Escalation(code) => code.as_ref().map_or("an escalation".into(), |code| format!("escalation {code}")),
        Trigger::Message(message) => message.name.as_ref().map_or("a message".into(), |name| format!("message {name}")),
        Trigger::Signal(name) => format!("signal {name}"),
        Trigger::Conditional(condition) => condition.text.clone().unwrap_or_default().to_string(),
        Trigger::Cancel => "cancelled".into(),
        _ => event.id.to_string(),
    }
}

fn condition_text(flow: &SequenceFlow) -> Option<&Text> {
    match &flow.guard {
        Guard::When { condition, .. } => condition.text.as_ref(),
        Guard::Asked(text) => text.as_ref(),
        _ => None,
    }
}

impl Lowering<'_, '_> {
    pub fn boundary_words(&self, activity: ItemId, event: ItemId) -> String {
        with_detail(self.model[activity].label(), &event_words(&self.model[event]))
    }

    /// The text that describes, to the user, the outcome in which this start event triggers its event subprocess, such
    /// as `Handle refund: message Cancelled`.
    pub fn starting_words(&self, event: ItemId) -> String {
        let (start, happens) = (&self.model[event], event_words(&self.model[event]));
        match start.parent.and_then(|subprocess| self.model[subprocess].name.as_ref()) {
            Some(subprocess) if *subprocess != happens => with_detail(subprocess, &happens),
            _ => happens,
        }
    }

    /// A name for where a flow leads: that of the first named element along it, looking a few elements ahead and not
    /// past a split. If none has a name, it is `the end` or the id of the flow's target.
    fn destination(&self, flow: &SequenceFlow) -> &Text {
        let model = self.model;
        let onward = |item: &&Item| match item.outgoing[..] {
            [only] => Some(&model[model[only].target]),
            _ => None,
        };
        let ahead = std::iter::successors(Some(&model[flow.target]), onward).take(4);
        ahead.into_iter().find_map(|item| item.name.as_ref()).unwrap_or(if model[flow.target].outgoing.is_empty() {
            &END
        } else {
            &model[flow.target].id
        })
    }

    pub fn flow_words(&self, id: FlowId) -> String {
        let (flow, source) = (&self.model[id], &self.model[self.model[id].source]);
        let condition = condition_text(flow).filter(|text| text.len() <= MAX_SHOWN_CONDITION).map(Text::to_string);
        let label = flow.label.as_ref().map(Text::to_string);
        let to = || format!("on to {}", self.destination(flow));
        match &source.name {
            _ if source.is_gateway(Gateway::OnEvent) => event_words(&self.model[flow.target]),
            Some(name) => with_detail(name, &label.or(condition).unwrap_or_else(to)),
            // The gateway has no name to put before the flow's label. A label of several words can describe the outcome
            // alone, but one such as "yes" cannot, so the flow's condition is shown instead, or else the label with the
            // flow's destination.
            None => match label {
                Some(label) if label.contains(' ') => label,
                Some(label) => condition.unwrap_or_else(|| format!("{label}, {}", to())),
                None => condition.unwrap_or_else(|| format!("Otherwise {}", to())),
            },
        }
    }

    /// The name by which a mock chooses each flow out of an element: the flow's label, or else its destination. If two
    /// names clash, the flow's id is used.
    pub fn answers(&self, id: ItemId) -> Vec<Text> {
        let flows = || self.model[id].outgoing.iter().map(|&flow| &self.model[flow]);
        let wanted: Vec<_> =
            flows().map(|flow| flow.label.as_ref().unwrap_or_else(|| self.destination(flow))).collect();
        let mut counts = rustc_hash::FxHashMap::<_, usize>::default();
        wanted.iter().for_each(|name| *counts.entry(*name).or_default() += 1);
        wanted
            .iter()
            .zip(flows())
            .map(|(name, flow)| if counts[name] == 1 { (*name).clone() } else { flow.id.clone() })
            .collect()
    }

    /// Guesses which outgoing flow of an element is the happy path. It prefers a flow that is drawn straight to the
    /// right, and that does not lead to a timer or have a word such as "reject" in its label.
    pub fn usual_flow(&self, id: ItemId) -> Option<FlowId> {
        let detour = |flow: &FlowId| {
            let flow = &self.model[*flow];
            let (from, to) = flow.points.first().zip(flow.points.last()).unwrap_or((&[0.0; 2], &[0.0; 2]));
            let is_late = matches!(self.model[flow.target].trigger(), Trigger::Timer(_));
            let words =
                format!("{} {}", flow.label.as_deref().unwrap_or_default(), self.destination(flow)).to_lowercase();
            let is_bad = ["reject", "declin", "fail", "error", "cancel", "adjust", "rework"]
                .iter()
                .any(|word| words.contains(word));
            (to[0] < from[0], is_late || is_bad, flow.points.len() > 2 || (to[1] - from[1]).abs() > 5.0)
        };
        self.model[id].outgoing.iter().copied().min_by_key(detour)
    }
}
