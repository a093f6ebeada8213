//! Decides which values JSONata counts as true.

use everypath_core::expr::{Expr, Kinds, Op, Pattern, Value};
use jsonata_core::ast::{AstNode, BinaryOp};

use super::Lowering;
use super::objects::has_fields;
use super::opaque::operand;
use super::sequences::{first_item, length};
use super::syntax::is_fixed;

/// A field whose name starts with one of `FLAG_STARTS` or ends with one of `FLAG_ENDS`, such as `isActive` or
/// `approved`, is guessed to be a boolean.
const FLAG_STARTS: [&str; 9] = ["is", "has", "should", "can", "use", "needs", "skip", "force", "enable"];
const FLAG_ENDS: [&str; 9] = ["ed", "able", "valid", "success", "ok", "flag", "active", "done", "exists"];

impl Lowering<'_> {
    /// Lowers a node as a condition, which holds if JSONata counts its value as true.
    pub fn truth(&mut self, node: &AstNode) -> Expr {
        if let Some(matches) = self.matches(node) {
            return matches;
        }
        let value = self.where_placeholders_decide(is_fixed(node), |it| it.lower(node));
        if is_test(node) {
            return value.is(Kinds::TRUE);
        }
        self.with(vec![value], |it, value| it.truthy(&value[0], likely_type(node)))
    }

    /// Whether JSONata counts `value` as true. The test for the `likely` type comes first, so the solver prefers that
    /// type.
    pub fn truthy(&mut self, value: &Expr, likely: Kinds) -> Expr {
        let is = |kinds: Kinds| value.clone().is(kinds);
        let other_than = |value: &Expr, empty: Value| {
            Expr::all([value.clone().is(empty.kinds()), value.clone().same(empty).fails()])
        };
        let mut any_item = self.total_call("boolean", std::slice::from_ref(value), Kinds::BOOL);
        // JSONata counts a list as true if any item is true, which is opaque to the solver. Adding "or the first item
        // is a non-empty text" gives it an alternative that it can solve. That also leads it to choose a list for the
        // value, so it is added only if a list is likely.
        if likely == Kinds::LIST {
            any_item = Expr::any([other_than(&first_item(value), "".into()), any_item]);
        }
        let mut tests = [
            (Kinds::BOOL, is(Kinds::TRUE)),
            (Kinds::TEXT, other_than(value, "".into())),
            (Kinds::NUMBER, other_than(value, 0.into())),
            (Kinds::OBJECT, Expr::all([is(Kinds::OBJECT), has_fields(value.clone())])),
            (Kinds::LIST, Expr::all([is(Kinds::LIST), length(value).same(0).fails(), any_item])),
        ];
        tests.sort_by_key(|(kinds, _)| *kinds != likely);
        Expr::all([is(!Kinds::MISSING), Expr::any(tests.map(|(_, test)| test))])
    }

    /// Lowers `value ? value : default` or `value ?: default`. If the default is a literal such as `0`, the search
    /// first tries a `value` of the same type.
    pub fn or_default(&mut self, node: &AstNode, default: &AstNode) -> Expr {
        let values = vec![self.lower(node)];
        let otherwise = self.lower(default);
        self.with(values, |it, values| {
            let value = &values[0];
            let is = |kinds: Kinds| value.clone().is(kinds);
            let likely = match default {
                AstNode::Array(_) => Kinds::LIST,
                AstNode::String(_) => Kinds::TEXT,
                AstNode::Number(_) => Kinds::NUMBER,
                AstNode::Boolean(_) => Kinds::BOOL,
                AstNode::Object(_) => Kinds::OBJECT,
                _ => likely_type(node),
            };
            let chosen = Expr::when(it.truthy(value, likely), value.clone(), otherwise.clone());
            match default {
                // In `value ?: {}`, an empty object gives `{}` whether it counts as true or false, so there is no need
                // to test whether the object is empty.
                AstNode::Object(pairs) if pairs.is_empty() => {
                    let object = Expr::apply(Op::Merge, [otherwise, value.clone()]);
                    Expr::usually(is(Kinds::OBJECT | Kinds::MISSING), object, chosen)
                }
                _ => chosen,
            }
        })
    }

    /// Lowers `text ~> /pattern/` or `$match(text, /pattern/)` as a condition. Gives `None` for any other node.
    fn matches(&mut self, node: &AstNode) -> Option<Expr> {
        let mut whole = node.clone();
        let (text, regex) = match &mut whole {
            AstNode::Binary { op: BinaryOp::ChainPipe, lhs, rhs } => (&mut **lhs, &**rhs),
            AstNode::Function { name, args, .. } if name == "match" => {
                let [text, regex] = args.as_mut_slice() else { return None };
                (text, &*regex)
            }
            _ => return None,
        };
        let pattern = pattern_of(regex)?;
        if self.holds_code(text) {
            return None;
        }
        let text = self.lower(&std::mem::replace(text, operand(0)));
        let whole = AstNode::Conditional {
            condition: whole.into(),
            then_branch: AstNode::Boolean(true).into(),
            else_branch: Some(AstNode::Boolean(false).into()),
        };
        Some(self.with(vec![text], |it, text| {
            let matches = Expr::apply(Op::Matches(pattern), text.to_vec());
            Expr::usually(text[0].clone().is(Kinds::TEXT), matches, it.evaluated(whole, text))
        }))
    }
}

/// The pattern of a regular expression literal. Gives `None` for any other node, or if the solver cannot read it.
pub(super) fn pattern_of(node: &AstNode) -> Option<Pattern> {
    let AstNode::Regex { pattern, flags } = node else { return None };
    Pattern::new(&format!("(?{flags}:{pattern})")).ok()
}

/// Whether a node always gives a boolean or `Missing`.
pub(super) fn is_test(node: &AstNode) -> bool {
    use BinaryOp::*;
    match node {
        AstNode::Binary { op: ChainPipe, rhs, .. } => matches!(**rhs, AstNode::Function { .. }) && is_test(rhs),
        AstNode::Binary { op, .. } => {
            matches!(
                op,
                Equal | NotEqual | LessThan | LessThanOrEqual | GreaterThan | GreaterThanOrEqual | And | Or | In
            )
        }
        AstNode::Function { name, .. } => ["exists", "not", "contains", "boolean"].contains(&name.as_str()),
        AstNode::Block(statements) => statements.last().is_some_and(is_test),
        _ => false,
    }
}

/// The type that a field used as a condition probably has, going by its name: `isActive` suggests a boolean. This
/// affects only which values drafts prefer.
pub(super) fn likely_type(node: &AstNode) -> Kinds {
    let name = match node {
        AstNode::Path { steps } if let Some(last) = steps.last() => return likely_type(&last.node),
        AstNode::Block(statements) if let Some(last) = statements.last() => return likely_type(last),
        AstNode::Conditional { then_branch, .. } => return likely_type(then_branch),
        AstNode::Name(name) | AstNode::Variable(name) => name,
        _ => return Kinds::BOOL,
    };
    let lower = name.to_lowercase();
    let starts_with = |word: &&str| name.strip_prefix(word).is_some_and(|rest| !rest.starts_with(char::is_lowercase));
    if FLAG_STARTS.iter().any(starts_with) || FLAG_ENDS.iter().any(|end| lower.ends_with(end)) {
        Kinds::BOOL
    } else if lower.ends_with("list") || lower.ends_with('s') && !lower.ends_with("ss") && !lower.ends_with("us") {
        Kinds::LIST
    } else {
        Kinds::TEXT
    }
}
