# Built against an installed Lanewise: source its set_env.sh first.
cmake_minimum_required(VERSION 3.18)
project(snake LANGUAGES C)
find_package(lanewise REQUIRED)

add_executable(snake_demo main.c snake.c)
target_link_libraries(snake_demo lanewise::lanewise m)
