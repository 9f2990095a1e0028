apiVersion: v2
name: pmustatd
description: CPU performance counters for Prometheus, for each node and each pod
version: 0.1.0
