# The hosts to scrape. Prometheus notices changes to this file by itself.
# A daemon listens on loopback until its `listen:` says otherwise; see docs/security.md.
- targets:
    - 127.0.0.1:10380
