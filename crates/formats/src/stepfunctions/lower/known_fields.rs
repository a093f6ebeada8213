//! Which fields each part of a definition may have.

use everypath_core::source::{Entry, Problem, Yaml, closest};

const COMMON_FIELDS: &str = "Type Comment QueryLanguage";
const TRANSITION_FIELDS: &str = "Next End Assign";
const HANDLER_FIELDS: &str = "Retry Catch";

/// The field names that are allowed in `part`, such as `"Task"` or `"catcher"`, as lists separated by spaces. The three
/// results are the fields allowed always, those allowed only with JSONPath, and those allowed only with JSONata.
fn fields(part: &str) -> (Vec<&'static str>, &'static str, &'static str) {
    match part {
        "machine" => (vec!["StartAt States Comment Version TimeoutSeconds QueryLanguage"], "", ""),
        "branch" => (vec!["StartAt States Comment ProcessorConfig QueryLanguage"], "", ""),
        "retrier" => {
            (vec!["ErrorEquals IntervalSeconds MaxAttempts BackoffRate MaxDelaySeconds JitterStrategy Comment"], "", "")
        }
        "catcher" => (vec!["ErrorEquals Next Assign Comment"], "ResultPath", "Output"),
        "Pass" => {
            (vec![COMMON_FIELDS, TRANSITION_FIELDS], "InputPath OutputPath Parameters Result ResultPath", "Output")
        }
        "Wait" => (
            vec![COMMON_FIELDS, TRANSITION_FIELDS, "Seconds Timestamp"],
            "InputPath OutputPath SecondsPath TimestampPath",
            "Output",
        ),
        "Choice" => (vec![COMMON_FIELDS, "Choices Default Assign"], "InputPath OutputPath", "Output"),
        "Succeed" => (vec![COMMON_FIELDS], "InputPath OutputPath", "Output"),
        "Fail" => (vec![COMMON_FIELDS, "Error Cause"], "ErrorPath CausePath", ""),
        "Task" => (
            vec![
                COMMON_FIELDS,
                TRANSITION_FIELDS,
                HANDLER_FIELDS,
                "Resource Credentials TimeoutSeconds HeartbeatSeconds",
            ],
            "InputPath OutputPath Parameters ResultSelector ResultPath TimeoutSecondsPath HeartbeatSecondsPath",
            "Arguments Output",
        ),
        "Parallel" => (
            vec![COMMON_FIELDS, TRANSITION_FIELDS, HANDLER_FIELDS, "Branches"],
            "InputPath OutputPath Parameters ResultSelector ResultPath",
            "Arguments Output",
        ),
        _ => (
            vec![
                COMMON_FIELDS,
                TRANSITION_FIELDS,
                HANDLER_FIELDS,
                "ItemProcessor Iterator ItemSelector ItemReader ItemBatcher ResultWriter Label MaxConcurrency",
                "ToleratedFailureCount ToleratedFailurePercentage",
            ],
            "InputPath OutputPath Parameters ResultSelector ResultPath ItemsPath MaxConcurrencyPath \
             ToleratedFailureCountPath ToleratedFailurePercentagePath",
            "Items Output",
        ),
    }
}

/// The problems with the unknown fields of `value`. A misspelt field, or one of the other query language, is an error.
/// Any other is a warning, since AWS may have added it.
pub(super) fn unknown_fields(value: &Yaml, part: &str, jsonata: bool) -> Vec<Problem> {
    let (common, in_jsonpath, in_jsonata) = fields(part);
    let (own, other, language) =
        if jsonata { (in_jsonata, in_jsonpath, "JSONata") } else { (in_jsonpath, in_jsonata, "JSONPath") };
    let known = || common.iter().chain([&own]).flat_map(|fields| fields.split_whitespace());
    let problem = |Entry { key, line, .. }: &Entry| {
        let problem = if other.split_whitespace().any(|field| field == key) {
            Problem::error(format!("`{key}` cannot be used in a state whose query language is {language}"))
                .help("change the field, or the state's `QueryLanguage`")
        } else if let Some(near) = closest(key, known()).filter(|near| near.len().abs_diff(key.len()) < 3) {
            Problem::error(format!("a {part} has no field `{key}`")).help(format!("did you mean `{near}`?"))
        } else {
            Problem::warning(format!("`{key}` is not modelled in a {part}, and has no effect here"))
        };
        problem.at(*line)
    };
    value.entries().iter().filter(|entry| !known().any(|field| field == entry.key)).map(problem).collect()
}
