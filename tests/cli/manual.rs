//! The docs are true: their commands run, their links lead somewhere, and the code map is the code's.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::{Sandbox, fixture};

/// The fixture that stands for each file that the docs name.
const STAND_INS: &[(&str, &str)] = &[
    ("purchase.yaml", "example/purchase.yaml"),
    ("expense.yaml", "example/purchase.yaml"),
    ("brd.docx", "example/brd.docx"),
    ("brd.pdf", "scenarios/loan-origination/brd.pdf"),
    ("order.asl.json", "stepfunctions/order.asl.json"),
    ("claim.bpmn", "bpmn/claim.bpmn"),
    ("workflow.yml", "tale/refund.yml"),
    ("process.xml", "workflowgen/travel.xml"),
    ("tests.json", "workflowgen/tests.json"),
];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let inside = |path: PathBuf| if path.is_dir() { files(&path, extension) } else { vec![path] };
    entries.flat_map(inside).filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let paths = files(&root().join("docs"), "md").into_iter().chain([root().join("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

/// The arguments of each `everypath` command in a page's code blocks.
fn commands(page: &str) -> Vec<Vec<String>> {
    let (line, word) = (
        Regex::new(r"(?m)^(?:\$ )?everypath ([^#>|\n]*)").unwrap(),
        Regex::new(r#""([^"]*)"|'([^']*)'|(\S+)"#).unwrap(),
    );
    let blocks: String = page.split("```").skip(1).step_by(2).collect();
    let words =
        |arguments: &str| word.captures_iter(arguments).map(|found| found.extract::<1>().1[0].to_owned()).collect();
    line.captures_iter(&blocks.replace("\\\n", " ")).map(|found| words(&found[1])).collect()
}

#[test]
fn every_command_in_the_docs_runs() {
    let mut ran = 0;
    for (path, page) in pages() {
        let sandbox = Sandbox::new();
        for arguments in commands(&page) {
            let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
            let mut is_runnable = !arguments.iter().any(|word| ["--web", "--model", "mcp", "redraft"].contains(word))
                && arguments[0] != "review";
            for name in
                arguments.iter().filter(|word| Path::new(word).extension().is_some() && !sandbox.path(word).exists())
            {
                let stand_in = STAND_INS.iter().find(|(own, _)| own == name).map(|(_, file)| *file);
                match stand_in.or(name.strip_prefix("fixtures/")) {
                    Some(file) => _ = sandbox.write(name, fs::read(fixture(file)).unwrap()),
                    None => is_runnable &= *name != arguments[1],
                }
            }
            // What waits for a person or needs a model has its arguments checked, up to the `--help`.
            let output = sandbox.run(&[&arguments[..], if is_runnable { &[] } else { &["--help"] }].concat());
            let found_nothing = arguments.get(1) == Some(&".");
            assert!(
                output.code < 2 || found_nothing && !output.stderr.contains("Usage"),
                "{}: {arguments:?}\n{}",
                path.display(),
                output.stderr
            );
            ran += usize::from(is_runnable);
        }
    }
    assert!(ran > 25, "{ran}");
}

#[test]
fn the_readmes_main_command_prints_what_the_readme_shows() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let shown = readme.split("```text\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    Sandbox::with("example").run(&["generate", "purchase.yaml", "--requirements", "brd.docx"]).exits(1).says(shown);
}

#[test]
fn every_link_in_the_docs_leads_to_a_file() {
    let link = Regex::new(r"\]\(([^)#:]+)[)#]").unwrap();
    for (path, page) in pages() {
        for target in link.captures_iter(&page).map(|found| found[1].to_owned()).filter(|target| !target.contains(' '))
        {
            assert!(path.parent().unwrap().join(&target).exists(), "{}: {target}", path.display());
        }
    }
}

/// The part of the code map that is about the source folder `folder`.
fn code_map_of(folder: &str) -> String {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let (_, rest) = page.split_once(&format!("### `{folder}`\n")).unwrap();
    rest.split("\n#").next().unwrap().to_owned()
}

#[test]
fn a_module_imports_only_those_above_it_in_the_code_map() {
    let row = Regex::new(r"(?m)^\| `(\w+)` \|").unwrap();
    let inline_tests = Regex::new(r"#\[cfg\(test\)\]\n.*\{\n").unwrap();
    let import = Regex::new(r"crate::(\w+)").unwrap();
    for folder in ["crates/core/src", "src"] {
        let listed: Vec<String> = row.captures_iter(&code_map_of(folder)).map(|row| row[1].to_owned()).collect();
        let entries = fs::read_dir(root().join(folder)).unwrap();
        assert_eq!(entries.filter(|entry| entry.as_ref().unwrap().path().is_dir()).count(), listed.len());
        for (at, module) in listed.iter().enumerate() {
            let sources = files(&root().join(folder).join(module), "rs");
            for file in sources.iter().filter(|file| !file.ends_with("tests.rs")) {
                let text = fs::read_to_string(file).unwrap();
                let code = inline_tests.split(&text).next().unwrap().lines().filter(|line| !line.contains("//"));
                for used in code.flat_map(|line| import.captures_iter(line)) {
                    assert!(!listed[at + 1..].contains(&used[1].to_owned()), "{} imports {}", file.display(), &used[1]);
                }
            }
        }
    }
}

#[test]
fn every_file_that_the_architecture_page_names_exists() {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let folders = ["", "src", "crates/core/src", "crates/formats/src", "crates/requirements/src"];
    for name in Regex::new(r"`([\w/]+(?:\.rs|/))`").unwrap().captures_iter(&page) {
        assert!(folders.iter().any(|folder| root().join(folder).join(&name[1]).exists()), "{}", &name[1]);
    }
}
