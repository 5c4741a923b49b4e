stowage_library(watcher USES view)
stowage_program(stowage-watcher watcher)
