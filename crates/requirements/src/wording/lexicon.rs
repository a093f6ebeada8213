//! Matches the words of a requirement with a workflow's nodes, fields and enum values, by comparing them with the words
//! in their names and descriptions.

use std::ops::Range;

use rust_decimal::Decimal;
use rustc_hash::{FxHashMap, FxHashSet};

use super::words::{Class, Phrase, Quantity, Unit, Word, name_words};
use crate::rule::Operand;
use crate::vocabulary::{FieldKind, FieldSource, NamedField, NamedNode, NodeKind, Vocabulary};

/// Words that mark a field as describing someone's finances, rather than the amount requested. A field with such a
/// word in its name, such as `annual_income`, counts as only half as good a match for a phrase like `a loan of $5,000`,
/// unless the sentence has that word too.
const BACKGROUND: &str = "income salary balance limit budget turnover revenue debt remaining";

pub struct Lexicon<'a> {
    pub vocabulary: &'a Vocabulary,
    pub fields: Vec<FieldWords<'a>>,
    pub(crate) nodes: Vec<NodeWords<'a>>,
    /// For each word stem, the indexes in `nodes` of the nodes that have it in their id, name or description.
    nodes_with: FxHashMap<String, Vec<usize>>,
    /// The stems of the nouns for the thing that this workflow processes, such as `claim` or `loan`.
    subjects: FxHashSet<String>,
}

pub struct NodeWords<'a> {
    pub node: &'a NamedNode,
    id: Vec<String>,
    name: Vec<String>,
    description: Vec<String>,
    /// The stems of the distinctive words in the node's name, without those common to all requirements, such as `send`
    /// or `approve`.
    key: Vec<String>,
}

pub struct FieldWords<'a> {
    pub field: &'a NamedField,
    pub name: Vec<String>,
    pub(crate) description: Vec<String>,
    /// If the field is in a node's reply or in the data sent to a node, the word stems of that node's id and name.
    /// Otherwise it is empty.
    node_name: Vec<String>,
    members: Vec<Vec<Word>>,
    pub(crate) unit: Unit,
    /// Whether the workflow computes the field itself. Such fields are avoided in rules' conditions, since the
    /// computation may be the very thing that is wrong.
    pub(crate) is_computed: bool,
}

/// A place where a sentence names a member of an enum field.
pub(crate) struct Mention<'a> {
    pub field: &'a FieldWords<'a>,
    pub member: &'a str,
    pub place: Range<usize>,
}

/// A numeric field that a quantity in a sentence could be a value of.
pub(crate) struct NumberMatch<'s, 'a> {
    /// How well the field's name, description and unit match the sentence. The field with the highest score is the
    /// likeliest to be meant.
    pub score: f64,
    pub field: &'s FieldWords<'a>,
    /// The quantity converted to the field's unit, such as 14 for `2 weeks` if the field counts days.
    pub value: Decimal,
}

fn stems(text: &str) -> Vec<String> {
    name_words(text).into_iter().filter(Word::has_content).map(|word| word.stem).collect()
}

