//! `\df+` and `\d+` are a manual.

use serialno_tests::pg;

#[test]
fn every_function_table_and_view_has_a_comment() {
    let members = pg::database().connect().rows(
        "SELECT o.type, o.identity, coalesce(obj_description(objid, classid::regclass::name), '')
         FROM pg_depend, pg_identify_object(classid, objid, 0) o
         WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'serialno')",
    );
    for kind in ["function", "table", "view", "schema"] {
        let of_kind: Vec<_> = members.iter().filter(|member| member[0] == kind).collect();
        assert!(!of_kind.is_empty(), "the extension has no {kind}");
        let bare: Vec<_> = of_kind
            .iter()
            .filter(|member| member[2].is_empty())
            .collect();
        assert!(bare.is_empty(), "no comment on {bare:?}");
    }
}
