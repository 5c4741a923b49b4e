# Has the same names and fields as Karpenter's EC2NodeClass. Leave it out where that is installed.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ec2nodeclasses.karpenter.k8s.aws}
spec:
  group: karpenter.k8s.aws
  scope: Cluster
  names:
    kind: EC2NodeClass
    listKind: EC2NodeClassList
    plural: ec2nodeclasses
    singular: ec2nodeclass
    categories: [karpenter]
    shortNames: [ec2nc, ec2ncs]
  versions:
    - name: v1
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
        - name: Role
          type: string
          jsonPath: .spec.role
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: How to launch a node on EC2. In each list of terms one term must match,
            in all its fields.
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              properties:
                subnetSelectorTerms:
                  type: array
                  description: Their zones are the zones on offer.
                  items:
                    type: object
                    properties:
                      id: {type: string}
                      tags:
                        type: object
                        additionalProperties: {type: string}
                        maxProperties: 20
                  maxItems: 30
                  minItems: 1
                securityGroupSelectorTerms:
                  type: array
                  description: Every match is attached.
                  items:
                    type: object
                    properties:
                      id: {type: string}
                      tags:
                        type: object
                        additionalProperties: {type: string}
                        maxProperties: 20
                      name: {type: string}
                  maxItems: 30
                  minItems: 1
                amiSelectorTerms:
                  type: array
                  description: The newest match for each architecture is used.
                  items:
                    type: object
                    properties:
                      id: {type: string}
                      tags:
                        type: object
                        additionalProperties: {type: string}
                        maxProperties: 20
                      alias:
                        type: string
                        description: FAMILY@VERSION, such as al2023@latest.
                        pattern: ^(al2|al2023|bottlerocket|windows20(19|22|25))@.+$
                      name: {type: string}
                      owner: {type: string}
                      ssmParameter: {type: string}
                  maxItems: 30
                  minItems: 1
                  x-kubernetes-validations:
                    - rule: size(self) == 1 || !self.exists(term, has(term.alias))
                      message: an alias must be the only term
                amiFamily:
                  type: string
                  description: Decides the form of the user data. An alias implies it.
                  enum: [AL2, AL2023, Bottlerocket, Custom, Windows2019, Windows2022, Windows2025]
                role:
                  type: string
                  description: The IAM role of the nodes. An instance profile is made for it.
                  minLength: 1
                instanceProfile:
                  type: string
                  description: An instance profile that exists already.
                  minLength: 1
                userData:
                  type: string
                  description: Merged with what joins the node to the cluster.
                tags:
                  type: object
                  description: For instances, volumes and launch templates.
                  additionalProperties: {type: string}
                kubelet:
                  type: object
                  description: Kubelet settings, such as maxPods and kubeReserved.
                  x-kubernetes-preserve-unknown-fields: true
                blockDeviceMappings:
                  type: array
                  description: Replaces the family's default disks.
                  items:
                    type: object
                    properties:
                      deviceName: {type: string}
                      rootVolume:
                        type: boolean
                        description: Whether it holds the kubelet's ephemeral storage.
                      ebs:
                        type: object
                        properties:
                          volumeSize: {type: string, pattern: '^[1-9][0-9]*[GT]i?$'}
                          volumeType:
                            type: string
                            enum: [gp2, gp3, io1, io2, sc1, st1, standard]
                          iops: {type: integer}
                          throughput: {type: integer}
                          encrypted: {type: boolean}
                          kmsKeyID: {type: string}
                          deleteOnTermination: {type: boolean}
                          snapshotID: {type: string}
                          volumeInitializationRate: {type: integer, minimum: 100, maximum: 300}
                        x-kubernetes-validations:
                          - rule: has(self.volumeSize) || has(self.snapshotID)
                            message: a volume needs a size or a snapshot
                  maxItems: 50
                instanceStorePolicy:
                  type: string
                  description: Makes the local disks the ephemeral storage.
                  enum: [RAID0]
                metadataOptions:
                  type: object
                  properties:
                    httpEndpoint:
                      type: string
                      default: enabled
                      enum: [enabled, disabled]
                    httpProtocolIPv6:
                      type: string
                      default: disabled
                      enum: [enabled, disabled]
                    httpPutResponseHopLimit:
                      type: integer
                      default: 1
                      minimum: 1
                      maximum: 64
                    httpTokens:
                      type: string
                      default: required
                      enum: [required, optional]
                  default: {}
                capacityReservationSelectorTerms:
                  type: array
                  description: Reservations that nodes may be launched into.
                  items:
                    type: object
                    properties:
                      id: {type: string}
                      tags:
                        type: object
                        additionalProperties: {type: string}
                        maxProperties: 20
                      ownerID: {type: string, pattern: '^[0-9]{12}$'}
                      instanceMatchCriteria:
                        type: string
                        enum: [open, targeted]
                  maxItems: 30
                placementGroupSelector:
                  type: object
                  properties:
                    id: {type: string}
                    name: {type: string}
                  x-kubernetes-validations:
                    - rule: has(self.id) != has(self.name)
                      message: give either id or name
                networkInterfaces:
                  type: array
                  items:
                    type: object
                    properties:
                      networkCardIndex: {type: integer, minimum: 0}
                      deviceIndex: {type: integer, minimum: 0}
                      interfaceType:
                        type: string
                        enum: [interface, efa-only]
                    required: [networkCardIndex, deviceIndex, interfaceType]
                  maxItems: 150
                associatePublicIPAddress: {type: boolean}
                ipPrefixCount: {type: integer, minimum: 0}
                detailedMonitoring: {type: boolean}
                context: {type: string, description: Passed to CreateFleet.}
                connectionTracking:
                  type: object
                  description: In seconds.
                  properties:
                    tcpEstablishedTimeout: {type: integer, minimum: 60, maximum: 432000}
                    udpStreamTimeout: {type: integer, minimum: 60, maximum: 180}
                    udpTimeout: {type: integer, minimum: 30, maximum: 60}
                cpuOptions:
                  type: object
                  properties:
                    nestedVirtualization:
                      type: string
                      enum: [enabled, disabled]
              required: [amiSelectorTerms, securityGroupSelectorTerms, subnetSelectorTerms]
              x-kubernetes-validations:
                - rule: has(self.role) != has(self.instanceProfile)
                  message: give either role or instanceProfile
            status:
              type: object
              properties:
                subnets:
                  type: array
                  items:
                    type: object
                    properties:
                      id: {type: string}
                      zone: {type: string}
                      zoneID: {type: string}
                    required: [id, zone]
                securityGroups:
                  type: array
                  items:
                    type: object
                    properties:
                      id: {type: string}
                      name: {type: string}
                    required: [id]
                amis:
                  type: array
                  items:
                    type: object
                    properties:
                      id: {type: string}
                      name: {type: string}
                      deprecated: {type: boolean}
                      requirements:
                        type: array
                        items:
                          type: object
                          properties:
                            key: {type: string}
                            operator: {type: string}
                            values:
                              type: array
                              items: {type: string}
                          required: [key, operator]
                    required: [id, requirements]
                instanceProfile: {type: string}
                capacityReservations:
                  type: array
                  items:
                    type: object
                    properties:
                      id: {type: string}
                      availabilityZone: {type: string}
                      instanceType: {type: string}
                      instanceMatchCriteria: {type: string}
                      ownerID: {type: string}
                      reservationType: {type: string, default: default}
                      interruptible: {type: boolean}
                      state: {type: string, default: active}
                      endTime: {type: string, format: date-time}
                    required: [id, availabilityZone, instanceType]
                conditions:
                  type: array
                  description: Ready, and one for each thing that is looked up in AWS.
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
