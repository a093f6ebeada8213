//! `everypath review`: the drafts one by one, at the terminal.

use std::io::{self, IsTerminal};
use std::process::Command;

use super::{Exit, Screen, Target, Tone};
use crate::case::{Draft, Verdict};
use crate::project::{Choice, Error, Project, Reviewable, read_text, write_file};
use crate::source::{Problem, plural, to_yaml};

/// Go through the drafts: accept, reject, skip or edit each
///
/// Each decision is saved at once. Editing opens $VISUAL or $EDITOR.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  everypath review expense.yaml\n  everypath review expense.yaml --list")]
pub(super) struct Args {
    #[command(flatten)]
    target: Target,
    /// List the drafts, and ask nothing
    #[arg(long)]
    list: bool,
}

impl Args {
    pub fn run(self, screen: &mut Screen) -> Result<Exit, Error> {
        let project = self.target.open()?;
        let mut drafts = project.review()?;
        drafts.sort_by_key(|entry| entry.draft.verdict != Verdict::Conflict);
        if screen.json || self.list || drafts.is_empty() {
            screen.answer(&serde_json::json!({ "drafts": drafts }), |screen| self.list(screen, &drafts));
            return Ok(Exit::Fine);
        }
        Session { project: &project, screen, accepted: 0, rejected: 0 }.go_through(drafts, &self.target)
    }

    fn list(&self, screen: &mut Screen, drafts: &[Reviewable]) {
        if drafts.is_empty() {
            return screen.line(format!("No draft is waiting. Write some with: {}", self.target.command("generate")));
        }
        drafts.iter().for_each(|entry| show_line(screen, &entry.draft));
        screen.blank();
        screen.line(commands(&self.target));
    }
}

/// A draft's verdict, id and name, and its reasons below.
pub(super) fn show_line(screen: &mut Screen, draft: &Draft) {
    let tone = if draft.verdict == Verdict::Passes { Tone::Good } else { Tone::Bad };
    screen.tagged(tone, draft.verdict, format!("{}  {}", draft.id, draft.case.name));
    draft.reasons.iter().chain(&draft.notes).for_each(|sentence| screen.detail(sentence));
}

fn commands(target: &Target) -> String {
    let (accept, reject) = (target.command("accept"), target.command("reject"));
    format!("Decide with `{accept} ID...` (or --all, for those that pass) and `{reject} ID...`")
}

struct Session<'a> {
    project: &'a Project,
    screen: &'a mut Screen,
    accepted: usize,
    rejected: usize,
}

enum Next {
    Draft,
    Same,
    /// The draft has changed.
    Reload,
    Stop,
}

