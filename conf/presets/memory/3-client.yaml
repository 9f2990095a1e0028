# Intel's clients from Haswell to Ice Lake. The kernel's scale turns each count into MiB.
metrics:
  - name: memory_bytes_total
    labels: {direction: read}
    expr: 1048576 * "uncore_imc/data_reads/"
  - name: memory_bytes_total
    labels: {direction: write}
    expr: 1048576 * "uncore_imc/data_writes/"
