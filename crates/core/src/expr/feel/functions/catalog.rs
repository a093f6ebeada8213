//! Lists all the built-in functions, and finds one by its name.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::builtin::Builtin;
use super::{lists, logic, numbers, texts, times};

pub fn all() -> impl Iterator<Item = &'static Builtin> {
    [logic::ALL, numbers::ALL, texts::ALL, lists::ALL, times::ALL].into_iter().flatten()
}

pub fn find(name: &str) -> Option<&'static Builtin> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Builtin>> =
        LazyLock::new(|| all().map(|builtin| (builtin.name, builtin)).collect());
    BY_NAME.get(name).copied()
}
