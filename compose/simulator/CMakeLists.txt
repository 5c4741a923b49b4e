stowage_library(simulator USES sandbox watcher catalog solver launcher interruption)
