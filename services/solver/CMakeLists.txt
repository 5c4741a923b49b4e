stowage_library(solver USES view market planner)
stowage_program(stowage-solver solver)
