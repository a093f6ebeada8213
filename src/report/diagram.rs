//! A workflow's diagram, as the shapes and words that its template draws.

use std::fmt::Write;

use everypath_core::expr::Text;
use everypath_core::workflow::{NodeId, Workflow};
use indexmap::IndexSet;
use serde::Serialize;

use super::layout::{Area, Arrow, Point, place};
use crate::project::{Shade, Shading};

pub(super) const LETTER_WIDTH: f64 = 7.0;
pub(super) const LINE_HEIGHT: f64 = 15.0;
const MARGIN: f64 = 20.0;
pub(super) const CAPTION_WIDTH: f64 = 26.0 * LETTER_WIDTH;
/// How wide the name under an event or over a gateway may be.
const OUTER_NAME_WIDTH: f64 = 120.0;

#[derive(Serialize)]
pub(super) struct Diagram {
    name: Text,
    /// It is laid out as its file has it.
    is_own: bool,
    view: Area,
    frames: Vec<Area>,
    joints: Vec<Point>,
    nodes: Vec<Figure>,
    arrows: Vec<Line>,
}

#[derive(Serialize)]
struct Figure {
    id: Text,
    name: Text,
    kind: Text,
    shape: Shape,
    area: Area,
    lines: Vec<Words>,
    /// Its type, where there is room for it.
    kind_at: Option<Point>,
    shade: Option<Shade>,
    at_fault: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    Box,
    /// A box with other nodes in it.
    Holder,
    Circle,
    Diamond,
}

#[derive(Serialize)]
struct Words {
    text: String,
    at: Point,
}

#[derive(Serialize)]
struct Line {
    edges: Vec<usize>,
    path: String,
    lines: Vec<Words>,
    shade: Option<Shade>,
}

impl Diagram {
    /// `None` if the workflow is too large to draw.
    pub fn of(workflow: &Workflow, shading: Option<&Shading>) -> Option<Self> {
        let (placed, is_own) = (place(workflow)?, workflow.layout.is_some());
        let drawn = placed.nodes.iter().map(|(node, _)| *node);
        let holders: IndexSet<NodeId> = drawn.filter_map(|node| workflow[node].parent).collect();
        let figure = |&(node, area): &(NodeId, Area)| {
            let (own, area) = (&workflow[node], area.map(round));
            let shape = if is_own { shape_of(&own.kind, holders.contains(&node)) } else { Shape::Box };
            let lines = match (workflow.layout.as_ref().map(|layout| layout.names.get(&node)), shape) {
                (Some(Some(Some(own_box))), Shape::Circle | Shape::Diamond) if own_box[2] > 0.0 => {
                    filling(&own.name, *own_box)
                }
                (Some(None), Shape::Circle | Shape::Diamond | Shape::Holder) => Vec::new(),
                _ => name_lines(&own.name, shape, area, !is_own),
            };
            Figure {
                id: own.id.clone(),
                name: own.name.clone(),
                kind: own.kind.replace('_', " ").into(),
                lines,
                kind_at: (!is_own).then(|| [area[0] + area[2] / 2.0, area[1] + area[3] - 13.0]),
                shade: shading.map(|shading| shading.nodes[node.0]),
                at_fault: shading.is_some_and(|shading| shading.at_fault.contains(&node)),
                shape,
                area,
            }
        };
        let nodes: Vec<Figure> = placed.nodes.iter().map(figure).collect();
        let line = |arrow: &Arrow| Line {
            edges: arrow.edges.clone(),
            path: path(&arrow.points, if is_own { 6.0 } else { 28.0 }),
            lines: arrow.label.iter().flat_map(|(text, area)| filling(text, *area)).collect(),
            shade: shading.and_then(|shading| shade_of(shading, &arrow.edges)),
        };
        let arrows: Vec<Line> = placed.arrows.iter().map(line).collect();
        let words = nodes.iter().flat_map(|it| &it.lines).chain(arrows.iter().flat_map(|it| &it.lines));
        let areas = nodes.iter().map(|it| it.area).chain(placed.frames.iter().copied()).chain(words.map(Words::area));
        let corners = areas.flat_map(|[x, y, width, height]| [[x, y], [x + width, y + height]]);
        Some(Self {
            name: workflow.name.clone(),
            is_own,
            view: around(corners.chain(placed.arrows.iter().flat_map(|arrow| arrow.points.clone())).collect()),
            frames: placed.frames.iter().map(|area| area.map(round)).collect(),
            joints: placed.joints.iter().map(|point| point.map(round)).collect(),
            nodes,
            arrows,
        })
    }
}

impl Words {
    fn area(&self) -> Area {
        let width = self.text.chars().count() as f64 * LETTER_WIDTH;
        [self.at[0] - width / 2.0, self.at[1] - LINE_HEIGHT / 2.0, width, LINE_HEIGHT]
    }
}

/// An arrow that stands for several edges is partial if only some are covered.
pub(super) fn shade_of(shading: &Shading, edges: &[usize]) -> Option<Shade> {
    let has = |shade| edges.iter().any(|at| shading.edges[*at] == shade);
    match (has(Shade::Covered), has(Shade::Uncovered)) {
        (true, true) => Some(Shade::Partial),
        (true, false) => Some(Shade::Covered),
        (false, true) => Some(Shade::Uncovered),
        (false, false) => has(Shade::Infeasible).then_some(Shade::Infeasible),
    }
}

