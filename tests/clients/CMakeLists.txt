cmake_minimum_required(VERSION 3.18)
project(clients LANGUAGES C CXX)
find_package(lanewise 0.1 REQUIRED)

configure_file(client.c client.cpp COPYONLY)
add_executable(from_c client.c)
add_executable(from_cpp ${PROJECT_BINARY_DIR}/client.cpp)
target_link_libraries(from_c lanewise::lanewise ${CMAKE_DL_LIBS})
target_link_libraries(from_cpp lanewise::lanewise ${CMAKE_DL_LIBS})
