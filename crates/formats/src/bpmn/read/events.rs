//! Reads events and their triggers.

use everypath_core::expr::{Expr, Text, Time, Unit, Value};
use everypath_core::workflow::Workflow;

use super::structure::Reader;
use super::xml_values::{extensions, reference};
use crate::bpmn::model::{ElementData, Event, ItemKind, Mapping, Message, Position, Timer, Trigger};
use crate::xml::Element;

impl<'a> Reader<'a> {
    pub fn event(&mut self, element: &Element, position: Position, data: &mut ElementData) -> ItemKind {
        let shared =
            element.children_named("eventDefinitionRef").filter_map(|it| self.elements.get(&*it.text).copied());
        let own = element.children.iter().filter(|child| child.name.ends_with("EventDefinition"));
        let definitions: Vec<_> = own.chain(shared).collect();
        if definitions.len() > 1 {
            let message = "an event with several triggers is not modelled, and only its first counts".into();
            self.warn(element, message, "draw an event for each trigger");
        }
        let trigger = definitions.first().map_or(Trigger::None, |definition| self.trigger(element, definition, data));
        let goes_on = ["cancelActivity", "isInterrupting"].iter().any(|key| element.attribute(key) == Some("false"));
        let interrupts = !goes_on || matches!(trigger, Trigger::Error(_) | Trigger::Cancel);
        let rounds = match trigger {
            Trigger::Timer(_) => definitions.first().and_then(|timer| rounds_of(timer)),
            _ => None,
        };
        ItemKind::Event(Event { position, trigger, interrupts, rounds })
    }

    fn trigger(&mut self, event: &Element, definition: &Element, data: &mut ElementData) -> Trigger {
        let label = || Text::from(event.attribute("name").unwrap_or_default());
        match definition.name.trim_end_matches("EventDefinition") {
            "message" => Trigger::Message(self.message(definition)),
            "timer" => Trigger::Timer(self.timer(definition)),
            "error" => {
                for (attribute, field) in [("errorCodeVariable", "error"), ("errorMessageVariable", "message")] {
                    let stored = |variable| Mapping::new(variable, Workflow::ERROR.read().get(field));
                    data.on_start.extend(definition.attribute(attribute).map(stored));
                }
                // An error event's `errorRef` should be the id of an `error` element, which holds the error code. If no
                // element has that id, the Flowable engine uses the `errorRef` itself as the code, and so do we.
                let dangling = reference(definition, "errorRef").filter(|id| !self.elements.contains_key(id));
                Trigger::Error(self.named(definition, "errorRef", "errorCode").or(dangling.map(Text::from)))
            }
            "escalation" => Trigger::Escalation(self.named(definition, "escalationRef", "escalationCode")),
            "signal" => Trigger::Signal(self.named(definition, "signalRef", "name").unwrap_or_else(label)),
            "link" => Trigger::Link(definition.attribute("name").map_or_else(label, Text::from)),
            "compensate" => Trigger::Compensation(reference(definition, "activityRef").map(Text::from)),
            "cancel" => Trigger::Cancel,
            "terminate" => Trigger::Terminate,
            // A conditional event whose condition cannot be run is treated as a message event, which fires when a mock
            // says so.
            "conditional" => (definition.child("condition").and_then(|it| self.watched_condition(it)))
                .map_or(Trigger::Message(Message { name: None, correlation_key: None }), Trigger::Conditional),
            _ => Trigger::None,
        }
    }

    fn referred(&self, element: &Element, attribute: &str) -> Option<&'a Element> {
        self.elements.get(reference(element, attribute)?).copied()
    }

    /// Follows the attribute `reference` of `element`, such as `errorRef`, to the element with that id, and returns
    /// that element's `attribute`, such as `errorCode`.
    fn named(&self, element: &Element, reference: &str, attribute: &str) -> Option<Text> {
        self.referred(element, reference)?.attribute(attribute).map(Text::from)
    }

    pub fn message(&mut self, element: &Element) -> Message {
        let subscription = self.referred(element, "messageRef").and_then(|it| extensions(it, "subscription").next());
        Message {
            name: self.named(element, "messageRef", "name"),
            correlation_key: subscription.and_then(|it| self.value_at(it, "correlationKey")),
        }
    }

    /// Reads a timer definition. For a repeating timer such as `R3/P1D`, the length is that of one interval, here a
    /// day.
    fn timer(&mut self, definition: &Element) -> Timer {
        let Some(time) = definition.children.iter().find(|it| it.name.starts_with("time") && !it.text.is_empty())
        else {
            return Timer::Unknown;
        };
        let fixed = |text: &str| {
            let units = [Unit::Duration, Unit::Months, Unit::DateTime];
            units.into_iter().find_map(|unit| Time::parse(unit, text.rsplit('/').next()?))
        };
        match self.value(time, &time.text) {
            Some(Expr::Const(Value::Time(time))) => Timer::Fixed(time),
            Some(Expr::Const(value)) => value.as_str().and_then(fixed).map_or(Timer::Unknown, Timer::Fixed),
            Some(value) => Timer::Computed { value, is_date: time.name == "timeDate" },
            None => Timer::Unknown,
        }
    }
}

/// How often a timer can fire: once for a duration or a date, and three times for a cycle such as `R3/P1D`. A cycle
/// without a count has no limit, and gives `None`.
fn rounds_of(timer: &Element) -> Option<usize> {
    let Some(cycle) = timer.child_text("timeCycle") else {
        return timer.child_text("timeDuration").or(timer.child_text("timeDate")).map(|_| 1);
    };
    cycle.trim_start_matches(['=', '"', ' ']).strip_prefix('R')?.split('/').next()?.parse().ok()
}
