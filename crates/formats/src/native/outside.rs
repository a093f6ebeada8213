//! The nodes that wait for a person or a service, and the ways in which they turn out.

use everypath_core::expr::{Expr, Kinds, Slot, Text, Time, Unit};
use everypath_core::source::{Line, did_you_mean, suggest};
use everypath_core::workflow::{
    Action, Actual, Arm, Cause, Condition, HttpRequest, Mockable, Pace, Replies, Role, RunStatus, Status,
};

use super::file::{Approval, Call, Callback, Form, Http};
use super::lowering::Lowering;
use super::parts::Part;

const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

/// One way in which a node can turn out.
#[derive(Clone)]
pub(super) enum Way<'a> {
    /// With the words for it, after the node's name.
    Success(&'static str),
    Approved,
    AutoApproved,
    /// Each of these has the node that handles it, if any.
    Rejected(Option<&'a str>),
    Failed(Option<&'a str>),
    TimedOut(Option<&'a str>),
    Withdrawn,
}

impl Way<'_> {
    pub fn name(&self) -> &'static str {
        if let Self::Withdrawn = self { "withdrawn" } else { self.status().as_str() }
    }

    fn status(&self) -> Status {
        match self {
            Self::Success(_) => Status::Success,
            Self::Approved => Status::Approved,
            Self::AutoApproved => Status::AutoApproved,
            Self::Rejected(_) => Status::Rejected,
            Self::Failed(_) => Status::Failed,
            Self::TimedOut(_) => Status::TimedOut,
            Self::Withdrawn => Status::Cancelled,
        }
    }

    fn words(&self) -> &'static str {
        match self {
            Self::Success(words) => words,
            Self::Approved => ": approved",
            Self::AutoApproved => ": approved automatically",
            Self::Rejected(_) => ": rejected",
            Self::Failed(_) => " fails",
            Self::TimedOut(_) => " times out",
            Self::Withdrawn => ": withdrawn",
        }
    }

    fn role(&self) -> Role {
        if let Self::Failed(None) | Self::TimedOut(None) = self { Role::Unhandled } else { Role::Branch }
    }
}

/// Whether a node with these ways has several outcomes that are part of paths.
pub(super) fn are_several(ways: &[Way]) -> bool {
    ways.iter().filter(|way| way.role() == Role::Branch).count() > 1
}

/// The error and the message that `cause` holds, or else these.
fn failure(error: &str, message: String, cause: Option<Slot>) -> [Expr; 2] {
    [("error", Expr::from(error)), ("message", message.into())].map(|(key, otherwise)| match cause {
        Some(cause) => cause.read().field(key).expecting(Kinds::TEXT, otherwise),
        None => otherwise,
    })
}

