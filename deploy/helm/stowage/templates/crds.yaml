{{- /* Not in the folder crds/, which Helm 4 applies over whatever is there. A definition that someone
       else installed is left alone, and ours outlive the release: deleting one deletes its nodes. */}}
{{- if and .Values.installCRDs (eq .Values.mode "active") }}
{{- range $path, $bytes := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := toString $bytes | fromYaml }}
{{- $present := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- if or (not $present) (dig "metadata" "labels" "app.kubernetes.io/name" "" $present | eq "stowage") }}
---
{{ dict "metadata" (dict "labels" (dict "app.kubernetes.io/name" "stowage") "annotations" (dict "helm.sh/resource-policy" "keep")) | merge $crd | toYaml }}
{{- end }}
{{- end }}
{{- end }}
