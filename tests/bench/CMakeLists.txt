add_executable(bench_accuracy simulated_accuracy.c baseline.c)
target_link_libraries(bench_accuracy PRIVATE pmustatd_sim test_support)

add_executable(bench_scale scale.c)
target_link_libraries(bench_scale PRIVATE pmustatd_sim test_support)

add_executable(bench_cgroup_scrape cgroup_scrape.c)
target_link_libraries(bench_cgroup_scrape PRIVATE pmustatd_sim test_support)

add_executable(bench_fleet_host fleet_host.c)
target_link_libraries(bench_fleet_host PRIVATE pmustatd_sim test_support)

add_executable(bench_fixed_slices fixed_slices.c baseline.c)
target_include_directories(bench_fixed_slices PRIVATE ..)
target_link_libraries(bench_fixed_slices PRIVATE pmustatd_kernel)

if(PMUSTATD_BPF)
  add_executable(bench_cgroup_bpf cgroup_bpf.c)
  target_link_libraries(bench_cgroup_bpf PRIVATE pmustatd_kernel)
endif()

add_executable(bench_switches switches.c)
target_link_libraries(bench_switches PRIVATE m)
