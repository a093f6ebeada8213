//! Reads a decision table in a document, as a rule for each cell that gives a result.

use everypath_core::expr::Relation;

use super::Grammar;
use super::demand::ids;
use super::statement::needs;
use crate::ReferencedTable;
use crate::rule::{Condition, Effect, FieldName, Operand, Rule, VisitState};
use crate::vocabulary::NodeKind;
use crate::wording::{Class, Phrase, Word, words};

impl Grammar<'_> {
    /// Turns a table in a requirements document into rules, one for each cell that gives a result. `sentence` is the
    /// text that refers to the table. Returns `None` if a cell is not understood, or if the sentence adds a condition
    /// such as `except for new customers`, which the rules would miss.
    pub(super) fn table(self, sentence: &[Word], table: &ReferencedTable) -> Option<Vec<Rule>> {
        let adds = sentence.iter().any(|word| {
            word.quantity.is_some() || word.is("if unless except only where when") || word.is_a(Class::Negation)
        });
        if adds
            || !sentence.has("table|matrix|schedule|annex|appendix|below|following")
            || !self.lexicon.mentions(self.lexicon.facts(), sentence).is_empty()
        {
            return None;
        }
        let headers: Vec<Vec<Word>> = table.header.iter().map(|header| words(header)).collect();
        let mut rules: Vec<Rule> =
            table.rows.iter().map(|_| Rule { when: None, unless: None, effects: Vec::new() }).collect();
        let mut results: Vec<(&Vec<Word>, Vec<Vec<Word>>)> = Vec::new();
        for (column, header) in headers.iter().enumerate() {
            let cells =
                table.rows.iter().map(|row| row.get(column).map(|cell| words(cell))).collect::<Option<Vec<_>>>()?;
            match cells.iter().map(|cell| self.selector(header, cell)).collect::<Option<Vec<_>>>() {
                Some(selectors) if column + 1 < headers.len() => rules
                    .iter_mut()
                    .zip(selectors)
                    .for_each(|(rule, more)| rule.when = Condition::all(rule.when.take().into_iter().chain(more))),
                _ => results.push((header, cells)),
            }
        }
        let mut all = Vec::new();
        for (header, cells) in &results {
            let cases = self.result_field(header).is_none().then(|| self.column_cases(header, &results)).flatten();
            let about = if cases.is_some() { sentence } else { header };
            for (row, cell) in rules.iter().zip(cells) {
                let when = Condition::all(row.when.clone().into_iter().chain(cases.clone()))?;
                all.push(Rule { when: Some(when), unless: None, effects: self.result(about, cell)? });
            }
        }
        (!all.is_empty()).then_some(all)
    }

    /// Parses a table cell that says when its row applies: `over $500` under the header `Amount` gives `amount > 500`.
    /// Returns `None` if the cell states no condition, or is about a field that the workflow computes, since such a
    /// cell is a result.
    fn selector(self, header: &[Word], cell: &[Word]) -> Option<Vec<Condition>> {
        if cell.len() < 2 && (cell.is_empty() || cell.has("any|all|–|—")) {
            return Some(Vec::new());
        }
        let header: Vec<Word> = header.iter().take_while(|word| !word.is("(")).cloned().collect();
        let conditions: Vec<Condition> = match cell {
            [answer] if answer.is("yes") => self.condition(&header),
            [answer] if answer.is("no") => self.condition(&[cell, &header].concat()),
            _ => self
                .condition(&[header.as_slice(), cell].concat())
                .or_else(|| if cell.iter().all(|word| word.quantity.is_none()) { self.condition(cell) } else { None }),
        }?;
        let is_computed =
            |name: &FieldName| self.lexicon.fields.iter().any(|it| it.is_computed && it.field.name == *name);
        (!conditions.is_empty() && !conditions.iter().flat_map(Condition::fields).any(is_computed))
            .then_some(conditions)
    }

    /// Parses the header of a table's result column as a condition, for tables that have one such column for each kind
    /// of case. `Existing customer` may give `existing is true`. If a header such as `New customer` names no field, but
    /// the other of the last two columns tests a boolean field, it gets the opposite test.
    fn column_cases(self, header: &[Word], results: &[(&Vec<Word>, Vec<Vec<Word>>)]) -> Option<Condition> {
        let cases = |header: &[Word]| Condition::all(self.facts(header, &[])?);
        cases(header).or_else(|| match results {
            [.., (first, _), (second, _)] if second.as_slice() == header || first.as_slice() == header => {
                match cases(first).or_else(|| cases(second))? {
                    Condition::Compare(field, comparison, Operand::Boolean(value)) => {
                        Some(Condition::Compare(field, comparison, Operand::Boolean(!value)))
                    }
                    _ => None,
                }
            }
            _ => None,
        })
    }

    fn result(self, about: &[Word], cell: &[Word]) -> Option<Vec<Effect>> {
        let value = self.result_field(about).and_then(|field| {
            let (value, place) = self.constant(field, cell)?;
            (place.len() == cell.len()).then(|| vec![Effect::Sets(field.field.name.clone(), Relation::Equal, value)])
        });
        let approvers = || -> Option<Vec<Effect>> {
            let approver =
                |name| self.nodes(name).filter(|nodes| nodes.iter().all(|node| node.kind == NodeKind::Approval));
            cell.split(|word| word.is("and , + then"))
                .filter(|name| !name.is_empty())
                .map(|name| needs(&ids(&approver(name)?), VisitState::Completed, Vec::new()))
                .collect()
        };
        value
            .or_else(|| self.demand(cell, false).filter(|effects| !matches!(effects[0], Effect::Does { .. })))
            .or_else(approvers)
            .filter(|effects: &Vec<Effect>| !effects.is_empty())
    }
}
