#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/protocol/messages.h"
#include "evidence/fabric_facts.h"
#include "evidence/load_facts.h"

namespace starctl {

// The figures that a report shows beside its findings.

struct FlowRow {
  PortName from;
  PortName to;
  ProbeCarrier carrier = ProbeCarrier::udp;
  UdpPort source_port = 0;  // 0 where there is none, or it is not known
  std::optional<Micros> round_trip{};
  std::vector<std::string> path{};  // as in a probe record: DEVICE:INGRESS_PORT, DEVICE, an address, or *
  DirectionTally packets{};
};

struct CollectiveRow {
  Carrier carrier = Carrier::tcp;
  std::vector<std::string> hosts{};
  Rank ranks = 0;
  std::size_t rails = 0;
  CollectiveFigures figures{};
  std::vector<std::vector<PeerWait>> waits{};  // of each host
  std::vector<PortId> first_rails{};           // of the first host
};

struct DelayRow {
  PortName from;
  PortName to;
  DelayCell cell{};
};

struct SoakRow {
  std::string host;
  Micros lasted{};
  SoakLap total{};
};

struct Measurements {
  std::vector<FlowRow> flows{};
  std::vector<Transfer> transfers{};
  std::vector<CollectiveRow> collectives{};
  std::vector<DelayRow> delays{};
  std::vector<StorageRecord> storage{};
  std::vector<SoakRow> soak{};
  std::vector<Detour> detours{};
};

}  // namespace starctl
