//! Asks the user questions at the terminal during `--live` runs, in which a person answers for nodes such as approvals.
//! The questions go to standard error, so that they do not mix with `--json` output.

use std::io::{self, Write};

use super::printable::printable;
use crate::project::Person;

pub(super) struct Terminal;

impl Person for Terminal {
    fn tell(&mut self, news: &str) {
        let _ = writeln!(io::stderr(), "{}", printable(news));
    }

    fn ask(&mut self, question: &str) -> Option<String> {
        let _ = write!(io::stderr(), "{}", printable(question));
        io::stdin().lines().next()?.ok()
    }
}
