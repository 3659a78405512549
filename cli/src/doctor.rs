//! `snowmint doctor`: prints what the core finds about a leaser and this machine.

use std::io::{self, Write};

use clap::{Arg, Args};
use serde_json::{Value, json};
use snowmint::binding;
use snowmint::binding::doctor::{self, Fact, Finding, Level};

use crate::options::{COUNTER_STORE, GeneratorOptions};
use crate::report::{Failure, Outcome, printable};

#[derive(Args)]
#[command(after_help = "Run it where the generators will run, with their options. It takes no \
    lease and writes nothing. The exit status is 1 if any finding is unsafe.")]
#[command(mut_args = hide_if_unused)]
pub struct Doctor {
    /// Print a JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: GeneratorOptions,
}

impl Doctor {
    pub fn run(&self, out: &mut impl Write) -> Outcome {
        self.options
            .allow_only(&[&["leaser", COUNTER_STORE], binding::OPTIONS], "`snowmint doctor`")?;
        let (options, leaser) = (self.options.builder()?, self.options.leaser());
        let mut findings = doctor::examine(options.clone(), leaser)?;
        for store in self.options.counter_stores().into_iter().filter(|store| *store != leaser) {
            findings.extend(doctor::examine_counter_store(&options, store)?);
        }
        let written = match self.json {
            true => findings.iter().try_for_each(|finding| writeln!(out, "{}", object(finding))),
            false => write_text(&findings, out),
        };
        // First, since a closed pipe would count as success.
        if count(&findings, Level::Unsafe) > 0 {
            return Err(Failure::Reported);
        }
        Ok(written?)
    }
}

/// The counters' options come with the generator's.
fn hide_if_unused(arg: Arg) -> Arg {
    let name = arg.get_id().as_str();
    let is_used =
        ["json", "leaser", COUNTER_STORE].contains(&name) || binding::OPTIONS.contains(&name);
    arg.hide(!is_used)
}

fn count(findings: &[Finding], level: Level) -> usize {
    findings.iter().filter(|finding| finding.level == level).count()
}

fn write_text(findings: &[Finding], out: &mut impl Write) -> io::Result<()> {
    for Finding { check, level, message, remedy, code, .. } in findings {
        let code = code.map(|code| format!("{code}: ")).unwrap_or_default();
        writeln!(
            out,
            "{:<7}  {:<11}  {code}{}",
            level.as_str(),
            check.as_str(),
            printable(message)
        )?;
        if let Some(remedy) = remedy {
            writeln!(out, "{:<7}  {:<11}  remedy: {}", "", "", printable(remedy))?;
        }
    }
    let [unsafe_, warnings] = [Level::Unsafe, Level::Warning].map(|level| count(findings, level));
    match unsafe_ {
        0 => writeln!(out, "nothing unsafe was found (warnings: {warnings})"),
        _ => writeln!(out, "not safe (unsafe: {unsafe_}, warnings: {warnings})"),
    }
}

fn object(finding: &Finding) -> Value {
    let mut object = json!({
        "check": finding.check.as_str(),
        "level": finding.level.as_str(),
        "message": finding.message,
        "remedy": finding.remedy,
        "code": finding.code.map(|code| code.as_str()),
    });
    for (name, fact) in &finding.facts {
        object[name] = match fact {
            Fact::Number(number) => json!(number),
            Fact::Text(text) => json!(text),
            Fact::Texts(texts) => json!(texts),
        };
    }
    object
}
