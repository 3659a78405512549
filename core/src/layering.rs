//! Keeps the map in `docs/architecture.md` true: a layer imports only from those above it, and no
//! files import each other in a circle. Tests may import anything.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The first column of the map's table, from the top.
const LAYERS: [&str; 17] = [
    "quote",
    "error",
    "text",
    "id",
    "system",
    "uuids",
    "sequencer",
    "lease",
    "store",
    "endpoint",
    "net",
    "node",
    "backends",
    "open",
    "generator",
    "sql",
    "binding",
];
const TEST_MODULES: [&str; 5] = ["tests", "simulation", "simulated", "interleavings", "layering"];

/// A path from the crate's root.
type ItemPath = Vec<String>;

#[derive(Default)]
struct Module {
    imports: Vec<ItemPath>,
    /// What it only passes on from its own children, which is no dependency.
    reexports: Vec<ItemPath>,
}

fn read_modules(file_or_folder: &Path, name: ItemPath, modules: &mut BTreeMap<ItemPath, Module>) {
    if name.iter().any(|part| TEST_MODULES.contains(&part.as_str())) {
        return;
    }
    if let Ok(entries) = fs::read_dir(file_or_folder) {
        for path in entries.map(|entry| entry.unwrap().path()) {
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let child = Some(stem.to_owned()).filter(|_| !["mod", "lib"].contains(&stem));
            read_modules(&path, name.iter().cloned().chain(child).collect(), modules);
        }
    } else if file_or_folder.extension().is_some_and(|end| end == "rs") {
        let module = parse(&fs::read_to_string(file_or_folder).unwrap(), &name);
        modules.insert(name, module);
    }
}

/// Finds each path that begins with `crate`, `super` or `self`. It relies on rustfmt's layout.
fn parse(source: &str, name: &[String]) -> Module {
    let source = source.split("\nmod tests {").next().unwrap();
    let lines = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = lines.collect::<Vec<_>>().join("\n");
    let mut module = Module::default();
    for (start, base) in [("crate::", &[][..]), ("self::", name), ("super::", parent(name))] {
        for (at, _) in code.match_indices(start) {
            let line = code[..at].rsplit('\n').next().unwrap();
            // Inside an inline module, `super` is this file.
            if start == "super::" && line.starts_with(' ') && line.ends_with("use ") {
                continue;
            }
            let is_reexport = start == "self::" && line.starts_with("pub");
            let found = if is_reexport { &mut module.reexports } else { &mut module.imports };
            expand(&code[at + start.len()..], base.to_vec(), found);
        }
    }
    module
}

fn parent(name: &[String]) -> &[String] {
    name.split_last().map_or(name, |(_, parent)| parent)
}

/// Adds the paths of the tree, such as `a::{b, c::d}`, at the start of `text`. Gives the rest.
fn expand<'a>(text: &'a str, mut path: ItemPath, paths: &mut Vec<ItemPath>) -> &'a str {
    let text = text.trim_start();
    if let Some(mut rest) = text.strip_prefix('{') {
        while !rest.trim_start().starts_with('}') {
            let after = expand(rest, path.clone(), paths);
            rest = after[after.find([',', '}']).unwrap()..].trim_start_matches(',');
        }
        return &rest.trim_start()[1..];
    }
    let (word, rest) =
        text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap());
    path.extend(Some(word.to_owned()).filter(|word| word != "self"));
    rest.strip_prefix("::").map(|rest| expand(rest, path.clone(), paths)).unwrap_or_else(|| {
        paths.push(path);
        rest
    })
}

/// The module that defines `path`, past any re-exports.
fn home(path: &[String], modules: &BTreeMap<ItemPath, Module>) -> ItemPath {
    let length = (0..=path.len()).rfind(|length| modules.contains_key(&path[..*length])).unwrap();
    let reexports = &modules[&path[..length]].reexports;
    match reexports.iter().find(|reexport| reexport.last() == path.get(length)) {
        Some(reexport) if reexport.len() > length + 1 => home(reexport, modules),
        _ => path[..length].to_vec(),
    }
}

/// Each module, with those that it imports from.
fn import_graph() -> BTreeMap<ItemPath, BTreeSet<ItemPath>> {
    let mut modules = BTreeMap::new();
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Vec::new(), &mut modules);
    let imported = |name: &ItemPath| {
        let homes = modules[name].imports.iter().map(|path| home(path, &modules));
        homes.filter(|home| home != name && !home.is_empty()).collect()
    };
    modules.keys().filter(|name| !name.is_empty()).map(|it| (it.clone(), imported(it))).collect()
}

#[test]
fn a_layer_imports_only_from_those_above_it() {
    let rank = |name: &ItemPath| {
        let rank = LAYERS.iter().position(|layer| *layer == name[0]);
        rank.unwrap_or_else(|| panic!("give {} a place in the map", name[0]))
    };
    let graph = import_graph();
    let imports: Vec<_> =
        graph.iter().flat_map(|(from, to)| to.iter().map(move |to| (from, to))).collect();
    assert!(imports.len() > graph.len(), "the imports were not found");
    let downward = imports.iter().filter(|(from, to)| rank(to) > rank(from));
    let downward: Vec<_> =
        downward.map(|(from, to)| format!("{} -> {}", from.join("::"), to.join("::"))).collect();
    assert!(downward.is_empty(), "{downward:#?}");
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let graph = import_graph();
    let is_in_circle = |start: &&ItemPath| {
        let (mut seen, mut open) = (BTreeSet::new(), Vec::from_iter(&graph[*start]));
        while let Some(name) = open.pop() {
            if seen.insert(name) {
                open.extend(&graph[name]);
            }
        }
        seen.contains(*start)
    };
    let circular: Vec<_> = graph.keys().filter(is_in_circle).map(|name| name.join("::")).collect();
    assert!(circular.is_empty(), "{circular:#?}");
}
