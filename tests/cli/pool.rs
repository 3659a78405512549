//! `snowmint counters` and `snowmint pool`, on folders.

use std::fs;

use serde_json::json;

use crate::support::User;

const NEW: &str = "new --type sequential --name";

fn export(user: &User, options: &str) -> String {
    user.run(&format!("pool export {options}")).ok().to_owned()
}

#[test]
fn the_list_shows_each_counters_series_and_greatest_number() {
    let user = User::new();
    assert!(user.run("counters list").stderr.contains("has no counters"));
    user.run(&format!("{NEW} Été/%41 --start 2 --step 2 -n 3")).ok();
    user.run("counters advance unused --start 9007199254740993 --above 0").ok();
    user.run("new").ok();
    assert_eq!(
        user.run("counters list --json").json(),
        [
            json!({"name": "unused", "start": "9007199254740993", "step": "1", "greatest": null, "problem": null}),
            json!({"name": "Été/%41", "start": "2", "step": "2", "greatest": "6", "problem": null}),
        ]
    );
}

#[test]
fn advancing_keeps_the_series_and_never_lowers() {
    let user = User::new();
    let advance = |options: &str| user.run(&format!("counters advance odd {options}"));
    assert!(advance("--step 2 --above 10").ok().contains("was created with start 1 and step 2"));
    for (above, next) in [(0, 11), (12, 13), (15, 17), (3, 19)] {
        let printed = format!("counter \"odd\" goes on at {next}\n");
        assert_eq!(advance(&format!("--above {above}")).ok(), printed);
        assert_eq!(user.run(&format!("{NEW} odd --step 2")).ids(), [next]);
    }
    advance("--step 3 --above 99").fails("invalid_argument", &["`step` 2"]);
    advance("--step 0 --above 99").fails("invalid_argument", &["`step` is 0"]);
    advance(&format!("--above {}", 1u64 << 63)).fails("invalid_argument", &["`above`"]);
    assert!(advance(&format!("--above {}", i64::MAX)).ok().contains("no number left"));
    user.run(&format!("{NEW} odd --step 2")).fails("counter_exhausted", &[]);
}

#[test]
fn an_import_only_raises_and_goes_into_the_exported_namespace() {
    let (old, new) = (User::new(), User::new());
    let _holder = old.holder("--namespace shop --workers 7 --permanent");
    for (user, low, high) in [(&old, "a", "b"), (&new, "b", "a")] {
        user.run(&format!("{NEW} {low} --namespace shop -n 10")).ok();
        user.run(&format!("{NEW} {high} --namespace shop -n 2500")).ok();
    }
    let text = export(&old, "--namespace shop");
    assert!(new.feed("pool import", text.as_bytes()).ok().starts_with("2 raised and 1 unchanged"));
    let once = export(&new, "--namespace shop");
    assert!(new.feed("pool import", text.as_bytes()).ok().starts_with("0 raised and 3 unchanged"));
    assert_eq!(export(&new, "--namespace shop"), once);

    for name in ["a", "b"] {
        assert_eq!(new.run(&format!("{NEW} {name} --namespace shop")).ids(), [2501]);
    }
    new.run("new --namespace shop --workers 7").fails("no_free_worker", &[]);
    new.run("new --namespace shop --layout twitter").fails("layout_mismatch", &[]);
    // Its own export takes nothing from a live holder.
    assert!(old.feed("pool import", text.as_bytes()).ok().starts_with("0 raised"));
    assert_eq!(export(&old, "--namespace shop"), text);
}

#[test]
fn an_export_that_does_not_fit_the_pool_changes_nothing() {
    let old = User::new();
    old.run("new").ok();
    old.run(&format!("{NEW} t -n 9")).ok();
    let text = export(&old, "");
    let refused = |first: &str, code, mention| {
        let new = User::new();
        new.run(first).ok();
        let before = export(&new, "");
        new.feed("pool import", text.as_bytes()).fails(code, &[mention]);
        assert_eq!(export(&new, ""), before);
        new
    };
    refused("new --layout twitter", "layout_mismatch", "layout");
    let new = refused(&format!("{NEW} t --start 2 --step 2"), "invalid_argument", "--above 9");
    new.run("counters advance t --above 9").ok();
    new.feed("pool import", text.as_bytes()).ok();
    assert_eq!(new.run(&format!("{NEW} t --start 2 --step 2")).ids(), [10]);
}

#[test]
fn an_import_into_one_of_a_counters_stores_says_to_raise_the_others() {
    let [plain, first, second] = [(); 3].map(|()| User::new());
    plain.run(&format!("{NEW} t -n 9")).ok();
    let stores =
        [&first, &second].map(|it| format!("--counter-store file://{}", it.state.path().display()));
    first.run(&format!("{NEW} t {}", stores.join(" "))).ok();
    assert_eq!(first.run("counters advance t --above 99").status, Some(0));
    let imported = first.feed("pool import", export(&plain, "").as_bytes());
    assert!(imported.stderr.contains("on all its stores with --above 9"), "{imported:?}");
}

#[test]
fn a_damaged_record_stays_out_of_use_in_the_new_store() {
    let (old, new) = (User::new(), User::new());
    old.run("new --workers 7").ok();
    for name in ["worker-7", "counter-t"] {
        fs::write(old.state.path().join("ns-default").join(name), b"\xff\0\ncrc32=").unwrap();
    }
    assert!(old.run("counters list").ok().contains("damaged"));
    old.run("counters advance t --above 1").fails("store_corrupt", &[]);
    let exported = old.run("pool export");
    assert_eq!(exported.stderr.matches("is damaged").count(), 2, "{exported:?}");
    new.feed("pool import", exported.stdout.as_bytes()).ok();
    new.run("new --workers 7").fails("store_corrupt", &[]);
    new.run(&format!("{NEW} t")).fails("store_corrupt", &[]);
}

#[test]
fn an_export_is_read_as_people_save_it_and_refused_if_any_of_it_is_lost() {
    let old = User::new();
    old.run("new").ok();
    old.run(&format!("{NEW} é -n 2500")).ok();
    let text = export(&old, "");
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let padded = text.replace('\n', " \t\n");
    for saved in [windows.as_bytes(), &utf16, text.trim_end().as_bytes(), padded.as_bytes()] {
        let new = User::new();
        new.feed("pool import", saved).ok();
        assert_eq!(new.run(&format!("{NEW} é")).ids(), [2501]);
    }
    let new = User::new();
    for (changed, mention) in [
        (String::new(), "does not begin"),
        (text[..text.rfind("snowmint=").unwrap()].to_owned(), "2 of its 3 records"),
        (text[..text.len() - 20].to_owned(), "line 24"),
        (text.replace("taken=2500", "taken=250"), "checksum"),
        (text.repeat(2), "only one export"),
    ] {
        new.feed("pool import", changed.as_bytes()).fails("invalid_argument", &[mention]);
    }
    assert_eq!(new.state.path().read_dir().unwrap().count(), 0);
}

#[test]
fn only_a_pool_in_postgresql_is_relocated() {
    User::new().run("pool relocate").fails("unsupported", &["PostgreSQL", "pool export"]);
}
