//! Walks an outline, section by section.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::body::{Body, append, field_of, scenario_title, tells_story};
use super::candidate::{Candidate, Setting};
use crate::documents::label::{Label, ends_sentence, split_field, starts_lowercase, word_count};
use crate::find::field::Field;
use crate::find::ids::{has_requirement_prefix, series};
use crate::find::outline::{Node, Shape, has_steps};
use crate::find::section::Role;
use crate::find::wording::{Force, is_bare_lead_in, is_story, is_title, is_withdrawn, sets_scope, statements};
use crate::find::{DefinedTerm, Kind, glossary};

#[derive(Default)]
pub struct Scan {
    pub candidates: Vec<Candidate>,
    pub glossary: Vec<DefinedTerm>,
    /// Passages outside a glossary that may be definitions.
    pub guesses: Vec<DefinedTerm>,
    /// How many headings open with an ID of each series.
    heading_series: FxHashMap<String, usize>,
}

pub fn scan(outline: &[Node]) -> Scan {
    let mut scan = Scan::default();
    scan.count_heading_series(outline);
    scan.children(outline, &Setting::default());
    scan
}

impl Scan {
    fn count_heading_series(&mut self, nodes: &[Node]) {
        for heading in nodes.iter().filter(|node| node.is_heading()) {
            if let Some(id) = heading.id() {
                *self.heading_series.entry(series(id).into()).or_default() += 1;
            }
            self.count_heading_series(&heading.children);
        }
    }

    /// In a heading, a lone code such as "FIN-207" or "Q3" names the document or a section.
    fn has_own_id(&self, node: &Node) -> bool {
        let heads_requirement = |id| {
            has_requirement_prefix(id)
                || self.heading_series.get(series(id)) > Some(&1)
                    && Role::stated(&node.text).is_none_or(|role| role == Role::Terms)
        };
        node.id().is_some_and(|id| !node.is_heading() || heads_requirement(id))
    }

    fn children(&mut self, nodes: &[Node], setting: &Setting) {
        self.walk(&nodes.iter().collect::<Vec<_>>(), setting);
    }

    fn walk(&mut self, mut nodes: &[&Node], setting: &Setting) {
        while let [node, following @ ..] = nodes {
            nodes = &following[self.visit(node, following, setting)..];
        }
    }

    /// Says how many of the `following` nodes it took as part of `node`.
    fn visit(&mut self, node: &Node, following: &[&Node], setting: &Setting) -> usize {
        let is_named = self.has_own_id(node) || scenario_title(&node.text).is_some();
        if setting.role == Role::Glossary && !is_named {
            self.glossary.extend(glossary::of_node(node));
        }
        match node.shape {
            Shape::Table(table) if setting.role != Role::Glossary => self.glossary.extend(glossary::of_table(table)),
            Shape::Table(_) => {}
            Shape::AsideRow => return self.unit(node, following, &Setting { role: Role::Aside, ..setting.clone() }),
            Shape::Row => return self.unit(node, following, setting),
            _ if is_named || tells_story(node) => return self.unit(node, following, setting),
            Shape::Heading(_) => self.section(node, setting),
            _ if setting.role == Role::Glossary => self.children(&node.children, setting),
            _ => self.passage(node, setting),
        }
        0
    }

    fn section(&mut self, heading: &Node, outer: &Setting) {
        let role = match Role::of(&heading.text, outer.role) {
            _ if heading.block == 0 && heading.label.is_none() => Role::of_title(&heading.text),
            role if role.proof(&heading.text).is_some_and(|proves| !is_anywhere_in(heading, proves)) => outer.role,
            role => role,
        };
        let mut setting = outer.under(heading);
        setting.role = role;
        let opening = heading.children.iter().take_while(|node| node.shape == Shape::Paragraph && node.label.is_none());
        setting.scope = opening
            .flat_map(|node| statements(&node.text))
            .find(|text| sets_scope(text))
            .map(Rc::from)
            .or(setting.scope);
        setting.among_criteria |= heading.text.to_lowercase().contains("acceptance criteria");
        self.children(&heading.children, &setting);
    }

    /// Something with an ID, a row, a story or a named scenario, together with all that belongs to it.
    fn unit(&mut self, opener: &Node, following: &[&Node], setting: &Setting) -> usize {
        let mut body = Body::read(opener, following);
        let is_story = body.is_story();
        let only_groups = body.text.is_empty() && !(body.criteria.is_empty() && body.others.is_empty());
        let only_introduces = opener.is_heading()
            && Force::of(&body.text) < Force::Binding
            && !is_story
            && body.others.iter().any(|node| node.id().is_some());
        if body.text.is_empty() {
            body.text = body.title.take().unwrap_or_default();
        }
        // "US-4" is cited elsewhere, but "Story 4" only heads its criteria.
        let speaks_through_criteria =
            is_story && opener.id().is_none_or(|id| id.contains(' ')) && !body.criteria.is_empty();
        if !(only_groups || only_introduces || speaks_through_criteria) {
            let mut candidate = candidate(opener, body.text.clone(), setting);
            (candidate.title, candidate.withdrawn, candidate.last_block) =
                (body.title.take(), body.withdrawn, body.last_block);
            self.candidates.push(candidate);
        }
        let mut inner = setting.under(opener);
        if body.withdrawn {
            inner.role = Role::OutOfScope;
        }
        if !opener.is_heading() && !is_story {
            inner.lead_in = Some(body.text.as_str().into());
        }
        self.walk(&body.others, &inner);
        self.walk(&body.criteria, &Setting { lead_in: Some(body.text.into()), among_criteria: true, ..inner });
        body.taken
    }

