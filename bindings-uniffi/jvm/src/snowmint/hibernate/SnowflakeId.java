package snowmint.hibernate;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.hibernate.annotations.IdGeneratorType;

/**
 * Beside {@code @Id}, gives an entity a Snowflake ID when it is persisted. The field is a {@code
 * Long}, and the ID comes from the generator in the setting {@link #GENERATOR}.
 */
@Documented
@IdGeneratorType(SnowflakeIdGenerator.class)
@Retention(RetentionPolicy.RUNTIME)
@SuppressWarnings("exports") // Only a program that uses Hibernate has to read its module.
@Target({ElementType.FIELD, ElementType.METHOD})
public @interface SnowflakeId {
    /** The Hibernate setting whose value is an open {@link snowmint.Snowflake}. You close it. */
    String GENERATOR = "snowmint.generator";
}
