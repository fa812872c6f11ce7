# The extension holds its own copy of the library and exports none of it, so that it can share a
# process with CANN.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
file(GLOB sources CONFIGURE_DEPENDS core/*.c)
Python_add_library(_core MODULE WITH_SOABI ${sources})
target_link_libraries(_core PRIVATE lanewise_whole Python::NumPy)
target_compile_definitions(_core PRIVATE LANEWISE_VERSION="${PROJECT_VERSION}")
target_compile_options(_core PRIVATE -fno-plt -fno-tree-vectorize) # its loops are over a few axes
# Recording a step crosses several files, and takes some tens of nanoseconds.
include(CheckIPOSupported)
check_ipo_supported(RESULT links_with_optimisation)
set_target_properties(_core PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ${links_with_optimisation})
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit__core; lanewise_version; local: *; };\n")
target_link_options(_core PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map LINKER:-z,nodelete)

if(SKBUILD)
  install(TARGETS _core DESTINATION lanewise)
else()
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lanewise)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lanewise)
  file(GLOB old_links ${CMAKE_CURRENT_BINARY_DIR}/lanewise/*.py) # some may be of modules since renamed
  foreach(link IN LISTS old_links)
    file(REMOVE ${link})
  endforeach()
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} lanewise/*.py lanewise/*.pyi lanewise/py.typed)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
  endforeach()
  # torch.compile finds its back ends through entry points, so a build tree has pyproject.toml's too.
  file(CONFIGURE OUTPUT lanewise_build.dist-info/METADATA
    CONTENT "Metadata-Version: 2.1\nName: lanewise-build\nVersion: ${PROJECT_VERSION}\n")
  file(CONFIGURE OUTPUT lanewise_build.dist-info/entry_points.txt
    CONTENT "[torch_dynamo_backends]\nlanewise = lanewise._backend:backend\n")
endif()
