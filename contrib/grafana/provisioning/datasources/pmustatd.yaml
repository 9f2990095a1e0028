# For /etc/grafana/provisioning/datasources/, if Grafana does not know your Prometheus yet.
apiVersion: 1
datasources:
  - name: Prometheus (pmustatd)
    uid: pmustatd-prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    jsonData:
      timeInterval: 15s # the scrape interval
