//! docs/orms.md quotes the programs.

use crate::example;
use serialno_tests::manual::Page;
use std::fs;
use std::path::Path;

const INSTALLED: [&str; 3] = [".venv", "node_modules", "generated"];

fn unindented(text: &str) -> String {
    text.lines()
        .flat_map(|line| ["\n", line.trim()])
        .collect::<String>()
        + "\n"
}

/// The text of each file under `path` with this ending, but for installed dependencies.
fn files(path: &Path, ending: &str) -> Vec<String> {
    if path.extension().is_some_and(|it| it == ending) {
        vec![unindented(
            &fs::read_to_string(path).expect("read an example"),
        )]
    } else if path.is_dir() && !INSTALLED.iter().any(|it| path.ends_with(it)) {
        let entries = fs::read_dir(path).expect("list examples");
        entries
            .flat_map(|entry| files(&entry.expect("an entry").path(), ending))
            .collect()
    } else {
        Vec::new()
    }
}

#[test]
fn every_snippet_is_a_run_of_a_programs_lines() {
    let page = Page::read("docs/orms.md");
    for (language, ending) in [
        ("python", "py"),
        ("ts", "ts"),
        ("prisma", "prisma"),
        ("ruby", "rb"),
        ("rust", "rs"),
        ("java", "java"),
        ("xml", "xml"),
    ] {
        let files = files(&example(""), ending);
        for snippet in page
            .blocks(language)
            .into_iter()
            .flat_map(|block| block.split("\n\n"))
        {
            let lines = unindented(snippet);
            assert!(
                files.iter().any(|file| file.contains(&lines)),
                "no example has:\n{snippet}"
            );
        }
    }
}
