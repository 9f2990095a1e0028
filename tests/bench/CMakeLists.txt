if(PMUSTATD_BPF)
  add_executable(bench_cgroup_tap cgroup_tap.c)
  target_link_libraries(bench_cgroup_tap PRIVATE pmustatd_kernel)
endif()
