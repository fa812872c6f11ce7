# The headers that NVRTC sees, which compile.c embeds. src/math is preprocessed once for each of its
# builds, so that several can stand in one kernel. NVRTC lacks compound literals, so (pair){a, b}
# becomes pair{a, b}.
set(folder ${CMAKE_CURRENT_BINARY_DIR}/cuda)
set(device ${CMAKE_CURRENT_LIST_DIR}/device)
file(GLOB_RECURSE math CONFIGURE_DEPENDS math/*.h math/*.def lanes/*.h cuda/product_arguments.h)
set(embedded)

function(embed name source)
  add_custom_command(OUTPUT ${folder}/${name}.cuh DEPENDS ${device}/${source} ${math} VERBATIM
                     COMMAND ${CMAKE_C_COMPILER} -E -P -x c -undef -nostdinc -I ${CMAKE_CURRENT_SOURCE_DIR}
                             -DLANES_GPU ${ARGN} ${device}/${source} -o ${folder}/${name}.i
                     COMMAND sed -E "s/[(]([a-z0-9_]+)[)][{]/\\1{/g" ${folder}/${name}.i > ${folder}/${name}.cuh)
  set(embedded ${embedded} ${folder}/${name}.cuh PARENT_SCOPE)
endfunction()

foreach(name prelude kernel grid rows folding)
  configure_file(${device}/${name}.cuh ${folder}/${name}.cuh COPYONLY)
  list(APPEND embedded ${folder}/${name}.cuh)
endforeach()
embed(casts casts.h -DLANE_BITS=32)
embed(product product.h)
foreach(bits 32 64)
  embed(${bits} floats.h -DLANE_BITS=${bits})
endforeach()
foreach(type BOOL U8 I8 U16 I16 U32 I32 U64 I64)
  embed(${type} integers.h -DLANE_BITS=32 -DINTEGER=${type})
endforeach()
set_source_files_properties(cuda/compile.c PROPERTIES OBJECT_DEPENDS "${embedded}"
                            COMPILE_OPTIONS -Wa,-I${folder})