    /// A paragraph or an item with no ID.
    fn passage(&mut self, node: &Node, setting: &Setting) {
        let mut inner = setting.under(node);
        let text = match field_of(node) {
            Some((Field::Text | Field::Criteria, value)) => value,
            Some((Field::Rationale | Field::Aside, _)) => {
                return self.children(&node.children, &Setting { role: Role::Aside, ..inner });
            }
            Some((Field::Id | Field::Status | Field::Title | Field::Remark, value))
                if Force::of(value) == Force::None =>
            {
                ""
            }
            _ => &node.text,
        };
        let sentences = statements(text);
        self.glossary.extend(sentences.iter().copied().filter_map(glossary::definition));
        if node.children.is_empty() && sentences.iter().all(|sentence| glossary::definition(sentence).is_some()) {
            return;
        }
        let is_entry = split_field(text).is_some();
        self.guesses
            .extend(if is_entry { vec![text] } else { sentences.clone() }.into_iter().filter_map(glossary::guess));
        if is_title(&node.text)
            && !node.children.is_empty()
            && (text.is_empty()
                || Force::of(text) == Force::None && !text.contains(':')
                || Role::stated(text).is_some())
        {
            inner.role = Role::of(&node.text, setting.role);
            inner.among_criteria |= matches!(field_of(node), Some((Field::Criteria, _)));
            inner.lead_in = (!text.is_empty()).then(|| text.into()).or(inner.lead_in);
            return self.children(&node.children, &inner);
        }
        let is_prose = node.shape == Shape::Paragraph && !setting.among_criteria;
        let mut texts: Vec<String> =
            if is_prose { sentences } else { vec![text] }.into_iter().map(String::from).collect();
        let mut listed: Vec<&Node> = node.children.iter().collect();
        let mut last_block = node.block;
        if let Some(mut lead_in) = texts.pop_if(|last| !listed.is_empty() && opens_list(last, node)) {
            if is_one_sentence(&lead_in, node, setting) {
                fold(&mut lead_in, &std::mem::take(&mut listed));
                texts.push(lead_in);
                last_block = node.last_block();
            } else {
                inner.lead_in_force = Force::of(&lead_in).max(setting.lead_in_force);
                inner.lead_in = Some(lead_in.into());
            }
        }
        for text in
            texts.into_iter().filter(|text| !(text.is_empty() || is_prose && glossary::definition(text).is_some()))
        {
            self.candidates.push(Candidate { last_block, ..candidate(node, text, setting) });
        }
        self.walk(&listed, &inner);
    }
}

fn candidate(node: &Node, text: String, setting: &Setting) -> Candidate {
    let kind = match (node.shape, &node.label) {
        _ if is_story(&text) => Kind::Story,
        _ if setting.among_criteria || has_steps(&text) => Kind::Criterion,
        (Shape::Row | Shape::AsideRow, _) => Kind::Row,
        (_, Some(Label::Clause(_))) => Kind::Clause,
        _ => Kind::Sentence,
    };
    let own_force = if kind == Kind::Story || has_steps(&text) { Force::Binding } else { Force::of(&text) };
    Candidate {
        label: node.label.clone(),
        title: None,
        kind,
        force: own_force.max(setting.lead_in_force),
        stands_alone: node.shape != Shape::Paragraph || split_field(&text).is_some(),
        withdrawn: is_withdrawn(&text),
        text,
        position: node.position,
        last_block: node.block,
        setting: setting.clone(),
    }
}

impl Setting {
    /// The setting of what stands under `node`.
    fn under(&self, node: &Node) -> Self {
        let mut inner = self.clone();
        inner.parent = match (&node.label, &self.parent) {
            (Some(Label::Id(name) | Label::Clause(name)), _) => Some(name.as_str().into()),
            (Some(Label::Ordinal(number)), Some(parent)) if !node.is_heading() => {
                Some(format!("{parent}({number})").into())
            }
            (Some(Label::Ordinal(number)), _) => Some(number.as_str().into()),
            _ => inner.parent,
        };
        if node.is_heading() {
            Rc::make_mut(&mut inner.headings).push(node.labelled_text());
            inner.section = node.block;
        }
        inner
    }
}

fn is_anywhere_in(node: &Node, test: fn(&str) -> bool) -> bool {
    test(&node.text) || node.children.iter().any(|child| is_anywhere_in(child, test))
}

fn opens_list(text: &str, node: &Node) -> bool {
    text.ends_with([':', ';', '—', '–'])
        || is_bare_lead_in(text)
        || node.children.iter().all(|item| starts_lowercase(&item.text))
}

/// Whether a lead-in and its items make one requirement: "A claim is refused if: (a) ...; or (b) ...".
fn is_one_sentence(lead_in: &str, node: &Node, setting: &Setting) -> bool {
    let items = &node.children;
    let stands_alone = |item: &Node| {
        let is_clause = item.is_citable() && (word_count(&item.text) > 5 || ends_sentence(&item.text));
        item.id().is_some()
            || is_clause
            || tells_story(item)
            || !starts_lowercase(&item.text) && Force::of(&item.text) == Force::Binding
    };
    let is_clause = matches!(node.label, Some(Label::Clause(_)));
    let binds = Force::of(lead_in) > Force::None
        || setting.role == Role::Requirements && items.iter().all(|item| starts_lowercase(&item.text));
    !items.iter().any(stands_alone) && (is_clause || binds && !is_bare_lead_in(lead_in))
}

fn fold(text: &mut String, items: &[&Node]) {
    for item in items {
        append(text, &item.labelled_text(), true);
        fold(text, &item.children.iter().collect::<Vec<_>>());
    }
}
