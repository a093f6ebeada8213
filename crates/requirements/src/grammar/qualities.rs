//! Recognises requirements about qualities that no run of a workflow could show, such as speed or security.

use crate::wording::{Lexicon, Phrase, Unit, Word};

/// Each kind of quality, with the phrases that show a sentence to be about it.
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

/// The non-functional quality, such as security, that the sentence is about. Returns `None` if it may describe
/// behaviour instead: it has no phrase typical of a quality, or it has a condition or names an enum value.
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
