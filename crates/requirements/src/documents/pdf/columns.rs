//! Puts a page that is set in two columns into reading order.

use super::line::{Line, TextRun};
use crate::documents::label::Label;

const MIN_FULL_LINES: usize = 5;

pub fn in_reading_order(lines: Vec<Line>) -> Vec<Line> {
    let middle = column_boundary(&lines);
    let mut lines = match middle {
        Some(middle) => left_then_right(lines, middle),
        None => lines,
    };
    let is_left = |line: &Line| middle.is_some_and(|middle| line.right() < middle);
    let margin = |left: bool| lines.iter().filter(|line| is_left(line) == left).map(Line::right).fold(0.0, f32::max);
    let (left_margin, right_margin) = (margin(true), margin(false));
    for line in &mut lines {
        line.margin = if is_left(line) { left_margin } else { right_margin };
    }
    lines
}

/// Reorders the lines of a two-column page so that the left column comes before the right. `middle` is the x coordinate
/// between them. A line that spans both, such as a title, stays in place, and the parts above and below it are
/// reordered separately.
fn left_then_right(lines: Vec<Line>, middle: f32) -> Vec<Line> {
    let (mut ordered, mut right_column) = (Vec::new(), Vec::new());
    for line in lines {
        if crosses(&line, middle) {
            ordered.append(&mut right_column);
            ordered.push(line);
        } else {
            let (left, right): (Vec<TextRun>, Vec<TextRun>) = line.runs.into_iter().partition(|run| run.left < middle);
            ordered.extend(Line::new(line.page, left));
            right_column.extend(Line::new(line.page, right));
        }
    }
    ordered.append(&mut right_column);
    ordered
}

fn crosses(line: &Line, x: f32) -> bool {
    line.runs.iter().any(|run| run.left < x + 2.0 && run.right > x - 2.0)
}

/// The x coordinate between the page's two columns of text, or `None` if it is not set in two columns. Each half must
/// have many lines that nearly fill its width, so that a table is not mistaken for columns.
fn column_boundary(lines: &[Line]) -> Option<f32> {
    let left = lines.iter().map(Line::left).reduce(f32::min)?;
    let right = lines.iter().map(Line::right).reduce(f32::max)?;
    let candidates = (0..=16).map(|step| left + (right - left) * (0.46 + 0.005 * step as f32));
    let middle = candidates.min_by_key(|&x| lines.iter().filter(|line| crosses(line, x)).count())?;
    let is_column = |from: f32, to: f32| {
        let phrases = lines
            .iter()
            .filter(|line| !crosses(line, middle))
            .flat_map(Line::phrases)
            .filter(|runs| !matches!(Label::split_marker(runs[0].text.trim()), Some((_, ""))) || runs.len() > 1);
        let widths = phrases
            .filter(|runs| (from..to).contains(&runs[0].left))
            .map(|runs| runs[runs.len() - 1].right - runs[0].left);
        let (full, short): (Vec<f32>, Vec<f32>) = widths.partition(|width| *width > 0.6 * (to - from));
        full.len() >= MIN_FULL_LINES && full.len() * 3 >= short.len() * 2
    };
    (is_column(left, middle) && is_column(middle, right)).then_some(middle)
}
