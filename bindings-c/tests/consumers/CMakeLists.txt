cmake_minimum_required(VERSION 3.16)
project(consumer CXX)

set(CMAKE_CXX_STANDARD 11)
find_package(snowmint 0.1 REQUIRED)
add_compile_options(-Wall -Wextra -Wpedantic -Wold-style-cast -Werror)
add_compile_definitions(PACKAGE_VERSION="${snowmint_VERSION}")

add_executable(shared main.cpp)
target_link_libraries(shared snowmint::snowmint)

add_executable(static main.cpp)
target_link_libraries(static snowmint::static)
