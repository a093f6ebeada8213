//! Tests the solver against brute force, and on the kinds of condition that each of its parts is for.

use std::sync::Arc;

use fastrand::Rng;

use super::{Feasibility, Obstacle, Solver};
use crate::expr::{Concrete, Kinds, Schema, Slot, Term, TermOrigin, Time, Unit, Value, evaluate, feel};

fn schema(properties: &str, required: &[&str]) -> Arc<Schema> {
    let json = format!(r#"{{"type": "object", "required": {required:?}, "properties": {properties}}}"#);
    Schema::read(&serde_json::from_str(&json).unwrap(), &mut Vec::new()).into()
}

fn value_of(condition: &str, x: &Value) -> Value {
    let expr = feel::expression(condition, &feel::Scope::new(Slot(0))).unwrap();
    expr.evaluate_with(&[("x".into(), x.clone())]).unwrap()
}

/// The witness for all the conditions, or the solver's answer for the first condition that has none.
fn solve(schema: &Arc<Schema>, conditions: &[&str]) -> Result<Value, Feasibility> {
    let root = Term::root(TermOrigin { group: 0, index: 0 }, schema.clone());
    let mut solver = Solver::default();
    for condition in conditions {
        match solver.assume(&value_of(condition, &root), ()) {
            Feasibility::Possible => {}
            other => return Err(other),
        }
    }
    let witness = solver.example_of(&root).map_err(Feasibility::Unknown)?;
    assert!(schema.allows(&witness), "{witness} is outside its schema");
    assert!(
        conditions.iter().all(|condition| value_of(condition, &witness).is_true()),
        "{witness} breaks {conditions:?}"
    );
    Ok(witness)
}

fn shown(properties: &str, conditions: &[&str]) -> String {
    solve(&schema(properties, &[]), conditions)
        .map_or_else(|answer| format!("{answer:?}"), |witness| witness.to_string())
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

/// Every object that can be made by picking one value for each field. Each of `columns` is a field's name and a JSON
/// list of its values.
fn grid(columns: &[(&str, &str)]) -> Vec<Value> {
    let rows = columns.iter().fold(vec![Vec::new()], |rows, (key, values)| {
        let values: Vec<Value> = serde_json::from_str(values).unwrap();
        rows.iter()
            .flat_map(|row| values.iter().map(|value| [row.as_slice(), &[(*key, value.clone())]].concat()))
            .collect()
    });
    rows.into_iter().map(Value::object).collect()
}

/// The seeds that a random test takes. Set `SOLVER_ROUNDS` to multiply their number.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("SOLVER_ROUNDS").ok().and_then(|rounds| rounds.parse().ok()).unwrap_or(1)
}

/// Solves random conditions, and checks that nothing in `grid` meets those that are called impossible.
/// Each witness is checked as it is found. At most one problem in thirty may be unknown.
fn agrees_with_brute_force(
    schema: &Arc<Schema>,
    grid: &[Value],
    count: u64,
    conditions: impl Fn(&mut Rng) -> Vec<String>,
) {
    let (mut found, mut impossible, mut unknown) = (0, 0, Vec::new());
    for seed in seeds(count) {
        let conditions = conditions(&mut Rng::with_seed(seed));
        match solve(schema, &conditions.iter().map(String::as_str).collect::<Vec<_>>()) {
            Ok(_) => found += 1,
            Err(Feasibility::Impossible) => {
                let all = feel::expression(&conditions.join(" and "), &feel::Scope::new(Slot(0))).unwrap();
                let witness = grid.iter().find(|&x| all.evaluate_with(&[("x".into(), x.clone())]).unwrap().is_true());
                assert!(witness.is_none(), "{} meets {conditions:?}", witness.unwrap());
                impossible += 1;
            }
            Err(answer) => unknown.push(format!("{conditions:?}: {answer:?}")),
        }
    }
    println!("{found} found, {impossible} impossible, {} unknown\n{}", unknown.len(), unknown.join("\n"));
    assert!(found.min(impossible) > count / 6 && unknown.len() as u64 * 30 <= found + impossible);
}

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn comparison(random: &mut Rng) -> &'static str {
    pick(random, &["<", "<=", "=", "!=", ">", ">="])
}