impl Session<'_> {
    fn go_through(mut self, drafts: Vec<Reviewable>, target: &Target) -> Result<Exit, Error> {
        let total = drafts.len();
        let mut is_first = true;
        'drafts: for (at, mut entry) in drafts.into_iter().enumerate() {
            self.show(&entry, at, total);
            loop {
                let Some(key) = self.ask(&entry.draft) else {
                    if is_first && !io::stdin().is_terminal() {
                        return Err(Problem::error("there is no terminal to review at").help(commands(target)).into());
                    }
                    break 'drafts;
                };
                is_first = false;
                match self.act(&key, &entry.draft)? {
                    Next::Draft => break,
                    Next::Same => {}
                    Next::Stop => break 'drafts,
                    Next::Reload => {
                        let fresh = self.project.review()?.into_iter().find(|fresh| fresh.draft.id == entry.draft.id);
                        entry = fresh.unwrap_or(entry);
                        self.show(&entry, at, total);
                    }
                }
            }
        }
        let left = plural(self.project.drafts()?.waiting.len(), "draft");
        self.screen.blank();
        self.screen.say(Tone::Strong, format!("{} accepted, {} rejected, {left} left", self.accepted, self.rejected));
        if self.accepted > 0 {
            self.screen.line(format!("Run the suite with: {}", target.command("run")));
        }
        Ok(Exit::Fine)
    }

    fn show(&mut self, entry: &Reviewable, at: usize, total: usize) {
        let screen = &mut *self.screen;
        screen.blank();
        screen.say(Tone::Strong, format!("Draft {} of {total}", at + 1));
        let after = to_yaml(&entry.draft.case);
        let before = entry.before.as_ref().map_or_else(|| after.clone(), to_yaml);
        show_changes(screen, &before, &after);
        let trace: Vec<&str> = entry.trace.iter().map(|step| step.node.as_str()).collect();
        screen.say(Tone::Faint, format!("  runs: {}", trace.join(" → ")));
        show_line(screen, &entry.draft);
    }

    /// `None` at the end of the input.
    fn ask(&mut self, draft: &Draft) -> Option<String> {
        let accept = if draft.verdict == Verdict::Error { "" } else { "[a]ccept, " };
        self.screen.say(Tone::Strong, format!("{accept}[r]eject, [s]kip, [e]dit, accept a[l]l that pass, or [q]uit?"));
        self.screen.flush();
        io::stdin().lines().next()?.ok().map(|line| line.trim().to_lowercase())
    }

    fn act(&mut self, key: &str, draft: &Draft) -> Result<Next, Error> {
        let this = Choice::Ids(vec![draft.id.clone()]);
        Ok(match key {
            "a" | "accept" => {
                if self.accept(&this)? {
                    Next::Draft
                } else {
                    Next::Same
                }
            }
            "l" | "all" => {
                self.accept(&Choice::All)?;
                Next::Stop
            }
            "r" | "reject" => {
                self.rejected += self.project.reject(&this, None)?.len();
                Next::Draft
            }
            "e" | "edit" => {
                self.edit(draft).unwrap_or_else(|error| self.screen.problems(&error.problems()));
                Next::Reload
            }
            "s" | "skip" => Next::Draft,
            "q" | "quit" => Next::Stop,
            _ => Next::Same,
        })
    }

    fn accept(&mut self, choice: &Choice) -> Result<bool, Error> {
        let accepted = self.project.accept(choice)?;
        self.accepted += accepted.accepted.len() + accepted.duplicates.len();
        self.screen.problems(&accepted.problems);
        Ok(accepted.problems.is_empty())
    }

    /// What cannot be read is offered for editing again, so that a slip does not lose the edit.
    fn edit(&mut self, draft: &Draft) -> Result<(), Error> {
        let folder =
            tempfile::tempdir().map_err(|error| Problem::error(format!("cannot make a file to edit: {error}")))?;
        let path = folder.path().join(format!("{}.yaml", draft.id));
        write_file(&path, to_yaml(&draft.case))?;
        loop {
            run_editor(&path)?;
            let Err(error) = self.project.edit_draft(&draft.id, &read_text(&path)?) else { return Ok(()) };
            self.screen.problems(&Error::in_file(&path, error.problems()).problems());
            self.screen.say(Tone::Strong, "[e]dit again, or [d]iscard the edit?");
            self.screen.flush();
            if io::stdin().lines().next().and_then(Result::ok).is_none_or(|line| line.trim().starts_with('d')) {
                return Ok(());
            }
        }
    }
}

fn run_editor(path: &std::path::Path) -> Result<(), Problem> {
    let chosen =
        ["VISUAL", "EDITOR"].into_iter().find_map(|name| std::env::var(name).ok().filter(|editor| !editor.is_empty()));
    let editor = chosen.unwrap_or_else(|| if cfg!(windows) { "notepad" } else { "vi" }.to_owned());
    // As git does, so that the variable may hold arguments.
    let status = match cfg!(windows) {
        true => Command::new("cmd").args(["/C", &editor]).arg(path).status(),
        false => Command::new("sh").args(["-c", &format!("{editor} \"$1\""), "editor"]).arg(path).status(),
    };
    match status {
        Ok(status) if status.success() => Ok(()),
        _ => {
            Err(Problem::error(format!("the editor `{editor}` failed, so the draft is as it was")).help("set $EDITOR"))
        }
    }
}

/// Shows `after`, with the lines that only one of the two has marked.
fn show_changes(screen: &mut Screen, before: &str, after: &str) {
    let old: Vec<&str> = before.lines().collect();
    let (mut rest, mut added) = (old.as_slice(), Vec::new());
    let show_hunk = |screen: &mut Screen, removed: &[&str], added: Vec<&str>| {
        removed.iter().for_each(|line| screen.say(Tone::Bad, format!("- {line}")));
        added.iter().for_each(|line| screen.say(Tone::Good, format!("+ {line}")));
    };
    for line in after.lines() {
        match rest.iter().position(|old| *old == line) {
            Some(at) => {
                show_hunk(screen, &rest[..at], std::mem::take(&mut added));
                screen.line(format!("  {line}"));
                rest = &rest[at + 1..];
            }
            None => added.push(line),
        }
    }
    show_hunk(screen, rest, added);
}
