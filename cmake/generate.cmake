# Writes the operator headers from the table. No program is built and run, so cross builds work.
set(LANEWISE_GENERATED ${PROJECT_BINARY_DIR}/generated)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             src/aclnn/entries.def src/aclnn/parameters.h src/math/ops.def cmake/tables.in)

function(dtype_words out set)
  string(REPLACE "REAL" "f16 bf16 f32 f64" set "${set}")
  string(REPLACE "COMPLEX" "c64 c128" set "${set}")
  string(REPLACE "INT" "i8 i16 i32 i64 u8" set "${set}")
  string(REPLACE " | " " " set "${set}")
  string(TOLOWER "${set}" set)
  set(${out} "${set}" PARENT_SCOPE)
endfunction()

function(entry name header rule reads writes options doc)
  set(parameters)
  while(ARGN)
    list(POP_FRONT ARGN type parameter role)
    string(REPLACE "* " "*" declaration "${type} ${parameter}")
    string(APPEND parameters "${declaration}, ")
    if(role MATCHES "LW_WRITTEN")
      set(written ${parameter})
    endif()
  endwhile()
  dtype_words(reads "${reads}")
  dtype_words(writes "${writes}")
  set_property(GLOBAL APPEND PROPERTY headers ${header})
  set_property(GLOBAL APPEND_STRING PROPERTY header_${header} "
/**
 * Phase one of ${written} = ${doc}.
 * Input tensors: ${reads}. Written tensor: ${writes}.
 */
ACLNN_API aclnnStatus aclnn${name}GetWorkspaceSize(
    ${parameters}uint64_t *workspaceSize, aclOpExecutor **executor);

/** Phase two: runs the executor on the stream, and frees it unless it is repeatable. */
ACLNN_API aclnnStatus aclnn${name}(
    void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream);
")
endfunction()

function(operation name rule complex doc)
  list(JOIN ARGN ", lwValue " parameters)
  set_property(GLOBAL APPEND_STRING PROPERTY l0_header
               "\n/** ${doc} */\nACL_FUNC_VISIBILITY lwValue lw${name}(lwValue ${parameters});\n")
endfunction()

# Leaves an unchanged file alone, so that nothing is rebuilt for it.
function(write_generated path text)
  file(CONFIGURE OUTPUT ${LANEWISE_GENERATED}/${path} CONTENT "@text@" @ONLY)
endfunction()

function(write_header path includes declarations)
  string(MAKE_C_IDENTIFIER "LANEWISE_${path}" guard)
  string(TOUPPER ${guard} guard)
  if(declarations)
    set(declarations
        "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n${declarations}\n#ifdef __cplusplus\n}\n#endif\n")
  endif()
  write_generated(include/${path} "/* Generated from Lanewise's operator tables. */
#ifndef ${guard}\n#define ${guard}\n\n${includes}${declarations}\n#endif\n")
endfunction()

function(generate)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -E -P -x c -I src cmake/tables.in
                  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE calls RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "The operator tables do not preprocess.")
  endif()
  string(REPLACE "\"," "\" " calls "${calls}")
  string(REPLACE " , " " " calls "${calls}")
  cmake_language(EVAL CODE "${calls}")

  get_property(headers GLOBAL PROPERTY headers)
  list(REMOVE_DUPLICATES headers)
  set(all)
  foreach(header IN LISTS headers)
    get_property(declarations GLOBAL PROPERTY header_${header})
    write_header(aclnnop/aclnn_${header}.h
                 "#include \"aclnn/aclnn_base.h\"\n#include \"aclnn_util.h\"\n" "${declarations}")
    write_header(aclnnop/level2/aclnn_${header}.h "#include \"../aclnn_${header}.h\"\n" "")
    string(APPEND all "#include \"aclnn_${header}.h\"\n")
  endforeach()
  write_header(aclnnop/aclnn_all.h "${all}" "")
  get_property(declarations GLOBAL PROPERTY l0_header)
  write_header(lanewise/l0_ops.h "#include \"lanewise/l0.h\"\n" "${declarations}")
endfunction()

generate()
