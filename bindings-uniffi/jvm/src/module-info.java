/** Snowflake IDs and UUIDv7 that stay unique across forks, restarts and clock steps. */
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"})
module snowmint {
    requires com.sun.jna;
    // Only for `snowmint.hibernate`.
    requires static jakarta.persistence;
    requires static java.naming;
    requires static org.hibernate.orm.core;
    requires transitive kotlin.stdlib;

    exports snowmint;
    exports snowmint.hibernate;

    opens snowmint.internal to com.sun.jna;
}
