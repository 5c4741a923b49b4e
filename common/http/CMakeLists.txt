stowage_library(http USES base PACKAGES libcurl)
