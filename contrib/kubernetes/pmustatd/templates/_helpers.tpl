{{- define "pmustatd.name" -}}
{{ contains "pmustatd" .Release.Name | ternary .Release.Name (print .Release.Name "-pmustatd") }}
{{- end }}

{{- define "pmustatd.selector" -}}
app.kubernetes.io/name: pmustatd
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- /* It ends within `labels`, so that more can follow. */}}
{{- define "pmustatd.metadata" -}}
metadata:
  name: {{ include "pmustatd.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "pmustatd.selector" . | nindent 4 }}
    app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- /* The kubelet has no password and no certificate, so behind a web config it can only connect. */}}
{{- define "pmustatd.probe" -}}
{{- if .values.webConfigSecret -}}
tcpSocket: {port: metrics}
{{- else -}}
httpGet: {port: metrics, path: {{ .path }}}
{{- end }}
timeoutSeconds: 5
{{- end }}
