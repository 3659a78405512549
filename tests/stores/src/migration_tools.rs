//! Real migration tools, each run as a user would on a model with the one table `orders`. The first
//! call in a checkout installs the versions that `migration-tools/` pins.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::Url;
use crate::process::run;

const ALEMBIC_MODEL: &str = "\
import sqlalchemy as sa
target_metadata = sa.MetaData()
sa.Table('orders', target_metadata, sa.Column('id', sa.BigInteger, primary_key=True))
config.set_main_option('sqlalchemy.url', __import__('os').environ['DATABASE_URL'])";

const DRIZZLE_MODEL: &str = r#"
import { bigint, pgTable } from "drizzle-orm/pg-core";
export const orders = pgTable("orders", { id: bigint({ mode: "bigint" }).primaryKey() });"#;

/// Autogenerates a migration, applies it, and gives its source.
pub fn alembic_upgrade(url: &Url) -> Result<String> {
    let tools = installed("alembic", &["requirements.txt"], |folder| {
        run(Command::new("python3").args(["-m", "venv", "venv"]).current_dir(folder), "")?;
        let mut pip = Command::new(folder.join("venv/bin/pip"));
        let install = ["install", "--quiet", "--no-compile", "--no-deps", "-r", "requirements.txt"];
        run(pip.args(install).current_dir(folder), "")
    })?;
    let project = tempfile::tempdir()?;
    let alembic = |arguments: &[&str]| {
        let mut command = Command::new(tools.join("venv/bin/python"));
        command.env("DATABASE_URL", url.clone().scheme("postgresql+psycopg").to_string());
        run(command.args(["-m", "alembic"]).args(arguments).current_dir(&project), "")
    };
    alembic(&["init", "migrations"])?;
    let settings = project.path().join("migrations/env.py");
    let with_model =
        fs::read_to_string(&settings)?.replace("target_metadata = None", ALEMBIC_MODEL);
    fs::write(settings, with_model)?;
    alembic(&["revision", "--autogenerate", "--rev-id=1", "--message=orders"])?;
    alembic(&["upgrade", "head"])?;
    Ok(fs::read_to_string(project.path().join("migrations/versions/1_orders.py"))?)
}

/// Pushes the model with more `settings` in its configuration, and gives the statements it ran.
pub fn drizzle_push(url: &Url, settings: &str) -> Result<String> {
    let tools = installed("drizzle", &["package.json", "package-lock.json"], |folder| {
        let install =
            ["ci", "--include=dev", "--include=optional", "--ignore-scripts", "--no-audit"];
        run(Command::new("npm").args(install).current_dir(folder), "")
    })?;
    // Inside the tools' folder, so that the model finds their packages.
    let project = tempfile::Builder::new().prefix("project").tempdir_in(&tools)?;
    let config = format!(
        r#"export default {{ dialect: "postgresql", schema: "model.ts", dbCredentials: {{ url: "{url}" }}, {settings} }};"#
    );
    fs::write(project.path().join("drizzle.config.ts"), config)?;
    fs::write(project.path().join("model.ts"), DRIZZLE_MODEL)?;
    let mut kit = Command::new(tools.join("node_modules/.bin/drizzle-kit"));
    run(kit.args(["push", "--force", "--verbose"]).current_dir(&project), "")
}

/// The tool's folder under `target`, which is made anew whenever one of its `pins` changes.
fn installed(tool: &str, pins: &[&str], install: fn(&Path) -> Result<String>) -> Result<PathBuf> {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let target = std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
    let parent = package.join("../..").join(target).join("migration-tools");
    fs::create_dir_all(&parent)?;
    let lock = File::create(parent.join(format!("{tool}.lock")))?;
    lock.lock()?;
    let read = |pin: &&str| fs::read_to_string(package.join("migration-tools").join(pin));
    let texts = pins.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let folder = parent.canonicalize()?.join(tool);
    let receipt = folder.join("installed");
    if fs::read_to_string(&receipt).ok() != Some(texts.concat()) {
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder)?;
        pins.iter().zip(&texts).try_for_each(|(pin, text)| fs::write(folder.join(pin), text))?;
        install(&folder).with_context(|| format!("cannot install {tool}"))?;
        fs::write(receipt, texts.concat())?;
    }
    Ok(folder)
}
