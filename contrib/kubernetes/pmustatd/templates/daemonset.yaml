{{- $cgroups := hasKey (.Values.config | default dict) "cgroups" -}}
apiVersion: apps/v1
kind: DaemonSet
{{ include "pmustatd.metadata" . }}
spec:
  selector:
    matchLabels:
      {{- include "pmustatd.selector" . | nindent 6 }}
  # Never two on a node, since they would share its counters.
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 0, maxUnavailable: 10%}
  template:
    metadata:
      labels:
        {{- include "pmustatd.selector" . | fromYaml | mergeOverwrite (deepCopy (.Values.podLabels | default dict)) | toYaml | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      hostNetwork: {{ toJson .Values.hostNetwork }}
      hostPID: {{ toJson .Values.hostPID }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      priorityClassName: {{ toJson .Values.priorityClassName }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      affinity: {{ toJson .Values.affinity }}
      tolerations: {{ toJson .Values.tolerations }}
      containers:
        - name: pmustatd
          image: {{ required "set image to the name that contrib/kubernetes/build-image printed" .Values.image | quote }}
          imagePullPolicy: {{ .Values.imagePullPolicy }}
          args:
            - --config.watch
            - --web.listen-address=:{{ .Values.port }}
            {{- if .Values.webConfigSecret }}
            - --web.config.file=/etc/pmustatd-web/web.yaml
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: {{ .Values.port }}}
          securityContext:
            # Kubernetes gives capabilities to root alone. With SETUID and SETGID the HTTP process leaves root.
            runAsUser: 0
            runAsGroup: 0
            capabilities:
              drop: [ALL]
              add:
                - PERFMON
                - SETUID
                - SETGID
                {{- if or $cgroups .Values.hostPID }}
                - BPF
                {{- end }}
                {{- if .Values.sysAdmin }}
                - SYS_ADMIN
                {{- end }}
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
          startupProbe:
            {{- include "pmustatd.probe" (dict "values" .Values "path" "/-/healthy") | nindent 12 }}
            periodSeconds: 2
            failureThreshold: 90
          readinessProbe:
            {{- include "pmustatd.probe" (dict "values" .Values "path" "/-/ready") | nindent 12 }}
          livenessProbe:
            {{- include "pmustatd.probe" (dict "values" .Values "path" "/-/healthy") | nindent 12 }}
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/pmustatd, readOnly: true}
            - {name: control, mountPath: /run/pmustatd}
            # The container's own view has only its own cgroup, and not which CPUs are isolated.
            - {name: cgroups, mountPath: /sys/fs/cgroup, readOnly: true}
            {{- if $cgroups }}
            # Links whose targets name the pods. The logs themselves stay out of reach.
            - {name: pod-names, mountPath: /var/log/containers, readOnly: true}
            {{- end }}
            {{- if .Values.webConfigSecret }}
            - {name: web-config, mountPath: /etc/pmustatd-web, readOnly: true}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "pmustatd.name" . }}}
        - name: control
          {{- with .Values.controlSocketHostPath }}
          hostPath: {path: {{ quote . }}, type: DirectoryOrCreate}
          {{- else }}
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
          {{- end }}
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        {{- if $cgroups }}
        - name: pod-names
          hostPath: {path: /var/log/containers, type: Directory}
        {{- end }}
        {{- with .Values.webConfigSecret }}
        - name: web-config
          secret: {secretName: {{ quote . }}, defaultMode: 0400}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
