#pragma once

#include "isolate/journal/database.h"
#include "isolate/journal/journal.h"

// The journal's tables. Each of these runs within a transaction.
namespace starctl {

void create_tables(Database& database);
// Fails if the file is empty or has another version, or if a table that says what is out of service is corrupt.
Outcome check_tables(Database& database);
FabricChanges count_fabric_changes(Database& database);

void insert_change(Database& database, const Change& change);
void mark_undone(Database& database, const std::string& id);
std::vector<Change> unfinished_changes(Database& database);

// Assigns an id to a new isolation, and sets its times and user.
void store_isolation(Database& database, Isolation& isolation);
Result<std::vector<Isolation>> stored_isolations(Database& database, WallTime closed_since);

// Assigns an id to a new rollout. An edit's settings are written only once.
void store_rollout(Database& database, Rollout& rollout, const std::vector<std::size_t>& places);
Result<std::vector<Rollout>> stored_rollouts(Database& database);

}  // namespace starctl
