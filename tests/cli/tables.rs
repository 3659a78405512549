//! `--input` and `--column`. Every command reads tables in the same way, so most tests use `scatter`.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use crate::support::{Ran, User, run, spawn};

/// What `scatter` makes of 1 and of 2.
const ONE: &str = "4611686018427387904";
const TWO: &str = "2305843009213693952";

fn scatter(table: impl AsRef<[u8]>) -> Ran {
    User::new().feed("scatter --column order_id", table.as_ref())
}

#[track_caller]
fn assert_gives(table: &str, expected: &str) {
    assert_eq!(scatter(table).ok(), expected.replace("ONE", ONE).replace("TWO", TWO), "{table:?}");
}

#[test]
fn decode_adds_its_fields_and_leaves_out_those_that_a_uuid_lacks() {
    let table = "id,time\n175928847299117063,a\n017f22e2-79b0-7cc3-98c4-dc0c0c07398f,b\n";
    assert_eq!(
        User::new().feed("decode --layout discord --column id", table.as_bytes()).ok(),
        "id,time,time_2,timestamp_ms,worker,sequence\n\
         175928847299117063,a,2016-04-30T11:18:25.796Z,1462015105796,32,7\n\
         017f22e2-79b0-7cc3-98c4-dc0c0c07398f,b,2022-02-22T19:22:22.000Z,1645557742000,,\n"
    );
}

#[test]
fn decode_reads_every_text_form_and_adds_the_shard_where_the_layout_has_one() {
    let uuids = [
        "order_01fwhe4ydgfk1shh6w1g60eecf",
        "01FWHE4YDGFK1SHH6W1G60EECF",
        "c232ab00-9414-11ec-b3c8-9f6bdeced846",
        "1ec9414c-232a-6b00-b3c8-9f6bdeced846",
    ];
    let table = format!("id\n000000000001Z\n{}\n", uuids.join("\n"));
    let args = "decode --layout worker=8,sequence=8,shard=4 --column id";
    let expected = "id,time,timestamp_ms,worker,sequence,shard\n\
                    000000000001Z,2024-01-01T00:00:00.000Z,1704067200000,0,3,15\n";
    let rows = uuids.map(|id| format!("{id},2022-02-22T19:22:22.000Z,1645557742000,,,\n"));
    assert_eq!(User::new().feed(args, table.as_bytes()).ok(), expected.to_owned() + &rows.concat());
}

#[test]
fn an_empty_cell_stays_empty_through_encrypt_and_decrypt() {
    let user = User::new();
    let (key, file) = (user.state.path().join("key"), user.state.path().join("a table.csv"));
    fs::write(&key, "ab".repeat(32)).unwrap();
    let convert = |args: &str, table: &str| {
        fs::write(&file, table).unwrap();
        run(user.command(args).arg("--key-file").arg(&key).arg("--input").arg(&file))
            .ok()
            .to_owned()
    };
    let encrypted = convert("encrypt --column id", "id\n7\n\n9\n");
    let decrypted = convert("decrypt --column encrypted", &encrypted);
    let rows: Vec<Vec<_>> = decrypted.lines().map(|row| row.split(',').collect()).collect();
    assert_eq!(rows[0], ["id", "encrypted", "decrypted"]);
    assert_eq!(rows[1..].iter().map(|row| row[2]).collect::<Vec<_>>(), ["7", "", "9"]);
    assert_eq!(convert("encrypt", "7\n").trim(), rows[1][1]);
}

#[test]
fn every_delimiter_encoding_and_line_ending_gives_the_same_rows() {
    for delimiter in [",", ";", "\t", "|"] {
        let expected = format!("name,order_id,scattered\nZoë,1,{ONE}\n\nBo,2,{TWO}\n");
        for (mark, ending) in [("", "\n"), ("", "\r"), ("\u{feff}", "\r\n")] {
            let table = format!("{mark}name,order_id\nZoë,1\n\nBo,2");
            let table = table.replace(',', delimiter).replace('\n', ending);
            let utf16 =
                format!("\u{feff}{table}").encode_utf16().flat_map(u16::to_le_bytes).collect();
            for bytes in [utf16, (table.clone() + ending).into_bytes(), table.into_bytes()] {
                assert_eq!(scatter(&bytes).ok(), expected.replace(',', delimiter), "{bytes:?}");
            }
        }
    }
}

#[test]
fn the_header_is_found_below_a_title_and_in_another_spelling() {
    for title in ["", "Orders, by month;\n;\n", "sep=;\n", "\n\n# Exported: today\n"] {
        for name in ["order_id", "ORDER_ID ", "\"Order ID\"", "orderId", "\"Order\nID\""] {
            let expected = format!("price, net;{name};scattered\n1,50;1;ONE\n");
            assert_gives(&format!("{title}price, net;{name}\n1,50;1\n"), &expected);
        }
    }
    assert_gives("Order_ID,order_id\n1,2\n", "Order_ID,order_id,scattered\n1,2,TWO\n");
}

