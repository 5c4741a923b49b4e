stowage_library(interruption USES aws market view)
stowage_program(stowage-interruption interruption)
