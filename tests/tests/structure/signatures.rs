//! The library reads each argument as the type that SQL declares. Nothing checks that at run time.

use serialno_tests::pg;
use std::collections::BTreeMap;

const DECLARED: &str = "
    SELECT substr(prosrc, length('serialno_') + 1), p.oid::regprocedure,
           coalesce((SELECT string_agg(typname, ' ' ORDER BY place)
                     FROM unnest(proargtypes::oid[]) WITH ORDINALITY a (type, place)
                     JOIN pg_type t ON t.oid = type), '')
    FROM pg_proc p WHERE probin = '$libdir/serialno'";

#[test]
fn each_c_function_is_declared_with_the_types_that_it_reads() {
    let exported = exported();
    let declared = pg::database().connect().rows(DECLARED);
    assert!(declared.len() > 30, "the functions were not found");
    for row in &declared {
        let [symbol, signature, types] = &row[..] else {
            unreachable!()
        };
        let read = exported.get(symbol);
        let read = read.unwrap_or_else(|| panic!("{signature} is not in the library"));
        let types: Vec<_> = types.split_whitespace().collect();
        assert!(agree(read, &types), "{signature} is read as {read:?}");
    }
}

#[test]
fn a_wrong_type_and_a_wrong_count_are_found() {
    let read = ["Text", "Option<i64>", "Trailing<Any>", "Rows"].map(String::from);
    assert!(agree(&read, &["text", "int8"]));
    assert!(agree(&read, &["text", "int8", "date"]));
    assert!(!agree(&read, &["text", "int4"]));
    assert!(!agree(&read, &["text"]));
    assert!(!agree(&read, &["text", "int8", "date", "date"]));
}

/// The argument types of each function in a `sql_functions!`.
fn exported() -> BTreeMap<String, Vec<String>> {
    let mut functions = BTreeMap::new();
    for (_, text) in crate::modules() {
        for block in text.split("\nsql_functions! {").skip(1) {
            let block = block.split("\n}").next().unwrap();
            for function in block.split("\n    fn ").skip(1) {
                let (name, rest) = function.split_once('(').unwrap();
                let arguments = rest.split_once(") ->").unwrap().0.split(',');
                let types = arguments.filter_map(|argument| Some(argument.split_once(": ")?.1));
                functions.insert(name.to_owned(), types.map(|it| it.trim().into()).collect());
            }
        }
    }
    functions
}

fn agree(read: &[String], declared: &[&str]) -> bool {
    let mut declared = declared.iter();
    let all_read = read
        .iter()
        .all(|rust| match rust.split(['<', '>']).next().unwrap() {
            "Rows" | "Trigger" | "RowTrigger" | "Fired" | "DoomedSchemas" => true,
            // It checks the type of each argument that it asks for.
            "Site" => declared.by_ref().count() > 0,
            "Trailing" => declared.next().is_none_or(|sql| reads(rust, sql)),
            _ => declared.next().is_some_and(|sql| reads(rust, sql)),
        });
    all_read && declared.next().is_none()
}

fn reads(rust: &str, sql: &str) -> bool {
    let types: &[&str] = match rust.trim_end_matches('>').rsplit('<').next().unwrap() {
        "Any" => return true,
        "Text" | "String" => &["text", "varchar"],
        "bool" => &["bool"],
        "i32" => &["int4"],
        "i64" => &["int8"],
        "Oid" => &["oid", "regclass", "regrole", "table_name", "role_name"],
        "Wire" => &["internal"],
        "Spelling" => &["cstring"],
        "Address" | "Tid" => &["tid"],
        other => panic!("say here which SQL types {other} reads"),
    };
    types.contains(&sql)
}
