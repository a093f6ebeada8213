//! Random tables of rates, with the gaps and overlaps that people leave in them.

use crate::story::{Kind, Story};

pub struct Table {
    /// `first`, `unique` or `collect`, which sums.
    pub policy: &'static str,
    /// The positions of the facts in its columns.
    pub columns: Vec<usize>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub cells: Vec<String>,
    pub rate: f64,
    /// When it applies, as a rule would say.
    condition: Option<String>,
}

/// The kind of a rate, and of a rate times the quantity.
pub const RATE: Kind = Kind::Number(&[4], 100);
pub const TOTAL: Kind = Kind::Number(&[10, 28], 100);

impl Table {
    pub fn about_input(story: &mut Story) -> Self {
        let field = story.pick(&["amount", "amount", "kind"]);
        let column = story.input(field);
        Self::about(story, column)
    }

    pub fn about(story: &mut Story, column: usize) -> Self {
        let policy = story.pick(&["first", "first", "unique", "unique", "collect"]);
        let mut rates = [2.5, 4.0, 0.175, 7.0];
        story.rng.shuffle(&mut rates);
        let row = |((cell, condition), rate)| Row { cells: vec![cell], rate, condition };
        let mut rows: Vec<Row> = bands(story, column).into_iter().zip(rates).map(row).collect();
        let mut columns = vec![column];
        if story.chance(35) {
            columns.push(story.input("urgent"));
            for row in &mut rows {
                let cell = story.pick(&["-", "-", "true", "false"]);
                row.cells.push(cell.to_owned());
                if cell != "-" {
                    row.condition = row.condition.take().map(|condition| format!("{condition} and urgent is {cell}"));
                }
            }
        }
        if policy == "first" && story.chance(60) {
            rows.push(Row { cells: vec!["-".to_owned(); columns.len()], rate: rates[3], condition: None });
        }
        Self { policy, columns, rows }
    }

    /// Suggests, for two rows, a rule that a field is the row's rate followed by `rest`, such as ` * quantity`.
    pub fn suggest_rules(&self, story: &mut Story, field: &str, rest: &str) {
        for _ in 0..2 {
            if let Row { condition: Some(condition), rate, .. } = &self.rows[story.rng.usize(..self.rows.len())] {
                story.value_rules.push(format!("IF {condition} THEN sets {field} = {rate}{rest}"));
            }
        }
        story.value_rules.push(format!("ALWAYS sets {field} <= 7{rest}"));
    }
}

/// Three cells for a column, each with the condition that its writer had in mind.
fn bands(story: &mut Story, column: usize) -> Vec<(String, Option<String>)> {
    let meant = if let Kind::Text(_) = story.facts[column].kind {
        let last = story.pick(&["not(\"fire\", \"flood\")", "\"theft\"", "\"flood\", \"theft\""]);
        [
            ("\"fire\"", "? is \"fire\""),
            ("\"flood\"", "? is \"flood\""),
            (last, "? is one of (\"theft\", \"earthquake\")"),
        ]
        .map(|(cell, condition)| (cell.to_owned(), condition.to_owned()))
    } else {
        let (one, other) = (story.threshold(column), story.threshold(column));
        let (low, high) = (one.min(other), if one == other { 2 * one } else { one.max(other) });
        let (below, above) = (story.pick(&["<", "<", "<", "<="]), story.pick(&[">=", ">=", ">=", ">"]));
        let (open, close) = (story.pick(&["[", "[", "[", "("]), story.pick(&[")", ")", ")", "]"]));
        [
            (format!("{below} {low}"), format!("? < {low}")),
            (format!("{open}{low}..{high}{close}"), format!("? >= {low} and ? < {high}")),
            (format!("{above} {high}"), format!("? >= {high}")),
        ]
    };
    let name = &story.facts[column].name;
    meant.into_iter().map(|(cell, condition)| (cell, name.as_ref().map(|name| condition.replace('?', name)))).collect()
}
