//! Reads what a statement demands: `be refused with the code LATE`, `need the CFO's approval`, `never be paid`.

use everypath_core::expr::Relation;
use everypath_core::workflow::RunStatus;
use rust_decimal::prelude::ToPrimitive;

use super::Grammar;
use super::fact::{clear_best, scaled};
use crate::rule::{Condition, Effect, Operand, Operator, VisitState};
use crate::vocabulary::{FieldSource, NamedNode, NodeKind};
use crate::wording::{Class, FieldWords, Phrase, Unit, Word};

impl<'a> Grammar<'a> {
    /// Parses a phrase such as `be refused` into a rule's effects. `is_denied` means that the phrase was negated, and
    /// that the caller has removed its `not` or `never`.
    pub(super) fn demand(self, phrase: &[Word], is_denied: bool) -> Option<Vec<Effect>> {
        let without = |unwanted: &dyn Fn(&Word) -> bool| {
            phrase.iter().filter(|word| !unwanted(word)).cloned().collect::<Vec<_>>()
        };
        if phrase.iter().any(|word| word.stem == "automatic")
            && phrase.iter().any(|word| word.stem == "approv")
            && !phrase.has_a(Class::Needing)
        {
            return self.automatic(&without(&|word| word.stem == "automatic"), is_denied).map(|effect| vec![effect]);
        }
        if let Some(count) = phrase.iter().find(|word| word.quantity.is_some_and(|it| it.unit == Unit::Times)) {
            let is_ceiling = count.comparison == Some(if is_denied { Relation::GREATER } else { Relation::AT_MOST });
            let node =
                self.node(&without(&|word| word == count), |_| is_ceiling && !phrase.has("retry|retried|retries"))?;
            return Some(vec![Effect::AtMost { node: node.id.clone(), times: count.quantity?.value.to_u32()? }]);
        }
        if phrase.has_a(Class::Skipping) && !is_denied {
            return Some(vec![Effect::Never(ids(&self.nodes(&without(&|word| word.is_a(Class::Skipping)))?))]);
        }
        if is_denied {
            return self.prohibition(phrase).map(|effect| vec![effect]);
        }
        self.ending(phrase).or_else(|| {
            self.value(phrase)
                .or_else(|| self.formula(phrase))
                .or_else(|| self.visit(phrase))
                .or_else(|| self.approvals(phrase))
                .map(|effect| vec![effect])
        })
    }

    fn automatic(self, phrase: &[Word], is_denied: bool) -> Option<Effect> {
        let is_approval = |node: &NamedNode| node.kind == NodeKind::Approval;
        let names_no_node = phrase
            .iter()
            .all(|word| self.lexicon.is_idle(word) || word.stem == "approv" || word.is("eligible granted"));
        let node = match self
            .lexicon
            .vocabulary
            .nodes
            .iter()
            .filter(|node| is_approval(node))
            .collect::<Vec<_>>()
            .as_slice()
        {
            [_, ..] if names_no_node && is_denied => return Some(Effect::NeverAutomatically(None)),
            [only] if names_no_node => *only,
            _ => self.node(phrase, is_approval)?,
        };
        Some(if is_denied {
            Effect::NeverAutomatically(Some(node.id.clone()))
        } else {
            Effect::ApprovesAutomatically(node.id.clone())
        })
    }

    /// Parses a negated demand, such as `never be paid`, into an effect that forbids something. Returns `None` for
    /// `does not need an approval`, because that makes the approval optional and does not forbid it.
    fn prohibition(self, phrase: &[Word]) -> Option<Effect> {
        if phrase.has_a(Class::Needing) {
            return None;
        }
        let is_bare = |verb: &dyn Fn(&Word) -> bool| {
            phrase.iter().any(verb) && phrase.iter().all(|word| verb(word) || self.lexicon.is_idle(word))
        };
        if is_bare(&|word| word.is("approved accepted granted allowed permitted")) {
            return Some(Effect::NeverEnds(RunStatus::Success));
        }
        // `The letter must not name the owner` restricts what the letter says, and must not become a rule that the
        // letter is never sent. So give up if the verb after `must` or `shall` (here `name`) is unknown to the
        // workflow.
        if phrase.windows(2).any(|pair| {
            pair[0].is("shall must") && self.lexicon.is_particular(&pair[1]) && !self.lexicon.knows(&pair[1])
        }) && phrase.opening("shall|must|it|we|the system").is_none()
        {
            return None;
        }
        let nodes = self.nodes(phrase)?;
        let bans_the_answer = nodes.iter().any(|node| node.kind == NodeKind::Approval)
            && !phrase.has_a(Class::Routing)
            && !phrase.has("reach");
        (!bans_the_answer).then(|| Effect::Never(ids(&nodes)))
    }

