//! Lists of English words grouped by their role in a requirement, such as negating, approving or failing. They are the
//! same for every business.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::stem::stem;
use super::{Phrase, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// Words that the parser can skip because they state no condition or demand, such as `the`, `of`, `shall` and
    /// `promptly`.
    Grammar,
    Negation,
    /// General nouns for the thing being processed, the system or its user, such as `request`, `platform` and
    /// `customer`.
    Generic,
    /// Verbs and nouns that mean little by themselves, such as `raise` in `raise a ticket` or `worth` in `a claim worth
    /// $5`.
    Light,
    /// Verbs for passing a request on to someone, such as `route` and `escalate`.
    Routing,
    Needing,
    Approving,
    Rejecting,
    Failing,
    Answering,
    Withdrawing,
    Ending,
    Trying,
    Skipping,
    Money,
}

/// The phrases that introduce an exception in a requirement, such as `unless` and `other than`, separated by `|`.
pub(crate) const EXCEPT: &str =
    "unless|except where|except when|except if|except for|except|save where|save for|other than|apart from|excluding";

const GRAMMAR: &str = "a an the any all every each its their his her this that these those it they them he she we our who whose which \
    whom of for to in on at by with from as into about against is are was were be been being has have had having do does did \
    shall must will should can may would either both also still already then there so such itself themselves always \
    whether where when if anyone anything someone something instead first again immediately promptly directly straight up out back \
    forward additionally further inclusive exactly successfully ever too forthwith written just please simply true i me my you your us \
    duly formally personally explicitly expressly accordingly hereby thereupon therefore via through upon";
const NEGATION: &str = "not no never non without nor neither nobody nothing none missing lacks lacking absent false";
const STEMMED: [(Class, &str); 13] = [
    (
        Class::Generic,
        "request application case claim order submission system solution workflow process platform portal service customer applicant requester requestor claimant user employee people person",
    ),
    (
        Class::Light,
        "make submit place receive raise create open issue send give get obtain provide supply carry perform run take worth value total cost amount last age come reach step stage type kind category mark flag attach include involve require notify email message automatic complete start trigger generate apply hold go proceed mean show find report return result ask seek use old long length successful relevant undergo conduct initiate happen occur cause",
    ),
    (Class::Routing, "route refer escalate forward pass send go assign direct move hand proceed return"),
    (Class::Needing, "need require subject mandatory obtain"),
    (
        Class::Approving,
        "approve review decision decide sign countersign assess check manual say yes ok okay agree consent endorse clear vet",
    ),
    (Class::Rejecting, "reject ineligible"),
    (Class::Failing, "fail error unavailable unreachable unsuccessful down outage technical crash"),
    (
        Class::Answering,
        "respond answer reply act action decide decision arrive receive supply provide complete return confirm hear submit upload come give",
    ),
    (Class::Withdrawing, "withdraw"),
    (Class::Ending, "end close finish stop terminate outcome status reason code result mark outright lapse expire"),
    (Class::Trying, "attempt try"),
    (Class::Skipping, "skip bypass prevent prohibit forbid withhold suppress"),
    (Class::Money, "dollar usd euro eur pound gbp sterling amount price cost total value fee sum salary income"),
];

impl Word {
    /// Whether the word is on one of this file's lists of words common to all requirements, such as `not` or `approve`.
    /// Articles and other grammar words are not counted.
    pub(crate) fn has_class(&self) -> bool {
        self.is_a(Class::Negation) || STEMMED.iter().any(|(class, _)| self.is_a(*class))
    }

    pub(crate) fn is_a(&self, class: Class) -> bool {
        static MEMBERS: LazyLock<Vec<(Class, FxHashSet<String>)>> = LazyLock::new(|| {
            let exact = [(Class::Grammar, GRAMMAR), (Class::Negation, NEGATION)]
                .map(|(class, list)| (class, list.split(' ').map(str::to_owned).collect()));
            exact.into_iter().chain(STEMMED.map(|(class, list)| (class, list.split(' ').map(stem).collect()))).collect()
        });
        let form = if matches!(class, Class::Grammar | Class::Negation) { &self.text } else { &self.stem };
        MEMBERS.iter().any(|(listed, members)| *listed == class && members.contains(form))
    }
}

/// Removes side remarks that add no condition, such as `however small`, `for example ...` and `subject to clause 4`.
pub(crate) fn without_asides(words: &[Word]) -> Vec<Word> {
    const CONCESSIONS: &str = "however small|however large|however low|however high|however short|however long|whatever|regardless|irrespective|no matter|\
        even if|even when|even where|even for|even though|whether or not|so that|in order to|for example|for instance|e.g.|notwithstanding|unlike|subject to clause|subject to section|\
        except where this|except as|unless otherwise|unless stated|unless this document";
    const IDIOMS: &str = "in respect|of any length|of any size|of any value|of any amount|of any kind|of any type|for any reason|in all cases|in every case|both days included|in their place|in his or her place|at all|\
        at once|right away|straight away|without delay|without exception|as soon as possible|in writing|at the outset|on the spot|as a matter of course|for the avoidance of doubt";
    let mut kept = words.to_vec();
    while let Some(idiom) = kept.place_of(IDIOMS) {
        kept.drain(idiom);
    }
    while let Some(opening) = kept.place_of(CONCESSIONS) {
        let rest = &kept[opening.start..];
        let mut end =
            opening.start + rest.iter().position(|word| word.is(", . ; : ) shall must")).unwrap_or(rest.len());
        let mut start = opening.start;
        end += usize::from(kept.get(end).is_some_and(|word| word.is(", )")));
        start -= usize::from(start > 0 && kept[start - 1].is(", ("));
        kept.drain(start..end);
    }
    kept
}
