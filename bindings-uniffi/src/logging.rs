//! Passes the core's warnings and errors to the caller's logger.

use std::sync::Arc;

use log::{Level, LevelFilter, Log, Metadata, Record};
use snowmint::{Code, Error};

use crate::error::{SnowmintError, boundary};
use crate::exit;

/// Hears of lost leases, failed renewals, and stores that have lost writes. Any thread may call it.
#[uniffi::export(foreign)]
pub trait Logger: Send + Sync {
    fn log(&self, is_error: bool, message: String) -> Result<(), SnowmintError>;
}

/// Sets the logger, once for the process.
#[uniffi::export]
fn set_logger(logger: Arc<dyn Logger>) -> Result<(), SnowmintError> {
    boundary(|| {
        log::set_logger(Box::leak(Box::new(HostLogger(logger))))
            .map_err(|_| Error::new(Code::InvalidArgument, "a logger is set; set only one"))?;
        log::set_max_level(LevelFilter::Warn);
        Ok(())
    })
}

struct HostLogger(Arc<dyn Logger>);

impl Log for HostLogger {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("snowmint") && exit::check_not_exiting().is_ok()
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            // A logger that fails must not stop a renewal.
            let _ = self.0.log(record.level() == Level::Error, record.args().to_string());
        }
    }

    fn flush(&self) {}
}
