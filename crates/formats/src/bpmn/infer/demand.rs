//! Which variables an expression needs, and in what shape.

use everypath_core::expr::{Encoding, Expr, Kinds, Op, Text, Unit};
use everypath_core::workflow::Workflow;
use indexmap::{IndexMap, IndexSet};

use super::shape::{Shape, Sort};

#[derive(Default)]
pub(super) struct Demand {
    /// By variable, whichever scope it is in.
    pub shapes: IndexMap<Text, Shape>,
    bound: Vec<(Text, Shape)>,
    read: IndexSet<Text>,
}

impl Demand {
    /// Notes what it takes for `expr` to have the shape `wanted`, and gives the variables that it takes.
    pub fn of(&mut self, expr: &Expr, wanted: &Shape) -> IndexSet<Text> {
        self.want(expr, wanted);
        std::mem::take(&mut self.read)
    }

    fn want(&mut self, expr: &Expr, wanted: &Shape) {
        match expr {
            Expr::Const(_) | Expr::Slot(_) | Expr::Fail(_) => {}
            Expr::Name(name) => match self.bound.iter_mut().rfind(|(bound, _)| bound == name) {
                Some((_, shape)) => shape.absorb(wanted),
                None => {
                    self.read.insert(name.clone());
                    self.shapes.entry(name.clone()).or_default().absorb(wanted);
                }
            },
            Expr::List(items) => items.iter().for_each(|item| self.want(item, &wanted.item())),
            Expr::Object(fields) => {
                let needed = fields.iter().filter_map(|(key, value)| Some((value, wanted.fields.get(key)?)));
                needed.for_each(|(value, shape)| self.want(value, shape));
            }
            Expr::If(parts) => match &parts[0] {
                // In a FEEL filter, a name is the item's field if it has one.
                Expr::Apply(Op::Is(kinds), tested)
                    if *kinds == !Kinds::MISSING && !matches!(tested[0], Expr::Name(_)) =>
                {
                    self.want(&parts[1], wanted)
                }
                condition => {
                    self.want(condition, &Sort::Bool.into());
                    parts[1..].iter().for_each(|part| self.want(part, wanted));
                }
            },
            Expr::Let(name, parts) => {
                let shape = self.binding(name, |it| it.want(&parts[1], wanted));
                self.want(&parts[0], &shape);
            }
            Expr::Loop(each) => {
                let item = self.binding(&each.item, |it| {
                    it.want(&each.keep, &Sort::Bool.into());
                    it.want(&each.body, &wanted.item());
                });
                self.want(&each.over, &Shape::list_of(item));
            }
            Expr::Apply(op, operands) => {
                for (at, operand) in operands.iter().enumerate() {
                    let other = operands.get(usize::from(at == 0)).map(|other| self.seen(other)).unwrap_or_default();
                    self.want(operand, &operand_shape(op, at, other, wanted));
                }
            }
        }
    }

    fn binding(&mut self, name: &Text, body: impl FnOnce(&mut Self)) -> Shape {
        self.bound.push((name.clone(), Shape::default()));
        body(self);
        self.bound.pop().unwrap_or_default().1
    }

    /// What is known so far of an expression's value.
    fn seen(&self, expr: &Expr) -> Shape {
        match expr {
            Expr::Const(value) => Shape::like(value),
            Expr::Slot(Workflow::NOW) => Shape::time(Unit::DateTime),
            Expr::Name(name) => {
                let bound = self.bound.iter().rfind(|(bound, _)| bound == name).map(|(_, shape)| shape);
                Shape { optional: false, ..bound.or(self.shapes.get(name)).cloned().unwrap_or_default() }
            }
            Expr::List(items) => Shape::list_of(items.iter().fold(Shape::default(), |all, it| all.and(&self.seen(it)))),
            Expr::If(parts) => self.seen(&parts[2]),
            Expr::Apply(Op::Decode(Encoding::Time(unit)), _) => Shape::time(*unit),
            Expr::Apply(Op::Length | Op::Sum | Op::Multiply | Op::Divide, _) => Sort::Number.into(),
            Expr::Apply(Op::OrNull | Op::Add | Op::Subtract, operands) => self.seen(&operands[0]),
            Expr::Apply(Op::Field(key) | Op::Get(key), operands) => {
                self.seen(&operands[0]).fields.swap_remove(key).unwrap_or_default()
            }
            _ => Shape::default(),
        }
    }
}

/// The shape of one operand, given what is known of the `other` and what is `wanted` of the result.
fn operand_shape(op: &Op, at: usize, other: Shape, wanted: &Shape) -> Shape {
    let like = |sort: Sort| if sort == Sort::Text { Shape::free_text() } else { sort.max(Sort::PerhapsNumber).into() };
    match op {
        Op::OrNull => wanted.clone(),
        Op::Field(key) | Op::Get(key) => Shape::with_field(key, wanted.clone()),
        Op::Index if at == 0 => Shape::list_of(wanted.clone()),
        Op::Is(Kinds::ABSENT) => Shape::optional(),
        Op::Is(kinds) if *kinds == !Kinds::ABSENT || *kinds == !Kinds::MISSING => Shape::optional(),
        Op::Is(Kinds::TRUE) | Op::And | Op::Or | Op::Not => Sort::Bool.into(),
        Op::Is(kinds) if *kinds == !Kinds::TRUE => Sort::Bool.into(),
        Op::Same | Op::Equal => other,
        Op::Compare(_) => like(other.sort),
        Op::Add | Op::Subtract if other.sort == Sort::Duration => Sort::DateTime.into(),
        Op::Add | Op::Subtract => like(other.sort),
        Op::Index | Op::Multiply | Op::Divide => Sort::Number.into(),
        Op::Sum => Shape::list_of(Sort::Number.into()),
        Op::Length => Sort::PerhapsList.into(),
        Op::Contains if at == 0 => Shape { sort: Sort::PerhapsList, ..Shape::list_of(other) },
        Op::Contains => other.item(),
        Op::Decode(Encoding::Time(unit)) => Shape::time(*unit),
        Op::Matches(_) | Op::Concat | Op::Decode(_) => Shape::free_text(),
        Op::Call(function) if !function.gives.meets(!(Kinds::NUMBER | Kinds::NULL)) => Sort::PerhapsNumber.into(),
        _ => Shape::default(),
    }
}
