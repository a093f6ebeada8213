//! The words inside names such as `customerEmail`.

/// Whether a word of a name starts at `letter`: it is a capital, and `before` is a small letter.
pub fn starts_camel_case_word(before: char, letter: char) -> bool {
    before.is_lowercase() && letter.is_uppercase()
}

/// Splits a name at its camelCase word boundaries, as in `customer`, `Email`. No character is dropped or changed.
pub fn split_camel_case(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let mut pairs = rest.chars().zip(rest.char_indices().skip(1));
        let boundary = pairs.find(|(before, (_, letter))| starts_camel_case_word(*before, *letter));
        let (part, after) = rest.split_at(boundary.map_or(rest.len(), |(_, (at, _))| at));
        rest = after;
        (!part.is_empty()).then_some(part)
    })
}

#[cfg(test)]
mod tests {
    use super::split_camel_case;

    #[test]
    fn a_word_starts_at_a_capital_after_a_small_letter() {
        let parts = |text| split_camel_case(text).collect::<Vec<_>>();
        assert_eq!(parts("customerEmailID"), ["customer", "Email", "ID"]);
        assert_eq!(parts("größeÄnderung trip_ref"), ["größe", "Änderung trip_ref"]);
        assert_eq!(parts(""), [""; 0]);
    }
}
