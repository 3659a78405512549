//! A failure as gRPC gives it: a status, with the core's code in its details.

use std::collections::HashMap;

use hyper::StatusCode;
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::serve::response::Problem;

const DOMAIN: &str = "snowmint";

pub fn of(problem: Problem) -> Status {
    let code = match problem.status() {
        StatusCode::BAD_REQUEST => Code::InvalidArgument,
        StatusCode::NOT_FOUND => Code::NotFound,
        StatusCode::METHOD_NOT_ALLOWED => Code::Unimplemented,
        StatusCode::CONFLICT => Code::FailedPrecondition,
        StatusCode::PAYLOAD_TOO_LARGE => Code::ResourceExhausted,
        StatusCode::SERVICE_UNAVAILABLE => Code::Unavailable,
        _ => Code::Internal,
    };
    let error = problem.error();
    let details = ErrorDetails::with_error_info(error.code().as_str(), DOMAIN, HashMap::new());
    Status::with_error_details(code, error.message(), details)
}
