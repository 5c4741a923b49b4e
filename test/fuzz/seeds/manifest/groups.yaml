AutoScalingGroups:
  - AutoScalingGroupName: workers-1
    MinSize: 1
    MaxSize: 9
    DesiredCapacity: 2
    AvailabilityZones: [us-east-1a, us-east-1b]
    MixedInstancesPolicy:
      InstancesDistribution: {OnDemandBaseCapacity: 1, OnDemandPercentageAboveBaseCapacity: 0}
      LaunchTemplate:
        Overrides:
          - {InstanceType: c5.large, WeightedCapacity: "2"}
          - InstanceRequirements: {VCpuCount: {Min: 2, Max: 4}, ExcludedInstanceTypes: ["t*"]}
    Instances:
      - {InstanceId: i-1, InstanceType: c5.large, LifecycleState: InService}
    Tags:
      - {Key: k8s.io/cluster-autoscaler/node-template/taint/own, Value: "yes:NoSchedule"}
      - {Key: k8s.io/cluster-autoscaler/node-template/resources/memory, Value: 4Gi}
      - {Key: stowage.dev/asg-estimate, Value: median}
---
apiVersion: v1
kind: Node
metadata: {name: a}
spec: {providerID: "aws:///us-east-1a/i-1"}
status: {allocatable: {cpu: 2}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-autoscaler-priority-expander}
data:
  priorities: |
    10: [".*"]
    50: ['^workers-\d+$']
---
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata: {name: discount}
spec:
  weight: 5
  requirements: [{key: kubernetes.io/arch, operator: In, values: [arm64]}]
  priceAdjustment: -10%
  capacity: {hugepages-2Mi: 1Gi}
