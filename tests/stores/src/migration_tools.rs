//! Real migration tools, each run as a user would on a model with the one table `orders`. The first
//! call in a checkout installs the versions that `migration-tools/` pins.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::Url;
use crate::process::run;
use crate::program::target;

const ALEMBIC_MODEL: &str = "\
import sqlalchemy as sa
target_metadata = sa.MetaData()
sa.Table('orders', target_metadata, sa.Column('id', sa.BigInteger, primary_key=True))
config.set_main_option('sqlalchemy.url', __import__('os').environ['DATABASE_URL'])";

const DRIZZLE_MODEL: &str = r#"
import { bigint, pgTable } from "drizzle-orm/pg-core";
export const orders = pgTable("orders", { id: bigint({ mode: "bigint" }).primaryKey() });"#;

const DRIZZLE_MYSQL_MODEL: &str = r#"
import { bigint, mysqlTable } from "drizzle-orm/mysql-core";
export const orders = mysqlTable("orders", { id: bigint({ mode: "bigint" }).primaryKey() });"#;

/// Autogenerates a migration, with more `settings` in its context. Applies it, and gives its source.
pub fn alembic_upgrade(url: &Url, settings: &str) -> Result<String> {
    let tools = installed("alembic", &["requirements.txt"], |folder| {
        run(Command::new("python3").args(["-m", "venv", "venv"]).current_dir(folder), "")?;
        let mut pip = Command::new(folder.join("venv/bin/pip"));
        let install = ["install", "--quiet", "--no-compile", "--no-deps", "-r", "requirements.txt"];
        run(pip.args(install).current_dir(folder), "")
    })?;
    let project = tempfile::tempdir()?;
    let driver = if url.is_mysql() { "mysql+pymysql" } else { "postgresql+psycopg" };
    let alembic = |arguments: &[&str]| {
        let mut command = Command::new(tools.join("venv/bin/python"));
        command.env("DATABASE_URL", url.clone().scheme(driver).to_string());
        run(command.args(["-m", "alembic"]).args(arguments).current_dir(&project), "")
    };
    alembic(&["init", "migrations"])?;
    let script = project.path().join("migrations/env.py");
    let with_model = fs::read_to_string(&script)?.replace("target_metadata = None", ALEMBIC_MODEL);
    let metadata = "=target_metadata";
    fs::write(
        script,
        with_model.replace(&format!("{metadata}\n"), &format!("{metadata}, {settings}\n")),
    )?;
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
    let (dialect, model) =
        if url.is_mysql() { ("mysql", DRIZZLE_MYSQL_MODEL) } else { ("postgresql", DRIZZLE_MODEL) };
    let config = format!(
        r#"export default {{ dialect: "{dialect}", schema: "model.ts", dbCredentials: {{ url: "{url}" }}, {settings} }};"#
    );
    fs::write(project.path().join("drizzle.config.ts"), config)?;
    fs::write(project.path().join("model.ts"), model)?;
    let mut kit = Command::new(tools.join("node_modules/.bin/drizzle-kit"));
    run(kit.args(["push", "--force", "--verbose"]).current_dir(&project), "")
}

/// The tool's folder under `target`, which is made anew whenever one of its `pins` changes.
fn installed(tool: &str, pins: &[&str], install: fn(&Path) -> Result<String>) -> Result<PathBuf> {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let parent = target().join("migration-tools");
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
