#include "isolate/journal/journal_tables.h"

#include "core/os/files.h"
#include "core/text.h"
#include "devices/ssh/config.h"

namespace starctl {
namespace {

// `levers` holds each isolation's device actions. `place` is a row's position in its list.
constexpr const char* kTables = R"(
CREATE TABLE changes (id TEXT PRIMARY KEY, time INTEGER, user TEXT, kind TEXT, target TEXT, runner TEXT, command TEXT,
  undo TEXT, undone INTEGER);
CREATE TABLE isolations (id INTEGER PRIMARY KEY, kind TEXT, target TEXT, reason TEXT, run TEXT, automatic INTEGER,
  overrides TEXT, state TEXT, note TEXT, failed_tests INTEGER, user TEXT, began INTEGER, changed INTEGER);
CREATE TABLE levers (isolation INTEGER, place INTEGER, kind TEXT, runner TEXT, subject TEXT, guid TEXT, adapter TEXT,
  was_out INTEGER, routes TEXT, PRIMARY KEY (isolation, place));
CREATE TABLE events (isolation INTEGER, time INTEGER, user TEXT, state TEXT, note TEXT, overrides TEXT);
CREATE TABLE rollouts (id INTEGER PRIMARY KEY, user TEXT, began INTEGER, overrides TEXT, rolled_back INTEGER,
  rolled_back_by TEXT);
CREATE TABLE edits (rollout INTEGER, place INTEGER, device TEXT, token TEXT, wave INTEGER, attempt TEXT, state TEXT,
  note TEXT, changed INTEGER, PRIMARY KEY (rollout, place));
CREATE TABLE settings (rollout INTEGER, edit INTEGER, place INTEGER, name TEXT, before TEXT, after TEXT, command TEXT,
  undo TEXT, keeper TEXT, PRIMARY KEY (rollout, edit, place));
)";

// Under sudo, this includes the user who ran sudo.
std::string operator_name() {
  const std::string person = environment_value("SUDO_USER");
  const std::string account = ssh::local_user().name;
  return person.empty() || person == account ? account : fmt::format("{} as {}", person, account);
}

std::int64_t unix_seconds(WallTime time) { return time.time_since_epoch().count(); }
WallTime time_at(std::int64_t seconds) { return WallTime(std::chrono::seconds(seconds)); }

// Puts a name that this version does not know into `unknown`, so that the caller refuses the journal.
template <NamedEnum E>
E named(std::string_view cell, std::string& unknown) {
  if (!parse_enum<E>(cell)) unknown = fmt::format("'{}'", cell);
  return parse_enum<E>(cell).value_or(E{});
}

std::string guard_names(const std::set<Guard>& guards) {
  std::vector<std::string> spelt;
  spelt.reserve(guards.size());
  for (const Guard guard : guards) spelt.emplace_back(name_of(guard));
  return join(spelt, " ");
}

std::set<Guard> guards_named(std::string_view names, std::string& unknown) {
  std::set<Guard> guards;
  for (const auto name : split_words(names)) guards.insert(named<Guard>(name, unknown));
  return guards;
}

std::vector<Edit> edits_of(Database& database, std::int64_t rollout, std::string& unknown) {
  const auto value = [](const std::string& cell) { return cell.empty() ? std::nullopt : std::optional(cell); };
  std::vector<Edit> edits;
  for (const auto& row : database.run("SELECT * FROM edits WHERE rollout = ? ORDER BY place", {rollout})) {
    edits.push_back({.device = row.text("device"),
                     .token = row.text("token"),
                     .attempt = row.text("attempt"),
                     .wave = static_cast<std::uint32_t>(row.number("wave")),
                     .state = named<EditState>(row.text("state"), unknown),
                     .note = row.text("note")});
    for (const auto& setting : database.run("SELECT * FROM settings WHERE rollout = ? AND edit = ? ORDER BY place",
                                            {rollout, row.number("place")}))
      edits.back().settings.push_back({.name = setting.text("name"),
                                       .from = value(setting.text("before")),
                                       .to = value(setting.text("after")),
                                       .command = setting.text("command"),
                                       .undo = setting.text("undo"),
                                       .keeper = named<Persistence>(setting.text("keeper"), unknown)});
  }
  return edits;
}

std::vector<DeviceAction> actions_of(Database& database, std::int64_t isolation, std::string& unknown) {
  std::vector<DeviceAction> actions;
  for (const auto& row : database.run("SELECT * FROM levers WHERE isolation = ? ORDER BY place", {isolation})) {
    const auto routes = row.text("routes").empty() ? std::vector<std::string_view>() : split_lines(row.text("routes"));
    actions.push_back({.kind = named<DeviceActionKind>(row.text("kind"), unknown),
                       .runner = row.text("runner"),
                       .subject = row.text("subject"),
                       .guid = row.text("guid"),
                       .adapter = row.text("adapter"),
                       .was_out = row.number("was_out") == 1,
                       .routes = {routes.begin(), routes.end()}});
  }
  return actions;
}

}  // namespace

void create_tables(Database& database) {
  database.run_script(fmt::format("{}PRAGMA user_version = {}", kTables, kJournalVersion));
}

