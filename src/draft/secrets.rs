//! Keeps what looks like a secret out of a recorded case.

use std::sync::LazyLock;

use everypath_core::case::{Case, Mocks};
use everypath_core::expr::{Text, Value};
use indexmap::IndexSet;
use regex::Regex;

/// The text that replaces a secret.
const LEFT_OUT: &str = "<secret>";
/// A secret of at least this length is replaced wherever it occurs in the case. A shorter one is replaced only under a
/// key such as `password`, since the same characters may also occur in harmless text.
const DISTINCTIVE: usize = 6;

static SECRET_KEY: LazyLock<Regex> = LazyLock::new(|| {
    let names = "pass(word|wd|phrase)|secret|token|(api|access|private|secret|signing|license)[-_ ]?key|authorization|cookie\
                 |credential|connection[-_ ]?string";
    Regex::new(&format!(r"(?i)({names})s?([-_ ]?(string|value|hash))?$|^(pwd|pin|cvv|cvc|otp)$")).expect("it is valid")
});

/// Matches common forms of secret, such as `Bearer abc...` or an AWS access key. The last capture group that matches
/// holds the secret alone, without a prefix such as `Bearer`.
static SECRET_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r"\b(?:Bearer|Basic) +([\w.~+/=-]{16,})",
        r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
        r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b",
        r"\b((?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza)[\w-]{16,})",
        r"(-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*PRIVATE KEY-----)?)",
        r"://[^/\s:@]+:([^/\s@]+)@",
        r#"(?i:(?:password|secret|token|api[-_]?key|signature)(?:=|\\?" *: *\\?")([^&;"\\\s]{6,}))"#,
    ];
    Regex::new(&shapes.join("|")).expect("it is valid")
});

/// Replaces passwords, API keys and other secrets in the case with `<secret>`, so that they are not saved. Copies of a
/// secret in the mocks and expectations are replaced too, so that they still match the input. Returns how many
/// different secrets were found.
pub fn leave_out_secrets(case: &mut Case) -> usize {
    let mut secrets = IndexSet::new();
    change_data(case, &mut |value| scan(value, false, &mut secrets));
    let mut distinctive: Vec<&String> = secrets.iter().filter(|secret| secret.len() >= DISTINCTIVE).collect();
    distinctive.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    change_data(case, &mut |value| without_secrets(value, &distinctive));
    secrets.len()
}

fn change_data(case: &mut Case, change: &mut dyn FnMut(&Value) -> Value) {
    let mocks = case.mocks.values_mut().flat_map(|mocks| match mocks {
        Mocks::Always(mock) => std::slice::from_mut(mock),
        Mocks::InTurn(mocks) => mocks,
    });
    let expect = &mut case.expect;
    let sent = expect.effects.iter_mut().flat_map(|effect| [&mut effect.input, &mut effect.input_includes]);
    let given =
        [&mut case.input, &mut case.context, &mut case.placeholders, &mut expect.output, &mut expect.output_includes];
    for value in given.into_iter().chain(mocks.map(|mock| &mut mock.0)).chain(sent) {
        *value = change(value);
    }
    if let Some(failure) = &mut expect.failure {
        failure.message = failure.message.as_ref().and_then(|message| change(&message.into()).as_str().map(Text::from));
    }
}

/// Adds every secret found in `value` to `secrets`. Returns a copy of `value` in which any text under a key such as
/// `password` is replaced with `<secret>`. `is_secret` says that `value` itself is under such a key.
fn scan(value: &Value, is_secret: bool, secrets: &mut IndexSet<String>) -> Value {
    match value {
        Value::Text(text) if is_secret && !text.is_empty() && text != LEFT_OUT => {
            secrets.insert(text.to_string());
            LEFT_OUT.into()
        }
        Value::Text(text) => {
            let found = SECRET_TEXT.captures_iter(text).filter_map(|found| found.iter().flatten().last());
            secrets.extend(found.map(|secret| secret.as_str().to_owned()).filter(|secret| secret != LEFT_OUT));
            value.clone()
        }
        Value::Object(fields) => Value::object(
            fields.iter().map(|(key, field)| (key, scan(field, is_secret || SECRET_KEY.is_match(key), secrets))),
        ),
        _ => value.map_parts(|item| scan(item, is_secret, secrets)),
    }
}

/// A copy of `value` in which each of these secrets is replaced.
pub fn without_secrets(value: &Value, secrets: &[impl AsRef<str>]) -> Value {
    match value {
        Value::Text(text) => {
            secrets.iter().fold(text.to_string(), |text, secret| text.replace(secret.as_ref(), LEFT_OUT)).into()
        }
        _ => value.map_parts(|item| without_secrets(item, secrets)),
    }
}
