//! Lowers the nodes that use only the run's own data and clock: triggers, mappers, functions, updates, delays and
//! purges.

use everypath_core::expr::{Encoding, Expr, Kinds, Op, Schema, Slot, Text, Unit};
use everypath_core::source::Line;
use everypath_core::workflow::{AcceptedMocks, Action, Actual, Arm, Condition, Mockable, Workflow};

use super::Lowering;
use crate::native::file::{Delay, Function, Purge, Update};

impl Lowering<'_, '_> {
    pub fn trigger(&mut self) {
        let input = self.enter(self.input.read());
        self.succeed(input);
    }

    pub fn mapper(&mut self, mapper: &Function) {
        self.enter(Expr::MISSING);
        let output = self.template(&mapper.output, self.node().location.key("output"));
        self.succeed(output);
    }

    pub fn function(&mut self, function: &Function) {
        self.enter(Expr::MISSING);
        let computed = self.template(&function.output, self.node().location.key("output"));
        let mocked = self.optional_mock(Expr::MISSING, None).field("output");
        self.succeed(Expr::when(mocked.clone().is(Kinds::MISSING), computed, mocked));
    }

    pub fn update(&mut self, update: &Update) {
        let location = self.node().location.key("set");
        self.enter(Expr::MISSING);
        let slots: Vec<Slot> = update.set.keys().map(|name| self.variables[name.as_str()]).collect();
        let values =
            update.set.values().enumerate().map(|(position, value)| self.template(value, location.nth(position)));
        let assignment = Action::Assign(slots.iter().copied().zip(values).collect());
        self.b.push(assignment);
        self.succeed(Expr::object(update.set.keys().zip(slots.into_iter().map(Slot::read))));
    }

    pub fn delay(&mut self, delay: &Delay) {
        let own = self.duration(&delay.duration, self.node().location.key("duration").line);
        let input = self.enter(Expr::object([("duration", own)]).folded());
        let mocked = self.optional_mock(input.clone(), Some(Actual::Delay)).field("duration");
        let length = Expr::when(mocked.clone().is(Kinds::ABSENT), input.field("duration").folded(), in_seconds(mocked));
        self.b.push(Action::Wait(length));
        self.succeed(Expr::MISSING);
    }

    pub fn purge(&mut self, purge: &Purge) {
        let location = self.node().location.key("fields");
        self.enter(Expr::MISSING);
        let is_actual = self.optional_mock(Expr::MISSING, Some(Actual::Purge)).field("actual").is(Kinds::TRUE);
        let (erase, done) = (self.b.label(), self.b.label());
        self.b.branch(vec![Arm { when: Condition::internal(is_actual), next: erase }]);
        self.b.goto(done);
        self.b.place(erase);
        for (position, path) in purge.fields.iter().enumerate() {
            self.erase(path, location.nth(position).line);
        }
        self.b.goto(done);
        self.b.place(done);
        self.succeed(Expr::MISSING);
    }

    fn erase(&mut self, text: &str, line: Line) {
        let (before, written) = (self.problems.len(), self.parse(text, line));
        let path = written.name_path().unwrap_or_default();
        self.resolve(written, line);
        match (!path.is_empty()).then(|| self.root(&path).ok()).flatten().map(|root| (root.value, root.names)) {
            Some((Expr::Slot(slot), names)) => self.b.assign(slot, erased(slot.read(), &path[names..])),
            _ if self.problems.len() > before => {}
            _ => {
                let help = "name one like `input.iban`, `vars.card` or `nodes.lookup.output.address`".to_owned();
                self.error(line, format!("`{text}` is no field that can be purged"), Some(help));
            }
        }
    }

    /// Allows cases to mock the current node without requiring them to, and adds the step that calls the mock. Returns
    /// an expression that reads the mock's reply.
    fn optional_mock(&mut self, input: Expr, actual: Option<Actual>) -> Expr {
        let (output, reply) = (self.node().output.clone(), self.own_slot("reply"));
        let mut replies =
            AcceptedMocks { replaces_its_output: actual.is_none(), ..AcceptedMocks::new(&["success"], output) };
        if let Some(Actual::Purge) = actual {
            replies.extras.push(("actual", Schema { examples: vec![true.into()], ..Schema::of(Kinds::BOOL) }));
        }
        self.core_node().mock = Mockable::Optional(replies);
        self.core_node().actual = actual;
        self.b.call(self.id(), input, reply);
        reply.read()
    }

    /// Lowers a duration that is written in ISO 8601, or as an expression after `=`, to a duration in seconds.
    pub fn duration(&mut self, text: &str, line: Line) -> Expr {
        if text.starts_with('=') {
            return in_seconds(self.expression(text, line));
        }
        match self.span(text, &[Unit::Duration, Unit::Months], line) {
            Some(span) if span.unit == Unit::Months => from_now(span.into()),
            span => span.map_or(Expr::NULL, Expr::from),
        }
    }
}

/// Converts a duration, or the text of one, to a duration in seconds.
fn in_seconds(length: Expr) -> Expr {
    length.shared(|it| {
        let read = |unit| Expr::apply(Op::Decode(Encoding::Time(unit)), [it()]);
        Expr::when(read(Unit::Duration).is(Kinds::NULL), from_now(read(Unit::Months)), read(Unit::Duration))
    })
}

/// Converts a duration in months, such as `P1M`, to one in seconds. Months vary in length, so they are counted from the
/// run's current time.
fn from_now(months: Expr) -> Expr {
    Expr::apply(Op::Subtract, [Expr::apply(Op::Add, [Workflow::NOW.read(), months]), Workflow::NOW.read()])
}

/// Builds an expression for a copy of `value` in which the field at `path` is null. If the path leads through a list,
/// as `orders.iban` may, the field becomes null in every item.
fn erased(value: Expr, path: &[Text]) -> Expr {
    let Some((key, deeper)) = path.split_first() else { return Expr::NULL };
    let [whole, item] = ["#whole", "#item"].map(|name| move || Expr::Name(name.into()));
    let is_list = || whole().is(Kinds::LIST);
    let changed = Expr::apply(Op::With(key.clone()), [item(), erased(item().field(key), deeper)]);
    let each = Expr::when(is_list(), whole(), Expr::List(vec![whole()])).each(
        "#item",
        true.into(),
        Expr::when(item().field(key).is(Kinds::MISSING), item(), changed),
    );
    let result = Expr::bind("#each", each, {
        let all = || Expr::Name("#each".into());
        Expr::when(is_list(), all(), Expr::apply(Op::Index, [all(), 0.into()]))
    });
    Expr::bind("#whole", value, result)
}
