stowage_library(cache USES base PACKAGES hiredis openssl)
