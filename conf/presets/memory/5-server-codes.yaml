# Linux 6.1 drives these controllers, but has no names for their events. The codes are those that Linux 6.12
# calls cas_count_read and cas_count_write, and each count is a line of 64 bytes.
match: [sapphirerapids, emeraldrapids]
metrics:
  - name: memory_bytes_total
    labels: {direction: read}
    expr: 64 * "uncore_imc/event=0x05,umask=0xcf/"
  - name: memory_bytes_total
    labels: {direction: write}
    expr: 64 * "uncore_imc/event=0x05,umask=0xf0/"
