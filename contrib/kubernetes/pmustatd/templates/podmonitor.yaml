{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "pmustatd.metadata" . }}
    {{- with .Values.podMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "pmustatd.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      {{- with .Values.podMonitor.endpoint }}
      {{- if hasKey . "relabelings" }}
      {{- fail "podMonitor.endpoint.relabelings would replace the chart's own; set podMonitor.relabelings" }}
      {{- end }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      # The series are the node's, and outlive this pod. Their `namespace` and `pod` are those that are counted.
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
        - {action: labeldrop, regex: namespace|pod|container|endpoint}
        {{- range .Values.podMonitor.relabelings }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
