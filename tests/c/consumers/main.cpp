// A C++ program, built against each library, by CMake and with pkg-config.
#include <snowmint_r.h>

#include <cstring>
#include <memory>

int main() {
    int datacenter = 3;
    snowmint_options options{};
    options.size = sizeof options;
    options.datacenter = SNOWMINT_SOME(datacenter);

    snowmint_snowflake *handle;
    if (snowmint_snowflake_open("local", &options, &handle) != SNOWMINT_OK) return 1;
    std::shared_ptr<snowmint_snowflake> ids(handle, snowmint_snowflake_free);

    uint64_t id;
    snowmint_decoded decoded{};
    decoded.size = sizeof decoded;
    bool works = snowmint_snowflake_next(ids.get(), &id) == SNOWMINT_OK &&
                 snowmint_decode(id, nullptr, &decoded) == SNOWMINT_OK &&
                 decoded.datacenter.value == 3 &&
                 std::strcmp(snowmint_version(), PACKAGE_VERSION) == 0;
    return works ? 0 : 1;
}