fn shape_of(kind: &str, holds_others: bool) -> Shape {
    match kind {
        _ if holds_others => Shape::Holder,
        _ if kind.ends_with("Event") => Shape::Circle,
        _ if kind.ends_with("Gateway") => Shape::Diamond,
        _ => Shape::Box,
    }
}

fn name_lines(name: &str, shape: Shape, [x, y, width, height]: Area, above_its_kind: bool) -> Vec<Words> {
    let lines = match shape {
        Shape::Box if above_its_kind => wrap(name, width - 18.0, 3),
        Shape::Box => wrap(name, width - 4.0, (height / LINE_HEIGHT - 1.0).max(1.0) as usize),
        Shape::Holder => wrap(name, width, 1),
        Shape::Circle | Shape::Diamond => wrap(name, OUTER_NAME_WIDTH, 3),
    };
    let block = lines.len() as f64 * LINE_HEIGHT;
    let top = match shape {
        Shape::Box if above_its_kind => y + 7.0,
        Shape::Box => y + (height - block) / 2.0,
        Shape::Holder => y + 5.0,
        Shape::Circle => y + height + 3.0,
        Shape::Diamond => y - block - 2.0,
    };
    stacked(lines, [x + width / 2.0, top])
}

/// A label in the box that was made for it, if in a smaller font than ours.
fn filling(text: &str, [x, y, width, height]: Area) -> Vec<Words> {
    let rows = (height / LINE_HEIGHT).ceil().clamp(1.0, 5.0) as usize;
    stacked(wrap(text, (width * 1.4).clamp(OUTER_NAME_WIDTH, CAPTION_WIDTH), rows), [x + width / 2.0, y])
}

fn stacked(lines: Vec<String>, [middle, top]: Point) -> Vec<Words> {
    let at = |row: usize| [middle, top + (row as f64 + 0.5) * LINE_HEIGHT].map(round);
    lines.into_iter().enumerate().map(|(row, text)| Words { text, at: at(row) }).collect()
}

/// At most `rows` lines, broken at spaces, or else where a long name such as `SendOrderToQueue` starts a word.
pub(super) fn wrap(text: &str, width: f64, rows: usize) -> Vec<String> {
    let room = ((width / LETTER_WIDTH) as usize).max(4);
    let letters: Vec<char> = text.split_whitespace().collect::<Vec<_>>().join(" ").chars().collect();
    let (mut rest, mut lines) = (letters.as_slice(), Vec::new());
    while rest.len() > room && lines.len() + 1 < rows {
        let starts_a_word = |at: &usize| {
            (rest[*at].is_uppercase() && rest[at - 1].is_lowercase()) || matches!(rest[at - 1], '_' | '-' | '.' | '/')
        };
        let places = || (1..=room).rev();
        let end = places().find(|at| rest[*at] == ' ').or_else(|| places().find(starts_a_word)).unwrap_or(room);
        lines.push(rest[..end].iter().collect());
        rest = rest[end..].strip_prefix(&[' ']).unwrap_or(&rest[end..]);
    }
    lines.extend((!rest.is_empty()).then(|| shortened(rest, room)));
    lines
}

fn shortened(letters: &[char], room: usize) -> String {
    if letters.len() <= room { letters.iter().collect() } else { letters[..room - 1].iter().chain(&['…']).collect() }
}

/// The labels of the edges that one arrow stands for.
pub(super) fn caption(workflow: &Workflow, edges: &[usize]) -> Option<String> {
    let labels: IndexSet<&str> = edges.iter().filter_map(|at| workflow.edges[*at].label.as_deref()).collect();
    Some(Vec::from_iter(labels).join(", ").replace('_', " ")).filter(|text| !text.trim().is_empty())
}

/// An SVG path through the points, whose corners are rounded.
fn path(points: &[Point], radius: f64) -> String {
    let spot = |[x, y]: Point| format!("{} {}", round(x), round(y));
    let near = |corner: Point, other: Point| {
        let share = (radius / (other[0] - corner[0]).hypot(other[1] - corner[1])).min(0.5);
        spot([0, 1].map(|axis| corner[axis] + (other[axis] - corner[axis]) * share))
    };
    let (Some(first), Some(last)) = (points.first(), points.last()) else { return String::new() };
    let mut path = format!("M{}", spot(*first));
    for bend in points.windows(3) {
        _ = write!(path, "L{}Q{} {}", near(bend[1], bend[0]), spot(bend[1]), near(bend[1], bend[2]));
    }
    path + "L" + &spot(*last)
}

fn around(points: Vec<Point>) -> Area {
    let extent = |axis: usize| {
        let all = || points.iter().map(|point| point[axis]);
        let (least, most) = (all().reduce(f64::min).unwrap_or(0.0), all().reduce(f64::max).unwrap_or(0.0));
        (least - MARGIN, most - least + 2.0 * MARGIN)
    };
    let ((x, width), (y, height)) = (extent(0), extent(1));
    [x, y, width, height].map(round)
}

fn round(length: f64) -> f64 {
    (length * 2.0).round() / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_breaks_at_spaces_then_at_capitals_and_is_cut_at_the_last_line() {
        let lines = |text| wrap(text, 10.0 * LETTER_WIDTH, 2);
        assert_eq!(lines("Place the\norder"), ["Place the", "order"]);
        assert_eq!(lines("SendOrderToQueue"), ["SendOrder", "ToQueue"]);
        assert_eq!(lines("ééééééééééééééééééééééééé"), ["éééééééééé", "ééééééééé…"]);
    }
}
