# Intel's clients from Tiger Lake on. The kernel's scale turns each count into MiB.
metrics:
  - name: memory_bytes_total
    labels: {direction: read}
    expr: 1048576 * "uncore_imc_free_running/data_read/"
  - name: memory_bytes_total
    labels: {direction: write}
    expr: 1048576 * "uncore_imc_free_running/data_write/"
