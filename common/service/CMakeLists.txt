stowage_library(service USES base cache document http proto)
