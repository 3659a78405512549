use super::*;
use crate::Layout;
use crate::lease::{Permanence, WorkerSet};
use crate::sequencer::Attempt;

const T: u64 = 1_718_150_400_000;

/// The machine on a virtual clock, with the test as its leaser.
struct Rig {
    renewal: Renewal,
    sequencer: Sequencer,
    elapsed_ms: u64,
}

impl Rig {
    fn new(seed: u64) -> Self {
        Self::with(Permanence::Off, seed)
    }

    fn with(permanence: Permanence, seed: u64) -> Self {
        Self::running_ahead(0, permanence, seed)
    }

    fn running_ahead(max_ahead_ms: u64, permanence: Permanence, seed: u64) -> Self {
        let terms = Terms {
            layout: Layout::default(),
            namespace: "default".into(),
            workers: WorkerSet::new(vec![(0, 9)]),
            ttl_ms: 300_000,
            permanence,
            acquire_timeout: Duration::from_secs(30),
            max_clock_skew_ms: 0,
            max_ahead_ms,
        };
        let mut renewal = Renewal::new(Arc::new(terms), 0, seed);
        renewal.start();
        Self { renewal, sequencer: Sequencer::new(Layout::default(), false), elapsed_ms: 0 }
    }

    fn holding(worker: u64) -> Self {
        let mut rig = Self::new(1);
        rig.grant(worker);
        rig
    }

    fn step(&mut self) -> Step {
        let monotonic = Duration::from_millis(self.elapsed_ms);
        self.renewal.step(&self.sequencer, Ok(T + self.elapsed_ms), monotonic)
    }

    /// Sleeps for as long as the machine asks.
    fn call(&mut self) -> Call {
        loop {
            match self.step() {
                Step::Call(call) => return call,
                Step::Sleep(duration) => self.elapsed_ms += duration.as_millis() as u64,
                other => panic!("no call is planned: {other:?}"),
            }
        }
    }

    fn request(&mut self) -> LeaseRequest {
        match self.call() {
            Call::Acquire(request) | Call::Renew(_, request) => request,
            release => panic!("{release:?}"),
        }
    }

    fn reply(&mut self, reply: Result<Option<Lease>, BoxError>) {
        self.renewal.reply(&self.sequencer, reply, Duration::from_millis(self.elapsed_ms));
    }

    fn grant(&mut self, worker: u64) -> LeaseRequest {
        let request = self.request();
        self.reply(Ok(Some(Lease::new(worker, request.now_ms, request.until_ms))));
        request
    }

    /// As a minting thread does it: first without the permit.
    fn mints(&self) -> bool {
        let permits = [None, self.renewal.permit().map(|(permit, _)| permit)];
        permits.iter().any(|permit| {
            let attempt = self.sequencer.mint(T + self.elapsed_ms, 1, permit.as_ref());
            matches!(attempt, Ok(Attempt::Minted(_)))
        })
    }

    fn failure(&self) -> Option<&Error> {
        self.renewal.failure(T + self.elapsed_ms)
    }

    fn release(&mut self) -> (u64, u64) {
        let Call::Release(lease, last_used_ms) = self.call() else { panic!("no release") };
        self.reply(Ok(None));
        (lease.worker, last_used_ms)
    }
}

#[test]
fn a_span_starts_at_ten_seconds_and_grows_with_age_to_the_ttl() {
    let mut rig = Rig::new(1);
    let mut span_end_ms = u64::MAX;
    while rig.elapsed_ms < 1_000_000 {
        let LeaseRequest { now_ms, until_ms, .. } = rig.grant(3);
        assert_eq!(until_ms - now_ms, (10_000 + rig.elapsed_ms).min(300_000));
        assert!(now_ms + 6000 < span_end_ms, "most of the old span is left");
        span_end_ms = until_ms;
    }
}

#[test]
fn a_span_is_renewed_well_before_the_lead_reaches_its_end() {
    for (max_ahead_ms, longest_ms, lead_ms) in
        [(1000, 300_000, 1000), (60_000, 300_000, 60_000), (60_000, 8000, 4000)]
    {
        let mut rig = Rig::running_ahead(max_ahead_ms, Permanence::Off, 1);
        let mut last_span = None;
        while rig.elapsed_ms < 1_000_000 {
            let LeaseRequest { now_ms, until_ms, .. } = rig.request();
            assert!(until_ms - now_ms <= 300_000, "the ttl holds");
            if let Some((asked_ms, end_ms)) = last_span {
                assert!(3 * (now_ms - asked_ms) <= end_ms - lead_ms - asked_ms);
            }
            let end_ms = until_ms.min(now_ms + longest_ms);
            rig.reply(Ok(Some(Lease::new(3, T, end_ms))));
            assert_eq!(rig.renewal.permit().unwrap().0.ahead_ms, lead_ms);
            last_span = Some((now_ms, end_ms));
        }
    }
}

