package snowmint.hibernate;

import java.util.EnumSet;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.generator.BeforeExecutionGenerator;
import org.hibernate.generator.EventType;
import snowmint.Snowflake;
import snowmint.SnowmintException;

/** What Hibernate calls for a {@link SnowflakeId}. A program has no need to name it. */
@SuppressWarnings("exports") // Only a program that uses Hibernate has to read its module.
public final class SnowflakeIdGenerator implements BeforeExecutionGenerator {
    private static final long serialVersionUID = 1;

    /** For Hibernate. */
    public SnowflakeIdGenerator() {}

    @Override
    public EnumSet<EventType> getEventTypes() {
        return EnumSet.of(EventType.INSERT);
    }

    @Override
    public Class<?> getGeneratedType() {
        return Long.class;
    }

    @Override
    public Object generate(
            SharedSessionContractImplementor session, Object entity, Object id, EventType event) {
        Object ids = session.getFactory().getProperties().get(SnowflakeId.GENERATOR);
        if (ids instanceof Snowflake) {
            return ((Snowflake) ids).next();
        }
        throw new SnowmintException(
                "invalid_argument",
                "@SnowflakeId has no generator; set the Hibernate property \""
                        + SnowflakeId.GENERATOR
                        + "\" to the object that Snowflake.open gives, not to a string");
    }
}
