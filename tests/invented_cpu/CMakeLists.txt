# This suite's own copies of the embedded files take the place of the library's, as if these were in conf/.
embed_cpus(${CMAKE_CURRENT_BINARY_DIR}/cpu_files.c conf/cpus tests/invented_cpu/cpus)
embed_presets(${CMAKE_CURRENT_BINARY_DIR}/preset_files.c conf/presets tests/invented_cpu/presets)
target_sources(test_invented_cpu PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR}/cpu_files.c ${CMAKE_CURRENT_BINARY_DIR}/preset_files.c)
