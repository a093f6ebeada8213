//! Going through a list: filters, mapping steps, `$filter`, `$map` and `$sum`.

use jsonata_core::ast::{AstNode, PathStep};

use super::lower::Lowering;
use super::paths::mapping;
use crate::expr::{Expr, Kinds, Op};

fn length(list: &Expr) -> Expr {
    Expr::apply(Op::Length, [list.clone()])
}

impl Lowering<'_> {
    /// The items for which `test` holds, each being the focus in turn.
    pub fn filtered(&mut self, list: &Expr, test: &AstNode) -> Expr {
        let item = self.fresh_name();
        let outer = std::mem::replace(&mut self.focus, Expr::Name(item.clone()));
        let keep = self.truth(test);
        let body = std::mem::replace(&mut self.focus, outer);
        self.sequence(list.clone().each(item, keep, body))
    }

    /// What `step` gives for each item. `library` takes over where lists would have to be flattened.
    pub fn mapped(
        &mut self,
        list: &Expr,
        step: &AstNode,
        library: Expr,
        then: impl FnOnce(&mut Self, Expr) -> Expr,
    ) -> Expr {
        let item = self.fresh_name();
        let outer = std::mem::replace(&mut self.focus, Expr::Name(item.clone()));
        let value = self.lower(step);
        let each = std::mem::replace(&mut self.focus, outer);
        let pairs = list.clone().each(item, true.into(), Expr::object([("item", each), ("value", value)]));
        let pairs = Expr::usually(list.clone().is(Kinds::LIST), pairs, Expr::NULL);
        self.with(vec![pairs], |it, pairs| {
            let nests = |pair: Expr| Expr::any(["item", "value"].map(|key| pair.clone().field(key).is(Kinds::LIST)));
            let name = it.fresh_name();
            let nested = pairs[0].clone().each(name.clone(), nests(Expr::Name(name)), Expr::NULL);
            let values = it.values(pairs[0].clone());
            Expr::usually(length(&nested).same(0), then(it, values), library)
        })
    }

    /// `$filter` or `$map` with a function of the item alone.
    pub fn with_lambda(&mut self, name: &str, list: &Expr, lambda: &AstNode) -> Option<Expr> {
        let AstNode::Lambda { params, body, signature: None, .. } = lambda else { return None };
        let [parameter] = params.as_slice() else { return None };
        let (item, body) = (self.fresh_name(), AstNode::Block(vec![(**body).clone()]));
        if self.holds_code(&body) {
            return None;
        }
        self.locals.push((parameter.clone(), Expr::Name(item.clone())));
        let results = if name == "filter" {
            list.clone().each(item.clone(), self.truth(&body), Expr::Name(item))
        } else {
            let pairs = list.clone().each(item, true.into(), Expr::object([("value", self.lower(&body))]));
            self.values(pairs)
        };
        self.locals.pop();
        Some(self.sequence(results))
    }

    /// `$sum(order.items.price)`, whose last step goes through a list, to judge by its names; or `$sum(items.(price * 2))`.
    pub fn sum_of_field(
        &mut self,
        steps: &[PathStep],
        library: impl FnOnce(&mut Self, &Expr, &PathStep) -> Expr,
    ) -> Option<Expr> {
        let (last, before) = steps.split_last()?;
        let is_plural = |step: &PathStep| matches!(&step.node, AstNode::Name(name) | AstNode::Variable(name) if name.ends_with('s'));
        let is_field = matches!(last.node, AstNode::Name(_)) && last.stages.is_empty() && !last.is_tuple;
        let field = AstNode::Path { steps: vec![last.clone()] };
        let step = match mapping(last).filter(|step| !self.holds_code(step) && !last.is_tuple) {
            Some(step) => step,
            None if is_field && !is_plural(last) && is_plural(before.last()?) => &field,
            None => return None,
        };
        let list = self.path(before)?;
        Some(self.with(vec![list], |it, list| {
            let library = library(it, &list[0], last);
            it.mapped(&list[0], step, library.clone(), |it, values| {
                it.with(vec![values], |_, values| {
                    let sum = Expr::apply(Op::Sum, values.to_vec());
                    Expr::usually(
                        Expr::all([length(&values[0]).same(0).fails(), sum.clone().is(Kinds::NUMBER)]),
                        sum,
                        library,
                    )
                })
            })
        }))
    }

    /// The `value` of each pair that has one.
    fn values(&mut self, pairs: Expr) -> Expr {
        let pair = self.fresh_name();
        let value = Expr::Name(pair.clone()).field("value");
        pairs.each(pair, value.clone().is(!Kinds::MISSING), value)
    }

    /// A sequence of no value is nothing, and a sequence of one is that value.
    pub fn sequence(&mut self, list: Expr) -> Expr {
        self.with(vec![list], |_, list| {
            let only = Expr::apply(Op::Index, [list[0].clone(), 0.into()]);
            Expr::when(
                length(&list[0]).same(0),
                Expr::MISSING,
                Expr::when(length(&list[0]).same(1), only, list[0].clone()),
            )
        })
    }
}
