//! Turns a workflow into the shapes, arrows and labels that the SVG template of its diagram draws.

use std::fmt::Write;

use everypath_core::expr::Text;
use everypath_core::workflow::{NodeId, Workflow};
use indexmap::IndexSet;
use serde::Serialize;

use super::labels::{CAPTION_WIDTH, LETTER_WIDTH, LINE_HEIGHT, wrap};
use super::layout::{Area, Arrow, Point, place};
use crate::project::{Shade, Shading};

const MARGIN: f64 = 20.0;
/// The width at which a label wraps when it is drawn outside its shape: under a BPMN event's circle, or above a
/// gateway's diamond.
const OUTER_NAME_WIDTH: f64 = 120.0;

#[derive(Serialize)]
pub(super) struct Diagram {
    name: Text,
    /// True if the positions come from coordinates in the workflow's file, as in BPMN, and false if they were computed
    /// automatically.
    is_own: bool,
    view: Area,
    frames: Vec<Area>,
    joints: Vec<Point>,
    nodes: Vec<Figure>,
    arrows: Vec<DrawnArrow>,
}

#[derive(Serialize)]
struct Figure {
    id: Text,
    name: Text,
    kind: Text,
    shape: FigureShape,
    area: Area,
    lines: Vec<TextLine>,
    /// The position of the small label that shows the node's type, such as "approval". It is `None` if the layout comes
    /// from the workflow's file, where no room is reserved for that label.
    kind_at: Option<Point>,
    shade: Option<Shade>,
    at_fault: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum FigureShape {
    Box,
    /// A box with other nodes in it.
    Holder,
    Circle,
    Diamond,
}

#[derive(Serialize)]
struct TextLine {
    text: String,
    at: Point,
}

#[derive(Serialize)]
struct DrawnArrow {
    edges: Vec<usize>,
    path: String,
    lines: Vec<TextLine>,
    shade: Option<Shade>,
}

impl Diagram {
    /// The workflow's diagram, or `None` if the workflow is too large to draw.
    pub fn of(workflow: &Workflow, shading: Option<&Shading>) -> Option<Self> {
        let (placed, is_own) = (place(workflow)?, workflow.layout.is_some());
        let drawn = placed.nodes.iter().map(|(node, _)| *node);
        let holders: IndexSet<NodeId> = drawn.filter_map(|node| workflow[node].parent).collect();
        let figure = |&(node, area): &(NodeId, Area)| {
            let (own, area) = (&workflow[node], area.map(round));
            let shape = if is_own { shape_of(&own.kind, holders.contains(&node)) } else { FigureShape::Box };
            let lines = match (workflow.layout.as_ref().map(|layout| layout.names.get(&node)), shape) {
                (Some(Some(Some(own_box))), FigureShape::Circle | FigureShape::Diamond) if own_box[2] > 0.0 => {
                    filling(&own.name, *own_box)
                }
                (Some(None), FigureShape::Circle | FigureShape::Diamond | FigureShape::Holder) => Vec::new(),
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
        let line = |arrow: &Arrow| DrawnArrow {
            edges: arrow.edges.clone(),
            path: path(&arrow.points, if is_own { 6.0 } else { 28.0 }),
            lines: arrow.label.iter().flat_map(|(text, area)| filling(text, *area)).collect(),
            shade: shading.and_then(|shading| shade_of(shading, &arrow.edges)),
        };
        let arrows: Vec<DrawnArrow> = placed.arrows.iter().map(line).collect();
        let words = nodes.iter().flat_map(|it| &it.lines).chain(arrows.iter().flat_map(|it| &it.lines));
        let areas =
            nodes.iter().map(|it| it.area).chain(placed.frames.iter().copied()).chain(words.map(TextLine::area));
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

impl TextLine {
    fn area(&self) -> Area {
        let width = self.text.chars().count() as f64 * LETTER_WIDTH;
        [self.at[0] - width / 2.0, self.at[1] - LINE_HEIGHT / 2.0, width, LINE_HEIGHT]
    }
}

/// How well the suite covers a diagram's arrow, which decides its colour. One arrow can stand for several edges, and it
/// is `Partial` if only some of them are covered.
pub(super) fn shade_of(shading: &Shading, edges: &[usize]) -> Option<Shade> {
    let has = |shade| edges.iter().any(|at| shading.edges[*at] == shade);
    match (has(Shade::Covered), has(Shade::Uncovered)) {
        (true, true) => Some(Shade::Partial),
        (true, false) => Some(Shade::Covered),
        (false, true) => Some(Shade::Uncovered),
        (false, false) => has(Shade::Infeasible).then_some(Shade::Infeasible),
    }
}

fn shape_of(kind: &str, holds_others: bool) -> FigureShape {
    match kind {
        _ if holds_others => FigureShape::Holder,
        _ if kind.ends_with("Event") => FigureShape::Circle,
        _ if kind.ends_with("Gateway") => FigureShape::Diamond,
        _ => FigureShape::Box,
    }
}

fn name_lines(name: &str, shape: FigureShape, [x, y, width, height]: Area, above_its_kind: bool) -> Vec<TextLine> {
    let lines = match shape {
        FigureShape::Box if above_its_kind => wrap(name, width - 18.0, 3),
        FigureShape::Box => wrap(name, width - 4.0, (height / LINE_HEIGHT - 1.0).max(1.0) as usize),
        FigureShape::Holder => wrap(name, width, 1),
        FigureShape::Circle | FigureShape::Diamond => wrap(name, OUTER_NAME_WIDTH, 3),
    };
    let block = lines.len() as f64 * LINE_HEIGHT;
    let top = match shape {
        FigureShape::Box if above_its_kind => y + 7.0,
        FigureShape::Box => y + (height - block) / 2.0,
        FigureShape::Holder => y + 5.0,
        FigureShape::Circle => y + height + 3.0,
        FigureShape::Diamond => y - block - 2.0,
    };
    stacked(lines, [x + width / 2.0, top])
}

/// Wraps a label into lines and positions them in the given box. Lines may be somewhat wider than the box, because a
/// box from the workflow's file may have been sized for a smaller font than this diagram's.
fn filling(text: &str, [x, y, width, height]: Area) -> Vec<TextLine> {
    let rows = (height / LINE_HEIGHT).ceil().clamp(1.0, 5.0) as usize;
    stacked(wrap(text, (width * 1.4).clamp(OUTER_NAME_WIDTH, CAPTION_WIDTH), rows), [x + width / 2.0, y])
}

fn stacked(lines: Vec<String>, [middle, top]: Point) -> Vec<TextLine> {
    let at = |row: usize| [middle, top + (row as f64 + 0.5) * LINE_HEIGHT].map(round);
    lines.into_iter().enumerate().map(|(row, text)| TextLine { text, at: at(row) }).collect()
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
