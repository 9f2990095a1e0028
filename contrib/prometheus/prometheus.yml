# A whole Prometheus config for pmustatd. To add it to your own, copy `rule_files` and the job.
global:
  evaluation_interval: 15s

rule_files:
  - pmustatd.rules.yml
  - pmustatd.alerts.yml

scrape_configs:
  # PmustatdDown and the dashboards look for jobs whose names start with pmustatd.
  - job_name: pmustatd
    # The rules take rates over a minute, so 30s is the longest interval that works.
    scrape_interval: 15s
    file_sd_configs:
      - files: [pmustatd.targets.yml]