Outcome check_tables(Database& database) {
  const auto versions = database.run("PRAGMA user_version");
  const std::int64_t version = versions.empty() ? 0 : versions[0].number("user_version");
  if (version <= 0) return Error{"it is empty, so what is isolated is not known"};
  if (version > kJournalVersion) return Error{"it needs a newer starctl"};
  if (version < kJournalVersion) return Error{fmt::format("it has version {}, which was never released", version)};
  for (const char* table : {"changes", "isolations", "levers"}) {
    const auto rows = database.run(fmt::format("PRAGMA quick_check({})", table));
    if (!rows.empty() && rows[0].text("quick_check") != "ok")
      return Error{fmt::format("its table '{}' is corrupt", table)};
  }
  return Done{};
}

FabricChanges count_fabric_changes(Database& database) {
  const auto count = [&](const char* rows) {
    const auto counted = database.run(fmt::format("SELECT count(*) AS total FROM {}", rows));
    return counted.empty() ? 0 : counted[0].number("total");
  };
  return {count("events WHERE isolation IN (SELECT id FROM isolations WHERE kind != 'host')"), count("changes"),
          count("edits") + count("edits WHERE state IN ('restoring', 'restored')")};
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
  for (const auto& row : database.run("SELECT * FROM changes WHERE undone IS NULL"))
    changes.push_back({.kind = row.text("kind"),
                       .target = row.text("target"),
                       .runner = row.text("runner"),
                       .command = row.text("command"),
                       .undo = row.text("undo"),
                       .id = row.text("id")});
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
    for (const DeviceAction& action : isolation.actions)
      database.run("INSERT INTO levers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   {isolation.id, ++place, std::string(name_of(action.kind)), action.runner, action.subject,
                    action.guid, action.adapter, action.was_out ? 1 : 0, join(action.routes, "\n")});
  }
  const std::string guards = guard_names(isolation.overrides);
  const std::string state(name_of(isolation.state));
  database.run("UPDATE isolations SET overrides = ?, state = ?, note = ?, failed_tests = ?, changed = ? WHERE id = ?",
               {guards, state, isolation.note, isolation.failed_tests, unix_seconds(isolation.changed), isolation.id});
  database.run("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)",
               {isolation.id, unix_seconds(isolation.changed), operator_name(), state, isolation.note, guards});
}

Result<std::vector<Isolation>> stored_isolations(Database& database, WallTime closed_since) {
  std::vector<Isolation> all;
  std::string unknown;
  for (const auto& row :
       database.run("SELECT * FROM isolations WHERE state NOT IN ('restored', 'undone') OR changed >= ? ORDER BY id",
                    {unix_seconds(closed_since)}))
    all.push_back({.kind = named<PartKind>(row.text("kind"), unknown),
                   .target = row.text("target"),
                   .actions = actions_of(database, row.number("id"), unknown),
                   .reason = row.text("reason"),
                   .run = row.text("run"),
                   .automatic = row.number("automatic") == 1,
                   .overrides = guards_named(row.text("overrides"), unknown),
                   .state = named<IsolationState>(row.text("state"), unknown),
                   .note = row.text("note"),
                   .failed_tests = static_cast<std::uint32_t>(row.number("failed_tests")),
                   .id = row.number("id"),
                   .user = row.text("user"),
                   .began = time_at(row.number("began")),
                   .changed = time_at(row.number("changed"))});
  if (!unknown.empty()) return Error{fmt::format("it contains {}, and so needs a newer starctl", unknown)};
  return all;
}

void store_rollout(Database& database, Rollout& rollout, const std::vector<std::size_t>& places) {
  const std::int64_t now = unix_seconds(wall_time());
  if (rollout.id == 0) {
    database.run("INSERT INTO rollouts (user, began) VALUES (?, ?)", {operator_name(), now});
    rollout.id = database.last_id();
  }
  database.run("UPDATE rollouts SET overrides = ? WHERE id = ?", {guard_names(rollout.overrides), rollout.id});
  if (rollout.is_rolled_back)
    database.run("UPDATE rollouts SET rolled_back = ?, rolled_back_by = ? WHERE id = ?",
                 {now, operator_name(), rollout.id});
  for (const std::size_t place : places) {
    const Edit& edit = rollout.edits[place];
    const auto number = static_cast<std::int64_t>(place);
    database.run("INSERT OR REPLACE INTO edits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 {rollout.id, number, edit.device, edit.token, edit.wave, edit.attempt,
                  std::string(name_of(edit.state)), edit.note, now});
    if (edit.state != EditState::changing) continue;
    std::int64_t order = 0;
    for (const Setting& each : edit.settings)
      database.run("INSERT OR IGNORE INTO settings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   {rollout.id, number, ++order, each.name, each.from.value_or(""), each.to.value_or(""), each.command,
                    each.undo, std::string(name_of(each.keeper))});
  }
}

Result<std::vector<Rollout>> stored_rollouts(Database& database) {
  std::vector<Rollout> all;
  std::string unknown;
  for (const auto& row : database.run(
           "SELECT id, user, began, overrides FROM rollouts WHERE id = (SELECT max(id) FROM rollouts WHERE "
           "rolled_back IS NULL) OR id IN (SELECT rollout FROM edits WHERE state IN ('changing', 'restoring')) "
           "AND rolled_back IS NULL ORDER BY id"))
    all.push_back({.overrides = guards_named(row.text("overrides"), unknown),
                   .edits = edits_of(database, row.number("id"), unknown),
                   .id = row.number("id"),
                   .user = row.text("user"),
                   .began = time_at(row.number("began"))});
  if (!unknown.empty()) return Error{fmt::format("it contains {}, and so needs a newer starctl", unknown)};
  return all;
}

}  // namespace starctl
