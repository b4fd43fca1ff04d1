use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

type NamedSize = (Label, u128);

fn render(format: Format, parts: &[&[NamedSize]]) -> String {
    let columns = vec![
        Column::new("function", |row: &NamedSize| Cell::Function(&row.0)).shown("function"),
        Column::new("bytes", |row: &NamedSize| Cell::Bytes(row.1)).shown("all\nbytes"),
        Column::new("hash", |_: &NamedSize| Cell::Hash(u64::MAX)).shown("hash").ranked(1),
    ];
    let mut out = Vec::new();
    let mut sheet = Sheet::begin(&mut out, format, "test", columns).unwrap();
    parts.iter().for_each(|rows| sheet.write(rows).unwrap());
    sheet.end(&json!({"total": 1})).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn a_narrow_terminal_loses_optional_columns_and_then_detail() {
    let rows = [(Label::new("void Cache<Key, Box<Value> >::grow(unsigned long)"), 2_240_000)];
    let lines = |width| render(Format::Table { width }, &[&rows]);
    assert_eq!(
        lines(100).lines().last().unwrap(),
        "2.2 MB  18446744073709551615  void Cache<Key, Box<Value> >::grow(unsigned long)"
    );
    assert_eq!(lines(34), "   all\n bytes  function\n2.2 MB  Cache<Key, Box<…>>::grow\n");
}

#[test]
fn csv_defuses_formulas_and_terminal_escapes() {
    let rows = ["=cmd()", " @a,\"b\"", "\x1b[2J\r"].map(|name| (Label::new(name), 1));
    let fields = render(Format::Csv, &[&rows]).replace(",1,18446744073709551615", "");
    assert_eq!(fields, "function,bytes,hash\n'=cmd()\n\"' @a,\"\"b\"\"\"\n\\u{1b}[2J\\r\n");
}

#[test]
fn many_rows_in_several_parts_stay_in_order() {
    let rows: Vec<NamedSize> = (0..20_000).map(|bytes| (Label::default(), bytes)).collect();
    let parts = [&rows[..0], &rows[..9000], &rows[9000..]];
    let document: Value = serde_json::from_str(&render(Format::Json, &parts)).unwrap();
    let sizes = document["rows"].as_array().unwrap().iter().map(|row| &row["bytes"]);
    assert!(sizes.map(Value::as_u64).eq((0..20_000).map(Some)));
}

proptest! {
    #[test]
    fn any_name_survives_json_and_leaves_no_control_character(name in "(?s).*") {
        let text = render(Format::Json, &[&[(Label::new(&name), 7)]]);
        prop_assert!(!text.replace('\n', "").contains(crate::names::is_control));
        let row = json!({"function": name, "bytes": 7, "hash": "18446744073709551615"});
        let expected = json!({"version": 2, "view": "test", "rows": [row], "total": 1});
        prop_assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), expected);
    }

    #[test]
    fn names_survive_csv(name in "[a-z][ -~\né]*") {
        let text = render(Format::Csv, &[&[(Label::new(&name), 7)]]);
        let record = ::csv::Reader::from_reader(text.as_bytes()).records().next().unwrap()?;
        prop_assert_eq!(record, vec![&name, "7", "18446744073709551615"]);
    }
}
