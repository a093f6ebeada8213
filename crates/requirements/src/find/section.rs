//! Decides from its heading what a section is for.

use super::wording::{is_about_the_contract, is_about_the_project};
use crate::documents::label::Label;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The heading does not say what the section is for.
    Plain,
    Requirements,
    /// A section that gives context, such as "Background", "Scope" or "Stakeholders".
    Context,
    /// A section that lists things other than requirements, such as risks, assumptions, goals or open questions.
    Aside,
    OutOfScope,
    /// A section with the terms of a contract, such as fees, liability or staffing.
    Terms,
    /// A section that mentions requirements stated elsewhere: a traceability matrix, a revision history.
    Index,
    Glossary,
}

const REQUIREMENTS: &str = "requirement requirements rules stories story criteria specifications features functionality \
    anforderungen geschäftsregeln exigences règles requisitos requerimientos reglas regras requisiti eisen krav wymagania требования";
const REQUIREMENTS_UNSPACED: [&str; 4] = ["yêu cầu", "需求", "要件", "요구"];

/// The words that mark a heading as each kind of section. Every word of a heading must be in this table or among the
/// neutral words of `FILLERS`. So "Key risks" marks a list of risks, but "Risk scoring", which may be a feature of the
/// product, does not.
const VOCABULARIES: [(Role, &str); 6] = [
    (Role::OutOfScope, "out exclusions excluded future deferred roadmap enhancements"),
    (
        Role::Glossary,
        "glossary vocabulary words definitions terminology acronyms abbreviations defined interpretation glossar begriffe glossaire définitions glosario definiciones glossário",
    ),
    (Role::Index, "traceability rtm contents revision revisions history changelog log references"),
    (
        Role::Aside,
        "risk risks assumption assumptions goal goals objective objectives questions issues dependencies benefits metrics kpis \
         likely unlikely raid risiken annahmen ziele risques hypothèses objectifs riesgos supuestos objetivos riscos premissas",
    ),
    (
        Role::Context,
        "background introduction overview purpose summary scope stakeholders stakeholder context problem current audience conclusion personas einleitung hintergrund contexte introducción",
    ),
    (
        Role::Terms,
        "fees fee charges price pricing payment payments invoicing invoices expenses terms term termination liability warranty \
         warranties confidentiality law legal intellectual ownership indemnity insurance signatures signature commercial commercials \
         governance responsibilities obligations personnel staffing timetable timeline milestones schedule deliverables acceptance \
         miscellaneous period notices disputes control compensation",
    ),
];
const FILLERS: &str = "and or of the to in for a this on not key main known open major general other project business \
    technical document version change changes register matrix matrices graphs table list statement statements analysis assessment \
    management mitigation mitigations constraints success executive state situation process work items phases considerations \
    conditions governing property limitation client supplier contractor vendor customer roles performance appendix annex \
    requirements article section part chapter ii iii iv vi vii viii ix \
    requirement used we use non as is und et y e";

impl Role {
    /// What kind of section (requirements, background, glossary and so on) `heading` starts, given that the enclosing
    /// section is of the kind `outer`.
    pub fn of(heading: &str, outer: Self) -> Self {
        match (outer, Self::stated(heading)) {
            (Self::Plain | Self::Context, None) if mentions(heading, "risks assumptions assume") => Self::Aside,
            (Self::OutOfScope | Self::Index, _) | (_, None) => outer,
            // Inside a section of requirements, a heading such as "Payment" may well name a feature and not contract
            // terms, so its text still counts as requirements.
            (Self::Requirements, Some(Self::Terms | Self::Context)) => outer,
            (Self::Requirements, Some(_)) if !is_unmistakable(heading) => outer,
            (_, Some(role)) => role,
        }
    }

    /// What kind of section (requirements, background, glossary and so on) a heading names by its own words, or `None`
    /// if they do not say.
    pub fn stated(heading: &str) -> Option<Self> {
        let words = words(heading);
        let has = |list: &str| words.iter().any(|word| holds(list, word));
        if words.last().is_some_and(|last| holds(REQUIREMENTS, last)) && !has("future out deferred success evaluation")
        {
            return Some(Self::Requirements);
        }
        let phrase = words.join(" ");
        if ["out of scope", "not in scope", "non goals"].iter().any(|mark| phrase.starts_with(mark)) {
            return Some(Self::OutOfScope);
        }
        if phrase.starts_with("scope of") || phrase == "in scope" {
            return Some(Self::Plain);
        }
        if phrase.starts_with("success criteria") {
            return Some(Self::Aside);
        }
        let is_known = |word: &String| holds(FILLERS, word) || VOCABULARIES.iter().any(|(_, list)| holds(list, word));
        let matching = |(_, list): &&(Role, &str)| has(list);
        // A section headed "Scope and exclusions" or "Background and goals" is only partly exclusions or goals. Those
        // kinds of section are ignored when looking for requirements, so this one is classed as background (`Context`),
        // where requirements can still be found.
        let role = match VOCABULARIES.iter().find(matching) {
            Some((Self::OutOfScope | Self::Aside, _)) if has("scope background") => Some(Self::Context),
            found => found.map(|(role, _)| *role),
        };
        let names_requirements = has(REQUIREMENTS) || REQUIREMENTS_UNSPACED.iter().any(|mark| phrase.contains(mark));
        let names_the_document = has("document specification brd srs");
        if role.is_some() && words.iter().all(is_known) {
            return role;
        }
        (names_requirements && !names_the_document).then_some(Self::Requirements)
    }

    /// Returns a test that confirms the kind of section (`self`) that an ambiguous heading suggests, or `None` if the
    /// heading is clear. For example, "Payment" may introduce a contract's terms or a feature of the product. Its section
    /// counts as terms only if some text in it passes the test, by mentioning "the Client" or the like.
    pub fn confirming_test(self, heading: &str) -> Option<fn(&str) -> bool> {
        match self {
            Self::Terms if mentions(heading, "supplier vendor") => None,
            Self::Terms => Some(is_about_the_contract),
            Self::Aside
                if mentions(heading, "risk") && !mentions(heading, "register log") && !is_unmistakable(heading) =>
            {
                Some(is_about_the_project)
            }
            Self::OutOfScope if !is_unmistakable(heading) && mentions(heading, "exclusions excluded") => {
                Some(is_about_the_project)
            }
            _ => None,
        }
    }

    /// What kind of section (requirements, background and so on) the text under a document's title counts as. "Business
    /// requirements" marks it all as requirements, but a title that also names a topic, such as "Expense claim
    /// requirements", does not.
    pub fn of_title(title: &str) -> Self {
        let plain = words(title)
            .iter()
            .all(|word| holds(REQUIREMENTS, word) || holds("functional business user acceptance", word));
        match Self::stated(title) {
            Some(Self::Requirements) if !plain => Self::Plain,
            stated => stated.unwrap_or(Self::Plain),
        }
    }
}

fn is_unmistakable(heading: &str) -> bool {
    let marks = "risks assumptions goals objectives questions traceability glossary definitions scope future risiken annahmen risques";
    mentions(heading, marks)
}

fn mentions(heading: &str, list: &str) -> bool {
    words(heading).iter().any(|word| holds(list, word))
}

fn words(heading: &str) -> Vec<String> {
    let title = Label::split_marker(heading).map_or(heading, |(_, rest)| rest);
    let before_remark = title.split('(').next().unwrap_or(title);
    let words = before_remark.split(|c: char| !c.is_alphabetic()).filter(|word| word.chars().count() > 1);
    words.map(str::to_lowercase).collect()
}

fn holds(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}