impl<'a> Lexicon<'a> {
    pub fn new(vocabulary: &'a Vocabulary) -> Self {
        let node_words = |node: &'a NamedNode| NodeWords {
            node,
            id: stems(&node.id),
            name: stems(&node.name),
            description: stems(&node.description),
            key: name_words(&node.name)
                .into_iter()
                .filter(|word| word.has_content() && (!word.has_class() || matches!(node.kind, NodeKind::End(_))))
                .map(|word| word.stem)
                .collect(),
        };
        let nodes: Vec<NodeWords> = vocabulary.nodes.iter().map(node_words).collect();
        let mut nodes_with: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (index, node) in nodes.iter().enumerate() {
            let own: FxHashSet<&String> = node.id.iter().chain(&node.name).chain(&node.description).collect();
            own.into_iter().for_each(|stem| nodes_with.entry(stem.clone()).or_default().push(index));
        }
        let end_subjects: Vec<&String> = nodes
            .iter()
            .filter(|it| matches!(it.node.kind, NodeKind::End(_)) && it.name.len() > 1)
            .map(|it| &it.name[0])
            .collect();
        let repeated = end_subjects.iter().filter(|stem| end_subjects.iter().filter(|other| other == stem).count() > 1);
        let titled =
            name_words(&vocabulary.title).into_iter().filter(|word| !word.is_a(Class::Approving)).map(|word| word.stem);
        let subjects = titled.chain(repeated.map(|stem| (*stem).clone())).collect();
        let fields = vocabulary.fields.iter().map(|field| FieldWords::new(field, vocabulary)).collect();
        let mut lexicon = Self { vocabulary, fields, nodes, nodes_with, subjects };
        lexicon.subjects.extend(lexicon.described_things());
        lexicon
    }

    /// Guesses the nouns for the thing that the workflow processes, and returns their stems. It finds `parcel` in an
    /// input described as `Weight of the parcel`, or in an end node named `Parcel refused`. The parser ignores such
    /// nouns, so one that also names another node or a field is left out.
    fn described_things(&self) -> Vec<String> {
        let inputs =
            self.fields.iter().filter(|it| it.field.home == FieldSource::Input && it.field.kind != FieldKind::Boolean);
        let owner = |it: &FieldWords| {
            let description = name_words(&it.field.description);
            let (noun, rest) = description[description.place_of("of the")?.end..].split_first()?;
            rest.first().is_none_or(|next| !next.has_content()).then(|| noun.clone())
        };
        let decided = |it: &NodeWords| match (it.node.kind, name_words(&it.node.name).as_slice()) {
            (NodeKind::End(_), [noun, verdict]) if verdict.is_a(Class::Rejecting) || verdict.stem == "approv" => {
                Some(noun.clone())
            }
            _ => None,
        };
        let names_more = |word: &Word| {
            let ends_flag =
                |it: &FieldWords| it.field.kind == FieldKind::Boolean && it.description.last() == Some(&word.stem);
            self.nodes.iter().any(|it| it.is_named(word) && !matches!(it.node.kind, NodeKind::End(_)))
                || self.fields.iter().any(|it| {
                    it.name.contains(&word.stem) && (it.name.len() == 1 || !it.field.kind.is_numeric())
                        || it.has_member(word)
                        || ends_flag(it)
                })
        };
        inputs
            .filter_map(owner)
            .chain(self.nodes.iter().filter_map(decided))
            .filter(|word| !names_more(word))
            .map(|word| word.stem)
            .collect()
    }

    /// Whether the word is specific to a business, like `invoice`, rather than common to all requirements, like
    /// `approve` or `request`.
    pub(crate) fn is_particular(&self, word: &Word) -> bool {
        !self.is_idle(word)
            && !word.has_class()
            && word.quantity.is_none()
            && word.comparison.is_none()
            && word.meaning.is_none()
    }

    /// Whether the word is a general one for the thing being processed, the system or its user, such as `request` or
    /// `customer`. Such a word adds no condition to a rule.
    pub fn is_generic(&self, word: &Word) -> bool {
        word.is_a(Class::Generic) || self.subjects.contains(&word.stem)
    }

    /// Whether the parser can ignore the word without losing a condition or a demand, as it can `the`, `request` or
    /// `make`.
    pub(crate) fn is_idle(&self, word: &Word) -> bool {
        !word.has_content() || self.is_generic(word) || word.is_a(Class::Light)
    }

    /// Whether the word occurs in the name or description of any node or field, or in one of a field's enum values.
    pub(crate) fn knows(&self, word: &Word) -> bool {
        self.nodes_with.contains_key(&word.stem)
            || self.fields.iter().any(|field| field.has(word) || field.has_member(word))
    }

    /// Whether the phrase just names one node or field of the workflow, because all its meaningful words occur in that
    /// one's name or description. End nodes, internal nodes, and computed or output fields other than numbers are not
    /// considered.
    pub(crate) fn names_one_thing(&self, phrase: &[Word]) -> bool {
        let said = || phrase.iter().filter(|word| word.has_content() && !self.is_generic(word));
        self.nodes
            .iter()
            .any(|it| !matches!(it.node.kind, NodeKind::End(_) | NodeKind::Internal) && said().all(|word| it.has(word)))
            || self
                .fields
                .iter()
                .filter(|it| it.field.kind.is_numeric() || !it.is_computed && it.field.home != FieldSource::Output)
                .any(|field| said().all(|word| field.has(word) || field.has_member(word)))
    }

    /// The fields that a condition can be about: the run's input and the outputs of nodes.
    pub(crate) fn facts(&self) -> impl Iterator<Item = &FieldWords<'a>> {
        self.fields.iter().filter(|words| matches!(words.field.home, FieldSource::Input | FieldSource::OutputOf(_)))
    }

    /// The nodes whose id, name or description shares a word with the phrase, each with a score, highest first. A word
    /// that many nodes have adds less to the score, since it does little to tell them apart.
    pub fn ranked_nodes(&self, phrase: &[Word]) -> Vec<(f64, &NodeWords<'a>)> {
        let mut scores: FxHashMap<usize, f64> = FxHashMap::default();
        let mut seen = FxHashSet::default();
        for word in phrase.iter().filter(|word| word.has_content() && seen.insert(&word.stem)) {
            let having = self.nodes_with.get(&word.stem).map(Vec::as_slice).unwrap_or_default();
            let weight = if self.is_idle(word) { 0.3 } else { 1.0 } * (0.5 + 0.5 / having.len() as f64);
            for &index in having {
                let node = &self.nodes[index];
                let place = if node.id == [word.stem.as_str()] {
                    1.1
                } else if node.is_named(word) {
                    1.0
                } else {
                    0.4
                };
                let kind = if matches!(node.node.kind, NodeKind::End(_) | NodeKind::Internal) { 0.7 } else { 1.0 };
                *scores.entry(index).or_default() += weight * place * kind;
            }
        }
        let mut ranked: Vec<(f64, &NodeWords)> =
            scores.into_iter().map(|(index, score)| (score, &self.nodes[index])).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.node.id.cmp(&b.1.node.id)));
        ranked
    }

    /// Finds which of `fields` a quantity in a sentence, such as `2 weeks`, could refer to, best match first. Each
    /// result has the field, a score from the words of `phrase`, and the quantity converted to the field's unit.
    pub(crate) fn ranked_numbers<'s>(
        &'s self,
        fields: impl Iterator<Item = &'s FieldWords<'a>>,
        quantity: Quantity,
        phrase: &[Word],
    ) -> Vec<NumberMatch<'s, 'a>> {
        let scored = |field: &'s FieldWords<'a>| {
            if !field.field.kind.is_numeric() {
                return None;
            }
            let value = quantity.in_unit(field.unit)?;
            let by_unit = if quantity.unit != Unit::None && field.unit != Unit::None { 0.5 } else { 0.0 };
            let in_working_days = phrase.iter().any(|word| {
                word.quantity == Some(quantity)
                    && name_words(&word.raw).iter().any(|part| part.is("working business") && field.has(part))
            });
            let by_words = self.overlap(field, phrase) + if in_working_days { 0.5 } else { 0.0 };
            let by_home = if field.field.home == FieldSource::Input && by_unit + by_words > 0.0 { 0.1 } else { 0.0 };
            // An amount such as `a loan of $5,000` usually means the amount requested. A field such as `income` or
            // `balance` scores less unless the sentence names it.
            let is_background = field
                .name
                .iter()
                .any(|stem| stems(BACKGROUND).contains(stem) && !phrase.iter().any(|word| word.stem == *stem));
            let score = (by_unit + by_words + by_home)
                * if is_background { 0.5 } else { 1.0 }
                * if matches!(quantity.unit, Unit::Seconds(_)) && field.unit == Unit::None { 0.4 } else { 1.0 }
                * if field.is_computed { 0.4 } else { 1.0 };
            Some(NumberMatch { score, field, value })
        };
        let mut ranked: Vec<_> = fields.filter_map(scored).collect();
        ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
        ranked
    }

    /// A score for how well the phrase's words match the field's name and description. Higher is better, and 0 means no
    /// match.
    pub(crate) fn overlap(&self, field: &FieldWords, phrase: &[Word]) -> f64 {
        let weight = |word: &Word| match () {
            () if field.name.contains(&word.stem) && !self.is_generic(word) => 1.2,
            () if self.is_idle(word) => 0.3,
            () if field.description.contains(&word.stem) => 1.0,
            () => 0.5,
        };
        let is_whole_name = field.name.iter().all(|stem| phrase.iter().any(|word| word.stem == *stem));
        phrase.iter().filter(|word| word.quantity.is_none() && field.has(word)).map(weight).sum::<f64>()
            + if is_whole_name { 0.2 } else { 0.0 }
    }

    /// Finds where the phrase names an enum value of one of `fields`, such as `travel` for `category`, in order of
    /// position. A match inside a longer one is dropped, so `sick leave` wins over `leave`.
    pub(crate) fn mentions<'s>(
        &'s self,
        fields: impl Iterator<Item = &'s FieldWords<'a>>,
        phrase: &[Word],
    ) -> Vec<Mention<'s>> {
        let mut found = Vec::new();
        for field in fields {
            for (parts, member) in field.members.iter().zip(&field.field.members) {
                let places = (0..phrase.len()).filter_map(|at| Some(at..at + spelled_at(parts, &phrase[at..])?));
                found.extend(places.map(|place| Mention { field, member, place }));
            }
        }
        let places: Vec<Range<usize>> = found.iter().map(|mention| mention.place.clone()).collect();
        found.retain(|it| {
            !places
                .iter()
                .any(|other| other.len() > it.place.len() && other.start <= it.place.start && it.place.end <= other.end)
        });
        found.sort_by_key(|mention| mention.place.start);
        found
    }

    /// The boolean fields that the phrase seems to refer to, as `a receipt is attached` refers to `has_receipt`. A
    /// field counts if the phrase has all the words of its name, or the last word of its description, or two words of
    /// its description.
    pub(crate) fn flags(&self, phrase: &[Word]) -> Vec<&FieldWords<'a>> {
        let said = |stem: &String| phrase.iter().any(|word| word.stem == *stem && !self.is_generic(word));
        let telling = |stem: &&String| phrase.iter().any(|word| word.stem == **stem && !self.is_idle(word));
        let is_named = |it: &&FieldWords| {
            let by_name =
                it.name.iter().any(said) && it.name.iter().all(|stem| said(stem) || self.subjects.contains(stem));
            by_name
                || it.description.last().as_ref().is_some_and(|last| telling(last) && !it.node_name.contains(last))
                || it.description.iter().filter(|stem| said(stem)).count() > 1
                    && it.own_words().any(said)
                    && it.description.iter().any(|stem| telling(&stem))
        };
        self.facts().filter(|it| it.field.kind == FieldKind::Boolean).filter(is_named).collect()
    }
}

