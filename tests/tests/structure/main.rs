//! What the extension's sources must keep to.

mod floors;
mod signatures;

use std::fs;
use std::path::Path;

/// Each file of the extension as its module's path and its text without comments. A `mod.rs` is
/// the module `mod` of its folder.
fn modules() -> Vec<(Vec<String>, String)> {
    fn walk(folder: &Path, path: &[String], found: &mut Vec<(Vec<String>, String)>) {
        for entry in fs::read_dir(folder).unwrap() {
            let file = entry.unwrap().path();
            let name = file.file_stem().unwrap().to_string_lossy().into_owned();
            let path = [path, &[name]].concat();
            if file.is_dir() {
                walk(&file, &path, found);
            } else if file.extension().is_some_and(|ending| ending == "rs") {
                let text = fs::read_to_string(&file).unwrap();
                let code = text.lines().filter(|line| !line.trim().starts_with("//"));
                found.push((path, code.collect::<Vec<_>>().join("\n")));
            }
        }
    }
    let mut found = Vec::new();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../extension/src");
    walk(&source, &[], &mut found);
    found
}
