stowage_library(aws USES base document model)
