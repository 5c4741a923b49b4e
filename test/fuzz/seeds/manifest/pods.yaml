apiVersion: v1
kind: Pod
metadata:
  name: web-0
  namespace: shop
  uid: u1
  creationTimestamp: "2026-03-01T12:00:00Z"
  labels:
    app: web
  annotations:
    karpenter.sh/do-not-disrupt: 30m
    controller.kubernetes.io/pod-deletion-cost: "5"
  ownerReferences:
    - kind: ReplicaSet
      name: web
      controller: true
spec:
  priority: 10
  nodeSelector:
    kubernetes.io/arch: amd64
  overhead:
    cpu: 10m
  initContainers:
    - name: proxy
      restartPolicy: Always
      resources:
        requests:
          cpu: 100m
  containers:
    - name: main
      ports:
        - hostPort: 80
          protocol: TCP
      resources:
        requests:
          cpu: "1.5"
          memory: 1Gi
        limits:
          nvidia.com/gpu: 1
  tolerations:
    - key: gpu
      operator: Exists
      effect: NoSchedule
  volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - key: karpenter.k8s.aws/instance-cpu
                operator: Gt
                values:
                  - "3"
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 50
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            namespaceSelector:
              matchLabels:
                team: a
            labelSelector:
              matchExpressions:
                - key: app
                  operator: In
                  values:
                    - web
  topologySpreadConstraints:
    - maxSkew: 1
      minDomains: 3
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: DoNotSchedule
      matchLabelKeys:
        - app
      labelSelector:
        matchLabels:
          app: web
status:
  phase: Pending
  conditions:
    - type: PodScheduled
      status: "False"
      reason: Unschedulable
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
  namespace: shop
spec:
  storageClassName: ebs
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: ebs
provisioner: ebs.csi.aws.com
volumeBindingMode: WaitForFirstConsumer
allowedTopologies:
  - matchLabelExpressions:
      - key: topology.kubernetes.io/zone
        values:
          - us-east-1a
