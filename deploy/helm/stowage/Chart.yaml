apiVersion: v2
name: stowage
description: Buys the cheapest EC2 nodes that a cluster's pods fit on, and keeps them cheapest
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
