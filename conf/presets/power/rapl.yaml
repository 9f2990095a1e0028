# The kernel's scale turns each count into joules. A CPU has only some of these domains. The package holds
# the cores and the GPU, and the platform holds everything, so do not add them up.
metrics:
  - name: energy_joules_total
    labels: {domain: package}
    expr: '"power/energy-pkg/"'
  - name: energy_joules_total
    labels: {domain: cores}
    expr: '"power/energy-cores/"'
  - name: energy_joules_total
    labels: {domain: gpu}
    expr: '"power/energy-gpu/"'
  - name: energy_joules_total
    labels: {domain: dram}
    expr: '"power/energy-ram/"'
  - name: energy_joules_total
    labels: {domain: platform}
    expr: '"power/energy-psys/"'
