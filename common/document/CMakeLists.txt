stowage_library(document USES base PACKAGES yajl yaml-0.1 expat)
