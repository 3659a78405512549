//! IDs and UUIDs as people paste them.

#![no_main]

use snowmint::{Code, Id, Layout};
use snowmint_fuzz::accepted;

libfuzzer_sys::fuzz_target!(|text: &str| {
    // The first has all 64 bits, and the second refuses the top one.
    for layout in ["discord", "sonyflake"].map(|name| name.parse::<Layout>().unwrap()) {
        let Some(decoded) = accepted(snowmint::decode(text, &layout), &[Code::InvalidId]) else {
            continue;
        };
        let shown = decoded.id.to_string();
        // Nothing was rounded, wrapped or cut off.
        let tidy = text.trim().to_uppercase().replace('O', "0").replace(['I', 'L'], "1");
        if text.contains(char::is_alphabetic) && tidy.ends_with(&snowmint::to_base32(decoded.id)) {
            continue;
        }
        assert_eq!(snowmint::decode(&shown, &layout).unwrap(), decoded);
        let plain = |text: &str| text.trim().to_ascii_lowercase().replace('-', "");
        match decoded.id {
            Id::Snowflake(_) => {
                assert_eq!(text.trim().trim_start_matches('0'), shown.trim_start_matches('0'));
            }
            _ => assert!(plain(text).contains(&plain(&shown))),
        }
    }
});
