starctl_layer(reports USES core inventory evidence checks planner LIBRARIES fmt::fmt nlohmann_json::nlohmann_json PkgConfig::re2)
starctl_embed(starctl_reports report_style ${CMAKE_CURRENT_SOURCE_DIR}/page/report.css)
starctl_embed(starctl_reports report_script ${CMAKE_CURRENT_SOURCE_DIR}/page/report.js)
starctl_embed(starctl_reports report_schema ${PROJECT_SOURCE_DIR}/docs/report.schema.json)
