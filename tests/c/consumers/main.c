// A C99 program, built by CMake against each library.
#include <snowmint.h>

#include <string.h>

int main(void) {
    snowmint_snowflake *ids;
    uint64_t id;
    bool works = snowmint_snowflake_open("local", NULL, &ids) == SNOWMINT_OK &&
                 snowmint_snowflake_next(ids, &id) == SNOWMINT_OK && id > 0 &&
                 strcmp(snowmint_version(), PACKAGE_VERSION) == 0;
    snowmint_snowflake_free(ids);
    return works ? 0 : 1;
}
