use serde_json::{Value as Json, json};

use super::*;

fn read(text: &str) -> Json {
    Yaml::parse(text).unwrap().read().unwrap()
}

fn edited(text: &str, change: impl FnOnce(&mut ListEdit)) -> String {
    let mut edit = ListEdit::default();
    change(&mut edit);
    edit_list(text, "cases", &edit).unwrap()
}

#[test]
fn words_dates_and_padded_digits_stay_text() {
    let text = "[Yes, no, 007, 2026-01-31, 1_000, 1.50, -3, true, ~, '1']";
    assert_eq!(read(text), json!(["Yes", "no", "007", "2026-01-31", "1_000", 1.5, -3, true, null, "1"]));
}

#[test]
fn json_with_tabs_and_surrogate_pairs_is_read() {
    assert_eq!(read("{\n\t\"a\":\t\"\\ud83d\\ude00\\/\",\n\t\"b\":[1e3]\n}"), json!({"a": "😀/", "b": [1000.0]}));
}

#[test]
fn a_merge_key_gives_way_to_the_maps_own_keys() {
    assert_eq!(read("a: &base { x: 1, y: 2 }\nb: { <<: *base, y: 3 }")["b"], json!({"x": 1, "y": 3}));
}

#[test]
fn runaway_aliases_and_nesting_are_refused() {
    let levels = (1..30).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1));
    let aliases = format!("a0: &a0 x\n{}", levels.collect::<String>());
    assert!(Yaml::parse(&aliases).unwrap_err().message.contains("aliases"));
    assert!(Yaml::parse(&"- ".repeat(220)).unwrap_err().message.contains("nested"));
}

#[test]
fn a_misspelt_key_is_reported_on_its_line_with_a_suggestion() {
    #[derive(Debug, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Claim {
        #[serde(rename = "amount")]
        _amount: u32,
    }
    let problem = Yaml::parse("- amount: 1\n- amuont: 2").unwrap().read::<Vec<Claim>>().unwrap_err();
    assert_eq!((problem.line, problem.help.as_deref()), (2, Some("did you mean `amount`?")));
}

#[test]
fn utf_16_is_read_and_latin_1_is_refused_at_its_line() {
    assert_eq!(decode(b"\xff\xfea\0").unwrap(), "a");
    assert_eq!(decode(b"a\n\xe9").unwrap_err().line, 2);
}

#[test]
fn written_text_reads_back_the_same() {
    let texts = ["", "no", "1", "a: b", "a #b", "- x", "a,b", "x\ny", " x", "é\u{85}", "=1", "<<", "a:", "\"", "it's"];
    let value = json!({"flat": texts, "keyed": texts.map(|text| json!({text: text, "more": [[text], {}]}))});
    assert_eq!(read(&to_yaml(&value)), value);
}

#[test]
fn appending_keeps_comments_indentation_and_line_ends() {
    let text = "# top\r\ncases:\r\n- name: a # first\r\n  note: |\r\n    text\r\n\r\n# end\r\nother: 1";
    let wanted = text.replace("text\r\n", "text\r\n- name: b\r\n");
    assert_eq!(edited(text, |edit| edit.append(&json!({"name": "b"}))), wanted);
}

#[test]
fn an_empty_or_absent_list_becomes_a_block_list() {
    for text in ["format: 1\ncases: []\n", "format: 1\ncases:\n", "format: 1\n", "format: 1"] {
        assert_eq!(edited(text, |edit| edit.append(&json!({"name": "b"}))), "format: 1\ncases:\n  - name: b\n");
    }
}

#[test]
fn a_json_file_stays_json() {
    for text in [r#"{"cases": [{"name": "a"}]}"#, r#"{"cases": []}"#, r#"{"format": 1}"#] {
        let json: Json = serde_json::from_str(&edited(text, |edit| edit.append(&json!({"name": "b"})))).unwrap();
        assert_eq!(json["cases"].as_array().unwrap().last().unwrap()["name"], "b");
    }
}

#[test]
fn replacing_rewrites_only_the_keys_that_differ() {
    let text = "cases:\n  - name: 'a' # kept\n    gone: 1\n    mocks:\n      pay: { x: 1 } # why\n    last:\n";
    let new = json!({"name": "a", "mocks": {"pay": {"x": 2}, "cfo": {}}, "last": null});
    let wanted =
        "cases:\n  - name: 'a' # kept\n    mocks:\n      # why\n      pay: { x: 2 }\n      cfo: {}\n    last:\n";
    assert_eq!(edited(text, |edit| edit.replace(0, &new)), wanted);
}

#[test]
fn removing_the_last_item_while_appending_leaves_a_tidy_list() {
    let result = edited("cases:\n  - a\n  - name: b\n    x: 1\nend: 1\n", |edit| {
        edit.remove(1);
        edit.append(&"c");
    });
    assert_eq!(result, "cases:\n  - a\n  - c\nend: 1\n");
}

#[test]
fn an_edit_that_would_change_an_alias_is_refused() {
    let mut edit = ListEdit::default();
    edit.replace(0, &json!({"input": 2}));
    assert!(edit_list("cases:\n  - input: &a 1\n  - input: *a\n", "cases", &edit).is_err());
}
