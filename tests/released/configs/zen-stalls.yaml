# Zen 2 and Zen 3 count no slots, so they have no top-down. These say in how many cycles dispatch stood still.
match: [amdzen2, amdzen3]
metrics:
  - name: empty_op_queue_ratio
    expr: de_dis_uop_queue_empty_di0 / cycles
    help: Share of the cycles in which the frontend had delivered nothing to dispatch.
  - name: dispatch_stall_ratio
    labels: {resource: load_queue}
    expr: '"cpu/event=0xae,umask=0x02/" / cycles'
    help: Share of the cycles in which dispatch waited for a resource. The resources can overlap.
  - name: dispatch_stall_ratio
    labels: {resource: store_queue}
    expr: '"cpu/event=0xae,umask=0x04/" / cycles'
  - name: dispatch_stall_ratio
    labels: {resource: integer_registers}
    expr: '"cpu/event=0xae,umask=0x01/" / cycles'
  - name: dispatch_stall_ratio
    labels: {resource: fp_registers}
    expr: '"cpu/event=0xae,umask=0x20/" / cycles'
