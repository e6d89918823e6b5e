#include "isolate/journal/database.h"

#include <sqlite3.h>

#include <utility>

namespace starctl {

Result<Database> Database::open(const std::string& path) {
  constexpr int kBusyTimeoutMillis = 10'000;
  sqlite3* opened = nullptr;
  // SQLite opens the file read-only if it may not write to it.
  const int status = sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE, nullptr);
  Database database(std::shared_ptr<sqlite3>(opened, sqlite3_close_v2));
  if (status != SQLITE_OK) return Error{sqlite3_errmsg(opened)};
  sqlite3_busy_timeout(opened, kBusyTimeoutMillis);
  database.run_script("PRAGMA synchronous = EXTRA");
  return database;
}

void Database::run_script(const std::string& statements) {
  if (failure_.empty() && sqlite3_exec(handle_.get(), statements.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
    failure_ = sqlite3_errmsg(handle_.get());
}

std::vector<Database::Row> Database::run(const std::string& statement, const std::vector<Value>& values) {
  if (!failure_.empty()) return {};
  sqlite3_stmt* prepared = nullptr;
  int status = sqlite3_prepare_v2(handle_.get(), statement.c_str(), -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(prepared, sqlite3_finalize);
  for (int i = 0; i < std::ssize(values) && status == SQLITE_OK; ++i) {
    const auto* text = std::get_if<std::string>(&values[i]);
    status = text != nullptr ? sqlite3_bind_text64(prepared, i + 1, text->data(), text->size(), nullptr, SQLITE_UTF8)
                             : sqlite3_bind_int64(prepared, i + 1, std::get<std::int64_t>(values[i]));
  }
  std::vector<Row> rows;
  for (status = status == SQLITE_OK ? sqlite3_step(prepared) : status; status == SQLITE_ROW;
       status = sqlite3_step(prepared)) {
    Row& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(prepared); ++column) {
      const unsigned char* text = sqlite3_column_text(prepared, column);
      row.cells[sqlite3_column_name(prepared, column)].assign(text, text + sqlite3_column_bytes(prepared, column));
    }
  }
  if (status != SQLITE_DONE) failure_ = sqlite3_errmsg(handle_.get());
  return rows;
}

std::int64_t Database::last_id() const { return sqlite3_last_insert_rowid(handle_.get()); }

Outcome Database::transaction(const std::function<void()>& work) {
  run_script("BEGIN");
  try {
    work();
  } catch (const std::out_of_range&) {  // from Row::text
    failure_ = "a table lacks a column";
  }
  run_script("COMMIT");
  if (failure_.empty()) return Done{};
  sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  return Error{std::exchange(failure_, "")};
}

}  // namespace starctl
