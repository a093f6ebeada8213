//! A BPMN file, with the differences between vendors ironed out.

use std::ops::Index;

use everypath_core::expr::{Expr, Number, Schema, Text, Time, Unit};
use everypath_core::source::{Line, Problem};
use everypath_core::workflow::Condition;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct ItemId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct FlowId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    /// Camunda 8.
    Zeebe,
    /// Camunda 7, Operaton, Flowable, and diagrams that no engine runs.
    Classic,
}

pub(super) struct BpmnModel {
    pub dialect: Dialect,
    pub items: Vec<Item>,
    pub flows: Vec<Flow>,
    pub processes: Vec<ItemId>,
    /// Each with the element that it is about.
    pub warnings: Vec<(ItemId, Problem)>,
}

/// A process, or a flow node.
pub(super) struct Item {
    pub id: Text,
    pub name: Option<Text>,
    /// What stands in for a missing name: `the end after Pay`.
    pub whereabouts: Option<Text>,
    /// Its XML element's name.
    pub tag: Text,
    pub line: Line,
    pub documentation: Option<Text>,
    pub kind: Kind,
    pub data: Data,
    pub repeat: Option<Repeat>,
    pub parent: Option<ItemId>,
    pub children: Vec<ItemId>,
    /// Those of its children that are event subprocesses.
    pub event_subprocesses: Vec<ItemId>,
    pub incoming: Vec<FlowId>,
    pub outgoing: Vec<FlowId>,
    pub boundaries: Vec<ItemId>,
    /// The activity of a boundary event.
    pub host: Option<ItemId>,
    /// Where its token goes with no flow: from a link to its other end, or from a compensation event to its handler.
    pub jump: Option<ItemId>,
    pub is_for_compensation: bool,
    /// In Camunda 8: a user task that the engine keeps itself.
    pub is_native: bool,
    /// In Camunda 8: it makes a job for a worker.
    pub is_job: bool,
    /// `[x, y, width, height]`.
    pub bounds: Option<[f64; 4]>,
    pub label_bounds: Option<[f64; 4]>,
}

pub(super) enum Kind {
    Process { executable: bool },
    Subprocess(Subprocess),
    Task(Work),
    Gateway(Gateway),
    Event(Event),
}

pub(super) enum Subprocess {
    Embedded,
    OnEvent,
    /// `chosen` gives the ids of the elements to run. Without it, the mock says.
    AdHoc {
        chosen: Option<Expr>,
    },
}

pub(super) enum Work {
    /// A plain or manual task, which engines pass straight through.
    Nothing,
    User,
    /// Waits for this message.
    Receive(Message),
    /// Code outside the model. `connector` is its job type, topic or class, and `caveat` says why it is not run here.
    Outside {
        connector: Option<Text>,
        caveat: Option<Text>,
    },
    Script {
        value: Expr,
        result: Option<Text>,
    },
    Decision(Decision),
    Call(Call),
}

pub(super) struct Decision {
    pub id: Text,
    pub result: Option<Text>,
    pub mapper: Mapper,
}

/// What of a decision's result is stored.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mapper {
    AsItIs,
    SingleEntry,
    SingleResult,
    CollectEntries,
    ResultList,
    /// Flowable: each output goes to the variable of its name.
    Spread,
}

