apiVersion: v1
kind: Node
metadata:
  name: n1
  labels:
    karpenter.sh/nodepool: default
    node.kubernetes.io/instance-type: m5.large
spec:
  providerID: aws:///us-east-1a/i-1
  taints:
    - key: gpu
      effect: NoSchedule
status:
  allocatable:
    cpu: 1930m
    memory: 7Gi
    pods: "29"
  conditions:
    - type: Ready
      status: "True"
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  name: c1
  annotations:
    stowage.dev/promised: abc=2,def=1
spec:
  expireAfter: 720h
status:
  providerID: aws:///us-east-1a/i-1
  lastPodEventTime: "2026-03-01T12:00:00Z"
---
apiVersion: v1
kind: Pod
metadata:
  name: bound
  namespace: default
  labels:
    app: db
spec:
  nodeName: n1
  containers:
    - name: main
      resources:
        requests:
          cpu: "1"
status:
  phase: Running
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: db
  namespace: default
spec:
  minAvailable: 50%
  selector:
    matchLabels:
      app: db
status:
  disruptionsAllowed: 1
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata:
  name: n1
spec:
  drivers:
    - name: ebs.csi.aws.com
      allocatable:
        count: 25
