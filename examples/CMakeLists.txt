foreach(name demo sine)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} lanewise)
endforeach()
