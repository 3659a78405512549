/** Snowflake IDs and UUIDv7 that stay unique across forks, restarts and clock steps. */
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"})
module snowmint {
    requires com.sun.jna;
    requires transitive kotlin.stdlib;

    exports snowmint;

    opens snowmint.internal to com.sun.jna;
}
