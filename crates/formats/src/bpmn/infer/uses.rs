//! The expressions of each element, and the variables that it therefore needs.

use std::sync::Arc;

use everypath_core::expr::{Expr, Op, Schema, Text};
use indexmap::IndexMap;

use super::super::model::{BpmnModel, Dialect, Guard, Item, Kind, Mapping, Subprocess, Timer, Trigger, Work};
use super::demand::Demand;
use super::shape::{Shape, Sort};

/// What the decision of a business rule task does with variables.
#[derive(Default)]
pub(in super::super) struct Summary {
    pub conditions: Vec<Expr>,
    pub values: Vec<Mapping>,
    /// What its file says of the variables that it reads.
    pub types: IndexMap<Text, Arc<Schema>>,
}

/// When an element reads a variable.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Moment {
    Starting,
    /// In an output mapping, where its own mock's variables can be seen.
    Mapping,
    /// In the condition of a flow out of it.
    Leaving,
}

/// An expression of an element.
pub(super) struct Use<'a> {
    moment: Moment,
    pub expr: &'a Expr,
    purpose: Purpose<'a>,
}

enum Purpose<'a> {
    /// It decides something, and needs this shape.
    Decides(Shape),
    /// It matters as far as this variable does.
    Feeds(&'a [Text]),
    /// It becomes an item of this variable.
    Joins(&'a Text),
    /// Its items matter as far as this variable does, and their number decides something.
    Lists(Option<&'a Text>),
    /// It decides nothing.
    Shows,
}

pub(super) fn uses<'a>(model: &'a BpmnModel, item: &'a Item, decision: Option<&'a Summary>) -> Vec<Use<'a>> {
    let mut uses = Vec::new();
    let mut add = |moment, expr, purpose| uses.push(Use { moment, expr, purpose });
    let decides = |sort: Sort| Purpose::Decides(sort.into());
    let needed = |sort| if model.dialect == Dialect::Zeebe { decides(sort) } else { Purpose::Shows };
    for mapping in item.data.inputs.iter().chain(&item.data.on_start).chain(decision.iter().flat_map(|it| &it.values)) {
        add(Moment::Starting, &mapping.source, Purpose::Feeds(&mapping.target));
    }
    decision.iter().flat_map(|it| &it.conditions).for_each(|it| add(Moment::Starting, it, decides(Sort::Bool)));
    item.data.outputs.iter().for_each(|it| add(Moment::Mapping, &it.source, Purpose::Feeds(&it.target)));
    for flow in item.outgoing.iter().map(|&flow| &model[flow]) {
        flow.on_take.iter().for_each(|it| add(Moment::Leaving, &it.source, Purpose::Feeds(&it.target)));
        if let Guard::When { condition, .. } = &flow.guard {
            add(Moment::Leaving, &condition.expr, decides(Sort::Bool));
        }
    }
    if let Some(repeat) = &item.repeat {
        repeat.over.iter().for_each(|over| add(Moment::Starting, over, Purpose::Lists(repeat.item.as_ref())));
        repeat.times.iter().for_each(|times| add(Moment::Starting, times, decides(Sort::Number)));
        repeat.until.iter().for_each(|until| add(Moment::Mapping, &until.expr, decides(Sort::Bool)));
        repeat.collect.iter().for_each(|it| add(Moment::Mapping, &it.source, Purpose::Joins(it.variable())));
    }
    if let Some(key) = item.message().and_then(|message| message.correlation_key.as_ref()) {
        add(Moment::Starting, key, needed(Sort::Unknown));
    }
    match (&item.kind, item.trigger()) {
        (_, Trigger::Conditional(condition)) => add(Moment::Starting, &condition.expr, decides(Sort::Bool)),
        (_, Trigger::Timer(Timer::Computed { value, is_date })) => {
            add(Moment::Starting, value, needed(if *is_date { Sort::DateTime } else { Sort::Duration }))
        }
        (Kind::Subprocess(Subprocess::AdHoc { chosen: Some(chosen) }), _) => {
            add(Moment::Starting, chosen, Purpose::Lists(None))
        }
        (Kind::Task(Work::Script { value, result }), _) => {
            add(Moment::Starting, value, Purpose::Feeds(result.as_slice()))
        }
        (Kind::Task(Work::Call(call)), _) => {
            call.passed.iter().for_each(|it| add(Moment::Starting, &it.source, Purpose::Shows));
            call.returned.iter().for_each(|it| add(Moment::Mapping, &it.source, Purpose::Feeds(&it.target)));
        }
        _ => {}
    }
    uses
}

/// A variable that an element needs.
pub(super) struct Need {
    pub variable: Text,
    pub moment: Moment,
    /// It is read to compute its own next value, as a counter is.
    pub counts: bool,
    /// It is mapped to a variable of the same name.
    pub passes: bool,
}

pub(super) fn needs_of(uses: &[Use], demand: &mut Demand) -> Vec<Need> {
    let mut needs = Vec::new();
    for it in uses.iter().rev() {
        let (wanted, target) = match &it.purpose {
            Purpose::Decides(shape) => (Some(shape.clone()), None),
            Purpose::Feeds([variable, keys @ ..]) => {
                let whole = demand.shapes.get(variable);
                (keys.iter().fold(whole, |shape, key| shape?.fields.get(key)).cloned(), Some(variable))
            }
            Purpose::Joins(list) => (demand.shapes.get(*list).map(Shape::item), None),
            Purpose::Lists(item) => {
                let item = item.and_then(|name| demand.shapes.get(name)).cloned();
                (Some(Shape::list_of(item.unwrap_or_default())), None)
            }
            Purpose::Feeds([]) | Purpose::Shows => (None, None),
        };
        let Some(wanted) = wanted else { continue };
        let mut adds = false;
        it.expr.walk(&mut |part| adds |= matches!(part, Expr::Apply(Op::Add | Op::Subtract, _)));
        needs.extend(demand.of(it.expr, &wanted).into_iter().rev().map(|variable| {
            let own = target == Some(&variable);
            Need { variable, moment: it.moment, counts: own && adds, passes: own && !adds }
        }));
    }
    needs.reverse();
    needs
}
