import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.PersistenceConfiguration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.hibernate.SessionFactory;
import org.hibernate.exception.ConstraintViolationException;
import org.junit.AfterClass;
import org.junit.BeforeClass;
import org.junit.Test;
import snowmint.Snowflake;
import snowmint.Snowmint;
import snowmint.SnowmintException;
import snowmint.hibernate.SnowflakeId;

/** Runs the manual's {@code Purchase} and {@code Shop} on PostgreSQL. */
public class HibernateTest {
    private static final String URL = System.getenv("DATABASE_URL");

    private static Snowflake ids;
    private static SessionFactory database;

    @BeforeClass
    public static void createTheTable() {
        ids = Snowflake.builder().workers("5").lazy(true).open(URL);
        database = Shop.connect(URL, ids).unwrap(SessionFactory.class);
        database.getSchemaManager().create(false);
        assertNull("starting Hibernate took a lease", ids.stats().getWorker());
    }

    @AfterClass
    public static void close() {
        database.close();
        ids.close();
    }

    private static long persist(EntityManagerFactory factory) {
        Purchase purchase = new Purchase();
        factory.runInTransaction(entities -> entities.persist(purchase));
        return purchase.id;
    }

    @Test
    public void eachEntityGetsTheNextIdAndKeepsItThroughAnUpdate() {
        List<Purchase> purchases =
                Stream.generate(Purchase::new).limit(200).collect(Collectors.toList());
        database.inTransaction(session -> purchases.forEach(session::persist));
        Purchase last = purchases.get(199);
        last.item = "teapot";
        database.inTransaction(session -> session.merge(last));

        String query = "SELECT id FROM purchase WHERE id >= " + purchases.get(0).id + " ORDER BY id";
        assertEquals(
                purchases.stream().map(purchase -> purchase.id).collect(Collectors.toList()),
                database.fromSession(it -> it.createNativeQuery(query, Long.class).list()));
        assertEquals("teapot", database.fromSession(it -> it.find(Purchase.class, last.id)).item);
        assertEquals(Long.valueOf(5), Snowmint.decode(last.id).getWorker());
    }

    @Test
    public void aMergeAndAStatelessSessionMintToo() {
        long before = ids.next();
        long merged = database.fromTransaction(session -> session.merge(new Purchase())).id;
        long inserted = (Long) database.fromStatelessTransaction(it -> it.insert(new Purchase()));
        assertTrue(before < merged && merged < inserted);
    }

    @Test
    public void theDatabaseNeverMakesUpAnId() {
        String insert = "INSERT INTO purchase DEFAULT VALUES";
        assertThrows(
                ConstraintViolationException.class,
                () -> database.inTransaction(it -> it.createNativeMutationQuery(insert).executeUpdate()));
    }

    @Test
    public void aTestGetsRepeatableIdsFromAGeneratorOfItsOwn() {
        long nowMs = Instant.parse("2025-01-01T00:00:00Z").toEpochMilli();
        try (Snowflake repeatable = Snowflake.builder().clock(() -> nowMs).open("fixed:0");
                EntityManagerFactory other = Shop.connect(URL, repeatable)) {
            assertEquals(132633958809600000L, persist(other));
        }
        assertEquals(Long.valueOf(5), Snowmint.decode(persist(database)).getWorker());
    }

    @Test
    public void aStringInPlaceOfTheGeneratorIsRefusedAndNotShown() {
        try (EntityManagerFactory other =
                new PersistenceConfiguration("mistaken")
                        .managedClass(Purchase.class)
                        .property(PersistenceConfiguration.JDBC_URL, URL)
                        .property(SnowflakeId.GENERATOR, "postgres://app:s3cret@127.0.0.1/shop")
                        .createEntityManagerFactory()) {
            SnowmintException error = assertThrows(SnowmintException.class, () -> persist(other));
            assertEquals("invalid_argument", error.getCode());
            assertTrue(error.getMessage().contains("\"snowmint.generator\""));
            assertFalse(error.getMessage().contains("s3cret"));
        }
    }
}
