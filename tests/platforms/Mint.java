import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import snowmint.Snowflake;

/** Prints one ID. It first maps the file in its argument, as a JVM on musl has that library mapped. */
class Mint {
    private static Object mapped;

    public static void main(String[] arguments) throws IOException {
        if (arguments.length > 0) {
            try (var file = FileChannel.open(Path.of(arguments[0]))) {
                mapped = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size());
            }
        }
        try (var ids = Snowflake.builder().open("local")) {
            System.out.println(ids.next());
        }
    }
}
