{{/* Postgres as a role, without the password. Takes (list $ ROLE). */}}
{{- define "bunseki.databaseUrl" -}}
{{- $postgres := (first .).Values.postgres }}
{{- if $postgres.url }}
{{- /* In the URL, since variables would also apply to the SQL tools' connections. */}}
{{- $postgres.url }}{{ ternary "&" "?" (contains "?" $postgres.url) }}user={{ urlquery (last .) }}&sslmode={{ $postgres.sslMode }}
{{- if or $postgres.ca.configMap $postgres.ca.secret }}&sslrootcert=/etc/bunseki/postgres-ca/ca.crt{{ end }}
{{- else -}}
postgres://bunseki-postgres.{{ (first .).Release.Namespace }}.svc/bunseki?user={{ urlquery (last .) }}
{{- end }}
{{- end }}

{{/* The environment that operator and gateway share. */}}
{{- define "bunseki.env" -}}
{{- $secrets := include "bunseki.secrets" . | fromYaml -}}
- {name: RUST_LOG, value: {{ .Values.logLevel | quote }}}
{{- /* Otherwise glibc gives each thread an arena, and keeps megabytes of free memory at the top of each. */}}
- {name: MALLOC_ARENA_MAX, value: "2"}
- {name: BUNSEKI_NAMESPACE, value: {{ .Release.Namespace | quote }}}
- {name: BUNSEKI_DATABASE_URL, value: {{ include "bunseki.databaseUrl" (list . .Values.postgres.service.role) | quote }}}
- name: PGPASSWORD
  valueFrom:
    secretKeyRef: {name: {{ $secrets.service | quote }}, key: password}
- name: BUNSEKI_SIGNING_KEY
  valueFrom:
    secretKeyRef: {name: {{ $secrets.signing | quote }}, key: key}
{{- with .Values.tracing.endpoint }}
- {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote . }}}
{{- end }}
{{- with .Values.tracing.headersSecret }}
- name: OTEL_EXPORTER_OTLP_HEADERS
  valueFrom:
    secretKeyRef: {name: {{ quote . }}, key: headers}
{{- end }}
{{- include "bunseki.authorityEnv" . }}
{{- end }}

{{/* The cluster's Services bypass the proxy, and so do the clouds' sources of workload identity. */}}
{{- define "bunseki.proxyEnv" -}}
{{- $proxy := .Values.proxy }}
{{- if or $proxy.url $proxy.urlSecret }}
{{- range list "HTTP_PROXY" "HTTPS_PROXY" }}
- name: {{ . }}
  {{- if $proxy.urlSecret }}
  valueFrom:
    secretKeyRef: {name: {{ $proxy.urlSecret | quote }}, key: url}
  {{- else }}
  value: {{ $proxy.url | quote }}
  {{- end }}
{{- end }}
{{- $direct := list "localhost" "127.0.0.0/8" "::1" ".svc" ".cluster.local" "169.254.0.0/16" "fd00:ec2::/32" "metadata.google.internal" }}
- {name: NO_PROXY, value: {{ concat $direct $proxy.noProxy | join "," | quote }}}
{{- end }}
{{- end }}

{{/* The company's authorities are trusted beside the public ones. */}}
{{- define "bunseki.authorityEnv" -}}
{{- if or .Values.companyCa.configMap .Values.companyCa.secret }}
- {name: SSL_CERT_FILE, value: /etc/ssl/certs/ca-certificates.crt}
- {name: SSL_CERT_DIR, value: /etc/bunseki/company-ca}
{{- end }}
{{- end }}

{{- define "bunseki.authorityMounts" -}}
{{- range $name, $source := dict "company-ca" .Values.companyCa "postgres-ca" .Values.postgres.ca }}
{{- if or $source.configMap $source.secret }}
- {name: {{ $name }}, mountPath: /etc/bunseki/{{ $name }}, readOnly: true}
{{- end }}
{{- end }}
{{- end }}

{{- define "bunseki.authorityVolumes" -}}
{{- range $name, $source := dict "company-ca" .Values.companyCa "postgres-ca" .Values.postgres.ca }}
{{- $items := list (dict "key" $source.key "path" "ca.crt") | toJson }}
{{- if $source.configMap }}
- {name: {{ $name }}, configMap: {name: {{ $source.configMap | quote }}, items: {{ $items }}}}
{{- else if $source.secret }}
- {name: {{ $name }}, secret: {secretName: {{ $source.secret | quote }}, items: {{ $items }}}}
{{- end }}
{{- end }}
{{- end }}
