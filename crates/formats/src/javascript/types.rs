//! The kinds of value that JavaScript's standard methods take and give, and that `typeof` tells apart.

use everypath_core::expr::Kinds;

/// The kinds of value that have a length.
pub(super) const SEQUENCE: Kinds = Kinds::TEXT.or(Kinds::LIST);

/// The JavaScript methods that lowered code can call without handing the whole script to the embedded JavaScript
/// engine, which then runs only that call. Each entry has the methods' names, the types of value that have them, and
/// the types of their results.
pub(super) const METHODS: &[(&[&str], Kinds, Kinds)] = &[
    (&["substring", "substr", "charAt", "replace", "replaceAll", "padStart", "padEnd"], Kinds::TEXT, Kinds::TEXT),
    (&["trim", "trimStart", "trimEnd", "toLowerCase", "toUpperCase", "normalize"], Kinds::TEXT, Kinds::TEXT),
    (&["startsWith", "endsWith"], Kinds::TEXT, Kinds::BOOL),
    (&["split"], Kinds::TEXT, Kinds::LIST),
    (&["slice", "concat"], SEQUENCE, SEQUENCE),
    (&["join"], Kinds::LIST, Kinds::TEXT),
    (&["flat"], Kinds::LIST, Kinds::LIST),
    (&["toFixed", "toPrecision"], Kinds::NUMBER, Kinds::TEXT),
    (&["toString"], Kinds::JSON, Kinds::TEXT),
];

/// The kinds of value for which `typeof` gives `name`.
pub(super) fn kinds_of_type(name: &str) -> Kinds {
    match name {
        "undefined" => Kinds::MISSING,
        "boolean" => Kinds::BOOL,
        "number" => Kinds::NUMBER,
        "string" => Kinds::TEXT,
        "object" => Kinds::NULL | Kinds::CONTAINER,
        _ => Kinds::NONE,
    }
}
