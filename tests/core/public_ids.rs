//! What the shared table leaves out of the cipher.

use std::collections::BTreeSet;

use snowmint::Cipher;

const KEY: [u8; 32] = [0xAB; 32];

#[test]
fn neighbours_spread_over_all_63_bits_and_come_back() {
    let cipher = Cipher::new(&KEY).unwrap();
    let mut high_bytes = BTreeSet::new();
    for id in (0..2000).flat_map(|low| [low, i64::MAX as u64 - low]) {
        let public = cipher.encrypt(id).unwrap();
        assert_eq!(cipher.decrypt(public).unwrap(), id.into());
        high_bytes.insert(u64::from(public) >> 56);
    }
    assert_eq!(high_bytes, BTreeSet::from_iter(0..128));
}

#[test]
fn a_tweak_gives_another_map() {
    let [plain, tweaked] = [&b""[..], b"orders"].map(|it| Cipher::with_tweak(&KEY, it).unwrap());
    let public = tweaked.encrypt(7).unwrap();
    assert_ne!(plain.encrypt(7).unwrap(), public);
    assert_eq!(tweaked.decrypt(public).unwrap(), 7.into());
    assert!(Cipher::with_tweak(&KEY, &[0; 1025]).is_err());
}

#[test]
fn a_key_is_never_printed() {
    assert_eq!(format!("{:?}", Cipher::new(&KEY).unwrap()), "Cipher { .. }");
    assert!(!format!("{:?}", Cipher::new(b"s3cr3t")).contains("s3cr3t"));
}