/// If `phrase` starts with the words of the enum value `member`, returns how many words of the phrase match. Word
/// endings and small words like `of` are ignored, so `change of mind` matches `changed_mind` and gives 3.
fn spelled_at(member: &[Word], phrase: &[Word]) -> Option<usize> {
    if let [only] = member
        && (!only.has_content() || only.is_a(Class::Negation) || only.is("other"))
    {
        return (only.raw.len() == 1
            && phrase[0].raw == only.raw
            && phrase.get(1).is_none_or(|next| !next.has_content()))
        .then_some(1);
    }
    let mut length = 0;
    for part in member {
        while length > 0
            && phrase.get(length).is_some_and(|word| word.stem != part.stem && word.is("of the a to been be"))
        {
            length += 1;
        }
        phrase.get(length).filter(|word| word.stem == part.stem && word.comparison.is_none())?;
        length += 1;
    }
    (length > 0).then_some(length)
}

impl NodeWords<'_> {
    /// Whether the phrase has the node's whole id, or every distinctive word of its name.
    pub(crate) fn is_spelled_in(&self, phrase: &[Word]) -> bool {
        let is_said = |stem: &String| phrase.iter().any(|word| word.stem == *stem);
        [&self.id, &self.key].iter().any(|stems| !stems.is_empty() && stems.iter().all(is_said))
    }

    pub(crate) fn is_named(&self, word: &Word) -> bool {
        self.name.contains(&word.stem) || self.id.contains(&word.stem)
    }

    pub(crate) fn has(&self, word: &Word) -> bool {
        self.is_named(word) || self.description.contains(&word.stem)
    }
}

