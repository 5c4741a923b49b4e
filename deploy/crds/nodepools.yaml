# Has the same names and fields as Karpenter's NodePool. Leave it out where that is installed.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nodepools.karpenter.sh}
spec:
  group: karpenter.sh
  scope: Cluster
  names:
    kind: NodePool
    listKind: NodePoolList
    plural: nodepools
    singular: nodepool
    categories: [karpenter]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.nodes
      additionalPrinterColumns:
        - name: NodeClass
          type: string
          jsonPath: .spec.template.spec.nodeClassRef.name
        - name: Nodes
          type: integer
          jsonPath: .status.nodes
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Weight
          type: integer
          jsonPath: .spec.weight
          priority: 1
        - name: CPU
          type: string
          jsonPath: .status.resources.cpu
          priority: 1
        - name: Memory
          type: string
          jsonPath: .status.resources.memory
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: Which nodes may be bought, and when they may be replaced.
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              properties:
                template:
                  type: object
                  properties:
                    metadata:
                      type: object
                      description: Copied to each claim and node.
                      properties:
                        labels:
                          type: object
                          additionalProperties: {type: string}
                          maxProperties: 100
                        annotations:
                          type: object
                          additionalProperties: {type: string}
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
                                description: How many different values of the key a launch must
                                  leave EC2 to choose from.
                                minimum: 1
                                maximum: 50
                            required: [key, operator]
                            x-kubernetes-validations:
                              - rule: self.operator != 'In' || (has(self.values) && size(self.values)
                                  > 0)
                                message: In needs at least one value
                              - rule: '!(self.operator in [''Gt'', ''Gte'', ''Lt'', ''Lte''])
                                  || (has(self.values) && size(self.values) == 1)'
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
                          description: Taints that an agent on the node removes. Plans ignore
                            them.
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
                          description: The longest that a drain may take. Pods still there are
                            then deleted, whatever protects them.
                          pattern: ^([0-9]+[smh])+$
                      required: [nodeClassRef, requirements]
                  required: [spec]
                disruption:
                  type: object
                  properties:
                    consolidationPolicy:
                      type: string
                      default: WhenEmptyOrUnderutilized
                      enum: [WhenEmpty, WhenEmptyOrUnderutilized, Balanced]
                    consolidateAfter:
                      type: string
                      description: How long no pod must have come or gone before a node is removed
                        to save money.
                      default: 0s
                      pattern: ^(([0-9]+[smh])+|Never)$
                    budgets:
                      type: array
                      description: How many nodes may be going at once. The strictest that applies
                        counts.
                      items:
                        type: object
                        properties:
                          nodes:
                            type: string
                            description: A number, or a percentage of the initialised nodes, rounded
                              up.
                            default: 10%
                            pattern: ^([0-9]+|(100|[0-9]{1,2})%)$
                          reasons:
                            type: array
                            description: What it limits. Absent means everything.
                            items:
                              type: string
                              enum: [Empty, Underutilized, Drifted]
                          schedule:
                            type: string
                            description: A cron line that says when the budget starts to apply.
                          duration:
                            type: string
                            description: How long it applies from each start.
                            pattern: ^([0-9]+h|[0-9]+m|[0-9]+h[0-9]+m)(0s)?$
                        required: [nodes]
                        x-kubernetes-validations:
                          - rule: has(self.schedule) == has(self.duration)
                            message: schedule and duration go together
                      default:
                        - {nodes: 10%}
                      maxItems: 50
                  default: {consolidateAfter: 0s}
                limits:
                  type: object
                  description: The most capacity, or the most nodes, that the pool may have in
                    all.
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                    pattern: ^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                weight:
                  type: integer
                  description: Heavier pools are preferred.
                  minimum: 1
                  maximum: 100
                replicas:
                  type: integer
                  description: Makes the pool one of a fixed size.
                  minimum: 0
              required: [template]
              x-kubernetes-validations:
                - rule: has(self.replicas) == has(oldSelf.replicas)
                  message: replicas cannot be added or removed later
                - rule: '!has(self.replicas) || !has(self.weight)'
                  message: a pool with replicas has no weight
            status:
              type: object
              properties:
                nodes: {type: integer, default: 0}
                resources:
                  type: object
                  description: The summed capacity of the pool's nodes.
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                    pattern: ^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                nodeClassObservedGeneration: {type: integer}
                conditions:
                  type: array
                  description: Ready is ValidationSucceeded and NodeClassReady. A pool that is
                    not Ready launches nothing.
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
