# Writes the operator headers and reference from the tables.
# No program is built and run, so cross builds work.
set(LANEWISE_GENERATED ${PROJECT_BINARY_DIR}/generated)
file(GLOB families ${PROJECT_SOURCE_DIR}/src/aclnn/families/*.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${families}
             src/aclnn/entries.def src/aclnn/parameters.h src/math/ops.def src/l0/along.def cmake/tables.in)

set(dtypes_ALL "f16 bf16 f32 f64 c64 c128 i8 i16 i32 i64 u8 u16 u32 u64 bool")
set(dtypes_REAL "f16 bf16 f32 f64")
set(dtypes_HALF "f16 bf16")
set(dtypes_COMPLEX "c64 c128")
set(dtypes_INT "i8 i16 i32 i64 u8")
set(dtypes_UINT "u16 u32 u64")

set(option_BROADCAST "Broadcasts.")
set(option_SPREAD "Broadcasts to the output.")
set(option_NO_BLOCKED "No blocked formats.")
set(option_ONE_FORMAT "One format throughout.")
set(option_ANY_RANK "Rank up to 16.")
set(option_ANY_DENSE_RANK "Rank up to 16 if dense.")
set(option_ANY_OUT "The output may be of a lower kind.")
set(option_T_LISTED "T must be a listed input dtype.")
set(option_SCALAR_LISTED "Scalars must have a listed input dtype.")
set(option_STRONG_SCALAR "The scalar promotes as a tensor.")
set(option_STRONG_FLOAT "A real scalar keeps its dtype beside integers.")
set(option_WEAK_RANK_0 "A rank-0 tensor promotes as a scalar.")
set(option_SWAPPED "The gradient comes first.")
set(option_ELSE_F32 "The output is f32 where the rule's dtype is not listed.")
set(option_EXACT_OUT "The output has dtype T.")
set(option_I64_IN_F64 "i64 computes in f64.")
set(option_LONE_OUT "For the output, `[]` and `[1]` are alike.")
set(option_F32_SCALAR "f16 and bf16 compute in f32.")
set(option_ONE_BOUND "One of the bounds must be given.")
set(option_LATE_NULL "NULL gives 561103.")
set(option_DROPS_EMPTY "Members of shape `[0]` are left out.")
set(option_EXACT_SHAPE "Exact shapes.")
set(option_LOOSE_SHAPE "Loose shapes.")
set(option_LATE_SHAPE "Late shapes.")
set(option_EXACT_IF_LISTED "Exact ones if axes are listed.")

# Puts a set of flags, "A | B", into words.
function(spell out table flags)
  string(REPLACE " | " ";" flags "${flags}")
  list(REMOVE_ITEM flags 0)
  set(words)
  foreach(flag IN LISTS flags)
    if(DEFINED ${table}_${flag})
      list(APPEND words "${${table}_${flag}}")
    else()
      string(TOLOWER ${flag} flag)
      list(APPEND words ${flag})
    endif()
  endforeach()
  list(JOIN words " " words)
  set(${out} "${words}" PARENT_SCOPE)
endfunction()

function(entry name header rule reads writes options doc)
  set(parameters)
  set(names)
  set(written)
  set(own_dtypes)
  set(own_sets)
  while(ARGN)
    list(POP_FRONT ARGN type parameter role dtypes)
    string(REPLACE "* " "*" declaration "${type} ${parameter}")
    string(APPEND parameters "${declaration}, ")
    if(NOT dtypes STREQUAL "0")
      spell(words dtypes "${dtypes}")
      string(APPEND own_dtypes " ${parameter}: ${words}.")
      string(REPLACE " | " " " dtypes "${dtypes}")
      string(TOLOWER "${dtypes}" dtypes)
      string(APPEND own_sets " ${parameter}: ${dtypes}.")
    endif()
    if(role MATCHES "LW_WRITTEN")
      list(APPEND written ${parameter})
      set(parameter "**${parameter}**")
    elseif(role MATCHES "LW_SCALAR_HANDLE")
      set(parameter "*${parameter}*")
    endif()
    if(role MATCHES "LW_TENSOR_LIST")
      set(parameter "${parameter}...")
    endif()
    if(role MATCHES "LW_OPTIONAL" AND NOT role MATCHES "LW_NAMES_DTYPE")
      set(parameter "${parameter}?")
    endif()
    list(APPEND names ${parameter})
  endwhile()
  list(JOIN names ", " names)
  list(JOIN written ", " written)
  spell(in dtypes "${reads}")
  spell(out dtypes "${writes}")
  spell(options option "${options}")
  string(TOLOWER ${rule} rule)
  string(REPLACE _ - rule ${rule})
  string(STRIP "Rule: ${rule}. ${options}" notes)
  string(APPEND notes "${own_dtypes}")
  string(STRIP "${options}${own_sets}" options)
  set_property(GLOBAL APPEND PROPERTY headers ${header})
  set_property(GLOBAL APPEND_STRING PROPERTY header_${header} "
/**
 * Phase one of ${written} = ${doc}.
 * Input tensors: ${in}.
 * Written tensors: ${out}.
 * ${notes}
 */
ACLNN_API aclnnStatus aclnn${name}GetWorkspaceSize(
    ${parameters}uint64_t *workspaceSize, aclOpExecutor **executor);

/** Phase two: runs the executor on the stream, and frees it unless it is repeatable. */
ACLNN_API aclnnStatus aclnn${name}(
    void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream);
")
  string(REPLACE " | " " " reads "${reads}")
  string(REPLACE " | " " " writes "${writes}")
  string(TOLOWER "${reads} | ${writes}" sets)
  set_property(GLOBAL APPEND_STRING PROPERTY entry_rows
               "| `aclnn${name}` | ${header} | ${names} | `${doc}` | ${sets} | ${rule} | ${options} |\n")
endfunction()

# The declarations of lanewise/math.h. src/l0/plain_arrays.c defines them.
function(plain_arrays name rule doc)
  set(declarations "\n/** ${doc}. */\n")
  foreach(dtype F32:float F64:double)
    string(REPLACE : ";" dtype ${dtype})
    list(POP_FRONT dtype suffix type)
    list(JOIN ARGN ", const ${type} *" parameters)
    set(result ${type})
    if(rule STREQUAL "COMPARE")
      set(result bool)
    endif()
    string(APPEND declarations
           "ACL_FUNC_VISIBILITY void lw${name}${suffix}(size_t count, const ${type} *${parameters}, ${result} *out);\n")
  endforeach()
  set_property(GLOBAL APPEND_STRING PROPERTY math_header "${declarations}")
endfunction()

function(operation name rule real complex integer doc)
  if(NOT real STREQUAL NO AND NOT rule STREQUAL "TO_COMPLEX")
    plain_arrays(${name} ${rule} "${doc}" ${ARGN})
  endif()
  set(kinds)
  if(NOT real STREQUAL NO OR rule STREQUAL "WHERE" OR rule STREQUAL "LOGICAL")
    list(APPEND kinds real)
  endif()
  if(NOT complex STREQUAL NO OR rule STREQUAL "WHERE" OR rule STREQUAL "LOGICAL")
    list(APPEND kinds complex)
  endif()
  if(NOT integer STREQUAL NO OR rule STREQUAL "WHERE")
    list(APPEND kinds integer)
  else()
    list(APPEND kinds "integer as f32")
  endif()
  list(JOIN kinds ", " kinds)
  string(TOLOWER ${rule} rule)
  string(REPLACE _ - rule ${rule})
  list(JOIN ARGN ", lwValue " parameters)
  list(JOIN ARGN ", " names)
  set_property(GLOBAL APPEND_STRING PROPERTY l0_header
               "\n/** ${doc}. Takes ${kinds}. */\nACL_FUNC_VISIBILITY lwValue lw${name}(lwValue ${parameters});\n")
  set_property(GLOBAL APPEND_STRING PROPERTY operation_rows
               "| `lw${name}(${names})` | `${doc}` | ${kinds} | ${rule} |\n")
endfunction()

function(along name shape rule takes parameter doc)
  set(parameters "lwValue x, lwAxes axes")
  if(shape STREQUAL REDUCED)
    string(APPEND parameters ", bool keepDims")
  endif()
  if(NOT parameter STREQUAL none)
    string(APPEND parameters ", double ${parameter}")
  endif()
  string(REGEX REPLACE "[A-Za-z]+ ([A-Za-z]+)" "\\1" names "${parameters}")
  string(TOLOWER ${rule} rule)
  set(kinds "real, integer")
  if(takes STREQUAL ALL)
    set(kinds "real, complex, integer")
  endif()
  set_property(GLOBAL APPEND_STRING PROPERTY l0_header
               "\n/** Along the axes: ${doc}. Takes ${kinds}. */\nACL_FUNC_VISIBILITY lwValue lw${name}(${parameters});\n")
  set_property(GLOBAL APPEND_STRING PROPERTY along_rows "| `lw${name}(${names})` | ${doc} | ${kinds} | ${rule} |\n")
endfunction()

# Leaves an unchanged file alone, so that nothing is rebuilt for it.
function(write_generated path text)
  file(CONFIGURE OUTPUT ${LANEWISE_GENERATED}/${path} CONTENT "@text@" @ONLY)
  set_property(GLOBAL APPEND PROPERTY generated ${LANEWISE_GENERATED}/${path})
endfunction()

# An earlier configuration's headers would otherwise be installed too.
function(remove_stale_headers)
  file(GLOB_RECURSE stale ${LANEWISE_GENERATED}/include/*.h)
  get_property(generated GLOBAL PROPERTY generated)
  list(REMOVE_ITEM stale ${generated})
  if(stale)
    file(REMOVE ${stale})
  endif()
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

  set_property(GLOBAL APPEND_STRING PROPERTY header_trans_matmul_weight "
/** The elements that a weight of this shape takes on the chip, once its last two axes are padded to blocks. */
ACLNN_API aclnnStatus aclnnCalculateMatmulWeightSizeV2(
    const aclIntArray *tensorShape, aclDataType dataType, uint64_t *weightTensorSize);

/** The same for f16. */
ACLNN_API aclnnStatus aclnnCalculateMatmulWeightSize(
    const aclIntArray *tensorShape, uint64_t *weightTensorSize);
")

  get_property(headers GLOBAL PROPERTY headers)
  list(REMOVE_DUPLICATES headers)
  set(all "#include \"aclnn_set_pytorch_random.h\"\n")
  write_header(aclnnop/level2/aclnn_set_pytorch_random.h "#include \"../aclnn_set_pytorch_random.h\"\n" "")
  foreach(header IN LISTS headers)
    get_property(declarations GLOBAL PROPERTY header_${header})
    write_header(aclnnop/aclnn_${header}.h
                 "#include \"aclnn/aclnn_base.h\"\n#include \"aclnn_util.h\"\n" "${declarations}")
    write_header(aclnnop/level2/aclnn_${header}.h "#include \"../aclnn_${header}.h\"\n" "")
    string(APPEND all "#include \"aclnn_${header}.h\"\n")
  endforeach()
  foreach(alias exp_masked_scale:masked_scale is_pos_inf:isposinf is_neg_inf:isneginf
                log_add_exp:logaddexp)
    string(REPLACE : ";" alias ${alias})
    list(POP_FRONT alias second header)
    write_header(aclnnop/aclnn_${second}.h "#include \"aclnn_${header}.h\"\n" "")
    write_header(aclnnop/level2/aclnn_${second}.h "#include \"../aclnn_${header}.h\"\n" "")
  endforeach()
  # llama.cpp includes these, and calls nothing in them.
  foreach(header embedding ger grouped_matmul_v3 logsoftmax recurrent_gated_delta_rule scatter sum)
    if(NOT header IN_LIST headers)
      write_header(aclnnop/aclnn_${header}.h "#include \"aclnn/aclnn_base.h\"\n" "")
    endif()
  endforeach()
  write_header(op_api/aclnn_asin_with_agent.h "#include \"aclnnop/aclnn_asin_with_agent.h\"\n" "") # as CANN's example spells it
  write_header(aclnnop/aclnn_ops_math.h "${all}" "")
  get_property(declarations GLOBAL PROPERTY l0_header)
  write_header(lanewise/l0_ops.h "#include \"lanewise/l0.h\"\n" "${declarations}")
  get_property(declarations GLOBAL PROPERTY math_header)
  write_header(lanewise/math.h "/* Each function sets out[i] from element i of each argument, for every i below count. A real `out` may
 * be one of the arguments, and must not otherwise overlap any. The functions need no set-up, cannot fail,
 * and may be called from any thread. They ignore the caller's floating-point state, and leave it as it was. */

#include <stdbool.h>\n#include <stddef.h>\n\n#include \"acl/acl_base.h\"\n" "${declarations}")
  remove_stale_headers()

  # `make docs` copies this page to docs/, and a test checks that it has.
  get_property(entry_rows GLOBAL PROPERTY entry_rows)
  get_property(operation_rows GLOBAL PROPERTY operation_rows)
  get_property(along_rows GLOBAL PROPERTY along_rows)
  configure_file(cmake/operators.md.in ${LANEWISE_GENERATED}/operators.md @ONLY)
endfunction()

generate()
