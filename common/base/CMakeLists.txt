stowage_library(base PACKAGES zlib nettle)
target_link_libraries(stowage_base PUBLIC m)
