# shellcheck shell=bash
# ready.sh - whether a part is up, for compose/stack and for the containers' health checks.

fetch() { curl -fs --noproxy '*' -m 5 -o /dev/null "$@"; }

fetch_kubernetes() {
    [[ -f $STACK_DIR/kubeconfig ]] && fetch --cacert "$STACK_DIR/tls.crt" \
        --oauth2-bearer "$(cut -d, -f1 "$STACK_DIR/tokens.csv")" "$KUBE_URL$1"
}

# is_ready PART
is_ready() {
    case $1 in
    redis) [[ $(redis-cli -p "$REDIS_PORT" ping 2>/dev/null) =~ PONG|NOAUTH ]] ;;
    moto) fetch "$MOTO_URL/moto-api/data.json" ;;
    etcd) fetch "http://127.0.0.1:$ETCD_PORT/health" ;;
    kube-apiserver) fetch_kubernetes /readyz ;;
    kube-controller-manager) fetch_kubernetes /api/v1/namespaces/default/serviceaccounts/default ;;
    kube-scheduler) ;;
    sandbox) fetch "$SANDBOX_URL/sandbox/account" ;;
    *) fetch "http://127.0.0.1:$STOWAGE_HEALTH_PROBE_PORT/healthz" ;;
    esac
}
