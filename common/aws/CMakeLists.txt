stowage_library(aws USES base document http model)
