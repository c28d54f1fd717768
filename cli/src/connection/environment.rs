//! The variables and the home directory that psql and mysql consult.

use std::collections::HashMap;
use std::env;
use std::path::PathBuf;

#[derive(Default)]
pub struct Environment {
    variables: HashMap<String, String>,
    home: Option<PathBuf>,
}

impl Environment {
    pub fn of_process() -> Self {
        let variables = env::vars_os().map(|(name, value)| {
            let [name, value] = [name, value].map(|it| it.to_string_lossy().into_owned());
            (name, value)
        });
        Self {
            variables: variables.collect(),
            home: env::home_dir(),
        }
    }

    /// An empty one is not set.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.variables
            .get(name)
            .filter(|it| !it.is_empty())
            .cloned()
    }

    pub fn in_home(&self, path: &str) -> Option<PathBuf> {
        self.home.as_ref().map(|home| home.join(path))
    }
}