    /// Reads a demand on how the run ends, such as `be refused` or `close with the outcome LAPSED`.
    fn ending(self, phrase: &[Word]) -> Option<Vec<Effect>> {
        let outputs = self.lexicon.fields.iter().filter(|it| it.field.home == FieldSource::Output);
        let is_code = |at: usize| {
            phrase[at].raw.chars().all(|c| !c.is_lowercase())
                || phrase[..at].last().is_some_and(|word| word.is_a(Class::Ending) || word.is("as"))
        };
        let codes: Vec<_> =
            self.lexicon.mentions(outputs, phrase).into_iter().filter(|mention| is_code(mention.place.start)).collect();
        let rest: Vec<&Word> = phrase
            .iter()
            .enumerate()
            .filter(|(at, _)| !codes.iter().any(|code| code.place.contains(at)))
            .map(|(_, word)| word)
            .collect();
        let is_explained = |word: &&Word| {
            self.lexicon.is_idle(word)
                || word.is_a(Class::Ending)
                || word.is_a(Class::Rejecting)
                || codes.iter().any(|code| code.field.has(word))
        };
        let tells_someone = rest.iter().any(|word| word.stem == "notify" || word.is("email emailed message sent"));
        if !rest.iter().all(is_explained) || tells_someone {
            return None;
        }
        match codes.as_slice() {
            [code] => {
                Some(vec![Effect::EndsWith(code.field.field.name.clone(), Operand::Text(code.member.to_owned()))])
            }
            [] if phrase.has_a(Class::Rejecting) && self.lexicon.vocabulary.statuses.contains(&RunStatus::Rejected) => {
                Some(vec![Effect::Ends(RunStatus::Rejected)])
            }
            _ => None,
        }
    }

    /// Reads a demand for a constant value, such as `a fee of $25 is charged` or `the priority is set to high`.
    fn value(self, phrase: &[Word]) -> Option<Effect> {
        let field = self.result_field(phrase)?;
        let (value, place) = self.constant(field, phrase)?;
        let mut rest = phrase.iter().enumerate().filter(|(at, _)| !place.contains(at)).map(|(_, word)| word);
        let is_explained = |word: &Word| {
            self.lexicon.is_idle(word)
                || field.has(word)
                || word.is("set charged charge assigned equal pay pays attract attracts incur incurs")
        };
        rest.all(is_explained).then(|| Effect::Sets(field.field.name.clone(), Relation::Equal, value))
    }

    /// Reads a demand for a computed value, such as `the fee is 10% of the rent` or `the refund is the total less $5`.
    pub(super) fn formula(self, phrase: &[Word]) -> Option<Effect> {
        let verb = phrase.place_of("be equal to|is equal to|equals|equal|be|is")?;
        let (subject, value) = (&phrase[..verb.start], &phrase[verb.end..]);
        let field = self.result_field(subject).filter(|it| {
            it.field.kind.is_numeric() && subject.iter().all(|word| it.has(word) || self.lexicon.is_idle(word))
        })?;
        let amount = |side: &[Word]| match side.iter().position(|word| word.quantity.is_some()) {
            None => Some(self.numeric_field(side)?.term()),
            Some(at)
                if side[at].comparison.is_some()
                    || !side[..at].iter().all(|word| field.has(word) || self.lexicon.is_idle(word)) =>
            {
                None
            }
            Some(at) => match side[at].quantity?.share() {
                Some(share) => Some(scaled(share, self.numeric_field(&side[at + 1..])?)),
                None => side[at + 1..]
                    .iter()
                    .all(|word| self.lexicon.is_idle(word))
                    .then_some(Operand::Number(side[at].quantity?.value)),
            },
        };
        let term = match value.place_of("less|minus|plus") {
            Some(sign) => {
                let operator = if value[sign.start].is("plus") { Operator::Add } else { Operator::Subtract };
                Operand::Arithmetic(
                    Box::new(amount(&value[..sign.start])?),
                    operator,
                    Box::new(amount(&value[sign.end..])?),
                )
            }
            None => amount(value)?,
        };
        Some(Effect::Sets(field.field.name.clone(), Relation::Equal, term))
    }

