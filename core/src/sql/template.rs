//! Fills the SQL templates with a schema and a layout. Every number comes from [`Layout`].
//!
//! A template has `{{name}}` for a value, and the lines `{{if shard}}`, `{{else}}` and `{{end}}`.

use super::schema::Schema;
use crate::error::Result;
use crate::{Layout, Timestamp, uuid7_bounds};

/// The first key of our advisory locks.
pub(super) const LOCK_CLASS: i32 = i32::from_be_bytes(*b"snow");

pub(super) const LAYOUT_FUNCTION: &str = "snowmint_layout()";

const FUNCTIONS: [&str; 16] = [
    "next_id()",
    "uuid7()",
    "time_of(bigint)",
    "time_of(uuid)",
    "worker_of(bigint)",
    "min_id(timestamptz)",
    "max_id(timestamptz)",
    "min_uuid7(timestamptz)",
    "max_uuid7(timestamptz)",
    LAYOUT_FUNCTION,
    "snowmint_database_id()",
    "snowmint_worker()",
    "snowmint_catch_up(bigint)",
    "snowmint_clock_tick()",
    "snowmint_try(bigint, bigint, bigint)",
    "snowmint_mint()",
];

const CHECK_OWNER: &str = include_str!("templates/check_owner.sql");

/// Pieces of SQL, which may hold later pieces and values.
const PIECES: [(&str, &str); 8] = [
    ("check_owner", CHECK_OWNER),
    ("minting", include_str!("templates/minting.sql")),
    ("reading", include_str!("templates/reading.sql")),
    ("schema_comment", "'Made for the functions of snowmint.'"),
    (
        "pure",
        "LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp",
    ),
    (
        "check_id",
        "IF id NOT BETWEEN 0 AND {{last_id}} THEN
        RAISE 'snowmint: invalid_id: % is negative, or wider than this layout; pass an ID of this layout', id
            USING ERRCODE = 'invalid_parameter_value';
    END IF;",
    ),
    // In two parts, since a float cannot hold every count of microseconds.
    ("time_of_unix_ms", "to_timestamp(unix_ms / 1000) + unix_ms % 1000 * interval '1 millisecond'"),
    (
        "last_stamp_used",
        "least(pg_catalog.pg_sequence_last_value({{counter}}) \
         + (pg_catalog.pg_sequence_last_value({{logged_base}}) & {{last_stamp}}), {{last_stamp}})",
    ),
];

/// The statement that creates the functions in `schema`. It holds no worker.
pub fn script(layout: Layout, schema: &str) -> Result<String> {
    Ok(Template::new(layout, &Schema::new(schema)?)?.script())
}

/// The statement that fails unless we may trust the functions in `schema`.
pub(super) fn check_owner(schema: &Schema) -> String {
    CHECK_OWNER.replace("{{schema_name}}", &schema.literal())
}

pub(super) struct Template {
    has_shard: bool,
    values: Vec<(&'static str, String)>,
}

impl Template {
    pub(super) fn new(layout: Layout, schema: &Schema) -> Result<Self> {
        let has_shard = layout.shard_bits() > 0;
        let shard_type = type_for(layout.max_shard());
        let mut functions = FUNCTIONS.map(String::from).to_vec();
        if has_shard {
            functions
                .extend([format!("next_id_in_shard({shard_type})"), "shard_of(bigint)".into()]);
        }
        let qualified = functions.iter().map(|name| format!("{}.{name}", schema.identifier()));
        let literals = functions.iter().map(|name| schema.literal_of(name));
        let (least_uuid, greatest_uuid) = uuid7_bounds(Timestamp(0))?;
        let after_time = |uuid: crate::Uuid| format!("{:020x}", uuid.as_u128());
        let mut values = vec![
            ("schema", schema.identifier()),
            ("schema_name", schema.literal()),
            ("counter", schema.literal_of("snowmint_counter")),
            ("base", schema.literal_of("snowmint_base")),
            ("logged_base", schema.literal_of("snowmint_logged_base")),
            ("lease", schema.literal_of("snowmint_lease")),
            ("layout_function", schema.literal_of(LAYOUT_FUNCTION)),
            ("functions", qualified.collect::<Vec<_>>().join(", ")),
            ("function_names", literals.collect::<Vec<_>>().join(",\n        ")),
            ("lock_class", LOCK_CLASS.to_string()),
            ("layout", layout.identity().to_string()),
            ("worker_type", type_for(layout.max_worker()).into()),
            ("shard_type", shard_type.into()),
            ("least_uuid_tail", after_time(least_uuid)),
            ("greatest_uuid_tail", after_time(greatest_uuid)),
        ];
        values.extend(numbers(layout).into_iter().map(|(name, number)| (name, number.to_string())));
        Ok(Self { has_shard, values })
    }

    pub(super) fn script(&self) -> String {
        self.fill(include_str!("templates/script.sql"))
    }

    pub(super) fn fill(&self, template: &str) -> String {
        let values = self.values.iter().map(|(name, value)| (*name, value.as_str()));
        let filled =
            PIECES.into_iter().chain(values).fold(template.to_owned(), |sql, (name, text)| {
                sql.replace(&["{{", name, "}}"].concat(), text)
            });
        let (mut sql, mut is_kept) = (String::new(), true);
        for line in filled.lines() {
            match line {
                "{{if shard}}" => is_kept = self.has_shard,
                "{{else}}" => is_kept = !is_kept,
                "{{end}}" => is_kept = true,
                _ if is_kept => sql.extend([line, "\n"]),
                _ => {}
            }
        }
        sql
    }
}

fn numbers(layout: Layout) -> Vec<(&'static str, u64)> {
    let last_tick = layout.tick_at(layout.end_ms());
    let last_stamp = last_tick << layout.sequence_bits() | layout.max_sequence();
    let below_time = layout.pack(1, 0, 0) - 1;
    let shift_of = |field: u64| field.checked_ilog2().map_or(0, u64::from);
    vec![
        ("epoch_ms", layout.epoch_ms()),
        ("end_ms", layout.end_ms()),
        ("tick_ms", layout.tick_ms()),
        ("ticks_a_minute", 60_000_u64.div_ceil(layout.tick_ms())),
        ("last_tick", last_tick),
        ("last_stamp", last_stamp),
        ("last_id", layout.pack(last_tick, 0, 0) | below_time),
        ("below_time", below_time),
        ("stamp_bits", last_stamp.count_ones().into()),
        ("sequence_bits", layout.sequence_bits().into()),
        ("time_shift", shift_of(layout.pack(1, 0, 0))),
        ("worker_shift", shift_of(layout.pack(0, layout.max_worker().min(1), 0))),
        ("sequence_shift", shift_of(layout.stride())),
        ("max_worker", layout.max_worker()),
        ("max_sequence", layout.max_sequence()),
        ("max_shard", layout.max_shard()),
    ]
}

fn type_for(greatest: u64) -> &'static str {
    if i32::try_from(greatest).is_ok() { "integer" } else { "bigint" }
}
