//! Brings a rules file up to date with its documents, asking only about what has changed.

use everypath_requirements::FoundRequirements;
use everypath_requirements::fidelity::faults;
use everypath_requirements::grammar;
use everypath_requirements::rules_file::{Author, Entry, Reading, RulesFile};
use everypath_requirements::vocabulary::Vocabulary;
use everypath_requirements::wording::{Lexicon, words};
use serde_json::{Value, json};

use super::context::{Passage, passages};
use super::overrides::Unread;
use super::{small, strong};
use crate::llm::reply::quotable;
use crate::llm::{Failure, Model, ModelError, Prompts, Question, Size};

const NOT_PLAIN: &str = "the built-in reader cannot account for all of it";
/// No requirement is this long: it is a page that was taken for one.
const LONGEST_REQUIREMENT: usize = 8000;

pub struct Reader<'a> {
    pub vocabulary: &'a Vocabulary,
    pub prompts: &'a Prompts,
    /// With none, the built-in reader works alone.
    pub model: Option<&'a dyn Model>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// How many are unread, and have not been put to a model.
    pub left_for_a_model: usize,
    /// The ids that the model gave no answer for. They are asked about again next time.
    pub unanswered: Vec<(String, Failure)>,
}

/// What came of one answer.
pub(super) struct Verdict {
    pub reading: Reading,
    pub left_out: Option<String>,
    /// Why it is worth asking again.
    pub objections: Vec<String>,
}

impl Verdict {
    pub fn of(reading: Reading) -> Self {
        Self { reading, left_out: None, objections: Vec::new() }
    }

    pub fn failed(objections: Vec<String>) -> Self {
        Self { reading: Reading::Unread(quotable(&objections.join("; "))), left_out: None, objections }
    }
}

/// One call of [`Reader::read`].
struct Job<'a> {
    lexicon: Lexicon<'a>,
    fingerprint: String,
    file: &'a mut RulesFile,
    save: &'a mut dyn FnMut(&RulesFile),
    summary: Summary,
}

impl Reader<'_> {
    /// Gives every requirement an entry in `file`. `save` is called as each answer comes and at the end, so that
    /// an interrupted run resumes. A person's entries are never touched.
    pub fn read(
        &self,
        found: &FoundRequirements,
        file: &mut RulesFile,
        save: &mut dyn FnMut(&RulesFile),
    ) -> Result<Summary, ModelError> {
        let passages = passages(found);
        let mut job = Job {
            lexicon: Lexicon::new(self.vocabulary),
            fingerprint: self.vocabulary.fingerprint(),
            file,
            save,
            summary: Summary::default(),
        };
        let open: Vec<&Passage> = passages.iter().filter(|passage| !job.is_settled(passage, self.model)).collect();
        for passage in &open {
            job.put(passage, built_in(passage, &job.lexicon, self.model.is_none()), Author::BuiltIn);
        }
        job.file.arrange(&found.requirements);
        let asked = self.model.map_or(Ok(()), |model| job.ask(model, self.prompts, &open));
        let is_cautious = self.model.is_none_or(|model| open.is_empty() || model.size() == Size::Small);
        job.withdraw_overridden(&passages, is_cautious);
        (job.save)(job.file);
        let is_left = |entry: &&Entry| entry.author == Author::BuiltIn && matches!(entry.reading, Reading::Unread(_));
        asked.map(|()| Summary { left_for_a_model: job.file.entries().filter(is_left).count(), ..job.summary })
    }
}

/// Alone, it abstains unless it accounts for the whole requirement. For a model it also reads a part, to build on.
fn built_in(passage: &Passage, lexicon: &Lexicon, is_alone: bool) -> Verdict {
    let requirement = passage.requirement;
    if requirement.text.len() > LONGEST_REQUIREMENT {
        return Verdict::of(Reading::Unread(format!("it is over {LONGEST_REQUIREMENT} characters long; split it")));
    }
    let rules = grammar::read(requirement, &passage.terms, lexicon)
        .filter(|rules| faults(rules, &requirement.text, &passage.context(), lexicon).is_empty());
    let quality = || {
        grammar::quality(&words(&requirement.text), lexicon)
            .map(|quality| Reading::NotBehaviour(format!("it is about {quality}")))
    };
    let stands = |verdict: &Verdict| verdict.objections.is_empty() && !(is_alone && verdict.left_out.is_some());
    let in_part = || small::filled(passage, lexicon, &|_, _| false).filter(stands);
    let whole = rules.map(Reading::Rules).or_else(quality).map(Verdict::of);
    whole.or_else(in_part).unwrap_or_else(|| Verdict::of(Reading::Unread(NOT_PLAIN.into())))
}