    /// The field that the phrase names, such as `fee`, among the run's outputs and the values that the workflow
    /// computes. Outputs are preferred.
    pub(super) fn result_field(self, phrase: &[Word]) -> Option<&'a FieldWords<'a>> {
        let is_named =
            |it: &&FieldWords| phrase.iter().any(|word| it.name.contains(&word.stem) && !self.lexicon.is_generic(word));
        let score = |it: &FieldWords| {
            it.name
                .iter()
                .map(|stem| if phrase.iter().any(|word| word.stem == *stem) { 1.0 } else { -0.1 })
                .sum::<f64>()
                + if it.is_computed { 0.0 } else { 0.5 }
        };
        let results = self.lexicon.fields.iter().filter(|it| it.field.home == FieldSource::Output || it.is_computed);
        clear_best(results.filter(is_named).map(|it| (score(it), it)))
    }

    /// The constant that the phrase gives for the field, such as 25 in `a fee of $25`, with the range of words that
    /// spell it.
    pub(super) fn constant(
        self,
        field: &'a FieldWords<'a>,
        phrase: &[Word],
    ) -> Option<(Operand, std::ops::Range<usize>)> {
        if !field.field.kind.is_numeric() {
            let [mention] = <[_; 1]>::try_from(self.lexicon.mentions([field].into_iter(), phrase)).ok()?;
            return Some((Operand::Text(mention.member.to_owned()), mention.place));
        }
        let at = phrase.iter().position(|word| word.quantity.is_some() && word.comparison.is_none())?;
        let quantity = phrase[at].quantity?;
        // A percentage is ambiguous: `a fee of 10%` probably means a tenth of some other amount, and not that the fee
        // is 10. So it is accepted as a constant only if the field itself holds a percentage, such as an interest rate.
        let is_rate = field.unit == Unit::Percent || field.name.iter().any(|stem| stem == "apr");
        (quantity.unit != Unit::Percent || is_rate)
            .then(|| (Operand::Number(quantity.in_unit(field.unit).unwrap_or(quantity.value)), at..at + 1))
    }

    /// Reads a demand for several approvals, such as `both the agent and the owner must approve`.
    fn approvals(self, phrase: &[Word]) -> Option<Effect> {
        let approver = |name| {
            self.node(name, |node| node.kind == NodeKind::Approval)
                .map(|node| Condition::Node(node.id.clone(), VisitState::Completed))
        };
        let names = phrase.split(|word| word.is("and ,")).filter(|name| !name.is_empty());
        let what = Condition::all(names.map(approver).collect::<Option<Vec<_>>>()?)?;
        phrase
            .iter()
            .any(|word| word.stem == "approv" && !phrase.has_a(Class::Routing))
            .then_some(Effect::Needs { what, before: Vec::new() })
    }

    /// Reads a condition that the input must meet for the run to succeed, such as `must have a guarantor` or
    /// `the rent must not exceed 5,000`.
    pub(super) fn prerequisite(self, phrase: &[Word], is_denied: bool) -> Option<Effect> {
        if !phrase.has("must|shall|need|needs|require|requires|has to|have to") {
            return None;
        }
        let facts = self.facts(phrase, &[])?;
        let what = Condition::all(facts)?;
        let fields = what.fields();
        let is_input = self.lexicon.vocabulary.field(fields.first()?)?.home == FieldSource::Input;
        let is_one_fact = matches!(what, Condition::Compare(..)) || fields.iter().all(|field| *field == fields[0]);
        let is_member = matches!(what, Condition::Compare(_, _, Operand::Text(_)));
        (is_input && is_one_fact && !is_member).then(|| Effect::Needs {
            what: if is_denied { Condition::Not(Box::new(what)) } else { what },
            before: Vec::new(),
        })
    }

    /// Reads a demand that the run visits a node, such as `need the CFO's approval` or `be passed to Accounts Payable`.
    fn visit(self, phrase: &[Word]) -> Option<Effect> {
        let nodes = self.nodes(phrase)?;
        let wants_consent = phrase.has("approved|approve|authorised|authorized|countersigned|obtain|have|has")
            && !phrase.has_a(Class::Routing);
        if phrase.has_a(Class::Trying) {
            return Some(Effect::Does { nodes: ids(&nodes), after: Vec::new() });
        }
        if phrase.has_a(Class::Needing) || wants_consent && nodes.iter().all(|node| node.kind == NodeKind::Approval) {
            let what =
                Condition::any(nodes.iter().map(|node| Condition::Node(node.id.clone(), VisitState::Completed)))?;
            return Some(Effect::Needs { what, before: Vec::new() });
        }
        Some(Effect::Does { nodes: ids(&nodes), after: Vec::new() })
    }
}

pub(super) fn ids(nodes: &[&NamedNode]) -> Vec<String> {
    nodes.iter().map(|node| node.id.clone()).collect()
}
