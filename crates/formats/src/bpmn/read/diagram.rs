//! Reads where the file draws each element. A collapsed subprocess has a diagram of its own, which is placed below the
//! others.

use rustc_hash::FxHashMap;

use super::xml_values::reference;
use crate::xml::Element;

const GAP: f64 = 60.0;

/// For each BPMN element's id, the XML that draws it (a shape or an edge), and the offset to add to its y coordinates
/// so that the file's diagrams do not overlap.
pub(super) struct Diagram<'a>(FxHashMap<&'a str, (&'a Element, f64)>);

impl<'a> Diagram<'a> {
    pub fn of(root: &'a Element) -> Self {
        let (mut drawn, mut bottom) = (FxHashMap::default(), None::<f64>);
        for plane in root.children_named("BPMNDiagram").filter_map(|diagram| diagram.child("BPMNPlane")) {
            let boxes = || plane.children.iter().filter_map(bounds);
            let top = boxes().map(|[_, y, ..]| y).fold(f64::INFINITY, f64::min);
            let shift = bottom.map_or(0.0, |bottom| bottom + GAP - top);
            bottom = boxes().map(|[_, y, _, height]| y + height + shift).chain(bottom).reduce(f64::max);
            for (id, part) in plane.children.iter().filter_map(|part| Some((reference(part, "bpmnElement")?, part))) {
                drawn.entry(id).or_insert((part, shift));
            }
        }
        Self(drawn)
    }

    /// Where the element with this id is drawn, as `[x, y, width, height]`.
    pub fn bounds(&self, id: &str) -> Option<[f64; 4]> {
        let (shape, shift) = self.0.get(id)?;
        bounds(shape).map(|[x, y, width, height]| [x, y + shift, width, height])
    }

    pub fn label_bounds(&self, id: &str) -> Option<[f64; 4]> {
        let (shape, shift) = self.0.get(id)?;
        bounds(shape.child("BPMNLabel")?).map(|[x, y, width, height]| [x, y + shift, width, height])
    }

    pub fn points(&self, id: &str) -> Vec<[f64; 2]> {
        let Some((edge, shift)) = self.0.get(id) else { return Vec::new() };
        edge.children_named("waypoint")
            .filter_map(|point| numbers(point, ["x", "y"]))
            .map(|[x, y]| [x, y + shift])
            .collect()
    }
}

fn bounds(shape: &Element) -> Option<[f64; 4]> {
    numbers(shape.child("Bounds")?, ["x", "y", "width", "height"])
}

fn numbers<const N: usize>(element: &Element, names: [&str; N]) -> Option<[f64; N]> {
    let number = |name| element.attribute(name)?.trim().parse().ok().filter(|number: &f64| number.is_finite());
    names.into_iter().map(number).collect::<Option<Vec<_>>>()?.try_into().ok()
}
