stowage_library(http USES base PACKAGES libcurl)
target_link_libraries(stowage_http PUBLIC Threads::Threads)
