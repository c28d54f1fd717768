//! The accounts that triggers run as.

use super::{SQL, session};
use crate::connection::Connection;
use crate::error::Result;

const NO_SUCH_GRANT: &str = "1141";
const NEEDS_PRIVILEGE: &str = "1227";

pub fn create(definer: Option<&str>, trigger: &str) -> String {
    let definer = definer.map_or(String::new(), |it| format!("DEFINER = {it} "));
    format!("CREATE {definer}{trigger}")
}

/// Unless a definer is `asked` for, a trigger runs as the `former` ones did, if this account may arrange that.
pub fn create_as(
    db: &mut Connection,
    asked: Option<&str>,
    former: Option<&str>,
    trigger: &str,
) -> Result<()> {
    if let Some(former) = former.filter(|_| asked.is_none())
        && account_exists(db, former)? == Some(true)
    {
        match session::alter(db, &create(Some(&account(former)), trigger)) {
            Err(error) if error.has_code(NEEDS_PRIVILEGE) => {}
            result => return result,
        }
    }
    session::alter(db, &create(asked, trigger))
}

/// None where this user may not know.
pub fn account_exists(db: &mut Connection, name: &str) -> Result<Option<bool>> {
    match db.run(format!("SHOW GRANTS FOR {}", account(name))) {
        Ok(_) => Ok(Some(true)),
        Err(error) if error.code.is_some() => Ok(error.has_code(NO_SUCH_GRANT).then_some(false)),
        Err(error) => Err(error),
    }
}

/// `user@host`, with or without quotes, as SQL.
pub fn account(text: &str) -> String {
    let (user, host) = text.rsplit_once('@').unwrap_or((text, "%"));
    let [user, host] = [user, host].map(|part| SQL.name(part.trim_matches(['\'', '`', '"'])));
    format!("{user}@{host}")
}
