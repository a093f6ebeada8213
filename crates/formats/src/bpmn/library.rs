//! The decisions and processes in the files beside a model. Each file is read at most once, and only if needed.

use std::cell::OnceCell;

use super::model::{BpmnModel, ItemId};
use crate::xml::Element;
use crate::{Siblings, dmn};

pub(super) struct Library<'a> {
    siblings: &'a dyn Siblings,
    decisions: OnceCell<Vec<File<dmn::DmnModel>>>,
    processes: OnceCell<Vec<File<BpmnModel>>>,
}

struct File<T> {
    name: String,
    text: String,
    content: OnceCell<Option<T>>,
}

impl<T> File<T> {
    /// `None` if it cannot have an element with this id, or cannot be read.
    fn content_for(&self, id: &str, read: impl FnOnce(Element) -> Option<T>) -> Option<&T> {
        self.text.contains(id).then(|| self.content.get_or_init(|| read(Element::parse(&self.text).ok()?)))?.as_ref()
    }
}

impl<'a> Library<'a> {
    pub fn new(siblings: &'a dyn Siblings) -> Self {
        Self { siblings, decisions: OnceCell::new(), processes: OnceCell::new() }
    }

    /// The name of the file that has a decision, and its content.
    pub fn decision(&self, id: &str) -> Option<(&str, &dmn::DmnModel)> {
        self.decisions.get_or_init(|| self.files(&[".dmn", ".dmn11.xml", ".dmn.xml"])).iter().find_map(|file| {
            let model = file.content_for(id, |root| Some(dmn::DmnModel::new(root, self.siblings)))?;
            model.has(id).then_some((file.name.as_str(), model))
        })
    }

    pub fn process(&self, id: &str) -> Option<(&BpmnModel, ItemId)> {
        self.processes.get_or_init(|| self.files(&[".bpmn", ".bpmn20.xml"])).iter().find_map(|file| {
            let model = file.content_for(id, |root| super::read::read(&root).ok())?;
            Some((model, model.process(id)?))
        })
    }

    fn files<T>(&self, endings: &[&str]) -> Vec<File<T>> {
        let names = self.siblings.list().into_iter();
        let wanted = names.filter(|name| endings.iter().any(|ending| name.to_lowercase().ends_with(ending)));
        let read = |name: String| Some(File { text: self.siblings.read(&name).ok()?, name, content: OnceCell::new() });
        wanted.filter_map(read).collect()
    }
}
