{{- if .Values.prometheusRule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "pmustatd.metadata" . }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    {{- range list "rules/pmustatd.rules.yml" "rules/pmustatd.alerts.yml" }}
    {{- ($.Files.Get . | fromYaml).groups | required (print . " is a link into contrib/prometheus, which is missing") | toYaml | nindent 4 }}
    {{- end }}
{{- end }}
