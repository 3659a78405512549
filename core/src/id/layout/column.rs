//! The times of a whole column of IDs.

use super::Layout;
use crate::SnowflakeId;
use crate::error::{Error, Result, error};

/// Few enough IDs to stay in the processor's nearest cache between their check and their change.
const CHUNK: usize = 1024;

impl Layout {
    /// The Unix time of each ID, as [`Self::decode`] gives it. An error names the index of the
    /// first ID that is too wide.
    pub fn timestamps_ms(&self, ids: &[u64]) -> Result<Vec<u64>> {
        let mut column = ids.to_vec();
        self.replace_by_timestamps(&mut column, false)?;
        Ok(column)
    }

    /// In a column that `is_signed`, the top bit marks a negative number.
    pub(crate) fn replace_by_timestamps(&self, column: &mut [u64], is_signed: bool) -> Result<()> {
        let refused = !(self.max_id & u64::MAX >> u32::from(is_signed));
        for (start, ids) in (0..).step_by(CHUNK).zip(column.chunks_mut(CHUNK)) {
            // No loop over a sound chunk has an exit, so that each becomes vector instructions.
            if ids.iter().fold(0, |bits, id| bits | id) & refused != 0 {
                let index = ids.iter().take_while(|id| *id & refused == 0).count();
                return Err(self.refusal(start + index, ids[index], is_signed));
            }
            ids.iter_mut().for_each(|id| *id = self.first_ms(self.tick_of(*id)));
        }
        Ok(())
    }

    #[cold]
    fn refusal(&self, index: usize, bits: u64, is_signed: bool) -> Error {
        let id = if is_signed { bits.cast_signed().into() } else { bits.into() };
        let cause =
            SnowflakeId::from_integer(id).map_or_else(|cause| cause, |id| self.too_wide(id));
        error!(InvalidId, "at index {index}, {}", cause.message())
    }
}
