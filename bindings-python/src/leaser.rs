//! A leaser that the user wrote in Python.

use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};
use snowmint::{BoxError, Lease, LeaseRequest, Leaser, binding};

use crate::arguments::{check, type_name};
use crate::callback::{Callback, Handle};
use crate::error::{Cause, Outcome, invalid_argument};
use crate::imports::{LEASE, LEASE_REQUEST, record};
use crate::reentry::call;

/// The core's side.
pub struct PythonLeaser {
    handle: Handle,
    cause: Cause,
    fork_safe: bool,
}

/// The side that the generator's Python object keeps.
pub struct LeaserOwner {
    callback: Callback,
    cause: Cause,
}

impl LeaserOwner {
    pub fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.callback.traverse(visit)?;
        self.cause.traverse(visit)
    }
}

impl Drop for LeaserOwner {
    fn drop(&mut self) {
        self.cause.clear();
    }
}

impl PythonLeaser {
    pub fn new(leaser: &Bound<'_, PyAny>) -> Outcome<(Self, LeaserOwner)> {
        for name in ["acquire", "renew", "release"] {
            if !leaser.getattr_opt(name)?.is_some_and(|method| method.is_callable()) {
                return check(leaser, |value| Err(binding::not_a_leaser(value)));
            }
        }
        // Not truthiness: a method of that name would count as a promise that nobody made.
        let fork_safe = leaser.getattr_opt("fork_safe")?.map_or(Ok(false), |flag| {
            flag.extract().map_err(|_| {
                let found = type_name(&flag);
                invalid_argument(format!("a leaser's `fork_safe` must be a bool, not {found}"))
            })
        })?;
        let owner = LeaserOwner { callback: Callback::new(leaser), cause: Cause::default() };
        Ok((Self { handle: owner.callback.handle(), cause: owner.cause.clone(), fork_safe }, owner))
    }

    fn attach<T>(
        &self,
        action: impl FnOnce(&Bound<'_, PyAny>) -> Outcome<T>,
    ) -> Result<T, BoxError> {
        self.handle.attach(|leaser| {
            action(leaser).map_err(|error| error.of_leaser(leaser.py(), &self.cause))
        })
    }
}

impl Leaser for PythonLeaser {
    fn acquire(&self, request: &LeaseRequest) -> Result<Option<Lease>, BoxError> {
        self.attach(|leaser| {
            let request = request_object(leaser.py(), request)?;
            read_lease("acquire", &call(&leaser.getattr("acquire")?, (request,))?)
        })
    }

    fn renew(&self, lease: &Lease, request: &LeaseRequest) -> Result<Option<Lease>, BoxError> {
        self.attach(|leaser| {
            let py = leaser.py();
            let arguments = (lease_object(py, lease)?, request_object(py, request)?);
            read_lease("renew", &call(&leaser.getattr("renew")?, arguments)?)
        })
    }

    fn release(&self, lease: &Lease, last_used_ms: u64) -> Result<(), BoxError> {
        self.attach(|leaser| {
            call(&leaser.getattr("release")?, (lease_object(leaser.py(), lease)?, last_used_ms))?;
            Ok(())
        })
    }

    fn fork_safe(&self) -> bool {
        self.fork_safe
    }
}

fn request_object<'py>(py: Python<'py>, request: &LeaseRequest) -> PyResult<Bound<'py, PyAny>> {
    record!(LEASE_REQUEST, py, {
        workers: PyTuple::new(py, &request.workers)?,
        now_ms: request.now_ms,
        until_ms: request.until_ms,
        namespace: &request.namespace,
        layout: &request.layout,
        max_clock_skew_ms: request.max_clock_skew_ms,
    })
}

fn lease_object<'py>(py: Python<'py>, lease: &Lease) -> PyResult<Bound<'py, PyAny>> {
    record!(LEASE, py, {
        worker: lease.worker,
        not_before_ms: lease.not_before_ms,
        not_after_ms: lease.not_after_ms,
        token: &lease.token,
    })
}

fn read_lease(method: &str, reply: &Bound<'_, PyAny>) -> Outcome<Option<Lease>> {
    if reply.is_none() {
        return Ok(None);
    }
    if !reply.is_instance(LEASE.get(reply.py()))? {
        return Err(invalid_argument(format!(
            "the leaser's `{method}` returned {}; return a snowmint.Lease or None",
            type_name(reply)
        )));
    }
    let field = |name| {
        check(&reply.getattr(name)?, |value| binding::whole(&format!("a lease's `{name}`"), value))
    };
    let lease = Lease::new(field("worker")?, field("not_before_ms")?, field("not_after_ms")?);
    let token = reply.getattr("token")?;
    if token.is_none() {
        return Ok(Some(lease));
    }
    match token.cast::<PyString>() {
        Ok(token) => Ok(Some(lease.with_token(token.to_str()?))),
        Err(_) => Err(invalid_argument(format!(
            "a lease's `token` must be a str or None, not {}",
            type_name(&token)
        ))),
    }
}
