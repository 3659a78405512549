//! A number that may be absent, for the places where 0 has a meaning.

use snowmint::Result;

use crate::boundary::invalid;

/// A number that may be absent. All zero means absent, and SNOWMINT_SOME(0) means 0.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Optional {
    pub value: u64,
    pub is_set: bool,
}

impl Optional {
    pub(crate) fn get(self, name: &str) -> Result<Option<u64>> {
        let Self { value, is_set } = self;
        if value != 0 && !is_set {
            return Err(invalid(format!(
                "`{name}` has a value but not `is_set`; write SNOWMINT_SOME({value})"
            )));
        }
        Ok(is_set.then_some(value))
    }
}

impl From<Option<u64>> for Optional {
    fn from(value: Option<u64>) -> Self {
        Self { value: value.unwrap_or(0), is_set: value.is_some() }
    }
}
