# Has the same names and fields as Karpenter's NodeClaim. Leave it out where that is installed.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nodeclaims.karpenter.sh}
spec:
  group: karpenter.sh
  scope: Cluster
  names:
    kind: NodeClaim
    listKind: NodeClaimList
    plural: nodeclaims
    singular: nodeclaim
    categories: [karpenter]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Type
          type: string
          jsonPath: .metadata.labels.node\.kubernetes\.io/instance-type
        - name: Capacity
          type: string
          jsonPath: .metadata.labels.karpenter\.sh/capacity-type
        - name: Zone
          type: string
          jsonPath: .metadata.labels.topology\.kubernetes\.io/zone
        - name: Node
          type: string
          jsonPath: .status.nodeName
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Pool
          type: string
          jsonPath: .metadata.labels.karpenter\.sh/nodepool
          priority: 1
        - name: Provider
          type: string
          jsonPath: .status.providerID
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: One instance, from the decision to buy it until it is terminated.
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              properties:
                nodeClassRef:
                  type: object
                  description: The EC2NodeClass that says how to launch.
                  properties:
                    group: {type: string, minLength: 1}
                    kind: {type: string, minLength: 1}
                    name: {type: string, minLength: 1}
                  required: [group, kind, name]
                requirements:
                  type: array
                  description: Conditions on labels that the node must meet, all at once.
                  items:
                    type: object
                    properties:
                      key: {type: string, minLength: 1, maxLength: 316}
                      operator:
                        type: string
                        enum: [In, NotIn, Exists, DoesNotExist, Gt, Gte, Lt, Lte]
                      values:
                        type: array
                        items: {type: string}
                      minValues:
                        type: integer
                        description: How many different values of the key a launch must leave
                          EC2 to choose from.
                        minimum: 1
                        maximum: 50
                    required: [key, operator]
                    x-kubernetes-validations:
                      - rule: self.operator != 'In' || (has(self.values) && size(self.values)
                          > 0)
                        message: In needs at least one value
                      - rule: '!(self.operator in [''Gt'', ''Gte'', ''Lt'', ''Lte'']) || (has(self.values)
                          && size(self.values) == 1)'
                        message: a comparison needs exactly one value
                  maxItems: 100
                taints:
                  type: array
                  description: Taints that pods must tolerate.
                  items:
                    type: object
                    properties:
                      key: {type: string, minLength: 1}
                      value: {type: string}
                      effect:
                        type: string
                        enum: [NoSchedule, PreferNoSchedule, NoExecute]
                      timeAdded: {type: string, format: date-time}
                    required: [key, effect]
                startupTaints:
                  type: array
                  description: Taints that an agent on the node removes. Plans ignore them.
                  items:
                    type: object
                    properties:
                      key: {type: string, minLength: 1}
                      value: {type: string}
                      effect:
                        type: string
                        enum: [NoSchedule, PreferNoSchedule, NoExecute]
                      timeAdded: {type: string, format: date-time}
                    required: [key, effect]
                expireAfter:
                  type: string
                  description: The age at which the node is replaced.
                  default: 720h
                  pattern: ^(([0-9]+[smh])+|Never)$
                terminationGracePeriod:
                  type: string
                  description: The longest that a drain may take. Pods still there are then deleted,
                    whatever protects them.
                  pattern: ^([0-9]+[smh])+$
                resources:
                  type: object
                  properties:
                    requests:
                      type: object
                      description: What the pods it was bought for ask, with DaemonSets.
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                        pattern: ^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
              required: [nodeClassRef, requirements]
              x-kubernetes-validations:
                - rule: self == oldSelf
                  message: a claim's spec cannot be changed
            status:
              type: object
              properties:
                providerID:
                  type: string
                  description: aws:///ZONE/INSTANCE-ID, which the Node has too.
                nodeName: {type: string}
                imageID: {type: string}
                capacity:
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                    pattern: ^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                allocatable:
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                    pattern: ^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                lastPodEventTime:
                  type: string
                  description: When a pod last came or went. consolidateAfter counts from here.
                  format: date-time
                conditions:
                  type: array
                  description: Launched, Registered, Initialized and Ready; later Drifted, Drained
                    and others.
                  items:
                    type: object
                    properties:
                      type: {type: string}
                      status:
                        type: string
                        enum: ['True', 'False', Unknown]
                      reason: {type: string}
                      message: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
                      observedGeneration: {type: integer}
                    required: [type, status, lastTransitionTime]
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
          required: [spec]
