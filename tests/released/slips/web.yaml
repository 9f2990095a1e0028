http_server_config:
  headers:
    X-Frame-Options: ALLOW-FROM https://grafana.example
    X-Content-Type-Options: nosniff, nosniff
    X-XSS-Protection: " "
    Strict-Transport-Security: "max-age=1;\a preload"
