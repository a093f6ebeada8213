//! Positions the nodes and edges of a diagram. It uses the coordinates in the workflow's file if there are any, and
//! otherwise the graph layout library dagre.

use dagre::graph::{Graph, GraphOptions};
use dagre::layout::types::LabelPos;
use dagre::{EdgeLabel, LayoutOptions, NodeLabel, Ranker};
use everypath_core::workflow::{Layout, NodeId, Workflow};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::labels::{CAPTION_WIDTH, LETTER_WIDTH, LINE_HEIGHT, caption, wrap};

/// The most nodes and arrows, counted together, that are laid out automatically. A larger workflow gets no diagram,
/// unless its file has coordinates.
const MAX_PARTS: usize = 1_200;
/// If a diagram has more nodes and arrows than this, counted together, it is laid out with a faster algorithm whose
/// result is less compact.
const MANY_PARTS: usize = 300;
const NAME_WIDTH: f64 = 150.0;
const JOINT_SIZE: f64 = 8.0;

pub(super) type Point = [f64; 2];
/// A rectangle, as `[x, y, width, height]`.
pub(super) type Area = [f64; 4];

#[derive(Default)]
pub(super) struct Placement {
    pub nodes: Vec<(NodeId, Area)>,
    /// The frame around each node that contains other nodes.
    pub frames: Vec<Area>,
    /// A node that contains other nodes is drawn with a frame around them. Each frame has a point at its bottom, where
    /// the inner paths end and the container's outgoing arrows start.
    pub joints: Vec<Point>,
    pub arrows: Vec<Arrow>,
}

pub(super) struct Arrow {
    /// The edges that this arrow stands for, as indexes into `Workflow::edges`. It is empty for an arrow that only
    /// connects a container, such as a loop, with the first or last node inside it.
    pub edges: Vec<usize>,
    pub points: Vec<Point>,
    pub label: Option<(String, Area)>,
}

/// Lays out the diagram, or returns `None` if the workflow is too large for that.
pub(super) fn place(workflow: &Workflow) -> Option<Placement> {
    match &workflow.layout {
        Some(layout) => Some(as_in_the_file(workflow, layout)),
        None => Some(shown(workflow).count() + bundles(workflow).len())
            .filter(|parts| *parts <= MAX_PARTS)
            .map(|parts| by_dagre(workflow, parts)),
    }
}

pub(super) fn shown(workflow: &Workflow) -> impl Iterator<Item = NodeId> {
    workflow.node_ids().filter(|node| !workflow[*node].in_called_workflow)
}

/// Groups the workflow's edges by their source and target nodes, as indexes into `Workflow::edges`. Each group is drawn
/// as one arrow.
pub(super) fn bundles(workflow: &Workflow) -> IndexMap<(NodeId, NodeId), Vec<usize>> {
    let mut bundles = IndexMap::<_, Vec<usize>>::new();
    for (at, edge) in workflow.edges.iter().enumerate() {
        if !workflow[edge.from].in_called_workflow && !workflow[edge.to].in_called_workflow {
            bundles.entry((edge.from, edge.to)).or_default().push(at);
        }
    }
    bundles
}

fn as_in_the_file(workflow: &Workflow, layout: &Layout) -> Placement {
    // A BPMN file draws the contents of a collapsed subprocess as a separate diagram, so their coordinates make no
    // sense in this one. To leave them out, a node is drawn only if its box lies within its parent's box.
    let fits = |node: NodeId| match (layout.boxes.get(&node), workflow[node].parent) {
        (Some(own), Some(parent)) => layout.boxes.get(&parent).is_none_or(|outer| holds(outer, own)),
        (own, _) => own.is_some(),
    };
    let is_drawn = |node: NodeId| std::iter::successors(Some(node), |it| workflow[*it].parent).all(fits);
    let mut nodes: Vec<_> = shown(workflow).filter(|it| is_drawn(*it)).map(|it| (it, layout.boxes[&it])).collect();
    nodes.sort_by(|(_, one), (_, other)| (other[2] * other[3]).total_cmp(&(one[2] * one[3])));
    let arrows = bundles(workflow).into_iter().filter(|((from, to), _)| is_drawn(*from) && is_drawn(*to));
    let arrows = arrows.flat_map(|(_, edges)| {
        let course = |at: &usize| &workflow.edges[*at].points;
        let drawn = edges.chunk_by(|one, other| course(one) == course(other)).filter(|same| course(&same[0]).len() > 1);
        let arrow = |same: &[usize]| {
            let points = course(&same[0]).clone();
            let own = workflow.edges[same[0]].label_box.filter(|[.., width, _]| *width > 0.0);
            let area = own.unwrap_or_else(|| label_around(beside_the_longest(&points)));
            let label = caption(workflow, same).map(|text| (text, area));
            Arrow { edges: same.to_vec(), points, label }
        };
        drawn.map(arrow).collect::<Vec<_>>()
    });
    Placement { nodes, arrows: arrows.collect(), ..Placement::default() }
}

fn holds(outer: &Area, inner: &Area) -> bool {
    let is_within =
        |axis: usize| (outer[axis]..=outer[axis] + outer[axis + 2]).contains(&(inner[axis] + inner[axis + 2] / 2.0));
    is_within(0) && is_within(1) && outer[2] * outer[3] > 2.0 * inner[2] * inner[3]
}

/// An area for one line of text, centred on a point.
fn label_around([x, y]: Point) -> Area {
    [x - CAPTION_WIDTH / 2.0, y - LINE_HEIGHT / 2.0, CAPTION_WIDTH, LINE_HEIGHT]
}

