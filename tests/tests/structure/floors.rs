//! A module uses only the floors below it, and no modules use each other in a circle.

use std::collections::{BTreeMap, BTreeSet};

type Module = (Vec<String>, String);

/// From the bottom up.
const FLOORS: [&str; 7] = ["pg", "store", "modes", "take", "manage", "entry", "lib"];

#[test]
fn the_extension_has_floors_and_no_circle() {
    let modules = crate::modules();
    assert!(modules.len() > 50, "the sources were not found");
    assert_eq!(faults(&modules), [""; 0]);
}

#[test]
fn a_higher_floor_and_a_circle_are_found() {
    let faults_of = |files: &[(&str, &str)]| {
        let module = |&(path, text): &(&str, &str)| {
            (path.split('/').map(String::from).collect(), text.to_owned())
        };
        faults(&files.iter().map(module).collect::<Vec<_>>())
    };
    assert_eq!(
        faults_of(&[("pg/a", "fn f() { crate::take::b::g() }"), ("take/b", "")]),
        ["pg/a uses take/b, on a higher floor"]
    );
    assert_eq!(
        faults_of(&[
            ("store/a", "use super::{b::{self, B}, c::d};"),
            ("store/b", ""),
            ("store/c/d", ""),
            ("store/c/mod", "use crate::store::a::A;"),
        ]),
        ["a circle: store/a, store/c"]
    );
}

fn faults(modules: &[Module]) -> Vec<String> {
    let floor = |path: &[String]| FLOORS.iter().position(|floor| *floor == path[0]);
    let mut faults = Vec::new();
    // Between files or folders that stand side by side, so that folders form no circle either.
    let mut uses = BTreeMap::<String, BTreeSet<String>>::new();
    for (user, text) in modules {
        assert!(floor(user).is_some(), "{user:?} is on no floor");
        for used in paths(text)
            .iter()
            .filter_map(|path| resolve(user, path, modules))
        {
            let Some(apart) = user.iter().zip(used).position(|(a, b)| a != b) else {
                continue;
            };
            if floor(used) > floor(user) {
                let (user, used) = (user.join("/"), used.join("/"));
                faults.push(format!("{user} uses {used}, on a higher floor"));
            }
            let edges = uses.entry(user[..=apart].join("/")).or_default();
            edges.insert(used[..=apart].join("/"));
        }
    }
    // Only a circle, and what leads from one circle to another, outlasts this.
    while let Some(end) = uses.keys().find(|&name| {
        !uses[name].iter().any(|used| uses.contains_key(used))
            || !uses.values().any(|used| used.contains(name))
    }) {
        uses.remove(&end.clone());
    }
    if !uses.is_empty() {
        let names: Vec<_> = uses.into_keys().collect();
        faults.push(format!("a circle: {}", names.join(", ")));
    }
    faults
}

/// Every path in `text`, with the braces of a `use` multiplied out.
fn paths(text: &str) -> Vec<Vec<&str>> {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut paths, mut path, mut open) = (Vec::new(), Vec::new(), Vec::<Vec<&str>>::new());
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let (word, after) = rest.split_at(rest.find(|c| !in_word(c)).unwrap_or(rest.len()));
        if word.is_empty() {
            if first == '}' {
                open.pop();
            }
            path = open.last().cloned().unwrap_or_default();
            rest = &rest[first.len_utf8()..];
            continue;
        }
        path.push(word);
        if after.starts_with("::{") {
            open.push(path.clone());
        } else if path.len() > 1 && !after.starts_with("::") {
            paths.push(path.clone());
        }
        rest = after.strip_prefix("::").unwrap_or(after);
    }
    paths
}

/// The file that `path` leads to from the file `user`. None if it starts with an imported name.
fn resolve<'a>(user: &[String], path: &[&str], modules: &'a [Module]) -> Option<&'a [String]> {
    let mut full: Vec<&str> = user.iter().map(String::as_str).collect();
    full.pop_if(|last| *last == "mod");
    for &word in path {
        match word {
            "crate" => full.clear(),
            "super" => drop(full.pop()),
            "self" => {}
            _ => full.push(word),
        }
    }
    let reached = |module: &'a Module| {
        let name = module.0.strip_suffix(&["mod".to_owned()]);
        let name = name.unwrap_or(&module.0);
        (*full.get(..name.len())? == *name).then_some((name.len(), &*module.0))
    };
    Some(modules.iter().filter_map(reached).max()?.1)
}
