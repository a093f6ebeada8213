//! Rejects HTTP requests to the review page's server that come from other websites or from other users of this machine.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub(super) struct Guard {
    /// A random secret, which must be the first segment of every URL's path.
    pub token: String,
    pub port: u16,
}

impl Guard {
    pub fn new(port: u16) -> Result<Self, getrandom::Error> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret)?;
        Ok(Self { token: format!("{:032x}", u128::from_le_bytes(secret)), port })
    }

    fn objection(&self, method: &Method, path: &str, headers: &HeaderMap) -> Option<&'static str> {
        let text = |name: HeaderName| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = text(header::HOST).unwrap_or_default();
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        if !matches!(name, "127.0.0.1" | "localhost") || port.parse() != Ok(self.port) {
            return Some("This page is not served under that host name.");
        }
        let is_own = |origin: &str| origin.strip_prefix("http://") == Some(host);
        if !text(header::ORIGIN).map_or(method.is_safe(), is_own) {
            return Some("Only the review page itself may send this request.");
        }
        // The first segment of the URL's path must be the secret token. Their hashes are compared, because comparing
        // the strings would stop at the first wrong character, and an attacker could time that to guess the token.
        let given = path.split('/').nth(1).unwrap_or_default();
        (Sha256::digest(given) != Sha256::digest(&self.token))
            .then_some("Open the whole address that `everypath review --web` printed, with its token.")
    }
}

pub(super) async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.objection(request.method(), request.uri().path(), request.headers()) {
        Some(objection) => (StatusCode::FORBIDDEN, objection).into_response(),
        None => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
