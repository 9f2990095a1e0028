# Intel's servers from Haswell to Emerald Rapids. The kernel's scale turns each count into MiB.
metrics:
  - name: memory_bytes_total
    labels: {direction: read}
    expr: 1048576 * "uncore_imc/cas_count_read/"
  - name: memory_bytes_total
    labels: {direction: write}
    expr: 1048576 * "uncore_imc/cas_count_write/"