#[test]
fn a_failed_renewal_is_retried_ever_sooner_as_the_lead_nears_the_spans_end() {
    let longest_ms = |left_ms| longest_renewal_retry(left_ms, 60_000).as_millis();
    assert_eq!(
        [200_000, 68_000, 60_000, 59_999, 400].map(longest_ms),
        [10_000, 2000, 20, 1000, 100]
    );
}

#[test]
fn generators_that_start_together_renew_apart() {
    let first_renewal = |seed| {
        let mut rig = Rig::new(seed);
        rig.grant(3);
        rig.request().now_ms - T
    };
    let times: std::collections::BTreeSet<_> = (0..50).map(first_renewal).collect();
    assert!(times.len() > 40 && times.iter().all(|ms| (2500..=3333).contains(ms)), "{times:?}");
}

#[test]
fn an_outage_is_retried_with_back_off_and_never_given_up() {
    let mut rig = Rig::holding(3);
    let mut calls = 0;
    while rig.elapsed_ms < 100_000 {
        rig.request();
        rig.reply(Err("down".into()));
        assert_eq!(rig.mints(), rig.elapsed_ms <= 10_000);
        calls += 1;
    }
    assert!((180..450).contains(&calls), "{calls}");
}

#[test]
fn the_ceiling_rises_only_with_the_reply() {
    let mut rig = Rig::holding(3);
    let request = rig.request();
    rig.elapsed_ms = 10_001;
    assert!(!rig.mints());
    rig.reply(Ok(Some(Lease::new(3, T, request.until_ms))));
    assert!(rig.mints());
}

#[test]
fn a_lost_or_moved_span_is_sealed_even_in_the_middle_of_a_tick() {
    for reply in
        [None, Some(Lease::new(4, T, T + 60_000)), Some(Lease::new(3, T + 9000, T + 60_000))]
    {
        let mut rig = Rig::holding(3);
        rig.request();
        assert!(rig.mints());
        rig.reply(Ok(reply));
        assert!(!rig.mints() && rig.sequencer.continue_tick(1).is_none());
    }
}

#[test]
fn a_late_reply_does_not_reopen_a_closed_generator_and_is_released() {
    let mut rig = Rig::holding(3);
    rig.request();
    assert!(rig.mints());
    rig.renewal.close(&rig.sequencer);
    assert!(!rig.mints());
    rig.reply(Ok(Some(Lease::new(3, T, T + 60_000))));
    assert!(!rig.mints());
    assert_eq!(rig.release(), (3, T + rig.elapsed_ms));
    assert!(matches!(rig.step(), Step::Done));

    let mut rig = Rig::new(1);
    rig.request();
    rig.renewal.close(&rig.sequencer);
    rig.reply(Ok(Some(Lease::new(5, T + 1, T + 60_000))));
    assert_eq!(rig.release(), (5, T + 1));
}

#[test]
fn a_span_that_cannot_be_renewed_is_replaced_and_only_another_worker_is_released() {
    for (next_worker, is_released) in [(4, true), (3, false)] {
        let mut rig = Rig::holding(3);
        assert!(rig.mints());
        rig.elapsed_ms = 60_000;
        assert!(matches!(rig.call(), Call::Renew(..)));
        rig.reply(Err("down".into()));
        assert!(rig.failure().is_none(), "the attempt is not over");
        rig.grant(next_worker);
        assert!(rig.mints());
        assert_eq!(matches!(rig.call(), Call::Release(_, T)), is_released);
    }
}

#[test]
fn a_search_ends_at_its_time_out_and_goes_on_behind_the_failure() {
    let mut rig = Rig::new(1);
    while rig.failure().is_none() {
        rig.request();
        rig.reply(Ok(None));
    }
    assert_eq!((rig.failure().unwrap().code(), rig.elapsed_ms), (Code::NoFreeWorker, 30_000));
    rig.grant(3);
    assert!(rig.failure().is_none() && rig.mints());
}

#[test]
fn a_leaser_slower_than_its_spans_still_lets_its_driver_rest() {
    let mut rig = Rig::new(1);
    let request = rig.request();
    rig.elapsed_ms = 60_000;
    rig.reply(Ok(Some(Lease::new(3, T, request.until_ms))));
    assert!(matches!(rig.step(), Step::Sleep(Duration::ZERO)));
    assert!(matches!(rig.step(), Step::Call(_)));
}

#[test]
fn spans_that_keep_arriving_too_late_are_a_failure() {
    let mut rig = Rig::new(1);
    for is_failure in [false, true, true] {
        let request = rig.request();
        rig.elapsed_ms = request.until_ms + 1 - T;
        rig.reply(Ok(Some(Lease::new(3, T, request.until_ms))));
        assert_eq!(rig.failure().is_some(), is_failure);
    }
    rig.grant(3);
    assert!(rig.failure().is_none());
}