#[test]
fn other_cells_keep_their_bytes() {
    for cells in ["\"\",", "\"a,\"\"b\"\"\r\n\r\nc\", d ", "=1+1,5\" nail", "\0,\\N"] {
        let expected = format!("a,b,order_id,scattered\n{cells},\"1\",ONE\n");
        assert_gives(&format!("a,b,order_id\n{cells},\"1\"\n"), &expected);
    }
    let mut child = spawn(User::new().command("scatter --column id").stdin(Stdio::piped()));
    child.stdin.take().unwrap().write_all(b"id,name\n0,Zo\xeb\n").unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, b"id,name,scattered\n0,Zo\xeb,0\n");
}

#[test]
fn results_stay_in_their_column_when_rows_are_short_or_end_in_delimiters() {
    assert_gives(
        "a,order_id,b\nx,1\ny\nz,2,,,\n,,\nn,NULL,\n",
        "a,order_id,b,scattered\nx,1,,ONE\ny,,,\nz,2,,TWO\n,,,\nn,NULL,,\n",
    );
}

#[test]
fn a_bad_cell_is_reported_by_its_row_and_keeps_it() {
    let ran = scatter("Title\nnote,order_id\n\"a\nb\",x\n\nc,1.76E+17\nLee, 7,2\nd,1\n");
    let rows =
        format!("note,order_id,scattered\n\"a\nb\",x,\n\nc,1.76E+17,\nLee, 7,2,\nd,1,{ONE}\n");
    assert_eq!((ran.status, &ran.stdout), (Some(1), &rows));
    let expected = ["row 3: \"x\" is not", "row 5: a spreadsheet", "row 6: it has 3 cells"];
    assert_eq!(ran.stderr.lines().count(), expected.len(), "{ran:?}");
    assert!(ran.stderr.lines().zip(expected).all(|(line, part)| line.contains(part)), "{ran:?}");
}

#[test]
fn ids_that_a_spreadsheet_has_rounded_are_reported_as_such() {
    let ran = scatter("order_id\n1,76E+17\n");
    assert!(ran.status == Some(1) && ran.stderr.contains("row 2: a spreadsheet"), "{ran:?}");

    let rounded = "order_id\n175928847299117000\n175928847299118000\n175928847299119000\n";
    assert!(scatter(rounded).stderr.contains("warning: every ID has only zeros"));
    scatter(format!("{rounded}175928847299117063\n")).ok();
}

#[test]
fn a_column_that_is_missing_or_there_twice_is_refused_with_the_cause() {
    for (table, cause) in [
        ("Orders\norder;total\n1;2\n", "row 2 has: order, total"),
        ("order,id\n1,2\n", "no column \"order_id\""),
        ("Order ID,x,ORDER_ID\n", "columns 1 and 3"),
        ("", "empty"),
        ("PK\x03\x04\0\0", "save it as CSV"),
        (&"ab".repeat(32), "(row 1 has: …)"),
    ] {
        scatter(table).fails("invalid_argument", &[cause]);
    }
}

#[test]
fn a_quote_that_is_never_closed_swallows_no_rows_in_silence() {
    for rest in ["", "3,c\n", "3,\"c\"\n4,d\n"] {
        let ran = scatter(format!("order_id,note\n1,a\n2,\"b\n{rest}"));
        assert_eq!(ran.stdout, format!("order_id,note,scattered\n1,a,{ONE}\n"));
        assert!(ran.status == Some(1) && ran.stderr.contains("row 3: a cell opens"), "{ran:?}");
    }
}

#[test]
fn an_endless_row_is_refused_before_its_end() {
    let mut child = spawn(User::new().command("scatter --column id").stdin(Stdio::piped()));
    let mut input = child.stdin.take().unwrap();
    input.write_all(b"id,note\n\n1,\"").unwrap();
    assert!((0..1024).any(|_| input.write_all(&[b'x'; 1 << 16]).is_err()), "it read 64 MiB");
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert!(ran.status == Some(1) && ran.stderr.contains("row 3: it is over 1 MiB"), "{ran:?}");
}

#[test]
fn rows_are_counted_across_every_buffer_and_empty_lines_are_no_long_row() {
    let (full, empty) = (30_000, 600_000);
    let table = format!("order_id\r\n{}{}x\r\n", "1\r\n".repeat(full), "\r\n".repeat(empty));
    let ran = scatter(table);
    let rows = [format!("1,{ONE}\n").repeat(full), ",\n".repeat(empty)].concat();
    assert!(ran.stdout == format!("order_id,scattered\n{rows}x,\n"));
    assert!(ran.stderr.contains(&format!("row {}: ", full + empty + 2)), "{}", ran.stderr);
}

#[test]
fn input_flags_that_cannot_be_followed_are_refused() {
    let user = User::new();
    user.run("decode --input absent.csv").fails("io_error", &["absent.csv"]);
    user.run("decode --column id orders.csv").fails("invalid_argument", &["--input FILE"]);
    user.run("decode --column id --json").fails("invalid_argument", &["--json"]);
    assert_eq!(user.feed("scatter --input -", b"1").ok().trim(), ONE);
}
