//! A [`SnowflakeId`] as sqlx's `BIGINT`, in every database that has one.

use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::{Database, Decode, Encode, Type};

use super::snowflake_id::SnowflakeId;

impl<DB: Database> Type<DB> for SnowflakeId
where
    i64: Type<DB>,
{
    fn type_info() -> DB::TypeInfo {
        i64::type_info()
    }

    fn compatible(column: &DB::TypeInfo) -> bool {
        i64::compatible(column)
    }
}

/// Fails for an ID that has its sign bit set. No minted ID has.
impl<'q, DB: Database> Encode<'q, DB> for SnowflakeId
where
    i64: Encode<'q, DB>,
{
    fn encode_by_ref(&self, buffer: &mut DB::ArgumentBuffer) -> Result<IsNull, BoxDynError> {
        i64::try_from(*self)?.encode(buffer)
    }
}

/// Fails for a negative number.
impl<'r, DB: Database> Decode<'r, DB> for SnowflakeId
where
    i64: Decode<'r, DB>,
{
    fn decode(value: DB::ValueRef<'r>) -> Result<Self, BoxDynError> {
        Ok(i64::decode(value)?.try_into()?)
    }
}
