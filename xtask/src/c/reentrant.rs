//! Writes `snowmint_r.h` from `snowmint.h`, so that no function that can fail lacks its `_r` form.

use anyhow::{Context, Result};

const OPENING: &str = "\
// snowmint for callers that the runtime moves between threads, such as Go's goroutines.
// SPDX-License-Identifier: MIT OR Apache-2.0
// Generated from snowmint.h by xtask/src/c/reentrant.rs. Do not edit.
//
// Such a caller may read snowmint_last_error() on another thread than the one that failed, and
// get another call's text. So each function of snowmint.h that can fail is here again, with `_r`
// after its name and one more argument. It sets `*error` to the failure, or else to NULL. Read
// that with snowmint_error_text, and give it to snowmint_error_free, on any thread.

#ifndef SNOWMINT_R_H
#define SNOWMINT_R_H

#include \"snowmint.h\"
";

/// Their status is an argument, and no outcome.
const PASS_A_STATUS_ON: [&str; 2] = ["snowmint_fail", "snowmint_error_capture"];

pub fn generate(header: &str) -> Result<String> {
    let mut source = OPENING.to_owned();
    for declaration in header.split("\nsnowmint_status ").skip(1) {
        let (name, rest) = declaration.split_once('(').context("a function lacks its `(`")?;
        let (parameters, _) = rest.split_once(");").context("a function lacks its `);`")?;
        if !PASS_A_STATUS_ON.contains(&name) {
            source += &wrapper(name, &parameters.split(',').map(str::trim).collect::<Vec<_>>());
        }
    }
    Ok(source + "\n#endif // SNOWMINT_R_H\n")
}

fn wrapper(name: &str, parameters: &[&str]) -> String {
    let arguments = parameters.iter().map(|parameter| name_of(parameter)).collect::<Vec<_>>();
    let (parameters, arguments) = (parameters.join(",\n    "), arguments.join(", "));
    format!(
        "
static inline snowmint_status {name}_r(
    {parameters},
    snowmint_error **error) {{
    snowmint_status status = {name}({arguments});
    return snowmint_error_capture(status, error);
}}
"
    )
}

/// `out`, of `uint64_t *out` or `char out[37]`.
fn name_of(parameter: &str) -> &str {
    let declarator = parameter.split_once('[').map_or(parameter, |(start, _)| start);
    declarator.rsplit_once([' ', '*']).map_or(declarator, |(_, name)| name)
}
