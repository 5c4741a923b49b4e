apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: default
  annotations:
    stowage.dev/policy: cheapest
spec:
  weight: 10
  limits:
    cpu: "1000"
    nodes: 20
  disruption:
    consolidationPolicy: WhenEmpty
    consolidateAfter: 30s
    budgets:
      - nodes: 10%
        schedule: 0 9 * * mon-fri
        duration: 8h
        reasons:
          - Drifted
  template:
    metadata:
      labels:
        team: a
    spec:
      expireAfter: 720h
      terminationGracePeriod: 1h
      nodeClassRef:
        group: karpenter.k8s.aws
        kind: EC2NodeClass
        name: default
      startupTaints:
        - key: booting
          effect: NoExecute
      requirements:
        - key: karpenter.k8s.aws/instance-family
          operator: In
          minValues: 2
          values:
            - m5
            - c5
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: default
spec:
  role: node
  instanceStorePolicy: RAID0
  amiSelectorTerms:
    - alias: al2023@latest
  subnetSelectorTerms:
    - tags:
        discovery: test
  blockDeviceMappings:
    - deviceName: /dev/xvda
      ebs:
        volumeSize: 100Gi
        iops: 3000
  kubelet:
    maxPods: 110
    podsPerCore: 10
    kubeReserved:
      memory: 1Gi
    evictionHard:
      memory.available: 5%
status:
  subnets:
    - id: subnet-1
      zone: us-east-1a
---
apiVersion: karpenter.sh/v1alpha5
kind: Provisioner
metadata:
  name: old
spec:
  ttlSecondsAfterEmpty: 30
  ttlSecondsUntilExpired: 86400
  limits:
    resources:
      cpu: 100
---
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata:
  name: discount
spec:
  weight: 5
  priceAdjustment: -10%
  capacity:
    example.com/fuse: 1
  requirements:
    - key: kubernetes.io/arch
      operator: Exists
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-autoscaler-priority-expander
  namespace: kube-system
data:
  priorities: |
    10:
      - .*spot.*
