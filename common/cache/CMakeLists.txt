stowage_library(cache USES base PACKAGES hiredis openssl)
target_link_libraries(stowage_cache PUBLIC Threads::Threads)
