//! The solver against brute force, and on the kinds of condition that each of its parts is for.

use std::sync::Arc;

use fastrand::Rng;

use super::{Obstacle, Solver, Verdict};
use crate::expr::{Origin, Schema, Slot, Term, Value, feel};

fn schema(properties: &str, required: &[&str]) -> Arc<Schema> {
    let json = format!(r#"{{"type": "object", "required": {required:?}, "properties": {properties}}}"#);
    Schema::read(&serde_json::from_str(&json).unwrap(), &mut Vec::new()).into()
}

fn value_of(condition: &str, x: &Value) -> Value {
    let expr = feel::expression(condition, &feel::Scope::new(Slot(0))).unwrap();
    expr.evaluate_with(&[("x".into(), x.clone())]).unwrap()
}

/// The witness for all the conditions, or the verdict on the first that has none.
fn solve(schema: &Arc<Schema>, conditions: &[&str]) -> Result<Value, Verdict> {
    let root = Term::root(Origin { group: 0, index: 0 }, schema.clone());
    let mut solver = Solver::default();
    for condition in conditions {
        match solver.assume(&value_of(condition, &root), ()) {
            Verdict::Possible => {}
            other => return Err(other),
        }
    }
    let witness = solver.example_of(&root).map_err(Verdict::Unknown)?;
    assert!(schema.allows(&witness), "{witness} is outside its schema");
    assert!(
        conditions.iter().all(|condition| value_of(condition, &witness).is_true()),
        "{witness} breaks {conditions:?}"
    );
    Ok(witness)
}

fn shown(properties: &str, conditions: &[&str]) -> String {
    solve(&schema(properties, &[]), conditions)
        .map_or_else(|verdict| format!("{verdict:?}"), |witness| witness.to_string())
}

fn number(random: &mut Rng, depth: u32) -> String {
    match random.u8(..if depth == 0 { 5 } else { 9 }) {
        0..3 => random.choice(["x.a", "x.b", "x.e"]).unwrap().to_owned(),
        3..5 => (f64::from(random.i8(-1..9)) / 2.0).to_string(),
        5 => format!("({} + {})", number(random, depth - 1), number(random, depth - 1)),
        6 => format!("({} - {})", number(random, depth - 1), number(random, depth - 1)),
        7 => format!("({} * {})", number(random, depth - 1), random.i8(-2..4)),
        _ => format!(
            "(if {} then {} else {})",
            condition(random, 0),
            number(random, depth - 1),
            number(random, depth - 1)
        ),
    }
}

fn condition(random: &mut Rng, depth: u32) -> String {
    let comparison = random.choice(["<", "<=", "=", "!=", ">", ">="]).unwrap();
    match random.u8(..if depth == 0 { 8 } else { 16 }) {
        0..3 => format!("{} {comparison} {}", number(random, depth.min(2)), number(random, depth.min(1))),
        3 => format!("x.c {comparison} {}", random.choice(["\"red\"", "\"green\"", "\"pink\""]).unwrap()),
        4 => format!("x.c {} x.f", random.choice(["=", "!="]).unwrap()),
        5 => random.choice(["x.d", "x.d = false", "x.d != true"]).unwrap().to_owned(),
        6 => format!("x.{} {} null", random.choice(["b", "d", "f"]).unwrap(), random.choice(["=", "!="]).unwrap()),
        7 => random.choice(["starts with(x.c, \"g\")", "string length(x.c) > 3", "x.a in [1, 3]"]).unwrap().to_owned(),
        8..11 => format!("({} and {})", condition(random, depth - 1), condition(random, depth - 1)),
        11..14 => format!("({} or {})", condition(random, depth - 1), condition(random, depth - 1)),
        _ => format!("not({})", condition(random, depth - 1)),
    }
}

#[test]
fn every_verdict_on_random_conditions_agrees_with_brute_force() {
    let schema = schema(
        r#"{"a": {"type": "integer", "minimum": 0, "maximum": 3}, "b": {"type": "integer", "minimum": 1, "maximum": 2},
            "e": {"type": "number", "minimum": 0, "maximum": 1, "multipleOf": 0.5}, "d": {"type": "boolean"},
            "c": {"enum": ["red", "green"]}, "f": {"enum": ["green", "blue"]}}"#,
        &["a", "c", "e"],
    );
    let columns = [
        ("a", "[0,1,2,3]"),
        ("b", "[1,2,null]"),
        ("e", "[0,0.5,1]"),
        ("d", "[true,false,null]"),
        ("c", r#"["red","green"]"#),
        ("f", r#"["green","blue",null]"#),
    ];
    let grid = columns.iter().fold(vec![Vec::new()], |rows, (key, values)| {
        let values: Vec<Value> = serde_json::from_str(values).unwrap();
        rows.iter()
            .flat_map(|row| values.iter().map(|value| [row.as_slice(), &[(*key, value.clone())]].concat()))
            .collect()
    });
    let grid: Vec<Value> = grid.into_iter().map(Value::object).collect();
    let mut counts = [0; 2];
    for seed in 0..400 {
        let mut random = Rng::with_seed(seed);
        let conditions: Vec<String> = (0..3).map(|_| condition(&mut random, 2)).collect();
        let all = feel::expression(&conditions.join(" and "), &feel::Scope::new(Slot(0))).unwrap();
        let possible = grid.iter().any(|x| all.evaluate_with(&[("x".into(), x.clone())]).unwrap().is_true());
        let verdict = solve(&schema, &conditions.iter().map(String::as_str).collect::<Vec<_>>()).map(|_| ());
        assert_eq!(verdict, if possible { Ok(()) } else { Err(Verdict::Impossible) }, "{conditions:?}");
        counts[usize::from(possible)] += 1;
    }
    assert!(counts.iter().all(|count| *count > 80), "{counts:?}");
}

#[test]
fn a_value_past_a_threshold_is_the_nearest_that_a_person_would_write() {
    assert_eq!(shown(r#"{"amount": {"type": "number"}}"#, &["x.amount > 5000"]), r#"{"amount":5000.01}"#);
    assert_eq!(shown("{}", &["x.retries > 3"]), r#"{"retries":4}"#);
}

#[test]
fn a_text_is_spelled_to_match_its_patterns() {
    let code = r#"{"code": {"type": "string", "pattern": "^[A-Z]{2}-[0-9]{3}$"}}"#;
    assert_eq!(shown(code, &["ends with(x.code, \"7\")"]), r#"{"code":"AA-117"}"#);
    assert_eq!(shown(code, &["starts with(x.code, \"7\")"]), "Impossible");
}

#[test]
fn dates_are_solved_as_numbers() {
    let dates = r#"{"from": {"type": "string", "format": "date"}, "to": {"type": "string", "format": "date"}}"#;
    let late = r#"date(x.to) - date(x.from) > duration("P30D")"#;
    assert!(solve(&schema(dates, &[]), &[late]).is_ok());
    assert_eq!(shown(dates, &[late, "date(x.to) <= date(x.from)"]), "Impossible");
}

#[test]
fn no_integer_lies_between_two_neighbours() {
    let integers = r#"{"a": {"type": "integer"}, "b": {"type": "integer"}}"#;
    assert_eq!(shown(integers, &["x.a < x.b", "x.b < x.a + 1"]), "Impossible");
    assert_eq!(shown(integers, &["x.a != null", "2 * x.a = 2 * x.b + 1"]), "Impossible");
}

#[test]
fn what_is_not_linear_is_tried_and_never_called_impossible() {
    let numbers = schema(r#"{"a": {"type": "number"}, "b": {"type": "number"}}"#, &["a", "b"]);
    assert!(solve(&numbers, &["x.a * x.b > 1000"]).is_ok());
    assert_eq!(solve(&numbers, &["x.a * x.a < 0"]), Err(Verdict::Unknown(Obstacle::NonLinear)));
}

#[test]
fn a_clash_names_only_the_conditions_that_take_part() {
    let root = Term::root(Origin { group: 0, index: 0 }, schema("{}", &[]));
    let mut solver = Solver::default();
    for condition in ["x.a > 1", "x.b = true", "x.a <= 100", "x.a != 7"] {
        assert_eq!(solver.assume(&value_of(condition, &root), condition), Verdict::Possible);
    }
    assert_eq!(solver.clash(&value_of("x.a > 5000", &root), "x.a > 5000"), ["x.a <= 100", "x.a > 5000"]);
}
