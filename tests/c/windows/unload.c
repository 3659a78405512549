// A plug-in host: loads the library named by its argument, opens a generator, and unloads it.
#include <snowmint.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

// Not `assert`, which opens a dialog.
#define CHECK(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), exit(1)))
#define FIND(library, name) ((__typeof__(name) *)(void (*)(void))GetProcAddress(library, #name))

int main(int argc, char **argv) {
    CHECK(argc == 2);
    HMODULE library = LoadLibraryA(argv[1]);
    CHECK(library);
    snowmint_options options = {.size = sizeof options, .lease_ttl_ms = SNOWMINT_SOME(1000)};
    snowmint_snowflake *ids;
    CHECK(FIND(library, snowmint_snowflake_open)("local", &options, &ids) == SNOWMINT_OK);
    CHECK(FreeLibrary(library));
    CHECK(GetModuleHandleA(argv[1]) == library);

    // The renewal thread runs the library's code.
    snowmint_stats stats = {.size = sizeof stats};
    for (ULONGLONG end_ms = GetTickCount64() + 60000; stats.renewals == 0; Sleep(10)) {
        CHECK(GetTickCount64() < end_ms);
        CHECK(FIND(library, snowmint_snowflake_stats)(ids, &stats) == SNOWMINT_OK);
    }
    FIND(library, snowmint_snowflake_free)(ids);
    return 0;
}
