stowage_library(solver USES view market planner)