/// The text of a random arithmetic expression, nested up to `depth` levels. Its operands include `fields`, each of
/// which is a field's name or a constant.
fn calculation(random: &mut Rng, depth: u32, fields: &[&str]) -> String {
    if depth == 0 {
        return pick(random, fields).to_owned();
    }
    let (inner, field) = (calculation(random, depth - 1, fields), pick(random, fields));
    let roundings = ["floor", "ceiling", "decimal", "round up", "round down", "round half up", "round half down"];
    match random.u8(..12) {
        0..3 => format!("({inner} / {})", pick(random, &["3", "12", "7", "-3", "4", "0.3"])),
        3 => format!("({inner} * {})", pick(random, &["3", "1.5", "-2", "7", "(1 / 3)"])),
        4 => format!("({inner} {} {})", pick(random, &["+", "-"]), calculation(random, depth - 1, fields)),
        5 => format!("({inner} {} {field})", pick(random, &["*", "*", "/"])),
        6..9 => format!("{}({inner}, {})", pick(random, &roundings), pick(random, &["0", "0", "1", "-1"])),
        9 => format!("modulo({inner}, {})", pick(random, &["2", "3", "-4", "0.75"])),
        10 => format!("mean({inner}, {field}, 1)"),
        _ => format!("((if {field} > 1 then 4.5 else 3) * {}({inner}, 2))", pick(random, &["min", "max"])),
    }
}

/// Makes two random conditions that both test the same random arithmetic expression. Each compares the expression with
/// other data, or with a value that the expression is likely to take.
fn arithmetic_conditions(random: &mut Rng) -> Vec<String> {
    let (fields, depth) = (["x.a", "x.b", "x.e"], random.u32(1..4));
    let structure_seed = random.u64(..);
    let subject = calculation(&mut Rng::with_seed(structure_seed), depth, &fields);
    let condition = |_| {
        let other = match random.u8(..4) {
            0 => calculation(random, 1, &fields),
            _ => {
                let values = [&["-5", "1", "2", "7"][..], &["1", "2", "3"], &["-0.5", "0.25", "1.5"]]
                    .map(|all| pick(random, all));
                calculation(&mut Rng::with_seed(structure_seed), depth, &values)
            }
        };
        format!("{subject} {} {other}", comparison(random))
    };
    (0..2).map(condition).collect()
}

fn arithmetic_grid() -> Vec<Value> {
    let a = format!("{:?}", Vec::from_iter(-6..=8));
    grid(&[("a", &a), ("b", "[1,2,3]"), ("e", "[-0.5,-0.25,0,0.25,0.5,0.75,1,1.25,1.5]")])
}

#[test]
fn division_rounding_and_products_of_small_fields_agree_with_brute_force() {
    let fields = r#"{"a": {"type": "integer", "minimum": -6, "maximum": 8}, "b": {"enum": [1, 2, 3]},
        "e": {"type": "number", "minimum": -0.5, "maximum": 1.5, "multipleOf": 0.25}}"#;
    agrees_with_brute_force(&schema(fields, &["a", "b", "e"]), &arithmetic_grid(), 300, arithmetic_conditions);
}

#[test]
fn division_and_rounding_of_unbounded_fields_agree_with_brute_force() {
    let fields = r#"{"a": {"type": "integer"}, "b": {"enum": [1, 2, 3]}, "e": {"type": "number"}}"#;
    agrees_with_brute_force(&schema(fields, &["a", "b", "e"]), &arithmetic_grid(), 200, |random| {
        // The solver cannot exactly solve a product or a quotient of two unbounded fields, so conditions that may have
        // one are skipped.
        let by_field = ["* x.a", "* x.e", "/ x.a", "/ x.e"];
        std::iter::repeat_with(|| arithmetic_conditions(random))
            .find(|conditions| !by_field.iter().any(|part| conditions.concat().contains(part)))
            .unwrap()
    });
}

