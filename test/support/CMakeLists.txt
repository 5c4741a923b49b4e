stowage_library(support USES base PACKAGES cmocka)
