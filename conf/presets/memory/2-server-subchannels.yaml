# Granite Rapids and Sierra Forest count each half of a DDR5 channel apart. The kernel's scale turns each
# count into MiB.
metrics:
  - name: memory_bytes_total
    labels: {direction: read}
    expr: 1048576 * ("uncore_imc/cas_count_read_sch0/" + "uncore_imc/cas_count_read_sch1/")
  - name: memory_bytes_total
    labels: {direction: write}
    expr: 1048576 * ("uncore_imc/cas_count_write_sch0/" + "uncore_imc/cas_count_write_sch1/")
