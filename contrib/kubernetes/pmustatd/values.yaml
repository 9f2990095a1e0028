# docs/kubernetes.md explains these.

# Required: the name that build-image printed, or the one that you pushed it under.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# pmustatd.yaml, but for `listen`. Running pods reload a change. Helm merges yours into this; null removes a key.
config:
  aggregate: numa
  presets: [ipc, flops, topdown, system]
  cgroups:
    kinds: [kubernetes, systemd]
    presets: [ipc, flops, topdown, cache]

# Adds CAP_SYS_ADMIN, for nodes whose kernel.perf_event_paranoid is 3 or more, as on Debian and Ubuntu.
sysAdmin: false

# Shares the node's processes, without which the daemon cannot see profilers, and so never yields to them.
hostPID: false

port: 10380
hostNetwork: false

# The name of a Secret that holds web.yaml, for TLS and passwords, and the files that it names.
webConfigSecret: ""

# A directory of the node for the control socket, such as /run/pmustatd, so that `pmustatd pause` works there too.
controlSocketHostPath: ""

# Counts are a side channel, so only these peers may connect.
networkPolicy:
  enabled: true
  from:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring

# These two need the Prometheus operator. `labels` are what your Prometheus selects them by.
podMonitor:
  enabled: false
  labels: {}
  # Any further fields of an endpoint, such as scheme, tlsConfig and basicAuth. The rules need an interval of 60s or less.
  endpoint:
    interval: 30s
  relabelings: []
prometheusRule:
  enabled: false
  labels: {}

# No CPU limit: a throttled daemon rotates its counters late.
resources:
  requests:
    cpu: 10m
    memory: 64Mi
  limits:
    memory: 512Mi

extraArgs: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
affinity: {}
tolerations:
  - operator: Exists
