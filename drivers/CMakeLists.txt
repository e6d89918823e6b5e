starctl_layer(drivers USES core inventory evidence formats remote LIBRARIES CURL::libcurl Threads::Threads ZLIB::ZLIB
              PkgConfig::xxhash nlohmann_json::nlohmann_json PkgConfig::httplib)
