//! Reads numbers, dates and booleans as spreadsheets write them in any locale. A sheet's unambiguous cells decide how
//! its ambiguous ones are read: `25/03/2024` shows that `01/02/2024` is in February.

use std::sync::LazyLock;

use everypath_core::expr::Number;
use everypath_core::source::Problem;
use regex::Regex;

/// What Excel calls true and false, by language.
const BOOLEANS: [(&str, &str); 14] = [
    ("true", "false"),
    ("wahr", "falsch"),
    ("vrai", "faux"),
    ("verdadero", "falso"),
    ("verdadeiro", "falso"),
    ("vero", "falso"),
    ("waar", "onwaar"),
    ("sant", "falskt"),
    ("sand", "falsk"),
    ("sann", "usann"),
    ("tosi", "epätosi"),
    ("prawda", "fałsz"),
    ("pravda", "nepravda"),
    ("истина", "ложь"),
];
const ANSWERS: [(&str, &str); 6] = [("yes", "no"), ("y", "n"), ("1", "0"), ("t", "f"), ("ja", "nein"), ("oui", "non")];
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Reads a cell as a boolean. `is_expected` says that the column cannot hold text, and then words such as `yes` and `1`
/// count as booleans too.
pub(super) fn boolean(cell: &str, is_expected: bool) -> Option<bool> {
    let word = cell.to_lowercase();
    let words = match is_expected {
        true => BOOLEANS.iter().chain(&ANSWERS[..]),
        // If the column may hold text, the words for true and false in languages other than English count only in
        // capitals, which is how spreadsheets write them. Otherwise the ordinary text `sand` would be read as a
        // boolean, because it is Danish for true.
        false if cell == cell.to_uppercase() => BOOLEANS.iter().chain(&[][..]),
        false => BOOLEANS[..1].iter().chain(&[][..]),
    };
    words.into_iter().find_map(|(yes, no)| (word == *yes || word == *no).then_some(word == *yes))
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Locale {
    pub separator: u8,
    /// Whether some cell of the sheet, such as `1.5`, can only be read with a point as the decimal mark.
    decimal_point: bool,
    /// Whether some cell of the sheet, such as `1,5`, can only be read with a comma as the decimal mark.
    decimal_comma: bool,
    /// Whether some date in the sheet, such as `25/03/2024`, can only be read with the day first.
    day_first: bool,
    /// Whether some date in the sheet, such as `03/25/2024`, can only be read with the month first.
    month_first: bool,
}

impl Locale {
    pub fn new(separator: u8) -> Self {
        Self { separator, ..Self::default() }
    }

    pub fn learn_number(&mut self, cell: &str) {
        match (number_with(cell, '.'), number_with(cell, ',')) {
            (Some(_), None) => self.decimal_point = true,
            (None, Some(_)) => self.decimal_comma = true,
            _ => {}
        }
    }

    pub fn learn_date(&mut self, cell: &str) {
        match DateParts::parse(cell).map(|written| (written.iso(true), written.iso(false))) {
            Some((Some(_), None)) => self.day_first = true,
            Some((None, Some(_))) => self.month_first = true,
            _ => {}
        }
    }

    /// Reads a cell as a number. Returns `None` if it is not one, and an error if it is ambiguous. `is_whole` says that
    /// the column holds integers.
    pub fn number(&self, cell: &str, is_whole: bool) -> Result<Option<Number>, Problem> {
        let (by_point, by_comma) = match (number_with(cell, '.'), number_with(cell, ',')) {
            (Some(by_point), Some(by_comma)) if by_point != by_comma => (by_point, by_comma),
            (by_point, by_comma) => return Ok(by_point.or(by_comma)),
        };
        match (self.decimal_point, self.decimal_comma, self.separator) {
            (true, false, _) => Ok(Some(by_point)),
            (false, true, _) => Ok(Some(by_comma)),
            _ if is_whole && by_point.is_integer() != by_comma.is_integer() => {
                Ok(Some(if by_point.is_integer() { by_point } else { by_comma }))
            }
            (_, false, b',') if cell.contains('.') => Ok(Some(by_point)),
            (false, _, b';') if cell.contains(',') => Ok(Some(by_comma)),
            _ => {
                let (small, large) =
                    if by_point.abs() < by_comma.abs() { (by_point, by_comma) } else { (by_comma, by_point) };
                let problem = Problem::error(format!("{cell} could be {} or {large}", small.normalize()));
                Err(problem.help(format!("write {small}0 or {large}, or turn off the thousands separator")))
            }
        }
    }

    /// Reads a cell as a date, and returns it in ISO 8601. Returns `None` if it is not a date, and an error if it is
    /// ambiguous.
    pub fn date(&self, cell: &str, with_time: bool) -> Result<Option<String>, Problem> {
        let Some(written) = DateParts::parse(cell) else { return Ok(None) };
        let date = match (written.iso(true), written.iso(false), self.day_first, self.month_first) {
            (Some(by_day), Some(by_month), day_first, month_first) if by_day != by_month => {
                match (day_first, month_first) {
                    (true, false) => Some(by_day),
                    (false, true) => Some(by_month),
                    // A date written with points has the day first in every locale.
                    (_, false) if cell.split(' ').next().is_some_and(|date| date.contains('.')) => Some(by_day),
                    _ => {
                        let problem = Problem::error(format!("{cell} could be {by_day} or {by_month}"));
                        return Err(problem.help("format the column's dates as YYYY-MM-DD"));
                    }
                }
            }
            (by_day, by_month, ..) => by_day.or(by_month),
        };
        let [hour, minute, second] = written.time;
        Ok(match with_time {
            true => date.map(|date| format!("{date}T{hour:02}:{minute:02}:{second:02}Z")),
            false if written.time == [0; 3] => date,
            false => None,
        })
    }
}

/// Parses a cell as a number, with `mark` as the decimal mark: `1.234,5` is 1234.5 if `mark` is a comma. Returns `None`
/// if the cell is not a valid number with that mark.
fn number_with(cell: &str, mark: char) -> Option<Number> {
    let is_padding = |c: char| c.is_whitespace() || "$€£¥₹".contains(c);
    let cell = cell.trim_matches(is_padding);
    let bracketed = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let negated = bracketed.or_else(|| cell.strip_prefix(['-', '−']));
    let unsigned = negated.or_else(|| cell.strip_prefix('+')).unwrap_or(cell).trim_matches(is_padding);
    let (digits, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let groups: Vec<&str> = whole.split(|c: char| c.is_whitespace() || ".,'’".contains(c)).collect();
    let is_grouped_well = match groups.as_slice() {
        // Digits between thousands separators come in threes, or in twos as in India's `12,34,567`. The last group
        // always has three.
        [first, middle @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && last.len() == 3
                && middle.iter().all(|group| group.len() == 3 || (group.len() == 2 && mark == '.'))
        }
        _ => !whole.is_empty() || !fraction.is_empty(),
    };
    let whole = groups.concat();
    if !is_grouped_well || !whole.chars().chain(fraction.chars()).all(|c| c.is_ascii_digit()) {
        return None;
    }
    let plain = format!("0{whole}.{fraction}");
    let plain = plain.trim_end_matches('.');
    let number = if exponent == "0" {
        plain.parse().ok()?
    } else {
        Number::from_scientific(&format!("{plain}e{exponent}")).ok()?
    };
    Some(if negated.is_some() { -number } else { number })
}

/// A date from a cell, split into its three parts in the order in which they are written, before it is known which is
/// the day and which the month. Also holds the time of day.
struct DateParts<'a> {
    parts: [&'a str; 3],
    time: [u32; 3],
}

impl<'a> DateParts<'a> {
    fn parse(cell: &'a str) -> Option<Self> {
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
            let date = r"([0-9]{1,4}|[A-Za-z]{3,9})[-/., ]+([0-9]{1,2}|[A-Za-z]{3,9})[-/., ]+([0-9]{1,4})\.?";
            Regex::new(&format!(r"^{date}(?:,? +([0-9]{{1,2}}):([0-9]{{2}})(?::([0-9]{{2}}))? *([AaPp][Mm])?)?$"))
                .expect("it is valid")
        });
        let found = PATTERN.captures(cell)?;
        let part = |at| found.get(at).map_or("", |part| part.as_str());
        let [hour, minute, second] = [4, 5, 6].map(|at| part(at).parse::<u32>().unwrap_or(0));
        let hour = match part(7).to_lowercase().as_str() {
            "am" => hour % 12,
            "pm" => hour % 12 + 12,
            _ => hour,
        };
        Some(Self { parts: [1, 2, 3].map(part), time: [hour, minute, second] })
    }

    /// The date in ISO 8601, if it is valid. `day_first` says how to read an ambiguous date such as `01/02/2024`.
    fn iso(&self, day_first: bool) -> Option<String> {
        let named = |part: &str| MONTHS.iter().position(|month| part.to_lowercase().starts_with(month));
        let [year, month, day] = match self.parts {
            [year, month, day] if year.len() == 4 && named(year).is_none() => [year, month, day],
            [month, day, year] if named(month).is_some() => [year, month, day],
            [day, month, year] if day_first || named(month).is_some() => [year, month, day],
            [month, day, year] => [year, month, day],
        };
        let month = named(month).map(|at| at as i8 + 1).or(month.parse().ok())?;
        // A two-digit year is read as Excel reads it: from 1930 to 2029.
        let year = match (year.len(), year.parse::<i16>().ok()?) {
            (4, year) => year,
            (2, year) => year + if year < 30 { 2000 } else { 1900 },
            _ => return None,
        };
        Some(jiff::civil::Date::new(year, month, day.parse().ok()?).ok()?.to_string())
    }
}