pub(super) struct Call {
    pub process: Text,
    /// Whether the called process gets all variables, beside `passed`.
    pub passes_all: bool,
    pub passed: Vec<Mapping>,
    /// Camunda 7's `out`. Each source reads the variables of the called process.
    pub returned: Vec<Mapping>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gateway {
    Exclusive,
    Parallel,
    Inclusive,
    OnEvent,
}

pub(super) struct Event {
    pub position: Position,
    pub trigger: Trigger,
    pub interrupts: bool,
    /// How often a timer can fire. `None` if there is no limit.
    pub rounds: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Position {
    Start,
    Catch,
    Boundary,
    Throw,
    End,
}

pub(super) enum Trigger {
    None,
    Message(Message),
    Timer(Timer),
    /// Without a code it catches any.
    Error(Option<Text>),
    Escalation(Option<Text>),
    Signal(Text),
    Conditional(Condition),
    Link(Text),
    /// The id of the activity to compensate, if not all.
    Compensation(Option<Text>),
    Cancel,
    Terminate,
}

pub(super) struct Message {
    pub name: Option<Text>,
    pub correlation_key: Option<Expr>,
}

pub(super) enum Timer {
    /// A span, or a date and time.
    Fixed(Time),
    Computed {
        value: Expr,
        is_date: bool,
    },
    Unknown,
}

impl Timer {
    /// How long it runs, if that is always the same.
    pub fn seconds(&self) -> Option<Number> {
        if let Self::Fixed(Time { unit: Unit::Duration, amount, .. }) = self { Some(*amount) } else { None }
    }
}

/// How an element reads and writes variables.
#[derive(Default)]
pub(super) struct Data {
    /// They declare its local variables.
    pub inputs: Vec<Mapping>,
    pub outputs: Vec<Mapping>,
    /// What its listeners set as it starts.
    pub on_start: Vec<Mapping>,
    /// The variables that the file says that its mock gives: form fields, result variables and the like.
    pub declared: Vec<Declared>,
    /// Of its mock's variables, only those that it maps come out.
    pub filters: bool,
    /// It has a listener or a mapping that cannot be run here, so it may set anything.
    pub has_hidden_code: bool,
}

#[derive(Clone)]
pub(super) struct Mapping {
    /// A variable, and the fields under it.
    pub target: Vec<Text>,
    pub source: Expr,
}

pub(super) struct Declared {
    pub name: Text,
    /// That of a form field.
    pub schema: Option<Schema>,
}

/// A multi-instance activity.
pub(super) struct Repeat {
    pub over: Option<Expr>,
    pub times: Option<Expr>,
    pub item: Option<Text>,
    /// Each instance's result, and the variable for the list of them.
    pub collect: Option<Mapping>,
    pub until: Option<Condition>,
    /// Its instances run one after the other.
    pub in_turn: bool,
}

pub(super) struct Flow {
    pub id: Text,
    pub label: Option<Text>,
    pub line: Line,
    pub source: ItemId,
    pub target: ItemId,
    pub guard: Guard,
    /// What its listeners set.
    pub on_take: Vec<Mapping>,
    pub points: Vec<[f64; 2]>,
    pub label_bounds: Option<[f64; 4]>,
}

pub(super) enum Guard {
    Always,
    Default,
    /// Each of `calls` is a free name of the condition, whose value comes from the source's mock.
    When {
        condition: Condition,
        calls: Vec<Text>,
    },
    /// The source's mock says whether it is taken. The text is a condition that cannot be run here.
    Asked(Option<Text>),
}

impl Index<ItemId> for BpmnModel {
    type Output = Item;
    fn index(&self, id: ItemId) -> &Item {
        &self.items[id.0]
    }
}

impl Index<FlowId> for BpmnModel {
    type Output = Flow;
    fn index(&self, id: FlowId) -> &Flow {
        &self.flows[id.0]
    }
}

impl BpmnModel {
    /// Everything inside a process or subprocess, at any depth.
    pub fn contents(&self, container: ItemId) -> Vec<ItemId> {
        let with_contents = |&child: &ItemId| std::iter::once(child).chain(self.contents(child));
        self[container].children.iter().flat_map(with_contents).collect()
    }

    pub fn process(&self, id: &str) -> Option<ItemId> {
        self.processes.iter().copied().find(|&process| self[process].id == id)
    }

