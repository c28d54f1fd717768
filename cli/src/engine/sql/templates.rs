//! The files of `migrations/`, which the binary embeds.

use include_dir::{Dir, include_dir};
use minijinja::{Environment, UndefinedBehavior, Value};
use sha2::{Digest, Sha256};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../migrations");

/// Renders templates, which name each other by their path in `migrations/`.
pub struct Templates(Environment<'static>);

impl Templates {
    /// Every template sees `globals`, and so do the macros that it imports.
    pub fn new(globals: impl IntoIterator<Item = (&'static str, Value)>) -> Self {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_loader(|path| {
            let text = FILES.get_file(path).and_then(|file| file.contents_utf8());
            Ok(text.map(without_comments))
        });
        for (name, value) in globals {
            environment.add_global(name, value);
        }
        Self(environment)
    }

    pub fn render(&self, path: &str, context: Value) -> String {
        let template = self.0.get_template(path);
        let text = template.and_then(|template| template.render(context));
        let text = text.unwrap_or_else(|error| panic!("template {path}: {error:#}"));
        text.trim().to_owned()
    }
}

/// The name, less `.sql`, and the text of each file in `folder`, in the order of their names.
pub fn files_in(folder: &str) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
    let files = FILES.get_dir(folder).into_iter().flat_map(Dir::files);
    files.filter_map(|file| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?)))
}

/// `sql` without the lines that are empty or only a comment, which some clients would drop anyway.
pub fn without_comments(sql: &str) -> String {
    let is_code = |line: &&str| !line.is_empty() && !line.trim_start().starts_with("--");
    sql.lines().filter(is_code).collect::<Vec<_>>().join("\n")
}

/// Sixteen hexadecimal digits that stand for `text`.
pub fn hash(text: &str) -> String {
    let digest = Sha256::digest(text);
    digest[..8]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
