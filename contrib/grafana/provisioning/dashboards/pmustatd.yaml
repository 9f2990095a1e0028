# For /etc/grafana/provisioning/dashboards/. Copy the files of dashboards/ to `path`.
apiVersion: 1
providers:
  - name: pmustatd
    type: file
    folder: pmustatd
    options:
      path: /var/lib/grafana/dashboards/pmustatd
