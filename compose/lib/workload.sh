# shellcheck shell=bash
# workload.sh - puts manifests into the sandbox's cluster, with whatever they lack, and follows their
# pods. The caller sets KUBECONFIG, and STACK_DIR for scratch files.

kube() { kubectl --cache-dir "$STACK_DIR/cache" "$@"; }

# each_object TEMPLATE KUBECTL-ARGUMENT...: a line of Go template for every object, blanks dropped.
each_object() {
    local template=$1
    shift
    kube "$@" -o "go-template={{define \"one\"}}$template{{\"\\n\"}}{{end}}
        {{- if .items}}{{range .items}}{{template \"one\" .}}{{end}}
        {{- else if .metadata.name}}{{template \"one\" .}}{{end}}" | grep -v -e '^$' -e '^<no value>' || true
}

supply_namespaces() {
    local name
    for name in $(each_object '{{.metadata.namespace}}' create --dry-run=client --validate=false \
        -R "$@" 2>/dev/null | sort -u); do
        kube get namespace "$name" &>/dev/null || kube create namespace "$name" >/dev/null
    done
}

supply_service_accounts() {
    local namespace name
    while read -r name namespace; do
        kube create serviceaccount -n "$namespace" "$name" &>/dev/null || true
    done < <(each_object '{{.spec.template.spec.serviceAccountName}} {{.metadata.namespace}}' \
        get -A deployments,statefulsets,daemonsets,jobs | sort -u)
}

supply_pool_and_classes() {
    local name
    if [[ -z $(kube get nodepools -o name) ]]; then
        say "Adding the default NodePool"
        kube create -f "$ROOT/compose/examples/pool.yaml" >/dev/null
    fi
    for name in $(each_object '{{.spec.template.spec.nodeClassRef.name}}' get nodepools | sort -u); do
        kube get ec2nodeclass "$name" &>/dev/null && continue
        say "Adding the EC2NodeClass $name"
        sed "s/^  name: default/  name: \"$name\"/" "$ROOT/compose/examples/node-class.yaml" |
            kube create -f - >/dev/null
    done
}

# create_workload FILE...: an object that Kubernetes refuses is reported, and stops nothing else.
create_workload() {
    local file copy files=()
    for file; do
        if [[ ! -d $file ]]; then
            copy=$STACK_DIR/input-${#files[@]}-$(basename "$file" .gz)
            gzip -cdf -- "$file" >"$copy"
            file=$copy
        fi
        files+=(-f "$file")
    done
    supply_namespaces "${files[@]}"
    kube create --validate=false -R "${files[@]}" 2>&1 >/dev/null |
        grep -v 'namespaces .* already exists' | cut -c1-300 >&2 || true
    supply_service_accounts
    supply_pool_and_classes
}

# Prints four counts: pods that run, pods that are wanted, pods that their controllers could create
# now but have not, and DaemonSet pods that do not run. The first three leave DaemonSets out.
count_pods() {
    each_object '{{.kind}} {{if eq .kind "Pod"}}{{.status.phase}}
        {{- range .metadata.ownerReferences}} {{.kind}}{{end}}
        {{- else if eq .kind "Job"}}{{if or .spec.suspend .status.startTime}}0{{else}}1{{end}} 0
        {{- else}}{{.spec.replicas}} {{or .status.replicas 0}}{{end}}' \
        get -A pods,deployments,statefulsets,jobs | awk '
        $1 == "Pod" { runs = $2 == "Running" || $2 == "Succeeded" }
        $1 == "Pod" && $3 == "DaemonSet" { daemons += !runs; next }
        $1 == "Pod" { running += runs; wanted++; next }
        # A StatefulSet may wait for one pod to run before it creates the next.
        $2 > $3 { wanted += $2 - $3; if ($1 != "StatefulSet" || $3 == 0) uncreated += $2 - $3 }
        END { print running + 0, wanted + 0, uncreated + 0, daemons + 0 }'
}

explain_missing_pods() {
    say "These pods do not run:"
    kube get pods -A --field-selector status.phase=Pending 2>&1 | head -n 20 >&2 || true
    kube get events -A --field-selector type=Warning --sort-by .metadata.creationTimestamp \
        -o custom-columns=OBJECT:.involvedObject.name,REASON:.reason,MESSAGE:.message |
        tail -n 20 >&2
}
