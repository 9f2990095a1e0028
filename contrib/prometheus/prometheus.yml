# A whole Prometheus config for pmustatd. To add it to your own, copy `rule_files` and the job.
global:
  evaluation_interval: 15s

rule_files:
  - pmustatd.rules.yml
  - pmustatd.alerts.yml

scrape_configs:
  # Any name will do.
  - job_name: pmustatd
    # The rules work at any interval up to 60s.
    scrape_interval: 15s
    file_sd_configs:
      - files: [pmustatd.targets.yml]
