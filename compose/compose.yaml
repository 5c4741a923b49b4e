# The system that compose/demo runs, with a container for each part:
#
#     docker compose -f compose/compose.yaml up --build --scale solver=2
#     docker compose -f compose/compose.yaml exec kube-apiserver \
#         /opt/stowage/compose/stack kubectl /stack get nodes
#
# Every container runs compose/start, which holds all settings but the addresses below. No port is
# published: the cluster and the simulated AWS can be reached only from these containers.
name: stowage

x-start: &start /opt/stowage/compose/start
x-check: &check {interval: 2s, retries: 90}
x-up: &up {condition: service_healthy}
x-done: &done {condition: service_completed_successfully}

x-part: &part
  build: {context: .., dockerfile: deploy/Dockerfile, target: sandbox}
  init: true
  restart: unless-stopped
  volumes: [stack:/stack]
  environment:
    STACK_DIR: /stack
    LISTEN_HOST: 0.0.0.0
    REDIS_PORT: 6379
    REDIS_URL: redis://redis:6379
    ETCD_HOST: etcd
    ETCD_PORT: 2379
    ETCD_PEER_PORT: 2380
    KUBE_PORT: 6443
    KUBE_URL: https://kube-apiserver:6443
    SANDBOX_PORT: 4566
    SANDBOX_URL: http://sandbox:4566
    STOWAGE_METRICS_PORT: 8080
    STOWAGE_HEALTH_PROBE_PORT: 8081

volumes:
  stack:

services:
  redis:
    <<: *part
    command: [redis]
    healthcheck: {<<: *check, test: [CMD, *start, --check, redis]}
  etcd:
    <<: *part
    command: [etcd]
    healthcheck: {<<: *check, test: [CMD, *start, --check, etcd]}
  kube-apiserver:
    <<: *part
    command: [kube-apiserver]
    healthcheck: {<<: *check, test: [CMD, *start, --check, kube-apiserver]}
    depends_on: {etcd: *up}
  kube-scheduler:
    <<: *part
    command: [kube-scheduler]
    healthcheck: {<<: *check, test: [CMD, *start, --check, kube-scheduler]}
    depends_on: {kube-apiserver: *up}
  kube-controller-manager:
    <<: *part
    command: [kube-controller-manager]
    healthcheck: {<<: *check, test: [CMD, *start, --check, kube-controller-manager]}
    depends_on: {kube-apiserver: *up}
  cluster-setup:
    <<: *part
    command: [cluster-setup]
    restart: "no"
    depends_on: {kube-controller-manager: *up}
  keys:
    <<: *part
    command: [keys]
    restart: "no"
  workload:
    <<: *part
    command: [workload]
    restart: "no"
    depends_on: {cluster-setup: *done}

  sandbox:
    <<: *part
    command: [sandbox, --any-selector]
    healthcheck: {<<: *check, test: [CMD, *start, --check, sandbox]}
  sandbox-kubelet:
    <<: *part
    command: [sandbox-kubelet]
    healthcheck: {<<: *check, test: [CMD, *start, --check, sandbox-kubelet]}
    depends_on: {sandbox: *up, kube-apiserver: *up}

  watcher:
    <<: *part
    command: [watcher]
    healthcheck: {<<: *check, test: [CMD, *start, --check, watcher]}
    depends_on: {keys: *done, redis: *up, cluster-setup: *done}
  catalog:
    <<: *part
    command: [catalog]
    healthcheck: {<<: *check, test: [CMD, *start, --check, catalog]}
    depends_on: {keys: *done, redis: *up, sandbox: *up}
  solver:
    <<: *part
    command: [solver]
    healthcheck: {<<: *check, test: [CMD, *start, --check, solver]}
    depends_on: {keys: *done, redis: *up, workload: *done}
  launcher:
    <<: *part
    command: [launcher]
    healthcheck: {<<: *check, test: [CMD, *start, --check, launcher]}
    depends_on: {keys: *done, redis: *up, sandbox: *up, cluster-setup: *done}
  interruption:
    <<: *part
    command: [interruption]
    healthcheck: {<<: *check, test: [CMD, *start, --check, interruption]}
    depends_on: {keys: *done, redis: *up, sandbox: *up, cluster-setup: *done}
