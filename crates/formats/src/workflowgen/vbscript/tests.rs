use everypath_core::expr::{Kinds, Time, Unit, Value};

use super::{Typed, condition};

fn result(text: &str) -> Result<Value, String> {
    let mut data = |name: &str| match name {
        "OK" => Ok(Typed::constant("YES".into())),
        "TOTAL" => Ok(Typed::constant(15_000.into())),
        "DUE" => Ok(Typed::constant(Time::parse(Unit::DateTime, "2026-02-01T09:00:00Z").unwrap().into())),
        "UNSET" => Ok(Typed { expr: Value::Null.into(), kinds: Kinds::TEXT }),
        _ => Err(format!("no {name}")),
    };
    Ok(condition(text, &Time::default_clock().into(), &mut data)?.evaluate_with(&[]).unwrap())
}

#[test]
fn conditions_mean_what_they_do_in_vbscript() {
    let true_ones = [
        r#"<OK>="YES" and <TOTAL>>=15000"#,
        r#"<OK><>"yes" AND 1<<TOTAL> Or False"#,
        r#"Not <TOTAL> < 15000 And IsNull(<UNSET>)"#,
        r#"<UNSET> = "Y" Or <UNSET> & "a""b" = "a""b""#,
        r#"<TOTAL> = "15000" And -2 ^ 2 + 7 \ 2 * 1 + 7 Mod 4 = 2"#,
        r#"LCase(Left(<OK>, 1)) = "y" And InStr(1, <OK>, "s", vbTextCompare) = 3 And Len(<OK>) = 3"#,
        r#"DateDiff("d", Now, <DUE>) = 31 And DateDiff("m", #12/31/2025#, Date()) = 1"#,
        r#"<DUE> > DateAdd("m", 1, Now) And <DUE> - Now < 32 And Weekday(<DUE>) = 1 ' a Sunday"#,
    ];
    for text in true_ones {
        assert_eq!(result(text), Ok(Value::TRUE), "{text}");
    }
}

#[test]
fn a_comparison_with_unset_data_is_null() {
    for text in [r#"<UNSET> = "Y""#, r#"<UNSET> <> "Y""#, r#"Not (<UNSET> = "Y")"#] {
        assert_eq!(result(text), Ok(Value::Null), "{text}");
    }
}

#[test]
fn an_error_names_its_cause() {
    assert_eq!(result("<OK> = ").unwrap_err(), "it ends where a value should follow");
    assert_eq!(result(r#"<OK> = "YES"#).unwrap_err(), "a text has no closing quote");
    assert!(result("IsNul(<OK>)").unwrap_err().contains("IsNull"));
    assert_eq!(result(&"(".repeat(5_000)).unwrap_err(), "it is nested too deeply");
}
