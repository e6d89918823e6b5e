// udp_stream OWN_ADDRESS PEER_ADDRESS SECONDS: plain UDP from 32 source ports to a peer that runs the same. It prints
// "flowing", and in the end how many of the peer's packets were lost, and when the one after the last was sent.
#include <arpa/inet.h>
#include <sys/socket.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>
#include <thread>
#include <utility>

namespace {

constexpr std::size_t kFlows = 32;
constexpr std::uint16_t kPort = 7100;
constexpr std::chrono::milliseconds kBetweenPackets{10};

struct Packet {
  std::int64_t flow = 0;
  std::int64_t number = 0;
  std::int64_t sent_us = 0;
};

sockaddr_in address_of(const char* text, std::uint16_t port) { return {AF_INET, htons(port), {inet_addr(text)}}; }

int bound_to(const sockaddr_in& address) {
  const int opened = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
  const int room = 4 << 20;
  setsockopt(opened, SOL_SOCKET, SO_RCVBUF, &room, sizeof room);
  return bind(opened, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ? opened : -1;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace std::chrono;
  const int receiver = argc == 4 ? bound_to(address_of(argv[1], kPort)) : -1;
  if (receiver < 0) return 2;
  const sockaddr_in peer = address_of(argv[2], kPort);
  std::array<int, kFlows> senders{};
  for (int& sender : senders) sender = bound_to(address_of(argv[1], 0));

  std::array<std::int64_t, kFlows> newest{};
  std::int64_t lost = 0;
  std::int64_t lost_until = 0;
  bool is_flowing = false;
  const std::int64_t rounds = seconds(std::stoi(argv[3])) / kBetweenPackets;
  for (std::int64_t number = 1; number <= rounds; ++number) {
    for (std::size_t flow = 0; flow < kFlows; ++flow) {
      const Packet packet{static_cast<std::int64_t>(flow), number,
                          duration_cast<microseconds>(system_clock::now().time_since_epoch()).count()};
      sendto(senders.at(flow), &packet, sizeof packet, 0, reinterpret_cast<const sockaddr*>(&peer), sizeof peer);
    }
    for (Packet packet; recv(receiver, &packet, sizeof packet, 0) == sizeof packet;) {
      if (!std::exchange(is_flowing, true)) std::puts("flowing");
      const std::int64_t before = std::exchange(newest.at(packet.flow), packet.number);
      if (before == 0 || packet.number <= before + 1) continue;
      lost += packet.number - before - 1;
      lost_until = std::max(lost_until, packet.sent_us);
    }
    std::fflush(stdout);
    std::this_thread::sleep_for(kBetweenPackets);
  }
  std::printf("%ld %ld\n", lost, lost_until);
}
