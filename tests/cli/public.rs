use std::fs;

use crate::support::{Ran, User, cases, run, typed};

const KEY: &str = "2B7E151628AED2A6ABF7158809CF4F3CEF4359D8D580AA4F7F036D6F04FC6A94";

/// The public form of 0 under `KEY`.
const PUBLIC_ZERO: u64 = 4_324_959_997_293_592_711;

fn with_key_file(user: &User, bytes: &[u8]) -> String {
    let file = user.state.path().join("key");
    fs::write(&file, bytes).unwrap();
    format!("--key-file {}", file.display())
}

#[track_caller]
fn refused_unshown(ran: &Ran, code: &str, mention: &str) {
    ran.fails(code, &[mention]);
    assert!(!ran.stderr.contains(&KEY[..8]), "{ran:?}");
}

#[test]
fn the_shared_table_holds() {
    for call in ["encrypt", "decrypt", "scatter"] {
        for case in cases(call) {
            let mut command = User::new().command(&format!("{call} {}", typed(&case["id"])));
            let ran = run(command.env("SNOWMINT_KEY", typed(&case["key_hex"])));
            if !ran.fails_as_in(&case) {
                assert_eq!(ran.ok().trim(), typed(&case["expect"]), "{case}");
            }
        }
    }
}

#[test]
fn a_key_file_is_hex_or_raw_and_wins_over_the_variable() {
    let user = User::new();
    let raw: Vec<_> =
        (0..32).map(|at| u8::from_str_radix(&KEY[2 * at..][..2], 16).unwrap()).collect();
    for bytes in [format!("{}\r\n", KEY.to_lowercase()).into_bytes(), raw] {
        let mut command = user.command(&format!("encrypt 0 {}", with_key_file(&user, &bytes)));
        assert_eq!(run(command.env("SNOWMINT_KEY", "00".repeat(32))).ids(), [PUBLIC_ZERO]);
    }
}

#[test]
fn a_tweak_gives_another_map() {
    let user = User::new();
    let flags = format!("--tweak orders {}", with_key_file(&user, KEY.as_bytes()));
    let public = user.run(&format!("encrypt 0 {flags}")).ids()[0];
    assert_ne!(public, PUBLIC_ZERO);
    assert_eq!(user.run(&format!("decrypt {public} {flags}")).ids(), [0]);
}

#[test]
fn ids_are_read_as_decode_reads_them() {
    let user = User::new();
    let args = format!("encrypt {}", with_key_file(&user, KEY.as_bytes()));
    let ran = user.feed(&args, "\u{feff}id\r\n\r\n\"0\",\r\n1.75929E+17\r\n 0".as_bytes());
    assert_eq!((ran.status, &ran.stdout), (Some(1), &format!("{PUBLIC_ZERO}\n").repeat(2)));
    assert!(ran.stderr.contains("line 1: ") && ran.stderr.contains("line 4: "), "{ran:?}");
    assert_eq!(user.feed("scatter", b"'1'\n").ids(), [1 << 62]);
}

#[test]
fn a_bad_or_misplaced_key_is_refused_and_never_shown() {
    let user = User::new();
    for (key, mention) in
        [(&KEY[..32], "16 bytes"), (&KEY[..63], "hex"), (&format!("{KEY}g0"), "hex")]
    {
        let by_file = user.run(&format!("encrypt 0 {}", with_key_file(&user, key.as_bytes())));
        let by_variable = run(user.command("decrypt 0").env("SNOWMINT_KEY", key));
        refused_unshown(&by_file, "invalid_argument", mention);
        refused_unshown(&by_variable, "invalid_argument", mention);
    }
    for args in ["", "#", "--key #", "--key=#", "--key-file #", "--key-file /dev/zero"] {
        let ran = user.run(&format!("encrypt 0 {}", args.replace('#', KEY)));
        refused_unshown(&ran, "invalid_argument", "key");
    }
    let misplaced = run(user.command(&format!("encrypt {KEY}")).env("SNOWMINT_KEY", KEY));
    refused_unshown(&misplaced, "invalid_id", "--key-file");
}
