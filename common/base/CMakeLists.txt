stowage_library(base PACKAGES zlib)
target_link_libraries(stowage_base PUBLIC m)
