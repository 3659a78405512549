//! Exported only for the tests of the boundary.

use crate::boundary::boundary;
use crate::status::Status;

#[unsafe(no_mangle)]
pub extern "C" fn snowmint_test_panic() -> Status {
    boundary(|| panic!("forced by a test"))
}
