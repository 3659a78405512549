//! The command's reader of tables, and of the times in their cells.

#![no_main]
// The command is no library, so its files are compiled here, and only partly used.
#![allow(dead_code)]

#[path = "../../../cli/src/table/header.rs"]
mod header;
#[path = "../../../cli/src/pasted.rs"]
mod pasted;
#[path = "../../../cli/src/table/rows.rs"]
mod rows;
#[path = "../../../cli/src/times.rs"]
mod times;

/// All that those files need of the command's own module.
mod report {
    pub enum Failure {
        Input(std::io::Error),
        Coded(snowmint::Error),
    }

    impl From<snowmint::Error> for Failure {
        fn from(error: snowmint::Error) -> Self {
            Self::Coded(error)
        }
    }
}

use std::sync::LazyLock;

use clap::Parser;
use snowmint::Code;
use snowmint_fuzz::accepted;

use self::header::Header;
use self::rows::Rows;
use self::times::TimeOptions;

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    times: TimeOptions,
}

static FLAGS: LazyLock<Flags> = LazyLock::new(|| Flags::parse_from(["backfill", "--zone=+02:00"]));

fn without_line_breaks(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().copied().filter(|byte| !b"\r\n".contains(byte)).collect()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let table = text.as_bytes();
    // These messages may hold control characters, which the command escapes as it prints them.
    let Ok(header) = Header::find(table, "id") else { return };
    let _ = header.place_of("id");

    let (mut rows, mut copied) = (Rows::new(table, header.delimiter), Vec::new());
    loop {
        let Ok(row) = rows.next_row() else { return };
        let Some(row) = row else { break };
        copied.extend_from_slice(row.bytes);
        for cell in row.cells {
            let cell = String::from_utf8_lossy(cell);
            accepted(FLAGS.times.read(pasted::unwrap(&cell)), &[Code::InvalidArgument]);
        }
    }
    assert_eq!(without_line_breaks(&copied), without_line_breaks(table));
});
