stowage_library(view USES kube model)