impl Job<'_> {
    /// Whether the saved entry stands. With no model to ask, a model's rules outlast a change of vocabulary that they still fit.
    fn is_settled(&self, passage: &Passage, model: Option<&dyn Model>) -> bool {
        let Some(entry) = self.file.entry(&passage.requirement.id) else { return false };
        let (meaning, vocabulary) = entry.asked.split_once('-').unwrap_or_default();
        let still_fits = || {
            entry.reading.rules().iter().all(|rule| rule.misfits(self.lexicon.vocabulary).is_empty())
                && !matches!(entry.reading, Reading::Unmatched(_))
        };
        match &entry.author {
            Author::Person => true,
            Author::BuiltIn => false,
            Author::Model(_) if meaning != passage.digest() => false,
            Author::Model(_) if vocabulary != self.fingerprint => model.is_none() && still_fits(),
            Author::Model(name) => {
                model.is_none_or(|model| model.name() == name)
                    || !matches!(entry.reading, Reading::Unread(_)) && entry.left_out.is_none()
            }
        }
    }

    fn put(&mut self, passage: &Passage, verdict: Verdict, author: Author) {
        let asked = format!("{}-{}", passage.digest(), self.fingerprint);
        let mut entry = Entry::new(&passage.requirement.id, &passage.requirement.text, verdict.reading, author, asked);
        entry.left_out = verdict.left_out;
        self.file.put(entry);
    }

    fn reading(&self, passage: &Passage) -> Option<&Reading> {
        self.file.entry(&passage.requirement.id).map(|entry| &entry.reading)
    }

    fn is_unread(&self, passage: &Passage) -> bool {
        matches!(self.reading(passage), Some(Reading::Unread(_)))
    }

    fn is_partial(&self, passage: &Passage) -> bool {
        self.file.entry(&passage.requirement.id).is_some_and(|entry| entry.left_out.is_some())
    }

    /// A capable model reads everything. A small one reads only what the grammar could not, since the grammar errs less.
    fn ask(&mut self, model: &dyn Model, prompts: &Prompts, open: &[&Passage]) -> Result<(), ModelError> {
        let mut round = Vec::new();
        for &passage in open.iter().filter(|passage| passage.requirement.text.len() <= LONGEST_REQUIREMENT) {
            let question = match model.size() {
                Size::Large => Some(strong::question(passage, &self.lexicon, prompts)?),
                Size::Small if self.is_unread(passage) || self.is_partial(passage) => {
                    small::question(passage, &self.lexicon, prompts)?
                }
                Size::Small => None,
            };
            round.extend(question.map(|question| (passage, question)));
        }
        let mut again = Vec::new();
        for (index, answer, objections) in self.ask_once(model, &round)? {
            let (passage, mut question) = round[index].clone();
            question
                .turns
                .extend([answer.to_string(), prompts.render("read.again.tera", &json!({"objections": objections}))?]);
            again.push((passage, question));
        }
        self.ask_once(model, &again).map(drop)
    }

    /// Gives the answers that are worth asking for again, each with its index and the reasons.
    fn ask_once(
        &mut self,
        model: &dyn Model,
        round: &[(&Passage, Question)],
    ) -> Result<Vec<(usize, Value, Vec<String>)>, ModelError> {
        let questions: Vec<Question> = round.iter().map(|(_, question)| question.clone()).collect();
        let (mut objected, mut unanswered) = (Vec::new(), Vec::new());
        let asked = model.ask(&questions, &mut |index, result| {
            let (passage, is_last_try) = (round[index].0, questions[index].turns.len() > 1);
            let verdict = match &result {
                Ok(answer) if model.size() == Size::Small => small::verdict(answer, passage, &self.lexicon),
                Ok(answer) => strong::verdict(answer, passage, &self.lexicon),
                Err(failure) if failure.is_bad_answer() => Verdict::failed(vec![failure.to_string()]),
                Err(failure) => return unanswered.push((index, failure.clone())),
            };
            let is_final = is_last_try || verdict.objections.is_empty();
            if !is_final {
                objected.push((index, result.unwrap_or_else(|_| json!({})), verdict.objections.clone()));
            }
            self.take(passage, verdict, is_final, model);
        });
        objected.sort_by_key(|(index, ..)| *index);
        unanswered.sort_by_key(|(index, _)| *index);
        self.summary
            .unanswered
            .extend(unanswered.into_iter().map(|(index, failure)| (questions[index].label.clone(), failure)));
        asked.map(|()| objected)
    }

    /// Where the model makes nothing of a requirement, what was made of it before stays.
    fn take(&mut self, passage: &Passage, verdict: Verdict, is_final: bool, model: &dyn Model) {
        let is_worse = matches!(verdict.reading, Reading::Unread(_)) && !self.is_unread(passage);
        let verdict = match self.file.entry(&passage.requirement.id) {
            _ if !is_final && matches!(verdict.reading, Reading::Unread(_)) => return,
            Some(kept) if is_worse => Verdict { left_out: kept.left_out.clone(), ..Verdict::of(kept.reading.clone()) },
            _ => verdict,
        };
        self.put(passage, verdict, Author::Model(model.name().to_owned()));
        (self.save)(self.file);
    }

    /// `includes_model` extends this from the grammar's rules to a small model's.
    fn withdraw_overridden(&mut self, passages: &[Passage], includes_model: bool) {
        let unread = Unread::new(passages.iter().filter(|passage| self.is_unread(passage) || self.is_partial(passage)));
        for passage in passages {
            let Some(entry) =
                self.file.entry(&passage.requirement.id).filter(|entry| !entry.reading.rules().is_empty())
            else {
                continue;
            };
            let is_fresh =
                entry.author == Author::BuiltIn || includes_model && entry.author != Author::Person && entry.line == 0;
            if is_fresh && let Some(verdict) = unread.restrict(passage, entry.reading.rules(), &self.lexicon) {
                self.put(passage, verdict, entry.author.clone());
            }
        }
    }
}