/// The point just above the middle of an arrow's longest segment.
fn beside_the_longest(points: &[Point]) -> Point {
    let length = |ends: &&[Point]| (ends[1][0] - ends[0][0]).hypot(ends[1][1] - ends[0][1]);
    let longest = points.windows(2).max_by(|one, other| length(one).total_cmp(&length(other)));
    longest.map_or([0.0; 2], |ends| [ends[0][0].midpoint(ends[1][0]), ends[0][1].midpoint(ends[1][1]) - 9.0])
}

/// An arrow that has no coordinates yet. `from` and `to` are the keys of its ends in the graph that is passed to the
/// layout library, dagre.
struct Link {
    from: String,
    to: String,
    edges: Vec<usize>,
    label: Option<String>,
}

fn key(node: NodeId) -> String {
    format!("node{}", node.0)
}

fn frame(node: NodeId) -> String {
    format!("frame{}", node.0)
}

fn joint(node: NodeId) -> String {
    format!("joint{}", node.0)
}

fn by_dagre(workflow: &Workflow, parts: usize) -> Placement {
    let holders: FxHashSet<NodeId> = shown(workflow).filter_map(|node| workflow[node].parent).collect();
    let mut graph = Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: true });
    let sized = |width, height| Some(NodeLabel { width, height, ..NodeLabel::default() });
    for node in shown(workflow) {
        let lines = wrap(&workflow[node].name, NAME_WIDTH, 3).len() as f64;
        graph.set_node(key(node), sized(NAME_WIDTH + 18.0, 28.0 + lines * LINE_HEIGHT));
        if holders.contains(&node) {
            graph.set_node(frame(node), sized(0.0, 0.0));
            graph.set_node(joint(node), sized(JOINT_SIZE, JOINT_SIZE));
        }
    }
    for node in shown(workflow) {
        let outermost = if holders.contains(&node) {
            graph.set_parent(&key(node), Some(&frame(node))).set_parent(&joint(node), Some(&frame(node)));
            frame(node)
        } else {
            key(node)
        };
        graph.set_parent(&outermost, workflow[node].parent.map(frame).as_deref());
    }
    let links = links(workflow, &holders);
    for link in &links {
        let letters = link.label.as_ref().map_or(0, |text| text.chars().count()) as f64;
        let (width, height) = ((letters * LETTER_WIDTH).min(CAPTION_WIDTH) * 0.85, letters.min(1.0) * LINE_HEIGHT);
        let label = EdgeLabel { width, height, labelpos: LabelPos::Center, ..EdgeLabel::default() };
        graph.set_edge(&link.from, &link.to, Some(label), None);
    }
    let ranker = if parts > MANY_PARTS { Ranker::TightTree } else { Ranker::NetworkSimplex };
    let options = LayoutOptions {
        nodesep: 24.0,
        edgesep: 16.0,
        ranksep: 32.0,
        ranker,
        tie_keep_first: true,
        ..LayoutOptions::default()
    };
    dagre::layout(&mut graph, Some(options));

    let area = |key: String| {
        let node: &NodeLabel = graph.node(&key)?;
        Some([node.x? - node.width / 2.0, node.y? - node.height / 2.0, node.width, node.height])
    };
    let arrow = |link: Link| {
        let laid: &EdgeLabel = graph.edge(&link.from, &link.to, None)?;
        let label = link.label.zip(laid.x.zip(laid.y).map(|(x, y)| label_around([x, y])));
        Some(Arrow { edges: link.edges, points: laid.points.iter().map(|it| [it.x, it.y]).collect(), label })
    };
    let middle = |[x, y, width, height]: Area| [x + width / 2.0, y + height / 2.0];
    Placement {
        nodes: shown(workflow).filter_map(|node| Some((node, area(key(node))?))).collect(),
        frames: shown(workflow).filter_map(|node| area(frame(node))).collect(),
        joints: shown(workflow).filter_map(|node| area(joint(node))).map(middle).collect(),
        arrows: links.into_iter().filter_map(arrow).collect(),
    }
}

/// Lists the arrows for the layout library, dagre. A node that contains others is drawn at the top of a frame around
/// them, and its outgoing arrows start from a point at the bottom of that frame.
fn links(workflow: &Workflow, holders: &FxHashSet<NodeId>) -> Vec<Link> {
    let exit = |node: NodeId| if holders.contains(&node) { joint(node) } else { key(node) };
    let goes_in = |from: NodeId, to: NodeId| workflow[to].parent == Some(from);
    let mut links: Vec<Link> = Vec::new();
    for ((from, to), edges) in bundles(workflow) {
        let from = if goes_in(from, to) { key(from) } else { exit(from) };
        links.push(Link { from, to: key(to), label: caption(workflow, &edges), edges });
    }
    let onward = || workflow.edges.iter().filter(|edge| !goes_in(edge.from, edge.to));
    let left: FxHashSet<NodeId> = onward().map(|edge| edge.from).collect();
    let entered: FxHashSet<NodeId> = workflow.edges.iter().map(|edge| edge.to).collect();
    let plain = |from, to| Link { from, to, edges: Vec::new(), label: None };
    for (node, parent) in shown(workflow).filter_map(|node| Some((node, workflow[node].parent?))) {
        links.extend((!entered.contains(&node)).then(|| plain(key(parent), key(node))));
        links.extend((!left.contains(&node)).then(|| plain(exit(node), joint(parent))));
    }
    links
}
