stowage_library(market USES model service)
