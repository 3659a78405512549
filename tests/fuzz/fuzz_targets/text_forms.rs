//! TypeIDs, TSIDs, ULIDs and the text of a codec. Only what would be written is read.

#![no_main]

use snowmint::{Code, Codec, from_base32, parse_typeid, parse_uuid, to_base32, to_typeid};
use snowmint_fuzz::accepted;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let prefix = text.rsplit_once('_').map_or("", |(prefix, _)| prefix);
    if let Some(uuid) = accepted(parse_typeid(text, None), &[Code::InvalidId]) {
        assert_eq!(to_typeid(prefix, uuid).unwrap(), text);
    }
    if let Some(codec) = accepted(Codec::new(prefix), &[Code::InvalidArgument])
        && let Some(id) = accepted(codec.decode(text), &[Code::InvalidId])
    {
        assert_eq!(codec.encode(id).unwrap(), text);
    }
    if let Some(id) = accepted(from_base32(text), &[Code::InvalidId]) {
        let tidy = text.trim().to_uppercase().replace('O', "0").replace(['I', 'L'], "1");
        assert_eq!(to_base32(id), tidy);
    }
    if let Some(uuid) = accepted(parse_uuid(text), &[Code::InvalidId]) {
        assert!(text.to_lowercase().replace('-', "").contains(&uuid.simple().to_string()));
        accepted(snowmint::uuid_timestamp_ms(uuid), &[Code::InvalidId]);
    }
});