impl<'a> Lowering<'a, '_> {
    pub fn action(&mut self, call: &'a Call) {
        let spot = self.node().spot;
        self.core_node().connector = call.connector.as_deref().map(Text::from);
        self.core_node().actual = call.http.as_ref().map(|http| Actual::Request(self.request(http)));
        let input = call.input.as_ref().map_or(Expr::MISSING, |input| self.template(input, spot.key("input")));
        let input = self.enter(input);
        self.b.work(self.id(), Pace::Prompt);
        self.ask(input, &[Way::Success(" succeeds"), Way::Failed(call.on_failure.as_deref())], Vec::new(), None);
    }

    pub fn callback(&mut self, callback: &'a Callback) {
        self.core_node().actual = Some(Actual::Callback);
        let mut ways = vec![Way::Success(" succeeds"), Way::Failed(callback.on_failure.as_deref())];
        let timeout = self.timeout(&callback.timeout, &callback.on_timeout, &mut ways);
        self.enter(Expr::MISSING);
        self.b.work(self.id(), Pace::BeforeCall);
        self.ask(Expr::MISSING, &ways, Vec::new(), timeout);
    }

    pub fn form(&mut self, form: &'a Form) {
        self.core_node().actual = Some(Actual::Person);
        let mut ways = vec![Way::Success(" is answered")];
        let timeout = self.timeout(&form.timeout, &form.on_timeout, &mut ways);
        ways.extend(form.withdrawable.then_some(Way::Withdrawn));
        let users = self.users(&form.users, "users");
        self.enter(Expr::MISSING);
        self.b.work(self.id(), Pace::BeforeCall);
        self.ask(Expr::MISSING, &ways, users, timeout);
    }

    pub fn approval(&mut self, approval: &'a Approval) {
        self.core_node().actual = Some(Actual::Person);
        let mut ways = vec![Way::Approved, Way::Rejected(approval.on_rejected.as_deref())];
        let timeout = self.timeout(&approval.timeout, &approval.on_timeout, &mut ways);
        ways.extend(approval.withdrawable.then_some(Way::Withdrawn));
        let users = self.users(&approval.approvers, "approvers");
        self.enter(Expr::MISSING);
        if let Some(text) = &approval.auto_approve_when {
            let when = self.condition(text, self.node().spot.key("auto_approve_when").line);
            let (automatic, asked) = (self.b.label(), self.b.label());
            self.b.branch(vec![Arm { when, next: automatic }]);
            self.b.goto(asked);
            self.b.place(automatic);
            self.turn_out(&Way::AutoApproved, true, Expr::MISSING, None);
            self.b.place(asked);
        }
        self.b.work(self.id(), Pace::BeforeCall);
        self.ask(Expr::MISSING, &ways, users, timeout);
    }

    /// Calls the node's mock, and goes the way that it says.
    fn ask(&mut self, input: Expr, ways: &[Way], users: Vec<Text>, timeout: Option<Expr>) {
        let (node, reply) = (self.node(), self.own_slot("reply"));
        let statuses: Vec<_> = ways.iter().map(Way::name).collect();
        self.core_node().mock = Mockable::Required(Replies { users, ..Replies::new(&statuses, node.output.clone()) });
        self.b.call(self.id(), input, reply);
        self.split(reply.read().field("status"), ways, |lowering, way| {
            let (output, wait) = match way {
                Way::Success(_) | Way::Approved | Way::Rejected(_) => (reply.read().field("output"), None),
                Way::TimedOut(_) => (Expr::MISSING, timeout.clone()),
                Way::Failed(_) => {
                    let bypassed = || reply.read().field("bypass_timeout").is(Kinds::TRUE);
                    (Expr::MISSING, timeout.clone().map(|timeout| Expr::when(bypassed(), 0.into(), timeout)))
                }
                _ => (Expr::MISSING, None),
            };
            if let Some(length) = wait {
                lowering.b.push(Action::Wait(length));
            }
            lowering.store_details(way, reply);
            lowering.turn_out(way, are_several(ways), output, Some(reply));
        });
    }

    /// Stores the keys of a reply that have a meaning in this way, and unsets the others.
    fn store_details(&mut self, way: &Way, reply: Slot) {
        let node = self.node();
        let [error, message] = failure("Failed", format!("`{}` failed", node.id), Some(reply));
        let value = |part| match (part, way) {
            (Part::Reply("error"), Way::Failed(_)) => Some(error.clone()),
            (Part::Reply("message"), Way::Failed(_)) => Some(message.clone()),
            (Part::Reply(key @ ("query" | "headers")), Way::Success(_)) => Some(reply.read().field(key)),
            (Part::Reply(_), _) => Some(Expr::MISSING),
            _ => None,
        };
        self.store(Part::all_of(node).filter_map(|part| Some((part, value(part)?))).collect());
    }

    /// Goes the way that `status` names, or else the last.
    pub fn split(&mut self, status: Expr, ways: &[Way], mut lower: impl FnMut(&mut Self, &Way)) {
        let mut starts: Vec<_> = ways.iter().map(|way| (way, self.b.label())).collect();
        let Some((last, otherwise)) = starts.pop() else { return };
        if !starts.is_empty() {
            let arm =
                |&(way, next): &(&Way, _)| Arm { when: Condition::internal(status.clone().same(way.name())), next };
            self.b.branch(starts.iter().map(arm).collect());
        }
        self.b.goto(otherwise);
        for (way, start) in starts.into_iter().chain([(last, otherwise)]) {
            self.b.place(start);
            lower(self, way);
        }
    }

    /// Ends the node's visit in one way. `cause` holds the `error` and `message` of a failure.
    pub fn turn_out(&mut self, way: &Way, several: bool, output: Expr, cause: Option<Slot>) {
        let node = self.node();
        let (key, handler) = match *way {
            Way::Rejected(handler) => ("on_rejected", handler),
            Way::Failed(handler) => ("on_failure", handler),
            Way::TimedOut(handler) => ("on_timeout", handler),
            Way::AutoApproved => ("auto_approve_when", None),
            Way::Withdrawn => ("withdrawable", None),
            Way::Success(_) | Way::Approved => ("id", None),
        };
        let (line, usual) = (node.spot.key(key).line, matches!(way, Way::Success(_) | Way::Approved));
        let words = format!("{}{}", node.name, way.words());
        let outcome = (several || !usual).then(|| self.take(way.name(), words, way.role(), usual, line));
        self.leave(way.status(), output);
        let nothing = || Expr::object::<Text>([]);
        match (way, handler) {
            (_, Some(handler)) => self.go_to(handler, line, outcome),
            (Way::Success(_) | Way::Approved | Way::AutoApproved, _) => self.go_on(outcome),
            (Way::Rejected(_), _) => self.finish(RunStatus::Rejected, nothing()),
            (Way::Withdrawn, _) => self.finish(RunStatus::Withdrawn, nothing()),
            (Way::TimedOut(_), _) => self.raise("TimedOut", format!("`{}` timed out", node.id), None),
            (Way::Failed(_), _) => self.raise("Failed", format!("`{}` failed", node.id), cause),
        }
    }

    fn raise(&mut self, error: &str, message: String, cause: Option<Slot>) {
        let [error, message] = failure(error, message, cause);
        self.b.push(Action::Raise { error, message, cause: Cause::Outside });
    }

    /// Adds the way of timing out if the node has it, and gives how long that takes.
    fn timeout(
        &mut self,
        length: &Option<String>,
        handler: &'a Option<String>,
        ways: &mut Vec<Way<'a>>,
    ) -> Option<Expr> {
        if length.is_some() || handler.is_some() {
            ways.push(Way::TimedOut(handler.as_deref()));
        }
        Some(self.duration(length.as_ref()?, self.node().spot.key("timeout").line))
    }

    /// Who may act: those named under `key`, or else every user.
    fn users(&mut self, named: &[String], key: &str) -> Vec<Text> {
        let all = self.declared.file.as_ref().map_or(&[][..], |file| &file.users);
        for (position, user) in named.iter().enumerate().filter(|(_, user)| !all.contains(user)) {
            if !all.is_empty() {
                let help = did_you_mean(user, all).unwrap_or_else(|| "add it to `users`".to_owned());
                let line = self.node().spot.key(key).nth(position).line;
                self.warn(line, format!("`{user}` is not among the workflow's `users`"), Some(help));
            }
            self.add_user(user);
        }
        if named.is_empty() { all } else { named }.iter().map(Text::from).collect()
    }

    fn request(&mut self, http: &Http) -> HttpRequest {
        let spot = self.node().spot.key("http");
        let method = http.method.as_deref().unwrap_or("POST").to_uppercase();
        if !METHODS.contains(&method.as_str()) {
            self.error(spot.key("method").line, format!("unknown method `{method}`"), Some(suggest(&method, METHODS)));
        }
        let timeout =
            http.timeout.as_ref().and_then(|text| self.span(text, &[Unit::Duration], spot.key("timeout").line));
        let headers = http.headers.iter().map(|(name, value)| (name.into(), value.into())).collect();
        HttpRequest { method: method.into(), url: http.url.as_str().into(), headers, timeout }
    }

    /// A length of time that is written out.
    pub fn span(&mut self, text: &str, units: &[Unit], line: Line) -> Option<Time> {
        let span =
            units.iter().find_map(|unit| Time::parse(*unit, text)).filter(|span| !span.amount.is_sign_negative());
        if span.is_none() {
            let help = "write it in ISO 8601, like `P3D` for 3 days or `PT90M` for 90 minutes".to_owned();
            self.error(line, format!("`{text}` is no duration"), Some(help));
        }
        span
    }
}
