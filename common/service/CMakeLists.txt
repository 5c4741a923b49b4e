stowage_library(service USES base bus cache document http proto PACKAGES libmicrohttpd)
