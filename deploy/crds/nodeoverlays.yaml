# Has the same names and fields as Karpenter's NodeOverlay. Leave it out where that is installed.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nodeoverlays.karpenter.sh}
spec:
  group: karpenter.sh
  scope: Cluster
  names:
    kind: NodeOverlay
    listKind: NodeOverlayList
    plural: nodeoverlays
    singular: nodeoverlay
    categories: [karpenter]
    shortNames: [overlays]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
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
      schema:
        openAPIV3Schema:
          type: object
          description: Corrects the price or the capacity of the offerings that it selects.
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              properties:
                requirements:
                  type: array
                  description: The offerings that it applies to.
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
                    required: [key, operator]
                    x-kubernetes-validations:
                      - rule: self.operator != 'In' || (has(self.values) && size(self.values)
                          > 0)
                        message: In needs at least one value
                      - rule: '!(self.operator in [''Gt'', ''Gte'', ''Lt'', ''Lte'']) || (has(self.values)
                          && size(self.values) == 1)'
                        message: a comparison needs exactly one value
                  maxItems: 100
                price:
                  type: string
                  description: Dollars per hour, in place of the list price.
                  pattern: ^[0-9]+(\.[0-9]+)?$
                priceAdjustment:
                  type: string
                  description: A signed amount or percentage.
                  pattern: ^[+-][0-9]*\.?[0-9]+%?$
                capacity:
                  type: object
                  description: Extended resources that such nodes will have.
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                    pattern: ^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                weight:
                  type: integer
                  description: Where overlays disagree, the heaviest counts.
                  minimum: 1
                  maximum: 10000
              required: [requirements]
              x-kubernetes-validations:
                - rule: '!(has(self.price) && has(self.priceAdjustment))'
                  message: give price or priceAdjustment, not both
            status:
              type: object
              properties:
                conditions:
                  type: array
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
