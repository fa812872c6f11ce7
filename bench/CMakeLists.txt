add_library(timed_loops MODULE timed_loops.c ../tests/support/entries.c)
target_include_directories(timed_loops PRIVATE ../tests ../src)
target_link_libraries(timed_loops PRIVATE lanewise m Threads::Threads)
set_target_properties(timed_loops PROPERTIES C_VISIBILITY_PRESET default)

add_executable(checked_programs checking.c)
target_link_libraries(checked_programs lanewise)
