//! Recognises requirements about qualities that no run of a workflow could show, such as speed or security.

use crate::wording::{Lexicon, Phrase, Unit, Word};

/// Each kind of non-functional requirement, such as security, with the phrases (separated by `|`) that suggest that a
/// sentence is of that kind.
const QUALITIES: [(&str, &str); 6] = [
    (
        "speed or capacity",
        "milliseconds|ms|latency|throughput|concurrent|concurrently|simultaneous|simultaneously|percentile|response time|per second|per minute|per hour|an hour at|peak|load in|load within|scale to|cope with",
    ),
    (
        "availability",
        "uptime|availability|downtime|% of the time|of the time|disaster recovery|backed up|backup|backups|failover|maintenance window",
    ),
    ("keeping records", "retained|retention|retain|archived|be kept for|are kept for|be stored for"),
    ("security", "encrypted|encryption|tls|single sign|penetration|multi factor|data centre|data center|hosted"),
    (
        "looks or usability",
        "brand|branding|look and feel|font|typeface|colours|colors|legible|readable|accessibility|wcag|screen reader|screen readers|plain language|plain english|browser|browsers|mobile devices|phone screen|layout|logo|usable|intuitive|translated",
    ),
    (
        "the contract",
        "warranty period|warrants|liability|indemnify|governing law|training|documentation|user guide|source code|intellectual property",
    ),
];

/// If the sentence is a non-functional requirement, returns its kind, such as `security` for `data shall be encrypted`.
/// Returns `None` if it has no phrase typical of one, or if it may be about the workflow's logic because it has a word
/// like `if`, an amount of money or an enum value.
pub fn quality(sentence: &[Word], lexicon: &Lexicon) -> Option<&'static str> {
    if sentence.has("if|unless|whenever|only|never")
        || sentence.iter().any(|word| word.quantity.is_some_and(|it| it.unit == Unit::Money))
    {
        return None;
    }
    let is_foreign = |options: &str| {
        sentence.place_of(options).is_some_and(|place| place.len() > 1 || !lexicon.knows(&sentence[place.start]))
    };
    let is_quick = sentence.iter().any(|word| word.quantity.is_some_and(|it| it.unit == Unit::Seconds(1)))
        && !sentence.has("wait|waits|retry|retried|time out|timeout");
    let named = QUALITIES.iter().find(|(_, options)| is_foreign(options)).map(|(kind, _)| *kind);
    let quality = named.or(is_quick.then_some(QUALITIES[0].0))?;
    lexicon.mentions(lexicon.facts(), sentence).is_empty().then_some(quality)
}
