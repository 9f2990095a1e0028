{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "pmustatd.metadata" . }}
spec:
  podSelector:
    matchLabels:
      {{- include "pmustatd.selector" . | nindent 6 }}
  # The daemon connects to nothing.
  policyTypes: [Ingress, Egress]
  {{- /* A rule with an empty `from` would admit everyone. */}}
  {{- with .Values.networkPolicy.from }}
  ingress:
    - from: {{ toJson . }}
      ports:
        - {port: {{ $.Values.port }}, protocol: TCP}
  {{- end }}
{{- end }}
