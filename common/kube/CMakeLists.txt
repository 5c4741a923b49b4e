stowage_library(kube USES service)
