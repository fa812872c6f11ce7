# The layout of a CANN toolkit, so that builds written for one find everything.
include(CMakePackageConfigHelpers)

install(TARGETS lanewise EXPORT lanewise LIBRARY DESTINATION lib64
        INCLUDES DESTINATION include include/aclnn include/aclnnop)
install(DIRECTORY include/ ${LANEWISE_GENERATED}/include/ DESTINATION include)

# The loader knows a file under any of its names, so they all share one copy of the runtime.
foreach(name ascendcl acl_rt acl_op_compiler nnopbase opapi opapi_math cust_opapi)
  file(CREATE_LINK liblanewise.so ${PROJECT_BINARY_DIR}/lib${name}.so SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/lib${name}.so DESTINATION lib64)
endforeach()

install(FILES cmake/set_env.sh DESTINATION .)
configure_file(cmake/lanewise.pc.in lanewise.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lanewise.pc DESTINATION lib64/pkgconfig)

# Debian's CMake does not look for packages under lib64, but every CMake looks under share.
foreach(folder lib64 share)
  install(EXPORT lanewise FILE lanewiseConfig.cmake NAMESPACE lanewise:: DESTINATION ${folder}/cmake/lanewise)
  install(FILES ${PROJECT_BINARY_DIR}/lanewiseConfigVersion.cmake DESTINATION ${folder}/cmake/lanewise)
endforeach()
write_basic_package_version_file(lanewiseConfigVersion.cmake COMPATIBILITY SameMajorVersion)
