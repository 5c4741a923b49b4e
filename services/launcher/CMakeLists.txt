stowage_library(launcher USES view market aws)
stowage_program(stowage-launcher launcher)