#[test]
fn times_their_fractions_and_their_parts_agree_with_brute_force() {
    let fields = r#"{"at": {"type": "string", "format": "date-time"}, "on": {"type": "string", "format": "date"},
        "for": {"type": "string", "format": "duration"}}"#;
    let grid = grid(&[
        (
            "at",
            r#"["2024-02-29T11:59:59.5Z", "2024-02-29T23:30:00-02:00", "2024-03-01T00:00:00Z", "2025-12-31T12:00:00Z",
            "2026-01-31T09:00:00+05:30", "2100-03-01T11:00:00Z"]"#,
        ),
        ("on", r#"["2024-02-29", "2024-03-01", "2025-12-31", "2026-01-31", "2026-02-28", "1900-03-01"]"#),
        ("for", r#"["PT1S", "PT1.5S", "PT36H", "-PT36H"]"#),
    ]);
    let subjects: [(&str, &[&str]); 12] = [
        ("time(AT)", &[r#"time("11:59:59")"#, r#"time("12:00:00")"#]),
        ("FOR", &[r#"@"PT1S""#, r#"@"PT2S""#, r#"AT - @"2024-02-29T11:59:58Z""#]),
        ("FOR.days", &["-1", "1", "FOR.hours"]),
        ("AT.hour", &["9", "11", "23"]),
        ("AT.weekday", &["4", "6", "ON.weekday"]),
        ("AT.year", &["2024", "2100", "ON.year"]),
        ("years and months duration(ON, AT).years", &["0", "1", "-1"]),
        ("ON.month", &["2", "3", "12"]),
        ("ON.day", &["1", "29", "31"]),
        ("date(AT)", &["ON", r#"@"2024-02-29""#, "ON + FOR"]),
        (r#"ON + @"P1M""#, &[r#"@"2026-02-28""#, r#"@"2024-03-29""#, "date(AT)"]),
        (r#"ON - @"P1Y""#, &[r#"@"2023-02-28""#, r#"@"2024-12-31""#]),
    ];
    agrees_with_brute_force(&schema(fields, &["at", "on", "for"]), &grid, 150, |random| {
        let (first, second) = (random.choice(subjects).unwrap(), random.choice(subjects).unwrap());
        let condition = |(subject, others): (&str, &[&str])| {
            let condition = format!("{subject} {} {}", comparison(random), pick(random, others));
            condition
                .replace("AT", "date and time(x.at)")
                .replace("ON", "date(x.on)")
                .replace("FOR", "duration(x.`for`)")
        };
        [first, first, second].map(condition).into()
    });
}

#[test]
fn a_quotient_is_compared_as_the_engine_rounds_it() {
    let fields = r#"{"a": {"type": "integer"}, "n": {"type": "number"}}"#;
    assert_eq!(shown(fields, &["x.a / 12 >= 50000 / 12"]), r#"{"a":50000}"#);
    assert_eq!(shown(fields, &["x.n / 12 = 50000 / 12"]), r#"{"n":50000}"#);
    assert_eq!(shown(fields, &["x.n / 12 >= 50000 / 12", "x.n < 50000"]), "Impossible");
    assert_eq!(shown(fields, &["x.n / 12 > 100", "x.n / 12 < 50"]), "Impossible");
    assert_eq!(shown(fields, &["x.n / 12 > x.a", "x.n <= 12 * x.a"]), "Impossible");
    assert_eq!(shown(fields, &["x.n / 12 + x.a != x.a + x.n / 12"]), "Impossible");
    assert_eq!(shown(fields, &["x.a / 3 * 3 < x.a"]), r#"{"a":4}"#);
}

#[test]
fn only_a_condition_that_asks_for_an_overflow_is_left_unknown() {
    let fields = r#"{"a": {"type": "integer"}, "small": {"type": "integer", "minimum": 0, "maximum": 1000}}"#;
    let schema = schema(fields, &["a", "small"]);
    assert!(matches!(solve(&schema, &["x.a * 1000000000000 = null"]), Err(Feasibility::Unknown(_))));
    assert_eq!(solve(&schema, &["x.small * 1000000000000 = null"]), Err(Feasibility::Impossible));
    assert_eq!(solve(&schema, &["(x.a * 2 > 10) != true", "(x.a * 2 <= 10) != true"]), Err(Feasibility::Impossible));
    assert_eq!(solve(&schema, &["x.a * 2 != null"]).unwrap().to_string(), r#"{"a":2,"small":2}"#);
}

#[test]
fn times_are_whole_seconds_unless_a_fraction_is_needed() {
    let time = r#"{"t": {"type": "string", "format": "time"}}"#;
    let (late, early) = (r#"time(x.t) > time("11:59:59")"#, r#"time(x.t) < time("12:00:00")"#);
    assert_eq!(shown(time, &[late]), r#"{"t":"12:00:00"}"#);
    assert_eq!(shown(time, &[late, early]), r#"{"t":"11:59:59.1"}"#);
}

#[test]
fn conditions_on_the_clock_are_solved() {
    let clock = Term::root(TermOrigin { group: 1, index: 0 }, Schema::of(Kinds::DATE_TIME).into());
    let solved = |condition: &str| {
        let expr = feel::expression(condition, &feel::Scope::new(Slot(0))).unwrap();
        let at = |clock: &Value| evaluate(&expr, std::slice::from_ref(clock), &mut Concrete).unwrap();
        let mut solver = Solver::default();
        match solver.assume(&at(&clock), ()) {
            Feasibility::Possible => {
                solver.example_of(&clock).inspect(|moment| assert!(at(moment).is_true())).map_err(Feasibility::Unknown)
            }
            other => Err(other),
        }
    };
    for (condition, moment) in [
        (r#"today() > date("2026-06-30")"#, "2026-07-01T00:00:00Z"),
        ("now().hour >= 17", "2026-01-01T17:00:00Z"),
        (r#"day of week(today()) = "Sunday" and time(now()) > time("09:30:00")"#, "2026-01-04T09:30:01Z"),
        ("today().month = 12 and today().day = 24", "2026-12-24T00:00:00Z"),
        ("now().year = 2028 and now().month = 2 and now().day > 28", "2028-02-29T00:00:00Z"),
        (r#"today() - duration("P18Y") >= date("2010-05-17")"#, "2028-05-17T00:00:00Z"),
        (r#"(now() - date and time("2026-01-01T12:00:00Z")).days = 3"#, "2026-01-04T12:00:00Z"),
    ] {
        assert_eq!(solved(condition), Ok(Time::parse(Unit::DateTime, moment).unwrap().into()), "{condition}");
    }
    for condition in [
        "now().hour > 23",
        r#"years and months duration(date("2010-05-17"), today()).years = 18 and today().year = 2027"#,
        r#"today().weekday < 6 and day of week(now()) = "Saturday""#,
        "today().month = 2 and today().day = 30",
        r#"today().year = 2026 and now() < date and time("2026-01-01T00:00:00Z")"#,
    ] {
        assert_eq!(solved(condition), Err(Feasibility::Impossible), "{condition}");
    }
}

#[test]
fn a_list_is_followed_through_sort_flatten_and_paths() {
    let newest = "sort(flatten([x.replies]), function(a, b) a.at > b.at).value.to[1]";
    assert_eq!(shown("{}", &[&format!(r#"{newest} = "Judge""#)]), r#"{"replies":[{"value":{"to":"Judge"}}]}"#);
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
    let grid = grid(&columns);
    let mut counts = [0; 2];
    for seed in 0..400 {
        let mut random = Rng::with_seed(seed);
        let conditions: Vec<String> = (0..3).map(|_| condition(&mut random, 2)).collect();
        let all = feel::expression(&conditions.join(" and "), &feel::Scope::new(Slot(0))).unwrap();
        let possible = grid.iter().any(|x| all.evaluate_with(&[("x".into(), x.clone())]).unwrap().is_true());
        let answer = solve(&schema, &conditions.iter().map(String::as_str).collect::<Vec<_>>()).map(|_| ());
        assert_eq!(answer, if possible { Ok(()) } else { Err(Feasibility::Impossible) }, "{conditions:?}");
        counts[usize::from(possible)] += 1;
    }
    assert!(counts.iter().all(|count| *count > 80), "{counts:?}");
}

#[test]
fn a_value_past_a_threshold_is_the_nearest_that_a_person_would_write() {
    assert_eq!(shown(r#"{"amount": {"type": "number"}}"#, &["x.amount > 5000"]), r#"{"amount":5000.01}"#);
    assert_eq!(shown(r#"{"amount": {"type": "number"}}"#, &["x.amount * 3 > 1000"]), r#"{"amount":333.34}"#);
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
    assert_eq!(solve(&numbers, &["x.a * x.a < 0"]), Err(Feasibility::Unknown(Obstacle::NonLinear)));
}

#[test]
fn a_clash_names_only_the_conditions_that_take_part() {
    let root = Term::root(TermOrigin { group: 0, index: 0 }, schema("{}", &[]));
    let mut solver = Solver::default();
    for condition in ["x.a > 1", "x.b = true", "x.a <= 100", "x.a != 7"] {
        assert_eq!(solver.assume(&value_of(condition, &root), condition), Feasibility::Possible);
    }
    assert_eq!(solver.clash(&value_of("x.a > 5000", &root), "x.a > 5000"), ["x.a <= 100", "x.a > 5000"]);
}