    /// The item and those around it, innermost first.
    pub fn ancestry(&self, id: ItemId) -> impl Iterator<Item = ItemId> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// A container's start events or, if it has none, whatever in it nothing leads to.
    pub fn starts(&self, container: ItemId) -> Vec<ItemId> {
        let children = || self[container].children.iter().copied();
        let events: Vec<_> = children().filter(|&id| self[id].is_at(Position::Start)).collect();
        let starts_by_itself = |item: &Item| {
            let is_led_to = !item.incoming.is_empty() || item.host.is_some() || item.is_for_compensation;
            !is_led_to && !item.is_event_subprocess() && !matches!(item.trigger(), Trigger::Link(_))
        };
        if events.is_empty() { children().filter(|&id| starts_by_itself(&self[id])).collect() } else { events }
    }

    /// The start events of a container's event subprocesses.
    pub fn event_subprocess_starts(&self, container: ItemId) -> Vec<ItemId> {
        let subprocesses = self[container].event_subprocesses.iter();
        subprocesses.flat_map(|&id| self.starts(id)).filter(|&id| self[id].is_at(Position::Start)).collect()
    }

    pub fn follows_event_gateway(&self, id: ItemId) -> bool {
        self[id].incoming.iter().any(|&flow| self[self[flow].source].is_gateway(Gateway::OnEvent))
    }

    /// The processes that a run can start in: the executable ones if there are any, less those that the file calls.
    pub fn main_processes(&self) -> Vec<ItemId> {
        let calls =
            |item: &Item, id: ItemId| matches!(&item.kind, Kind::Task(Work::Call(call)) if call.process == self[id].id);
        let mut chosen: Vec<_> = self.processes.iter().copied().filter(|&id| !self.starts(id).is_empty()).collect();
        let mut prefer = |keep: &dyn Fn(ItemId) -> bool| {
            if chosen.iter().any(|&id| keep(id)) {
                chosen.retain(|&id| keep(id));
            }
        };
        prefer(&|id| matches!(self[id].kind, Kind::Process { executable: true }));
        prefer(&|id| !self.items.iter().any(|item| calls(item, id)));
        chosen
    }
}

impl Item {
    pub fn label(&self) -> &Text {
        self.name.as_ref().or(self.whereabouts.as_ref()).unwrap_or(&self.id)
    }

    pub fn event(&self) -> Option<&Event> {
        match &self.kind {
            Kind::Event(event) => Some(event),
            _ => None,
        }
    }

    pub fn work(&self) -> Option<&Work> {
        match &self.kind {
            Kind::Task(work) => Some(work),
            _ => None,
        }
    }

    pub fn trigger(&self) -> &Trigger {
        self.event().map_or(&Trigger::None, |event| &event.trigger)
    }

    pub fn interrupts(&self) -> bool {
        self.event().is_some_and(|event| event.interrupts)
    }

    pub fn rounds(&self) -> Option<usize> {
        self.event()?.rounds
    }

    pub fn is_at(&self, position: Position) -> bool {
        self.event().is_some_and(|event| event.position == position)
    }

    pub fn throws(&self) -> bool {
        self.is_at(Position::Throw) || self.is_at(Position::End)
    }

    pub fn is_gateway(&self, gateway: Gateway) -> bool {
        matches!(self.kind, Kind::Gateway(kind) if kind == gateway)
    }

    pub fn is_event_subprocess(&self) -> bool {
        matches!(self.kind, Kind::Subprocess(Subprocess::OnEvent))
    }

    /// The message that it waits for or sends.
    pub fn message(&self) -> Option<&Message> {
        match &self.kind {
            Kind::Task(Work::Receive(message)) | Kind::Event(Event { trigger: Trigger::Message(message), .. }) => {
                Some(message)
            }
            _ => None,
        }
    }
}

impl Mapping {
    pub fn new(variable: impl Into<Text>, source: Expr) -> Self {
        Self { target: vec![variable.into()], source }
    }

    pub fn variable(&self) -> &Text {
        &self.target[0]
    }
}
