//! How outcomes read, in the diagram's own labels.

use everypath_core::expr::{Text, Value};

use super::super::model::{Flow, FlowId, Gateway, Guard, Item, ItemId, Timer, Trigger};
use super::lowering::Lowering;

/// How many characters of a condition stand in for a missing label.
const SHORT: usize = 80;

static END: Text = arcstr::literal!("the end");

/// `Approved? yes`, or `Review: timeout`.
fn of(subject: &str, detail: &str) -> String {
    format!("{subject}{} {detail}", if subject.ends_with(['?', ':']) { "" } else { ":" })
}

/// What happens when an event fires.
fn happening(event: &Item) -> String {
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

fn written(flow: &Flow) -> Option<&Text> {
    match &flow.guard {
        Guard::When { condition, .. } => condition.text.as_ref(),
        Guard::Asked(text) => text.as_ref(),
        _ => None,
    }
}

impl Lowering<'_, '_> {
    pub fn boundary_words(&self, activity: ItemId, event: ItemId) -> String {
        of(self.model[activity].label(), &happening(&self.model[event]))
    }

    /// Of an event subprocess's start event.
    pub fn starting_words(&self, event: ItemId) -> String {
        let (start, happens) = (&self.model[event], happening(&self.model[event]));
        match start.parent.and_then(|subprocess| self.model[subprocess].name.as_ref()) {
            Some(subprocess) if *subprocess != happens => of(subprocess, &happens),
            _ => happens,
        }
    }

    /// The label of the first element with one that a flow leads straight to.
    fn destination(&self, flow: &Flow) -> &Text {
        let model = self.model;
        let onward = |item: &&Item| {
            item.outgoing.first().filter(|_| item.outgoing.len() == 1).map(|&it| &model[model[it].target])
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
        let condition = written(flow).filter(|text| text.len() <= SHORT).map(Text::to_string);
        let label = flow.label.as_ref().map(Text::to_string);
        let to = || format!("on to {}", self.destination(flow));
        match &source.name {
            _ if source.is_gateway(Gateway::OnEvent) => happening(&self.model[flow.target]),
            Some(name) => of(name, &label.or(condition).unwrap_or_else(to)),
            // Without the question, an answer such as "yes" says nothing.
            None => match label {
                Some(label) if label.contains(' ') => label,
                Some(label) => condition.unwrap_or_else(|| format!("{label}, {}", to())),
                None => condition.unwrap_or_else(|| format!("Otherwise {}", to())),
            },
        }
    }

    /// What a mock calls each flow out of an element: its label, or else where it leads, or else its id.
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

    /// People draw the way that things usually go as a straight line to the right.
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
