stowage_library(catalog USES market survey service)
stowage_program(stowage-catalog catalog)
