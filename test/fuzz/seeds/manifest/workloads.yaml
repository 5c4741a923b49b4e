apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec:
  replicas: 2
  volumeClaimTemplates:
    - metadata:
        name: data
  template:
    metadata:
      labels:
        app: db
    spec:
      priorityClassName: high
      runtimeClassName: boxed
      containers:
        - name: main
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
spec:
  template:
    spec:
      containers:
        - name: main
          resources:
            limits:
              memory: 64Mi
---
apiVersion: v1
kind: LimitRange
metadata:
  name: defaults
spec:
  limits:
    - type: Container
      defaultRequest:
        cpu: 200m
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: high
value: 1000
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: boxed
overhead:
  podFixed:
    cpu: 250m
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: disk
spec:
  csi:
    driver: ebs.csi.aws.com
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - key: topology.ebs.csi.aws.com/zone
              operator: Exists
