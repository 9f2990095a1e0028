{{- if hasKey (.Values.config | default dict) "listen" }}
{{- fail "config.listen would have no effect; set port" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
{{ include "pmustatd.metadata" . }}
data:
  pmustatd.yaml: |
    {{- .Values.config | default dict | toYaml | nindent 4 }}
