stowage_library(survey USES aws http model)
