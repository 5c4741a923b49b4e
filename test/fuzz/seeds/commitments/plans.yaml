reservedInstances:
  - instanceType: m6i.2xlarge
    count: 10
    zone: us-east-1a
savingsPlans:
  - dollarsPerHour: 3
    discountPercent: 40
    family: c7g
    ends: "2027-06-01T00:00:00Z"
