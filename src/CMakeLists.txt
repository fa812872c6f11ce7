set(public_includes ${PROJECT_SOURCE_DIR}/include ${LANEWISE_GENERATED}/include
                    ${PROJECT_SOURCE_DIR}/include/aclnn ${PROJECT_SOURCE_DIR}/include/aclnnop
                    ${LANEWISE_GENERATED}/include/aclnnop)

add_library(lanewise_internals INTERFACE)
target_include_directories(lanewise_internals INTERFACE . ${public_includes})
target_link_libraries(lanewise_internals INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})

set(objects)
function(add_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE lanewise_internals)
  target_compile_options(${name} PRIVATE -Wshadow -Wmissing-prototypes -fno-plt
                         $<$<C_COMPILER_ID:GNU>:-Wdouble-promotion>)
  set(objects ${objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
  set(object_libraries ${object_libraries} ${name} PARENT_SCOPE)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS plan/*.c runtime/*.c cpu/*.c cuda/*.c l0/*.c check/*.c aclnn/*.c
     aclnn/families/*.c)
add_objects(lanewise_core ${sources})
include(cuda/embed.cmake)

# The kernels are compiled once for each instruction set of the architecture.
set(isas scalar)
if(NOT LANEWISE_VECTORS)
  target_compile_definitions(lanewise_core PRIVATE ONLY_SCALAR)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND isas avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  list(APPEND isas neon)
endif()
set(flags_avx2 -mavx2 -mfma -mf16c)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512dq -mavx512bw -mavx512vl -mprefer-vector-width=512)

set(kernels_64 draws.c folds.c functions.c interpreter.c powers.c sin_and_cos.c survey.c)
list(APPEND kernels_64 axpys.c dots.c multiplier.c panels.c)
set(kernels_32 ${kernels_64} attending.c casts.c indices.c move.c selects.c table.c)
list(APPEND kernels_64 philox.c keys.c network.c quicksort.c)
foreach(isa IN LISTS isas)
  string(TOUPPER ${isa} ISA)
  foreach(unit 32 64 BOOL U8 I8 U16 I16 U32 I32 U64 I64)
    set(name lanewise_${isa}_${unit})
    if(DEFINED kernels_${unit})
      list(TRANSFORM kernels_${unit} PREPEND cpu/kernels/ OUTPUT_VARIABLE sources)
      set(element LANE_BITS=${unit})
    else()
      set(sources cpu/kernels/integer_folds.c cpu/kernels/integers.c)
      set(element LANE_BITS=32 INTEGER=${unit})
    endif()
    add_objects(${name} ${sources})
    target_compile_definitions(${name} PRIVATE ISA=${isa} LANES_${ISA} ${element})
    if(LANEWISE_SANITIZE)
      target_compile_definitions(${name} PRIVATE SANITIZED)
    endif()
    # The flags that a kernel raises are discarded, so the compiler may compute both sides of a
    # choice. Clang warns of each loop that it cannot vectorise, such as 64-bit division.
    target_compile_options(${name} PRIVATE ${flags_${isa}} -fno-trapping-math
                           $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
    # Tracking every inlined local more than doubles the build, and UBSan's checks of pointers, which
    # here find little that ASan does not, add another half.
    if(LANEWISE_SANITIZE MATCHES address)
      target_compile_options(${name} PRIVATE -fno-sanitize-address-use-after-scope
                             -fno-sanitize=null,pointer-overflow,object-size,nonnull-attribute)
    endif()
  endforeach()
endforeach()

add_library(lanewise SHARED ${objects})
target_link_libraries(lanewise PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
foreach(folder IN LISTS public_includes)
  target_include_directories(lanewise INTERFACE $<BUILD_INTERFACE:${folder}>)
endforeach()
# Workers and per-thread destructors run the library's code, so dlclose must leave it in place.
target_link_options(lanewise PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
set_target_properties(lanewise PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# For the Python extension, and the tests that reach inside.
add_library(lanewise_whole INTERFACE)
target_sources(lanewise_whole INTERFACE ${objects})
target_link_libraries(lanewise_whole INTERFACE lanewise_internals)
add_dependencies(lanewise_whole ${object_libraries})
