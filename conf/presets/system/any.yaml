# The kernel counts these itself, so they need no PMU.
groups:
  - name: system
    events: [context-switches, cpu-migrations, page-faults, major-faults]
