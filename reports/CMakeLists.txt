starctl_library(reports LIBRARIES nlohmann_json::nlohmann_json PkgConfig::re2)
starctl_embed(starctl_reports report_style ${CMAKE_CURRENT_SOURCE_DIR}/page/report.css)
starctl_embed(starctl_reports report_script ${CMAKE_CURRENT_SOURCE_DIR}/page/report.js)
starctl_embed(starctl_reports report_schema ${PROJECT_SOURCE_DIR}/docs/report.schema.json)

# `report --redact` keeps the words that these layers write, and no others.
set(own_sources)
foreach(dir core inventory evidence devices checks diagnose reports isolate probes playbooks agent)
  set(root ${PROJECT_SOURCE_DIR}/${dir})
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${root}/*.cpp ${root}/*.h ${root}/*.yaml)
  list(APPEND own_sources ${found})
endforeach()
set(own_phrases ${CMAKE_CURRENT_BINARY_DIR}/own_phrases.txt)
add_custom_command(OUTPUT ${own_phrases} DEPENDS merge/own_phrases.sh ${own_sources} VERBATIM
                   COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/merge/own_phrases.sh ${own_phrases} ${own_sources}
                   COMMENT "Listing starctl's own phrases")
starctl_embed(starctl_reports own_phrases ${own_phrases})
