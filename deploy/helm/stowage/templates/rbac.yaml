{{- /* The roles that the tests run under, moved to the release's namespace. In shadow mode they keep
       only the verbs that read. */}}
{{- range $text := .Files.Get "files/rbac.yaml" | splitList "\n---\n" }}
{{- $object := replace "namespace: kube-system" (printf "namespace: %q" $.Release.Namespace) $text | fromYaml }}
{{- if and $object.rules (eq $.Values.mode "shadow") }}
{{- $rules := list }}
{{- range $rule := $object.rules }}
{{- with without $rule.verbs "create" "update" "patch" "delete" }}
{{- $rules = append $rules (set $rule "verbs" .) }}
{{- end }}
{{- end }}
{{- $object = set $object "rules" $rules }}
{{- end }}
{{- if ne $object.kind "ServiceAccount" }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
