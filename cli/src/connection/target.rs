//! The database that a URL and the environment name.

use std::fmt;

use super::environment::Environment;
use super::url::{Family, Url};
use super::{mysql, postgres};
use crate::error::Result;

/// It prints without its password.
#[derive(Clone)]
pub struct Target {
    pub family: Family,
    pub(super) settings: Settings,
}

#[derive(Clone)]
pub(super) enum Settings {
    MySql(mysql::Settings),
    Postgres(postgres::Settings),
}

impl Target {
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(text, &Environment::of_process())
    }

    fn read(text: &str, environment: &Environment) -> Result<Self> {
        let url = Url::parse(text)?;
        let settings = match url.family {
            Family::MySql => Settings::MySql(mysql::Settings::read(&url, environment)?),
            Family::Postgres => Settings::Postgres(postgres::Settings::read(&url, environment)?),
        };
        Ok(Self {
            family: url.family,
            settings,
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scheme, user, servers, database) = match &self.settings {
            Settings::MySql(it) => ("mysql", &it.user, &it.servers, &it.database),
            Settings::Postgres(it) => ("postgres", &it.user, &it.servers, &it.database),
        };
        let servers: Vec<String> = servers.iter().map(ToString::to_string).collect();
        write!(f, "{scheme}://{user}@{}/{database}", servers.join(","))
    }
}

#[cfg(test)]
mod tests;
