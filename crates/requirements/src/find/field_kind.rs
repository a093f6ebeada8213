//! The names that documents give to the parts of a requirement, as columns or as "Name: value" lines.

/// What a column or a "Name: value" line holds, judging by its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldKind {
    Id,
    Title,
    /// The requirement's own words.
    Text,
    /// One part of a requirement, such as its trigger or its outcome. The field's name is kept in the requirement's
    /// text, as in "Trigger: an order arrives", because the value alone would be unclear.
    Fragment,
    Criteria,
    /// A status or priority, which may say that the requirement is withdrawn.
    Status,
    /// A type or category, which may say that the row is a risk or an assumption.
    Type,
    /// Why the requirement is wanted, or how to tell that it is met. This text is never a requirement itself.
    Rationale,
    /// Owner, source, notes and the like.
    Remark,
    /// Something that is not a requirement: a risk, an assumption, a goal.
    Aside,
}

/// The words that name each kind of field. A name's last word decides, so "Requirement ID" is an `Id` and "Risk owner"
/// is a `Remark`.
const WORDS: [(FieldKind, &str); 10] = [
    (FieldKind::Id, "id identifier ref reference no nr num number # key code mã réf nº n°"),
    (FieldKind::Title, "title name summary feature titel titre título nombre"),
    (
        FieldKind::Text,
        "requirement requirements description statement text rule rules story specification detail details behaviour \
         behavior wording anforderung beschreibung exigence règle requisito descripción descrição descrizione eis omschrijving",
    ),
    (
        FieldKind::Fragment,
        "given when then if trigger condition conditions precondition preconditions postcondition postconditions action outcome result exception exceptions",
    ),
    (FieldKind::Criteria, "ac acs criteria confirmation akzeptanzkriterien"),
    (FieldKind::Status, "status state priority moscow priorität priorité prioridad"),
    (FieldKind::Type, "type kind category class"),
    (FieldKind::Rationale, "rationale justification criterion example examples kpi mitigation"),
    (
        FieldKind::Remark,
        "reason source owner author note notes comment comments remark remarks verification method actor actors \
         dependencies originator version date estimate points traceability trace test tests likelihood impact \
         stakeholder stakeholders related enforceability frs epic release sprint",
    ),
    (
        FieldKind::Aside,
        "risk risks assumption assumptions goal goals objective objectives question dependency risiko annahme risque riesgo",
    ),
];

impl FieldKind {
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let words: Vec<&str> =
            name.split(|c: char| !c.is_alphanumeric() && !"#°".contains(c)).filter(|word| !word.is_empty()).collect();
        match words.as_slice() {
            [] | [_, _, _, _, _, ..] => None,
            ["out", "of", "scope"] | ["not", "in", "scope"] => Some(Self::Aside),
            ["acceptance", "criterion" | "tests"] | ["conditions", "of", "satisfaction"] | ["done", "when"] => {
                Some(Self::Criteria)
            }
            ["risk" | "assumption" | "goal", "description" | "statement"] => Some(Self::Aside),
            [.., last] => {
                WORDS.iter().find(|(_, known)| known.split(' ').any(|word| word == *last)).map(|(field, _)| *field)
            }
        }
    }

    /// Reads a line such as "Priority: High", and returns the kind of field and its value. A name of several words must
    /// start with a word from a fixed list, such as "business". So "Business rule: ..." is a field, but "Late fee rule:
    /// ..." gives `None`, because that is probably a requirement's title.
    pub fn opening(text: &str) -> Option<(Self, &str)> {
        let (name, value) = crate::documents::label::split_field(text).unwrap_or((text, ""));
        let field = Self::named(name)?;
        let qualifiers = "acceptance expected fit business user requirement verification enforcing related story open \
                          detailed test key out conditions done not";
        let is_known = match name.split_once(' ') {
            Some((first, _)) => qualifiers.split(' ').any(|word| first.eq_ignore_ascii_case(word)),
            None => true,
        };
        is_known.then_some((field, value))
    }
}

/// Whether a status or priority, such as "Deleted" or "Won't have", means that the requirement is not to be
/// implemented.
pub fn status_withdraws(value: &str) -> bool {
    let value = value.to_lowercase().replace('’', "'");
    let marks = [
        "deleted",
        "withdrawn",
        "removed",
        "obsolete",
        "superseded",
        "descoped",
        "dropped",
        "out of scope",
        "won't",
        "wont",
    ];
    value == "w" || marks.iter().any(|mark| value.starts_with(mark))
}
