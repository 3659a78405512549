cmake_minimum_required(VERSION 3.16)
project(consumer C CXX)

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 11)
find_package(snowmint 0.1 REQUIRED)
if(NOT MSVC)
  add_compile_options(-Wall -Wextra -Wpedantic -Werror $<$<COMPILE_LANGUAGE:CXX>:-Wold-style-cast>)
endif()
add_compile_definitions(PACKAGE_VERSION="${snowmint_VERSION}")

foreach(language c cpp)
  add_executable(${language}-shared main.${language})
  target_link_libraries(${language}-shared snowmint::snowmint)

  add_executable(${language}-static main.${language})
  target_link_libraries(${language}-static snowmint::static)
endforeach()