impl<'a> FieldWords<'a> {
    fn new(field: &'a NamedField, vocabulary: &Vocabulary) -> Self {
        let node = match &field.home {
            FieldSource::OutputOf(node) | FieldSource::SentTo(node) => vocabulary.node(node),
            FieldSource::Input | FieldSource::Output => None,
        };
        let name = field.path.join(" ");
        let said = name_words(&format!("{name} {}", field.description));
        let unit = match said.iter().find_map(Unit::of_time) {
            _ if said.has("%|percent|percentage|pct|per cent") => Unit::Percent,
            _ if said.has("$|€|£|usd|eur|gbp|dollars|euros|pounds") => Unit::Money,
            _ if said.has("cents|pence") => Unit::None,
            Some(time) => time,
            None if said.iter().any(|word| word.is_a(Class::Money)) => Unit::Money,
            None => Unit::None,
        };
        Self {
            field,
            name: stems(&name),
            description: stems(&field.description),
            node_name: node.map(|node| stems(&format!("{} {}", node.id, node.name))).unwrap_or_default(),
            members: field.members.iter().map(|member| name_words(member)).collect(),
            unit,
            is_computed: node.is_some_and(|node| node.kind == NodeKind::Internal),
        }
    }

    pub(crate) fn has_member(&self, word: &Word) -> bool {
        self.members.iter().flatten().any(|part| part.stem == word.stem)
    }

    /// The stems of the words in the field's name and description. Words of the description that merely repeat the name
    /// of the field's node are left out.
    pub(crate) fn own_words(&self) -> impl Iterator<Item = &String> {
        self.name.iter().chain(self.description.iter().filter(|stem| !self.node_name.contains(stem)))
    }

    pub(crate) fn term(&self) -> Operand {
        Operand::Field(self.field.name.clone())
    }

    pub(crate) fn has(&self, word: &Word) -> bool {
        [&self.name, &self.description, &self.node_name].iter().any(|stems| stems.contains(&word.stem))
    }
}
