//! Sends the HTTP request of an action node that is really executed, instead of mocked, under `--live`. Values from
//! environment variables may be secrets, so they are never printed or saved.

use std::fmt::Write;
use std::time::Duration;

use everypath_core::expr::{Kinds, Schema, Value};
use everypath_core::workflow::HttpRequest;
use reqwest::{Client, Method, Url};

use crate::draft::without_secrets;

const TIME_LIMIT: Duration = Duration::from_secs(30);
const MAX_RESPONSE_BYTES: usize = 10 << 20;
const LONGEST_MESSAGE: usize = 500;

/// Sends the HTTP request, and returns the response in the shape of a mock, such as `{status: success, output: ...}`.
/// An HTTP error or a timeout gives `status: failed`. `Err` means that the request could not be built, or that the
/// response is too large or does not fit the `output` schema.
pub(super) fn send(request: &HttpRequest, input: &Value, output: &Schema) -> Result<Value, String> {
    let mut filler = PlaceholderFiller { input, secrets: Vec::new() };
    let url =
        Url::parse(&filler.fill(&request.url, true)?).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let url = url.ok_or_else(|| format!("`{}` does not give an http or https address", request.url))?;
    let method = Method::from_bytes(request.method.as_bytes()).map_err(|error| error.to_string())?;
    let limit = request.timeout.and_then(|limit| duration_of(&limit.into())).unwrap_or(TIME_LIMIT);
    let has_body = !input.is_missing() && ![Method::GET, Method::HEAD].contains(&method);
    let mut builder = client(&url)?.request(method, url).timeout(limit);
    for (name, value) in &request.headers {
        builder = builder.header(name.as_str(), filler.fill(value, false)?);
    }
    let builder = if has_body { builder.json(input) } else { builder };
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|error| error.to_string())?;
    let (status, body) = match runtime.block_on(exchange(builder)) {
        Ok(response) => response,
        Err(error) if error.is_builder() => return Err("a header of its request is not valid".to_owned()),
        Err(error) if error.is_timeout() => return Ok(failure("TimedOut", &format!("no response in {limit:?}"))),
        Err(_) => return Ok(failure("ConnectionFailed", "the connection could not be made, or broke")),
    };
    if body.len() > MAX_RESPONSE_BYTES {
        return Err("its response is larger than 10 MB".to_owned());
    }
    let body = String::from_utf8_lossy(&body);
    let body = without_secrets(&serde_json::from_str(&body).unwrap_or_else(|_| body.as_ref().into()), &filler.secrets);
    if !(200..300).contains(&status) {
        let text = body.as_str().map_or_else(|| body.to_string(), str::to_owned);
        return Ok(failure(&format!("HTTP {status}"), &text.chars().take(LONGEST_MESSAGE).collect::<String>()));
    }
    let body = declared(&body, output);
    match output.check(&body).first() {
        Some(flaw) => Err(format!("in its response, {}", flaw.problem("output").message)),
        None => Ok(Value::object([("status", "success".into()), ("output", body)])),
    }
}

pub(super) fn duration_of(value: &Value) -> Option<Duration> {
    let Value::Time(span) = value else { return None };
    Duration::try_from_secs_f64(Value::from(span.amount).as_float()?.max(0.0)).ok()
}

/// Builds the HTTP client for `url`. It does not follow redirects, which could send secret headers to another host. It
/// bypasses any proxy if `url` is on localhost.
fn client(url: &Url) -> Result<Client, String> {
    let builder = Client::builder().redirect(reqwest::redirect::Policy::none());
    let is_local = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    (if is_local { builder.no_proxy() } else { builder })
        .build()
        .map_err(|error| format!("cannot set up HTTPS: {error}"))
}

async fn exchange(request: reqwest::RequestBuilder) -> reqwest::Result<(u16, Vec<u8>)> {
    let mut response = request.send().await?;
    let mut body = Vec::new();
    while body.len() <= MAX_RESPONSE_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        body.extend(chunk);
    }
    Ok((response.status().as_u16(), body))
}

fn failure(error: &str, message: &str) -> Value {
    Value::object([("status", "failed".into()), ("error", error.into()), ("message", message.into())])
}

/// Keeps only those fields of a response that the action's output schema declares.
fn declared(value: &Value, schema: &Schema) -> Value {
    match (value, &schema.items) {
        (Value::Object(fields), _) => Value::object(
            fields.iter().filter_map(|(key, value)| Some((key, declared(value, &schema.field(key)?.schema)))),
        ),
        (Value::List(_), Some(items)) => value.map_parts(|item| declared(item, items)),
        _ if schema.kinds == Kinds::OBJECT => Value::empty_object(),
        _ => value.clone(),
    }
}

/// Fills in `${env.NAME}` and `${input.field}` in a request's URL and headers. It keeps the environment values in
/// `secrets`, so that they can be removed from the response.
struct PlaceholderFiller<'a> {
    input: &'a Value,
    secrets: Vec<String>,
}

impl PlaceholderFiller<'_> {
    /// Replaces `${env.NAME}` and `${input.field}` in the template. Inserted text is not scanned again, so an input
    /// that contains `${env.KEY}` cannot read an environment variable.
    fn fill(&mut self, template: &str, is_address: bool) -> Result<String, String> {
        let (mut filled, mut rest) = (String::new(), template);
        while let Some((before, (name, after))) =
            rest.split_once("${").and_then(|(before, tail)| Some((before, tail.split_once('}')?)))
        {
            filled.push_str(before);
            filled.push_str(&match name.trim().split_once('.') {
                Some(("env", variable)) => self.secret(variable)?,
                Some(("input", path)) if is_address => percent_encoded(&self.field(path)?)?,
                Some(("input", path)) => self.field(path)?,
                _ => return Err(format!("`${{{name}}}` is neither `${{env.NAME}}` nor `${{input.field}}`")),
            });
            rest = after;
        }
        Ok(filled + rest)
    }

    fn secret(&mut self, variable: &str) -> Result<String, String> {
        let value = std::env::var(variable).ok().filter(|value| !value.is_empty());
        let value = value.ok_or_else(|| format!("the environment variable {variable} is not set"))?;
        self.secrets.push(value.clone());
        self.secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Ok(value)
    }

    fn field(&self, path: &str) -> Result<String, String> {
        match path.split('.').fold(self.input.as_saved(), |value, key| value.field(key)) {
            Value::Missing => Err(format!("the action's input has no `{path}`")),
            Value::Text(text) => Ok(text.to_string()),
            other => Ok(other.to_string()),
        }
    }
}

/// Percent-encodes data, so that it cannot change any other part of the URL that it is put in.
fn percent_encoded(text: &str) -> Result<String, String> {
    if matches!(text, "." | "..") {
        return Err(format!("`{text}` cannot be part of an address"));
    }
    Ok(text.bytes().fold(String::new(), |mut percent_encoded, byte| {
        match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_' | b'.' | b'~' => {
                percent_encoded.push(char::from(byte))
            }
            _ => _ = write!(percent_encoded, "%{byte:02X}"),
        }
        percent_encoded
    }))
}
