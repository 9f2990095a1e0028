tls_server_config:
  cert_file: server.crt          # relative to this file
  key_file: server.key
  client_auth_type: RequireAndVerifyClientCert
  client_ca_file: ca.crt
  min_version: TLS12
  max_version: TLS13
basic_auth_users:
  prometheus: $2y$04$tUKpSxGgqnYDASQVciwrD.Kt3R50X3QOrWoJx4lFi.VQiiDZxtPp2
http_server_config:
  http2: false
  headers:
    Strict-Transport-Security: max-age=31536000
    X-Content-Type-Options: nosniff
    X-Frame-Options: DENY
    X-XSS-Protection: 1; mode=block
    Content-Security-Policy: default-src 'none'
