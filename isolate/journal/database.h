#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "core/result.h"
#include "core/text.h"

struct sqlite3;

namespace starctl {

// A thin wrapper for SQLite. After a failure, it skips all statements until `transaction` has returned that error.
class Database {
 public:
  using Value = std::variant<std::int64_t, std::string>;
  struct Row {
    std::map<std::string, std::string> cells;  // by column name

    const std::string& text(const char* column) const { return cells.at(column); }
    std::int64_t number(const char* column) const { return parse_number<std::int64_t>(text(column)).value_or(0); }
  };

  static Result<Database> open(const std::string& path);

  void run_script(const std::string& statements);
  std::vector<Row> run(const std::string& statement, const std::vector<Value>& values = {});
  std::int64_t last_id() const;

  // Writes all of the work to disk, or none of it.
  Outcome transaction(const std::function<void()>& work);

 private:
  explicit Database(std::shared_ptr<sqlite3> handle) : handle_(std::move(handle)) {}

  std::shared_ptr<sqlite3> handle_;
  std::string failure_;
};

}  // namespace starctl
