stowage_library(proto USES base document PACKAGES msgpack)
