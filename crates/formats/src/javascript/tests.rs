use everypath_core::expr::{Concrete, Expr, Op, Schema, Slot, Stop, Term, TermOrigin, Time, Value, evaluate};

use super::want::Want;
use super::{Observations, Scope, Script, sandbox};

/// Function bodies over the variables `a` and `b` that lower completely, so that the solver can read them.
const READABLE: &[&str] = &[
    "return a > 5",
    "return 5 >= a",
    "return a < b",
    "return a === b",
    "return a != b",
    "return a == 7 || a == 'x' || b == null",
    "return typeof a === 'object' && !b",
    "return [a && b, a || b, a ?? b]",
    "return a + b",
    "return a * b - 0.1",
    "return a / b",
    "return -a",
    "return `${a}: ${b}`",
    "return a.x",
    "return a?.x.y ?? 'none'",
    "return a.length",
    "return a[0]",
    "return a[b]",
    "return { x: 1, y: 2 }[a]",
    "return { ...a, z: b }",
    "return a.includes(b)",
    "return ['x', 7].includes(a)",
    "return String(a ?? '').trim().toLowerCase().endsWith('x')",
    "return /^\\d+$/.test(a)",
    "return Number(a) + 1",
    "return Math.max(a, Math.abs(b))",
    "return a.map((item) => item.x).filter(Boolean)",
    "return a.some(({ x }) => x > 1)",
    "return a.every((item) => item > 1)",
    "return a.find((item) => item.x)",
    "return a.reduce((sum, item) => sum + item, 0)",
    "return Date.now() - new Date(a) > 1000",
    "let n = 1; if (a) { const n2 = 2; n += n2; } else if (b) n = 0; return n",
    "if (a) { if (b) return 1; } const { x = 3 } = b; return x",
    "if (!a) throw new Error('no a'); return (function () { return a; })()",
    "let r; switch (a) { case 7: case 'x': r = 1; break; case null: return 2; default: r = b; } return { r }",
];

const PARTLY_READABLE: &[&str] = &[
    "return a % b",
    "return Math.round(a)",
    "return a.slice(0, b)",
    "return JSON.stringify(a)",
    "return JSON.parse(a)",
    "return { big: a > 5, day: new Date(b).getDay() }",
    "const list = [a]; list.push(b); return list",
];

fn scope() -> Scope {
    Scope {
        names: vec![("a".into(), Slot(0).read()), ("b".into(), Slot(1).read())],
        clock: Time::default_clock().into(),
    }
}

fn result(expr: &Expr, operands: &[Value]) -> Result<Value, String> {
    evaluate(expr, operands, &mut Concrete).map_err(|stop| match stop {
        Stop::Failed(failure) => failure.message.as_str().unwrap_or_default().to_owned(),
        Stop::Abandoned => "abandoned".to_owned(),
    })
}

fn run(body: &str) -> Result<Value, String> {
    result(&Script::body(body).unwrap().value(&scope()), &[])
}

#[test]
fn lowered_code_gives_what_the_engine_gives() {
    let json = r#"[null, true, 0, 7, 0.2, -2.5, "", "7", " X ", "2025-03-01T10:00:00Z", [], [2, 3], [{"x": 2}, null], {"x": 1}]"#;
    let mut values: Vec<Value> = serde_json::from_str(json).unwrap();
    values.push(Value::Missing);
    for body in READABLE.iter().chain(PARTLY_READABLE) {
        let (script, scope) = (Script::body(body).unwrap(), scope());
        let (lowered, engine) =
            (script.value(&scope), sandbox::call(body, body, Want::Json, &scope.names, &scope.clock));
        let seconds = if script.mentions("b") > 0 { &values[..] } else { &values[..1] };
        for operands in values.iter().flat_map(|a| seconds.iter().step_by(2).map(move |b| [a.clone(), b.clone()])) {
            assert_eq!(result(&lowered, &operands).ok(), result(&engine, &operands).ok(), "{body} of {operands:?}");
        }
    }
}

#[test]
fn everyday_code_is_lowered() {
    for body in READABLE {
        let value = Script::body(body).unwrap().value(&scope());
        let lowered = if value.has_fallback() { value.children()[1] } else { &value };
        assert!(!format!("{lowered:?}").contains("#run"), "{body}");
    }
}

#[test]
fn a_search_is_followed_back_through_trim_and_case() {
    let condition = Script::expression("a.trim().toLowerCase().endsWith('x?')").unwrap().condition(&scope());
    let text = Term::root(TermOrigin { group: 0, index: 0 }, Schema::of(everypath_core::expr::Kinds::TEXT).into());
    let term = result(&condition, &[text]).unwrap();
    assert!(matches!(term.as_application(), Some((Op::Matches(pattern), _)) if pattern.source() == r"(?i)x\?\s*$"));
}

#[test]
fn arithmetic_is_in_floats() {
    assert_eq!(run("return 0.1 + 0.2").unwrap().to_string(), "0.30000000000000004");
}

#[test]
fn runaway_code_is_stopped() {
    assert!(run("while (true) { try { for (;;); } catch {} }").unwrap_err().contains("may loop for ever"));
    assert!(run("return 'x'.repeat(5e8)").unwrap_err().contains("more than 64 MB"));
    assert!(run("const all = []; for (;;) all.push(new Array(1e5).fill(1));").unwrap_err().contains("more than 64 MB"));
    assert!(run("const again = () => 1 + again(); return again()").unwrap_err().contains("stack"));
}

#[test]
fn the_clock_stands_still_in_utc() {
    let moments = run("return [new Date().toISOString(), new Date(2026, 0, 2).getTime() - Date.now()]");
    assert_eq!(moments.unwrap().to_string(), r#"["2026-01-01T00:00:00.000Z",86400000]"#);
    assert_eq!(run("return Math.random()"), run("return 0 + Math.random()"));
}

#[test]
fn code_has_no_way_out() {
    let kinds = run("return [typeof require, typeof fetch, typeof process, typeof std, typeof os, typeof performance]");
    assert!(kinds.unwrap().parts().all(|kind| kind.as_str() == Some("undefined")));
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    for nested in [format!("{}1{}", "[".repeat(30_000), "]".repeat(30_000)), format!("{}a", "!".repeat(60_000))] {
        assert!(run(&format!("return {nested}")).is_err());
    }
}

#[test]
fn a_syntax_error_knows_its_line() {
    assert_eq!(Script::body("const a = 1;\nreturn a +;").unwrap_err().lines_in, 1);
}

#[test]
fn references_in_comments_do_not_count() {
    let script = Script::body("// nodes.old.output\nreturn nodes.a.output.nodes.x + nodes['b'].output").unwrap();
    assert_eq!(script.fields_of("nodes").collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn the_shape_of_data_is_read_from_its_use() {
    let body =
        "const out = []; for (const task of a.tasks) if (task.open && task.size > 2) out.push(task.title.trim());";
    let mut observations = Observations::default();
    let data = observations.unknown();
    Script::body(body).unwrap().observe(&mut observations, &[("a".into(), data)]);
    let allows = |json: &str| observations.schema(data).allows(&serde_json::from_str(json).unwrap());
    assert!(allows(r#"{"tasks": [{"open": true, "size": 1, "title": "Plan"}]}"#));
    assert!(!allows(r#"{"tasks": [{"open": true, "size": "1", "title": "Plan"}]}"#));
}
