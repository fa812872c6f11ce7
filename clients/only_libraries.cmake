# Included in llama-cpp-python's build. Its Python code loads neither of these, and they are half of the work.
set(LLAMA_BUILD_COMMON OFF)
set(LLAVA_BUILD OFF)
