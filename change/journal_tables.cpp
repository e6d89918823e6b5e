#include "change/journal_tables.h"

#include <nlohmann/json.hpp>

#include "core/files.h"
#include "core/text.h"
#include "remote/ssh/config.h"

namespace starctl {
namespace {

constexpr const char* kTables = R"(
CREATE TABLE changes (id TEXT PRIMARY KEY, time INTEGER, user TEXT, kind TEXT, target TEXT, runner TEXT, command TEXT,
  undo TEXT, undone INTEGER);
CREATE TABLE isolations (id INTEGER PRIMARY KEY, kind TEXT, target TEXT, reason TEXT, run TEXT, automatic INTEGER,
  overrides TEXT, state TEXT, note TEXT, failed_tests INTEGER, user TEXT, began INTEGER, changed INTEGER);
CREATE TABLE levers (isolation INTEGER, place INTEGER, kind TEXT, runner TEXT, subject TEXT, guid TEXT, adapter TEXT,
  was_out INTEGER, routes TEXT, PRIMARY KEY (isolation, place));
CREATE TABLE events (isolation INTEGER, time INTEGER, user TEXT, state TEXT, note TEXT, overrides TEXT);
)";

// Under sudo, the person.
std::string operator_name() {
  const std::string person = environment_value("SUDO_USER");
  const std::string account = ssh::local_user().name;
  return person.empty() || person == account ? account : concat(person, " as ", account);
}

std::int64_t unix_seconds(WallTime time) { return time.time_since_epoch().count(); }
WallTime time_in(const std::string& cell) {
  return WallTime(std::chrono::seconds(parse_number<std::int64_t>(cell).value_or(0)));
}

// A name that this starctl lacks cannot be guessed at.
template <NamedEnum E>
E named(std::string_view cell, std::string& unknown) {
  if (!parse_enum<E>(cell)) unknown = concat('\'', cell, '\'');
  return parse_enum<E>(cell).value_or(E{});
}

std::vector<Lever> levers_of(Database& database, std::int64_t isolation, std::string& unknown) {
  std::vector<Lever> levers;
  for (const auto& row : database.run("SELECT kind, runner, subject, guid, adapter, was_out, routes FROM levers WHERE "
                                      "isolation = ? ORDER BY place",
                                      {isolation})) {
    const auto routes = row[6].empty() ? std::vector<std::string_view>() : split_lines(row[6]);
    levers.push_back({named<LeverKind>(row[0], unknown),
                      row[1],
                      row[2],
                      row[3],
                      row[4],
                      row[5] == "1",
                      {routes.begin(), routes.end()}});
  }
  return levers;
}

}  // namespace

int version_of(Database& database) {
  const auto rows = database.run("PRAGMA user_version");
  return rows.empty() ? 0 : parse_number<int>(rows[0][0]).value_or(0);
}

void create_tables(Database& database) {
  database.run_script(concat(kTables, "PRAGMA user_version = ", kJournalVersion));
}

void insert_change(Database& database, const Change& change) {
  database.run("INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)",
               {change.id, unix_seconds(wall_time()), operator_name(), change.kind, change.target, change.runner,
                change.command, change.undo});
}

void mark_undone(Database& database, const std::string& id) {
  database.run("UPDATE changes SET undone = ? WHERE id = ?", {unix_seconds(wall_time()), id});
}

std::vector<Change> unfinished_changes(Database& database) {
  std::vector<Change> changes;
  for (const auto& row :
       database.run("SELECT kind, target, runner, command, undo, id FROM changes WHERE undone IS NULL"))
    changes.push_back({row[0], row[1], row[2], row[3], row[4], row[5]});
  return changes;
}

void store_isolation(Database& database, Isolation& isolation) {
  isolation.changed = wall_time();
  if (isolation.id == 0) {
    isolation.user = operator_name();
    isolation.began = isolation.changed;
    database.run(
        "INSERT INTO isolations (kind, target, reason, run, automatic, user, began) VALUES (?, ?, ?, ?, ?, ?, ?)",
        {std::string(name_of(isolation.kind)), isolation.target, isolation.reason, isolation.run,
         isolation.automatic ? 1 : 0, isolation.user, unix_seconds(isolation.began)});
    isolation.id = database.last_id();
    std::int64_t place = 0;
    for (const Lever& lever : isolation.levers)
      database.run("INSERT INTO levers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   {isolation.id, ++place, std::string(name_of(lever.kind)), lever.runner, lever.subject, lever.guid,
                    lever.adapter, lever.was_out ? 1 : 0, join(lever.routes, "\n")});
  }
  std::vector<std::string> guards;
  for (const Guard guard : isolation.overrides) guards.emplace_back(name_of(guard));
  const std::string state(name_of(isolation.state));
  database.run("UPDATE isolations SET overrides = ?, state = ?, note = ?, failed_tests = ?, changed = ? WHERE id = ?",
               {join(guards, " "), state, isolation.note, isolation.failed_tests, unix_seconds(isolation.changed),
                isolation.id});
  database.run(
      "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)",
      {isolation.id, unix_seconds(isolation.changed), operator_name(), state, isolation.note, join(guards, " ")});
}

Result<std::vector<Isolation>> stored_isolations(Database& database, WallTime closed_since) {
  std::vector<Isolation> all;
  std::string unknown;
  for (const auto& row :
       database.run("SELECT id, kind, target, reason, run, automatic, overrides, state, note, failed_tests, user, "
                    "began, changed "
                    "FROM isolations WHERE state NOT IN ('restored', 'undone') OR changed >= ? ORDER BY id",
                    {unix_seconds(closed_since)})) {
    const auto id = parse_number<std::int64_t>(row[0]).value_or(0);
    std::set<Guard> overrides;
    for (const auto word : split_words(row[6])) overrides.insert(named<Guard>(word, unknown));
    all.push_back({named<PartKind>(row[1], unknown), row[2], levers_of(database, id, unknown), row[3], row[4],
                   row[5] == "1", overrides, named<IsolationState>(row[7], unknown), row[8],
                   parse_number<std::uint32_t>(row[9]).value_or(0), id, row[10], time_in(row[11]), time_in(row[12])});
  }
  if (!unknown.empty()) return Error{concat("it holds ", unknown, ", and so needs a newer starctl")};
  return all;
}

Result<std::vector<Change>> read_journal_lines(const std::string& path, std::string_view text) {
  std::vector<Change> changes;
  for (const auto line : split_lines(text)) {
    // A line that was cut short never reached the disk whole, so its change was never made.
    const auto entry = nlohmann::json::parse(line, nullptr, false);
    if (!entry.is_object()) continue;
    const auto member = [&](const char* name) {
      return entry.contains(name) && entry[name].is_string() ? entry[name].get<std::string>() : "";
    };
    if (!entry.contains("version") || entry["version"] != 1) return Error{path + " needs a newer starctl"};
    if (member("event") == "begin")
      changes.push_back(
          {member("kind"), member("target"), member("runner"), member("command"), member("undo"), member("id")});
    if (member("event") == "undone")
      std::erase_if(changes, [&](const Change& each) { return each.id == member("id"); });
  }
  return changes;
}

}  // namespace starctl
