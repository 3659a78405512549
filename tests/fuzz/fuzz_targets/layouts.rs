//! Layout specs, and the arithmetic of whatever layout they describe.

#![no_main]

use std::time::{Duration, UNIX_EPOCH};

use snowmint::{Code, Layout};
use snowmint_fuzz::accepted;

libfuzzer_sys::fuzz_target!(|spec: &str| {
    let Some(layout) = accepted(spec.parse::<Layout>(), &[Code::InvalidArgument]) else { return };
    assert_eq!(layout.to_string().parse::<Layout>().unwrap(), layout);
    for ms in [layout.epoch_ms(), layout.end_ms()] {
        let time = UNIX_EPOCH + Duration::from_millis(ms);
        let (worker, sequence) = (layout.max_worker(), layout.max_sequence());
        let id = match layout.max_shard() {
            0 => layout.compose(time, worker, sequence).unwrap(),
            shard => layout.compose_in_shard(time, worker, sequence, shard).unwrap(),
        };
        assert_eq!(layout.bounds(time).unwrap().1, id);
        assert!(i64::try_from(id).is_ok());
        assert!(ms - layout.decode(id).unwrap().timestamp_ms < layout.tick_ms());
    }
});