#[test]
fn a_failure_inside_the_span_counts_at_its_end_but_not_after_a_long_pause() {
    let mut rig = Rig::holding(3);
    rig.request();
    rig.reply(Err("down".into()));
    rig.elapsed_ms = 10_001;
    assert!(rig.failure().is_some());
    rig.elapsed_ms = 3_600_000;
    assert!(rig.failure().is_none());
}

#[test]
fn a_call_is_due_only_at_its_time_and_never_beside_another() {
    let mut rig = Rig::holding(3);
    let at = |ms| Now { wall_ms: T + ms, monotonic: Duration::from_millis(ms) };
    assert_eq!([0, 4000].map(|ms| rig.renewal.is_due(at(ms))), [false, true]);
    rig.call();
    assert!(!rig.renewal.is_due(at(4000)));
}

#[test]
fn a_machine_makes_no_call_before_it_is_wanted_or_after_it_is_abandoned() {
    let mut rig = Rig::new(1);
    rig.renewal.state = State::Unused;
    assert!(matches!(rig.step(), Step::Idle));
    assert!(!rig.renewal.is_due(Now { wall_ms: T, monotonic: Duration::ZERO }));

    let mut rig = Rig::holding(3);
    rig.renewal.close(&rig.sequencer);
    rig.renewal.abandon();
    assert!(matches!(rig.step(), Step::Done));
}

#[test]
fn a_failed_renewal_is_retried_ever_sooner_until_its_span_has_ended() {
    let mut rig = Rig::holding(3);
    let mut times = Vec::new();
    while matches!(rig.call(), Call::Renew(..)) {
        times.push(rig.elapsed_ms);
        rig.reply(Err("away".into()));
    }
    // The span's last millisecond is 10,000.
    assert_eq!(times.last(), Some(&10_001));
    let is_soon = |pair: &[u64]| pair[1] - pair[0] <= ((10_001 - pair[0]) / 4).max(20);
    assert!(times.windows(2).all(is_soon), "{times:?}");
}

#[test]
fn a_span_has_at_least_four_ticks() {
    let layout = "tick=10".parse().unwrap();
    let terms = Arc::into_inner(Rig::new(1).renewal.terms).unwrap();
    assert_eq!(Terms { layout, ttl_ms: 10, ..terms }.acquisition(T).until_ms, T + 40);
}

#[test]
fn a_renewal_that_hangs_needs_the_permit_once_and_its_failure_brings_the_review_back() {
    let mut rig = Rig::holding(3);
    let needs_permit = |rig: &Rig, later_ms| {
        let attempt = rig.sequencer.mint(T + rig.elapsed_ms + later_ms, 1, None);
        matches!(attempt, Ok(Attempt::NeedsPermit))
    };
    rig.request();
    assert!(rig.mints());
    assert!(!needs_permit(&rig, 100) && needs_permit(&rig, 10_000));

    rig.elapsed_ms += 100;
    rig.reply(Err("no answer".into()));
    assert!(needs_permit(&rig, 0) && rig.mints());
}

#[test]
fn a_permanent_lease_begins_short_and_is_used_once_its_renewal_is_answered() {
    let mut rig = Rig::with(Permanence::ByRenewal, 1);
    assert_eq!(rig.grant(3).until_ms, T + 10_000);
    assert!(!rig.mints() && rig.renewal.is_becoming_permanent());
    let LeaseRequest { now_ms, until_ms, .. } = rig.grant(3);
    assert_eq!((now_ms, until_ms), (T, Layout::default().end_ms()));
    assert!(rig.mints() && matches!(rig.step(), Step::Idle));
    assert_eq!(rig.renewal.renewals, 0);
}

#[test]
fn a_lease_that_may_have_become_permanent_is_used_and_asked_for_again() {
    let mut rig = Rig::with(Permanence::ByRenewal, 1);
    rig.grant(3);
    rig.call();
    rig.reply(Err("the reply was lost".into()));
    assert!(rig.mints());
    let Call::Renew(lease, request) = rig.call() else { panic!("it gave the worker up") };
    assert_eq!((lease.worker, request.until_ms), (3, Layout::default().end_ms()));
}

#[test]
fn a_user_s_leaser_is_asked_for_a_permanent_lease_at_once() {
    let mut rig = Rig::with(Permanence::ByAcquisition, 1);
    assert_eq!(rig.grant(3).until_ms, Layout::default().end_ms());
    assert!(rig.mints() && matches!(rig.step(), Step::Idle));
}

#[test]
fn a_lease_that_is_lost_before_it_is_permanent_is_replaced_only_after_a_pause() {
    let mut rig = Rig::with(Permanence::ByRenewal, 1);
    rig.grant(3);
    rig.call();
    rig.reply(Ok(None));
    assert!(rig.request().now_ms >= T + 25);
}
