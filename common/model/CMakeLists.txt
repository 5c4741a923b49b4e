stowage_library(model USES base document)
